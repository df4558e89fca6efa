#include <math.h>

#include "base/text.h"
#include "moments/moments.h"
#include "support/fits.h"

enum { ROWS = 6000 };

static double working_weight(double x) {
    return x < -0.9 ? 0 : 1 + x * x;
}

static double working_response(double x, double y) {
    return 1e6 + x * y;
}

/* The columns w and z hold what `compute` makes of x and y. */
static fl_text write_table(double *sum_of_y) {
    fl_text text = {0};
    uint64_t seed = 1;
    fl_text_add(&text, "x,g,y,w,z\n");
    for (int row = 0; row < ROWS; row++) {
        double x = test_uniform(&seed), y = (double)test_below(&seed, 9);
        *sum_of_y += y;
        fl_text_format(&text, "%.17g,%c,%.17g,%.17g,%.17g\n", x, (char)('a' + test_below(&seed, 3)), y,
                       working_weight(x), working_response(x, y));
    }
    return text;
}

/* There are two variables, and the context is the number of the response. */
static fitline_status compute(const void *context, void *scratch, const fl_rows *rows, fl_working_values *out,
                              fitline_error *error) {
    (void)scratch, (void)error;
    size_t response = *(const size_t *)context;
    const double *x = rows->variables[1 - response], *y = rows->variables[response];
    for (size_t row = 0; row < rows->count; row++) {
        out->weights[row] = working_weight(x[row]);
        out->response[row] = working_response(x[row], y[row]);
        out->objective += y[row];
    }
    return FITLINE_OK;
}

static fitline_status sum_reweighted(fl_moments_request *request, fl_bound_moments *moments,
                                     fitline_error *error) {
    size_t response = moments->schema.responses[0].variable;
    fl_moments_request step = *request;
    step.reweighting = &(fl_reweighting){.context = &response, .response = response, .compute = compute};
    return fl_moments_sum(&step, &moments->schema, moments, error);
}

TEST(working_weights_give_the_fit_of_columns_that_hold_them) {
    double sum_of_y = 0;
    fl_text text = write_table(&sum_of_y);
    fitline_data *data = csv_table(text.bytes);
    fitline_model *wanted = fit_table("z ~ x * g", data, &(fitline_fit_options){.weights = "w"}), *got;
    for (size_t folds = 0; folds <= 3; folds += 3) {
        fl_moments_request request = {.wanted = &(fl_spec){.formula = "y ~ x * g"},
                                      .data = data,
                                      .plan.count = folds,
                                      .fill = sum_reweighted};
        fitline_moments moments = {0};
        EXPECT_OK(fl_moments_read(&request, &moments.bound, &test_error));
        assert_true(moments.bound->sums.objective.hi == sum_of_y && moments.bound->folds.count == folds);
        EXPECT_OK(fitline_moments_solve(&moments, NULL, &got, &test_error));
        const fitline_summary *summary = fitline_model_summary(wanted, 0);
        for (size_t j = 0; j < summary->coefficient_count; j++)
            EXPECT_NEAR(coefficient(got, summary->coefficients[j].term)->estimate,
                        summary->coefficients[j].estimate, 1e-13);
        fitline_model_destroy(got);
        fl_owner_destroy(moments.bound);
    }
    fitline_model_destroy(wanted);
    fitline_data_destroy(data);
    fl_text_free(&text);
}
