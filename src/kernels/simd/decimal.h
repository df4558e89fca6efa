/* What the kernels that read numbers, amounts and dates share. */
#ifndef FL_SIMD_DECIMAL_H
#define FL_SIMD_DECIMAL_H

#include "kernels/simd/text_vector.h"

enum { MOST_WORDS = 3, GROUP = 64 };

typedef struct {
    words digits[MOST_WORDS]; /* the value of each word's digits, the last word first */
    integers decimals;
    lane_mask is_negative;
    words faults; /* not zero if the cell is not a plain decimal */
} decimal;

FL_INLINE words non_digits(words value) {
    return bytes_above(value, (words){0} + EACH_BYTE(9));
}

/* Takes the first point out of `cell`, and returns how many digits follow it. */
FL_INLINE integers close_gap(words *cell, size_t width, uint8_t point, lane_mask *has_point) {
    *has_point = (lane_mask){0};
    words after[MOST_WORDS], ones = {0}; /* the bytes after the point; and a 1 for each */
    UNROLLED
    for (size_t w = width; w-- > 0;) {
        words points = bytes_above((words){0} + EACH_BYTE(1), cell[w] ^ EACH_BYTE(point));
        after[w] = w + 1 == width ? -(points << 8) : where(*has_point, ~(words){0}, -(points << 8));
        *has_point |= unequal_lanes(points, 0);
        ones += after[w] & EACH_BYTE(1);
    }
    UNROLLED
    for (size_t w = 0; w < width; w++) {
        words from_before = cell[w] << 8 | (w + 1 < width ? cell[w + 1] >> 56 : (words){0});
        cell[w] = where(*has_point, (cell[w] & after[w]) | (from_before & ~after[w]), cell[w]);
    }
    return sum_of_bytes(ones);
}

FL_INLINE void read_digits(const words *cell, size_t width, decimal *number) {
    UNROLLED
    for (size_t w = 0; w < width; w++) {
        number->faults |= non_digits(cell[w]);
        number->digits[w] = value_of_digits(cell[w]);
    }
}

/* Stores NaN in the lanes that have a fault, and returns a bit for each of them. */
FL_INLINE unsigned store_decimal(double *to, const decimal *number, reals size) {
    lane_mask is_faulty = unequal_lanes(number->faults, 0);
    words value = where(number->is_negative, (words)-size, (words)size);
    store(to, (reals)where(is_faulty, (words)splat(NAN), value));
    return bits_of_lanes(is_faulty);
}

/* Up to 15 digits and a small power of ten are both exact, so one operation rounds correctly (Clinger). */
FL_INLINE reals round_short(decimal *number, size_t width, const integers *exponent,
                            const fl_powers_of_ten *powers) {
    const double *tens = powers->hi - FL_LEAST_POWER;
    words whole = number->digits[0];
    if (width == 2) {
        whole += times(number->digits[1], 100000000);
        number->faults |= whole >> 52;
    }
    if (!exponent && width == 1)
        return small_to_real(whole) / look_up_short(tens, number->decimals);
    if (!exponent)
        return small_to_real(whole) / look_up_small(tens, number->decimals);
    integers power = *exponent - number->decimals;
    reals up = look_up_small(tens, larger(power, (integers){0}));
    return small_to_real(whole) * up / look_up_small(tens, larger(-power, (integers){0}));
}

FL_INLINE words is_blank_or_na(const fl_spans *spans, size_t row) {
    integers length = load_offsets(spans->end + row) - load_offsets(spans->begin + row);
    words last_two = load_words(spans->text - 8, spans->end + row, 1) >> 48;
    return (words)((length == 0) | ((length == 2) & (last_two == ('N' | 'A' << 8))));
}

/* Not zero in the lanes that do not start with the literal. */
FL_INLINE words differs_from(words text, fl_literal literal) {
    return (text ^ literal.bytes) & (literal.size ? UINT64_MAX >> (64 - 8 * literal.size) : 0);
}

/* `failed` has a bit for each cell of the group at `from` that has no value. Returns how many those are. */
FL_INLINE size_t list_declined(const fl_spans *spans, size_t from, uint64_t failed, uint64_t *declined) {
    size_t to = fl_min(from + GROUP, spans->count);
    failed &= UINT64_MAX >> (GROUP - (to - from));
    size_t gaps = (size_t)__builtin_popcountll(failed);
    if (failed)
        for (size_t row = from; row < to; row += LANES)
            failed &= ~((uint64_t)nonzero_lanes(is_blank_or_na(spans, row)) << (row - from));
    declined[from / GROUP] = failed;
    return gaps;
}

#endif
