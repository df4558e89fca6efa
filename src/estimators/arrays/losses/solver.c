#include "estimators/arrays/losses/solver.h"

#include "linalg/conjugate_gradients_single.h"

enum { MOST_MATRIX_SIZE = 2048, MOST_CG_STEPS = 2000 };
enum { FEWEST_SAMPLED_ROWS = 8192, SAMPLED_ROWS_PER_TERM = 40, LEAST_SAMPLE_STEP = 3 };
/* A product waits on memory, and costs for each entry as much as so many of the matrix's multiplications. */
static const double DENSE_ENTRY_COST = 12, SPARSE_ENTRY_COST = 40, CALL_COST = 2e5;
/* In products: a matrix that is made at every step, and one that is made at all before iterating has failed.
 */
static const double CHEAP_MATRIX = 1, AFFORDABLE_MATRIX = 6, AFFORDABLE_LASSO_MATRIX = 200;
/* Added to the diagonal, as a share of it, so that dependent columns share their step. */
static const double DAMPING = 1e-11;
/* Conjugate gradients leave at most the first share of a step, and need not leave less than the second. */
static const double LOOSEST_FORCING = 0.1, TIGHTEST_FORCING = 1e-4;
/* Where classes are separated the information vanishes, and steps count against this share of the weight. */
static const double LEAST_INFORMATION = 1e-3;
static const double SHORT_LENGTH = 0.25; /* of a step that shows its sample to have been a poor one */

static void plan(fl_loss_solver *s) {
    const fl_array_loss *l = s->loss;
    const fitline_array *x = &l->op.x;
    size_t step = x->rows / fl_max(FEWEST_SAMPLED_ROWS, SAMPLED_ROWS_PER_TERM * l->terms);
    s->sample_step = step < LEAST_SAMPLE_STEP || fl_is_sparse(x) ? 1 : step;
    double rows = (double)x->rows, size = (double)l->size;
    double product = fl_is_sparse(x) ? SPARSE_ENTRY_COST * (double)(fl_entry_count(x) + x->rows)
                                     : DENSE_ENTRY_COST * rows * (double)l->terms;
    s->matrix_cost = (rows / (double)s->sample_step + size) * size * size / 2 /
                     (product * sqrt((double)l->outputs) + CALL_COST);
    if (l->size > MOST_MATRIX_SIZE)
        s->matrix_cost = INFINITY;
}

fitline_status fl_loss_solver_create(fl_arena *arena, fl_array_loss *loss, fl_loss_solver *s,
                                     fitline_error *error) {
    *s = (fl_loss_solver){.arena = arena,
                          .loss = loss,
                          .unit = 1,
                          .point = fl_vector(arena, loss->size),
                          .trial = fl_vector(arena, loss->size),
                          .step = fl_vector(arena, loss->size),
                          .gradient = fl_vector(arena, loss->size)};
    plan(s);
    return fl_arena_status(arena, error);
}

static fitline_status use_matrix(fl_loss_solver *s, fitline_error *error) {
    size_t size = s->loss->size;
    s->has_matrix = true;
    s->factor = fl_updatable_cholesky_create(s->arena, s->loss->op.engine, size);
    s->whitened_space.size = size;
    s->memory = fl_lbfgs_create(s->arena, &s->whitened_space, false);
    s->origin = fl_vector(s->arena, size);
    s->whitened = fl_vector(s->arena, size);
    s->former_whitened = fl_vector(s->arena, size);
    s->whitened_step = fl_vector(s->arena, size);
    return fl_arena_status(s->arena, error);
}

/* out += factor times the coefficients, but for the intercepts. */
static void add_slopes(const fl_array_loss *l, double *out, double factor, const double *point) {
    for (size_t at = 0; at < l->size; at += l->terms)
        l->op.engine->dense->add_scaled(out + at, factor, point + at, l->terms - 1);
}

static fitline_status try_step(void *context, double length, fl_effort effort, double *deviance,
                               fitline_error *error) {
    (void)effort;
    fl_loss_solver *s = context;
    const fl_array_loss *l = s->loss;
    fl_copy(s->trial, s->point, l->size);
    if (length > 0)
        fl_add_scaled(s->trial, s->point, length, s->step, l->size);
    FL_TRY(fl_loss_evaluate(l, s->trial, s->gradient, s->totals, error));
    *deviance = s->totals[FL_LOSS_DEVIANCE];
    for (size_t at = 0; at < l->size; at += l->terms) {
        *deviance +=
            s->l2 > 0 ? s->l2 * l->op.engine->dense->dot(s->trial + at, s->trial + at, l->terms - 1) : 0;
        for (size_t j = 0; s->l1 > 0 && j + 1 < l->terms; j++)
            *deviance += 2 * s->l1 * fabs(s->trial[at + j]);
    }
    if (!isfinite(l->op.engine->kernels->largest(s->gradient, l->size)) || isnan(*deviance))
        *deviance = INFINITY;
    return FITLINE_OK;
}

/* Leaves it in the factor's room. A sample that lacks a column, or has just misled, gives way to all rows. */
static fitline_status sum_information(fl_loss_solver *s, fl_newton *n, fitline_error *error) {
    const fl_array_loss *l = s->loss;
    double *matrix = s->factor.lower;
    size_t stride = s->factor.stride;
    bool is_sampled = n->effort == FL_SAMPLED_INFORMATION && !(n->length > 0 && n->length < SHORT_LENGTH);
    if (is_sampled)
        FL_TRY(fl_loss_information(l, s->sample_step, matrix, stride, error));
    for (size_t j = 0; is_sampled && j + 1 < l->terms; j++)
        is_sampled = matrix[j * (stride + 1)] > 0 || s->gradient[j] == 0;
    if (!is_sampled) {
        n->may_sample &= n->effort != FL_SAMPLED_INFORMATION;
        n->effort = FL_FULL_INFORMATION;
        FL_TRY(fl_loss_information(l, 1, matrix, stride, error));
    }
    for (size_t j = 0; j < l->size; j++) {
        double *diagonal = matrix + j * (stride + 1);
        *diagonal += DAMPING * *diagonal + (fl_is_intercept(l, j) ? 0 : s->l2);
        if (!isfinite(*diagonal))
            return fl_fail(error, FITLINE_BAD_DATA,
                           "the squares of X are too large for a double; rescale it");
    }
    return FITLINE_OK;
}

static fitline_status step_by_matrix(fl_loss_solver *s, fl_newton *n, fitline_error *error) {
    fl_updatable_cholesky *f = &s->factor;
    size_t size = s->loss->size;
    bool is_fresh = n->effort != FL_GRADIENT_ONLY;
    if (is_fresh)
        FL_TRY(sum_information(s, n, error));
    if (s->l1 > 0)
        return fl_lasso_step_by_matrix(s, error);
    if (is_fresh) {
        fl_updatable_cholesky_factor(f, f->lower, f->stride, size);
        s->memory.added = 0;
    }
    fl_copy(s->former_whitened, s->whitened, size);
    fl_copy(s->whitened, s->gradient, size);
    f->dense->solve_lower(f->lower, f->stride, size, s->whitened);
    if (!is_fresh) {
        /* The memory takes these gradients to point uphill, and so its directions are the steps negated. */
        fl_scale(s->whitened_step, -n->length, size);
        fl_lbfgs_update(&s->memory, &(fl_state){.point = s->origin, .gradient = s->whitened},
                        &(fl_state){.point = s->whitened_step, .gradient = s->former_whitened}, 0);
    }
    fl_lbfgs_direction(&s->memory, s->whitened, s->whitened_step);
    fl_add_scaled(s->step, s->origin, -1, s->whitened_step, size);
    f->dense->solve_upper(f->lower, f->stride, size, s->step);
    return FITLINE_OK;
}

typedef struct {
    const fl_loss_solver *solver;
    double unit;   /* as Newton's */
    double enough; /* of the residual's squares; 0 until the first are known */
} newton_system;

static fitline_status multiply(void *context, const double *vector, double *out, fitline_error *error) {
    const fl_loss_solver *s = ((const newton_system *)context)->solver;
    FL_TRY(fl_loss_multiply(s->loss, vector, out, error));
    add_slopes(s->loss, out, s->l2, vector);
    return FITLINE_OK;
}

static void precondition(void *context, const double *residual, double *out) {
    const fl_loss_solver *s = ((const newton_system *)context)->solver;
    for (size_t at = 0; at < s->loss->size; at += s->loss->terms)
        for (size_t j = 0; j < s->loss->terms; j++)
            out[at + j] = s->preconditioner[j] * residual[at + j];
}

/* A step need be no more exact than the quadratic model is, nor than the tolerance asks. */
static bool is_solved(void *context, const double *residual, double squares) {
    (void)residual;
    newton_system *system = context;
    if (system->enough == 0) {
        double size = sqrt(squares / system->unit),
               wanted = LOOSEST_FORCING * system->solver->tolerance / size;
        double forcing = fmin(fmax(fmax(sqrt(size), wanted), TIGHTEST_FORCING), LOOSEST_FORCING);
        system->enough = forcing * forcing * squares;
    }
    return squares <= system->enough;
}

/* The preconditioner is the diagonal that the information would have if every row had the same. */
static fitline_status step_by_products(fl_loss_solver *s, const fl_newton *n, bool *is_slow,
                                       fitline_error *error) {
    const fl_array_loss *l = s->loss;
    if (!s->scratch) {
        s->preconditioner = fl_vector(s->arena, l->terms);
        s->scratch = fl_vector(s->arena, FL_CG_VECTORS * l->size);
        FL_TRY(fl_arena_status(s->arena, error));
    }
    FL_TRY(fl_loss_find_deviations(s->arena, s->loss, error));
    for (size_t j = 0; j < l->terms; j++) {
        double diagonal = s->totals[FL_LOSS_INFORMATION];
        if (!fl_is_intercept(l, j))
            diagonal = l->deviations[j] > 0 ? diagonal * l->deviations[j] * l->deviations[j] + s->l2 : s->l2;
        s->preconditioner[j] = diagonal > 0 ? 1 / diagonal : 0;
    }
    fl_cg cg = {.engine = l->op.engine,
                .size = l->size,
                .most_steps = (size_t)fmin(s->matrix_cost + 1, MOST_CG_STEPS),
                .context = &(newton_system){s, n->unit, 0},
                .multiply = multiply,
                .precondition = precondition,
                .is_solved = is_solved,
                .scratch = s->scratch};
    fl_clear(s->step, l->size);
    fl_copy(s->trial, s->gradient, l->size);
    FL_TRY(fl_cg_solve(&cg, s->trial, s->step, error));
    *is_slow = (double)cg.steps >= s->matrix_cost;
    return FITLINE_OK;
}

/* What the step gains by the linear part of the model. A kink's part is found term by term, as it cancels. */
static double find_decrement(const fl_loss_solver *s) {
    if (s->l1 == 0)
        return s->loss->op.engine->dense->dot(s->gradient, s->step, s->loss->size);
    double sum = 0;
    for (size_t j = 0; j < s->loss->size; j++) {
        double b = s->point[j], step = s->step[j], l1 = fl_is_intercept(s->loss, j) ? 0 : s->l1;
        sum += b * (b + step) > 0 ? (s->gradient[j] - copysign(l1, b)) * step
                                  : s->gradient[j] * step - l1 * (fabs(b + step) - fabs(b));
    }
    return sum;
}

static fitline_status accept(void *context, fl_newton *n, fitline_error *error) {
    fl_loss_solver *s = context;
    const fl_array_loss *l = s->loss;
    fl_copy(s->point, s->trial, l->size);
    add_slopes(l, s->gradient, -s->l2, s->point);
    double least =
        l->kind != FL_HUBER_LOSS && l->distribution == FL_BINOMIAL ? LEAST_INFORMATION * l->weight : 0;
    n->unit = fmax(s->totals[FL_LOSS_INFORMATION], least) * s->unit * s->unit;
    if (!s->has_matrix) {
        bool is_slow = false;
        n->effort = FL_FULL_INFORMATION;
        FL_TRY(s->l1 > 0 ? fl_lasso_step_by_outputs(s, error) : step_by_products(s, n, &is_slow, error));
        if (is_slow) {
            FL_TRY(use_matrix(s, error));
            n->may_sample = s->sample_step > 1;
            n->effort = n->may_sample ? FL_SAMPLED_INFORMATION : FL_FULL_INFORMATION;
        }
    }
    if (s->has_matrix)
        FL_TRY(step_by_matrix(s, n, error));
    n->decrement = find_decrement(s);
    return FITLINE_OK;
}

fitline_status fl_loss_solver_run(fl_loss_solver *s, fitline_error *error) {
    /* A lasso of one output is as well solved from its rows, but outputs that take turns converge slowly. */
    bool has_coupled_kinks = s->l1 > 0 && s->loss->outputs > 1;
    if (!s->has_matrix && s->matrix_cost <= (has_coupled_kinks ? AFFORDABLE_LASSO_MATRIX : AFFORDABLE_MATRIX))
        FL_TRY(use_matrix(s, error));
    fl_newton n = {.context = s,
                   .try_step = try_step,
                   .accept = accept,
                   .tolerance = s->tolerance,
                   .most_iterations = s->most_iterations,
                   .may_sample = s->has_matrix && s->sample_step > 1,
                   .is_cheap = s->matrix_cost * (double)s->sample_step <= CHEAP_MATRIX,
                   .only_approaches = true};
    FL_TRY(fl_newton_run(&n, error));
    if (!isfinite(n.deviance)) {
        FL_TRY(fl_array_survey(&s->loss->op.x, "X", NULL, error));
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the loss at the start is too large for a double; rescale the data");
    }
    s->iterations = n.iterations;
    s->converged = n.verdict == FL_FINITE || n.size <= n.tolerance;
    if (s->converged)
        fl_add_scaled(s->point, s->point, 1, s->step, s->loss->size);
    return FITLINE_OK;
}
