/* Reads a column of decimal numbers, one in each lane.
 *
 * A cell is loaded as one to three words that end where it ends, so its digits are already aligned.
 * The digits before the point move up one byte to close the gap, which leaves an integer and a power
 * of ten. Any lane whose result is not certain is declined. */
#include "kernels/simd/decimal.h"

/* Returns exponents such as e-05, and the ends of what comes before them. A malformed one is left on. */
FL_INLINE integers take_exponents(const char *text, const int32_t *begin, const int32_t *end,
                                  int32_t *new_end) {
    integers stop = load_offsets(end);
    words tail = last_bytes(load_words(text - 8, end, 1), stop - load_offsets(begin));
    words marks = bytes_equal(tail | EACH_BYTE(0x20), 'e');
    integers length = 7 - sum_of_bytes(~marks & (marks - 1) & EACH_BYTE(1)); /* -1 if there is no e */
    words first = shifted_down(tail, (8 - length) << 3) & 0xff;
    integers is_negative = first == '-';
    integers count = length + (is_negative | (first == '+'));
    words digits = last_bytes(tail ^ EACH_BYTE('0'), count);
    store_offsets(new_end, stop - ((length + 1) & (count > 0) & (non_digits(digits) == 0)));
    return ((integers)value_of_digits(digits) ^ is_negative) - is_negative;
}

FL_INLINE decimal read_decimal(const char *text, const int32_t *begin, const int32_t *end, size_t width,
                               char point) {
    integers length = load_offsets(end) - load_offsets(begin);
    words cell[MOST_WORDS];
    UNROLLED
    for (size_t w = 0; w < width; w++)
        cell[w] = load_words(text - 8 * (w + 1), end, 1);
    words first = width == 1 ? shifted_down(cell[0], (8 - length) << 3) : load_words(text, begin, 1);
    integers is_negative = (first & 0xff) == '-';
    length += is_negative | ((first & 0xff) == '+');
    UNROLLED
    for (size_t w = 0; w < width; w++)
        cell[w] = last_bytes(cell[w] ^ EACH_BYTE('0'), length - 8 * (int64_t)w);

    integers has_point;
    decimal number = {.sign = (words)is_negative << 63};
    number.decimals = close_gap(cell, width, (uint8_t)point ^ '0', &has_point);
    number.faults = (words)((length + has_point - 1) | (8 * (int64_t)width - length)) >> 63;
    UNROLLED
    for (size_t w = 0; w < width; w++) {
        number.faults |= non_digits(cell[w]);
        number.digits[w] = value_of_digits(cell[w]);
    }
    return number;
}

/* The product is formed in double-double, with an error below 2^-94. If moving it by more than that
 * either way rounds to the same double, that double is the correctly rounded one. */
FL_INLINE reals round_long(decimal *number, size_t width, integers exponent, const fl_powers_of_ten *powers) {
    reals upper = small_to_real(width > 1 ? number->digits[1] : (words){0});
    if (width == 3) {
        upper += small_to_real(number->digits[2]) * 1e8;
        number->faults |= number->digits[2] >> 23; /* so that `upper` is exact */
    }
    reals scaled = upper * 1e8;
    pairs whole = exact_sum(scaled, small_to_real(number->digits[0]));
    whole.lo += fused(upper, splat(1e8), -scaled);

    integers index = exponent - number->decimals - FL_LEAST_POWER;
    integers is_outside = (words)index >= FL_POWER_COUNT;
    pairs power = {look_up(powers->hi, index & ~is_outside), look_up(powers->lo, index & ~is_outside)};
    pairs product = pair_product(whole, power);
    reals slack = product.hi * 0x1p-90;
    reals rounded = product.hi + (product.lo + slack);
    number->faults |= (words)is_outside | ((words)rounded ^ (words)(product.hi + (product.lo - slack)));
    return rounded;
}

/* Up to GROUP cells, whose exponents, if they may have any, have been taken off. */
typedef struct {
    const char *text;
    const int32_t *begin, *end;
    size_t count;
    const integers *exponents; /* NULL if there are none */
} group;

/* Returns a bit for each cell that it declined. */
FL_INLINE uint64_t read_group(group cells, fl_number_syntax syntax, size_t width, bool has_exponents,
                              double *values) {
    uint64_t failed = 0;
    for (size_t row = 0; row < cells.count; row += LANES) {
        decimal number = read_decimal(cells.text, cells.begin + row, cells.end + row, width, syntax.decimal);
        integers exponent = has_exponents ? cells.exponents[row / LANES] : (integers){0};
        bool is_long = width == 3 || (has_exponents &&
                                      nonzero_lanes((words)((words)(exponent - number.decimals + 15) > 30)));
        reals size = is_long ? round_long(&number, width, exponent, syntax.powers)
                             : round_short(&number, width, has_exponents ? &exponent : NULL, syntax.powers);
        store(values + row, (reals)choose(number.faults != 0, (words)splat(NAN), (words)size | number.sign));
        failed |= (uint64_t)nonzero_lanes(number.faults) << row;
    }
    return failed;
}

FL_INLINE uint64_t read_group_of_any_width(group cells, fl_number_syntax syntax, bool has_exponents,
                                           double *values) {
    int32_t longest = 0;
    for (size_t row = 0; row < cells.count; row++) {
        int32_t length = cells.end[row] - cells.begin[row];
        longest = length > longest ? length : longest;
    }
    if (longest <= 8)
        return read_group(cells, syntax, 1, has_exponents, values);
    return longest <= 16 ? read_group(cells, syntax, 2, has_exponents, values)
                         : read_group(cells, syntax, 3, has_exponents, values);
}

static uint64_t read_group_with_exponents(group cells, fl_number_syntax syntax, double *values) {
    int32_t ends[GROUP];
    integers exponents[GROUP / LANES];
    for (size_t row = 0; row < cells.count; row += LANES)
        exponents[row / LANES] = take_exponents(cells.text, cells.begin + row, cells.end + row, ends + row);
    cells.end = ends;
    cells.exponents = exponents;
    return read_group_of_any_width(cells, syntax, true, values);
}

size_t FL_KERNEL(read_numbers)(const fl_spans *spans, const fl_number_syntax *syntax, double *values,
                               uint64_t *declined) {
    size_t gaps = 0;
    for (size_t from = 0; from < spans->count; from += GROUP) {
        size_t to = fl_min(from + GROUP, spans->count);
        group cells = {spans->text, spans->begin + from, spans->end + from, to - from, NULL};
        uint64_t failed = syntax->exponents ? read_group_with_exponents(cells, *syntax, values + from)
                                            : read_group_of_any_width(cells, *syntax, false, values + from);
        gaps += list_declined(spans, from, failed, declined);
    }
    return gaps;
}
