/* What a model has if it was not fitted by plain least squares. */
#ifndef FL_INFERENCE_ESTIMATOR_H
#define FL_INFERENCE_ESTIMATOR_H

#include "model/model.h"

typedef enum {
    FL_RIDGE,
    FL_LASSO,
    FL_ELASTIC_NET,
    FL_ABSOLUTE,
    FL_QUANTILE,
    FL_HUBER,
    FL_CURVE,
    FL_METHOD_COUNT
} fl_estimator_kind;

extern const char *const fl_method_names[FL_METHOD_COUNT];

typedef struct {
    fitline_estimate figures;
    double *errors;        /* standard errors, one for each coefficient; NaN where there is none */
    double total_norm;     /* of the response about its centre; NaN under a robust loss */
    const double *spreads; /* with a path: the predictors' standard deviations */
} fl_estimate;

typedef struct fl_estimator {
    fl_estimator_kind method;
    const char *formula; /* as it was given; the model's own is the one that predicts */
    size_t count;        /* of coefficients */
    const char **names;
    double *parameters;     /* of a curve; the other methods' coefficients are the solution's */
    int64_t rank;           /* of a curve */
    fl_estimate *estimates; /* for each response */
} fl_estimator;

static inline bool fl_is_penalty(fl_estimator_kind method) {
    return method <= FL_ELASTIC_NET;
}

/* The figures of an estimate that are doubles, for whatever walks them all; a NULL key ends the table. */
typedef struct {
    const char *key;
    size_t offset;
} fl_figure_key;

extern const fl_figure_key fl_estimate_keys[];

static inline double *fl_estimate_figure(const fitline_estimate *figures, const fl_figure_key *key) {
    return (double *)((char *)figures + key->offset);
}

/* Refuses a call with no data, or a formula that absorbs a factor. `method` is for the message. */
fitline_status fl_check_estimator_call(const char *formula, const fitline_data *data, const char *method,
                                       fitline_error *error);

/* Gives a model whose solution is sized an estimator with no figures yet. */
fitline_status fl_estimator_attach(fitline_model *model, fl_estimator_kind method, fitline_error *error);
/* The same for a curve; it borrows the names. */
fitline_status fl_estimator_attach_curve(fitline_model *model, const char **names, size_t count,
                                         fitline_error *error);

fitline_status fl_check_coefficients(const fl_solution *solution, size_t response, fitline_error *error);

fitline_status fl_estimator_summarize(fitline_model *model, fitline_error *error);
/* Summarises a fresh fit, and warns if a solver stopped short. */
fitline_status fl_estimator_finish(fitline_model *model, fitline_error *error);

/* Gives a fitted model another formula of the same data, with zeros for its coefficients. The design stays
 * if `keeps_design`; else the formula must have no factors. */
fitline_status fl_model_reword(fitline_model *model, const char *formula, bool keeps_design,
                               fitline_error *error);

/* Refuses a model that has an estimator. `subject` is what was asked for. */
fitline_status fl_require_least_squares(const fitline_model *model, const char *subject,
                                        fitline_error *error);

static inline const char *fl_given_formula(const fitline_model *model) {
    return model->estimator ? model->estimator->formula : model->spec.formula;
}

/* A curve is no sum of terms, and a penalised model's terms are many, or mostly zero. */
static inline bool fl_has_equation(const fitline_model *model) {
    return !model->estimator ||
           (model->estimator->method != FL_CURVE && !fl_is_penalty(model->estimator->method));
}

/* Drops a least-squares fit's warnings about its tests. */
void fl_keep_data_warnings(fitline_model *model);

/* With several quantiles, tells the responses apart as y[0.1], y[0.9]. */
void fl_label_quantiles(fitline_model *model);

#endif
