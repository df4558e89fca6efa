/* A penalty with a kink, on a sparse matrix. Coordinate descent sweeps a working set: the columns that are
 * active, and as many again of those whose slopes most exceed their penalty. Every few sweeps, Anderson's
 * extrapolation jumps to where they are heading (Bertrand and Massias, 2021). */
#include "estimators/penalty/net.h"
#include "estimators/penalty/sparse_problem.h"
#include "linalg/order.h"

enum { FEWEST_ENTRANTS = 256, DEPTH = 6, MOST_SWEEPS = 100000, MOST_IDLE_ROUNDS = 10 };
/* Once the moves are this share of the first ones, it is time to look at the other columns. */
static const double SETTLED = 1e-3;
static const double EXTRAPOLATION_RIDGE = 1e-10; /* the moves of successive sweeps are close to parallel */

/* A weighted residual, less its mean if there is an intercept: values - shares * sum. */
typedef struct {
    double *values, sum;
} centred_rows;

typedef struct {
    fl_net *net;
    const fl_sparse_problem *p;
    size_t *set, count, entries;
    centred_rows residuals, change;
    double *moves; /* of each of the last DEPTH sweeps, over the set */
    double *excesses, *scratch;
    fl_updatable_cholesky factor;
} descent;

static void choose_set(descent *d) {
    const fl_net *net = d->net;
    size_t size = net->problem->size, active = 0, violators = 0;
    for (size_t j = 0; j < size; j++) {
        active += net->point[j] != 0;
        if (net->point[j] == 0 && fl_net_excess(net, j) > 0)
            d->excesses[violators++] = fl_net_excess(net, j);
    }
    size_t most = fl_max(active, FEWEST_ENTRANTS);
    double least = 0;
    if (violators > most)
        least =
            fl_quantile_of(d->excesses, violators, false, 1 - (double)most / (double)violators, d->scratch);
    d->count = d->entries = 0;
    for (size_t j = 0; j < size; j++) {
        double excess = fl_net_excess(net, j);
        if (net->point[j] == 0 && (excess == 0 || excess < least))
            continue;
        d->set[d->count++] = j;
        d->entries += fl_line_start(d->p->columns, j + 1) - fl_line_start(d->p->columns, j);
    }
}

/* Takes away the fit of one more coefficient. */
static void subtract_column(const fl_sparse_problem *p, size_t j, double coefficient, centred_rows *rows) {
    double factor = -coefficient * p->scales[j], weighted = p->are_equal ? factor * p->shares[0] : factor;
    fl_sparse_add_lines(p->columns, j, 1, &weighted, p->are_equal ? NULL : p->shares, rows->values);
    rows->sum += factor * p->centres[j];
}

static void sweep(descent *d, double *moves) {
    const fl_net *net = d->net;
    const fl_sparse_problem *p = d->p;
    for (size_t k = 0; k < d->count; k++) {
        size_t j = d->set[k];
        double product = -p->centres[j] * d->residuals.sum, squares = pow(net->problem->norms[j], 2);
        fl_sparse_add_dots(p->columns, j, 1, d->residuals.values, &product);
        double slope = product * p->scales[j] + squares * net->point[j];
        double next = fl_net_shrink(net, j, slope) / (squares + fl_net_l2(net, j));
        moves[k] = next - net->point[j];
        subtract_column(p, j, moves[k], &d->residuals);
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
    const fl_sparse_problem *p = d->p;
    size_t rows = p->columns->rows;
    find_jump(d);
    fl_clear(d->change.values, rows);
    d->change.sum = 0;
    double rise = 0;
    for (size_t k = 0; k < d->count; k++) {
        size_t j = d->set[k];
        double b = net->point[j], step = d->scratch[k];
        subtract_column(p, j, step, &d->change);
        rise += step * (copysign(fl_net_l1(net, j), b) + fl_net_l2(net, j) * (b + step / 2));
    }
    for (size_t row = 0; row < rows; row++)
        if (p->shares[row] > 0)
            rise += (d->residuals.values[row] + d->change.values[row] / 2) * d->change.values[row] /
                    p->shares[row];
    if (!(rise - (d->residuals.sum + d->change.sum / 2) * d->change.sum < 0))
        return;
    for (size_t k = 0; k < d->count; k++)
        net->point[d->set[k]] += d->scratch[k];
    net->engine->dense->add_scaled(d->residuals.values, 1, d->change.values, rows);
    d->residuals.sum += d->change.sum;
}

/* For as long as a look at every column would take, unless the set settles first. Returns the sweeps. */
static size_t descend_set(descent *d, size_t most_sweeps) {
    const fl_sparse_problem *p = d->p;
    d->residuals.sum = 0;
    for (size_t row = 0; row < p->columns->rows; row++) {
        d->residuals.values[row] = p->shares[row] > 0 ? p->shares[row] * p->residuals[row] : 0;
        d->residuals.sum += p->has_intercept ? d->residuals.values[row] : 0;
    }
    size_t sweeps = 0, worth = fl_entry_count(p->columns) / (d->entries + p->columns->rows / DEPTH + 1);
    for (double first = 0; sweeps < most_sweeps;) {
        double *moves = d->moves + sweeps % DEPTH * d->count;
        sweep(d, moves);
        double largest = fl_largest(moves, d->count);
        first = sweeps++ ? first : largest;
        if (largest <= SETTLED * first)
            break;
        if (sweeps % DEPTH == 0)
            extrapolate(d);
        if (sweeps % DEPTH == 0 && sweeps >= worth)
            break;
    }
    return sweeps;
}

static fitline_status descend(descent *d, double enough, fitline_error *error) {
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
        size_t sweeps = descend_set(d, left);
        left -= sweeps;
        net->iterations += (int64_t)sweeps - 1;
    }
}

fitline_status fl_net_solve_working_set(fl_net *net, double enough, fitline_error *error) {
    const fl_sparse_problem *p = net->problem->sparse;
    size_t size = net->problem->size, rows = p->columns->rows;
    fl_arena arena = {0};
    descent d = {.net = net,
                 .p = p,
                 .set = fl_arena_scratch(&arena, size, sizeof(size_t)),
                 .residuals = {.values = fl_arena_scratch(&arena, rows, sizeof(double))},
                 .change = {.values = fl_arena_scratch(&arena, rows, sizeof(double))},
                 .moves = fl_arena_scratch(&arena, DEPTH * size, sizeof(double)),
                 .excesses = fl_arena_scratch(&arena, size, sizeof(double)),
                 .scratch = fl_arena_scratch(&arena, size, sizeof(double)),
                 .factor = fl_updatable_cholesky_create(&arena, net->engine, DEPTH)};
    fitline_status status = arena.failed ? fl_no_memory(error) : descend(&d, enough, error);
    fl_arena_free(&arena);
    return status;
}
