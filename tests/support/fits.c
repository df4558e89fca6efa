#include "support/fits.h"

#include <math.h>
#include <string.h>

fitline_data *csv_table(const char *text) {
    fitline_data *data;
    EXPECT_OK(fitline_data_from_bytes("test.csv", text, strlen(text), NULL, &data, &test_error));
    return data;
}

fitline_model *fit_table(const char *formula, fitline_data *data, const fitline_fit_options *options) {
    fitline_model *model;
    EXPECT_OK(fitline_fit(formula, data, options, &model, &test_error));
    return model;
}

fitline_model *fit_csv(const char *formula, const char *text) {
    fitline_data *data = csv_table(text);
    fitline_model *model = fit_table(formula, data, NULL);
    fitline_data_destroy(data);
    return model;
}

const fitline_coefficient *coefficient(const fitline_model *model, const char *term) {
    const fitline_summary *summary = fitline_model_summary(model, 0);
    for (size_t i = 0; i < summary->coefficient_count; i++)
        if (strcmp(summary->coefficients[i].term, term) == 0)
            return &summary->coefficients[i];
    fail_msg("there is no term %s", term);
    return summary->coefficients;
}

void expect_same_fit(fitline_model *got, fitline_model *want, double tolerance) {
    const fitline_summary *a = fitline_model_summary(got, 0), *b = fitline_model_summary(want, 0);
    assert_int_equal(a->n, b->n);
    assert_int_equal(a->n_dropped, b->n_dropped);
    assert_int_equal(a->rank, b->rank);
    assert_int_equal(a->coefficient_count, b->coefficient_count);
    EXPECT_NEAR(a->sigma, b->sigma, tolerance);
    for (size_t i = 0; i < a->coefficient_count; i++) {
        assert_string_equal(a->coefficients[i].term, b->coefficients[i].term);
        if (isnan(a->coefficients[i].estimate) && isnan(b->coefficients[i].estimate))
            continue;
        EXPECT_NEAR(a->coefficients[i].estimate, b->coefficients[i].estimate, tolerance);
        EXPECT_NEAR(a->coefficients[i].std_error, b->coefficients[i].std_error, tolerance);
    }
    fitline_model_destroy(got);
    fitline_model_destroy(want);
}
