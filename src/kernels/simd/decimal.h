/* What the kernels that read numbers, amounts and dates share. */
#ifndef FL_SIMD_DECIMAL_H
#define FL_SIMD_DECIMAL_H

#include "kernels/simd/text_vector.h"

enum { MOST_WORDS = 3, GROUP = 64 };

typedef struct {
    words digits[MOST_WORDS]; /* the value of each word's digits, the last word first */
    integers decimals;
    words sign;   /* the sign bit of a double */
    words faults; /* not zero if the cell is not a plain decimal */
} decimal;

FL_INLINE words non_digits(words value) {
    return (value | (value + EACH_BYTE(0x76))) & EACH_BYTE(0x80);
}

/* Takes the point out of `cell`, and returns how many digits follow it. */
FL_INLINE integers close_gap(words *cell, size_t width, uint8_t point, integers *has_point) {
    integers decimals = {0};
    words moved[MOST_WORDS];
    *has_point = (integers){0};
    UNROLLED
    for (size_t w = 0; w < width; w++) {
        words points = bytes_equal(cell[w], point);
        integers is_here = points != 0;
        /* Up to and including the first point, or all of a word before the point's. */
        words lowest = points & -points;
        moved[w] = (((lowest << 8) - 1) & (words)is_here) | (words)*has_point;
        decimals += sum_of_bytes(~moved[w] & EACH_BYTE(1));
        *has_point |= is_here;
    }
    UNROLLED
    for (size_t w = 0; w < width; w++) {
        words from_before = cell[w] << 8 | (w + 1 < width ? cell[w + 1] >> 56 : (words){0});
        cell[w] = (from_before & moved[w]) | (cell[w] & ~moved[w]);
    }
    return decimals & *has_point;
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
