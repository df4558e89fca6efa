/* Writes doubles as the fewest decimal digits that read back the same, one in each lane.
 *
 * A value is scaled to 17 digits, exactly, as a double-double. It is then rounded to 15, 16 and 17 digits,
 * and the first of those that lies within half a unit in its last place is taken. */
#include "base/digits.h"
#include "kernels/simd/text_vector.h"

enum { BATCH = 64, GREATEST_EXPONENT = 14, LEADING_ZEROS = 7 };

typedef uint32_t halves __attribute__((vector_size(8 * LANES)));
typedef uint16_t quarters __attribute__((vector_size(8 * LANES)));

/* Seven zeros, then 17 digits, in three words. The rest is room to copy whole words from. */
typedef struct {
    uint64_t text[BATCH][6];
    int64_t exponents[BATCH]; /* out of range where the digits are not to be used */
    int64_t significant[BATCH];
} batch;

/* For magnitudes below 2^51. */
FL_INLINE reals nearest_whole(reals value) {
    return (value + 0x1.8p52) - 0x1.8p52;
}

FL_INLINE words whole_to_word(reals value) {
    return (words)(value + 0x1p52) & UINT32_MAX;
}

FL_INLINE reals magnitude(reals value) {
    return (reals)((integers)value & INT64_MAX);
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

FL_INLINE void find_digits(reals value, const fl_powers_of_ten *powers, batch *b, size_t at) {
    const double *tens = powers->hi - FL_LEAST_POWER;
    reals size = magnitude(value);
    integers is_usable = (size >= 1e-5) & (size < 1e15);
    size = (reals)choose(is_usable, (words)size, (words)splat(1));
    /* 78913 / 2^18 is log10(2); the constant takes off the bias and keeps the product positive. */
    integers exponent = (integers)((times((words)size >> 52, 78913) + 12353) >> 18) - 308;
    exponent -= size >= look_up(tens + 1, exponent);
    pairs power = {look_up(tens + 16, -exponent), (reals){0}};
    pairs scaled = pair_product((pairs){size, (reals){0}}, power);

    reals floor_power = (reals)((words)size & (words)splat(INFINITY));
    reals half_unit = (reals)choose(size == floor_power, (words)splat(0x1p-54), (words)splat(0x1p-53));
    reals upper = nearest_whole(scaled.hi * 1e-8);
    reals lower = round_within(fused(upper, splat(-1e8), scaled.hi) + scaled.lo,
                               floor_power * half_unit * power.hi - 1e-6);
    integers borrows = lower < 0;
    upper -= (reals)((integers)splat(1) & borrows);
    lower += (reals)((integers)splat(1e8) & borrows);
    is_usable &= (lower >= 0) & (upper >= 1e8) & (upper < 1e9);

    reals first = nearest_whole((upper + 0.5) * 1e-8 - 0.5);
    words middle = digits_of(whole_to_word(upper - first * 1e8)), last = digits_of(whole_to_word(lower));
    words leading = whole_to_word(first) << 56;
    words significant =
        choose(last != 0, (words)up_to_last_nonzero(last) + 9, (words)up_to_last_nonzero(middle) + 1);
    words exponents = choose(is_usable, (words)exponent, (words){0} + GREATEST_EXPONENT + 1);
    memcpy(b->significant + at, &significant, sizeof significant);
    memcpy(b->exponents + at, &exponents, sizeof exponents);
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++) {
        b->text[at + lane][0] = leading[lane] | EACH_BYTE('0');
        b->text[at + lane][1] = middle[lane] | EACH_BYTE('0');
        b->text[at + lane][2] = last[lane] | EACH_BYTE('0');
    }
}

FL_INLINE char *lay_out(const batch *b, size_t at, double value, char *out) {
    int64_t exponent = b->exponents[at];
    int64_t zeros = exponent < 0 ? -exponent : 0, whole = exponent + zeros + 1;
    int64_t length = zeros + b->significant[at];
    const char *digits = (const char *)b->text[at] + LEADING_ZEROS - zeros;
    *out = '-';
    out += value < 0;
    memcpy(out, digits, 16);
    memcpy(out + whole + 1, digits + whole, 24);
    out[whole] = '.';
    return out + (length > whole ? length + 1 : whole);
}

size_t FL_KERNEL(write_numbers)(const fl_number_rows *rows, const fl_powers_of_ten *powers, char *text,
                                uint32_t *row_ends) {
    const double *values = rows->values;
    const size_t width = rows->width, count = rows->count * width;
    batch b;
    memset(b.text, 0, sizeof b.text);
    char *out = text;
    for (size_t from = 0, column = 0; from < count; from += BATCH) {
        size_t size = fl_min(BATCH, count - from);
        for (size_t at = 0; at < size; at += LANES)
            find_digits(at + LANES <= size ? load(values + from + at)
                                           : load_some(values + from + at, size - at),
                        powers, &b, at);
        for (size_t at = 0; at < size; at++) {
            double value = values[from + at];
            if (b.exponents[at] <= GREATEST_EXPONENT)
                out = lay_out(&b, at, value, out);
            else
                out = isfinite(value) ? out + fl_write_number(value, out) : stpcpy(out, rows->missing);
            column = column + 1 == width ? 0 : column + 1;
            *out++ = column ? ',' : '\n';
            *row_ends = (uint32_t)(out - text);
            row_ends += column == 0;
        }
    }
    return (size_t)(out - text);
}
