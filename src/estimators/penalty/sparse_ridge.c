/* Least squares and ridges on a sparse matrix, by conjugate gradients. They are started again from the true
 * slopes until the duality gap proves the point, or no longer falls. */
#include "estimators/penalty/net.h"
#include "estimators/penalty/operator_problem.h"
#include "linalg/conjugate_gradients_single.h"
#include "linalg/order.h"

enum { MOST_STEPS = 20000, FEWEST_UNSCALED_COLUMNS_PER_ROW = 2 };
static const double MARGIN = 0.25; /* the recurrence drifts from the true slopes, and so aims lower */

typedef struct {
    const fl_net *net;
    double *preconditioner, *ridges;
    double gap; /* to stop at */
} ridge_system;

static fitline_status multiply(void *context, const double *vector, double *out, fitline_error *error) {
    const ridge_system *s = context;
    FL_TRY(fl_operator_gram_times(s->net->problem, vector, out, error));
    for (size_t j = 0; j < s->net->problem->size; j++)
        out[j] += s->ridges[j] * vector[j];
    return FITLINE_OK;
}

static void precondition(void *context, const double *residual, double *out) {
    const ridge_system *s = context;
    for (size_t j = 0; j < s->net->problem->size; j++)
        out[j] = s->preconditioner[j] * residual[j];
}

/* The gap of fl_net_gap, from the recurrence's residual. With no ridge, any excess makes it infinite. */
static bool is_solved(void *context, const double *residual, double squares) {
    (void)squares;
    const ridge_system *s = context;
    const fl_problem *problem = s->net->problem;
    double gap = 0, enough = MARGIN * s->gap * problem->squares;
    for (size_t j = 0; j < problem->size && gap <= enough; j++) {
        double excess = fabs(residual[j]) - MARGIN * s->net->noise * problem->sizes[j];
        gap += excess > 0 ? excess * excess / s->ridges[j] : 0;
    }
    return gap <= enough;
}

/* Under a ridge it is the diagonal. With none it undoes the scaling, which keeps every step among the
 * combinations of rows, and so ends on the shortest solution. Those steps also meet only the eigenvalues of
 * XX', so with many more columns than rows, a ridge too scales only the columns that stand above them. */
static void choose_preconditioner(const ridge_system *s, double *scratch) {
    const fl_problem *problem = s->net->problem;
    size_t size = problem->size;
    double largest = fl_largest(problem->deviations, size), least = 0, *diagonal = s->preconditioner;
    double columns_per_row = (double)size / (double)problem->implicit->op.x.rows;
    for (size_t j = 0; j < size; j++) {
        s->ridges[j] = fl_net_l2(s->net, j);
        diagonal[j] = (pow(problem->norms[j], 2) + s->ridges[j]) * pow(problem->deviations[j] / largest, 2);
    }
    if (columns_per_row > FEWEST_UNSCALED_COLUMNS_PER_ROW)
        least = columns_per_row * fl_quantile_of(diagonal, size, false, 0.5, scratch);
    for (size_t j = 0; j < size; j++) {
        double unscaled = problem->norms[j] > 0 ? pow(problem->deviations[j] / largest, 2) : 0;
        if (s->net->l2 == 0 || problem->norms[j] == 0)
            s->preconditioner[j] = unscaled;
        else
            s->preconditioner[j] =
                diagonal[j] < least ? unscaled / least : 1 / (pow(problem->norms[j], 2) + s->ridges[j]);
    }
}

static fitline_status iterate(fl_net *net, fl_arena *arena, double enough, fitline_error *error) {
    size_t size = net->problem->size,
           left = net->problem->most_rounds ? net->problem->most_rounds : MOST_STEPS;
    ridge_system s = {net, fl_vector(arena, size), fl_vector(arena, size), enough};
    fl_cg cg = {.engine = net->engine,
                .size = size,
                .context = &s,
                .multiply = multiply,
                .precondition = precondition,
                .is_solved = is_solved,
                .scratch = fl_vector(arena, FL_CG_VECTORS * size)};
    FL_TRY(fl_arena_status(arena, error));
    choose_preconditioner(&s, cg.scratch);
    if (net->l2 == 0)
        fl_clear(net->point, size);
    for (double former = INFINITY;;) {
        FL_TRY(fl_net_evaluate(net, error));
        double worst = fl_net_worst_excess(net);
        if (fl_net_gap(net) <= enough || left == 0 || !(worst < former / 2))
            return FITLINE_OK;
        former = worst;
        for (size_t j = 0; j < size; j++)
            net->slopes.hi[j] = fl_net_imbalance(net, j, 0);
        cg.most_steps = left;
        FL_TRY(fl_cg_solve(&cg, net->slopes.hi, net->point, error));
        left -= cg.steps;
        net->iterations += (int64_t)cg.steps;
    }
}

fitline_status fl_net_solve_sparse_ridge(fl_net *net, double enough, fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = iterate(net, &arena, enough, error);
    fl_arena_free(&arena);
    return status;
}
