/* The public ways to fit a formula. */
#include <string.h>

#include "base/spelling.h"
#include "data/cache.h"
#include "fit/fit.h"

/* Whether the fit failed on a response that is a column of text. */
static bool has_text_response(const char *formula, const fitline_data *data, const char *message) {
    fl_arena arena = {0};
    fl_syntax syntax;
    size_t column = formula ? FL_NO_COLUMN : data->column_count - 1;
    if (formula && fl_parse(&arena, formula, "formula", &syntax, NULL) == FITLINE_OK && syntax.root->left &&
        syntax.root->left->kind == FL_NODE_NAME)
        column = fl_data_find(data, syntax.root->left->text);
    fl_arena_free(&arena);
    return column < data->column_count && data->columns[column].kind == FL_TEXT &&
           data->columns[column].name && strstr(message, data->columns[column].name);
}

/* Whether it takes three passes or more. Groups keep their own rows. */
static bool repays_cache(const fl_plan *plan) {
    bool rereads_for_stages = plan->outline.has_instruments && fl_needs_rows(&plan->options.inference);
    return (plan->estimator->has_family || plan->outline.absorbs || rereads_for_stages) && !plan->spec.by;
}

fitline_status fitline_fit(const char *formula, fitline_data *data, const fitline_fit_options *options,
                           fitline_model **out, fitline_error *error) {
    *out = NULL;
    fl_plan plan;
    FL_TRY(fl_plan_fit(formula, options, &plan, error));
    FL_TRY(fl_plan_keep_rows(&plan, data, error));
    fl_arena arena = {0};
    fitline_status status = fl_plan_for_data(&arena, &plan, data, error);
    fitline_data *rows = data;
    if (status == FITLINE_OK && repays_cache(&plan))
        status = fl_data_cache(&arena, data, &rows, error);
    if (status == FITLINE_OK)
        status = plan.spec.by ? fl_fit_groups(&plan, data, NULL, out, error)
                              : fl_fit(&plan, rows, NULL, out, error);
    fl_arena_free(&arena);
    if (status == FITLINE_BAD_DATA && !plan.estimator->has_family &&
        has_text_response(formula, data, fl_message(error)))
        fl_explain(error,
                   "%s. For a response of two classes use %s (logistic regression); for more, multinomial",
                   fl_message(error), FL_OPTION_AS(plan.options.run.spelling, "family", "binomial"));
    if (status == FITLINE_BAD_DATA && !formula && !plan.estimator->has_family &&
        data->columns[data->column_count - 1].kind == FL_TEXT)
        fl_explain(error,
                   "%s. With no formula the last column is the response; to fit another, write 'NAME ~ .'",
                   fl_message(error));
    return status;
}

fitline_status fitline_fit_penalized(const char *formula, fitline_data *data,
                                     const fitline_penalty_options *given, fitline_model **out,
                                     fitline_error *error) {
    static const char *const names[] = {
        [FITLINE_LASSO] = "lasso", [FITLINE_RIDGE] = "ridge", [FITLINE_ELASTIC_NET] = "elastic-net"};
    fitline_penalty_options o = given ? *given : (fitline_penalty_options){0};
    fitline_fit_options options = {
        .weights = o.weights,
        .where = o.where,
        .run = o.run,
        .method = {.name = (size_t)o.penalty < FL_COUNT(names) ? names[o.penalty] : "?",
                   .fixed_lambda = o.fixed_lambda,
                   .lambda = o.lambda,
                   .l1_ratio = o.l1_ratio,
                   .no_standardize = o.no_standardize,
                   .path = o.path,
                   .one_se = o.one_se,
                   .folds = o.folds,
                   .fold_column = o.fold_column,
                   .seed = o.seed}};
    return fitline_fit(formula, data, &options, out, error);
}

fitline_status fitline_fit_robust(const char *formula, fitline_data *data,
                                  const fitline_robust_options *given, fitline_model **out,
                                  fitline_error *error) {
    static const char *const names[] = {
        [FITLINE_ABSOLUTE] = "absolute", [FITLINE_QUANTILE] = "quantile", [FITLINE_HUBER] = "huber"};
    fitline_robust_options o = given ? *given : (fitline_robust_options){0};
    fitline_fit_options options = {.weights = o.weights,
                                   .where = o.where,
                                   .level = o.level,
                                   .run = o.run,
                                   .method = {.name = (size_t)o.loss < FL_COUNT(names) ? names[o.loss] : "?",
                                              .taus = o.taus,
                                              .tau_count = o.tau_count}};
    return fitline_fit(formula, data, &options, out, error);
}

fitline_status fitline_fit_curve(const char *formula, fitline_data *data, const fitline_curve_options *given,
                                 fitline_model **out, fitline_error *error) {
    fitline_curve_options o = given ? *given : (fitline_curve_options){0};
    fitline_fit_options options = {.weights = o.weights,
                                   .where = o.where,
                                   .level = o.level,
                                   .run = o.run,
                                   .method = {.name = "curve", .start = o.start}};
    return fitline_fit(formula, data, &options, out, error);
}

fitline_status fitline_fit_groups(const char *formula, const char *by, fitline_data *data,
                                  const fitline_fit_options *options, fitline_groups **out,
                                  fitline_error *error) {
    *out = NULL;
    if (!data || !by)
        return fl_fail(error, FITLINE_BAD_CALL, "a fit by group needs data and the name of a column");
    fitline_fit_options grouped = options ? *options : (fitline_fit_options){0};
    grouped.by = by;
    fitline_model *model;
    FL_TRY(fitline_fit(formula, data, &grouped, &model, error));
    *out = model->groups;
    return FITLINE_OK;
}

fitline_status fitline_fit_columns(const char *formula, const fitline_data *data,
                                   const fitline_fit_options *options, bool *is_named, fitline_error *error) {
    fl_plan plan;
    FL_TRY(fl_plan_fit(formula, options, &plan, error));
    fl_arena arena = {0};
    fl_schema schema;
    fitline_status status = fl_plan_for_data(&arena, &plan, data, error);
    if (status == FITLINE_OK)
        status = fl_schema_create(&arena, &plan.spec, data, &schema, error);
    if (data)
        memset(is_named, false, data->column_count * sizeof *is_named);
    for (size_t i = 0, column; status == FITLINE_OK && i < schema.spec.column_count; i++)
        if ((status = fl_data_require(data, schema.spec.columns[i].name, &column, error)) == FITLINE_OK)
            is_named[column] = true;
    fl_arena_free(&arena);
    return status;
}
