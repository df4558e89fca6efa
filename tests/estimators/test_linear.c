/* Linear models from arrays, on cases that can be worked by hand. */
#include <math.h>
#include <string.h>

#include "support/fits.h"

static fitline_array matrix(const double *values, size_t rows, size_t columns) {
    return (fitline_array){.values = values,
                           .rows = rows,
                           .columns = columns,
                           .row_stride = (ptrdiff_t)columns,
                           .column_stride = 1};
}

/* y = 1 + 2 x, where x has a variance of 5. */
static const double line_x[] = {-3, -1, 1, 3}, line_y[] = {-5, -1, 3, 7}, one = 1;

static fitline_linear_data line(void) {
    return (fitline_linear_data){.x = matrix(line_x, 4, 1), .y = matrix(line_y, 4, 1)};
}

TEST(equal_columns_share_their_coefficient) {
    const double twins[] = {-3, -3, -1, -1, 1, 1, 3, 3};
    fitline_linear_data data = {.x = matrix(twins, 4, 2), .y = line().y};
    fitline_linear *fit;
    double values[4];
    EXPECT_OK(fitline_linear_fit(&data, &(fitline_linear_options){.keeps_moments = true}, &fit, &test_error));
    assert_int_equal(fit->rank, 1);
    EXPECT_NEAR(fit->coefficients[0], 1, 1e-15);
    EXPECT_NEAR(fit->coefficients[1], 1, 1e-15);
    EXPECT_OK(fitline_linear_predict(fit, &data.x, NULL, FITLINE_DOUBLE, values, &test_error));
    EXPECT_NEAR(values[3], 7, 1e-15);
    EXPECT_OK(fitline_linear_singular_values(fit->moments, fit->moments_size, NULL, values, 2, &test_error));
    EXPECT_NEAR(values[0], sqrt(40), 1e-15);
    assert_true(values[1] == 0);
    fitline_linear_destroy(fit);
}

TEST(a_lasso_path_shrinks_the_slope_by_alpha_over_the_variance) {
    fitline_linear_data data = line();
    fitline_linear_options options = {
        .l1_ratios = &one, .l1_ratio_count = 1, .alpha_count = 3, .depth = 0.01};
    fitline_linear *path;
    EXPECT_OK(fitline_linear_path(&data, &options, &path, &test_error));
    for (size_t i = 0; i < 3; i++) {
        EXPECT_NEAR(path->alphas[i], 10 * pow(0.1, (double)i), 1e-14);
        assert_true(fabs(path->coefficients[i] - (2 - path->alphas[i] / 5)) < 1e-14);
    }
    fitline_linear_destroy(path);
}

TEST(moments_that_are_cut_short_are_refused) {
    fitline_linear_data data = line();
    fitline_linear_options options = {.keeps_moments = true, .is_partial = true};
    fitline_linear *first, *second;
    EXPECT_OK(fitline_linear_fit(&data, &options, &first, &test_error));
    options.moments = first->moments;
    for (options.moments_size = 0; options.moments_size < first->moments_size; options.moments_size++)
        assert_int_equal(fitline_linear_fit(&data, &options, &second, NULL), FITLINE_BAD_DATA);
    fitline_linear_destroy(first);
}

TEST(a_split_of_rows_that_do_not_exist_is_refused) {
    fitline_linear_data data = line();
    const fitline_split splits[] = {{.test = {.first = 3, .count = 2}},
                                    {.test = {.indices = (int64_t[]){-1}, .count = 1}},
                                    {.train = {.indices = (int64_t[]){4}, .count = 1}, .test.count = 1}};
    for (size_t i = 0; i < 3; i++) {
        fitline_linear_options options = {
            .alphas = &one, .alpha_count = 1, .splits = splits + i, .split_count = 1};
        fitline_linear *fit;
        assert_int_equal(fitline_linear_validate(&data, &options, &fit, &test_error), FITLINE_BAD_CALL);
        assert_non_null(strstr(test_error.message, "not among the 4"));
    }
}
