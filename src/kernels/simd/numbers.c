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

/* A cell's digits and point, less '0' in each byte, with zeros before them and in place of a sign. */
typedef struct {
    words cell[MOST_WORDS]; /* the last word first */
    integers spare_bits;    /* before the digits; negative if the cell is longer than its words */
} unsigned_cell;

/* Returns which are negative. */
FL_INLINE lane_mask load_unsigned(const char *text, const int32_t *end, integers length, size_t width,
                                  unsigned_cell *out) {
    words loaded[MOST_WORDS + 1], first = {0};
    load_last_words(text, end, width, loaded);
    integers spare_bits = (8 * (int64_t)width - length) << 3;
    UNROLLED
    for (size_t w = 0; w < width; w++)
        first |= shifted_down(loaded[width - 1 - w], spare_bits - 64 * (int64_t)w);
    lane_mask is_negative = equal_lanes(first & 0xff, '-');
    lane_mask is_signed = is_negative | equal_lanes(first & 0xff, '+');
    out->spare_bits = spare_bits = (integers)where(is_signed, (words)spare_bits + 8, (words)spare_bits);
    UNROLLED
    for (size_t w = 0; w < width; w++) {
        integers cleared = w == 0 ? spare_bits : larger(spare_bits - 64 * (int64_t)w, (integers){0});
        out->cell[width - 1 - w] =
            (loaded[width - 1 - w] ^ EACH_BYTE('0')) & shifted_up(~(words){0}, cleared);
    }
    return is_negative;
}

FL_INLINE void read_decimal(unsigned_cell *in, size_t width, char point, decimal *number) {
    words cell[MOST_WORDS];
    UNROLLED
    for (size_t w = 0; w < width; w++)
        cell[w] = in->cell[w];
    lane_mask has_point;
    number->decimals = close_gap(cell, width, (uint8_t)point ^ '0', &has_point);
    /* There must be a digit. A negative count, of a cell that is too long, has high bytes above the bound. */
    words one_digit = (words){0} + 64 * width - 8;
    number->faults = bytes_above((words)in->spare_bits, where(has_point, one_digit - 8, one_digit));
    read_digits(cell, width, number);
}

/* A number with no exponent, or a modest one, needs one of a few powers, which fit in registers. */
FL_INLINE pairs look_up_power(const fl_powers_of_ten *powers, integers index) {
#if defined(__AVX512F__)
    enum { NEAR_COUNT = 32, FIRST_NEAR = -8 * MOST_WORDS - FL_LEAST_POWER };
    integers near = index - FIRST_NEAR;
    if (!nonzero_lanes((words)near & -(uint64_t)NEAR_COUNT)) {
        lane_mask is_low = equal_lanes((words)near & 16, 0);
        const double *hi = powers->hi + FIRST_NEAR, *lo = powers->lo + FIRST_NEAR;
        return (pairs){
            (reals)where(is_low, (words)look_up_small(hi, near), (words)look_up_small(hi + 16, near)),
            (reals)where(is_low, (words)look_up_small(lo, near), (words)look_up_small(lo + 16, near))};
    }
#endif
    return (pairs){look_up(powers->hi, index), look_up(powers->lo, index)};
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
    pairs power = look_up_power(powers, index & ~is_outside);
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

FL_INLINE reals round_decimal(decimal *number, size_t width, const integers *exponent,
                              const fl_powers_of_ten *powers) {
    bool is_long = width == MOST_WORDS;
    if (!is_long && exponent)
        is_long = nonzero_lanes((words)((words)(*exponent - number->decimals + 15) > 30));
    return is_long ? round_long(number, width, exponent ? *exponent : (integers){0}, powers)
                   : round_short(number, width, exponent, powers);
}

/* Returns a bit for each cell that it declined. A cell's steps wait on each other, so one long loop would
 * fill the processor's queues; in short ones, many vectors are under way at once. */
FL_INLINE uint64_t read_group(group cells, const int32_t *lengths, fl_number_syntax syntax, size_t width,
                              bool has_exponents, double *values) {
    unsigned_cell loaded[GROUP / LANES];
    decimal numbers[GROUP / LANES];
    size_t vectors = (cells.count + LANES - 1) / LANES;
    bool has_own_loop = width > 1 || LANES < 8; /* AVX-512 reads one word in few steps */
    for (size_t v = 0; v < vectors; v++)
        numbers[v].is_negative = load_unsigned(cells.text, cells.end + v * LANES,
                                               load_offsets(lengths + v * LANES), width, &loaded[v]);
    for (size_t v = 0; v < vectors && has_own_loop; v++)
        read_decimal(&loaded[v], width, syntax.decimal, &numbers[v]);
    uint64_t failed = 0;
    for (size_t v = 0; v < vectors; v++) {
        if (!has_own_loop)
            read_decimal(&loaded[v], width, syntax.decimal, &numbers[v]);
        reals size =
            round_decimal(&numbers[v], width, has_exponents ? &cells.exponents[v] : NULL, syntax.powers);
        failed |= (uint64_t)store_decimal(values + v * LANES, &numbers[v], size) << v * LANES;
    }
    return failed;
}

FL_INLINE uint64_t read_group_of_any_width(group cells, fl_number_syntax syntax, bool has_exponents,
                                           double *values) {
    int32_t lengths[GROUP], longest = 0;
    for (int32_t row = 0; row < GROUP; row++) {
        lengths[row] = (cells.end[row] - cells.begin[row]) & -(row < (int32_t)cells.count);
        longest = lengths[row] > longest ? lengths[row] : longest;
    }
    if (longest <= 8)
        return read_group(cells, lengths, syntax, 1, has_exponents, values);
    return longest <= 16 ? read_group(cells, lengths, syntax, 2, has_exponents, values)
                         : read_group(cells, lengths, syntax, 3, has_exponents, values);
}

static uint64_t read_group_with_exponents(group cells, fl_number_syntax syntax, double *values) {
    int32_t ends[GROUP] = {0};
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
