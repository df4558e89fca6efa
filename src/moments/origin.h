/* The shift and the scale of a variable. */
#ifndef FL_MOMENTS_ORIGIN_H
#define FL_MOMENTS_ORIGIN_H

#include "formula/rows.h"
#include "moments/sums.h"

/* 0 wherever products of this degree are safe unscaled, so that ordinary data is used as it lies. */
int fl_exponent_for(double largest, uint32_t degree);

/* Even, so that its square root is exact. */
static inline int fl_weight_exponent_for(double largest) {
    return fl_exponent_for(largest, 1) / 2 * 2;
}

typedef struct {
    fl_origin *origins;      /* for each variable */
    double *values, *shares; /* for each row, in whole vectors */
} fl_origin_scratch;

/* Gives the sums an origin if they have none, and moves it if these rows call for that. Once there is an
 * origin `rows->largest` may be NULL, and the exponents of the variables then stay. */
void fl_fit_origin(fl_sums *sums, const fl_rows *rows, const fl_kernels *kernels,
                   const fl_origin_scratch *scratch);

#endif
