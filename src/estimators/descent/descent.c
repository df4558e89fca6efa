#include "estimators/descent/descent.h"

#include <inttypes.h>

#include "inference/summarize.h"

static fitline_status check(const fl_estimator *estimator, fitline_method_options *options,
                            fitline_error *error) {
    (void)estimator, (void)options;
    return fl_fail(error, FITLINE_BAD_CALL,
                   "a descent takes its own options; call fitline_minimize, and then fitline_descent_model");
}

static void summarize(const fl_solution *solution, fl_response_fit *fit, fitline_summary *summary) {
    (void)solution;
    summary->r_squared = fl_r_squared(fit);
}

static void describe(fl_text *out, const fl_solution *solution, const fitline_estimate *statistics) {
    (void)solution;
    fl_text_format(out, "Descent     %" PRId64 " step%s", statistics->iterations,
                   statistics->iterations == 1 ? "" : "s");
    fl_text_add_statistic(out, ", to a cost of ", statistics->objective, "");
    fl_text_add_statistic(out, ", with lambda ", statistics->lambda, "");
    fl_text_add_statistic(out, " and l1 ratio ", statistics->l1_ratio, "");
    fl_text_add(out, "\n");
}

#define REFUSALS                                                                                             \
    [FL_STANDARD_ERRORS] = "they describe the exact minimum, and steps may stop anywhere; use fit",          \
    [FL_ANOVA] = "it compares exact minima, and steps may stop anywhere",                                    \
    [FL_DIAGNOSTICS] = "their distributions are those of least-squares residuals",                           \
    [FL_ABSORBING] = "each level's effect is a coefficient to step on; add it as a term",                    \
    [FL_FITTING_MOMENTS] = "batches and other losses need the rows"

const fl_estimator fl_descent = {.name = "descent",
                                 .title = "a model trained by descent",
                                 .refusals = {REFUSALS},
                                 .has_equation = true,
                                 .check = check,
                                 .summarize = summarize,
                                 .describe = describe};

const fl_estimator fl_logistic_descent = {.name = "logistic-descent",
                                          .title = "a logistic model trained by descent",
                                          .refusals = {REFUSALS},
                                          .has_family = true,
                                          .check = check,
                                          .describe = describe};
