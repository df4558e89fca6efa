/* A function of one number that is a polynomial between breakpoints: a spline, or the steps of cut(). */
#ifndef FL_EXPR_PIECEWISE_H
#define FL_EXPR_PIECEWISE_H

#include "base/error.h"

/* Piece i holds from starts[i] up to the next start, and the first also holds below. Its value is the sum
 * over k below `order` of coefficients[i * order + k] t^k, where t = (x - origins[i]) * scale. */
typedef struct {
    size_t count, order;
    const double *starts, *origins;
    double scale;
    double *coefficients;
} fl_piecewise;

/* `out` may be `x`. */
void fl_piecewise_values(const fl_piecewise *f, const double *x, size_t count, double *out);
/* At a breakpoint, that of the piece that starts there. */
double fl_piecewise_slope(const fl_piecewise *f, double x);

#endif
