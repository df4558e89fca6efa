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
} fl_margin;

/* It must not move once it is open. What it holds lives in the arena. */
typedef struct {
    fl_arena *arena;
    fl_row_pass pass;
    fl_regressors regressors;
    fl_margin *margins; /* the first is the mean prediction of the rows as they are */
    size_t count, capacity;
    bool samples; /* the caller's: average over only the first block of each task, which is faster */
} fl_margins;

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

/* A margin less another, or alone if that is FL_NONE. The estimate is NaN if the data does not determine it,
 * and the term is NULL. */
fitline_status fl_estimate_margin(const fl_margins *margins, size_t index, size_t subtracted,
                                  fitline_coefficient *out, fitline_error *error);

#endif
