/* Newton's step under a penalty with a kink is a weighted lasso, which the solvers of squared error take. */
#include "estimators/arrays/losses/solver.h"
#include "estimators/penalty/net.h"
#include "linalg/cholesky.h"

/* The most that one row may ask its predictor to move, which keeps the working response in bounds. */
static const double LONGEST_MOVE = 1e3;
enum { SPARSE_SWEEPS = 48 }; /* the next step goes on from where they end */

/* With H the information, it is b'Hb / 2 - (gradient + H point)'b, scaled to a diagonal of ones. */
static fitline_status build_problem(fl_arena *arena, const fl_loss_solver *s, fl_problem *problem,
                                    fitline_error *error) {
    size_t size = s->loss->size, stride = s->factor.stride;
    *problem = fl_problem_create(arena, &(fl_problem_source){.size = size});
    problem->unit = 1;
    problem->stride = fl_matrix_stride(size);
    problem->gram = fl_dd_array_create(arena, size * problem->stride);
    double *scales = fl_vector(arena, size);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j < size; j++) {
        double deviation = problem->deviations[j] = sqrt(s->factor.lower[j * (stride + 1)]);
        scales[j] = deviation > 0 ? 1 / deviation : 0;
        problem->norms[j] = deviation > 0;
        problem->penalty_factors[j] = fl_is_intercept(s->loss, j) ? 0 : scales[j];
        s->trial[j] = s->point[j] * deviation;
    }
    for (size_t i = 0; i < size; i++)
        for (size_t j = i; j < size; j++)
            problem->gram.hi[i * problem->stride + j] =
                s->factor.lower[i * stride + j] * scales[i] * scales[j];
    fl_square_mirror(problem->gram.hi, size, problem->stride);
    for (size_t j = 0; j < size; j++)
        problem->linear_term.hi[j] =
            s->gradient[j] * scales[j] +
            s->factor.dense->dot(problem->gram.hi + j * problem->stride, s->trial, size);
    problem->squares = s->totals[FL_LOSS_DEVIANCE];
    return FITLINE_OK;
}

static fitline_status solve_problem(fl_arena *arena, fl_loss_solver *s, fitline_error *error) {
    fl_problem problem;
    fl_net net;
    FL_TRY(build_problem(arena, s, &problem, error));
    FL_TRY(fl_net_create(arena, s->loss->op.engine, &problem, 1, &net, error));
    fl_net_start_from(&net, s->point);
    FL_TRY(fl_net_solve(&net, s->l1, false, error));
    for (size_t j = 0; j < problem.size; j++)
        s->step[j] = (net.point[j] == 0 ? 0 : net.point[j] / problem.deviations[j]) - s->point[j];
    return FITLINE_OK;
}

fitline_status fl_lasso_step_by_matrix(fl_loss_solver *s, fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = solve_problem(&arena, s, error);
    fl_arena_free(&arena);
    return status;
}

typedef struct {
    double *weights, *response;
    double *moves; /* each row's mean, under its probabilities, of the moves of the classes so far */
} working_rows;

static void find_working_rows(const fl_array_loss *l, size_t output, const working_rows *rows) {
    for (size_t i = 0, at = output * l->stride; i < l->op.x.rows; i++, at++) {
        double information = l->curvatures[at], score = l->scores[at];
        if (l->kind == FL_MULTINOMIAL_LOSS) {
            double share = fl_loss_weight(l, i) * l->curvatures[at];
            information = share * (1 - l->curvatures[at]);
            score += share > 0 ? share * rows->moves[i] : 0;
        }
        rows->weights[i] = fl_larger(information, fabs(score) / LONGEST_MOVE);
        rows->response[i] = rows->weights[i] > 0 ? l->predictors[at] + score / rows->weights[i] : 0;
    }
}

static fitline_status take_solution(const fl_loss_solver *s, size_t output, const fitline_linear *fit,
                                    const working_rows *rows, fitline_error *error) {
    const fl_array_loss *l = s->loss;
    size_t columns = l->terms - 1, first = output * l->terms;
    fl_add_scaled(s->step + first, fit->coefficients, -1, s->point + first, columns);
    s->step[first + columns] = fit->intercepts[0] +
                               l->op.engine->dense->dot(l->centres, fit->coefficients, columns) -
                               s->point[first + columns];
    if (output + 1 == l->outputs)
        return FITLINE_OK;
    FL_TRY(fitline_linear_predict(fit, &l->op.x, &l->op.engine->run, FITLINE_DOUBLE, rows->response, error));
    for (size_t i = 0, at = output * l->stride; i < l->op.x.rows; i++, at++)
        rows->moves[i] += l->curvatures[at] * (rows->response[i] - l->predictors[at]);
    return FITLINE_OK;
}

/* The outputs take one turn each at the quadratic model. */
static fitline_status solve_outputs(fl_arena *arena, fl_loss_solver *s, fitline_error *error) {
    const fl_array_loss *l = s->loss;
    const fitline_array *x = &l->op.x;
    working_rows rows = {fl_vector(arena, x->rows), fl_vector(arena, x->rows), fl_vector(arena, x->rows)};
    FL_TRY(fl_arena_status(arena, error));
    if (fl_is_sparse(x) && !fl_is_sparse(&s->columns))
        FL_TRY(fl_sparse_orient(s->arena, x, true, &s->columns, error));
    fitline_linear_data data = {
        .x = fl_is_sparse(x) ? s->columns : *x,
        .y = {.values = rows.response, .rows = x->rows, .columns = 1, .row_stride = 1},
        .weights = rows.weights,
        .no_intercept = !l->has_intercept,
        .run = l->op.engine->run};
    double alpha = s->l1 + s->l2, l1_ratio = s->l1 / alpha;
    for (size_t k = 0; k < l->outputs; k++) {
        fitline_linear_options options = {.alphas = &alpha,
                                          .alpha_count = 1,
                                          .l1_ratios = &l1_ratio,
                                          .l1_ratio_count = 1,
                                          .most_steps = fl_is_sparse(x) ? SPARSE_SWEEPS : 0,
                                          .sums_errors = true,
                                          .start = s->point + k * l->terms};
        find_working_rows(l, k, &rows);
        fitline_linear *fit;
        FL_TRY(fitline_linear_fit(&data, &options, &fit, error));
        fitline_status status = take_solution(s, k, fit, &rows, error);
        fitline_linear_destroy(fit);
        FL_TRY(status);
    }
    return FITLINE_OK;
}

fitline_status fl_lasso_step_by_outputs(fl_loss_solver *s, fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = solve_outputs(&arena, s, error);
    fl_arena_free(&arena);
    return status;
}
