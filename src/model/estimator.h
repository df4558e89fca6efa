/* What an estimator supplies. Errors, tests, intervals, groups, reports and saving are written against this.
 */
#ifndef FL_MODEL_ESTIMATOR_H
#define FL_MODEL_ESTIMATOR_H

#include "formula/sections.h"
#include "model/solution.h"
#include "moments/moments.h"

/* What not every estimator can give. */
typedef enum {
    FL_STANDARD_ERRORS, /* and with them tests, the covariance and confidence intervals */
    FL_LEVERAGE_CORRECTIONS,
    FL_PREDICTION_INTERVALS,
    FL_ANOVA,
    FL_DIAGNOSTICS,
    FL_ABSORBING,
    FL_FITTING_MOMENTS,
    FL_FEATURE_COUNT
} fl_feature;

typedef struct fl_estimator fl_estimator;

/* A fit to make. The options have been checked, and have their defaults. */
typedef struct {
    const fl_estimator *estimator;
    const fl_spec *spec;
    const fitline_fit_options *options;
    fitline_data *data; /* NULL for a fit to moments */
    fl_factor_form form;
    fl_formula_outline outline; /* read only by `fit`, as moments have their schema */
} fl_fit_request;

struct fl_estimator {
    const char *name;
    const char *title; /* within a sentence: "a lasso" */
    /* For each feature that it lacks, the statistical reason; else NULL. */
    const char *refusals[FL_FEATURE_COUNT];
    bool has_equation; /* its summary is headed by the fitted equation, and else by the formula */
    bool has_family;   /* and a link, which its solution records; it passes over the rows many times */

    /* Optional. Refuses bad values of its own options, and fills in their defaults. */
    fitline_status (*check)(const fl_estimator *estimator, fitline_method_options *options,
                            fitline_error *error);
    /* Optional. Completes the specification, where that takes the names of the data's columns. */
    fitline_status (*name_parameters)(fl_arena *arena, const fitline_fit_options *options,
                                      const fitline_data *data, fl_spec *spec, fitline_error *error);
    /* These give the coefficients, their classical covariance and the bread, but no summary. */
    fitline_status (*fit)(const fl_fit_request *request, fitline_model **out, fitline_error *error);
    fitline_status (*fit_moments)(const fl_fit_request *request, const fl_bound_moments *moments,
                                  fitline_model **out, fitline_error *error);
    /* Turns weighted residuals, in units of the error scale, into the factors by which the whitened rows
     * become scores. NULL leaves them as they are. `root_weights` is NULL if there are no weights. */
    void (*score)(const fl_response_fit *fit, const double *root_weights, size_t count, double *residuals);
    /* Optional. Adds the statistics that it has to a summary that has its counts, its sum of squares and NaN
     * for the rest. It sets the error scale, if that is one of them. */
    void (*summarize)(const fl_solution *solution, fl_response_fit *fit, fitline_summary *summary);
    /* Optional. Adds its own lines to a summary for people: each a label, two or more spaces, and text. */
    void (*describe)(fl_text *out, const fl_solution *solution, const fitline_estimate *statistics);
};

static inline bool fl_estimator_has(const fl_estimator *estimator, fl_feature feature) {
    return !estimator->refusals[feature];
}

/* Fails, with the reason, if the estimator lacks the feature. */
fitline_status fl_estimator_require(const fl_estimator *estimator, fl_feature feature, fitline_error *error);

#endif
