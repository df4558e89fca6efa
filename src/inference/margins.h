/* Margins: averages over the rows fitted of a slope of the predicted response, or of the prediction if one
 * regressor were otherwise. Each comes with its gradient in the coefficients, for the delta method. */
#ifndef FL_INFERENCE_MARGINS_H
#define FL_INFERENCE_MARGINS_H

#include "formula/regressors.h"
#include "inference/row_pass.h"

typedef struct {
    const fl_regressor *regressor; /* NULL for the rows as they are */
    bool is_slope;
    fl_supposition supposed; /* unless it is a slope */
    size_t place;            /* of a level */
} fl_margin;

/* It must not move once it is open. What it holds lives in the arena. */
typedef struct {
    fl_arena *arena;
    fl_row_pass pass;
    fl_regressors regressors;
    fl_margin *margins; /* the first is the mean prediction of the rows as they are */
    size_t count, capacity;
    bool samples; /* the caller's: average over only the first block of each task, which is faster */
    /* The caller's, if they are linear: a slope or a difference is its gradient times the coefficients. The
     * pass's response may then be changed once it is over. */
    bool multiplies_out;
} fl_margins;

/* A margin's sums are these, and then a gradient for each predictor, with a last place for the entries of
 * baselines. A supposed mean is summed less the actual one. */
enum { FL_VALUE_SLOT, FL_ROWS_SLOT, FL_MARGIN_SLOTS };

static inline size_t fl_gradient_start(const fl_solution *solution, size_t predictor) {
    return FL_MARGIN_SLOTS + predictor * (solution->column_count + 1);
}

static inline size_t fl_margin_width(const fl_margins *margins) {
    const fl_solution *solution = &margins->pass.source.model->solution;
    return fl_gradient_start(solution, fl_joint_responses(solution));
}

fitline_status fl_margins_open(fl_margins *margins, fl_arena *arena, fl_row_source source,
                               fitline_error *error);

/* Each adds a margin, whose index is the count so far. Those of one regressor are fastest together. */
fitline_status fl_add_slope(fl_margins *margins, const fl_regressor *number, fitline_error *error);
fitline_status fl_add_mean_at(fl_margins *margins, const fl_regressor *number, double value,
                              fitline_error *error);
fitline_status fl_add_mean_of_level(fl_margins *margins, const fl_regressor *factor, size_t place,
                                    fitline_error *error);

/* The one pass over the rows. */
fitline_status fl_margins_find(fl_margins *margins, fitline_error *error);

/* margin_estimates.c. A margin less another, or alone if that is FL_NONE. The estimate is NaN if the data
 * does not determine it, and the term is NULL. */
fitline_status fl_estimate_margin(const fl_margins *margins, size_t index, size_t subtracted,
                                  fitline_coefficient *out, fitline_error *error);

/* Whether each slope, and each difference of means, is linear in the coefficients. */
bool fl_margins_are_linear(const fl_margins *margins);

/* Whether the gradients of a factor's levels differ only in the columns that they lie in. */
bool fl_levels_are_alike(const fl_margins *margins, const fl_regressor *factor);

/* For such a factor, under `multiplies_out`: the difference as it would be for the level at `place`. */
fitline_status fl_estimate_other_level(const fl_margins *margins, size_t index, size_t subtracted,
                                       size_t place, fitline_coefficient *out, fitline_error *error);

#endif
