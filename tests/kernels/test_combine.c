/* Each instruction set's row kernels against plain loops in double-double. */
#include "kernels/kernels.h"
#include "support/check.h"

enum { ROOM = 48, COLUMNS = 4, ARRAYS = 9 };

static void expect_combination(const fl_kernels *kernels, size_t rows, bool is_exact, uint64_t *seed) {
    double values[ARRAYS][ROOM], out[2][ROOM] = {{0}};
    uint32_t indexes[ROOM];
    for (size_t row = 0; row < ROOM; row++) {
        indexes[row] = row < rows ? (uint32_t)test_below(seed, COLUMNS) : UINT32_MAX;
        for (size_t i = 0; i < ARRAYS; i++)
            values[i][row] = test_uniform(seed) * (i % 2 ? 0x1p-54 : 1);
    }
    const fl_entry entries[] = {{.values = {values[0], values[1]}, .column = 2},
                                {.values = {values[6], NULL}, .columns = indexes}};
    fl_combination c = {.entries = entries,
                        .entry_count = FL_COUNT(entries),
                        .rows = rows,
                        .coefficients = {values[2], values[3]},
                        .start = values[8],
                        .centres = {values[4], values[5]},
                        .factor_count = 1,
                        .levels = indexes,
                        .scales = values[0],
                        .is_exact = is_exact,
                        .out = {out[0], out[1]}};
    kernels->combine(&c);
    for (size_t row = 0; row < rows; row++) {
        fl_dd want = fl_dd_subtract(fl_dd_of(c.start[row]), fl_dd_get(c.centres, indexes[row]));
        want = fl_dd_add_product(want, fl_dd_get(c.coefficients, 2), fl_dd_get(entries[0].values, row));
        want = fl_dd_add_product(want, fl_dd_get(c.coefficients, indexes[row]), fl_dd_of(values[6][row]));
        if (is_exact)
            EXPECT_NEAR(out[0][row], want.hi * c.scales[row], 1e-15);
        else
            EXPECT_NEAR(out[0][row] - want.hi * c.scales[row], 0, 2e-15);
    }
    for (size_t row = rows; row < fl_round_up(rows, FL_MAX_LANES); row++)
        assert_true(out[0][row] == 0);
}

TEST(a_combination_of_sparse_rows_is_the_plain_sum_with_zeros_after_it) {
    uint64_t seed = 1;
    for (size_t k = 0; fl_kernels_available(k); k++)
        for (size_t rows = 0; rows <= ROOM - FL_MAX_LANES; rows++) {
            expect_combination(fl_kernels_available(k), rows, true, &seed);
            expect_combination(fl_kernels_available(k), rows, false, &seed);
        }
}

TEST(scaling_and_squaring_work_on_each_value) {
    for (size_t k = 0; fl_kernels_available(k); k++) {
        double values[ROOM], sums[ROOM];
        for (size_t i = 0; i < ROOM; i++)
            values[i] = sums[i] = (double)i;
        fl_kernels_available(k)->scale_each(sums, ROOM, values);
        fl_kernels_available(k)->add_squares(values, ROOM, sums);
        for (size_t i = 0; i < ROOM; i++)
            assert_true(sums[i] == (double)(i + i * i * i * i));
    }
}
