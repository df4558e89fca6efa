#include "stats/model.h"

#include "base/digits.h"
#include "stats/distributions.h"

fitline_model *fl_model_create(void) {
    fitline_model *model = fl_owner_create(sizeof *model);
    if (model)
        model->warnings.arena = &model->arena;
    return model;
}

void fitline_model_destroy(fitline_model *model) {
    fl_owner_destroy(model);
}

size_t fitline_model_response_count(const fitline_model *model) {
    return model->solution.response_count;
}

const fitline_summary *fitline_model_summary(const fitline_model *model, size_t response) {
    return response < model->solution.response_count ? &model->summaries[response] : NULL;
}

const char *fitline_model_warning(const fitline_model *model, size_t index) {
    return index < model->warnings.count ? model->warnings.entries[index].text : NULL;
}

fitline_status fl_check_level(double *level, fitline_error *error) {
    *level = *level == 0 ? 0.95 : *level;
    if (*level > 0 && *level < 1)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_CALL, "the level is %s; it must lie between 0 and 1, as 0.95 does",
                   fl_show_number(*level, 0).text);
}

fitline_status fl_model_reading_create(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                                       unsigned uses, const fitline_run *run, fl_model_reading *out,
                                       fitline_error *error) {
    FL_TRY(fl_schema_create(arena, &model->spec, NULL, &out->schema, error));
    FL_TRY(fl_design_create(arena, &out->schema, model->solution.coding, &out->design, error));
    FL_TRY(fl_reading_create(arena, &out->schema, data, uses, true, run, &out->reading, error));
    return fl_design_reading_create(arena, &out->design, &out->reading, &out->design_reading, error);
}

/* The norm of each column of the root: a standard error for a sigma of 1. It is measured against the
 * diagonal, whose square may be out of range. */
static void find_unit_errors(const fl_solution *solution, double *scales, double *errors) {
    size_t count = solution->column_count;
    for (size_t j = 0; j < count; j++) {
        const double *row = solution->root.hi + j * solution->stride;
        scales[j] = ldexp(1, -ilogb(fmax(fabs(row[j]), 0x1p-1000)));
        for (size_t k = 0; k <= j && !solution->is_dropped[j]; k++)
            errors[k] += (row[k] * scales[k]) * (row[k] * scales[k]);
    }
    for (size_t k = 0; k < count; k++)
        errors[k] = sqrt(errors[k]) / scales[k];
}

static double finite_or_nan(double value) {
    return isfinite(value) ? value : NAN;
}

static void summarize_fit(const fl_solution *solution, const fl_response_fit *fit, fitline_summary *s) {
    double n = (double)s->n, df = s->df_residual > 0 ? (double)s->df_residual : NAN;
    double model_df = (double)s->rank - solution->has_intercept;
    double residual = s->df_residual > 0 ? fit->residual_norm : 0;
    double total = hypot(residual, fit->explained_norm);
    s->sse = finite_or_nan(residual * residual);
    s->sigma = residual / sqrt(df);
    s->r_squared = (fit->explained_norm / total) * (fit->explained_norm / total);
    s->adj_r_squared = 1 - (residual / total) * (residual / total) * ((n - solution->has_intercept) / df);
    double ratio = fit->explained_norm / s->sigma;
    s->f_statistic = finite_or_nan(ratio * ratio / model_df);
    s->f_p_value = fl_f_upper_tail(s->f_statistic, model_df, df);
    s->log_likelihood =
        finite_or_nan((solution->log_weights - n * (log(2 * M_PI / n) + 1 + 2 * log(residual))) / 2);
    double parameters = (double)s->rank + 1;
    s->aic = 2 * parameters - 2 * s->log_likelihood;
    s->bic = log(n) * parameters - 2 * s->log_likelihood;
}

static void summarize_coefficients(const fitline_model *model, size_t response, const double *unit_errors,
                                   fitline_coefficient *coefficients) {
    const fl_solution *solution = &model->solution;
    const fitline_summary *summary = &model->summaries[response];
    double df = (double)summary->df_residual;
    double critical = fl_t_critical(model->level, df);
    for (size_t k = 0; k < solution->column_count; k++) {
        double estimate = solution->is_dropped[k] ? NAN : solution->responses[response].coefficients.hi[k];
        double error = solution->is_dropped[k] ? NAN : summary->sigma * unit_errors[k];
        double t = finite_or_nan(estimate / error);
        coefficients[k] = (fitline_coefficient){.term = solution->names[k],
                                                .estimate = estimate,
                                                .std_error = error,
                                                .t_value = t,
                                                .p_value = fl_t_two_tails(t, df),
                                                .conf_low = estimate - critical * error,
                                                .conf_high = estimate + critical * error};
    }
}

fitline_status fl_model_summarize(fitline_model *model, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    size_t count = solution->column_count;
    model->summaries = FL_NEW(&model->arena, fitline_summary, solution->response_count);
    fitline_coefficient *coefficients =
        FL_NEW(&model->arena, fitline_coefficient, solution->response_count * count);
    double *unit_errors = FL_NEW(&model->arena, double, 2 * count);
    FL_TRY(fl_arena_status(&model->arena, error));
    find_unit_errors(solution, unit_errors + count, unit_errors);
    int64_t rank = 0;
    for (size_t k = 0; k < count; k++)
        rank += !solution->is_dropped[k];
    for (size_t r = 0; r < solution->response_count; r++, coefficients += count) {
        model->summaries[r] = (fitline_summary){.response = solution->responses[r].label,
                                                .n = solution->rows,
                                                .n_dropped = solution->incomplete,
                                                .rank = rank,
                                                .df_residual = solution->rows - rank,
                                                .coefficient_count = count,
                                                .coefficients = coefficients};
        summarize_fit(solution, &solution->responses[r], &model->summaries[r]);
        summarize_coefficients(model, r, unit_errors, coefficients);
    }
    return FITLINE_OK;
}
