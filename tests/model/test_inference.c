/* Inference from C, on tables small enough to work by hand. */
#include <math.h>
#include <stdlib.h>

#include "support/fits.h"

/* Within a, y rises by 1 with x; within b, by 3. */
static const char panel[] = "g,x,y\nb,0,10\na,0,1\na,1,2\nb,1,13\nb,2,16\na,2,3\n";

TEST(the_hc0_error_of_a_mean_is_the_norm_of_the_residuals_over_n) {
    fitline_fit_options options = {
        .inference = {.errors = FITLINE_HC0, .covariance = true, .test = "(Intercept) = 1"}};
    fitline_data *data = csv_table("y\n1\n2\n6\n"); /* residuals -2, -1 and 3 */
    fitline_model *model;
    EXPECT_OK(fitline_fit("y ~ 1", data, &options, &model, &test_error));
    const fitline_summary *summary = fitline_model_summary(model, 0);
    EXPECT_NEAR(summary->coefficients[0].std_error, sqrt(14) / 3, 1e-14);
    EXPECT_NEAR(summary->covariance[0], 14.0 / 9, 1e-14);
    EXPECT_NEAR(summary->test->f_value, 4 / (14.0 / 9), 1e-14);
    fitline_model_destroy(model);
    fitline_data_destroy(data);
}

TEST(absorbed_effects_are_the_levels_intercepts_in_order_of_appearance) {
    fitline_model *model = fit_csv("y ~ x | g", panel);
    double effect;
    EXPECT_NEAR(coefficient(model, "x")->estimate, 2, 1e-15);
    assert_string_equal(fitline_model_effect(model, 0, 0, &effect), "b");
    EXPECT_NEAR(effect, 11, 1e-15);
    assert_null(fitline_model_effect(model, 0, 2, &effect));
    assert_int_equal(fitline_model_summary(model, 0)->df_residual, 3);
    fitline_data *data = csv_table(panel);
    fitline_score score;
    EXPECT_OK(fitline_model_score(model, data, NULL, &score, &test_error));
    EXPECT_NEAR(score.mae, 4.0 / 6, 1e-15);
    fitline_data_destroy(data);
    fitline_model_destroy(model);
}

TEST(groups_of_arrays_come_in_level_order_and_outlive_the_data) {
    const double g[] = {10, 9, 9, 10}, x[] = {0, 0, 1, 1}, y[] = {10, 1, 2, 13};
    const fitline_column columns[] = {
        {.name = "g", .values = g}, {.name = "x", .values = x}, {.name = "y", .values = y}};
    fitline_data *data;
    fitline_groups *groups;
    EXPECT_OK(fitline_data_from_columns(columns, 3, 4, &data, &test_error));
    EXPECT_OK(fitline_fit_groups("y ~ x", "g", data, NULL, &groups, &test_error));
    fitline_data_destroy(data);
    assert_int_equal(fitline_groups_count(groups), 2);
    assert_string_equal(fitline_groups_get(groups, 1)->name, "10");
    EXPECT_NEAR(fitline_groups_get(groups, 1)->summaries->coefficients[1].estimate, 3, 1e-15);
    assert_null(fitline_groups_get(groups, 2));
    fitline_groups_destroy(groups);
}

/* More rows than either the batches of the moments or the sorted rows may hold in memory. */
TEST(groups_of_a_table_past_the_memory_budget_equal_fits_of_their_rows_alone) {
    enum { ROWS = 3000000, WIDTH = 3 };
    double *cells = malloc((size_t)ROWS * WIDTH * sizeof *cells);
    assert_non_null(cells);
    uint64_t seed = 3;
    for (double *row = cells; row < cells + (size_t)ROWS * WIDTH; row += WIDTH) {
        row[0] = (double)test_below(&seed, 100);
        row[1] = test_uniform(&seed);
        row[2] = row[0] * (1 + row[1]) + test_uniform(&seed);
    }
    const fitline_column columns[] = {{"g", FITLINE_DOUBLE, cells, WIDTH},
                                      {"x", FITLINE_DOUBLE, cells + 1, WIDTH},
                                      {"y", FITLINE_DOUBLE, cells + 2, WIDTH}};
    fitline_data *data;
    EXPECT_OK(fitline_data_from_columns(columns, WIDTH, ROWS, &data, &test_error));
    for (int is_robust = 0; is_robust <= 1; is_robust++) {
        fitline_fit_options options = {.inference.errors = is_robust ? FITLINE_HC3 : FITLINE_CLASSICAL};
        fitline_groups *groups;
        fitline_model *alone;
        EXPECT_OK(fitline_fit_groups("y ~ x", "g", data, &options, &groups, &test_error));
        options.where = "g == 77";
        EXPECT_OK(fitline_fit("y ~ x", data, &options, &alone, &test_error));
        const fitline_coefficient *slope = &fitline_groups_get(groups, 77)->summaries->coefficients[1];
        EXPECT_NEAR(slope->estimate, coefficient(alone, "x")->estimate, 1e-14);
        EXPECT_NEAR(slope->std_error, coefficient(alone, "x")->std_error, 1e-12);
        fitline_model_destroy(alone);
        fitline_groups_destroy(groups);
    }
    fitline_data_destroy(data);
    free(cells);
}
