/* One model of all the rows. */
#include <string.h>

#include "base/unicode.h"
#include "fit/fit.h"

fitline_status fl_finish_fit(fitline_model *model, const fl_inference *inference, fitline_model **out,
                             fitline_error *error) {
    for (size_t r = 0; r < model->solution.response_count; r++) {
        const fl_response_fit *fit = &model->solution.responses[r];
        if (fit->statistics.method && !fit->statistics.converged)
            fl_warn(&model->warnings, "the solver stopped short of the minimum for %s",
                    fl_show(fit->label).text);
    }
    return fl_owner_hand_over(fl_infer(model, inference, error), model, out);
}

fitline_status fl_fit(const fl_plan *plan, fitline_data *data, fl_critical_values *known, fitline_model **out,
                      fitline_error *error) {
    fl_fit_request request = {plan->estimator, &plan->spec, &plan->options, data};
    fitline_model *model = NULL;
    FL_TRY(plan->estimator->fit(&request, &model, error));
    fl_inference inference = {.options = &plan->options, .data = data, .known = known};
    return fl_finish_fit(model, &inference, out, error);
}

fitline_status fitline_fit(const char *formula, fitline_data *data, const fitline_fit_options *options,
                           fitline_model **out, fitline_error *error) {
    *out = NULL;
    fl_plan plan;
    FL_TRY(fl_plan_fit(formula, options, &plan, error));
    FL_TRY(fl_plan_keep_rows(&plan, data, error));
    fl_arena arena = {0};
    fitline_status status = fl_plan_for_data(&arena, &plan, data, error);
    if (status == FITLINE_OK)
        status = fl_fit(&plan, data, NULL, out, error);
    fl_arena_free(&arena);
    if (status == FITLINE_BAD_DATA && !formula && data->columns[data->column_count - 1].kind == FL_TEXT)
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

fitline_status fitline_fit_columns(const char *formula, const fitline_data *data,
                                   const fitline_fit_options *options, bool *is_named, fitline_error *error) {
    fl_plan plan;
    FL_TRY(fl_plan_fit(formula, options, &plan, error));
    fl_arena arena = {0};
    fl_schema schema;
    fitline_status status = fl_plan_for_data(&arena, &plan, data, error);
    if (status == FITLINE_OK)
        status = fl_schema_create(&arena, &plan.spec, data, &schema, error);
    memset(is_named, false, data->column_count * sizeof *is_named);
    for (size_t i = 0, column; status == FITLINE_OK && i < schema.spec.column_count; i++)
        if ((status = fl_data_require(data, schema.spec.columns[i].name, &column, error)) == FITLINE_OK)
            is_named[column] = true;
    fl_arena_free(&arena);
    return status;
}
