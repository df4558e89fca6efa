/* Checks what a fit is asked for, and runs the steps that follow the solution. */
#include "inference/inference.h"

#include <string.h>

#include "base/unicode.h"
#include "platform/resources.h"

fitline_status fl_check_fit_options(fitline_fit_options *options, fitline_error *error) {
    fitline_inference_options *o = &options->inference;
    if ((unsigned)o->errors > FITLINE_NEWEY_WEST)
        return fl_fail(error, FITLINE_BAD_CALL, "the kind of standard errors is not one of fitline_errors");
    if (o->errors == FITLINE_DEFAULT_ERRORS)
        o->errors = o->clusters[0] ? FITLINE_HC1 : FITLINE_CLASSICAL;
    if (o->clusters[1] && (!o->clusters[0] || strcmp(o->clusters[0], o->clusters[1]) == 0))
        return fl_fail(error, FITLINE_BAD_CALL, "two-way clusters need two different columns");
    if (o->clusters[0] && o->errors != FITLINE_HC0 && o->errors != FITLINE_HC1)
        return fl_fail(error, FITLINE_BAD_CALL, "--cluster does not combine with --se %s; use hc1 or hc0",
                       fl_errors_name(o->errors));
    if (o->fixed_lags && o->errors != FITLINE_NEWEY_WEST)
        return fl_fail(error, FITLINE_BAD_CALL, "--lags needs --se newey-west");
    if (o->fixed_lags && o->lags < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the lags must be 0 or more");
    return fl_check_level(&options->level, error);
}

bool fl_needs_rows(const fitline_inference_options *options) {
    return options->errors != FITLINE_CLASSICAL || options->diagnostics;
}

fl_spec fl_spec_of(const char *formula, const fitline_fit_options *options) {
    return (fl_spec){.formula = formula,
                     .weights = options->weights,
                     .where = options->where,
                     .clusters = {options->inference.clusters[0], options->inference.clusters[1]}};
}

static void explain_gaps(fitline_model *model, const fitline_summary *summary) {
    fl_warnings *warnings = &model->warnings;
    if (summary->df_residual == 0)
        fl_warn(warnings,
                "there are as many coefficients as rows, so nothing is left to estimate errors from");
    else if (isnan(summary->r_squared))
        fl_warn(warnings, "%s is constant, so there is nothing to explain", fl_show(summary->response).text);
    else if (summary->sigma == 0)
        fl_warn(warnings, "%s is fitted exactly, so tests have no meaning", fl_show(summary->response).text);
    const double *meat = fl_meat_of(model, (size_t)(summary - model->summaries));
    if (!meat || isnan(meat[0]))
        return;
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

static fitline_status find_meat(fl_arena *scratch, fitline_model *model, fl_row_source source,
                                const fitline_sandwich *sandwich, const fitline_inference_options *options,
                                fitline_error *error) {
    fl_meat *meat = &model->meats[source.response];
    fl_score_shape shape;
    FL_TRY(fl_score_shape_of(model, options, &shape, error));
    meat->lags = (int64_t)shape.lags;
    if (!fl_has_scores(model, source.response))
        return FITLINE_OK;
    if (sandwich)
        return fl_finish_meat(scratch, model, source, &sandwich->sums[source.response], error);
    if (options->errors == FITLINE_NEWEY_WEST && !options->fixed_lags)
        FL_TRY(fl_choose_lags(scratch, source, &meat->lags, error));
    shape.lags = (size_t)meat->lags;
    fl_score_sums sums;
    FL_TRY(fl_score_sums_init(&sums, scratch, shape, error));
    FL_TRY(fl_sum_scores(&sums, source, error));
    return fl_finish_meat(scratch, model, source, &sums, error);
}

static fitline_status find_meats(fl_arena *scratch, fitline_model *model, fl_row_source source,
                                 const fitline_sandwich *sandwich, const fitline_inference_options *options,
                                 fitline_error *error) {
    size_t count = model->solution.column_count, responses = model->solution.response_count;
    FL_TRY(fl_check_memory((double)(responses + 6) * (double)(count * count * sizeof(double)),
                           "this covariance", error));
    if (sandwich)
        FL_TRY(fl_check_sandwich(sandwich, model, options, error));
    model->errors = options->errors;
    model->meats = FL_NEW(&model->arena, fl_meat, responses);
    FL_TRY(fl_arena_status(&model->arena, error));
    for (source.response = 0; source.response < responses; source.response++) {
        fl_arena_free(scratch);
        FL_TRY(find_meat(scratch, model, source, sandwich, options, error));
    }
    return FITLINE_OK;
}

static fitline_status infer(fl_arena *scratch, fitline_model *model, fl_row_source source,
                            const fitline_sandwich *sandwich, const fitline_inference_options *options,
                            fl_critical_values *known, fitline_error *error) {
    if (model->absorbed.label)
        FL_TRY(fl_absorb(scratch, model, source, error));
    if (options->errors != FITLINE_CLASSICAL) {
        FL_TRY(fl_model_summarize(model, known, error));
        FL_TRY(find_meats(scratch, model, source, sandwich, options, error));
    }
    model->shows_covariance = options->covariance;
    FL_TRY(fl_model_summarize(model, known, error));
    for (size_t r = 0; r < model->solution.response_count; r++) {
        fl_arena_free(scratch);
        source.response = r;
        explain_gaps(model, &model->summaries[r]);
        if (options->test)
            FL_TRY(fl_test_hypothesis(scratch, model, r, options->test, error));
        if (options->anova)
            FL_TRY(fl_find_anova(scratch, model, r, error));
        if (options->diagnostics)
            FL_TRY(fl_diagnose(scratch, model, source, error));
    }
    return fl_arena_status(&model->arena, error);
}

fitline_status fl_infer(fitline_model *model, fitline_data *data, const fitline_fit_options *options,
                        fl_critical_values *known, fitline_error *error) {
    fl_arena scratch = {0};
    fl_row_source source = {.model = model, .data = data, .run = &options->run};
    fitline_status status = infer(&scratch, model, source, NULL, &options->inference, known, error);
    fl_arena_free(&scratch);
    return status;
}

fitline_status fl_infer_from_sandwich(fitline_model *model, const fitline_sandwich *sandwich,
                                      const fitline_fit_options *options, fitline_error *error) {
    fl_arena scratch = {0};
    fl_row_source source = {.model = model, .run = &options->run};
    fitline_status status = infer(&scratch, model, source, sandwich, &options->inference, NULL, error);
    fl_arena_free(&scratch);
    return status;
}
