/* The shift and the scale of a variable. */
#ifndef FL_ORIGIN_H
#define FL_ORIGIN_H

#include <stddef.h>
#include <stdint.h>

/* 0 wherever products of this degree are safe unscaled, so that ordinary data is used as it lies. */
int fl_exponent_for(double largest, uint32_t degree);

/* The value nearest the mean: one of the values, so that a constant column becomes exactly zero. Or 0, which
 * saves a subtraction, if the mean is within `tolerated` standard deviations of it. */
double fl_shift_for(const double *values, size_t count, double scale, double tolerated);

#endif
