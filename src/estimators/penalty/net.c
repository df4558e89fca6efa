/* Chooses among the methods. */
#include "estimators/penalty/net.h"

#include "moments/precision.h"
#include "platform/resources.h"

/* Along a path, coordinate descent may stop at a gap that leaves about nine digits in the fit. */
static const double DESCENT_GAP = 1e-18;
/* On rows it may end the fit, while each check finds no more than a share of the gap before. With a ridge the
 * gap goes with the square of the error. */
static const double LASSO_END_GAP = 1e-13, NET_END_GAP = 1e-22, SLOWEST_ROW_DESCENT = 0.25;
/* On a sparse matrix, where each digit has its cost, these leave ten digits in the fit, and eight on a path.
 */
static const double SPARSE_NET_GAP = 1e-20, SPARSE_PATH_NET_GAP = 1e-16;
static const double WARM_START_RATIO = 0.6, LEAST_WARM_START = 1e-7;
enum { SWEEPS_PER_CHECK = 4, ACTIVE_PER_SWEEP = 16, MOST_SIGN_SWEEPS = 16, COLUMNS_PER_TURN = 128 };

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
    if (problem->most_active)
        capacity = fl_min(capacity, problem->most_active);
    *net = (fl_net){.arena = arena,
                    .engine = engine,
                    .problem = problem,
                    .l1_ratio = l1_ratio,
                    .point = fl_vector(arena, size),
                    .slopes = fl_dd_array_create(arena, size + FL_MAX_LANES),
                    .residuals = fl_vector(arena, problem->x.stride),
                    .quantised_residuals = FL_NEW(arena, float, problem->x.stride),
                    .signs = FL_NEW(arena, int8_t, size),
                    .violators = FL_NEW(arena, fl_violator, size)};
    reserve_active_set(net, capacity);
    return fl_arena_status(arena, error);
}

bool fl_net_start_from(fl_net *net, const double *coefficients) {
    const fl_problem *problem = net->problem;
    size_t count = 0;
    for (size_t j = 0; j < problem->size; j++) {
        double value = coefficients[j] * problem->deviations[j] / problem->unit;
        net->point[j] = isfinite(value) && fl_net_feasible_slope(net, value) > 0 ? value : 0;
        count += net->point[j] != 0;
    }
    net->factored_l2 = NAN;
    bool has_room = problem->sparse || count <= net->factor.capacity;
    if (!has_room)
        fl_clear(net->point, problem->size);
    return has_room;
}

/* Returns how many coefficients changed their signs. */
static size_t sweep_coordinates(fl_net *net) {
    const fl_problem *problem = net->problem;
    size_t turned = 0;
    for (size_t j = 0; j < problem->size; j++) {
        const double *row = problem->gram.hi + j * problem->stride;
        if (problem->norms[j] == 0)
            continue;
        double slope = net->slopes.hi[j] + row[j] * net->point[j];
        double next = fl_net_shrink(net, j, slope) / (row[j] + fl_net_l2(net, j));
        if (next == net->point[j])
            continue;
        net->engine->dense->add_scaled(net->slopes.hi, net->point[j] - next, row, problem->size);
        turned += !(next * net->point[j] > 0);
        net->point[j] = next;
    }
    return turned;
}

/* A new ridge needs a new factor. Coordinate descent gets as long as that would take to make it needless. */
static fitline_status descend(fl_net *net, bool *is_solved, fitline_error *error) {
    size_t active = 0;
    for (size_t j = 0; j < net->problem->size; j++)
        active += net->point[j] != 0;
    for (size_t sweeps = 0; sweeps + SWEEPS_PER_CHECK <= active / ACTIVE_PER_SWEEP && !*is_solved;
         sweeps += SWEEPS_PER_CHECK) {
        for (int i = 0; i < SWEEPS_PER_CHECK; i++)
            sweep_coordinates(net);
        FL_TRY(fl_net_evaluate(net, error));
        *is_solved = fl_net_gap(net) <= DESCENT_GAP;
        net->is_slow_to_descend = !*is_solved;
        net->factored_l2 = NAN;
    }
    return FITLINE_OK;
}

static void set_penalty(fl_net *net, double lambda) {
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
    fl_clear(net->point, size);
    net->factored_l2 = NAN;
    net->dual = NULL;
    net->is_primal = true;
    bool is_full = false;
    return fl_net_exchange(net, is_final, &is_full, error);
}

static fitline_status solve_sparse(fl_net *net, bool is_final, fitline_error *error) {
    double enough = net->l2 > 0 ? SPARSE_NET_GAP : LASSO_END_GAP;
    if (!is_final)
        enough = net->l2 > 0 ? SPARSE_PATH_NET_GAP : FL_GAP_TOLERANCE;
    return (fl_net_is_nonsmooth(net) ? fl_net_solve_working_set : fl_net_solve_sparse_ridge)(net, enough,
                                                                                             error);
}

static fitline_status solve_dense(fl_net *net, bool is_final, fitline_error *error) {
    double l2 = net->l2;
    bool has_rows = !net->problem->gram.hi, is_solved = false;
    bool needs_dual = has_rows && l2 > 0 && !net->is_primal && (net->l1 == 0 || net->dual);
    net->is_precise = is_final && !has_rows;
    if (net->dual && !needs_dual) { /* the ridge is gone, and its point has too many terms for the factor */
        fl_clear(net->point, net->problem->size);
        net->factored_l2 = NAN;
    }
    if (!has_rows && l2 > 0 && !is_final && !net->is_slow_to_descend)
        FL_TRY(descend(net, &is_solved, error));
    if (!is_solved && !needs_dual)
        FL_TRY(fl_net_exchange(net, is_final, &needs_dual, error));
    net->is_outgrown = needs_dual && net->problem->most_active;
    if (needs_dual && l2 > 0 && !net->is_outgrown)
        FL_TRY(solve_dual_or_primal(net, is_final, error));
    return FITLINE_OK;
}

fitline_status fl_net_solve(fl_net *net, double lambda, bool is_final, fitline_error *error) {
    set_penalty(net, lambda);
    int64_t earlier = net->iterations;
    FL_TRY((net->problem->sparse ? solve_sparse : solve_dense)(net, is_final, error));
    net->gap = fl_net_gap(net);
    net->last_iterations = net->iterations - earlier;
    return fl_engine_poll(net->engine, error);
}

/* Where columns are not much correlated, a few sweeps from zero find the signs. If not, it stays at zero. */
static bool find_signs(fl_net *net, double lambda) {
    set_penalty(net, lambda);
    fl_copy(net->slopes.hi, net->problem->linear_term.hi, net->problem->size);
    net->factored_l2 = NAN;
    for (int sweeps = 0; sweeps < MOST_SIGN_SWEEPS; sweeps++)
        if (sweep_coordinates(net) <= net->problem->size / COLUMNS_PER_TURN)
            return true;
    fl_clear(net->point, net->problem->size);
    return false;
}

/* Over the columns that were active, or had a slope past the penalty, at the last evaluation. */
static void sweep_rows(fl_net *net) {
    const fl_problem *problem = net->problem;
    const fl_dense_kernels *dense = net->engine->dense;
    for (size_t j = 0; j < problem->size; j++) {
        if (net->point[j] == 0 && fl_net_feasible_slope(net, net->slopes.hi[j]) <= fl_net_l1(net, j))
            continue;
        const double *column = fl_matrix_column(&problem->x, j);
        double squares = problem->norms[j] * problem->norms[j];
        double slope = dense->dot(column, net->residuals, problem->x.rows) + squares * net->point[j];
        double next = fl_net_shrink(net, j, slope) / (squares + fl_net_l2(net, j));
        if (next != net->point[j])
            dense->add_scaled(net->residuals, net->point[j] - next, column, problem->x.rows);
        net->point[j] = next;
    }
}

/* Long columns that are not much correlated need no factor at all. If the descent is slow, it stays at zero.
 */
static fitline_status descend_rows(fl_net *net, double lambda, bool *is_solved, fitline_error *error) {
    set_penalty(net, lambda);
    FL_TRY(fl_net_evaluate(net, error));
    net->gap = fl_net_gap(net);
    double enough = net->l2 > 0 ? NET_END_GAP : LASSO_END_GAP;
    for (double former = INFINITY; net->gap > enough && net->gap < SLOWEST_ROW_DESCENT * former;) {
        former = net->iterations > 1 ? net->gap : INFINITY;
        for (int i = 0; i < SWEEPS_PER_CHECK; i++)
            sweep_rows(net);
        FL_TRY(fl_net_evaluate(net, error));
        FL_TRY(fl_engine_poll(net->engine, error));
        net->gap = fl_net_gap(net);
    }
    net->last_iterations = net->iterations;
    net->factored_l2 = NAN;
    *is_solved = net->gap <= enough;
    if (!*is_solved)
        fl_clear(net->point, net->problem->size);
    return FITLINE_OK;
}

fitline_status fl_net_reach(fl_net *net, double lambda, bool is_final, fitline_error *error) {
    bool is_solved = false;
    if (net->problem->most_active)
        FL_TRY(descend_rows(net, lambda, &is_solved, error));
    if (is_solved)
        return FITLINE_OK;
    if (net->problem->sparse ||
        (net->problem->gram.hi && lambda * net->l1_ratio > 0 && find_signs(net, lambda)))
        return fl_net_solve(net, lambda, is_final, error);
    double first =
        net->l1_ratio > 0 ? fmin(fl_problem_lambda_max(net->problem) / net->l1_ratio, 0x1p1000) : 0;
    double next = first * WARM_START_RATIO, last = fmax(lambda / WARM_START_RATIO, first * LEAST_WARM_START);
    while (next > last && !net->is_outgrown) {
        FL_TRY(fl_net_solve(net, next, false, error));
        next *= WARM_START_RATIO;
    }
    return fl_net_solve(net, lambda, is_final, error);
}

bool fl_net_needs_exact_sums(const fl_net *net) {
    bool is_assured = !net->problem->needs_exact_sums;
    for (size_t k = 0; k < net->factor.size; k++) {
        double pivot = net->factor.lower[k * (net->factor.stride + 1)]; /* of a column of variance 1 */
        is_assured &= fl_keeps_digits(1, pivot * pivot, FL_FIT_DIGITS);
    }
    return !is_assured;
}
