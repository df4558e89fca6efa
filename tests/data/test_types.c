/* Arrays of integers and of truth values. */
#include "support/fits.h"

enum { ROWS = 5 };

static const double y[ROWS] = {1, 4, 2, 8, 6};

static fitline_model *fit_column(const char *formula, fitline_type type, const void *x) {
    const fitline_column columns[] = {{"x", type, x, 1}, {"y", FITLINE_DOUBLE, y, 1}};
    fitline_data *data;
    fitline_model *model;
    EXPECT_OK(fitline_data_from_columns(columns, 2, ROWS, &data, &test_error));
    EXPECT_OK(fitline_fit(formula, data, NULL, &model, &test_error));
    fitline_data_destroy(data);
    return model;
}

#define EXPECT_AS_DOUBLES(c_type, type, least, most)                                                         \
    expect_same_fit(                                                                                         \
        fit_column("y ~ x", type, (const c_type[]){(least), 1, 2, (most), 7}),                               \
        fit_column("y ~ x", FITLINE_DOUBLE, (double[]){(double)(least), 1, 2, (double)(most), 7}), 0)

TEST(integers_are_the_nearest_doubles_over_their_whole_range) {
    EXPECT_AS_DOUBLES(int8_t, FITLINE_INT8, INT8_MIN, INT8_MAX);
    EXPECT_AS_DOUBLES(int16_t, FITLINE_INT16, INT16_MIN, INT16_MAX);
    EXPECT_AS_DOUBLES(int32_t, FITLINE_INT32, INT32_MIN, INT32_MAX);
    EXPECT_AS_DOUBLES(int64_t, FITLINE_INT64, INT64_MIN, INT64_MAX);
    for (int64_t edge = ((int64_t)1 << 51) - 1; edge < (int64_t)1 << 53; edge += edge % 2 ? 1 : edge - 1) {
        EXPECT_AS_DOUBLES(int64_t, FITLINE_INT64, -edge - 1, 0);
        EXPECT_AS_DOUBLES(int64_t, FITLINE_INT64, 0, edge);
    }
    EXPECT_AS_DOUBLES(uint8_t, FITLINE_UINT8, 0, UINT8_MAX);
    EXPECT_AS_DOUBLES(uint16_t, FITLINE_UINT16, 0, UINT16_MAX);
    EXPECT_AS_DOUBLES(uint32_t, FITLINE_UINT32, 0, UINT32_MAX);
    EXPECT_AS_DOUBLES(uint64_t, FITLINE_UINT64, 0, UINT64_MAX);
}

TEST(truth_values_are_levels_unless_numbers_are_needed) {
    const bool x[ROWS] = {false, true, false, true, true};
    fitline_model *levels = fit_column("y ~ x", FITLINE_BOOL, x);
    fitline_model *numbers = fit_column("y ~ I(2 * x)", FITLINE_BOOL, x);
    EXPECT_NEAR(coefficient(levels, "x[TRUE]")->estimate, 4.5, 1e-14);
    EXPECT_NEAR(fitline_model_summary(numbers, 0)->coefficients[1].estimate, 2.25, 1e-14);
    fitline_model_destroy(levels);
    fitline_model_destroy(numbers);
}

TEST(long_codes_that_round_to_one_double_stay_two_levels) {
    const int64_t code = -9007199254740992, x[ROWS] = {code - 1, code, code - 1, code, 3};
    fitline_model *model = fit_column("y ~ 0 + factor(x)", FITLINE_INT64, x);
    EXPECT_NEAR(coefficient(model, "factor(x)[-9007199254740993]")->estimate, 1.5, 1e-14);
    EXPECT_NEAR(coefficient(model, "factor(x)[-9007199254740992]")->estimate, 6, 1e-14);
    EXPECT_NEAR(coefficient(model, "factor(x)[3]")->estimate, 6, 1e-14);
    fitline_model_destroy(model);
}

TEST(a_matrix_of_integers_is_read_in_either_order) {
    const int16_t by_row[] = {1, -2, 2, 5, 3, 1, 4, 4, 5, -7}, by_column[] = {1, 2, 3, 4, 5, -2, 5, 1, 4, -7};
    const int16_t response[ROWS] = {3, 1, 4, 1, 5};
    for (int is_by_column = 0; is_by_column < 2; is_by_column++) {
        fitline_matrix matrix = {
            is_by_column ? by_column : by_row, response, ROWS, 2, FITLINE_INT16, is_by_column};
        fitline_data *data;
        fitline_model *model;
        EXPECT_OK(fitline_data_from_matrix(&matrix, &data, &test_error));
        EXPECT_OK(fitline_fit(NULL, data, NULL, &model, &test_error));
        fitline_data_destroy(data);
        expect_same_fit(model, fit_csv(NULL, "x1,x2,y\n1,-2,3\n2,5,1\n3,1,4\n4,4,1\n5,-7,5\n"), 1e-14);
    }
}
