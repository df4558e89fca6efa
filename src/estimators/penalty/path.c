#include "estimators/penalty/path.h"

#include "base/unicode.h"
#include "estimators/penalty/net.h"
#include "estimators/penalty/ridge_path.h"
#include "estimators/penalty/validation.h"
#include "moments/precision.h"

/* The last lambda of a path as a share of the first, which for a lasso is the least that zeroes every term.
 */
static const double PATH_DEPTH = 1e-4, WIDE_PATH_DEPTH = 1e-2, RIDGE_PATH_DEPTH = 1e-8;
static const double RIDGE_START = 1e3; /* times the largest variance */

typedef struct {
    fl_arena arena;
    fl_path_job *job;
    const fl_problem_source *source;
    size_t response;
    fl_problem problem; /* of all rows */
    double lambdas[FL_PATH_POINTS];
    size_t count;
    fl_response_fit *fit;
} path_fit;

static double first_lambda(const fl_problem *problem, double ratio) {
    double largest = 0;
    if (ratio > 0)
        largest = fl_problem_lambda_max(problem) / ratio;
    for (size_t j = 0; j < problem->size && ratio == 0; j++) {
        double norm = problem->norms[j] / problem->penalty_factors[j];
        largest = fmax(largest, RIDGE_START * norm * norm);
    }
    return largest > 0 ? fmin(largest, 0x1p1000) : 1;
}

size_t fl_plan_lambdas(const fl_problem *problem, const fitline_method_options *options, bool is_wide,
                       double lambdas[FL_PATH_POINTS]) {
    double depth = is_wide ? WIDE_PATH_DEPTH : PATH_DEPTH;
    double first = first_lambda(problem, options->l1_ratio),
           last = first * (options->l1_ratio > 0 ? depth : RIDGE_PATH_DEPTH);
    size_t count = FL_PATH_POINTS;
    if (options->fixed_lambda && options->lambda > 0)
        last = options->lambda;
    double span = log(last) - log(first);
    if (!(span < 0) || (options->fixed_lambda && !options->path))
        count = 1;
    fl_space_lambdas(first, span, count, lambdas);
    lambdas[count - 1] = options->fixed_lambda ? options->lambda : last;
    return count;
}

/* Fills in the errors along the path, and gives the place of the lambda to use. */
static fitline_status cross_validate(path_fit *f, fitline_path_point *path, size_t *chosen,
                                     fitline_error *error) {
    fl_validation v = {.source = f->source,
                       .engine = f->job->engine,
                       .response = f->response,
                       .l1_ratio = f->job->options->l1_ratio,
                       .lambdas = f->lambdas,
                       .count = f->count,
                       .whole = &f->problem};
    FL_TRY(fl_validate(&f->arena, &v, error));
    f->job->needs_exact_sums |= v.needs_exact_sums;
    for (size_t i = 0; i < f->count; i++) {
        path[i].cv_error = v.means[i];
        path[i].cv_std_error = v.std_errors[i];
    }
    fitline_estimate *statistics = &f->fit->statistics;
    statistics->converged &= v.gap <= FL_GAP_TOLERANCE;
    statistics->folds = (int64_t)f->source->fold_count;
    statistics->lambda_min = f->lambdas[v.best];
    statistics->lambda_1se = f->lambdas[v.simplest];
    if (v.is_still_falling)
        fl_warn(&f->job->model->warnings, FL_STILL_FALLING);
    *chosen = f->job->options->one_se ? v.simplest : v.best;
    return FITLINE_OK;
}

/* Into the user's units, the intercept first if there is one. `out.lo` may be NULL.
 * Returns how many predictors have a coefficient. */
static int64_t restate(const path_fit *f, const double *point, fl_dd_array out) {
    const fl_problem *problem = &f->problem;
    fl_dd intercept = fl_problem_restate(problem, point, out.hi + f->source->has_intercept);
    int64_t nonzero = 0;
    for (size_t j = 0; j < problem->size; j++)
        nonzero += point[j] != 0;
    if (f->source->has_intercept)
        out.hi[0] = intercept.hi;
    if (f->source->has_intercept && out.lo)
        out.lo[0] = intercept.lo;
    return nonzero;
}

static fitline_status keep_solution(path_fit *f, const fl_net *net, double lambda, fitline_error *error) {
    const fl_problem_source *source = f->source;
    const fl_solution *solution = &f->job->model->solution;
    fl_response_fit *fit = f->fit;
    double *scratch = fl_vector(&f->arena, source->scratch_size);
    FL_TRY(fl_arena_status(&f->arena, error));
    double left =
        source->mean_error(source, f->job->engine, f->response, FL_NO_FOLD, &f->problem, net->point, scratch);
    fit->residual_norm = sqrt(left) * f->problem.unit * source->weight_root;
    fit->total_norm = sqrt(f->problem.squares) * f->problem.unit * source->weight_root;
    fit->statistics.lambda = lambda;
    fit->statistics.nonzero = restate(f, net->point, fit->coefficients);
    bool is_short_of_digits =
        fl_net_needs_exact_sums(net) || !(source->keeps_rows || fl_keeps_digits(1, left, FL_FIT_DIGITS));
    f->job->needs_exact_sums |= is_short_of_digits && !source->is_exact;
    return fl_check_coefficients(solution, f->response, error);
}

static fitline_status follow_path(path_fit *f, fitline_path_point *path, size_t chosen,
                                  fitline_error *error) {
    fitline_estimate *statistics = &f->fit->statistics;
    fitline_model *model = f->job->model;
    size_t columns = model->solution.column_count;
    double *estimates = path ? fl_vector(&model->arena, f->count * columns) : NULL, gap = 0;
    FL_TRY(fl_arena_status(&model->arena, error));
    fl_net net;
    fl_ridge_path ridge = {0};
    FL_TRY(fl_net_create(&f->arena, f->job->engine, &f->problem, statistics->l1_ratio, &net, error));
    if (fl_suits_ridge_path(&f->problem, statistics->l1_ratio, f->lambdas, f->count))
        FL_TRY(fl_ridge_path_create(&f->arena, f->job->engine, &f->problem, &ridge, error));
    for (size_t i = 0; i < f->count; i++) {
        if (ridge.kernel && i != chosen)
            fl_ridge_path_point(&ridge, f->lambdas[i], net.point);
        else
            FL_TRY((i == 0 ? fl_net_reach : fl_net_solve)(&net, f->lambdas[i], i == chosen, error));
        gap = fl_worse_gap(gap, net.gap);
        if (i == chosen) {
            FL_TRY(keep_solution(f, &net, f->lambdas[i], error));
            statistics->duality_gap = net.gap;
        }
        if (path) {
            path[i].estimates = estimates + i * columns;
            path[i].nonzero = restate(f, net.point, (fl_dd_array){estimates + i * columns, NULL});
        }
    }
    statistics->iterations = net.iterations;
    statistics->converged &= gap <= FL_GAP_TOLERANCE;
    return FITLINE_OK;
}

static fitline_status fit_response(path_fit *f, fitline_error *error) {
    const fitline_method_options *options = f->job->options;
    fl_arena *lasting = &f->job->model->arena;
    fitline_estimate *statistics = &f->fit->statistics;
    FL_TRY(
        f->source->build(f->source, &f->arena, f->job->engine, f->response, FL_NO_FOLD, &f->problem, error));
    f->count = fl_plan_lambdas(&f->problem, options, f->source->is_wide, f->lambdas);
    statistics->l1_ratio = options->l1_ratio;
    if (options->fixed_lambda && !options->path)
        return follow_path(f, NULL, f->count - 1, error);
    fitline_path_point *path = FL_NEW(lasting, fitline_path_point, f->count);
    f->fit->deviations = fl_duplicate(lasting, f->problem.deviations, f->problem.size);
    FL_TRY(fl_arena_status(lasting, error));
    for (size_t i = 0; i < f->count; i++)
        path[i] = (fitline_path_point){.lambda = f->lambdas[i], .cv_error = NAN, .cv_std_error = NAN};
    statistics->path = path;
    statistics->path_count = f->count;
    size_t chosen = f->count - 1;
    if (!options->fixed_lambda)
        FL_TRY(cross_validate(f, path, &chosen, error));
    return follow_path(f, path, chosen, error);
}

fitline_status fl_fit_path(fl_path_job *job, size_t response, fitline_error *error) {
    path_fit f = {.job = job,
                  .source = job->source,
                  .response = response,
                  .fit = &job->model->solution.responses[response]};
    fitline_status status = fit_response(&f, error);
    fl_arena_free(&f.arena);
    return status;
}
