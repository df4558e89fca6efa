#include "inference/inference.h"

#include "base/unicode.h"
#include "inference/instrument_tests.h"

bool fl_needs_rows(const fitline_inference_options *options) {
    return options->errors != FITLINE_CLASSICAL || options->diagnostics || options->effects;
}

static void explain_robust_gaps(fl_warnings *warnings, const fitline_summary *summary) {
    for (size_t k = 0; k < summary->coefficient_count; k++)
        if (!isnan(summary->coefficients[k].estimate) && !(summary->coefficients[k].std_error > 0)) {
            fl_warn(warnings,
                    "a robust variance is zero or negative, first that of %s, so it has no test; "
                    "too few rows or clusters bear on it",
                    fl_show(summary->coefficients[k].term).text);
            break;
        }
    if (summary->f_df > 0 && isnan(summary->f_statistic))
        fl_warn(warnings, "F has no value, as the robust covariance of the slopes is not positive definite; "
                          "there may be more slopes than the clusters can test");
}

static void explain_gaps(fitline_model *model, size_t response) {
    const fitline_summary *summary = &model->summaries[response];
    const fl_response_fit *fit = &model->solution.responses[response];
    fl_warnings *warnings = &model->warnings;
    if (!fl_estimator_has(model->estimator, FL_STANDARD_ERRORS))
        return;
    bool needs_residuals = summary->df_test != FITLINE_NORMAL_DF;
    if (summary->df_residual == 0 && needs_residuals)
        fl_warn(warnings,
                "there are as many coefficients as rows, so nothing is left to estimate errors from");
    else if (isnan(summary->r_squared) && !isnan(summary->sigma))
        fl_warn(warnings, "%s is constant, so there is nothing to explain", fl_show(summary->response).text);
    else if (fit->residual_norm == 0 && needs_residuals)
        fl_warn(warnings, "%s is fitted exactly, so tests have no meaning", fl_show(summary->response).text);
    if (model->errors != FITLINE_CLASSICAL && fit->meat.matrix.hi && !isnan(fit->meat.matrix.hi[0]))
        explain_robust_gaps(warnings, summary);
}

static fitline_status find_meats(fitline_model *model, const fl_inference *inference, fitline_error *error) {
    FL_TRY(fl_model_summarize(model, &inference->options->run, inference->known, error));
    model->errors = inference->options->inference.errors;
    FL_TRY(fl_find_meats(model, inference, error));
    return model->solution.class_meat.matrix.hi ? fl_share_class_meat(&model->arena, &model->solution, error)
                                                : FITLINE_OK;
}

/* Under the errors of the second stage, with its lags. */
static fitline_status test_instruments(fitline_model *model, fitline_model *stages,
                                       const fl_inference *inference, fitline_error *error) {
    fitline_fit_options options = *inference->options;
    options.inference.fixed_lags = options.inference.errors == FITLINE_NEWEY_WEST;
    options.inference.lags = model->solution.responses->lags;
    fl_inference own = {&options, inference->data,
                        inference->sandwich ? inference->sandwich->first_stage : NULL, NULL};
    if (inference->sandwich && !own.sandwich)
        return fl_fail(error, FITLINE_BAD_DATA, "the sandwich lacks the sums of the first stages");
    if (model->errors != FITLINE_CLASSICAL)
        FL_TRY(fl_find_meats(stages, &own, error));
    return fl_test_first_stages(model, stages, &options.run, error);
}

static fitline_status infer_first_stages(fitline_model *model, const fl_inference *inference,
                                         fitline_error *error) {
    fitline_model *stages;
    FL_TRY(fl_first_stage_model(model, &stages, error));
    fitline_status status = test_instruments(model, stages, inference, error);
    fitline_model_destroy(stages);
    return status;
}

static fitline_status infer(fl_arena *scratch, fitline_model *model, const fl_inference *inference,
                            fitline_error *error) {
    const fitline_inference_options *options = &inference->options->inference;
    fl_row_source source = {.model = model, .data = inference->data, .run = &inference->options->run};
    if (options->errors != FITLINE_CLASSICAL)
        FL_TRY(find_meats(model, inference, error));
    if (model->first_stage.count > 0)
        FL_TRY(infer_first_stages(model, inference, error));
    model->shows_covariance = options->covariance;
    model->shows_ratios = options->ratios;
    FL_TRY(fl_model_summarize(model, source.run, inference->known, error));
    for (; source.response < model->solution.response_count; source.response++) {
        fl_arena_free(scratch);
        explain_gaps(model, source.response);
        if (options->test)
            FL_TRY(fl_test_hypothesis(scratch, model, source, options->test, error));
        if (options->anova)
            FL_TRY(fl_find_anova(scratch, model, source, options->anova_type, error));
    }
    if (options->effects)
        FL_TRY(fl_find_effects(scratch, model, source, error));
    if (options->diagnostics)
        FL_TRY(fl_diagnose(scratch, model, source, error));
    return fl_arena_status(&model->arena, error);
}

fitline_status fl_infer(fitline_model *model, const fl_inference *inference, fitline_error *error) {
    model->spelling = inference->options->run.spelling;
    fl_arena scratch = {0};
    fitline_status status = infer(&scratch, model, inference, error);
    fl_arena_free(&scratch);
    return status;
}
