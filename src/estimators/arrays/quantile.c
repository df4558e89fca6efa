/* A quantile with a penalty on |b|_1. The check losses of u and -u add up to |u|, so the penalty on a
 * coefficient is the loss of two more rows, and the solver of robust losses does the rest. */
#include "estimators/arrays/squares.h"
#include "estimators/robust/candidates.h"
#include "estimators/robust/losses.h"
#include "estimators/robust/robust.h"

/* A term that is below these shares of the mean loss and of all the terms is the rounding of a zero. */
static const double ZERO_OF_LOSS = 1e-11, ZERO_OF_TERMS = 1e-14;

typedef struct {
    const fitline_array *x, *y;
    const double *weights;
    const char *formula;
} table;

static fitline_column column_of(const fitline_array *array, size_t column, const char *name) {
    return (fitline_column){name, array->type, fl_array_at(array, 0, column), array->row_stride};
}

/* Fills `estimates` in the formula's order, with 0 for a dependent column, and gives the sum of the losses.
 */
static fitline_status fit_table(fl_job *job, const table *t, double *estimates, double *loss,
                                fitline_error *error) {
    size_t count = t->x->columns;
    fitline_column *columns = FL_NEW(&job->arena, fitline_column, count + 2);
    for (size_t j = 0; j < count && columns; j++)
        columns[j] = column_of(t->x, j, fl_arena_format(&job->arena, "x%zu", j + 1));
    FL_TRY(fl_arena_status(&job->arena, error));
    columns[count++] = column_of(t->y, 0, "y");
    if (t->weights)
        columns[count++] = (fitline_column){.name = "w", .values = t->weights};
    fitline_robust_options options = {.loss = FITLINE_QUANTILE,
                                      .taus = &job->tau,
                                      .tau_count = 1,
                                      .weights = t->weights ? "w" : NULL,
                                      .run = job->engine.run};
    fitline_data *data;
    fitline_model *model;
    FL_TRY(fitline_data_from_columns(columns, count, (int64_t)t->x->rows, &data, error));
    fl_arena_defer(&job->arena, fl_owner_destroy, data);
    FL_TRY(fl_arena_status(&job->arena, error));
    FL_TRY(fitline_fit_robust(t->formula, data, &options, &model, error));
    const fitline_summary *summary = fitline_model_summary(model, 0);
    const fitline_estimate *statistics = fitline_model_estimate(model, 0);
    for (size_t j = 0; j < summary->coefficient_count; j++)
        estimates[j] = isnan(summary->coefficients[j].estimate) ? 0 : summary->coefficients[j].estimate;
    job->steps[0] += statistics->iterations;
    job->result->worst_gap = job->gaps[0] = statistics->converged ? 0 : NAN;
    *loss = statistics->objective;
    fitline_model_destroy(model);
    return FITLINE_OK;
}

/* The columns are the intercept's if there is one, the candidates, y and the weights. */
static fitline_status add_penalty_rows(fl_job *job, const fl_candidates *c, fl_matrix *all,
                                       fitline_error *error) {
    size_t rows = job->rows, first = c->has_intercept, terms = first + c->count;
    FL_TRY(fl_matrix_create(&job->arena, rows + 2 * c->count, terms + 2, all, error));
    double *weights = fl_matrix_column(all, terms + 1), mean_weight = c->weight / (double)rows;
    for (size_t i = 0; i < all->rows; i++) {
        all->cells[i] = c->has_intercept && i < rows;
        weights[i] = i < rows ? c->weights[i] : mean_weight;
    }
    for (size_t k = 0; k < c->count; k++) {
        double *column = fl_matrix_column(all, first + k);
        fl_copy(column, fl_matrix_column(&c->x, c->columns[k]), rows);
        column[rows + 2 * k] = c->alpha * (double)rows;
        column[rows + 2 * k + 1] = -c->alpha * (double)rows;
    }
    fl_copy(fl_matrix_column(all, terms), c->y, rows);
    return FITLINE_OK;
}

static fitline_status fit_candidates(fl_job *job, const fl_candidates *c, double *estimates,
                                     fitline_error *error) {
    size_t terms = c->has_intercept + c->count;
    fl_matrix all;
    FL_TRY(add_penalty_rows(job, c, &all, error));
    fitline_array whole = fl_array_of(&all), x = fl_array_part(&whole, 0, terms),
                  y = fl_array_part(&whole, terms, 1);
    table t = {&x, &y, job->data->weights ? fl_matrix_column(&all, terms + 1) : NULL, "y ~ 0 + ."};
    double loss, sum = 0;
    FL_TRY(fit_table(job, &t, estimates, &loss, error));
    job->intercepts[0] = c->has_intercept ? *estimates++ : 0;
    for (size_t k = 0; k < c->count; k++)
        sum += fabs(estimates[k]) * c->spreads[c->columns[k]];
    for (size_t k = 0; k < c->count; k++)
        if (fabs(estimates[k]) * c->spreads[c->columns[k]] >
            ZERO_OF_LOSS * loss / c->weight + ZERO_OF_TERMS * sum)
            job->coefficients[c->columns[k]] = estimates[k];
    return FITLINE_OK;
}

static fitline_status fit_penalized(fl_job *job, double *estimates, fitline_error *error) {
    fl_held_rows rows;
    FL_TRY(fl_job_hold_rows(job, &rows, error));
    fl_candidates c = {.x = rows.x,
                       .y = rows.y.cells,
                       .weights = rows.weights,
                       .has_intercept = !job->data->no_intercept,
                       .tau = job->tau,
                       .alpha = fl_job_alpha(job, 0)};
    FL_TRY(fl_find_candidates(&job->arena, &job->engine, &c, error));
    job->steps[0] = c.iterations;
    if (c.has_intercept || c.count)
        FL_TRY(fit_candidates(job, &c, estimates, error));
    if (c.is_unproven)
        job->result->worst_gap = job->gaps[0] = NAN;
    return FITLINE_OK;
}

static fitline_status fit_quantile(fl_job *job, fitline_error *error) {
    const fitline_linear_data *data = job->data;
    double *estimates = fl_vector(&job->arena, job->size + 1), loss;
    if (job->targets > 1)
        return fl_fail(error, FITLINE_BAD_CALL, "a quantile takes just one target");
    FL_TRY(fl_job_reserve(job, 1, error));
    FL_TRY(fl_arena_status(&job->arena, error));
    /* A table is dense and has no stride of 0, so other arrays are copied. */
    if (fl_job_alpha(job, 0) > 0 || fl_is_sparse(&data->x) || data->x.row_stride == 0 ||
        data->y.row_stride == 0)
        return fit_penalized(job, estimates, error);
    if (fl_job_is_wide(job)) { /* a fit through every row has no loss */
        FL_TRY(fl_fit_wide_squares(job, error));
        if (job->needs_exact_sums || job->result->rank + !data->no_intercept == job->rows)
            return FITLINE_OK;
    }
    FL_TRY(fl_array_survey(&data->x, "X", NULL, error));
    FL_TRY(fl_array_survey(&data->y, "y", NULL, error));
    table t = {&data->x, &data->y, data->weights, data->no_intercept ? "y ~ 0 + ." : "y ~ ."};
    FL_TRY(fit_table(job, &t, estimates + data->no_intercept, &loss, error));
    job->intercepts[0] = estimates[0];
    fl_copy(job->coefficients, estimates + 1, job->size);
    return FITLINE_OK;
}

fitline_status fitline_linear_quantile(const fitline_linear_data *data, double tau, double alpha,
                                       fitline_linear **out, fitline_error *error) {
    *out = NULL;
    FL_TRY(fl_check_tau(tau, error));
    fitline_linear_options options = {.alphas = &alpha, .alpha_count = 1};
    return fl_job_run((fl_job){.data = data, .options = &options, .tau = tau, .solve = fit_quantile}, out,
                      error);
}
