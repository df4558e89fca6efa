/* With a ridge, more columns than rows may be active, and the residual r is then the smaller unknown.
 * It gives b_j = shrink(x_j'r, l1) / l2, and minimises |r|^2 / 2 - y'r + the sum of l2 b_j^2 / 2. That is
 * convex and piecewise quadratic, so Newton's method ends on it, with a matrix of rows by rows.
 *
 * That matrix adds up columns over their ridges, so one that is barely penalised would drown the others. Such
 * a column gets a ridge of a least size, and the excess is centred on its last coefficient and not on zero.
 * This is the proximal point method, and each round of it gains about as many digits as the floor lies below
 * the others. */
#include "estimators/penalty/net.h"
#include "linalg/order.h"

/* The floor of the penalty factors, as a share of the largest among those least penalised columns that could
 * fit every row. */
static const double LEAST_FACTOR = 1e-2;
static const double END_GRADIENT = 1e-13, PROXIMAL_END_GRADIENT = 1e-16; /* as shares of the norm of y */
enum { MOST_ROUNDS = 50, MOST_STEPS = 200, MOST_HALVINGS = 50, BATCH = FL_SUM_ROWS };
enum { BATCH_STRIDE = BATCH + FL_MAX_LANES }; /* so that a column spreads over the cache */

struct fl_dual {
    size_t stride;
    double *kernel;  /* the sum over the active columns of x x' / its penalty factor squared */
    bool *is_active; /* as the kernel has it */
    double least_factor;
    double *centres; /* of the excess ridges: the point of the last round */
    double *hessian;
    fl_updatable_cholesky factor;
    double *residuals, *step, *slopes, *slope_steps;
    /* A batch of columns that enter or leave, transposed. */
    double *cells, *signed_cells;
    const double **rows, **signed_rows;
};

static fitline_status create_dual(fl_net *net, fitline_error *error) {
    fl_arena *arena = net->arena;
    size_t rows = net->problem->x.rows, size = net->problem->size, stride = net->problem->x.stride;
    struct fl_dual *d = net->dual = FL_NEW(arena, struct fl_dual, 1);
    FL_TRY(fl_arena_status(arena, error));
    *d = (struct fl_dual){.stride = stride,
                          .kernel = fl_vector(arena, rows * stride),
                          .is_active = FL_NEW(arena, bool, size),
                          .centres = fl_vector(arena, size),
                          .hessian = fl_vector(arena, rows * stride),
                          .factor = fl_updatable_cholesky_create(arena, net->engine, rows),
                          .residuals = fl_duplicate(arena, net->residuals, rows),
                          .step = fl_vector(arena, rows),
                          .slopes = fl_vector(arena, size),
                          .slope_steps = fl_vector(arena, size),
                          .cells = fl_vector(arena, rows * BATCH_STRIDE),
                          .signed_cells = fl_vector(arena, rows * BATCH_STRIDE),
                          .rows = FL_NEW(arena, const double *, rows),
                          .signed_rows = FL_NEW(arena, const double *, rows)};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < rows; i++) {
        d->rows[i] = d->cells + i * BATCH_STRIDE;
        d->signed_rows[i] = d->signed_cells + i * BATCH_STRIDE;
    }
    for (size_t j = 0; j < size; j++)
        d->slopes[j] = net->engine->dense->dot(fl_matrix_column(&net->problem->x, j), d->residuals, rows);
    size_t varying = 0;
    for (size_t j = 0; j < size; j++)
        if (net->problem->norms[j] > 0)
            d->slope_steps[varying++] = net->problem->penalty_factors[j];
    if (varying > 0)
        d->least_factor = LEAST_FACTOR * fl_quantile_of(d->slope_steps, varying, false,
                                                        fmin((double)rows / (double)varying, 1), d->centres);
    fl_clear(d->slope_steps, size);
    fl_clear(d->centres, size);
    return FITLINE_OK;
}

static double factor_of(const fl_net *net, size_t j) {
    return fl_larger(net->problem->penalty_factors[j], net->dual->least_factor);
}

static double ridge_of(const fl_net *net, size_t j) {
    return fl_smaller(net->l2 * factor_of(net, j) * factor_of(net, j), 0x1p1000);
}

static void add_batch(const fl_net *net, size_t count) {
    const struct fl_dual *d = net->dual;
    size_t rows = net->problem->x.rows, padded = fl_round_up(count, FL_MAX_LANES);
    for (size_t i = 0; i < rows; i++)
        fl_clear(d->signed_cells + i * BATCH_STRIDE + count, padded - count);
    net->engine->kernels->add_products(&(fl_products){.left = {.count = rows, .hi = d->signed_rows},
                                                      .right = {.count = rows, .hi = d->rows},
                                                      .rows = padded,
                                                      .sums = {d->kernel, NULL},
                                                      .stride = d->stride,
                                                      .prefetch = &(fl_prefetch){0}});
}

/* Returns whether any column entered or left. */
static bool update_kernel(const fl_net *net) {
    const struct fl_dual *d = net->dual;
    const fl_problem *problem = net->problem;
    size_t changes = 0;
    for (size_t j = 0; j < problem->size; j++) {
        bool is_active = fl_net_feasible_slope(net, d->slopes[j]) >= fl_net_l1(net, j);
        if (is_active == d->is_active[j])
            continue;
        d->is_active[j] = is_active;
        const double *column = fl_matrix_column(&problem->x, j);
        double weight = (is_active ? 1 : -1) / (factor_of(net, j) * factor_of(net, j));
        for (size_t i = 0; i < problem->x.rows; i++) {
            d->cells[i * BATCH_STRIDE + changes % BATCH] = column[i];
            d->signed_cells[i * BATCH_STRIDE + changes % BATCH] = weight * column[i];
        }
        if (++changes % BATCH == 0)
            add_batch(net, BATCH);
    }
    if (changes % BATCH)
        add_batch(net, changes % BATCH);
    return changes > 0;
}

static void factor_hessian(const fl_net *net) {
    struct fl_dual *d = net->dual;
    size_t rows = net->problem->x.rows;
    fl_copy(d->hessian, d->kernel, rows * d->stride);
    for (size_t i = 0; i < rows; i++)
        d->hessian[i * d->stride + i] += net->l2;
    fl_updatable_cholesky_factor(&d->factor, d->hessian, d->stride, rows);
}

static double coefficient_at(const fl_net *net, size_t j, double share) {
    const struct fl_dual *d = net->dual;
    double excess = fl_net_shrink(net, j, d->slopes[j] + share * d->slope_steps[j]);
    return excess == 0 ? 0 : excess / ridge_of(net, j);
}

/* The derivative of the dual along the step, so far along it. */
static double rise_at(const fl_net *net, double share) {
    const struct fl_dual *d = net->dual;
    double rise = 0;
    for (size_t i = 0; i < net->problem->x.rows; i++)
        rise += d->step[i] * (d->residuals[i] + share * d->step[i] - net->problem->y[i]);
    for (size_t j = 0; j < net->problem->size; j++) {
        double coefficient = coefficient_at(net, j, share);
        if (coefficient != 0)
            rise += d->slope_steps[j] * coefficient;
    }
    return rise;
}

/* Bisects until the derivative is a small share of what it was at the start. */
static double step_length(const fl_net *net) {
    double enough = 0.01 * fabs(rise_at(net, 0)), low = 0, high = 1, share = 1;
    for (int i = 0; i < MOST_HALVINGS; i++) {
        double rise = rise_at(net, share);
        if (fabs(rise) <= enough || (i == 0 && rise < 0))
            break;
        *(rise > 0 ? &high : &low) = share;
        share = (low + high) / 2;
    }
    return share;
}

/* Sets the point, and leaves in `step` the dual's gradient, negated. Returns its norm. */
static double find_gradient(const fl_net *net) {
    const struct fl_dual *d = net->dual;
    size_t rows = net->problem->x.rows;
    for (size_t j = 0; j < net->problem->size; j++)
        net->point[j] = coefficient_at(net, j, 0);
    fl_problem_residuals(net->problem, net->engine, net->point, d->step);
    fl_add_scaled(d->step, d->step, -1, d->residuals, rows);
    return sqrt(fl_dot(d->step, d->step, rows));
}

static void take_step(const fl_net *net) {
    const struct fl_dual *d = net->dual;
    const fl_matrix *x = &net->problem->x;
    fl_updatable_cholesky_solve(&d->factor, d->step);
    fl_scale(d->step, net->l2, x->rows);
    for (size_t j = 0; j < x->columns; j++)
        d->slope_steps[j] = net->engine->dense->dot(fl_matrix_column(x, j), d->step, x->rows);
    double share = step_length(net);
    fl_add_scaled(d->residuals, d->residuals, share, d->step, x->rows);
    fl_add_scaled(d->slopes, d->slopes, share, d->slope_steps, x->columns);
}

static fitline_status take_steps(fl_net *net, double end_gradient, fitline_error *error) {
    double former = INFINITY;
    for (int steps = 0; steps < MOST_STEPS; steps++, net->iterations++) {
        double gradient_norm = find_gradient(net);
        bool has_changed = update_kernel(net);
        if (gradient_norm <= end_gradient * sqrt(net->problem->squares) ||
            (!has_changed && !(gradient_norm < former / 2)))
            break;
        if (has_changed || steps == 0)
            factor_hessian(net);
        take_step(net);
        former = gradient_norm;
    }
    return fl_net_evaluate(net, error);
}

static double excess_ridge(const fl_net *net, size_t j) {
    return net->problem->norms[j] > 0 ? ridge_of(net, j) - fl_net_l2(net, j) : 0;
}

/* Centres the excess ridges on the point, and returns the longest move from the former centres. The slopes
 * are summed afresh, since their updates leave errors in proportion to the first and far larger residuals. */
static double recentre(const fl_net *net) {
    const struct fl_dual *d = net->dual;
    const fl_matrix *x = &net->problem->x;
    double move = 0;
    for (size_t j = 0; j < x->columns; j++) {
        if (excess_ridge(net, j) > 0)
            move = fl_larger(move, fabs(net->point[j] - d->centres[j]));
        d->centres[j] = net->point[j];
        d->slopes[j] = net->engine->dense->dot(fl_matrix_column(x, j), d->residuals, x->rows) +
                       excess_ridge(net, j) * net->point[j];
    }
    return move;
}

fitline_status fl_net_solve_dual(fl_net *net, fitline_error *error) {
    if (!net->dual)
        FL_TRY(create_dual(net, error));
    bool has_excess = false;
    for (size_t j = 0; j < net->problem->size; j++)
        has_excess |= excess_ridge(net, j) > 0;
    if (!has_excess)
        return take_steps(net, END_GRADIENT, error);
    recentre(net);
    double former = INFINITY;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        FL_TRY(take_steps(net, PROXIMAL_END_GRADIENT, error));
        double move = recentre(net);
        if (round > 0 &&
            (move <= END_GRADIENT * fl_largest(net->point, net->problem->size) || !(move < former)))
            break;
        former = round > 0 ? move : INFINITY;
    }
    return FITLINE_OK;
}
