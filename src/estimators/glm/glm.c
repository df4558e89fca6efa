#include "estimators/glm/glm.h"

#include <inttypes.h>

#include "base/digits.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "estimators/glm/absorbed.h"
#include "estimators/glm/deviance_table.h"
#include "estimators/glm/penalized.h"
#include "estimators/glm/solution.h"
#include "estimators/penalty/penalty.h"

static fitline_status check(const fl_estimator *estimator, fitline_method_options *o, fitline_error *error) {
    (void)estimator;
    const fl_glm_family *family = fl_find_family(o->family);
    if (!family)
        return fl_fail(error, FITLINE_BAD_CALL, "there is no family '%s'",
                       fl_show(o->family ? o->family : "").text);
    fl_link link = family->link;
    if (o->link && !fl_find_link(o->link, &link))
        return fl_fail(error, FITLINE_BAD_CALL, "there is no link '%s'", fl_show(o->link).text);
    if (!fl_family_takes(family, link))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the %s family does not take the %s link; its usual one is %s", family->name,
                       fl_link_name(link), fl_link_name(family->link));
    o->family = family->name;
    o->link = fl_link_name(link);
    return FITLINE_OK;
}

static fitline_status maximize(fl_arena *scratch, const fl_fit_request *request,
                               const fl_likelihood *likelihood, fitline_model *model, fitline_error *error) {
    const fitline_inference_options *inference = &request->options->inference;
    fl_maximum *maximum;
    FL_TRY(fl_maximize(likelihood, NULL, &maximum, error));
    fl_arena_defer(scratch, fl_owner_destroy, maximum);
    FL_TRY(fl_arena_status(scratch, error));
    if (maximum->is_all_separated)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "complete separation: the terms predict the response perfectly in every row, so no estimate "
            "is finite; drop the terms that give it away, or use %s",
            FL_OPTION_AS(request->options->run.spelling, "penalty", "ridge"));
    FL_TRY(fl_keep_maximum(maximum, model, error));
    if (inference->anova)
        FL_TRY(fl_analyse_deviance(scratch, likelihood, maximum, inference->anova_type, model, error));
    return FITLINE_OK;
}

fitline_status fl_fit_glm_source(fl_arena *scratch, const fl_fit_request *request, fl_design_source *source,
                                 fitline_model *model, fitline_error *error) {
    if (request->estimator == &fl_penalized_glm)
        return fl_fit_penalized_source(scratch, request, source, model, error);
    fl_engine engine;
    fl_likelihood likelihood;
    FL_TRY(fl_engine_create(&request->options->run, &engine, error));
    FL_TRY(fl_likelihood_create(scratch, &source->source, &engine, source->family, model->solution.link, true,
                                &likelihood, error));
    FL_TRY(fl_likelihood_survey(&likelihood, fl_design_step(&likelihood), error));
    FL_TRY(maximize(scratch, request, &likelihood, model, error));
    model->data_warning_count = model->warnings.count;
    return FITLINE_OK;
}

static fitline_status fit(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    fitline_model *model = fl_model_create(request->estimator, request->options->level);
    if (!model)
        return fl_no_memory(error);
    if (request->outline.absorbs)
        return fl_owner_hand_over(fl_fit_absorbed_glm(request, model, error), model, out);
    fl_arena scratch = {0};
    fl_design_source source;
    fitline_status status = fl_design_source_create(&scratch, request, model, &source, error);
    if (status == FITLINE_OK)
        status = fl_fit_glm_source(&scratch, request, &source, model, error);
    fl_arena_free(&scratch);
    return fl_owner_hand_over(status, model, out);
}

static void summarize(const fl_solution *solution, fl_response_fit *fit, fitline_summary *summary) {
    (void)fit;
    double parameters = (double)solution->parameters + solution->family->estimates_dispersion;
    summary->rank = solution->parameters;
    if (summary->absorbed_count == 0)
        summary->df_residual = summary->n * (int64_t)solution->response_count - summary->rank;
    summary->log_likelihood = solution->log_likelihood;
    summary->aic = 2 * parameters - 2 * summary->log_likelihood;
    summary->bic = log((double)summary->n) * parameters - 2 * summary->log_likelihood;
}

static void describe(fl_text *out, const fl_solution *solution, const fitline_estimate *statistics) {
    const fl_level_list *classes = &solution->classes;
    fl_text_format(out, "Family      %s, %s link", solution->family->name, fl_link_name(solution->link));
    if (classes->count == 2)
        fl_text_format(out, "; \"%s\"", fl_show(classes->names[1]).text);
    if (classes->count > 0)
        fl_text_format(out, "%s against \"%s\"", classes->count > 2 ? "; each class" : "",
                       fl_show(classes->names[0]).text);
    fl_text_add(out, "\n");
    if (!statistics)
        return;
    if (statistics->n_separated > 0)
        fl_text_format(out, "Separated   %" PRId64 " more, predicted perfectly and left out\n",
                       statistics->n_separated);
    fl_text_add_statistic(out, "Deviance    ", statistics->deviance, "");
    fl_text_add_statistic(out, ", of the null model ", statistics->null_deviance, "");
    if (solution->family->estimates_dispersion)
        fl_text_add_statistic(out, "; dispersion ", statistics->dispersion, "");
    fl_text_add(out, "\n");
}

#define REFUSALS                                                                                             \
    [FL_PREDICTION_INTERVALS] =                                                                              \
        "its rows do not scatter normally about the mean; ask for a confidence interval",                    \
    [FL_DIAGNOSTICS] = "their distributions are those of least-squares residuals",                           \
    [FL_FITTING_MOMENTS] = "its likelihood depends on each row, and not on sums of products alone"

const fl_estimator fl_glm = {.name = "glm",
                             .title = "a generalised linear model",
                             .refusals = {REFUSALS},
                             .has_family = true,
                             .check = check,
                             .fit = fit,
                             .summarize = summarize,
                             .describe = describe};

static fitline_status check_penalized(const fl_estimator *estimator, fitline_method_options *o,
                                      fitline_error *error) {
    const fl_estimator *penalty = fl_find_penalty(o->name);
    if (!penalty)
        return fl_fail(error, FITLINE_BAD_CALL, "name the penalty itself: ridge, lasso or elastic-net");
    FL_TRY(check(estimator, o, error));
    return penalty->check(penalty, o, error);
}

static void describe_penalized(fl_text *out, const fl_solution *solution,
                               const fitline_estimate *statistics) {
    describe(out, solution, statistics);
    if (!statistics)
        return;
    const fl_estimator *penalty = statistics->l1_ratio == 0   ? &fl_ridge
                                  : statistics->l1_ratio == 1 ? &fl_lasso
                                                              : &fl_elastic_net;
    fitline_estimate named = *statistics;
    named.method = penalty->name;
    penalty->describe(out, solution, &named);
}

const fl_estimator fl_penalized_glm = {
    .name = "penalized-glm",
    .title = "a penalised generalised linear model",
    .refusals = {REFUSALS, [FL_ABSORBING] = "the levels' effects would escape the penalty; add it as a term",
                 [FL_STANDARD_ERRORS] = "the penalty biases the estimates by an unknown amount",
                 [FL_ANOVA] = "differences of deviance have no known distribution under a penalty"},
    .has_family = true,
    .check = check_penalized,
    .fit = fit,
    .describe = describe_penalized};
