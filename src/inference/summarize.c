#include "inference/summarize.h"

#include "inference/covariance.h"
#include "inference/distributions.h"
#include "inference/instrument_tests.h"
#include "inference/wald.h"
#include "platform/progress.h"
#include "platform/resources.h"

typedef struct {
    fl_arena scratch;
    fitline_model *model;
    const fitline_run *run;
    const fl_kernels *kernels;
    double critical;
    double
        *scales; /* for each column of the inverse factor, a power of two that brings its diagonal near 1 */
    double *column;       /* one of them, scaled */
    fl_column_list level; /* of that one */
    fl_dd_array image;
} summarizer;

void fl_summarize_normal_errors(fitline_summary *s, double residual_norm, double log_weights) {
    double n = (double)s->n, parameters = (double)s->rank + 1;
    s->sigma = s->df_residual > 0 ? residual_norm / sqrt((double)s->df_residual) : NAN;
    s->log_likelihood =
        fl_finite_or_nan((log_weights - n * (log(2 * M_PI / n) + 1 + 2 * log(residual_norm))) / 2);
    s->aic = 2 * parameters - 2 * s->log_likelihood;
    s->bic = log(n) * parameters - 2 * s->log_likelihood;
}

static void take_column(summarizer *s, size_t k) {
    const fl_solution *solution = &s->model->solution;
    for (size_t i = 0; i < s->level.count; i++)
        s->column[s->level.columns[i]] = 0;
    s->level = fl_level_of(solution->layout, k);
    for (size_t i = 0; i < s->level.count; i++)
        s->column[s->level.columns[i]] = fl_factor_entry(solution, s->level.columns[i], k).hi * s->scales[k];
    size_t first = fl_border_place(solution->layout, k);
    for (size_t place = 0; place < fl_border_count(solution->layout, solution->column_count); place++) {
        size_t j = fl_border_column(solution->layout, place);
        bool counts = place >= first && !solution->is_dropped[j];
        s->column[j] = counts ? fl_factor_row(solution, j).hi[k] * s->scales[k] : 0;
    }
}

/* The column in hand times a vector. */
static double column_times(const summarizer *s, const double *vector) {
    const fl_solution *solution = &s->model->solution;
    if (!solution->layout)
        return fl_dot(s->column, vector, solution->column_count);
    double sum = 0;
    for (size_t i = 0; i < s->level.count; i++)
        sum += s->column[s->level.columns[i]] * vector[s->level.columns[i]];
    for (size_t place = 0; place < solution->layout->border_count; place++)
        sum += s->column[solution->layout->border[place]] * vector[solution->layout->border[place]];
    return sum;
}

/* If the covariance is shown, it leaves the coefficient's column times the meat in the image. */
static double standard_error(summarizer *s, const fl_response_fit *fit, size_t k) {
    const fl_solution *solution = &s->model->solution;
    if (!fl_is_estimated(solution, fit, k))
        return NAN;
    if (!solution->inverse_factor.hi || isnan(fit->error_scale))
        return fit->std_errors ? fit->std_errors[k] : NAN;
    take_column(s, k);
    double norm = solution->layout && !s->model->shows_covariance
                      ? fl_level_meat_norm(s->kernels, solution->layout, &fit->meat, s->level, s->column)
                      : fl_meat_norm(s->kernels, &fit->meat, s->column, solution->column_count, s->image);
    return fit->error_scale * (norm / s->scales[k]);
}

/* Fills in the covariances of coefficient k with the later ones, from its image. */
static void fill_covariances(summarizer *s, const fl_response_fit *fit, size_t k, double *covariance) {
    double error_scale = fit->error_scale;
    const fl_solution *solution = &s->model->solution;
    size_t first = fl_first_listed(s->model), count = solution->column_count - first;
    for (size_t other = k; other < solution->column_count; other++) {
        double value = NAN;
        if (solution->inverse_factor.hi && fl_is_estimated(solution, fit, k) &&
            fl_is_estimated(solution, fit, other)) {
            take_column(s, other);
            double product = column_times(s, s->image.hi);
            value = product * (error_scale / s->scales[k]) * (error_scale / s->scales[other]);
        }
        covariance[(k - first) * count + other - first] = fl_finite_or_nan(value);
        covariance[(other - first) * count + k - first] = fl_finite_or_nan(value);
    }
}

static fitline_coefficient with_p_value(fitline_coefficient c, const fitline_summary *summary) {
    c.p_value = isnan(c.t_value) ? NAN : fl_t_two_tails(c.t_value, (double)summary->df_test);
    return c;
}

fitline_coefficient fl_test_estimate(const fitline_model *model, size_t response, const char *term,
                                     double estimate, double std_error) {
    const fitline_summary *summary = &model->summaries[response];
    double critical = fl_critical_value(NULL, model->level, summary->df_test);
    return with_p_value(fl_coefficient_of(term, estimate, std_error, critical), summary);
}

static fitline_status summarize_coefficients(summarizer *s, const fl_response_fit *fit,
                                             fitline_summary *summary, fitline_error *error) {
    fitline_model *model = s->model;
    const fl_solution *solution = &model->solution;
    size_t count = summary->coefficient_count;
    if (model->shows_covariance)
        FL_TRY(fl_check_memory((double)(count * count) * sizeof(double), "this covariance", error));
    fitline_coefficient *next = FL_NEW(&model->arena, fitline_coefficient, count);
    double *covariance = model->shows_covariance ? fl_vector(&model->arena, count * count) : NULL;
    FL_TRY(fl_arena_status(&model->arena, error));
    summary->coefficients = next;
    summary->covariance = covariance;
    for (size_t k = fl_first_listed(model); k < solution->column_count; k++, next++) {
        if (fit->meat.matrix.hi || covariance) /* each then takes the square of their number */
            FL_TRY(fl_check_cancelled(s->run, error));
        double estimate = fl_is_estimated(solution, fit, k) ? fit->coefficients.hi[k] : NAN;
        *next = fl_coefficient_of(solution->names[k], estimate, standard_error(s, fit, k), s->critical);
        *next = with_p_value(*next, summary);
        if (covariance)
            fill_covariances(s, fit, k, covariance);
    }
    return FITLINE_OK;
}

/* Replaces the classical F by Wald's. */
static fitline_status test_slopes(summarizer *s, size_t response, fitline_error *error) {
    const fl_solution *solution = &s->model->solution;
    fitline_summary *summary = &s->model->summaries[response];
    fl_arena_free(&s->scratch);
    bool *is_tested = FL_NEW(&s->scratch, bool, solution->column_count);
    FL_TRY(fl_arena_status(&s->scratch, error));
    for (size_t j = solution->has_intercept; j < solution->column_count; j++)
        is_tested[j] = !solution->is_dropped[j];
    fl_wald wald;
    FL_TRY(fl_wald_of_coefficients(&s->scratch, &wald, s->model, response, is_tested, s->run, error));
    summary->f_df = (int64_t)wald.size;
    summary->f_statistic = fl_wald_f(&wald, summary);
    return FITLINE_OK;
}

static fitline_status find_r_squared_within(summarizer *s, size_t response, fitline_error *error) {
    const fl_solution *solution = &s->model->solution;
    const fl_response_fit *fit = &solution->responses[response];
    if (fl_has_instruments(s->model)) {
        double left = fit->residual_norm / fit->instrumented.within_norm;
        s->model->summaries[response].r_squared_within = fl_finite_or_nan(1 - left * left);
        return FITLINE_OK;
    }
    const fl_dd *coordinates = fl_coordinates_of_fit(&s->scratch, solution, response);
    FL_TRY(fl_arena_status(&s->scratch, error));
    double explained = 0;
    for (size_t j = 0; j < solution->column_count; j++)
        explained = hypot(explained, coordinates[j].hi);
    double share = explained / hypot(explained, fit->residual_norm);
    s->model->summaries[response].r_squared_within = share * share;
    return FITLINE_OK;
}

double fl_critical_value(fl_critical_values *known, double level, int64_t df) {
    if (!known || df <= 0)
        return fl_t_critical(level, (double)df);
    size_t place = (size_t)df % FL_COUNT(known->df);
    if (known->df[place] != df) {
        known->df[place] = df;
        known->values[place] = fl_t_critical(level, (double)df);
    }
    return known->values[place];
}

static fitline_status summarize_response(summarizer *s, size_t response, fitline_error *error) {
    fitline_model *model = s->model;
    fl_response_fit *fit = &model->solution.responses[response];
    fitline_summary *summary = &model->summaries[response];
    summary->response = fit->label;
    summary->lags = fit->lags;
    summary->sse = fl_finite_or_nan(fit->residual_norm * fit->residual_norm);
    if (model->estimator->summarize)
        model->estimator->summarize(&model->solution, fit, summary);
    if (fl_has_instruments(model))
        fl_summarize_instruments(model, fit, summary);
    if (summary->absorbed_levels > 0 && !model->solution.family)
        FL_TRY(find_r_squared_within(s, response, error));
    bool is_wald = fit->meat.matrix.hi && summary->f_df > 0;
    if (is_wald)
        FL_TRY(test_slopes(s, response, error));
    summary->f_p_value = fl_f_upper_tail(summary->f_statistic, (double)summary->f_df,
                                         (double)(is_wald ? summary->df_test : summary->df_residual));
    return summarize_coefficients(s, fit, summary, error);
}

static fitline_status prepare(summarizer *s, fl_arena *arena, fitline_error *error) {
    const fl_solution *solution = &s->model->solution;
    size_t stride = fl_round_up(solution->column_count, FL_MAX_LANES);
    double *space = fl_vector(arena, 4 * stride);
    FL_TRY(fl_arena_status(arena, error));
    s->scales = space;
    s->column = space + stride;
    s->image = (fl_dd_array){space + 2 * stride, space + 3 * stride};
    for (size_t j = 0; j < solution->column_count && solution->inverse_factor.hi; j++)
        s->scales[j] = ldexp(1, -ilogb(fl_factor_entry(solution, j, j).hi));
    return fl_kernels_select(s->run, &s->kernels, error);
}

static fitline_status summarize(summarizer *s, fl_critical_values *known, fitline_error *error) {
    fitline_model *model = s->model;
    const fl_solution *solution = &model->solution;
    model->summaries = FL_NEW(&model->arena, fitline_summary, solution->response_count);
    FL_TRY(prepare(s, &model->arena, error));
    fitline_summary counts = fl_count_rows_and_rank(model);
    s->critical = fl_critical_value(known, model->level, counts.df_test);
    for (size_t r = 0; r < solution->response_count; r++) {
        model->summaries[r] = counts;
        FL_TRY(summarize_response(s, r, error));
    }
    return FITLINE_OK;
}

fitline_status fl_model_summarize(fitline_model *model, const fitline_run *run, fl_critical_values *known,
                                  fitline_error *error) {
    summarizer s = {.model = model, .run = run};
    fitline_status status = summarize(&s, known, error);
    fl_arena_free(&s.scratch);
    return status;
}

fitline_status fitline_model_covariance(const fitline_model *model, size_t response, const fitline_run *run,
                                        double *covariance, fitline_error *error) {
    FL_TRY(fl_model_require_response(model, response, error));
    const fl_response_fit *fit = &model->solution.responses[response];
    fitline_model copy = *model;
    copy.shows_covariance = true;
    summarizer s = {.model = &copy, .run = run};
    fitline_status status = prepare(&s, &s.scratch, error);
    for (size_t k = fl_first_listed(model); k < model->solution.column_count && status == FITLINE_OK; k++) {
        standard_error(&s, fit, k);
        fill_covariances(&s, fit, k, covariance);
        status = fl_check_cancelled(run, error);
    }
    fl_arena_free(&s.scratch);
    return status;
}
