/* Algebra in the basis that the root M makes: the columns of X M' are orthonormal under the weights.
 * Vectors have a place for each design column, and zeros where one is dropped. */
#ifndef FL_INFERENCE_COVARIANCE_H
#define FL_INFERENCE_COVARIANCE_H

#include "model/model.h"

double fl_dot(const double *a, const double *b, size_t count);

/* Turns coefficients b of design columns into the coordinates t of the same combination: M't = b. */
void fl_to_coordinates(const fl_solution *solution, fl_dd *vector);
/* The coordinates of a response's fitted values. NULL when memory runs out. */
fl_dd *fl_coordinates_of_fit(fl_arena *arena, const fl_solution *solution, size_t response);

/* sqrt(v'Bv), or NaN if that is not real, and Bv in `image`. A NULL meat is the identity. */
double fl_spread(const double *meat, const double *vector, size_t count, double *image);

/* Makes `count` vectors orthonormal over their first `length` places; later places, up to `stride`, follow
 * along. Returns the logarithm of the volume that they spanned, and in `least_share` the least part of
 * any vector that the earlier ones left. */
double fl_orthonormalize(fl_dd *vectors, size_t count, size_t length, size_t stride, double *least_share);

/* d'C^-1 d / size, NaN if the covariance C is singular, as too few clusters make it. Overwrites both. */
double fl_wald_f(double *covariance, double *distances, size_t size, const fitline_summary *summary);

#endif
