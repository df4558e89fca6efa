/* Robust losses, on rows in memory. The matrix holds a design whose columns are about orthonormal, and then
 * the response, so that a point is a step from the fit whose residuals that response is. */
#ifndef FL_ESTIMATORS_ROBUST_ROBUST_H
#define FL_ESTIMATORS_ROBUST_ROBUST_H

#include "linalg/gram_factor.h"

/* Residuals of more than this many scales count linearly, which keeps 95% efficiency under normal errors. */
#define FL_HUBER_K 1.345

typedef struct {
    fl_arena *arena;
    const fl_engine *engine;
    fl_matrix rows;
    size_t terms; /* the dense columns of the design, and then the levels */
    double tau;
    bool wants_bread; /* of Huber's loss, whose classical covariance has none */
    fl_sweep sweep;
    double *scratch; /* one for each row */
    /* May be NULL. A quantile that solved for every row leaves their duals here, and a later one starts from
     * them. */
    double *duals;
    bool has_duals;
    /* Results. */
    double *point, *residuals;
    double objective, scale;
    int64_t iterations;
    bool converged;
    /* The covariance of the point is error_scale^2 B^-1 M B^-1; with no `meat`, the identity stands for both.
     */
    double error_scale;
    fl_gram_factor bread;
    double *meat, *level_meat; /* as a sweep lays out a Gram matrix, but with both triangles */
} fl_robust;

enum { FL_ROBUST_SCRATCH = 2 }; /* columns of each block */

fitline_status fl_solve_quantile(fl_robust *fit, fitline_error *error);
fitline_status fl_solve_huber(fl_robust *fit, fitline_error *error);

/* Sets the objective and the covariance of a quantile. */
fitline_status fl_judge_quantile(fl_robust *fit, fitline_error *error);

/* Sets the residuals of the point. */
fitline_status fl_robust_residuals(fl_robust *fit, fitline_error *error);

/* The sum over the rows of |y - x'point|, plus linear_term'point, is to be made least. */
typedef struct {
    fl_matrix rows;
    double *linear_term;
    double *point;
    double *duals;  /* may be NULL: the slope of each row's |u|, to start from and as it ends */
    int64_t *basis; /* may be NULL: the rows that a vertex passes through, one for each term */
    /* Where many rows tie at the minimum, the walk would wander among them. The interior point method then
     * goes all the way if `wants_vertex`, and sets `is_at_minimum`, which lets the walk stop at its first
     * vertex. */
    bool wants_vertex, is_at_minimum;
    bool may_be_unbounded; /* as when the linear term stands for rows whose signs were guessed */
} fl_absolute_problem;

/* interior.c. Moves the point until the duality gap is `tolerance` of the objective. */
fitline_status fl_approach(fl_robust *fit, fl_absolute_problem *problem, double start, double tolerance,
                           bool *is_near, fitline_error *error);

/* vertex.c. Moves the point to the minimum, unless there is none or rounding keeps the walk from ending. */
fitline_status fl_walk_to_vertex(fl_arena *arena, const fl_engine *engine, const fl_absolute_problem *problem,
                                 bool *is_solved, fitline_error *error);

/* key_rows.c. The same for rows that have levels. */
fitline_status fl_walk_with_levels(fl_arena *arena, const fl_engine *engine,
                                   const fl_absolute_problem *problem, bool *is_solved, fitline_error *error);

typedef struct {
    double distance, weight; /* along a line; and by how much the error's slope rises there */
    size_t row;
} fl_crossing;

/* vertex.c. The place of the crossing at which the weights reach `needed`, with the nearer ones before it. */
size_t fl_select_crossing(fl_crossing *crossings, size_t count, double needed);

#endif
