#include "estimators/glm/penalized.h"

#include "estimators/glm/proximal.h"
#include "estimators/glm/solution.h"
#include "estimators/penalty/path.h"
#include "estimators/penalty/validation.h"

typedef struct {
    fl_arena *arena;
    const fitline_method_options *options;
    fitline_model *model;
    fl_proximal *solver;
    double lambdas[FL_PATH_POINTS];
    size_t count;
    double *points;       /* for each lambda */
    fl_dd_array baseline; /* scratch */
    fl_validation validation;
    size_t folds; /* that have rows */
} path_fit;

/* Every class is penalised alike, and each is then reported against the baseline. Returns the slopes that are
 * not 0.
 */
static int64_t restate(const path_fit *f, const double *point, size_t response, fl_dd_array out) {
    const fl_solution *solution = &f->model->solution;
    bool has_baseline = fl_is_multinomial(solution->family);
    fl_proximal_restate(f->solver, point, response + has_baseline, out);
    if (has_baseline)
        fl_proximal_restate(f->solver, point, 0, f->baseline);
    int64_t nonzero = 0;
    for (size_t j = 0; j < solution->column_count; j++) {
        if (has_baseline)
            fl_dd_set(out, j, fl_dd_subtract(fl_dd_get(out, j), fl_dd_get(f->baseline, j)));
        nonzero += j >= solution->has_intercept && out.hi[j] != 0;
    }
    return nonzero;
}

static fitline_status follow_path(path_fit *f, fitline_error *error) {
    fl_proximal *p = f->solver;
    fl_validation *v = &f->validation;
    *v = (fl_validation){.count = f->count,
                         .errors = fl_vector(f->arena, p->folds * f->count),
                         .means = fl_vector(f->arena, f->count),
                         .std_errors = fl_vector(f->arena, f->count)};
    f->points = fl_vector(f->arena, f->count * p->size);
    FL_TRY(fl_arena_status(f->arena, error));
    for (size_t i = 0; i < f->count; i++) {
        FL_TRY(fl_proximal_solve(p, f->lambdas[i], false, error));
        fl_copy(f->points + i * p->size, p->copies->point, p->size);
        f->folds = 0;
        for (size_t copy = 1; copy <= p->folds; copy++)
            if (!isnan(p->copies[copy].held_out_deviance))
                v->errors[f->folds++ * f->count + i] = p->copies[copy].held_out_deviance;
    }
    if (f->folds > 0)
        fl_choose_lambda(v, f->folds);
    if (v->is_still_falling)
        fl_warn(&f->model->warnings, FL_STILL_FALLING);
    return FITLINE_OK;
}

static fitline_status keep_path(const path_fit *f, size_t response, fitline_error *error) {
    const fl_solution *solution = &f->model->solution;
    const fl_validation *v = &f->validation;
    fl_response_fit *fit = &solution->responses[response];
    size_t columns = solution->column_count, first = solution->has_intercept;
    fitline_path_point *path = FL_NEW(&f->model->arena, fitline_path_point, f->count);
    double *estimates = fl_vector(&f->model->arena, f->count * columns);
    double *deviations = fl_vector(&f->model->arena, columns);
    FL_TRY(fl_arena_status(&f->model->arena, error));
    for (size_t i = 0; i < f->count; i++, estimates += columns) {
        fl_dd_array row = {estimates, fit->coefficients.lo};
        path[i] = (fitline_path_point){f->lambdas[i], f->folds ? v->means[i] : NAN,
                                       f->folds ? v->std_errors[i] : NAN,
                                       restate(f, f->points + i * f->solver->size, response, row), estimates};
    }
    for (size_t j = first; j < columns; j++)
        deviations[j - first] = f->solver->copies->problem.deviations[j] / f->solver->likelihood.scales[j];
    fit->deviations = deviations;
    fit->statistics.path = path;
    fit->statistics.path_count = f->count;
    fit->statistics.folds = (int64_t)f->folds;
    fit->statistics.lambda_min = f->folds ? f->lambdas[v->best] : NAN;
    fit->statistics.lambda_1se = f->folds ? f->lambdas[v->simplest] : NAN;
    return FITLINE_OK;
}

static fitline_status fit_path(path_fit *f, fitline_error *error) {
    fl_proximal *p = f->solver;
    fl_solution *solution = &f->model->solution;
    bool has_path = !f->options->fixed_lambda || f->options->path;
    bool is_wide = (int64_t)solution->column_count > p->likelihood.source->rows;
    f->count = fl_plan_lambdas(&p->copies->problem, f->options, is_wide, f->lambdas);
    size_t chosen = f->count - 1;
    if (has_path)
        FL_TRY(follow_path(f, error));
    if (f->folds > 0) {
        chosen = f->options->one_se ? f->validation.simplest : f->validation.best;
        FL_TRY(fl_proximal_return_to(p, f->points + chosen * p->size, error));
    }
    FL_TRY(fl_proximal_solve(p, f->lambdas[chosen], true, error));
    fl_glm_sums sums;
    FL_TRY(fl_proximal_measure(f->arena, p, &sums, error));
    FL_TRY(fl_keep_statistics(&p->likelihood, &sums, f->model, error));
    for (size_t r = 0; r < solution->response_count; r++) {
        fl_response_fit *fit = &solution->responses[r];
        if (has_path)
            FL_TRY(keep_path(f, r, error));
        fit->statistics.nonzero = restate(f, p->copies->point, r, fit->coefficients);
        fit->statistics.lambda = f->lambdas[chosen];
        fit->statistics.l1_ratio = f->options->l1_ratio;
        fit->statistics.iterations = p->iterations;
        fit->statistics.converged = p->converged;
    }
    return FITLINE_OK;
}

fitline_status fl_fit_penalized_source(fl_arena *scratch, const fl_fit_request *request,
                                       fl_design_source *source, fitline_model *model, fitline_error *error) {
    const fitline_method_options *options = &request->options->method;
    fl_engine engine;
    fl_likelihood likelihood;
    FL_TRY(fl_engine_create(&request->options->run, &engine, error));
    FL_TRY(fl_likelihood_create(scratch, &source->source, &engine, source->family, model->solution.link,
                                false, &likelihood, error));
    source->reading.coded_keys |= options->fold_column ? 1u << FL_FOLD_KEY : 0;
    FL_TRY(fl_likelihood_survey(&likelihood, 1, error));
    if (options->fold_column)
        FL_TRY(fl_number_named_folds(scratch, source, error));
    likelihood.folds = (fl_fold_plan){.count = (size_t)options->folds, .seed = options->seed};
    path_fit f = {scratch, options, model, .baseline = fl_dd_array_create(scratch, likelihood.columns)};
    FL_TRY(fl_proximal_create(scratch, &likelihood, options->l1_ratio, !options->no_standardize,
                              likelihood.folds.count + source->source.named_folds, &f.solver, error));
    return fit_path(&f, error);
}
