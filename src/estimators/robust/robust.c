/* From data to a model under a robust loss, by way of the least-squares fit. */
#include "estimators/robust/robust.h"

#include "base/digits.h"
#include "estimators/robust/whiten.h"
#include "inference/estimator.h"

enum { MOST_TAUS = 99, MOST_ROUNDS = 3 };
/* Gross outliers drag the start so far that the residuals from it have lost digits. After a step this many
 * times the typical residual, the rows are read again from the new fit. */
static const double LONGEST_STEP = 1e4;

typedef struct {
    fl_arena arena; /* of the rows, which several quantiles share */
    const fitline_robust_options *options;
    fl_engine engine;
    fitline_data *data;
    fitline_model *model;
    fl_model_reading source;
    fl_whitening whitening;
    fl_matrix rows;
    fl_dd_array origin; /* the coefficients that the rows' residuals are from */
} robust_job;

static void find_residuals(const void *context, const fl_strip *strip) {
    const fl_robust *fit = context;
    double *residuals = fit->residuals + strip->first;
    fl_copy(residuals, fl_strip_column(strip, fit->terms), strip->count);
    fl_strip_subtract_fit(strip, fit->point, residuals);
}

fitline_status fl_robust_residuals(fl_robust *fit, fitline_error *error) {
    return fl_sweep_run(&fit->sweep, find_residuals, fit, false, error);
}

static double standard_error(const fl_robust *fit, const fl_whitening *w, size_t column, double *shares) {
    for (size_t t = 0; t < fit->terms; t++)
        shares[t] = fl_whitened_share(w, t, column).hi;
    double unit = fl_unit_near(fl_largest(shares, fit->terms));
    fl_scale(shares, 1 / unit, fit->terms);
    if (!fit->meat)
        return fit->spread * unit * sqrt(fl_dot(shares, shares, fit->terms));
    fl_updatable_cholesky_solve(&fit->bread, shares);
    double variance = 0;
    for (size_t t = 0; t < fit->terms; t++) {
        const double *row = fit->meat + t * fit->sweep.stride + t;
        variance +=
            shares[t] * (2 * fit->engine->dense->dot(row, shares + t, fit->terms - t) - row[0] * shares[t]);
    }
    return fit->spread * unit * sqrt(variance);
}

static void keep_figures(const robust_job *job, const fl_robust *fit, size_t response) {
    const fl_whitening *w = &job->whitening;
    fitline_estimate *figures = &job->model->estimator->estimates[response].figures;
    double root_unit = w->unit * sqrt(w->weight_unit);
    figures->converged = fit->converged;
    figures->iterations += fit->iterations;
    if (job->options->loss == FITLINE_HUBER) {
        figures->scale = fit->scale * root_unit;
        figures->objective = fit->objective * root_unit * root_unit;
    } else {
        double factor = job->options->loss == FITLINE_ABSOLUTE ? 2 : 1;
        figures->objective = factor * fit->objective * w->unit * w->weight_unit;
    }
}

static void keep_coefficients(const robust_job *job, const fl_robust *fit, size_t response) {
    const fl_solution *solution = &job->model->solution;
    for (size_t k = 0; k < solution->column_count; k++) {
        fl_dd sum = fl_dd_get(job->origin, k);
        for (size_t t = 0; t < fit->terms; t++)
            sum = fl_dd_add_product(sum, fl_dd_of(fit->point[t]), fl_whitened_share(&job->whitening, t, k));
        fl_dd_set(solution->responses[response].coefficients, k, sum);
        job->model->estimator->estimates[response].errors[k] =
            standard_error(fit, &job->whitening, k, fit->scratch);
    }
}

static fitline_status solve(const robust_job *job, fl_arena *arena, size_t response, bool *has_leapt,
                            fitline_error *error) {
    size_t terms = job->whitening.terms, count = job->rows.rows;
    fl_robust fit = {.arena = arena,
                     .engine = &job->engine,
                     .rows = job->rows,
                     .terms = terms,
                     .tau = job->model->estimator->estimates[response].figures.tau,
                     .scratch = fl_arena_scratch(arena, count + 1, sizeof(double)),
                     .point = fl_vector(arena, terms),
                     .residuals = fl_vector(arena, job->rows.stride),
                     .bread = fl_updatable_cholesky_create(arena, &job->engine, terms)};
    FL_TRY(fl_sweep_create(arena, &job->engine, &fit.rows, terms, FL_ROBUST_SCRATCH, &fit.sweep, error));
    FL_TRY(job->options->loss == FITLINE_HUBER ? fl_solve_huber(&fit, error)
                                               : fl_solve_quantile(&fit, error));
    double leap = sqrt(fl_dot(fit.point, fit.point, terms) / (double)count) / LONGEST_STEP;
    size_t small = 0;
    for (size_t i = 0; i < count; i++)
        small += fabs(fit.residuals[i]) < leap;
    *has_leapt = 2 * small > count;
    keep_figures(job, &fit, response);
    keep_coefficients(job, &fit, response);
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
                       .roots_weights = job->options->loss == FITLINE_HUBER};
    return fl_load_whitened(&job->arena, job->data, &job->whitening, &job->rows, error);
}

static fitline_status fit_response(robust_job *job, size_t response, fitline_error *error) {
    bool has_rows = response > 0 && job->options->tau_count > 1, has_leapt = true;
    for (int round = 0; round < MOST_ROUNDS && has_leapt; round++, has_rows = false) {
        if (!has_rows)
            FL_TRY(load(job, response, error));
        fl_arena arena = {0};
        fitline_status status = solve(job, &arena, response, &has_leapt, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    return FITLINE_OK;
}

/* Several quantiles are so many copies of the response. */
static fitline_status repeat_response(fitline_model *model, size_t count, fitline_error *error) {
    fl_solution *solution = &model->solution;
    if (solution->response_count > 1)
        return fl_fail(error, FITLINE_BAD_CALL, "several taus do not combine with several responses");
    fl_response_fit fit = solution->responses[0];
    fl_syntax syntax;
    FL_TRY(fl_parse(&model->arena, model->spec.formula, "formula", &syntax, error));
    fl_text formula = {0};
    for (size_t i = 0; i < count; i++)
        fl_text_format(&formula, "%s%s", i ? ", " : "cbind(", fit.label);
    fl_text_add(&formula, ") ~ ");
    fl_text_add_node(&formula, syntax.root->right);
    const char *text = fl_text_finish(&formula, &model->arena);
    FL_TRY(fl_arena_status(&model->arena, error));
    FL_TRY(fl_model_reword(model, text, true, error));
    for (size_t r = 0; r < count; r++) {
        fl_dd_array own = solution->responses[r].coefficients;
        fl_copy(own.hi, fit.coefficients.hi, solution->column_count);
        fl_copy(own.lo, fit.coefficients.lo, solution->column_count);
        solution->responses[r] = fit;
        solution->responses[r].coefficients = own;
    }
    return FITLINE_OK;
}

static fitline_status refit(robust_job *job, fl_arena *scratch, fitline_error *error) {
    static const fl_estimator_kind methods[] = {
        [FITLINE_ABSOLUTE] = FL_ABSOLUTE, [FITLINE_QUANTILE] = FL_QUANTILE, [FITLINE_HUBER] = FL_HUBER};
    const fitline_robust_options *options = job->options;
    fitline_model *model = job->model;
    const char *formula = model->spec.formula;
    fl_keep_data_warnings(model);
    if (options->tau_count > 1)
        FL_TRY(repeat_response(model, options->tau_count, error));
    FL_TRY(fl_estimator_attach(model, methods[options->loss], error));
    model->estimator->formula = formula;
    FL_TRY(fl_model_reading_create(scratch, model, job->data, FL_FOR_FITTING, &options->run, &job->source,
                                   error));
    for (size_t r = 0; r < model->solution.response_count; r++) {
        if (options->loss != FITLINE_HUBER)
            model->estimator->estimates[r].figures.tau =
                options->tau_count ? options->taus[r % options->tau_count] : 0.5;
        FL_TRY(fit_response(job, r, error));
    }
    fl_label_quantiles(model);
    return fl_estimator_finish(model, error);
}

fitline_status fl_check_tau(double tau, fitline_error *error) {
    if (!(tau > 0 && tau < 1))
        return fl_fail(error, FITLINE_BAD_CALL, "tau is %s; it must lie between 0 and 1, as 0.9 does",
                       fl_show_number(tau, 0).text);
    return FITLINE_OK;
}

static fitline_status check_options(const fitline_robust_options *options, fitline_error *error) {
    if ((unsigned)options->loss > FITLINE_HUBER)
        return fl_fail(error, FITLINE_BAD_CALL, "the loss must be absolute, quantile or Huber");
    if (options->tau_count && (options->loss != FITLINE_QUANTILE || !options->taus))
        return fl_fail(error, FITLINE_BAD_CALL, "only the quantile loss takes a tau");
    if (options->tau_count > MOST_TAUS)
        return fl_fail(error, FITLINE_BAD_CALL, "there are more taus than the limit of %d", MOST_TAUS);
    for (size_t i = 0; i < options->tau_count; i++) {
        FL_TRY(fl_check_tau(options->taus[i], error));
        for (size_t k = 0; k < i; k++)
            if (options->taus[k] == options->taus[i])
                return fl_fail(error, FITLINE_BAD_CALL, "tau %s is given twice",
                               fl_show_number(options->taus[i], 0).text);
    }
    return FITLINE_OK;
}

fitline_status fitline_fit_robust(const char *formula, fitline_data *data,
                                  const fitline_robust_options *given, fitline_model **out,
                                  fitline_error *error) {
    *out = NULL;
    fitline_robust_options options = given ? *given : (fitline_robust_options){0};
    robust_job job = {.options = &options, .data = data};
    FL_TRY(check_options(&options, error));
    FL_TRY(fl_check_estimator_call(formula, data, "a robust loss", error));
    FL_TRY(fl_engine_create(&options.run, &job.engine, error));
    fitline_fit_options squares = {
        .weights = options.weights, .where = options.where, .level = options.level, .run = options.run};
    FL_TRY(fitline_fit(formula, data, &squares, &job.model, error));
    fl_arena scratch = {0};
    fitline_status status = refit(&job, &scratch, error);
    fl_arena_free(&job.arena);
    fl_arena_free(&scratch);
    return fl_owner_hand_over(status, job.model, out);
}
