#include "expr/piecewise.h"

#include <math.h>

enum { CUBIC = 4 };

/* A binary search with no branch on the data, since rows come in any order. */
FL_INLINE size_t piece_of(const fl_piecewise *f, double x) {
    size_t piece = 0;
    for (size_t span = f->count; span > 1; span -= span / 2)
        piece += (size_t)(x >= f->starts[piece + span / 2]) * (span / 2);
    return piece;
}

FL_INLINE void fill_values(fl_piecewise f, size_t order, const double *x, size_t count, double *out) {
    for (size_t i = 0; i < count; i++) {
        size_t piece = piece_of(&f, x[i]);
        const double *coefficients = f.coefficients + piece * order;
        double t = (x[i] - f.origins[piece]) * f.scale, value = coefficients[order - 1];
        for (size_t k = order - 1; k-- > 0;)
            value = value * t + coefficients[k];
        out[i] = isnan(x[i]) ? NAN : value;
    }
}

void fl_piecewise_values(const fl_piecewise *f, const double *x, size_t count, double *out) {
    if (f->order == CUBIC) /* a constant order unrolls the loop */
        fill_values(*f, CUBIC, x, count, out);
    else
        fill_values(*f, f->order, x, count, out);
}

double fl_piecewise_slope(const fl_piecewise *f, double x) {
    size_t piece = piece_of(f, x);
    const double *coefficients = f->coefficients + piece * f->order;
    double t = (x - f->origins[piece]) * f->scale, slope = 0;
    for (size_t k = f->order; k-- > 1;)
        slope = slope * t + (double)k * coefficients[k];
    return slope * f->scale;
}
