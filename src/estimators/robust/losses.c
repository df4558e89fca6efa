#include "estimators/robust/losses.h"

#include "base/digits.h"
#include "estimators/robust/fit.h"
#include "estimators/robust/robust.h"

enum { MOST_TAUS = 99 };

/* A quantile's fit passes through some rows, whose residuals are rounding: below this share of the scale. */
static const double ON_THE_FIT = 1e-9;

fitline_status fl_check_tau(double tau, fitline_error *error) {
    if (!(tau > 0 && tau < 1))
        return fl_fail(error, FITLINE_BAD_CALL, "tau is %s; it must lie between 0 and 1, as 0.9 does",
                       fl_show_number(tau, 0).text);
    return FITLINE_OK;
}

static fitline_status check_taus(const fl_estimator *estimator, fitline_method_options *options,
                                 fitline_error *error) {
    if (options->tau_count && (estimator != &fl_quantile || !options->taus))
        return fl_fail(error, FITLINE_BAD_CALL, "only the quantile loss takes a tau");
    if (options->tau_count > MOST_TAUS)
        return fl_fail(error, FITLINE_BAD_CALL, "there are more taus than the limit of %d", MOST_TAUS);
    for (size_t i = 0; i < options->tau_count; i++) {
        FL_TRY(fl_check_tau(options->taus[i], error));
        for (size_t k = 0; k < i; k++)
            if (options->taus[k] == options->taus[i])
                return fl_fail(error, FITLINE_BAD_CALL, "tau %s is given twice",
                               fl_show_number(options->taus[i], 0).text);
    }
    return FITLINE_OK;
}

static fitline_status fit_absolute(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    return fl_fit_loss(request, FL_ABSOLUTE_LOSS, out, error);
}

static fitline_status fit_quantile(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    return fl_fit_loss(request, FL_QUANTILE_LOSS, out, error);
}

static fitline_status fit_huber(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    return fl_fit_loss(request, FL_HUBER_LOSS, out, error);
}

/* The slope of the check loss over its standard deviation. A weight multiplies the loss, and a whitened row
 * has only its root. */
static void score_quantile(const fl_response_fit *fit, const double *root_weights, size_t count,
                           double *residuals) {
    double tau = fit->statistics.tau, deviation = sqrt(tau * (1 - tau));
    for (size_t row = 0; row < count; row++) {
        double slope = residuals[row] < -ON_THE_FIT ? tau - 1 : tau;
        residuals[row] = slope / deviation * (root_weights ? root_weights[row] : 1);
    }
}

static void score_huber(const fl_response_fit *fit, const double *root_weights, size_t count,
                        double *residuals) {
    (void)root_weights;
    double bound = FL_HUBER_K * fit->statistics.scale / fit->error_scale;
    for (size_t row = 0; row < count; row++)
        residuals[row] = fl_smaller(fl_larger(residuals[row], -bound), bound);
}

static void describe(fl_text *out, const fl_solution *solution, const fitline_estimate *statistics) {
    (void)solution;
    bool is_quantile = strcmp(statistics->method, fl_quantile.name) == 0;
    fl_text_format(out, "Loss        %s", statistics->method);
    fl_text_add_statistic(out, ", tau ", is_quantile ? statistics->tau : NAN, "");
    fl_text_add_statistic(out, ", scale ", statistics->scale, "");
    fl_text_add_statistic(out, "; its sum is ", statistics->objective, "");
    fl_text_add(out, "\n");
}

#define REFUSALS                                                                                             \
    {                                                                                                        \
        [FL_LEVERAGE_CORRECTIONS] = "those undo the shrinking of least-squares residuals; use hc1",          \
        [FL_PREDICTION_INTERVALS] =                                                                          \
            "it does not model the spread of rows; fit an outer quantile on each side",                      \
        [FL_ANOVA] = "sums of squares add up only under least squares; test the terms' coefficients",        \
        [FL_DIAGNOSTICS] = "their distributions are those of least-squares residuals",                       \
        [FL_ABSORBING] = "levels' means remove their effects only under least squares; add it as a term",    \
        [FL_FITTING_MOMENTS] = "its loss depends on each row, and not on sums of products alone"             \
    }

const fl_estimator fl_absolute = {.name = "absolute",
                                  .title = "a median regression",
                                  .refusals = REFUSALS,
                                  .has_equation = true,
                                  .check = check_taus,
                                  .fit = fit_absolute,
                                  .score = score_quantile,
                                  .describe = describe};

const fl_estimator fl_quantile = {.name = "quantile",
                                  .title = "a quantile regression",
                                  .refusals = REFUSALS,
                                  .has_equation = true,
                                  .check = check_taus,
                                  .fit = fit_quantile,
                                  .score = score_quantile,
                                  .describe = describe};

const fl_estimator fl_huber = {.name = "huber",
                               .title = "a Huber regression",
                               .refusals = REFUSALS,
                               .has_equation = true,
                               .check = check_taus,
                               .fit = fit_huber,
                               .score = score_huber,
                               .describe = describe};
