#include "inference/estimator.h"

#include "base/digits.h"
#include "base/unicode.h"
#include "inference/distributions.h"

const char *const fl_method_names[FL_METHOD_COUNT] = {"ridge",    "lasso", "elastic-net", "absolute",
                                                      "quantile", "huber", "curve"};

#define KEY(name)                                                                                            \
    { #name, offsetof(fitline_estimate, name) }
const fl_figure_key fl_estimate_keys[] = {KEY(lambda),     KEY(l1_ratio),    KEY(lambda_min),
                                          KEY(lambda_1se), KEY(duality_gap), KEY(tau),
                                          KEY(objective),  KEY(scale),       {0}};

const fitline_estimate *fitline_model_estimate(const fitline_model *model, size_t response) {
    bool has_one = model->estimator && response < model->solution.response_count;
    return has_one ? &model->estimator->estimates[response].figures : NULL;
}

fitline_status fl_check_estimator_call(const char *formula, const fitline_data *data, const char *method,
                                       fitline_error *error) {
    if (!data)
        return fl_fail(error, FITLINE_BAD_CALL, "a fit needs data");
    fl_arena arena = {0};
    fl_syntax syntax;
    bool absorbs = formula && fl_parse(&arena, formula, "formula", &syntax, NULL) == FITLINE_OK &&
                   fl_node_is(syntax.root, FL_NODE_BINARY, "~") &&
                   fl_node_is(syntax.root->right, FL_NODE_BINARY, "|");
    fl_arena_free(&arena);
    if (absorbs)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "%s does not combine with absorbing a factor by |; add it as a term", method);
    return FITLINE_OK;
}

static fitline_status attach(fitline_model *model, fl_estimator outline, fitline_error *error) {
    fl_arena *arena = &model->arena;
    outline.formula = model->spec.formula;
    outline.estimates = FL_NEW(arena, fl_estimate, model->solution.response_count);
    model->estimator = FL_NEW(arena, fl_estimator, 1);
    for (size_t r = 0; r < model->solution.response_count && !arena->failed; r++) {
        fl_estimate *estimate = &outline.estimates[r];
        *estimate = (fl_estimate){.figures = {.method = fl_method_names[outline.method], .converged = true},
                                  .errors = FL_NEW(arena, double, outline.count),
                                  .total_norm = NAN};
        for (const fl_figure_key *key = fl_estimate_keys; key->key; key++)
            *fl_estimate_figure(&estimate->figures, key) = NAN;
        for (size_t k = 0; k < outline.count && estimate->errors; k++)
            estimate->errors[k] = NAN;
    }
    FL_TRY(fl_arena_status(arena, error));
    *model->estimator = outline;
    return FITLINE_OK;
}

fitline_status fl_estimator_attach(fitline_model *model, fl_estimator_kind method, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    return attach(model,
                  (fl_estimator){.method = method, .count = solution->column_count, .names = solution->names},
                  error);
}

fitline_status fl_estimator_attach_curve(fitline_model *model, const char **names, size_t count,
                                         fitline_error *error) {
    double *parameters = FL_NEW(&model->arena, double, count);
    return attach(
        model, (fl_estimator){.method = FL_CURVE, .count = count, .names = names, .parameters = parameters},
        error);
}

fitline_status fl_check_coefficients(const fl_solution *solution, size_t response, fitline_error *error) {
    const fl_response_fit *fit = &solution->responses[response];
    for (size_t k = solution->column_count; k-- > 0;)
        if (!isfinite(fit->coefficients.hi[k]) || !isfinite(fit->residual_norm))
            return fl_fail(error, FITLINE_BAD_DATA,
                           "the figures for %s are too large or too small for a double; rescale it",
                           fl_show(solution->names[k]).text);
    return FITLINE_OK;
}

static void summarize_curve(const fitline_model *model, fitline_summary *s) {
    double residual = model->solution.responses->residual_norm, n = (double)s->n;
    s->sigma = s->df_residual > 0 ? residual / sqrt((double)s->df_residual) : NAN;
    s->adj_r_squared = fl_finite_or_nan(1 - (1 - s->r_squared) * (n - 1) / (double)s->df_residual);
    s->log_likelihood =
        fl_finite_or_nan(model->solution.log_weights / 2 - n * (log(2 * M_PI / n) / 2 + 0.5 + log(residual)));
    s->aic = 2 * ((double)s->rank + 1 - s->log_likelihood);
    s->bic = s->aic + (log(n) - 2) * ((double)s->rank + 1);
}

static fitline_summary summarize_fit(const fitline_model *model, size_t response) {
    const fl_estimator *estimator = model->estimator;
    const fl_solution *solution = &model->solution;
    const fl_response_fit *fit = &solution->responses[response];
    int64_t rank = estimator->rank;
    for (size_t k = 0; k < solution->column_count && !estimator->parameters; k++)
        rank += !solution->is_dropped[k];
    double share = fit->residual_norm / estimator->estimates[response].total_norm;
    fitline_summary s = {.response = fit->label,
                         .n = solution->rows,
                         .n_dropped = solution->incomplete,
                         .rank = rank,
                         .df_residual = fl_is_penalty(estimator->method) ? 0 : solution->rows - rank,
                         .coefficient_count = estimator->count,
                         .sse = fl_finite_or_nan(fit->residual_norm * fit->residual_norm),
                         .r_squared = fl_finite_or_nan(1 - share * share)};
    s.errors = FITLINE_CLASSICAL;
    s.df_test = s.df_residual;
    s.r_squared_within = s.sigma = s.adj_r_squared = s.f_statistic = s.f_p_value = s.log_likelihood = s.aic =
        s.bic = NAN;
    if (estimator->method == FL_CURVE)
        summarize_curve(model, &s);
    return s;
}

static void test_coefficients(const fitline_model *model, size_t response,
                              fitline_coefficient *coefficients) {
    const fl_estimator *estimator = model->estimator;
    const double *estimates =
        estimator->parameters ? estimator->parameters : model->solution.responses[response].coefficients.hi;
    double df = (double)model->summaries[response].df_residual, critical = fl_t_critical(model->level, df);
    for (size_t k = 0; k < estimator->count; k++) {
        double value = !estimator->parameters && model->solution.is_dropped[k] ? NAN : estimates[k];
        double error =
            df > 0 && !isnan(value) ? fl_finite_or_nan(estimator->estimates[response].errors[k]) : NAN;
        double t = fl_finite_or_nan(value / error);
        coefficients[k] = (fitline_coefficient){estimator->names[k],
                                                value,
                                                error,
                                                t,
                                                isnan(t) ? NAN : fl_t_two_tails(t, df),
                                                value - critical * error,
                                                value + critical * error};
    }
}

fitline_status fl_estimator_summarize(fitline_model *model, fitline_error *error) {
    size_t responses = model->solution.response_count, count = model->estimator->count;
    model->summaries = FL_NEW(&model->arena, fitline_summary, responses);
    fitline_coefficient *coefficients = FL_NEW(&model->arena, fitline_coefficient, responses * count);
    FL_TRY(fl_arena_status(&model->arena, error));
    for (size_t r = 0; r < responses; r++) {
        model->summaries[r] = summarize_fit(model, r);
        model->summaries[r].coefficients = coefficients + r * count;
        test_coefficients(model, r, coefficients + r * count);
    }
    return FITLINE_OK;
}

fitline_status fl_estimator_finish(fitline_model *model, fitline_error *error) {
    for (size_t r = 0; r < model->solution.response_count; r++)
        if (!model->estimator->estimates[r].figures.converged)
            fl_warn(&model->warnings, "the solver stopped short of the minimum for %s%s",
                    fl_show(model->solution.responses[r].label).text,
                    model->estimator->method == FL_CURVE ? "; try a start nearer to it" : "");
    return fl_estimator_summarize(model, error);
}

fitline_status fl_model_reword(fitline_model *model, const char *formula, bool keeps_design,
                               fitline_error *error) {
    fl_arena *arena = &model->arena;
    fl_solution *solution = &model->solution, former = *solution;
    fl_schema schema;
    fl_design design;
    model->spec.formula = formula;
    FL_TRY(fl_schema_create(arena, &model->spec, NULL, &schema, error));
    if (!keeps_design)
        solution->coding.polynomials = FL_NEW(arena, fl_polynomials, schema.variable_count);
    FL_TRY(fl_design_create(arena, &schema, solution->coding, &design, error));
    FL_TRY(fl_solution_init(arena, &design, solution, error));
    if (keeps_design) {
        solution->is_dropped = former.is_dropped;
        solution->slack = former.slack;
    } else {
        solution->inverse_factor = (fl_dd_array){0};
        solution->offset_label = NULL;
    }
    return FITLINE_OK;
}

fitline_status fl_require_least_squares(const fitline_model *model, const char *subject,
                                        fitline_error *error) {
    if (!model || !model->estimator)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_CALL,
                   "%s needs a plain least-squares fit, and this model's method is %s", subject,
                   fl_method_names[model->estimator->method]);
}

void fl_keep_data_warnings(fitline_model *model) {
    fl_warnings all = model->warnings;
    model->warnings = (fl_warnings){.arena = &model->arena};
    for (size_t i = 0; i < model->data_warning_count; i++)
        fl_names_add(&model->warnings, all.entries[i].text, all.entries[i].size);
}

void fl_label_quantiles(fitline_model *model) {
    const fl_estimate *estimates = model->estimator->estimates;
    size_t count = model->solution.response_count;
    if (count == 1 || !(fabs(estimates[0].figures.tau - estimates[1].figures.tau) > 0))
        return;
    for (size_t r = 0; r < count; r++) {
        const char **label = &model->solution.responses[r].label;
        const char *longer = fl_arena_format(&model->arena, "%s[%s]", *label,
                                             fl_show_number(estimates[r].figures.tau, 0).text);
        *label = longer ? longer : *label;
    }
}
