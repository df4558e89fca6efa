/* The figures of a summary, from a solution and its covariance. */
#include "inference/covariance.h"
#include "inference/distributions.h"

void fl_summarize_norms(fitline_summary *s, double residual, double explained, double log_weights) {
    double n = (double)s->n, df = s->df_residual > 0 ? (double)s->df_residual : NAN;
    double model_df = (double)s->f_df;
    residual = s->df_residual > 0 ? residual : 0;
    double total = hypot(residual, explained);
    s->sse = fl_finite_or_nan(residual * residual);
    s->sigma = residual / sqrt(df);
    s->r_squared = (explained / total) * (explained / total);
    s->adj_r_squared = 1 - (residual / total) * (residual / total) * ((df + model_df) / df);
    double ratio = explained / s->sigma;
    s->f_statistic = fl_finite_or_nan(ratio * ratio / model_df);
    s->log_likelihood = fl_finite_or_nan((log_weights - n * (log(2 * M_PI / n) + 1 + 2 * log(residual))) / 2);
    double parameters = (double)s->rank + 1;
    s->aic = 2 * parameters - 2 * s->log_likelihood;
    s->bic = log(n) * parameters - 2 * s->log_likelihood;
}

/* The columns of the root, each scaled by a power of two that brings its diagonal near 1. */
typedef struct {
    double *scales;
    double *column, *image;
} root_columns;

static void take_column(const fl_solution *solution, size_t k, const root_columns *columns) {
    for (size_t j = 0; j < solution->column_count; j++) {
        bool counts = j >= k && !solution->is_dropped[j];
        columns->column[j] =
            counts ? solution->inverse_factor.hi[j * solution->stride + k] * columns->scales[k] : 0;
    }
}

/* Fills in the covariances of coefficient k with the later ones, from its column times the meat. */
static void fill_covariances(const fitline_model *model, double sigma, size_t k, const root_columns *columns,
                             double *covariance) {
    const fl_solution *solution = &model->solution;
    size_t first = fl_first_listed(model), count = solution->column_count - first;
    for (size_t other = k; other < solution->column_count; other++) {
        take_column(solution, other, columns);
        double product = fl_dot(columns->column, columns->image, solution->column_count);
        double value = product * (sigma / columns->scales[k]) * (sigma / columns->scales[other]);
        value = solution->is_dropped[k] || solution->is_dropped[other] ? NAN : fl_finite_or_nan(value);
        covariance[(k - first) * count + other - first] = value;
        covariance[(other - first) * count + k - first] = value;
    }
}

static fitline_status summarize_coefficients(fitline_model *model, size_t response,
                                             const root_columns *columns, double critical,
                                             fitline_error *error) {
    const fl_solution *solution = &model->solution;
    fitline_summary *summary = &model->summaries[response];
    size_t count = summary->coefficient_count;
    fitline_coefficient *next = FL_NEW(&model->arena, fitline_coefficient, count);
    double *covariance = model->shows_covariance ? FL_NEW(&model->arena, double, count *count) : NULL;
    FL_TRY(fl_arena_status(&model->arena, error));
    summary->coefficients = next;
    summary->covariance = covariance;
    for (size_t k = fl_first_listed(model); k < solution->column_count; k++) {
        take_column(solution, k, columns);
        double spread =
            fl_spread(fl_meat_of(model, response), columns->column, solution->column_count, columns->image);
        double estimate = solution->is_dropped[k] ? NAN : solution->responses[response].coefficients.hi[k];
        double std_error = solution->is_dropped[k] ? NAN : summary->sigma * (spread / columns->scales[k]);
        *next = fl_coefficient_of(solution->names[k], estimate, std_error, critical);
        next->p_value = fl_t_two_tails(next->t_value, (double)summary->df_test);
        next++;
        if (covariance)
            fill_covariances(model, summary->sigma, k, columns, covariance);
    }
    return FITLINE_OK;
}

/* The root is triangular, so all slopes are zero just when their coordinates are. */
static fitline_status summarize_slopes(fitline_model *model, size_t response, fl_arena *scratch,
                                       fitline_error *error) {
    const fl_solution *solution = &model->solution;
    fitline_summary *s = &model->summaries[response];
    const double *meat = fl_meat_of(model, response);
    size_t count = solution->column_count, size = 0;
    fl_dd *coordinates = fl_coordinates_of_fit(scratch, solution, response);
    size_t *slopes = FL_NEW(scratch, size_t, count);
    double *values = FL_NEW(scratch, double, count);
    double *block = FL_NEW(scratch, double, meat ? count *count : 0);
    FL_TRY(fl_arena_status(scratch, error));
    double explained = 0;
    for (size_t j = solution->has_intercept; j < count; j++)
        if (!solution->is_dropped[j]) {
            explained = hypot(explained, coordinates[j].hi);
            values[size] = coordinates[j].hi / s->sigma;
            slopes[size++] = j;
        }
    if (s->absorbed_levels > 0)
        s->r_squared_within =
            pow(explained / hypot(explained, solution->responses[response].residual_norm), 2);
    if (!meat)
        return FITLINE_OK;
    for (size_t i = 0; i < size * size; i++)
        block[i] = meat[slopes[i / size] * count + slopes[i % size]];
    s->f_df = (int64_t)size;
    s->f_statistic = fl_wald_f(block, values, size, s);
    s->f_p_value = fl_f_upper_tail(s->f_statistic, (double)size, (double)s->df_test);
    return FITLINE_OK;
}

static fitline_summary count_up(const fitline_model *model) {
    const fl_solution *solution = &model->solution;
    fitline_summary s = {.n = solution->rows,
                         .n_dropped = solution->incomplete,
                         .rank = (int64_t)fl_absorbed_count(model),
                         .coefficient_count = solution->column_count - fl_first_listed(model),
                         .errors = model->errors,
                         .cluster_counts = {model->cluster_counts[0], model->cluster_counts[1]},
                         .absorbed_levels = (int64_t)fl_absorbed_count(model),
                         .r_squared_within = NAN};
    for (size_t k = 0; k < solution->column_count; k++)
        s.rank += !solution->is_dropped[k];
    s.df_test = s.df_residual = s.n - s.rank;
    s.f_df = s.rank - solution->has_intercept;
    if (s.cluster_counts[0] > 0)
        s.df_test = s.cluster_counts[0] - 1;
    if (s.cluster_counts[1] > 0 && s.cluster_counts[1] < s.cluster_counts[0])
        s.df_test = s.cluster_counts[1] - 1;
    return s;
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

static fitline_status summarize(fitline_model *model, fl_critical_values *known, fl_arena *scratch,
                                fitline_error *error) {
    const fl_solution *solution = &model->solution;
    size_t count = solution->column_count;
    model->summaries = FL_NEW(&model->arena, fitline_summary, solution->response_count);
    double *space = FL_NEW(&model->arena, double, 3 * count);
    FL_TRY(fl_arena_status(&model->arena, error));
    root_columns columns = {space, space + count, space + 2 * count};
    for (size_t j = 0; j < count; j++)
        columns.scales[j] = ldexp(1, -ilogb(solution->inverse_factor.hi[j * solution->stride + j]));
    fitline_summary counts = count_up(model);
    double critical = fl_critical_value(known, model->level, counts.df_test);
    for (size_t r = 0; r < solution->response_count; r++) {
        fitline_summary *summary = &model->summaries[r];
        *summary = counts;
        summary->response = solution->responses[r].label;
        summary->lags = model->meats ? model->meats[r].lags : 0;
        const fl_response_fit *fit = &solution->responses[r];
        fl_summarize_norms(summary, fit->residual_norm, fit->explained_norm, solution->log_weights);
        summary->f_p_value =
            fl_f_upper_tail(summary->f_statistic, (double)counts.f_df, (double)counts.df_residual);
        if (model->meats || summary->absorbed_levels > 0)
            FL_TRY(summarize_slopes(model, r, scratch, error));
        FL_TRY(summarize_coefficients(model, r, &columns, critical, error));
    }
    return FITLINE_OK;
}

fitline_status fl_model_summarize(fitline_model *model, fl_critical_values *known, fitline_error *error) {
    fl_arena scratch = {0};
    fitline_status status = summarize(model, known, &scratch, error);
    fl_arena_free(&scratch);
    return status;
}
