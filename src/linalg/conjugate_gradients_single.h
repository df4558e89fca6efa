/* Preconditioned conjugate gradients for one right side, under the caller's own stopping rule. The system is
 * positive semidefinite, and known only by its products. conjugate_gradients_panel.h interleaves several
 * right sides and stops on a bound of its own; it would do a whole panel's work for one. */
#ifndef FL_LINALG_CONJUGATE_GRADIENTS_SINGLE_H
#define FL_LINALG_CONJUGATE_GRADIENTS_SINGLE_H

#include "linalg/matrix.h"

typedef struct {
    const fl_engine *engine;
    size_t size, most_steps;
    void *context;
    fitline_status (*multiply)(void *context, const double *vector, double *out, fitline_error *error);
    void (*precondition)(void *context, const double *residual, double *out);
    /* The stopping rule. `squares` is the residual times its preconditioned self. */
    bool (*is_solved)(void *context, const double *residual, double squares);
    double *scratch; /* FL_CG_VECTORS times `size` */
    size_t steps;    /* a result */
} fl_cg;

enum { FL_CG_VECTORS = 2 };

/* `residual` comes as the right side. The solution is added to `point`. It also stops, with what it has, at a
 * direction of no curvature. */
fitline_status fl_cg_solve(fl_cg *cg, double *residual, double *point, fitline_error *error);

#endif
