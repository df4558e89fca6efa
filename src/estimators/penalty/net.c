/* Chooses among the methods. */
#include "estimators/penalty/net.h"

#include "moments/precision.h"
#include "platform/resources.h"

/* The gaps that coordinate descent stops at. Those that end a fit leave ten digits or more, and those along a
 * path eight or more. With a ridge the gap goes with the square of the error. */
static const double LASSO_END_GAP = 1e-13, NET_END_GAP = 1e-22, SPARSE_NET_END_GAP = 1e-20;
static const double NET_PATH_GAP = 1e-18, SPARSE_NET_PATH_GAP = 1e-16;
/* These leave few signs for the active set to change. */
static const double LASSO_SIGN_GAP = 1e-4, NET_SIGN_GAP = 1e-10, NEAR_REDUCTION = 1e-3;
/* As in fl_descent_goal, for what the descent saves: a new factor of X'X; the way down to the penalty; the
 * products of the active columns; and the products of them all, which are summed far faster. */
static const double FACTOR_PATIENCE = 0.1, SIGN_PATIENCE = 0.4, ROW_PATIENCE = 1, GRAM_PATIENCE = 0.13;
/* A smaller factor is made sooner than descent would end. */
enum { FEWEST_DESCENDED = 192, FEWEST_DESCENDED_IN_LASSO = 768 };
static const double WARM_START_RATIO = 0.6, LEAST_WARM_START = 1e-7;

/* Beyond this the factor of every column would take minutes. */
enum { MOST_PRIMAL_COLUMNS = 8192 };

/* A failure is recorded in the arena. */
static void reserve_active_set(fl_net *net, size_t capacity) {
    fl_arena *arena = net->arena;
    net->factor = fl_updatable_cholesky_create(arena, net->engine, capacity);
    net->active = FL_NEW(arena, size_t, capacity);
    net->imbalance = fl_vector(arena, capacity);
    net->step = fl_vector(arena, capacity);
    net->columns = FL_NEW(arena, const double *, capacity);
}

fitline_status fl_net_create(fl_arena *arena, const fl_engine *engine, const fl_problem *problem,
                             double l1_ratio, fl_net *net, fitline_error *error) {
    size_t size = problem->size;
    size_t capacity = problem->gram.hi ? size : fl_min(size, problem->x.rows + 1);
    *net = (fl_net){.arena = arena,
                    .engine = engine,
                    .problem = problem,
                    .l1_ratio = l1_ratio,
                    .tolerance = FL_GAP_TOLERANCE,
                    .point = fl_vector(arena, size),
                    .slopes = fl_dd_array_create(arena, size + FL_MAX_LANES),
                    .residuals = fl_vector(arena, problem->x.stride),
                    .quantised_residuals = FL_NEW(arena, float, problem->x.stride),
                    .former = {0, fl_vector(arena, size), fl_vector(arena, size)},
                    .signs = FL_NEW(arena, int8_t, size),
                    .violators = FL_NEW(arena, fl_violator, size)};
    reserve_active_set(net, capacity);
    return fl_arena_status(arena, error);
}

static void note_new_start(fl_net *net) {
    net->factored_l2 = NAN;
    net->is_evaluated = false;
    net->former.lambda = 0;
}

void fl_net_forget_gram(fl_net *net) {
    note_new_start(net);
    if (net->quantised_gram.steps)
        fl_clear(net->quantised_gram.steps, net->problem->size);
}

static void start_from_zero(fl_net *net) {
    fl_clear(net->point, net->problem->size);
    note_new_start(net);
}

static bool has_room_for_point(const fl_net *net) {
    return net->problem->implicit || fl_net_count_active(net) <= net->factor.capacity;
}

bool fl_net_start_from(fl_net *net, const double *coefficients) {
    const fl_problem *problem = net->problem;
    for (size_t j = 0; j < problem->size; j++) {
        double value = coefficients[j] * problem->deviations[j] / problem->unit;
        net->point[j] = isfinite(value) && fl_net_feasible_slope(net, value) > 0 ? value : 0;
    }
    note_new_start(net);
    bool has_room = has_room_for_point(net);
    if (!has_room)
        start_from_zero(net);
    return has_room;
}

static double end_gap(const fl_net *net) {
    if (net->l2 == 0)
        return LASSO_END_GAP;
    return fl_problem_is_sparse(net->problem) ? SPARSE_NET_END_GAP : NET_END_GAP;
}

static void set_penalty(fl_net *net, double lambda) {
    net->lambda = lambda;
    net->l1 = lambda * net->l1_ratio / net->problem->unit;
    net->l2 = lambda * (1 - net->l1_ratio);
}

/* The dual may still fall short where more columns than rows are barely penalised, and span little. The
 * primal is blind to such scales, and then takes over for good. */
static fitline_status solve_dual_or_primal(fl_net *net, bool is_final, fitline_error *error) {
    size_t size = net->problem->size;
    FL_TRY(fl_net_solve_dual(net, error));
    if (fl_net_gap(net) <= FL_GAP_TOLERANCE || size > MOST_PRIMAL_COLUMNS ||
        !fl_has_memory_for((double)(size * size * sizeof(double))))
        return FITLINE_OK;
    reserve_active_set(net, size);
    FL_TRY(fl_arena_status(net->arena, error));
    start_from_zero(net);
    net->dual = NULL;
    net->is_primal = true;
    bool is_full = false;
    return fl_net_exchange(net, is_final, &is_full, error);
}

static fitline_status solve_implicit(fl_net *net, bool is_final, fitline_error *error) {
    fl_descent_goal goal = {.gap = end_gap(net), .patience = GRAM_PATIENCE, .columns = net->problem->size};
    if (!is_final)
        goal.gap = net->l2 > 0 ? SPARSE_NET_PATH_GAP : net->tolerance;
    if (!fl_net_is_nonsmooth(net))
        return fl_net_solve_sparse_ridge(net, goal.gap, error);
    FL_TRY(fl_net_descend(net, &goal, error));
    net->is_unsolved = goal.reduction != 0;
    return FITLINE_OK;
}

/* Carries the point on along the line from the former solution, but for coefficients that would change their
 * signs. The slopes are linear in it, so they follow with no product. */
static void extend_path(fl_net *net, double last_lambda) {
    const fl_problem *problem = net->problem;
    double share = (net->lambda - last_lambda) / (last_lambda - net->former.lambda);
    if (net->former.lambda == 0 || !(share > 0 && share <= 1))
        share = 0;
    net->former.lambda = last_lambda;
    for (size_t j = 0; j < problem->size; j++) {
        double value = net->point[j], slope = net->slopes.hi[j];
        net->point[j] += share * (value - net->former.point[j]);
        net->slopes.hi[j] += share * (slope - net->former.slopes[j]);
        net->former.point[j] = value;
        net->former.slopes[j] = slope;
    }
    for (size_t j = 0; j < problem->size; j++)
        if (net->point[j] != 0 && net->point[j] * net->former.point[j] <= 0) {
            net->engine->dense->add_scaled(net->slopes.hi, net->point[j],
                                           problem->gram.hi + j * problem->stride, problem->size);
            net->point[j] = 0;
        }
}

/* Along a path each new ridge needs a new factor, and a large factor is slow even to keep up. Coordinate
 * descent may make it needless. */
static fitline_status descend_path(fl_net *net, double last_lambda, bool *is_solved, fitline_error *error) {
    size_t active = fl_net_count_active(net);
    if (active <
        fl_max(net->l2 > 0 ? FEWEST_DESCENDED : FEWEST_DESCENDED_IN_LASSO, 2 * net->slowly_descended))
        return FITLINE_OK;
    if (net->is_evaluated)
        extend_path(net, last_lambda);
    fl_descent_goal goal = {.gap = net->l2 > 0 ? NET_PATH_GAP : net->tolerance, .patience = FACTOR_PATIENCE};
    FL_TRY(fl_net_descend(net, &goal, error));
    *is_solved = goal.reduction == 0;
    net->slowly_descended = *is_solved ? 0 : active;
    if (!*is_solved && !(goal.reduction < 1))
        start_from_zero(net);
    return FITLINE_OK;
}

static fitline_status solve_dense(fl_net *net, double last_lambda, bool is_final, fitline_error *error) {
    double l2 = net->l2;
    bool has_rows = !net->problem->gram.hi, is_solved = false;
    bool needs_dual = has_rows && l2 > 0 && !net->is_primal && (net->l1 == 0 || net->dual);
    net->is_precise = is_final && !has_rows;
    if (net->dual && !needs_dual) /* the ridge is gone, and its point has too many terms for the factor */
        start_from_zero(net);
    if (!has_rows && !is_final)
        FL_TRY(descend_path(net, last_lambda, &is_solved, error));
    if (!is_solved)
        net->former.lambda = 0;
    if (!has_room_for_point(net) && l2 > 0) /* as coordinate descent may leave it */
        needs_dual = true;
    else if (!has_room_for_point(net))
        start_from_zero(net);
    if (!is_solved && !needs_dual)
        FL_TRY(fl_net_exchange(net, is_final, &needs_dual, error));
    return needs_dual && l2 > 0 ? solve_dual_or_primal(net, is_final, error) : FITLINE_OK;
}

fitline_status fl_net_solve(fl_net *net, double lambda, bool is_final, fitline_error *error) {
    double last_lambda = net->lambda;
    set_penalty(net, lambda);
    int64_t earlier = net->iterations;
    FL_TRY(net->problem->implicit ? solve_implicit(net, is_final, error)
                                  : solve_dense(net, last_lambda, is_final, error));
    net->gap = fl_net_gap(net);
    net->last_iterations = net->iterations - earlier;
    return fl_engine_poll(net->engine, error);
}

/* Where columns are not much correlated, coordinate descent from zero ends a fit on rows, and finds the signs
 * of one on moments. Where it does not come near, the point stays at zero. */
static fitline_status descend_from_zero(fl_net *net, bool *is_near, bool *is_solved, fitline_error *error) {
    const fl_problem *problem = net->problem;
    fl_descent_goal goal = {.gap = end_gap(net), .patience = ROW_PATIENCE};
    if (problem->gram.hi)
        goal =
            (fl_descent_goal){.gap = net->l2 > 0 ? NET_SIGN_GAP : LASSO_SIGN_GAP, .patience = SIGN_PATIENCE};
    else if (problem->x.rows < FEWEST_DESCENDED)
        return FITLINE_OK;
    FL_TRY(fl_net_descend(net, &goal, error));
    *is_near = goal.reduction <= NEAR_REDUCTION && has_room_for_point(net);
    *is_solved = goal.reduction == 0 && !problem->gram.hi;
    if (!*is_near && !*is_solved)
        start_from_zero(net);
    return FITLINE_OK;
}

fitline_status fl_net_reach(fl_net *net, double lambda, bool is_final, fitline_error *error) {
    bool is_near = net->problem->implicit, is_solved = false;
    set_penalty(net, lambda);
    if (!is_near && net->l1 > 0)
        FL_TRY(descend_from_zero(net, &is_near, &is_solved, error));
    int64_t descended = net->iterations;
    if (is_solved) {
        net->gap = fl_net_gap(net);
        net->last_iterations = descended;
        return FITLINE_OK;
    }
    double first =
        net->l1_ratio > 0 ? fmin(fl_problem_lambda_max(net->problem) / net->l1_ratio, 0x1p1000) : 0;
    double next = first * WARM_START_RATIO, last = fmax(lambda / WARM_START_RATIO, first * LEAST_WARM_START);
    while (next > last && !is_near) {
        FL_TRY(fl_net_solve(net, next, false, error));
        next *= WARM_START_RATIO;
    }
    FL_TRY(fl_net_solve(net, lambda, is_final, error));
    net->last_iterations += is_near ? descended : 0;
    return FITLINE_OK;
}

bool fl_net_needs_exact_sums(const fl_net *net) {
    bool is_assured = !net->problem->needs_exact_sums;
    for (size_t k = 0; k < net->factor.size; k++) {
        double pivot = net->factor.lower[k * (net->factor.stride + 1)]; /* of a column of variance 1 */
        is_assured &= fl_keeps_digits(1, pivot * pivot, FL_FIT_DIGITS);
    }
    return !is_assured;
}
