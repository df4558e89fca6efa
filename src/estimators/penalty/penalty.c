/* Penalised models, from moments or, with more columns than rows, from the rows. */
#include "estimators/penalty/penalty.h"

#include <inttypes.h>

#include "base/digits.h"
#include "estimators/penalty/from_design.h"
#include "estimators/penalty/path.h"
#include "inference/summarize.h"
#include "moments/precision.h"

enum { USUAL_FOLDS = 10 };

static fitline_status check(const fl_estimator *estimator, fitline_method_options *o, fitline_error *error) {
    if (o->l1_ratio != 0 && estimator != &fl_elastic_net)
        return fl_fail(error, FITLINE_BAD_CALL, "only the elastic net has an l1 ratio");
    if (!(o->l1_ratio >= 0 && o->l1_ratio <= 1))
        return fl_fail(error, FITLINE_BAD_CALL, "the l1 ratio is %s; it must lie between 0 and 1",
                       fl_show_number(o->l1_ratio, 0).text);
    if (o->l1_ratio == 0 && estimator != &fl_ridge)
        o->l1_ratio = estimator == &fl_lasso ? 1 : 0.5;
    if (o->fixed_lambda && !(o->lambda >= 0 && o->lambda < INFINITY))
        return fl_fail(error, FITLINE_BAD_CALL, "lambda is %s; it must be finite, and 0 or more",
                       fl_show_number(o->lambda, 0).text);
    if (o->fixed_lambda && (o->folds || o->fold_column || o->one_se))
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "folds and the one-standard-error rule choose lambda, so they do not go with a fixed one");
    if (o->folds && o->fold_column)
        return fl_fail(error, FITLINE_BAD_CALL, "give a number of folds or a column of them, not both");
    if (o->folds < 0 || o->folds == 1 || o->folds > FL_MAX_FOLDS)
        return fl_fail(error, FITLINE_BAD_CALL, "there must be from 2 to %d folds", FL_MAX_FOLDS);
    if (!o->fixed_lambda && !o->fold_column && !o->folds)
        o->folds = USUAL_FOLDS;
    return FITLINE_OK;
}

typedef struct {
    const fl_fit_request *request;
    const fl_bound_moments *moments; /* NULL if the request has data */
    fl_engine engine;
    fitline_model *model;
} penalized_fit;

static fitline_status find_problems(const penalized_fit *f, bool may_round, fl_design_problems *problems,
                                    fitline_error *error) {
    if (f->moments)
        return fl_problems_of_moments(problems, f->moments, error);
    const fitline_method_options *options = &f->request->options->method;
    fl_moments_request request = {
        .wanted = f->request->spec,
        .data = f->request->data,
        .run = &f->engine.run,
        .may_round = may_round,
        .plan = {.count = (size_t)options->folds, .seed = options->seed, .column = options->fold_column}};
    FL_TRY(fl_problems_of_table(problems, request, error));
    if (fl_has_folds(&request.plan) && problems->source->fold_count < 2)
        return fl_fail(error, FITLINE_BAD_DATA, "cross-validation needs rows in two folds or more");
    return FITLINE_OK;
}

static fitline_status fit_model(penalized_fit *f, fl_arena *arena, bool may_round, bool *needs_exact_sums,
                                fitline_error *error) {
    const fitline_method_options *options = &f->request->options->method;
    fitline_model *model = f->model;
    fl_design_problems problems = {
        .arena = arena, .engine = &f->engine, .is_standardized = !options->no_standardize, .model = model};
    FL_TRY(find_problems(f, may_round, &problems, error));
    model->spec = fl_spec_copy(&model->arena, &problems.design.schema->spec);
    FL_TRY(fl_solution_init(&model->arena, &problems.design, &model->solution, error));
    fl_model_begin_estimates(model);
    fl_path_job job = {.source = problems.source, .engine = &f->engine, .options = options, .model = model};
    for (size_t r = 0; r < model->solution.response_count && !job.needs_exact_sums; r++)
        FL_TRY(fl_fit_path(&job, r, error));
    *needs_exact_sums = job.needs_exact_sums;
    return FITLINE_OK;
}

static fitline_status attempt(void *context, bool may_round, bool *needs_exact_sums, fitline_error *error) {
    penalized_fit *f = context;
    fitline_model_destroy(f->model);
    f->model = fl_model_create(f->request->estimator, f->request->options->level);
    if (!f->model)
        return fl_no_memory(error);
    fl_arena arena = {0};
    fitline_status status = fit_model(f, &arena, may_round, needs_exact_sums, error);
    fl_arena_free(&arena);
    return status;
}

static fitline_status fit_precisely(penalized_fit *f, fitline_model **out, fitline_error *error) {
    FL_TRY(fl_engine_create(&f->request->options->run, &f->engine, error));
    fitline_status status = fl_fit_precisely(attempt, f, error);
    return fl_owner_hand_over(status, f->model, out);
}

static fitline_status fit(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    return fit_precisely(&(penalized_fit){.request = request}, out, error);
}

static fitline_status fit_moments(const fl_fit_request *request, const fl_bound_moments *moments,
                                  fitline_model **out, fitline_error *error) {
    if (!request->options->method.fixed_lambda)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "cross-validation holds rows out, and moments keep none apart; give lambda a value");
    if (moments->schema.keys[FL_ABSORBED_KEY].label)
        FL_TRY(fl_estimator_require(request->estimator, FL_ABSORBING, error));
    return fit_precisely(&(penalized_fit){.request = request, .moments = moments}, out, error);
}

static void summarize(const fl_solution *solution, fl_response_fit *fit, fitline_summary *summary) {
    (void)solution;
    summary->r_squared = fl_r_squared(fit);
}

static void describe(fl_text *out, const fl_solution *solution, const fitline_estimate *statistics) {
    fl_text_format(out, "Penalty     %s", statistics->method);
    fl_text_add_statistic(out, ", lambda ", statistics->lambda, "");
    if (strcmp(statistics->method, fl_elastic_net.name) == 0)
        fl_text_add_statistic(out, ", l1 ratio ", statistics->l1_ratio, "");
    fl_text_format(out, "; %" PRId64 " of %zu predictors are not 0\n", statistics->nonzero,
                   solution->column_count - solution->has_intercept);
    if (statistics->folds)
        fl_text_format(out, "Folds       %" PRId64, statistics->folds);
    fl_text_add_statistic(out, "; best lambda ", statistics->lambda_min, "");
    fl_text_add_statistic(out, ", largest within one standard error ", statistics->lambda_1se, "\n");
    for (size_t i = 0; i < statistics->path_count; i++)
        if (statistics->path[i].lambda == statistics->lambda) {
            fl_text_add_statistic(out, "CV error    ", statistics->path[i].cv_error,
                                  solution->family ? " (mean deviance)" : " (mean squared)");
            fl_text_add_statistic(out, ", standard error ", statistics->path[i].cv_std_error, "\n");
        }
}

#define PENALTY(own_name, own_title)                                                                         \
    {                                                                                                        \
        .name = (own_name), .title = (own_title),                                                            \
        .refusals = {[FL_STANDARD_ERRORS] = "the penalty biases the estimates by an unknown amount",         \
                     [FL_ANOVA] = "sums of squares add up only under least squares",                         \
                     [FL_DIAGNOSTICS] = "their distributions are those of least-squares residuals",          \
                     [FL_ABSORBING] = "the levels' effects would escape the penalty; add it as a term"},     \
        .check = check, .fit = fit, .fit_moments = fit_moments, .summarize = summarize, .describe = describe \
    }

const fl_estimator fl_ridge = PENALTY("ridge", "a ridge regression");
const fl_estimator fl_lasso = PENALTY("lasso", "a lasso");
const fl_estimator fl_elastic_net = PENALTY("elastic-net", "an elastic net");

const fl_estimator *fl_find_penalty(const char *name) {
    static const fl_estimator *const penalties[] = {&fl_ridge, &fl_lasso, &fl_elastic_net};
    for (size_t i = 0; name && i < FL_COUNT(penalties); i++)
        if (strcmp(name, penalties[i]->name) == 0)
            return penalties[i];
    return NULL;
}
