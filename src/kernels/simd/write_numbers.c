/* Writes doubles as the fewest decimal digits that read back the same, one in each lane.
 *
 * A value is scaled to 17 digits, exactly, as a double-double. It is then rounded to 15, 16 and 17 digits,
 * and the first of those that lies within half a unit in its last place is taken. */
#include "base/digits.h"
#include "kernels/simd/text_vector.h"

enum { BATCH = 64, VECTORS = BATCH / LANES, LEADING_ZEROS = 7 };

typedef uint32_t halves __attribute__((vector_size(8 * LANES)));
typedef uint16_t quarters __attribute__((vector_size(8 * LANES)));

/* Each stage fills the next few members. Short loops overlap their iterations; one long one would not. */
typedef struct {
    reals sizes[VECTORS], powers[VECTORS];
    integers exponents[VECTORS], is_usable[VECTORS];
    reals uppers[VECTORS], lowers[VECTORS]; /* the first nine digits, and the last eight */
    uint64_t text[BATCH][6];                /* seven zeros, 17 digits, and room to copy whole words */
    /* Where the digits to write start, how many come before the point, and the length; 0 if not usable. */
    int32_t starts[BATCH], wholes[BATCH], lengths[BATCH];
} batch;

/* For magnitudes below 2^51. */
FL_INLINE reals nearest_whole(reals value) {
    return (value + 0x1.8p52) - 0x1.8p52;
}

FL_INLINE words whole_to_word(reals value) {
    return (words)(value + 0x1p52) & UINT32_MAX;
}

/* The eight digits of a number below 10^8, by splitting it in two three times. */
FL_INLINE words digits_of(words value) {
    words first_four = times(value, 109951163) >> 40;
    halves fours = (halves)(first_four | (value - times(first_four, 10000)) << 32);
    halves first_two = fours * 5243 >> 19;
    quarters twos = (quarters)(first_two | (fours - first_two * 100) << 16);
    quarters first_one = twos * 103 >> 10;
    return (words)(first_one | (twos - first_one * 10) << 8);
}

FL_INLINE integers up_to_last_nonzero(words digits) {
    digits |= digits >> 8;
    digits |= digits >> 16;
    digits |= digits >> 32;
    return sum_of_bytes(~bytes_equal(digits, 0) & EACH_BYTE(1));
}

/* Rounds `rest` to the coarsest of 100, 10 and 1 that moves it less than `radius`; NaN if none does. */
FL_INLINE reals round_within(reals rest, reals radius) {
    static const double steps[] = {1, 10, 100};
    reals rounded = splat(NAN);
    UNROLLED
    for (size_t i = 0; i < FL_COUNT(steps); i++) {
        reals candidate = nearest_whole(rest * (1 / steps[i])) * steps[i];
        rounded = (reals)choose(magnitude(candidate - rest) < radius, (words)candidate, (words)rounded);
    }
    return rounded;
}

/* table[index], for an index below 32. */
FL_INLINE reals look_up_medium(const double *table, integers index) {
    if (LANES < 8)
        return look_up(table, index);
    return (reals)choose(index < 16, (words)look_up_small(table, index),
                         (words)look_up_small(table + 16, index));
}

FL_INLINE void find_exponent(reals value, const double *tens, batch *b, size_t v) {
    reals size = magnitude(value);
    b->is_usable[v] = (size >= 1e-5) & (size < 1e15);
    b->sizes[v] = size = (reals)choose(b->is_usable[v], (words)size, (words)splat(1));
    /* 78913 / 2^18 is log10(2); the constants take off the bias and keep the product positive. */
    integers exponent = (integers)((times((words)size >> 52, 78913) + 12353) >> 18) - 308;
    b->exponents[v] = exponent -= size >= look_up_medium(tens - 5, exponent + 6);
    b->powers[v] = look_up_medium(tens, 16 - exponent);
}

FL_INLINE void round_digits(batch *b, size_t v) {
    reals size = b->sizes[v], scaled = size * b->powers[v];
    reals floor_power = (reals)((words)size & (words)splat(INFINITY));
    reals half_unit = (reals)choose(size == floor_power, (words)splat(0x1p-54), (words)splat(0x1p-53));
    b->uppers[v] = nearest_whole(scaled * 1e-8);
    b->lowers[v] = round_within(fused(b->uppers[v], splat(-1e8), scaled) + fused(size, b->powers[v], -scaled),
                                floor_power * half_unit * b->powers[v] - 1e-6);
}

FL_INLINE void spell_digits(batch *b, size_t v) {
    integers borrows = b->lowers[v] < 0;
    reals upper = b->uppers[v] - (reals)((integers)splat(1) & borrows);
    reals lower = b->lowers[v] + (reals)((integers)splat(1e8) & borrows);
    reals first = nearest_whole((upper + 0.5) * 1e-8 - 0.5);
    words leading = whole_to_word(first) << 56;
    words middle = digits_of(whole_to_word(upper - first * 1e8)), last = digits_of(whole_to_word(lower));
    words spelt[3] = {leading | EACH_BYTE('0'), middle | EACH_BYTE('0'), last | EACH_BYTE('0')};
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t word = 0; word < 3; word++)
            b->text[v * LANES + lane][word] = spelt[word][lane];

    integers zeros = larger(-b->exponents[v], (integers){0}), whole = b->exponents[v] + zeros + 1;
    integers length = zeros + 1 + (8 & (last != 0)) + up_to_last_nonzero(choose(last != 0, last, middle));
    integers is_usable = b->is_usable[v] & (lower >= 0) & (upper >= 1e8) & (upper < 1e9);
    store_offsets(b->starts + v * LANES, LEADING_ZEROS - zeros);
    store_offsets(b->wholes + v * LANES, whole);
    store_offsets(b->lengths + v * LANES,
                  (integers)choose(length > whole, (words)length + 1, (words)whole) & is_usable);
}

static void prepare(const double *values, size_t count, const fl_powers_of_ten *powers, batch *b) {
    size_t vectors = (count + LANES - 1) / LANES;
    for (size_t v = 0, at = 0; v < vectors; v++, at += LANES)
        find_exponent(at + LANES <= count ? load(values + at) : load_some(values + at, count - at),
                      powers->hi - FL_LEAST_POWER, b, v);
    for (size_t v = 0; v < vectors; v++)
        round_digits(b, v);
    for (size_t v = 0; v < vectors; v++)
        spell_digits(b, v);
}

FL_INLINE char *write_one(const batch *b, size_t at, double value, const char *missing, char *out) {
    if (__builtin_expect(b->lengths[at] == 0, 0))
        return isfinite(value) ? out + fl_write_number(value, out) : stpcpy(out, missing);
    const char *digits = (const char *)b->text[at] + b->starts[at];
    ptrdiff_t whole = b->wholes[at], length = b->lengths[at];
    *out = '-';
    out += signbit(value) != 0;
    memcpy(out, digits, 16);
    memcpy(out + whole + 1, digits + whole, 24);
    out[whole] = '.';
    return out + length;
}

size_t FL_KERNEL(write_numbers)(const fl_number_rows *rows, const fl_powers_of_ten *powers, char *text,
                                uint32_t *row_ends) {
    const double *values = rows->values;
    const size_t width = rows->width, count = rows->count * width;
    batch b = {0};
    char *out = text;
    for (size_t from = 0, column = 0; from < count; from += BATCH) {
        size_t size = fl_min(BATCH, count - from);
        prepare(values + from, size, powers, &b);
        for (size_t at = 0; at < size; at++) {
            out = write_one(&b, at, values[from + at], rows->missing, out);
            *out++ = ',';
            if (++column == width) {
                out[-1] = '\n';
                *row_ends++ = (uint32_t)(out - text);
                column = 0;
            }
        }
    }
    return (size_t)(out - text);
}
