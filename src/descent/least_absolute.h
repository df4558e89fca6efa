/* The exact minimum of the absolute error, against which a descent on it is judged. */
#ifndef FL_LEAST_ABSOLUTE_H
#define FL_LEAST_ABSOLUTE_H

#include "descent/regression.h"

/* Roughly the nanoseconds that the next function takes. */
double fl_least_absolute_work(const fitline_objective *objective);

/* Fills the regression's `least_absolute`, once. It stays NULL if rounding keeps the walk from ending. */
fitline_status fl_find_least_absolute(fitline_objective *objective, fitline_error *error);

/* Moves `point` to the least of the absolute error plus tilt'point, on rows with one response and no
 * intercept. False if there is none, if rounding keeps the walk from ending, or if the arena fails. */
bool fl_walk_to_corner(fl_arena *arena, const fl_samples *rows, const double *tilt, double *point);

#endif
