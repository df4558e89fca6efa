/* A fitted model: its solution, and the statistics that follow from it. */
#ifndef FL_MODEL_MODEL_H
#define FL_MODEL_MODEL_H

#include "formula/design_rows.h"
#include "model/solution.h"

/* The covariance of a response's estimates is sigma^2 M'BM, with M the solution's root. B is the covariance
 * in the basis of orthonormal columns, where doubles lose nothing to scale or to collinearity. */
typedef struct {
    double *matrix; /* B, with a row for each column; NULL for the identity; NaN if it has no meaning */
    int64_t lags;
} fl_meat;

/* An absorbed factor takes the place of the intercept, whose column stays in the design, dropped. */
typedef struct {
    const char *label;
    /* A column of levels for each row of the root: that row times the level's mean design row. After them
     * comes one for each response: the effects. */
    fl_dd_array centres;
    size_t stride;
    double *mean_errors; /* 1 / sqrt(a level's total weight) */
} fl_absorbed;

struct fitline_model {
    fl_arena arena;
    fl_spec spec;
    fl_solution solution;
    double level;
    fl_warnings warnings;
    size_t data_warning_count; /* of a fresh fit: the first ones, which are not about tests */
    fitline_summary *summaries;
    fitline_errors errors;
    int64_t cluster_counts[2];
    fl_meat *meats; /* for each response; NULL under classical errors */
    fl_absorbed absorbed;
    bool shows_covariance;
    struct fl_estimator *estimator; /* NULL for plain least squares */
};

static inline size_t fl_absorbed_count(const fitline_model *model) {
    return model->solution.coding.absorbed.count;
}

/* The design column of the first coefficient that a summary lists. */
static inline size_t fl_first_listed(const fitline_model *model) {
    return fl_absorbed_count(model) > 0;
}

/* Only of a model that absorbs a factor. */
static inline fl_dd_array fl_centres_of(const fitline_model *model, size_t column) {
    return fl_dd_from(model->absorbed.centres, column * model->absorbed.stride);
}

static inline const double *fl_meat_of(const fitline_model *model, size_t response) {
    return model->meats ? model->meats[response].matrix : NULL;
}

static inline double fl_finite_or_nan(double value) {
    return isfinite(value) ? value : NAN;
}

/* NULL when memory runs out. */
fitline_model *fl_model_create(void);

/* As the command line spells it. */
const char *fl_errors_name(fitline_errors errors);

/* Turns 0 into the default, and refuses what is not a confidence level. */
fitline_status fl_check_level(double *level, fitline_error *error);

/* Quantiles of t at one level, which are slow to find, kept from one summary to the next. Starts as {0}. */
typedef struct {
    int64_t df[1024];
    double values[1024];
} fl_critical_values;

/* `known` may be NULL. */
double fl_critical_value(fl_critical_values *known, double level, int64_t df);

/* Completes a summary that has its counts, but for F's p-value and the coefficients. */
void fl_summarize_norms(fitline_summary *s, double residual, double explained, double log_weights);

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

/* Computes the summaries from the solution and the meats. `known` may be NULL. */
fitline_status fl_model_summarize(fitline_model *model, fl_critical_values *known, fitline_error *error);

/* A model matched to a table, to pass over its design rows. It must not move. */
typedef struct {
    fl_schema schema;
    fl_design design;
    fl_reading reading;
    fl_design_reading design_reading;
} fl_model_reading;

fitline_status fl_model_reading_create(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                                       unsigned uses, const fitline_run *run, fl_model_reading *out,
                                       fitline_error *error);

/* Replaces the residual norms by those of a pass over the rows that were fitted. */
fitline_status fl_measure_residuals(fitline_model *model, fitline_data *data, const fitline_run *run,
                                    fitline_error *error);

#endif
