/* Least squares and ridges, solved directly. Both fill a solution for each target. */
#ifndef FL_ESTIMATORS_ARRAYS_SQUARES_H
#define FL_ESTIMATORS_ARRAYS_SQUARES_H

#include "estimators/arrays/inverse.h"

fitline_status fl_fit_squares(fl_job *job, const fl_array_moments *moments, fitline_error *error);
fitline_status fl_fit_wide_squares(fl_job *job, fitline_error *error);

/* The products of the centred rows of x with each other, from place 1, times `roots` of their weights. */
fitline_status fl_sum_row_products(fl_job *job, fl_centred *products, double **roots, fitline_error *error);

/* Calls `solve` for each solution, with the inverse at its alpha, unless the job needs exact sums. `weight`
 * is that of all rows, in the moments' units. */
typedef void fl_target_solver(void *context, const fl_inverse *inverse, size_t target, fl_dd_array scratch);
fitline_status fl_solve_targets(fl_job *job, const fl_array_moments *moments, double weight,
                                fl_target_solver *solve, void *context, fitline_error *error);

#endif
