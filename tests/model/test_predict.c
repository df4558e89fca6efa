#include <math.h>

#include "inference/distributions.h"
#include "support/fits.h"

TEST(tails_match_the_closed_forms_for_small_degrees_of_freedom) {
    EXPECT_NEAR(fl_t_two_tails(-1e8, 1), 2 * atan(1e-8) / M_PI, 1e-14);
    EXPECT_NEAR(fl_t_two_tails(3, 2), 1 - 3 / sqrt(11), 1e-14);
    EXPECT_NEAR(fl_t_critical(0.5, 1), 1, 1e-14);
    EXPECT_NEAR(fl_f_upper_tail(9, 2, 200), pow(1.09, -100), 1e-13);
    EXPECT_NEAR(fl_t_two_tails(2, 1e15), erfc(sqrt(2)), 1e-11);
    assert_true(isnan(fl_t_critical(0.95, 0)));
}

/* The fit is 1 + x with sigma 2 on 2 degrees of freedom, and x has mean 1 and a sum of squares of 4. */
TEST(predictions_fill_an_array_row_by_row) {
    fitline_model *model = fit_csv("y ~ x", "x,y\n0,3\n0,-1\n2,3\n2,3\n");
    const double x[] = {3, NAN};
    fitline_data *data;
    EXPECT_OK(
        fitline_data_from_columns(&(fitline_column){"x", FITLINE_DOUBLE, x, 0}, 1, 2, &data, &test_error));
    double values[6];
    fitline_predict_counts counts;
    fitline_predict_options options = {.interval = FITLINE_PREDICTION, .level = 0.5};
    EXPECT_OK(fitline_predict(model, data, &options, values, 2, &counts, &test_error));
    double margin = sqrt(2.0 / 3) * 2 * sqrt(1 + 0.25 + 1);
    EXPECT_NEAR(values[0], 4, 1e-15);
    EXPECT_NEAR(values[1], 4 - margin, 1e-14);
    EXPECT_NEAR(values[2], 4 + margin, 1e-14);
    assert_true(isnan(values[3]) && isnan(values[5]));
    assert_true(counts.rows == 2 && counts.incomplete == 1 && counts.inestimable == 0);
    EXPECT_FAILURE(fitline_predict(model, data, &options, values, 1, NULL, &test_error), FITLINE_BAD_CALL,
                   "room");
    fitline_data_destroy(data);
    fitline_model_destroy(model);
}
