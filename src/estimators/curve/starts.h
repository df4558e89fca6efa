/* Starting values for a curve, by a multistart search on a sample of the rows. */
#ifndef FL_ESTIMATORS_CURVE_STARTS_H
#define FL_ESTIMATORS_CURVE_STARTS_H

#include "estimators/curve/jacobian.h"

/* Replaces `start`, which is among the candidates, with the best minimum found. A thorough search takes more
 * rows, and more and other draws. The result depends on nothing but the formula and the rows. */
fitline_status fl_curve_find_start(fl_arena *arena, const fl_curve_rows *rows, bool is_thorough,
                                   double *start, fitline_error *error);

#endif
