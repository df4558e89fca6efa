#include "linalg/order.h"
#include "linalg/updatable_cholesky.h"
#include "support/check.h"

enum { COUNT = 96 };

static void check_arithmetic(const fl_dense_kernels *dense, uint64_t seed) {
    double a[COUNT], b[COUNT], out[COUNT];
    float singles[COUNT];
    int16_t quantised[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        a[i] = 700 * test_uniform(&seed);
        b[i] = singles[i] = (float)test_uniform(&seed);
    }
    size_t count = test_below(&seed, COUNT);
    EXPECT_NEAR(dense->dot(a, b, count) - fl_dot(a, b, count), 0, 1e-10);
    dense->exp(a, COUNT, out);
    for (size_t i = 0; i < COUNT; i++)
        EXPECT_NEAR(out[i], exp(a[i]), 0x1p-51);
    dense->divide(a, b, COUNT, out);
    dense->chain(out, b, COUNT, out);
    dense->add_scaled(out, 2, a, count);
    for (size_t i = 0; i < COUNT; i++)
        EXPECT_NEAR(out[i], (i < count ? 3 : 1) * a[i], 1e-15);
    dense->quantise(a, COUNT, 40, quantised);
    dense->quantised_dots(quantised, COUNT, 1, singles, out);
    EXPECT_NEAR(out[0] - 40 * fl_dot(a, b, COUNT), 0, COUNT);
    dense->add_quantised(singles, 0.5F, quantised, COUNT, quantised);
    for (size_t i = 0; i < COUNT; i++)
        EXPECT_NEAR(singles[i] - (b[i] + 20 * a[i]), 0, 0.26);
}

/* The values are small whole numbers, so every order of summing gives the same. */
static void check_rows(const fl_dense_kernels *dense, uint64_t seed) {
    enum { ROWS = 7, STRIDE = 29 };
    double rows[ROWS][STRIDE], factors[ROWS], sums[2][STRIDE] = {{0}}, wanted[STRIDE] = {0};
    float singles[ROWS][STRIDE];
    size_t count = 1 + test_below(&seed, ROWS),
           width = FL_MAX_LANES + test_below(&seed, STRIDE - FL_MAX_LANES);
    for (size_t i = 0; i < count; i++) {
        factors[i] = (double)test_below(&seed, 9);
        for (size_t j = 0; j < STRIDE; j++) {
            rows[i][j] = singles[i][j] = (float)test_below(&seed, 9);
            wanted[j] += j < width ? factors[i] * rows[i][j] : 0;
        }
    }
    dense->add_rows(sums[0], rows, false, STRIDE, count, factors, width);
    dense->add_rows(sums[1], singles, true, STRIDE, count, factors, width);
    assert_memory_equal(sums[0], wanted, sizeof wanted);
    assert_memory_equal(sums[1], wanted, sizeof wanted);
}

TEST(every_instruction_set_agrees_with_plain_arithmetic) {
    for (size_t set = 0; fl_kernels_available(set); set++) {
        const fl_dense_kernels *dense = fl_kernels_available(set)->dense;
        for (uint64_t seed = 1; seed < 50; seed++) {
            check_arithmetic(dense, seed);
            check_rows(dense, seed);
        }
        double ends[FL_MAX_LANES] = {-INFINITY, -746, 710, INFINITY, NAN, 0};
        dense->exp(ends, FL_MAX_LANES, ends);
        assert_true(ends[0] == 0 && ends[1] == 0 && isinf(ends[2]) && isinf(ends[3]) && isnan(ends[4]) &&
                    ends[5] == 1);
    }
}

TEST(a_factor_that_loses_a_variable_solves_for_the_rest) {
    enum { SIZE = 21, LOST = 4 };
    for (size_t set = 0; fl_kernels_available(set); set++) {
        fl_arena arena = {0};
        fl_engine engine = {fl_kernels_available(set), fl_kernels_available(set)->dense, {0}};
        fl_updatable_cholesky factor = fl_updatable_cholesky_create(&arena, &engine, SIZE);
        double matrix[SIZE][SIZE], sums[SIZE] = {0};
        for (int i = 0; i < SIZE; i++)
            for (int j = 0; j < SIZE; j++) {
                matrix[i][j] = pow(0.8, fabs((double)(i - j)));
                sums[i - (i > LOST)] += i == LOST || j == LOST ? 0 : matrix[i][j];
            }
        assert_true(fl_updatable_cholesky_factor(&factor, matrix[0], SIZE, SIZE));
        fl_updatable_cholesky_remove(&factor, LOST);
        fl_updatable_cholesky_solve(&factor, sums);
        for (size_t i = 0; i < SIZE - 1; i++)
            EXPECT_NEAR(sums[i], 1, 1e-12);
        fl_arena_free(&arena);
    }
}

TEST(quantiles_of_many_values_interpolate_between_neighbours) {
    enum { MANY = 100000 };
    static double values[MANY], scratch[MANY];
    for (size_t i = 0; i < MANY; i++)
        values[i] = -(double)(i * 7919 % MANY);
    EXPECT_NEAR(fl_quantile_of(values, MANY, true, 0.5, scratch), 49999.5, 0);
    EXPECT_NEAR(fl_quantile_of(values, MANY, false, 0.25, scratch), -74999.25, 0);
}

TEST(only_whole_numbers_below_the_size_have_a_place_of_their_own) {
    const double values[] = {0, -0.0, 6, 7, -1, 2.5, NAN, INFINITY, 0x1p32 + 1, 1e-300, 3};
    const uint32_t expected[] = {0, 0, 6, 7, 7, 7, 7, 7, 7, 7, 3};
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++) {
        uint32_t places[FL_COUNT(values)];
        kernels->dense->find_places(values, FL_COUNT(values), 7, places);
        assert_memory_equal(places, expected, sizeof places);
    }
}
