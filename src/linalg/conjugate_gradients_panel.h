/* Preconditioned conjugate gradients for Ax = b, with a panel of right sides (kernels/sparse_kernels.h).
 * A may be singular if each b is in its range.
 *
 * With residual r and preconditioner M, the error in the norm of A is at most sqrt(r'M^-1 r / l), where l is
 * the least eigenvalue of M^-1 A above 0. The stop is on that, with the least Rayleigh quotient of the search
 * directions for l, and never on the size of a step. */
#ifndef FL_LINALG_CONJUGATE_GRADIENTS_PANEL_H
#define FL_LINALG_CONJUGATE_GRADIENTS_PANEL_H

#include "kernels/sparse_kernels.h"

typedef struct {
    size_t size;
    void *context;
    fitline_status (*multiply)(void *context, const double *in, double *out, fitline_error *error);
    void (*precondition)(void *context, const double *in, double *out);
    const fitline_run *run;
    /* A system is solved once its error is within its tolerance, or sqrt(r'M^-1 r) within its noise. */
    double tolerances[FL_PANEL], noise[FL_PANEL];
    size_t most_steps;
    double
        slowest_rate; /* if not 0, it gives up when the average step leaves over this share of a residual */
    double least_eigenvalue;     /* starts at 1, and only falls; keep it for as long as A and M stay */
    double *solution, *residual; /* the start and b - Ax there; the same at the end */
    double *scratch;             /* three panels */
    /* Results. */
    size_t steps;
    bool is_solved; /* as far as doubles can tell, which a true residual may improve on */
    double errors[FL_PANEL];
} fl_conjugate_gradients;

fitline_status fl_conjugate_gradients_run(fl_conjugate_gradients *cg, fitline_error *error);

#endif
