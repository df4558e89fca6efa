#include "estimators/penalty/path.h"

#include "base/unicode.h"
#include "estimators/penalty/net.h"
#include "estimators/penalty/ridge_path.h"
#include "estimators/penalty/validation.h"

enum { PATH_POINTS = 100 };
/* The last lambda of a path as a share of the first, which for a lasso is the least that zeroes every term.
 */
static const double PATH_DEPTH = 1e-4, WIDE_PATH_DEPTH = 1e-2, RIDGE_PATH_DEPTH = 1e-8;
static const double RIDGE_START = 1e3;     /* times the largest variance */
static const double STILL_FALLING = 0.999; /* the last error of a path as a share of the one before */
/* With less of the response left over, rounded sums leave fewer than 11 digits of it. */
static const double LEAST_ROUNDED_ERROR = 1e-4;

typedef struct {
    fl_arena arena;
    fl_path_job *job;
    const fl_problem_source *source;
    size_t response;
    fl_problem problem; /* of all rows */
    double lambdas[PATH_POINTS];
    size_t count;
    double *errors; /* for each fold, one for each lambda */
    fl_response_fit *fit;
} path_fit;

static double first_lambda(const path_fit *f) {
    const fl_problem *problem = &f->problem;
    double ratio = f->job->options->l1_ratio, largest = 0;
    if (ratio > 0)
        largest = fl_problem_steepest(problem) / ratio;
    for (size_t j = 0; j < problem->size && ratio == 0; j++) {
        double norm = problem->norms[j] / problem->charges[j];
        largest = fmax(largest, RIDGE_START * norm * norm);
    }
    return largest > 0 ? fmin(largest, 0x1p1000) : 1;
}

static void plan_lambdas(path_fit *f) {
    const fitline_method_options *options = f->job->options;
    double depth = f->source->is_wide ? WIDE_PATH_DEPTH : PATH_DEPTH;
    double first = first_lambda(f), last = first * (options->l1_ratio > 0 ? depth : RIDGE_PATH_DEPTH);
    f->count = PATH_POINTS;
    if (options->fixed_lambda && options->lambda > 0)
        last = options->lambda;
    double span = log(last) - log(first);
    if (!(span < 0) || (options->fixed_lambda && !options->path))
        f->count = 1;
    for (size_t i = 0; i + 1 < f->count; i++)
        f->lambdas[i] = first * exp(span * (double)i / (double)(f->count - 1));
    f->lambdas[f->count - 1] = options->fixed_lambda ? options->lambda : last;
}

static fitline_status score_folds(path_fit *f, fitline_error *error) {
    f->errors = fl_vector(&f->arena, f->source->fold_count * f->count);
    FL_TRY(fl_arena_status(&f->arena, error));
    fl_validation validation = {.source = f->source,
                                .engine = f->job->engine,
                                .response = f->response,
                                .l1_ratio = f->job->options->l1_ratio,
                                .lambdas = f->lambdas,
                                .count = f->count,
                                .errors = f->errors};
    FL_TRY(fl_validate(&validation, error));
    f->fit->statistics.converged &= validation.gap <= FL_GAP_TOLERANCE;
    f->job->needs_exact_sums |= validation.is_doubtful;
    return FITLINE_OK;
}

/* Fills in the errors along the path, and returns the place of the lambda to use. */
static size_t choose_lambda(const path_fit *f, fitline_path_point *path) {
    size_t folds = f->source->fold_count, best = 0, simplest = 0;
    double means[PATH_POINTS] = {0}, errors[PATH_POINTS] = {0}, unit = f->problem.unit;
    for (size_t i = 0; i < f->count; i++) {
        for (size_t k = 0; k < folds; k++)
            means[i] += f->errors[k * f->count + i] / (double)folds;
        for (size_t k = 0; k < folds; k++)
            errors[i] = hypot(errors[i], f->errors[k * f->count + i] - means[i]);
        errors[i] /= sqrt((double)(folds * (folds - 1)));
        path[i].cv_error = means[i] * unit * unit;
        path[i].cv_std_error = errors[i] * unit * unit;
        best = means[i] < means[best] ? i : best;
    }
    while (means[simplest] > means[best] + errors[best])
        simplest++;
    fitline_estimate *statistics = &f->fit->statistics;
    statistics->folds = (int64_t)folds;
    statistics->lambda_min = f->lambdas[best];
    statistics->lambda_1se = f->lambdas[simplest];
    if (best + 1 == f->count && best > 0 && means[best] < STILL_FALLING * means[best - 1])
        fl_warn(&f->job->model->warnings,
                "the least lambda that was tried is the best; a smaller one may be better");
    return f->job->options->one_se ? simplest : best;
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
    f->fit->statistics.lambda = lambda;
    f->fit->statistics.nonzero = restate(f, net->point, fit->coefficients);
    bool is_doubtful = fl_net_is_delicate(net) || left < LEAST_ROUNDED_ERROR;
    f->job->needs_exact_sums |= is_doubtful && !source->is_exact;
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
        f->source->pose(f->source, &f->arena, f->job->engine, f->response, FL_NO_FOLD, &f->problem, error));
    plan_lambdas(f);
    statistics->l1_ratio = options->l1_ratio;
    if (options->fixed_lambda && !options->path)
        return follow_path(f, NULL, f->count - 1, error);
    fitline_path_point *path = FL_NEW(lasting, fitline_path_point, f->count);
    f->fit->deviations = fl_duplicate(lasting, f->problem.spreads, f->problem.size);
    FL_TRY(fl_arena_status(lasting, error));
    for (size_t i = 0; i < f->count; i++)
        path[i] = (fitline_path_point){.lambda = f->lambdas[i], .cv_error = NAN, .cv_std_error = NAN};
    statistics->path = path;
    statistics->path_count = f->count;
    if (options->fixed_lambda)
        return follow_path(f, path, f->count - 1, error);
    FL_TRY(score_folds(f, error));
    return follow_path(f, path, choose_lambda(f, path), error);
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
