/* Random values for a curve's parameters, on the scales that the data and the formula imply. */
#ifndef FL_ESTIMATORS_CURVE_DRAW_H
#define FL_ESTIMATORS_CURVE_DRAW_H

#include "estimators/curve/jacobian.h"

typedef struct fl_draw fl_draw;

/* Borrows its arguments. Each `stream` gives its own fixed sequence of points. */
fitline_status fl_draw_create(fl_arena *arena, const fl_curve_rows *rows, const bool *is_linear,
                              uint64_t stream, fl_draw **out, fitline_error *error);

/* Gives a value to each coordinate that is NaN. */
void fl_draw_point(fl_draw *draw, double *point);

#endif
