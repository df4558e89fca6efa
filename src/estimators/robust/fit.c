#include "estimators/robust/fit.h"

#include "base/digits.h"
#include "base/unicode.h"
#include "estimators/least_squares/least_squares.h"
#include "estimators/robust/robust.h"
#include "estimators/robust/whiten.h"
#include "inference/covariance.h"
#include "platform/resources.h"

enum { MOST_ROUNDS = 3 };
/* Gross outliers drag the start so far that the residuals from it have lost digits. After a step this many
 * times the typical residual, the rows are read again from the new fit. */
static const double LONGEST_STEP = 1e4;
/* Huber's scale is zero if it is under these shares of a typical fitted value and least-squares residual. */
static const double FITTED_ROUNDING = 0x1p-48, RESIDUAL_ROUNDING = 0x1p-96;

typedef struct {
    fl_arena arena; /* of the rows, which several quantiles share */
    const fl_fit_request *request;
    fl_loss loss;
    fl_engine engine;
    fitline_model *model;
    fl_model_reading source;
    fl_whitening whitening;
    fl_matrix rows;
    fl_dd_array origin; /* the coefficients that the rows' residuals are from */
    double *duals;      /* from one round to the next */
    bool has_duals;
} robust_job;

static void keep_statistics(const robust_job *job, const fl_robust *fit, fl_response_fit *out) {
    const fl_whitening *w = &job->whitening;
    fitline_estimate *statistics = &out->statistics;
    double root_unit = w->unit * sqrt(w->weight_unit);
    statistics->converged = fit->converged;
    statistics->iterations += fit->iterations;
    out->error_scale = fl_finite_or_nan(fit->error_scale * root_unit);
    if (job->loss == FL_HUBER_LOSS) {
        statistics->scale = fit->scale * root_unit;
        statistics->objective = fit->objective * root_unit * root_unit;
    } else {
        double factor = job->loss == FL_ABSOLUTE_LOSS ? 2 : 1;
        statistics->objective = factor * fit->objective * w->unit * w->weight_unit;
    }
}

static void keep_coefficients(const robust_job *job, const fl_robust *fit, fl_response_fit *out) {
    size_t count = job->model->solution.column_count;
    fl_copy(out->coefficients.hi, job->origin.hi, count);
    fl_copy(out->coefficients.lo, job->origin.lo, count);
    fl_add_whitened_step(&job->whitening, fit->point, out->coefficients);
}

/* out = M vector, for a meat M that has levels. */
static void multiply_by_meat(const fl_robust *fit, const double *vector, double *out) {
    size_t terms = fit->sweep.terms;
    for (size_t t = 0; t < terms; t++)
        out[t] = fl_dot(fit->meat + t * fit->sweep.stride, vector, terms);
    for (size_t level = 0; level < fit->rows.levels; level++) {
        const double *row = fit->level_meat + level * (terms + 1);
        fl_add_scaled(out, out, vector[terms + level], row, terms);
        out[terms + level] = fl_dot(row, vector, terms) + row[terms] * vector[terms + level];
    }
}

/* The bread and the classical meat, with places for the dropped columns. A quantile's rows carry their
 * weights in units of the typical one, which its scores do not, so both are restated. With levels, the bread
 * is applied here, where its structure is known. */
static fitline_status keep_covariance(const robust_job *job, const fl_robust *fit, fl_response_fit *out,
                                      fitline_error *error) {
    const fl_whitening *w = &job->whitening;
    fl_arena *arena = &job->model->arena;
    size_t count = job->model->solution.column_count;
    bool is_classical = job->request->options->inference.errors == FITLINE_CLASSICAL;
    bool is_applied = is_classical && w->levels > 0;
    double weight_unit = fit->meat ? w->weight_unit : 1;
    FL_TRY(fl_check_memory((double)count * (double)count * sizeof(double), "this covariance", error));
    fl_meat inverse = is_applied ? (fl_meat){0} : fl_meat_create(arena, NULL, count, false);
    out->meat = is_classical ? fl_meat_create(arena, NULL, count, false) : (fl_meat){0};
    out->inverse_bread = inverse.matrix.hi;
    double *column = fl_vector(fit->arena, fit->terms), *product = fl_vector(fit->arena, fit->terms);
    FL_TRY(fl_arena_status(fit->arena, error));
    FL_TRY(fl_arena_status(arena, error));
    for (size_t t = 0; t < fit->terms; t++) {
        fl_clear(column, fit->terms);
        column[t] = 1;
        fl_gram_factor_solve(&fit->bread, column);
        for (size_t u = 0; u < fit->terms && !is_applied; u++)
            inverse.matrix.hi[w->kept[t] * inverse.stride + w->kept[u]] = column[u] / sqrt(weight_unit);
        if (is_applied) {
            multiply_by_meat(fit, column, product);
            fl_gram_factor_solve(&fit->bread, product);
        }
        for (size_t u = 0; u < fit->terms && is_classical; u++)
            out->meat.matrix.hi[w->kept[t] * out->meat.stride + w->kept[u]] =
                is_applied ? product[u] : fit->meat[t * fit->sweep.stride + u] * weight_unit;
    }
    return is_classical ? fl_apply_bread(arena, &job->engine.run, count, out, error) : FITLINE_OK;
}

static bool has_leapt(const fl_robust *fit) {
    size_t count = fit->rows.rows, small = 0;
    double leap = sqrt(fl_dot(fit->point, fit->point, fit->terms) / (double)count) / LONGEST_STEP;
    for (size_t i = 0; i < count; i++)
        small += fabs(fit->residuals[i]) < leap;
    return 2 * small > count;
}

static fitline_status solve(robust_job *job, fl_arena *arena, size_t response, bool *is_last,
                            fitline_error *error) {
    size_t dense = job->whitening.terms, terms = dense + job->whitening.levels;
    fl_response_fit *out = &job->model->solution.responses[response];
    bool has_scores = job->request->options->inference.errors != FITLINE_CLASSICAL;
    fl_robust fit = {.arena = arena,
                     .engine = &job->engine,
                     .rows = job->rows,
                     .terms = terms,
                     .tau = out->statistics.tau,
                     .wants_bread = has_scores,
                     .duals = job->duals,
                     .has_duals = job->has_duals,
                     .scratch = fl_arena_scratch(arena, job->rows.rows + 1, sizeof(double)),
                     .point = fl_vector(arena, terms),
                     .residuals = fl_vector(arena, job->rows.stride),
                     .bread = fl_gram_factor_create(arena, &job->engine, dense, job->whitening.levels)};
    FL_TRY(fl_sweep_create(arena, &job->engine, &fit.rows, dense, FL_ROBUST_SCRATCH, &fit.sweep, error));
    FL_TRY(job->loss == FL_HUBER_LOSS ? fl_solve_huber(&fit, error) : fl_solve_quantile(&fit, error));
    job->has_duals = fit.has_duals;
    *is_last |= !has_leapt(&fit);
    keep_statistics(job, &fit, out);
    keep_coefficients(job, &fit, out);
    if (*is_last && !isnan(out->error_scale) && (fit.meat || has_scores))
        FL_TRY(keep_covariance(job, &fit, out, error));
    return fl_check_coefficients(&job->model->solution, response, error);
}

static fitline_status load(robust_job *job, size_t response, fitline_error *error) {
    const fl_solution *solution = &job->model->solution;
    const fl_response_fit *start = &solution->responses[response];
    double rows = (double)solution->rows, weight_unit = fl_unit_near(exp(solution->log_weights / rows / 2));
    fl_arena_free(&job->arena);
    job->origin = (fl_dd_array){fl_duplicate(&job->arena, start->coefficients.hi, solution->column_count),
                                fl_duplicate(&job->arena, start->coefficients.lo, solution->column_count)};
    job->whitening =
        (fl_whitening){.solution = solution,
                       .source = &job->source,
                       .engine = &job->engine,
                       .response = response,
                       .unit = fl_unit_near(fmax(start->residual_norm, 0x1p-50 * start->explained_norm) /
                                            weight_unit / sqrt(rows)),
                       .weight_unit = weight_unit * weight_unit,
                       .roots_weights = job->loss == FL_HUBER_LOSS};
    return fl_load_whitened(&job->arena, job->request->data, &job->whitening, &job->rows, error);
}

/* Over half the rows lie on the fit, so nothing tells how far rows stray. */
static void settle_zero_scale(fitline_model *model, fl_response_fit *fit, double fitted_norm) {
    double root_rows = sqrt((double)model->solution.rows), noise = RESIDUAL_ROUNDING * fit->residual_norm;
    if (fit->statistics.scale * root_rows > FITTED_ROUNDING * fitted_norm + noise)
        return;
    if (fitted_norm <= noise) {
        fl_clear(fit->coefficients.hi, model->solution.column_count);
        fl_clear(fit->coefficients.lo, model->solution.column_count);
    }
    fit->statistics.scale = fit->statistics.objective = 0;
    fit->error_scale = NAN;
    fl_warn(&model->warnings,
            "most rows of %s are fitted exactly, so Huber's scale is 0 and there are no standard errors",
            fl_show(fit->label).text);
}

/* The least-squares residuals are at right angles to the design, so the squares of a move from there add. */
static fitline_status finish_response(const robust_job *job, fl_arena *scratch, size_t response,
                                      const fl_dd *start, fitline_error *error) {
    fl_solution *solution = &job->model->solution;
    fl_response_fit *fit = &solution->responses[response];
    const fl_dd *end = fl_coordinates_of_fit(scratch, solution, response);
    FL_TRY(fl_arena_status(scratch, error));
    double fitted_norm = 0;
    for (size_t k = 0; k < solution->column_count; k++) {
        fit->residual_norm = hypot(fit->residual_norm, fl_dd_subtract(end[k], start[k]).hi);
        fitted_norm = hypot(fitted_norm, end[k].hi);
    }
    fit->explained_norm = 0;
    if (job->loss == FL_HUBER_LOSS)
        settle_zero_scale(job->model, fit, fitted_norm);
    return FITLINE_OK;
}

static fitline_status fit_response(robust_job *job, fl_arena *scratch, size_t response, bool has_rows,
                                   fitline_error *error) {
    const fl_dd *start = fl_coordinates_of_fit(scratch, &job->model->solution, response);
    FL_TRY(fl_arena_status(scratch, error));
    bool is_last = false;
    job->has_duals = false;
    for (int round = 1; !is_last; round++, has_rows = false) {
        if (!has_rows)
            FL_TRY(load(job, response, error));
        is_last = round == MOST_ROUNDS;
        fl_arena arena = {0};
        fitline_status status = solve(job, &arena, response, &is_last, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    return finish_response(job, scratch, response, start, error);
}

static fitline_status refit(robust_job *job, fl_arena *scratch, fitline_error *error) {
    const fitline_fit_options *options = job->request->options;
    fitline_model *model = job->model;
    size_t copies = fl_max(options->method.tau_count, 1);
    model->estimator = job->request->estimator;
    FL_TRY(fl_solution_repeat(&model->arena, &model->solution, copies, error));
    fl_model_begin_estimates(model);
    job->duals = fl_arena_scratch(scratch, (size_t)model->solution.rows, sizeof(double));
    FL_TRY(fl_model_reading_create(scratch, model, job->request->data, FL_FOR_FITTING, &options->run,
                                   &job->source, error));
    for (size_t r = 0; r < model->solution.response_count; r++) {
        fl_response_fit *fit = &model->solution.responses[r];
        if (job->loss != FL_HUBER_LOSS)
            fit->statistics.tau = options->method.tau_count ? options->method.taus[r % copies] : 0.5;
        if (copies > 1)
            fit->label = fl_arena_format(&model->arena, "%s[%s]", fit->label,
                                         fl_show_number(fit->statistics.tau, 0).text);
        FL_TRY(fl_arena_status(&model->arena, error));
        FL_TRY(fit_response(job, scratch, r, r % copies > 0, error));
    }
    return FITLINE_OK;
}

fitline_status fl_fit_loss(const fl_fit_request *request, fl_loss loss, fitline_model **out,
                           fitline_error *error) {
    robust_job job = {.request = request, .loss = loss};
    FL_TRY(fl_engine_create(&request->options->run, &job.engine, error));
    fl_fit_request start = *request;
    start.form = FL_DUMMIES_BLOCK;
    FL_TRY(fl_least_squares.fit(&start, &job.model, error));
    fl_arena scratch = {0};
    fitline_status status = refit(&job, &scratch, error);
    fl_arena_free(&job.arena);
    fl_arena_free(&scratch);
    return fl_owner_hand_over(status, job.model, out);
}
