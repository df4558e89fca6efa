#include "inference/inference.h"

#include "base/unicode.h"
#include "inference/covariance.h"
#include "inference/instrument_tests.h"
#include "platform/resources.h"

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

static fitline_status take_cluster_scores(fl_score_sums *sums, const fl_response_fit *fit,
                                          fitline_error *error) {
    fl_level_sums *by_cluster = sums->clusterings;
    FL_TRY(fl_level_sums_reserve(by_cluster, fit->scored_clusters, error));
    for (uint32_t cluster = 0; cluster < fit->scored_clusters; cluster++) {
        double *scores = fl_level_sums_visit(by_cluster, cluster);
        fl_add_scaled(scores, scores, fit->residual_norm / fit->error_scale,
                      fit->cluster_scores + cluster * by_cluster->width, by_cluster->width);
    }
    return FITLINE_OK;
}

/* Sums in doubles, and again in double-double if variances cancel in the result. */
static fitline_status sum_meat(fl_arena *scratch, fitline_model *model, fl_row_source source,
                               fl_score_shape shape, fitline_error *error) {
    fl_score_sums sums;
    const fl_response_fit *fit = &model->solution.responses[source.response];
    bool is_assured;
    FL_TRY(fl_score_sums_init(&sums, scratch, shape, false, error));
    FL_TRY(fit->scored_clusters ? take_cluster_scores(&sums, fit, error)
                                : fl_sum_scores(&sums, source, error));
    FL_TRY(fl_finish_meat(scratch, model, source, &sums, error));
    FL_TRY(fl_judge_meat(source, &is_assured, error));
    if (is_assured)
        return FITLINE_OK;
    sums.is_exact = true;
    if (shape.ways == 0 || fit->scored_clusters) { /* else the clusters' sums serve again as they are */
        FL_TRY(fl_score_sums_init(&sums, scratch, shape, true, error));
        FL_TRY(fl_sum_scores(&sums, source, error));
    }
    return fl_finish_meat(scratch, model, source, &sums, error);
}

/* Levels stay apart unless rows of several are summed together. A sandwich travels as a dense matrix. */
static const fl_arrowhead *layout_of_meat(const fitline_model *model, const fl_inference *inference) {
    const fitline_inference_options *options = &inference->options->inference;
    bool joins_rows = options->clusters[0] || options->errors == FITLINE_NEWEY_WEST;
    return joins_rows || inference->sandwich ? NULL : model->solution.layout;
}

static fitline_status find_meat(fl_arena *scratch, fitline_model *model, fl_row_source source,
                                const fl_inference *inference, fitline_error *error) {
    const fitline_inference_options *options = &inference->options->inference;
    fl_response_fit *fit = &model->solution.responses[source.response];
    fl_score_shape shape;
    FL_TRY(fl_score_shape_of(model, options, &shape, error));
    shape.layout = layout_of_meat(model, inference);
    if (shape.layout)
        shape.size = fl_count_kept_in_border(&model->solution);
    fit->lags = (int64_t)shape.lags;
    if (!fl_has_scores(model, source.response))
        return FITLINE_OK;
    if (options->errors == FITLINE_NEWEY_WEST && !options->fixed_lags)
        FL_TRY(fl_choose_lags(scratch, source, &fit->lags, error));
    shape.lags = (size_t)fit->lags;
    if (inference->sandwich)
        FL_TRY(fl_finish_meat(scratch, model, source, &inference->sandwich->sums[source.response], error));
    else
        FL_TRY(sum_meat(scratch, model, source, shape, error));
    return fl_apply_bread(&model->arena, source.run, fl_joint_columns(&model->solution), fit, error);
}

static fitline_status find_meats(fl_arena *scratch, fitline_model *model, fl_row_source source,
                                 const fl_inference *inference, fitline_error *error) {
    const fitline_inference_options *options = &inference->options->inference;
    size_t count = fl_joint_columns(&model->solution), responses = fl_scored_responses(&model->solution);
    size_t rows = fl_stored_row_count(layout_of_meat(model, inference), count);
    FL_TRY(fl_check_memory((double)(responses + 6) * (double)(rows * count * sizeof(double)),
                           "this covariance", error));
    FL_TRY(fl_model_summarize(model, source.run, inference->known, error));
    if (inference->sandwich)
        FL_TRY(fl_check_sandwich(inference->sandwich, model, options, error));
    model->errors = options->errors;
    for (source.response = 0; source.response < responses; source.response++) {
        fl_arena_free(scratch);
        FL_TRY(find_meat(scratch, model, source, inference, error));
    }
    return model->solution.class_meat.matrix.hi ? fl_share_class_meat(&model->arena, &model->solution, error)
                                                : FITLINE_OK;
}

/* Under the errors of the second stage, with its lags. */
static fitline_status test_instruments(fl_arena *scratch, fitline_model *model, fitline_model *stages,
                                       const fl_inference *inference, fitline_error *error) {
    fitline_fit_options options = *inference->options;
    options.inference.fixed_lags = options.inference.errors == FITLINE_NEWEY_WEST;
    options.inference.lags = model->solution.responses->lags;
    fl_inference own = {&options, inference->data,
                        inference->sandwich ? inference->sandwich->first_stage : NULL, NULL};
    fl_row_source source = {.model = stages, .data = inference->data, .run = &options.run};
    if (own.sandwich)
        FL_TRY(fl_check_sandwich(own.sandwich, stages, &options.inference, error));
    else if (inference->sandwich)
        return fl_fail(error, FITLINE_BAD_DATA, "the sandwich lacks the sums of the first stages");
    for (; model->errors != FITLINE_CLASSICAL && source.response < model->first_stage.count;
         source.response++) {
        fl_arena_free(scratch);
        FL_TRY(find_meat(scratch, stages, source, &own, error));
    }
    return fl_test_first_stages(model, stages, source.run, error);
}

static fitline_status infer_first_stages(fl_arena *scratch, fitline_model *model,
                                         const fl_inference *inference, fitline_error *error) {
    fitline_model *stages;
    FL_TRY(fl_first_stage_model(model, &stages, error));
    fitline_status status = test_instruments(scratch, model, stages, inference, error);
    fitline_model_destroy(stages);
    return status;
}

static fitline_status infer(fl_arena *scratch, fitline_model *model, const fl_inference *inference,
                            fitline_error *error) {
    const fitline_inference_options *options = &inference->options->inference;
    fl_row_source source = {.model = model, .data = inference->data, .run = &inference->options->run};
    if (options->errors != FITLINE_CLASSICAL)
        FL_TRY(find_meats(scratch, model, source, inference, error));
    if (model->first_stage.count > 0)
        FL_TRY(infer_first_stages(scratch, model, inference, error));
    model->shows_covariance = options->covariance;
    model->shows_ratios = options->ratios;
    FL_TRY(fl_model_summarize(model, source.run, inference->known, error));
    for (; source.response < model->solution.response_count; source.response++) {
        fl_arena_free(scratch);
        explain_gaps(model, source.response);
        if (options->test)
            FL_TRY(fl_test_hypothesis(scratch, model, source, options->test, error));
        if (options->effects)
            FL_TRY(fl_find_effects(scratch, model, source, error));
        if (options->anova)
            FL_TRY(fl_find_anova(scratch, model, source, options->anova_type, error));
        if (options->diagnostics)
            FL_TRY(fl_diagnose(scratch, model, source, error));
    }
    return fl_arena_status(&model->arena, error);
}

fitline_status fl_infer(fitline_model *model, const fl_inference *inference, fitline_error *error) {
    model->spelling = inference->options->run.spelling;
    fl_arena scratch = {0};
    fitline_status status = infer(&scratch, model, inference, error);
    fl_arena_free(&scratch);
    return status;
}
