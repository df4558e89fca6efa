/* Arrays take routes that files do not: rounded sums, and wide rows with no survey. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "support/fits.h"

/* Fits random columns from arrays and from text. The last predictor is `closeness` away from the first. */
static void expect_routes_agree(size_t rows, size_t predictors, double closeness,
                                fitline_penalty_options options) {
    uint64_t seed = rows;
    size_t width = predictors + 1;
    double *x = calloc(rows * width, sizeof *x), *y = calloc(rows, sizeof *y);
    fl_text text = {0};
    for (size_t j = 1; j <= width; j++)
        fl_text_format(&text, "x%zu,", j);
    fl_text_add(&text, "y\n");
    for (size_t i = 0; i < rows; i++) {
        double *row = x + i * width;
        row[0] = (double)test_below(&seed, 4);
        for (size_t j = 1; j < width; j++)
            row[j] = j < predictors ? 50 + test_uniform(&seed) : row[1] + closeness * test_uniform(&seed);
        y[i] = 3 * row[1] - row[2] + test_uniform(&seed);
        for (size_t j = 0; j <= width; j++) {
            fl_text_add_number(&text, j < width ? row[j] : y[i]);
            fl_text_add(&text, j < width ? "," : "\n");
        }
    }
    fitline_data *tables[2] = {csv_table(fl_text_string(&text))};
    fitline_model *models[2];
    EXPECT_OK(fitline_data_from_matrix(
        &(fitline_matrix){.x = x, .y = y, .rows = (int64_t)rows, .columns = width}, &tables[1], &test_error));
    for (size_t k = 0; k < 2; k++)
        EXPECT_OK(fitline_fit_penalized(NULL, tables[k], &options, &models[k], &test_error));
    const fitline_estimate *want = fitline_model_estimate(models[0], 0),
                           *got = fitline_model_estimate(models[1], 0);
    assert_true(want->converged && got->converged);
    for (size_t i = 0; i < want->path_count; i++)
        EXPECT_NEAR(got->path[i].cv_error, want->path[i].cv_error, 1e-9);
    EXPECT_NEAR(coefficient(models[1], "x2")->estimate, coefficient(models[0], "x2")->estimate, 1e-9);
    for (size_t k = 0; k < 2; k++) {
        fitline_model_destroy(models[k]);
        fitline_data_destroy(tables[k]);
    }
    fl_text_free(&text);
    free(x);
    free(y);
}

TEST(long_arrays_are_validated_as_their_text_is) {
    expect_routes_agree(6000, 12, 1, (fitline_penalty_options){.fold_column = "x1"});
}

TEST(nearly_equal_columns_get_exact_sums) {
    expect_routes_agree(
        6000, 12, 1e-5,
        (fitline_penalty_options){.penalty = FITLINE_RIDGE, .fixed_lambda = true, .lambda = 1e-12});
}

TEST(wide_arrays_are_validated_as_their_text_is) {
    expect_routes_agree(40, 200, 1,
                        (fitline_penalty_options){.penalty = FITLINE_ELASTIC_NET, .fold_column = "x1"});
}
