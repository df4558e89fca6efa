/* The minimum of deviance / 2 + l1 |b|_1 + l2 |b|^2 / 2, by the Newton iteration of generalised linear
 * models. It keeps its point from one penalty to the next. */
#ifndef FL_ESTIMATORS_ARRAYS_LOSSES_SOLVER_H
#define FL_ESTIMATORS_ARRAYS_LOSSES_SOLVER_H

#include "estimators/arrays/losses/loss.h"
#include "estimators/glm/newton.h"
#include "linalg/updatable_cholesky.h"
#include "optimize/search/lbfgs.h"

typedef struct {
    fl_arena *arena;
    fl_array_loss *loss;
    double l1, l2;
    double unit; /* of the predictor, in which steps are measured */
    double tolerance;
    int most_iterations;
    double *point;
    /* Results. The totals are those of the loss just before the last, negligible, step. */
    double totals[FL_OPERATOR_TOTALS];
    int64_t iterations;
    bool converged;

    double *trial, *step;
    double *gradient; /* downhill, with the ridge's part */
    /* A step is solved with the information as a matrix, or else by its products. */
    bool has_matrix;
    double matrix_cost; /* in products */
    size_t sample_step;
    fl_updatable_cholesky factor;
    fl_lbfgs memory;                  /* corrects the factor while that is used again */
    fitline_objective whitened_space; /* only its size, for the memory */
    double *origin, *whitened, *former_whitened, *whitened_step;
    double *preconditioner, *scratch;
    fitline_array columns; /* a sparse X by columns, once it is needed */
} fl_loss_solver;

/* At zero. */
fitline_status fl_loss_solver_create(fl_arena *arena, fl_array_loss *loss, fl_loss_solver *solver,
                                     fitline_error *error);
fitline_status fl_loss_solver_run(fl_loss_solver *solver, fitline_error *error);

/* lasso_steps.c: the step under a penalty with a kink. The first needs the information, ridge and all, in the
 * upper triangle of the factor's room. */
fitline_status fl_lasso_step_by_matrix(fl_loss_solver *solver, fitline_error *error);
fitline_status fl_lasso_step_by_outputs(fl_loss_solver *solver, fitline_error *error);

static inline bool fl_is_intercept(const fl_array_loss *loss, size_t place) {
    return (place + 1) % fl_max(loss->terms, 1) == 0;
}

#endif
