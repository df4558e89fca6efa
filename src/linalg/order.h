/* Order statistics in linear time. */
#ifndef FL_LINALG_ORDER_H
#define FL_LINALG_ORDER_H

#include <stdbool.h>
#include <stddef.h>

/* The quantile of the values, or of their magnitudes, interpolated as R's default is.
 * `scratch` has room for `count` values, and few of its pages are touched. */
double fl_quantile_of(const double *values, size_t count, bool of_magnitudes, double share, double *scratch);

/* Compares doubles, for qsort to put the largest first. */
int fl_falling(const void *first, const void *second);

#endif
