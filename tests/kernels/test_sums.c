/* Each instruction set against plain loops in double-double, which the portable kernels must match too. */
#include <string.h>

#include "kernels/kernels.h"
#include "support/check.h"

enum { MOST_COLUMNS = 19, STRIDE = 24, RECORDS = 3, SUMS = RECORDS * MOST_COLUMNS * STRIDE };

typedef struct {
    size_t rows;
    double hi[MOST_COLUMNS][FL_SUM_ROWS], lo[MOST_COLUMNS][FL_SUM_ROWS], norms[MOST_COLUMNS];
    const double *his[MOST_COLUMNS], *los[MOST_COLUMNS];
    uint32_t records[FL_SUM_ROWS];
    fl_columns columns;
    double sum_hi[SUMS], sum_lo[SUMS];
} sample;

static sample *random_sample(uint64_t *seed, const fl_kernels *kernels) {
    static sample s;
    memset(&s, 0, sizeof s);
    s.rows = 1 + test_below(seed, FL_SUM_ROWS);
    bool has_lows = test_below(seed, 2);
    s.columns = (fl_columns){1 + test_below(seed, MOST_COLUMNS), s.his, has_lows ? s.los : NULL, s.norms};
    for (size_t c = 0; c < s.columns.count; c++) {
        double mean = test_below(seed, 2) ? 0 : 3, scale = ldexp(1, (int)test_below(seed, 100) - 50);
        for (size_t row = 0; row < s.rows; row++) {
            s.hi[c][row] = scale * (mean + test_uniform(seed) / 3) * (test_below(seed, 300) ? 1 : 1e6);
            s.lo[c][row] = has_lows ? s.hi[c][row] * 0x1p-54 * test_uniform(seed) : 0;
            s.records[row] = (uint32_t)test_below(seed, RECORDS);
        }
        s.his[c] = s.hi[c];
        s.los[c] = s.lo[c];
        s.norms[c] = kernels->norm(s.hi[c], fl_round_up(s.rows, FL_MAX_LANES));
    }
    return &s;
}

/* Over the rows of one record, or of all if `record` is RECORDS. */
static void expect_dot_product(const sample *s, size_t i, size_t j, uint32_t record, size_t at,
                               double tolerance) {
    fl_dd difference = {-s->sum_hi[at], -s->sum_lo[at]};
    for (size_t row = 0; row < s->rows; row++)
        if (record == RECORDS || s->records[row] == record)
            difference = fl_dd_add_product(difference, (fl_dd){s->hi[i][row], s->lo[i][row]},
                                           (fl_dd){s->hi[j][row], s->lo[j][row]});
    EXPECT_NEAR(difference.hi / (s->norms[i] * s->norms[j]), 0, tolerance);
}

static void for_each_case(void (*check)(const fl_kernels *kernels, sample *s, uint64_t *seed)) {
    for (size_t k = 0; fl_kernels_available(k); k++) {
        uint64_t seed = 4;
        for (int round = 0; round < 100; round++)
            check(fl_kernels_available(k), random_sample(&seed, fl_kernels_available(k)), &seed);
    }
}

static void check_products(const fl_kernels *kernels, sample *s, uint64_t *seed) {
    bool is_exact = test_below(seed, 3);
    kernels->add_products(&(fl_products){s->columns,
                                         s->columns,
                                         fl_round_up(s->rows, FL_MAX_LANES),
                                         is_exact,
                                         {s->sum_hi, s->sum_lo},
                                         STRIDE,
                                         &(fl_prefetch){0}});
    for (size_t i = 0; i < s->columns.count; i++)
        for (size_t j = i; j < s->columns.count; j++)
            expect_dot_product(s, i, j, RECORDS, i * STRIDE + j, is_exact ? 0x1p-94 : 0x1p-47);
}

TEST(exact_products_keep_twenty_eight_digits_and_plain_ones_fourteen) {
    for_each_case(check_products);
}

static void check_scattered(const fl_kernels *kernels, sample *s, uint64_t *seed) {
    fl_columns left = s->columns;
    left.count = 1 + test_below(seed, left.count);
    size_t stride = s->columns.count == 1 ? 1 : STRIDE;
    kernels->add_scattered_products(
        &(fl_scattered_products){left, s->columns, s->rows, s->records, {s->sum_hi, s->sum_lo}, stride});
    for (uint32_t record = 0; record < RECORDS; record++)
        for (size_t i = 0; i < left.count; i++)
            for (size_t j = 0; j < s->columns.count; j++)
                expect_dot_product(s, i, j, record, (record * left.count + i) * stride + j, 0x1p-98);
}

TEST(scattered_products_go_to_the_record_of_their_row) {
    for_each_case(check_scattered);
}

static void check_elimination(const fl_kernels *kernels, sample *s, uint64_t *seed) {
    enum { SOURCES = MOST_COLUMNS - FL_ELIMINATION_ROWS, WIDTH = 40 };
    fl_elimination e = {.target_count = test_below(seed, 2) ? 1 : FL_ELIMINATION_ROWS,
                        .source_count = SOURCES,
                        .width = WIDTH,
                        .stride = FL_SUM_ROWS,
                        .factor_stride = FL_SUM_ROWS,
                        .targets = {s->sum_hi, s->sum_lo},
                        .sources = {(double *)s->hi, (double *)s->lo},
                        .factors = {(double *)s->hi, (double *)s->lo},
                        .is_exact = test_below(seed, 2)};
    kernels->eliminate(&e);
    for (size_t t = 0; t < e.target_count; t++)
        for (size_t c = 0; c < WIDTH; c++) {
            fl_dd rest = fl_dd_get(e.targets, t * FL_SUM_ROWS + c);
            double size = 0;
            for (size_t k = 0; k < SOURCES; k++) {
                rest = fl_dd_add_product(rest, (fl_dd){s->hi[k][t], s->lo[k][t]},
                                         (fl_dd){s->hi[k][c], s->lo[k][c]});
                size += fabs(s->hi[k][t] * s->hi[k][c]);
            }
            EXPECT_NEAR(rest.hi, 0, size * (e.is_exact ? 0x1p-99 : 0x1p-49));
        }
}

TEST(elimination_subtracts_each_combination_of_rows) {
    for_each_case(check_elimination);
}

static void check_gather(const fl_kernels *kernels, sample *s, uint64_t *seed) {
    enum { VALUES = 40 * 24 };
    double doubles[VALUES];
    float floats[VALUES];
    for (size_t i = 0; i < VALUES; i++)
        doubles[i] = floats[i] = (float)i;
    size_t columns = s->columns.count, stride = columns + test_below(seed, 2) * 3, rows = 1 + s->rows % 40;
    size_t first = VALUES - (rows - 1) * stride - columns; /* so that reading too far leaves the array */
    bool are_floats = test_below(seed, 2);
    kernels->gather_columns(are_floats ? (void *)(floats + first) : (void *)(doubles + first), are_floats,
                            (ptrdiff_t)stride, rows, columns, s->sum_hi, 48);
    for (size_t c = 0; c < columns; c++)
        for (size_t row = 0; row < rows; row++)
            EXPECT_NEAR(s->sum_hi[c * 48 + row], (double)(first + row * stride + c), 0);
}

TEST(matrices_of_any_width_are_turned_into_columns) {
    for_each_case(check_gather);
}

static void check_columns(const fl_kernels *kernels, sample *s, uint64_t *seed) {
    double *values = s->hi[0], largest = 0, sum = 0, shift = test_uniform(seed);
    size_t padded = fl_round_up(s->rows, FL_MAX_LANES), gap = test_below(seed, s->rows);
    fl_dd_array out = {s->sum_hi, s->sum_lo};
    kernels->shift(values, s->rows, 2, shift, out.hi, out.lo);
    kernels->multiply(out, (fl_dd_array){values, NULL}, padded, out);
    kernels->scale(fl_dd_of(3), out, padded);
    kernels->add_multiple(fl_dd_of(1), out, padded, out);
    for (size_t row = 0; row < padded; row++) {
        fl_dd want = fl_dd_multiply(fl_dd_sum(2 * values[row], -shift), fl_dd_product(values[row], 6));
        EXPECT_NEAR(fl_dd_subtract(fl_dd_get(out, row), want).hi, 0, 0x1p-100 * fabs(want.hi));
        largest = fmax(largest, fabs(values[row]));
        sum += row == gap ? 0 : values[row];
    }
    EXPECT_NEAR(kernels->largest(values, s->rows), largest, 0);
    values[gap] = -NAN;
    assert_true(isnan(kernels->largest(values, s->rows)));
    EXPECT_NEAR(kernels->sum_present(values, s->rows) - sum, 0, 1e-12 * largest);
    uint8_t marks[FL_SUM_ROWS] = {0};
    kernels->mark_missing(values, s->rows, marks);
    for (size_t row = 0; row < FL_SUM_ROWS; row++)
        assert_int_equal(marks[row], row == gap);
}

TEST(column_kernels_agree_with_scalar_arithmetic) {
    for_each_case(check_columns);
}
