/* Some rows' means and centred cross-products. Column 0 is the intercept's; the responses come last. */
#ifndef FL_ESTIMATORS_PENALTY_CLOUD_H
#define FL_ESTIMATORS_PENALTY_CLOUD_H

#include "linalg/products.h"

typedef struct {
    size_t count, stride;
    int *exponents; /* a column as the user knows it is 2^exponent times the one here */
    int weight_exponent;
    bool is_exact;
    fl_dd weight;
    fl_dd_array means, cross;
    double *sizes; /* the norms that rounding errors are in proportion to */
} fl_cloud;

/* A failure is recorded in the arena. */
fl_cloud fl_cloud_create(fl_arena *arena, size_t count);

/* Copies the upper triangle of `cross` to the lower. */
void fl_cloud_mirror(const fl_cloud *cloud);

/* Finds the weight, the means and all of `cross` from plain sums of products in its upper triangle. */
void fl_cloud_centre(fl_cloud *cloud, const fl_kernels *kernels);

static inline fl_dd_array fl_cloud_row(const fl_cloud *cloud, size_t row) {
    return fl_dd_from(cloud->cross, row * cloud->stride);
}

static inline void fl_dd_copy(fl_dd_array to, fl_dd_array from, size_t count) {
    fl_copy(to.hi, from.hi, count);
    fl_copy(to.lo, from.lo, count);
}

#endif
