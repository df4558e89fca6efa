/* The bases of R's bs() and ns(), as piecewise polynomials. */
#ifndef FL_FORMULA_SPLINES_H
#define FL_FORMULA_SPLINES_H

#include "base/memory.h"
#include "expr/piecewise.h"

typedef struct {
    bool is_natural; /* cubic, and straight beyond the boundary, where any other goes on as it ended */
    bool has_intercept;
    size_t degree;
    const double *knots; /* the inner ones: ascending, and not outside the boundary */
    size_t knot_count;
    double low, high; /* the boundary knots */
} fl_spline;

/* The number of functions in the basis. */
static inline size_t fl_spline_width(const fl_spline *spline) {
    return spline->knot_count + (spline->is_natural ? 1 : spline->degree) + spline->has_intercept;
}

/* NULL when memory runs out. */
const fl_piecewise *fl_spline_basis(fl_arena *arena, const fl_spline *spline);

#endif
