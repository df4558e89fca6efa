/* Algebra in the basis that the inverse factor M makes: the columns of X M' are orthonormal under the
 * weights. Vectors have a place for each design column, and zeros where one is dropped. */
#ifndef FL_INFERENCE_COVARIANCE_H
#define FL_INFERENCE_COVARIANCE_H

#include "base/vectors.h"
#include "model/solution.h"

/* A variance below this share of the terms that cancel in it is rounding, in doubles and in double-double. */
#define FL_ROUNDED_VARIANCE_NOISE 1e-13
#define FL_EXACT_VARIANCE_NOISE 1e-25
/* Doubles keep 11 digits of a variance while the terms that cancel in it are no more than this times it. */
#define FL_TOLERATED_CANCELLATION 1e4

/* Turns coefficients b of design columns into the coordinates t of the same combination: M't = b. */
void fl_to_coordinates(const fl_solution *solution, fl_dd *vector);
/* Turns the derivatives a of some function of the coefficients into Ma. */
void fl_whiten(const fl_solution *solution, fl_dd *vector);
/* The coordinates of a response's fitted values. NULL when memory runs out. */
fl_dd *fl_coordinates_of_fit(fl_arena *arena, const fl_solution *solution, size_t response);

/* The coordinates of the intercept's column, as a unit vector; zeros if it has none. NULL when memory runs
 * out. */
fl_dd *fl_direction_of_intercept(fl_arena *arena, const fl_solution *solution);

/* Sets `image`, which has room for the meat's stride, to Bv in double-double. */
void fl_meat_times(const fl_kernels *kernels, const fl_meat *meat, const double *vector, size_t count,
                   fl_dd_array image);

/* sqrt(v'Bv), or NaN if that is not real. Leaves Bv in the high words of `image`. */
double fl_meat_norm(const fl_kernels *kernels, const fl_meat *meat, const double *vector, size_t count,
                    fl_dd_array image);

/* The same, with no image, for a vector that is zero but in the border of `layout` and in one level's
 * columns. Its other places are not read. */
double fl_level_meat_norm(const fl_kernels *kernels, const fl_arrowhead *layout, const fl_meat *meat,
                          fl_column_list level, const double *vector);

/* Replaces the meat S of the scores by A^-1 S A^-1, if the estimator has a bread A. */
fitline_status fl_apply_bread(fl_arena *arena, const fitline_run *run, size_t count, fl_response_fit *fit,
                              fitline_error *error);

fl_dd fl_exact_dot(const fl_dd *a, const fl_dd *b, size_t count);

/* Takes away the part along a unit vector, over the first `length` places; those up to `stride` follow along.
 */
void fl_project_out(const fl_dd *unit, size_t length, size_t stride, fl_dd *vector);

/* A step of Gram-Schmidt: makes the vector at `index` orthonormal to those before it, over their first
 * `length` places; later places, up to `stride`, follow along. Returns the norm that it had, and in `share`
 * the part of that which the earlier ones left. */
double fl_orthonormalize(fl_dd *vectors, size_t index, size_t length, size_t stride, double *share);

#endif
