/* A fitted model, of any estimator: its solution, and the statistics that follow from it. */
#ifndef FL_MODEL_MODEL_H
#define FL_MODEL_MODEL_H

#include "model/absorbed.h"
#include "model/estimator.h"
#include "model/first_stage.h"

struct fitline_model {
    fl_arena arena;
    const fl_estimator *estimator;
    fl_spec spec;
    fl_solution solution;
    double level;
    fl_warnings warnings;
    size_t data_warning_count; /* of a fresh fit: the first ones, which are about the data alone */
    fitline_summary *summaries;
    fitline_errors errors;
    int64_t cluster_counts[2];
    fl_absorbed absorbed;
    fl_first_stage first_stage; /* its count is 0 if nothing is instrumented */
    bool shows_covariance, shows_closed_form;
    bool shows_ratios;
    fitline_spelling spelling; /* of the options that its diagnostics advise */
    fitline_groups
        *groups; /* NULL unless it stands for the models of these, and has no coefficients itself */
};

static inline size_t fl_absorbed_count(const fitline_model *model) {
    return model->solution.coding.absorbed.count;
}

/* The design column of the first coefficient that a summary lists. */
static inline size_t fl_first_listed(const fitline_model *model) {
    return fl_absorbed_count(model) > 0;
}

/* Only of a model that absorbs factors. */
static inline fl_dd_array fl_effects_of(const fitline_model *model, size_t response) {
    return fl_dd_from(model->absorbed.effects, response * model->absorbed.stride);
}

static inline bool fl_has_instruments(const fitline_model *model) {
    return model->solution.whitening.hi != NULL;
}

static inline double fl_finite_or_nan(double value) {
    return isfinite(value) ? value : NAN;
}

/* NULL when memory runs out. */
fitline_model *fl_model_create(const fl_estimator *estimator, double level);

/* Gives each response of a sized model the estimator's statistics, all NaN as yet. */
void fl_model_begin_estimates(fitline_model *model);

/* For a public call: fails unless there is a model, not of groups, and it has that response. */
fitline_status fl_model_require_response(const fitline_model *model, size_t response, fitline_error *error);

/* Fails, with the reason, if the model gives no intervals of that kind. */
fitline_status fl_model_require_interval(const fitline_model *model, fitline_interval interval,
                                         fitline_error *error);
/* The part of that which tests of the coefficients need too. */
fitline_status fl_model_require_covariance(const fitline_model *model, fitline_error *error);

/* The fitted values, less any offset, of the `rows` that `reader` last read. They last until its next use. */
fl_dd_array fl_model_fitted(const fitline_model *model, size_t response, fl_design_reader *reader,
                            const fl_design_rows *rows);

/* As the command line spells it. */
const char *fl_errors_name(fitline_errors errors);

/* Turns 0 into the default, and refuses what is not a confidence level. */
fitline_status fl_check_level(double *level, fitline_error *error);

/* A model matched to a table, to pass over its design rows. It must not move. */
typedef struct {
    fl_schema schema;
    fl_design design;
    fl_reading reading;
    fl_design_reading design_reading;
} fl_model_reading;

/* Among the uses of a reading: the instruments are columns of its design too. */
enum { FL_WITH_INSTRUMENT_COLUMNS = 1 << 16 };

/* If it reads the responses, it passes over the rows of levels that the fit left out. */
fitline_status fl_model_reading_create(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                                       unsigned uses, const fitline_run *run, fl_model_reading *out,
                                       fitline_error *error);

#endif
