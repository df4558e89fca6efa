#include <math.h>
#include <stdlib.h>

#include "estimators/least_squares/solve.h"
#include "kernels/kernels.h"
#include "moments/refine.h"
#include "support/fits.h"

enum { ROWS = 9001, COLUMNS = 45 };

static double x[ROWS][COLUMNS], y[ROWS];

/* Values are floats, so that both types hold the same data. The columns share `common` of their spread. */
static void make_data(double mean, double common, double noise) {
    uint64_t seed = 6;
    for (size_t row = 0; row < ROWS; row++) {
        double shared = test_uniform(&seed);
        y[row] = 2 + noise * test_uniform(&seed);
        for (size_t c = 0; c < COLUMNS; c++) {
            x[row][c] = (float)(mean + common * shared + (1 - common) * test_uniform(&seed));
            y[row] += (1 + (double)c / 7) * x[row][c];
        }
    }
}

static fitline_data *table_of(fitline_matrix matrix) {
    fitline_data *data;
    EXPECT_OK(fitline_data_from_matrix(&matrix, &data, &test_error));
    return data;
}

static fitline_model *fit_matrix(fitline_matrix matrix, fitline_run run) {
    fitline_data *data = table_of(matrix);
    fitline_model *model = fit_table(NULL, data, &(fitline_fit_options){.run = run});
    fitline_data_destroy(data);
    return model;
}

static const fitline_matrix row_major = {x, y, ROWS, COLUMNS, FITLINE_DOUBLE, false};

/* Moments that are added to are always exact. */
static fitline_model *fit_in_blocks(size_t block_rows) {
    fitline_moments *moments;
    fitline_model *model;
    EXPECT_OK(fitline_moments_create(NULL, NULL, &moments, &test_error));
    for (size_t row = 0; row < ROWS; row += block_rows) {
        int64_t rows = (int64_t)fl_min(block_rows, ROWS - row);
        fitline_data *data =
            table_of((fitline_matrix){x[row], y + row, rows, COLUMNS, FITLINE_DOUBLE, false});
        EXPECT_OK(fitline_moments_add(moments, data, NULL, &test_error));
        fitline_data_destroy(data);
    }
    EXPECT_OK(fitline_moments_solve(moments, NULL, &model, &test_error));
    fitline_moments_destroy(moments);
    return model;
}

TEST(a_wide_fit_keeps_eleven_digits_whether_it_is_easy_nearly_perfect_or_ill_conditioned) {
    static const double cases[][3] = {{0, 0, 1},   {1000, 0, 1},  {0, 0, 1e-5},      {0, 0, 1e-9},
                                      {0, 0.9, 1}, {0, 0.993, 1}, {5, 0.99999, 1e-6}};
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        make_data(cases[i][0], cases[i][1], cases[i][2]);
        /* The intercept is 2 +- 200 in one case, and in another even exact sums give sigma to only 10 digits.
         */
        double tolerance = cases[i][0] > 100 || cases[i][2] < 1e-8 ? 1e-9 : 1e-11;
        expect_same_fit(fit_matrix(row_major, (fitline_run){0}), fit_in_blocks(ROWS), tolerance);
    }
}

TEST(a_dependent_column_of_a_wide_array_is_found) {
    make_data(3, 0, 1);
    for (size_t row = 0; row < ROWS; row++)
        x[row][30] = 0.1 * x[row][2] - x[row][17] / 3;
    fitline_model *model = fit_matrix(row_major, (fitline_run){0});
    assert_int_equal(fitline_model_summary(model, 0)->rank, COLUMNS);
    assert_true(isnan(coefficient(model, "x31")->estimate));
    fitline_model_destroy(model);
}

/* Column 30 is left as the sum of two others, but for `share` of it; the last is `lift` times what is left.
 */
static void entangle(double share, double lift, uint64_t *seed) {
    for (size_t row = 0; row < ROWS; row++) {
        double rest = share * test_uniform(seed);
        x[row][30] = 0.1 * x[row][2] - x[row][17] / 3 + rest;
        x[row][7] = 4;
        x[row][12] = row % 3 == 0;
        x[row][13] = row % 3 != 0;
        x[row][COLUMNS - 1] =
            lift ? lift * (x[row][30] - x[row][2] * 0.1) + x[row][17] * (lift / 3) : x[row][COLUMNS - 1];
    }
}

TEST(dependent_and_nearly_dependent_columns_of_a_wide_array_get_the_fit_of_exact_sums) {
    static const double cases[][2] = {{0, 0}, {1e-3, 0}, {1e-6, 0}, {1e-3, 1}, {1e-6, 1e6}};
    uint64_t seed = 2;
    for (size_t i = 0; i < 2 * FL_COUNT(cases); i++) {
        make_data(i % 2 ? 30 : 0, 0.3, 1);
        entangle(cases[i / 2][0], cases[i / 2][1], &seed);
        expect_same_fit(fit_matrix(row_major, (fitline_run){0}), fit_in_blocks(ROWS), 1e-10);
    }
}

static fl_solution solve_refined(fl_arena *arena, const fl_spec *spec, fitline_data *data, bool may_round) {
    fl_bound_moments *moments;
    fl_solution solution;
    EXPECT_OK(fl_moments_gather(spec, data, NULL, may_round, &moments, &test_error));
    assert_int_equal(moments->sums.is_exact, !may_round);
    if (may_round)
        EXPECT_OK(fl_refine_sums(moments, data, NULL, &test_error));
    assert_true(moments->sums.is_exact);
    EXPECT_OK(fl_solve(arena, &moments->sums, FL_ANY_FORM, NULL, &solution, &(fl_warnings){.arena = arena},
                       &test_error));
    fl_owner_destroy(moments);
    return solution;
}

TEST(a_few_doubtful_columns_need_no_exact_sums_even_with_weights_and_powers) {
    uint64_t seed = 4;
    make_data(30, 0.3, 1e-6);
    entangle(1e-6, 0, &seed);
    const fl_spec spec = {.formula = "y ~ . + I(x1^2)", .weights = "x40"};
    fitline_data *data = table_of(row_major);
    fl_arena arena = {0};
    fl_solution got = solve_refined(&arena, &spec, data, true),
                want = solve_refined(&arena, &spec, data, false);
    assert_memory_equal(got.is_dropped, want.is_dropped, want.column_count);
    for (size_t k = 0; k < want.column_count; k++)
        EXPECT_NEAR(got.responses->coefficients.hi[k], want.responses->coefficients.hi[k], 1e-10);
    EXPECT_NEAR(got.responses->residual_norm, want.responses->residual_norm, 1e-11);
    fl_arena_free(&arena);
    fitline_data_destroy(data);
}

TEST(order_type_and_thread_count_change_no_bit) {
    static double columns[COLUMNS][ROWS];
    static float floats[ROWS][COLUMNS], float_y[ROWS];
    make_data(10, 0.5, 1);
    for (size_t row = 0; row < ROWS; row++) {
        y[row] = float_y[row] = (float)y[row];
        for (size_t c = 0; c < COLUMNS; c++)
            columns[c][row] = floats[row][c] = (float)x[row][c];
    }
    const fitline_matrix others[] = {{columns, y, ROWS, COLUMNS, FITLINE_DOUBLE, true},
                                     {floats, float_y, ROWS, COLUMNS, FITLINE_FLOAT, false}};
    for (size_t i = 0; i < FL_COUNT(others); i++)
        expect_same_fit(fit_matrix(others[i], (fitline_run){.threads = i ? 2 : 7}),
                        fit_matrix(row_major, (fitline_run){.threads = 1}), 0);
}

TEST(every_instruction_set_gives_the_portable_fit) {
    make_data(1, 0.3, 1);
    for (size_t k = 0; fl_kernels_available(k); k++)
        expect_same_fit(fit_matrix(row_major, (fitline_run){.instructions = fl_kernels_available(k)->name}),
                        fit_matrix(row_major, (fitline_run){.instructions = "portable"}), 1e-11);
}

TEST(blocks_of_any_size_give_the_fit_of_the_whole) {
    make_data(1e4, 0.2, 1);
    expect_same_fit(fit_in_blocks(333), fit_in_blocks(ROWS), 4e-16);
}

TEST(nan_leaves_a_row_out_and_infinity_is_an_error_that_names_the_row) {
    make_data(0, 0, 1);
    x[5000][3] = NAN;
    fitline_model *model = fit_matrix(row_major, (fitline_run){0});
    assert_int_equal(fitline_model_summary(model, 0)->n_dropped, 1);
    fitline_model_destroy(model);
    x[7000][4] = -INFINITY;
    fitline_data *data = table_of(row_major);
    EXPECT_FAILURE(fitline_fit(NULL, data, NULL, &model, &test_error), FITLINE_BAD_DATA,
                   "row 7000 (from 0): x5");
    assert_null(model);
    assert_int_equal(fitline_fit(NULL, data, NULL, &model, NULL), FITLINE_BAD_DATA);
    fitline_data_destroy(data);
}

TEST(strings_are_factors_and_strides_may_be_negative) {
    const char *groups[] = {"b", "b", "a", NULL, "a"};
    const double backwards[] = {2, 99, 0, 5, 3}; /* the mean of a is 1, of b is 4 */
    const fitline_column columns[] = {{"g", FITLINE_STRING, groups, 0},
                                      {"y", FITLINE_DOUBLE, backwards + 4, -1}};
    fitline_data *data;
    EXPECT_OK(fitline_data_from_columns(columns, 2, 5, &data, &test_error));
    fitline_model *model = fit_table("y ~ g", data, NULL);
    EXPECT_NEAR(coefficient(model, "(Intercept)")->estimate, 1, 1e-15);
    EXPECT_NEAR(coefficient(model, "g[b]")->estimate, 3, 1e-15);
    fitline_model_destroy(model);
    fitline_data_destroy(data);
}

static bool stop_at_once(void *context, int64_t done, int64_t total) {
    (void)done;
    *(int64_t *)context = total;
    return false;
}

TEST(the_progress_callback_can_cancel_a_fit) {
    int64_t total = 0;
    fitline_data *data = table_of(row_major);
    fitline_model *model;
    fitline_fit_options options = {.run = {.progress = stop_at_once, .progress_context = &total}};
    EXPECT_FAILURE(fitline_fit(NULL, data, &options, &model, &test_error), FITLINE_CANCELLED, "cancelled");
    assert_int_equal(total, ROWS);
    fitline_data_destroy(data);
}
