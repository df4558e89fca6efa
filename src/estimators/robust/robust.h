/* Robust losses, on rows in memory. The matrix holds a design whose columns are about orthonormal, and then
 * the response, so that a point is a step from the fit whose residuals that response is. */
#ifndef FL_ESTIMATORS_ROBUST_ROBUST_H
#define FL_ESTIMATORS_ROBUST_ROBUST_H

#include "linalg/sweep.h"
#include "linalg/updatable_cholesky.h"

/* Residuals of more than this many scales count linearly, which keeps 95% efficiency under normal errors. */
#define FL_HUBER_K 1.345

typedef struct {
    fl_arena *arena;
    const fl_engine *engine;
    fl_matrix rows;
    size_t terms;
    double tau;
    bool wants_bread; /* of Huber's loss, whose classical covariance has none */
    fl_sweep sweep;
    double *scratch; /* one for each row */
    /* Results. */
    double *point, *residuals;
    double objective, scale;
    int64_t iterations;
    bool converged;
    /* The covariance of the point is error_scale^2 B^-1 M B^-1; with no `meat`, the identity stands for both.
     */
    double error_scale;
    fl_updatable_cholesky bread;
    double *meat; /* the upper triangle, with the sweep's stride */
} fl_robust;

enum { FL_ROBUST_SCRATCH = 2 }; /* columns of each strip */

fitline_status fl_solve_quantile(fl_robust *fit, fitline_error *error);
fitline_status fl_solve_huber(fl_robust *fit, fitline_error *error);

/* Sets the objective and the covariance of a quantile. */
fitline_status fl_judge_quantile(fl_robust *fit, fitline_error *error);

/* Sets the residuals of the point. */
fitline_status fl_robust_residuals(fl_robust *fit, fitline_error *error);

/* The sum over the rows of |y - x'point|, plus tilt'point, is to be made least. */
typedef struct {
    fl_matrix rows;
    double *tilt;
    double *point;
    double *duals; /* may be NULL: the slope of each row's |u|, to start from and as it ends */
} fl_tilted;

/* interior.c. Moves the point until the duality gap is `tolerance` of the objective. */
fitline_status fl_approach(fl_robust *fit, const fl_tilted *problem, double start, double tolerance,
                           bool *is_near, fitline_error *error);

/* corner.c. Moves the point to the minimum, unless there is none or rounding keeps the walk from ending. */
fitline_status fl_walk_to_corner(fl_arena *arena, const fl_engine *engine, const fl_tilted *problem,
                                 bool *is_solved, fitline_error *error);

#endif
