/* Coordinate descent sweeps a working set: the columns that are active, and as many again of those whose
 * slopes are nearest to their penalty or most exceed it. Every few sweeps, Anderson's extrapolation jumps to
 * where they are heading (Bertrand and Massias, 2021).
 *
 * Each round starts from the true slopes, and its sweeps follow only the change in them. So a dense matrix is
 * read in 16 bits: what that gets wrong is a share of the change, and the next round corrects it. */
#include "estimators/penalty/net.h"
#include "estimators/penalty/operator_problem.h"
#include "linalg/order.h"

enum { FEWEST_ENTRANTS = 256, FEWEST_BUDGETED = 64, DEPTH = 6, MOST_SWEEPS = 100000, MOST_IDLE_ROUNDS = 10 };
/* A round ends once the moves are this share of its first ones; sooner if columns had to be left out. */
static const double SETTLED = 2e-4, SETTLED_ON_GRAM = 3e-5, SETTLED_WHILE_GROWING = 0.1;
static const double NEAR_PENALTY = 0.8; /* a slope of this share of it may pass it within a round */
static const double TRIAL = 0.15, MOST_BUDGETS = 2; /* as shares of the budget */
static const double EXTRAPOLATION_RIDGE = 1e-10;    /* the moves of successive sweeps are close to parallel */

typedef struct {
    fl_net *net;
    const fl_operator_problem *sparse; /* NULL unless the matrix is */
    const fl_quantised *quantised;
    size_t *set, count;
    bool is_growing;
    /* The change in the weighted residuals is `values` less the shares times `sum`. Of a dense matrix it is
     * `singles` times `unit`, and under moments that is the change in the slopes. */
    double *values, sum, unit;
    float *singles;
    double *moves; /* of each of the last DEPTH sweeps, over the set */
    double *scratch;
    fl_updatable_cholesky factor;
} descent;

static double nearness(const fl_net *net, size_t j) {
    return fl_net_feasible_slope(net, net->slopes.hi[j]) - NEAR_PENALTY * fl_net_l1(net, j);
}

static void choose_set(descent *d) {
    const fl_net *net = d->net;
    const fl_problem *problem = net->problem;
    size_t size = problem->size, candidates = 0;
    for (size_t j = 0; j < size; j++)
        if (net->point[j] == 0 && nearness(net, j) > 0)
            d->moves[candidates++] = nearness(net, j);
    /* A round of a dense operator costs as much as several sweeps of every column, so none is held back. */
    bool takes_all = problem->implicit && !d->sparse;
    size_t most = takes_all ? size : fl_max(fl_net_count_active(net), FEWEST_ENTRANTS);
    takes_all &= candidates > size / 2;
    double least = 0;
    if (candidates > most)
        least =
            fl_quantile_of(d->moves, candidates, false, 1 - (double)most / (double)candidates, d->scratch);
    d->count = 0;
    d->is_growing = false;
    for (size_t j = 0; j < size; j++) {
        if (net->point[j] != 0 || (takes_all && problem->norms[j] > 0) ||
            (nearness(net, j) > 0 && nearness(net, j) >= least))
            d->set[d->count++] = j;
        else
            d->is_growing |= nearness(net, j) > 0 && fl_net_excess(net, j) > 0;
    }
}

/* The diagonal is left out, so that the far smaller rest keeps more digits. */
static void quantise_gram(const descent *d) {
    const fl_problem *problem = d->net->problem;
    for (const size_t *j = d->set; j < d->set + d->count; j++) {
        if (d->quantised->steps[*j] != 0)
            continue;
        fl_copy(d->scratch, problem->gram.hi + *j * problem->stride, problem->size);
        d->scratch[*j] = 0;
        fl_quantise(d->net->engine, d->scratch, problem->size, d->quantised, *j);
    }
}

static double squares_of(const fl_problem *problem, size_t j) {
    return problem->gram.hi ? problem->gram.hi[j * (problem->stride + 1)]
                            : problem->norms[j] * problem->norms[j];
}

static double slope_at(const descent *d, size_t j) {
    const fl_net *net = d->net;
    double change = 0;
    if (d->sparse) {
        change = -d->sparse->centres[j] * d->sum;
        fl_sparse_add_dots(d->sparse->columns, j, 1, d->values, &change);
        change *= d->sparse->scales[j];
    } else if (net->problem->gram.hi) {
        change = d->singles[j] * d->unit;
    } else {
        const fl_quantised *q = d->quantised;
        net->engine->dense->quantised_dots(fl_quantised_column(q, j), q->length, 1, d->singles, &change);
        change *= q->steps[j] * d->unit;
    }
    return net->slopes.hi[j] + change;
}

/* Takes away the fit of so much more of the column at a place in the set. */
static void subtract_column(descent *d, size_t place, double step) {
    size_t j = d->set[place], next = d->set[fl_min(place + 1, d->count - 1)];
    const fl_operator_problem *p = d->sparse;
    const fl_quantised *q = d->quantised;
    if (step == 0)
        return;
    if (p) {
        double factor = -step * p->scales[j], weighted = p->are_equal ? factor * p->shares[0] : factor;
        fl_sparse_add_lines(p->columns, j, 1, &weighted, p->are_equal ? NULL : p->shares, d->values);
        d->sum += factor * p->centres[j];
        return;
    }
    step /= d->unit;
    if (d->net->problem->gram.hi)
        d->singles[j] -= (float)(step * squares_of(d->net->problem, j));
    d->net->engine->dense->add_quantised(d->singles, (float)(-step * q->steps[j]), fl_quantised_column(q, j),
                                         q->length, fl_quantised_column(q, next));
}

static void sweep(descent *d, double *moves) {
    const fl_net *net = d->net;
    for (size_t k = 0; k < d->count; k++) {
        size_t j = d->set[k];
        double squares = squares_of(net->problem, j), per_curvature = 1 / (squares + fl_net_l2(net, j));
        double next = fl_net_shrink(net, j, slope_at(d, j) + squares * net->point[j]) * per_curvature;
        moves[k] = next - net->point[j];
        subtract_column(d, k, moves[k]);
        net->point[j] = next;
    }
}

/* The combination of the last points, with weights that add up to 1, whose moves combine to the least. Leaves
 * the way there in `scratch`, but for coefficients that would change their signs. */
static void find_jump(descent *d) {
    const fl_dense_kernels *dense = d->net->engine->dense;
    double products[DEPTH * DEPTH], weights[DEPTH], total = 0, earlier = 0;
    for (size_t a = 0; a < DEPTH; a++) {
        for (size_t b = a; b < DEPTH; b++)
            products[a * DEPTH + b] = dense->dot(d->moves + a * d->count, d->moves + b * d->count, d->count);
        products[a * (DEPTH + 1)] *= 1 + EXTRAPOLATION_RIDGE;
        weights[a] = 1;
    }
    fl_updatable_cholesky_factor(&d->factor, products, DEPTH, DEPTH);
    fl_updatable_cholesky_solve(&d->factor, weights);
    for (size_t a = 0; a < DEPTH; a++)
        total += weights[a];
    fl_clear(d->scratch, d->count);
    for (size_t a = 1; a < DEPTH && total > 0; a++) {
        earlier += weights[a - 1] / total;
        dense->add_scaled(d->scratch, -earlier, d->moves + a * d->count, d->count);
    }
    for (size_t k = 0; k < d->count; k++) {
        double b = d->net->point[d->set[k]];
        d->scratch[k] = b * (b + d->scratch[k]) > 0 ? d->scratch[k] : -b;
    }
}

/* Takes the jump if it lowers the objective. The change is summed itself, as the objective would hide it. */
static void extrapolate(descent *d) {
    fl_net *net = d->net;
    find_jump(d);
    double fall = 0;
    for (size_t k = 0; k < d->count; k++) {
        size_t j = d->set[k];
        double b = net->point[j], step = d->scratch[k], l2 = fl_net_l2(net, j);
        if (step == 0)
            continue;
        double imbalance = slope_at(d, j) - copysign(fl_net_l1(net, j), b) - l2 * b;
        fall += step * (imbalance - (squares_of(net->problem, j) + l2) * step / 2);
        subtract_column(d, k, step);
    }
    for (size_t k = 0; k < d->count; k++) {
        if (fall > 0)
            net->point[d->set[k]] += d->scratch[k];
        else
            subtract_column(d, k, -d->scratch[k]);
    }
}

/* Returns how many sweeps it took. */
static size_t descend_set(descent *d, double settled, size_t most_sweeps) {
    if (d->sparse)
        fl_clear(d->values, d->sparse->columns->rows);
    else
        memset(d->singles, 0, d->quantised->length * sizeof *d->singles);
    d->sum = 0;
    size_t sweeps = 0;
    for (double first = 0; sweeps < most_sweeps;) {
        double *moves = d->moves + sweeps % DEPTH * d->count;
        sweep(d, moves);
        double largest = d->net->engine->kernels->largest(moves, d->count);
        first = sweeps++ ? first : largest;
        if (!(largest > settled * first))
            break;
        if (sweeps % DEPTH == 0)
            extrapolate(d);
    }
    return sweeps;
}

/* As many sweeps as take about as long as a look at every column of a sparse matrix. */
static size_t sweeps_per_look(const descent *d) {
    const fitline_array *columns = d->sparse->columns;
    size_t entries = 1;
    for (const size_t *j = d->set; j < d->set + d->count; j++)
        entries += fl_line_start(columns, *j + 1) - fl_line_start(columns, *j);
    return (fl_entry_count(columns) + columns->rows) / entries;
}

static fitline_status descend_sparse(descent *d, double enough, fitline_error *error) {
    fl_net *net = d->net;
    size_t left = net->problem->most_rounds ? net->problem->most_rounds : MOST_SWEEPS, idle_rounds = 0;
    for (double least = INFINITY;;) {
        FL_TRY(fl_net_evaluate(net, error));
        double gap = fl_net_gap(net);
        idle_rounds = gap < least / 2 || gap > FL_GAP_TOLERANCE ? 0 : idle_rounds + 1;
        least = idle_rounds ? least : fmin(least, gap);
        if (!(gap > enough) || left == 0 || idle_rounds == MOST_IDLE_ROUNDS)
            return FITLINE_OK;
        choose_set(d);
        size_t sweeps = descend_set(d, SETTLED, fl_min(left, fl_round_up(sweeps_per_look(d), DEPTH)));
        left -= sweeps;
        net->iterations += (int64_t)sweeps - 1;
    }
}

/* A dense problem has other methods. So after a trial this stops once the pace of the last round, in digits
 * for each visit, would take more than the budget to end. */
static fitline_status descend_dense(descent *d, fl_descent_goal *goal, fitline_error *error) {
    fl_net *net = d->net;
    double power = net->l2 > 0 ? 0.5 : 1; /* with a ridge the gap goes with the square of the error */
    size_t left =
        net->problem->most_rounds ? net->problem->most_rounds / 2 : MOST_SWEEPS; /* half is theirs */
    for (double first = 0, former = 0, visits = 0, last_visits = 0;; visits += last_visits) {
        if (visits > 0 || !net->is_evaluated)
            FL_TRY(fl_net_evaluate(net, error));
        FL_TRY(fl_engine_poll(net->engine, error));
        double gap = fl_net_gap(net), worst = fl_net_worst_excess(net), wanted = pow(goal->gap / gap, power);
        first = visits > 0 ? first : worst;
        goal->reduction = gap <= goal->gap ? 0 : worst / first;
        double columns = (double)fl_max(fl_max(fl_net_count_active(net), goal->columns), FEWEST_BUDGETED);
        double budget = goal->patience * columns * columns;
        bool is_slow = visits > TRIAL * budget && !d->is_growing &&
                       !(last_visits * log(1 / wanted) <= budget * log(former / worst));
        if (goal->reduction == 0 || is_slow || left == 0 || visits > MOST_BUDGETS * budget)
            return FITLINE_OK;
        choose_set(d);
        if (net->problem->gram.hi)
            quantise_gram(d);
        d->unit = fl_unit_near(worst);
        double settled = fmax(net->problem->gram.hi ? SETTLED_ON_GRAM : SETTLED, wanted / 2);
        if (d->is_growing)
            settled = SETTLED_WHILE_GROWING;
        size_t most_sweeps = fl_round_up((size_t)(TRIAL * budget) / (d->count + 1) + 1, DEPTH);
        size_t sweeps = descend_set(d, settled, fl_min(most_sweeps, left));
        left -= sweeps;
        last_visits = (double)((d->count + 1) * sweeps);
        net->iterations += (int64_t)sweeps - 1;
        former = worst;
    }
}

fitline_status fl_net_descend(fl_net *net, fl_descent_goal *goal, fitline_error *error) {
    const fl_problem *problem = net->problem;
    size_t size = problem->size;
    if (problem->gram.hi && !net->quantised_gram.cells)
        net->quantised_gram = fl_quantised_create(net->arena, size, size);
    FL_TRY(fl_arena_status(net->arena, error));
    fl_arena arena = {0};
    descent d = {.net = net,
                 .sparse = fl_problem_is_sparse(problem) ? problem->implicit : NULL,
                 .quantised = problem->gram.hi ? &net->quantised_gram : &problem->quantised,
                 .set = fl_arena_scratch(&arena, size, sizeof(size_t)),
                 .moves = fl_arena_scratch(&arena, DEPTH * size, sizeof(double)),
                 .scratch = fl_arena_scratch(&arena, size, sizeof(double)),
                 .factor = fl_updatable_cholesky_create(&arena, net->engine, DEPTH)};
    if (d.sparse)
        d.values = fl_arena_scratch(&arena, d.sparse->columns->rows, sizeof(double));
    else
        d.singles = fl_arena_scratch(&arena, d.quantised->length, sizeof(float));
    fitline_status status = fl_arena_status(&arena, error);
    if (status == FITLINE_OK)
        status = d.sparse ? descend_sparse(&d, goal->gap, error) : descend_dense(&d, goal, error);
    net->factored_l2 = NAN;
    fl_arena_free(&arena);
    return status;
}
