/* A ridge at many penalties, under rows. With K = X X', in units of the penalty factors, the coefficients are
 * X'a where (K + l2) a = y. Lanczos's process from y makes K tridiagonal once, for every l2. */
#ifndef FL_ESTIMATORS_PENALTY_RIDGE_PATH_H
#define FL_ESTIMATORS_PENALTY_RIDGE_PATH_H

#include "estimators/penalty/problem.h"

typedef struct {
    const fl_engine *engine;
    const fl_problem *problem;
    double unit;    /* of the columns, over their penalty factors */
    double *kernel; /* K, with the tested rows too */
    size_t stride, size;
    double *basis; /* `size` orthonormal rows */
    double *diagonal, *beside, *pivots, *shares, *duals;
} fl_ridge_path;

/* Whether the penalties, which fall, are for this method. */
bool fl_suits_ridge_path(const fl_problem *problem, double l1_ratio, const double *lambdas, size_t count);

fitline_status fl_ridge_path_create(fl_arena *arena, const fl_engine *engine, const fl_problem *problem,
                                    fl_ridge_path *path, fitline_error *error);

/* The mean squared error on the tested rows. */
double fl_ridge_path_error(const fl_ridge_path *path, double l2);
void fl_ridge_path_point(const fl_ridge_path *path, double l2, double *point);

#endif
