/* The one way from a formula, options and data to a model, whatever the estimator. */
#ifndef FL_FIT_FIT_H
#define FL_FIT_FIT_H

#include "formula/sections.h"
#include "inference/inference.h"
#include "moments/moments.h"

/* A formula and options that have been checked, with their defaults filled in. It borrows their strings. */
typedef struct {
    const fl_estimator *estimator;
    fl_spec spec;
    fl_formula_outline outline;
    fitline_fit_options options;
} fl_plan;

/* `options` may be NULL. */
fitline_status fl_plan_fit(const char *formula, const fitline_fit_options *options, fl_plan *plan,
                           fitline_error *error);

/* Refuses the closed form for absorbed factors or instruments, which are the sections, and for groups. */
fitline_status fl_check_explanation(const fl_plan *plan, bool has_sections, const char *by,
                                    fitline_error *error);

/* Changes a plan for a formula that has instruments. */
fitline_status fl_plan_instruments(fl_plan *plan, fitline_error *error);

/* Whether it may take more than the one pass that gathers moments. */
bool fl_plan_needs_rows(const fl_plan *plan);

/* Keeps a pipe or a stream if so. */
fitline_status fl_plan_keep_rows(const fl_plan *plan, fitline_data *data, fitline_error *error);

/* Completes the plan for the columns of `data`. What it adds lives in `arena`. */
fitline_status fl_plan_for_data(fl_arena *arena, fl_plan *plan, const fitline_data *data,
                                fitline_error *error);

/* Makes the options borrow from `arena` and no longer from the caller. A failure is recorded there. */
void fl_plan_keep_options(fl_arena *arena, fl_plan *plan);

/* Fits a completed plan. `known` may be NULL. */
fitline_status fl_fit(const fl_plan *plan, fitline_data *data, fl_critical_values *known, fitline_model **out,
                      fitline_error *error);

/* A sandwich for each group of some rows, by its name. */
typedef struct {
    fl_names groups;
    fitline_sandwich **items;
    size_t capacity;
} fl_sandwiches;

/* What stands in for rows that lie elsewhere. Any sandwiches must outlive the model. */
typedef struct {
    const fl_bound_moments *moments;
    const fl_sandwiches *sandwiches; /* NULL under classical errors */
} fl_merged_groups;

/* Fits a completed plan to each group of `data`, or else of `merged`. The model stands for them all. */
fitline_status fl_fit_groups(const fl_plan *plan, fitline_data *data, const fl_merged_groups *merged,
                             fitline_model **out, fitline_error *error);

/* Refuses what the sums of pieces cannot give. */
fitline_status fl_check_pieces(const fl_plan *plan, fitline_error *error);

/* Refuses moments that do not suit the plan, and completes it for them. */
fitline_status fl_plan_for_moments(fl_plan *plan, const fitline_moments *moments, fitline_error *error);

/* As fl_finish_fit, for a model of pieces. `sandwich` is NULL under classical errors. */
fitline_status fl_finish_pieces(fitline_model *model, const fl_plan *plan, const fitline_sandwich *sandwich,
                                fitline_model **out, fitline_error *error);

/* Adds to a fitted model its summary, what the options ask for, and a warning if its solver stopped short.
 * Hands it over, or destroys it. */
fitline_status fl_finish_fit(fitline_model *model, const fl_inference *inference, fitline_model **out,
                             fitline_error *error);

#endif
