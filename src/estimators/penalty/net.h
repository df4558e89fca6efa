/* The solver of a penalised problem. It keeps its state from one penalty to the next. */
#ifndef FL_ESTIMATORS_PENALTY_NET_H
#define FL_ESTIMATORS_PENALTY_NET_H

#include "estimators/penalty/problem.h"
#include "linalg/updatable_cholesky.h"

typedef struct {
    double excess;
    size_t column;
} fl_violator;

typedef struct {
    fl_arena *arena;
    const fl_engine *engine;
    const fl_problem *problem;
    double l1_ratio, lambda, l1, l2;
    double tolerance; /* the gap that coordinate descent may leave in a lasso along a path */
    double *point;
    double gap;                          /* the duality gap, as a share of the objective at zero */
    int64_t iterations, last_iterations; /* in all; at the last penalty */

    /* Set by fl_net_evaluate. */
    bool is_evaluated;  /* at the point in hand */
    fl_dd_array slopes; /* X'(y - X point); under rows, only roughly where a column is far from entering */
    double *residuals;  /* under rows */
    double squares;     /* of the residuals */
    double noise;       /* what rounding may leave in the slope of a column of norm 1 */
    bool is_precise;    /* under moments, the slopes are summed in double-double */
    float *quantised_residuals;

    /* The active set: the columns that may be other than zero, in the order of their factor. */
    fl_updatable_cholesky factor;
    size_t *active;
    int8_t *signs;            /* for each column; 0 outside the set */
    double factored_l2;       /* NaN if the point has moved from the set */
    double *imbalance, *step; /* for each place */
    const double **columns;
    fl_violator *violators;

    fl_quantised quantised_gram; /* each column once coordinate descent needs it */
    struct {
        double lambda, *point, *slopes;
    } former;                /* the solution before this one along a path, or a lambda of 0 */
    size_t slowly_descended; /* so many columns were active when it last gave up along a path */
    bool is_unsolved;        /* it gave up on a dense operator, which has no other method */

    struct fl_dual *dual; /* made once it is needed */
    bool is_primal;       /* the dual has fallen short, and the factor has room for every column */
} fl_net;

fitline_status fl_net_create(fl_arena *arena, const fl_engine *engine, const fl_problem *problem,
                             double l1_ratio, fl_net *net, fitline_error *error);

/* Starts from these coefficients, in the user's units, if the factor has room for them. Returns whether. */
bool fl_net_start_from(fl_net *net, const double *coefficients);

/* After a change to the problem's X'X. */
void fl_net_forget_gram(fl_net *net);

/* Moves `point` to the minimum. `is_final` asks for every digit of the coefficients. */
fitline_status fl_net_solve(fl_net *net, double lambda, bool is_final, fitline_error *error);
/* The same from zero, by way of larger lambdas if need be. */
fitline_status fl_net_reach(fl_net *net, double lambda, bool is_final, fitline_error *error);

/* Whether rounded sums may have left the point too few digits. */
bool fl_net_needs_exact_sums(const fl_net *net);

/* A larger gap means that the solver stopped short. */
#define FL_GAP_TOLERANCE 1e-10

/* NaN is the worst. */
static inline double fl_worse_gap(double a, double b) {
    return isnan(a) || b <= a ? a : b;
}

/* ---- What the methods share ---- */

static inline double fl_net_l1(const fl_net *net, size_t column) {
    return net->l1 * net->problem->penalty_factors[column];
}

static inline double fl_net_l2(const fl_net *net, size_t column) {
    double factor = net->problem->penalty_factors[column];
    return fl_smaller(net->l2 * factor * factor, 0x1p1000);
}

/* The slope at a coefficient of zero, along the best direction that is allowed. */
static inline double fl_net_feasible_slope(const fl_net *net, double slope) {
    return net->problem->is_positive ? slope : fabs(slope);
}

static inline double fl_net_shrink(const fl_net *net, size_t column, double slope) {
    double by = fl_net_l1(net, column);
    return fl_net_feasible_slope(net, slope) > by ? slope - copysign(by, slope) : 0;
}

/* Whether the objective has a kink where a coefficient is zero. */
static inline bool fl_net_is_nonsmooth(const fl_net *net) {
    return net->l1 > 0 || net->problem->is_positive;
}

static inline size_t fl_net_count_active(const fl_net *net) {
    size_t count = 0;
    for (size_t j = 0; j < net->problem->size; j++)
        count += net->point[j] != 0;
    return count;
}

/* optimality.c */
fitline_status fl_net_evaluate(fl_net *net, fitline_error *error);
/* The slope, net of the penalty, at a coefficient, if it has or is to take that sign. */
double fl_net_imbalance(const fl_net *net, size_t column, double sign);
/* By how much, beyond rounding, the column breaks its condition of optimality; 0 if it meets it. */
double fl_net_excess(const fl_net *net, size_t column);
double fl_net_worst_excess(const fl_net *net);
double fl_net_gap(const fl_net *net);

/* active_set.c. Stops early, with `is_full` set, if the set outgrows its factor. */
fitline_status fl_net_exchange(fl_net *net, bool is_final, bool *is_full, fitline_error *error);

/* sparse_ridge.c, for a sparse problem with no kink. It stops at a gap of `enough`, with the net evaluated.
 */
fitline_status fl_net_solve_sparse_ridge(fl_net *net, double enough, fitline_error *error);

typedef struct {
    double gap; /* to stop at */
    /* The budget of a dense problem, in visits to a column, is `patience` times the square of `columns`, or
     * of the active columns if they are more. That is how the cost of solving it exactly grows. */
    double patience;
    size_t columns;
    double
        reduction; /* a result, for those: 0 at the gap, or else the share of the worst excess that is left */
} fl_descent_goal;

/* working_set.c. It leaves the net evaluated. */
fitline_status fl_net_descend(fl_net *net, fl_descent_goal *goal, fitline_error *error);

/* dual.c, for rows and l2 > 0. */
fitline_status fl_net_solve_dual(fl_net *net, fitline_error *error);

#endif
