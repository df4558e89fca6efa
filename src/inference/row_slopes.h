/* Slopes by a numeric regressor, on one block of rows. */
#ifndef FL_INFERENCE_ROW_SLOPES_H
#define FL_INFERENCE_ROW_SLOPES_H

#include "formula/design_rows.h"
#include "formula/regressors.h"

/* One thread's scratch space. NULL when memory runs out. */
typedef struct fl_slope_space fl_slope_space;

fl_slope_space *fl_slope_space_create(fl_arena *arena, const fl_schema *schema, size_t stride);

/* Each row's slope of one of the schema's variables. It lasts until the next call. */
const double *fl_variable_slopes(fl_slope_space *space, const fl_rows *rows, size_t variable,
                                 const fl_regressor *by);

/* Prepares the next call for the rows of a curve. */
void fl_move_curve_columns(fl_slope_space *space, const fl_design_rows *rows, const fl_regressor *by);
/* The sum of those rows' slopes of the curve, if its parameters were `point`. */
double fl_sum_curve_slopes(fl_slope_space *space, const double *point);

#endif
