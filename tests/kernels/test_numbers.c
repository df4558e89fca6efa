#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"
#include "kernels/kernels.h"
#include "support/check.h"

enum { CELLS = 100, ROOM = 128, CELL_BYTES = 48 };

typedef void cell_maker(uint64_t *seed, char *cell);

static double random_double(uint64_t *seed, size_t decades) {
    return test_uniform(seed) * pow(10, (double)test_below(seed, 2 * decades + 1) - (double)decades);
}

static void four_decimals(uint64_t *seed, char *cell) {
    snprintf(cell, CELL_BYTES, "%.4f", 90 * test_uniform(seed));
}

static void mixed_widths(uint64_t *seed, char *cell) {
    snprintf(cell, CELL_BYTES, "%.*f", (int)test_below(seed, 8), random_double(seed, 6));
}

static void seventeen_digits(uint64_t *seed, char *cell) {
    snprintf(cell, CELL_BYTES, "%.17g", random_double(seed, 8));
}

static void short_exponents(uint64_t *seed, char *cell) {
    snprintf(cell, CELL_BYTES, "%+.3E", random_double(seed, 12));
}

static void long_exponents(uint64_t *seed, char *cell) {
    snprintf(cell, CELL_BYTES, "%.18e", random_double(seed, 250));
}

/* Many of these lie just halfway between two doubles. */
static void near_ties(uint64_t *seed, char *cell) {
    snprintf(cell, CELL_BYTES, "%llu%s", (1ull << 53) + test_below(seed, (size_t)1 << 55),
             test_below(seed, 2) ? ".0001" : "");
}

static void junk(uint64_t *seed, char *cell) {
    static const char alphabet[] = "0011223456789..+-eE NA/:\xb0";
    size_t size = test_below(seed, 1 + test_below(seed, 30));
    for (size_t i = 0; i < size; i++)
        cell[i] = alphabet[test_below(seed, test_below(seed, 2) ? 13 : sizeof alphabet - 1)];
    cell[size] = '\0';
}

/* Returns the share of cells that were read. */
static double check_reading(const fl_kernels *kernels, cell_maker *make, bool exponents) {
    fl_powers_of_ten powers;
    fl_powers_of_ten_fill(&powers);
    uint64_t seed = 2;
    size_t accepted = 0, rounds = 500;
    for (size_t round = 0; round < rounds; round++) {
        char buffer[CELLS * CELL_BYTES + 2 * FL_TEXT_MARGIN] = {0}, *text = buffer + FL_TEXT_MARGIN;
        int32_t begin[ROOM] = {0}, end[ROOM] = {0};
        for (size_t i = 0; i < CELLS; i++) {
            begin[i] = i ? end[i - 1] + 1 : 0;
            make(&seed, text + begin[i]);
            end[i] = begin[i] + (int32_t)strlen(text + begin[i]);
        }
        double values[ROOM];
        uint64_t declined[2];
        fl_spans spans = {text, begin, end, CELLS};
        accepted += CELLS - kernels->read_numbers(&spans, &(fl_number_syntax){'.', exponents, &powers},
                                                  values, declined);
        for (size_t i = 0; i < CELLS; i++) {
            char *cell = text + begin[i], *stop;
            double want = strtod(cell, &stop);
            bool is_gap = !*cell || strcmp(cell, "NA") == 0;
            assert_int_equal(declined[i / 64] >> i % 64 & 1, isnan(values[i]) && !is_gap);
            if (!isnan(values[i]) &&
                (*stop || stop == cell || want != values[i] || signbit(want) != signbit(values[i])))
                fail_msg("%s read '%s' as %.17g", kernels->name, cell, values[i]);
        }
    }
    return (double)accepted / (double)(rounds * CELLS);
}

TEST(common_forms_are_read_in_vectors_bit_for_bit_as_strtod_reads_them) {
    for (size_t k = 0; fl_kernels_available(k); k++) {
        const fl_kernels *kernels = fl_kernels_available(k);
        assert_true(check_reading(kernels, four_decimals, false) == 1);
        assert_true(check_reading(kernels, mixed_widths, false) == 1);
        assert_true(check_reading(kernels, mixed_widths, true) == 1);
        assert_true(check_reading(kernels, seventeen_digits, true) > 0.999);
        assert_true(check_reading(kernels, short_exponents, true) > 0.999);
        assert_true(check_reading(kernels, long_exponents, true) > 0.99);
    }
}

TEST(ties_and_junk_are_read_as_strtod_reads_them_or_declined) {
    for (size_t k = 0; fl_kernels_available(k); k++)
        for (int exponents = 0; exponents <= 1; exponents++) {
            assert_true(check_reading(fl_kernels_available(k), near_ties, exponents) > 0.5);
            assert_true(check_reading(fl_kernels_available(k), junk, exponents) > 0.1);
        }
}

TEST(numbers_out_of_range_are_infinite_or_zero) {
    double value;
    assert_int_equal(fl_read_number("1e999", 5, &value), 5);
    assert_true(isinf(value));
    assert_int_equal(fl_read_number("12.5e-999", 9, &value), 9);
    assert_true(value == 0);
    assert_int_equal(fl_read_number("4.9e-324", 8, &value), 8);
    assert_true(value == 0x1p-1074);
}

static double value_to_write(uint64_t *seed) {
    double power = pow(10, (double)test_below(seed, 24) - 7);
    const double choices[] = {random_double(seed, 18), round(1e6 * test_uniform(seed)) / 1000,   power,
                              nextafter(power, 0),     ldexp(1, (int)test_below(seed, 80) - 25), 0,
                              test_uniform(seed)};
    return choices[test_below(seed, FL_COUNT(choices))];
}

static size_t significant_digits(const char *text, const char *end) {
    size_t count = 0, zeros = 0;
    for (; text < end && *text != 'e'; text++) {
        if (*text > '0')
            count += zeros + 1;
        zeros = *text == '0' && count ? zeros + 1 : *text > '0' ? 0 : zeros;
    }
    return count;
}

TEST(written_numbers_read_back_the_same_and_are_nearly_always_the_shortest) {
    fl_powers_of_ten powers;
    fl_powers_of_ten_fill(&powers);
    for (size_t k = 0; fl_kernels_available(k); k++) {
        uint64_t seed = 3;
        size_t longer = 0;
        for (int round = 0; round < 1000; round++) {
            double values[99];
            uint32_t row_ends[33];
            char text[99 * FL_NUMBER_BYTES + FL_TEXT_MARGIN], *at = text, *end;
            for (size_t i = 0; i < 99; i++)
                values[i] = value_to_write(&seed);
            fl_kernels_available(k)->write_numbers(&(fl_number_rows){values, 33, 3, ""}, &powers, text,
                                                   row_ends);
            for (size_t i = 0; i < 99; i++, at = end + 1) {
                EXPECT_NEAR(strtod(at, &end), values[i], 0);
                assert_int_equal(*end, i % 3 == 2 ? '\n' : ',');
                assert_true(i % 3 < 2 || row_ends[i / 3] == (size_t)(end + 1 - text));
                fl_number_text shortest = fl_show_number(values[i], 0);
                longer +=
                    significant_digits(at, end) > significant_digits(shortest.text, strchr(shortest.text, 0));
            }
        }
        assert_in_range(longer, 0, 990);
    }
}
