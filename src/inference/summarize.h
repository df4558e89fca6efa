/* The summary of a model, from its coefficients and their covariance. */
#ifndef FL_INFERENCE_SUMMARIZE_H
#define FL_INFERENCE_SUMMARIZE_H

#include "model/model.h"

/* Quantiles of t at one level, which are slow to find, kept from one summary to the next. Starts as {0}. */
typedef struct {
    int64_t df[1024];
    double values[1024];
} fl_critical_values;

/* `known` may be NULL. */
double fl_critical_value(fl_critical_values *known, double level, int64_t df);

/* Fills in what follows from normal errors, given a summary's counts: sigma, the likelihood, AIC and BIC. */
void fl_summarize_normal_errors(fitline_summary *s, double residual_norm, double log_weights);

/* 1 - SSE / SST */
static inline double fl_r_squared(const fl_response_fit *fit) {
    double share = fit->residual_norm / fit->total_norm;
    return fl_finite_or_nan(1 - share * share);
}

/* All but the p-value. */
static inline fitline_coefficient fl_coefficient_of(const char *term, double estimate, double std_error,
                                                    double critical) {
    return (fitline_coefficient){.term = term,
                                 .estimate = estimate,
                                 .std_error = std_error,
                                 .t_value = fl_finite_or_nan(estimate / std_error),
                                 .conf_low = estimate - critical * std_error,
                                 .conf_high = estimate + critical * std_error};
}

/* Any estimate with its test and interval, by the distribution of a summarized response. */
fitline_coefficient fl_test_estimate(const fitline_model *model, size_t response, const char *term,
                                     double estimate, double std_error);

/* counts.c: a summary that has only its counts. */
fitline_summary fl_count_rows_and_rank(const fitline_model *model);

/* Computes the summaries. `run` and `known` may be NULL. */
fitline_status fl_model_summarize(fitline_model *model, const fitline_run *run, fl_critical_values *known,
                                  fitline_error *error);

#endif
