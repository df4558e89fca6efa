#include "estimators/least_squares/least_squares.h"

#include "estimators/absorbed/absorber.h"
#include "estimators/instruments/two_stage.h"
#include "estimators/least_squares/cluster_scores.h"
#include "estimators/least_squares/solve.h"
#include "estimators/least_squares/statistics.h"
#include "estimators/least_squares/wide.h"
#include "inference/residual_norms.h"
#include "moments/precision.h"
#include "moments/refine.h"

/* Coefficients from rounded sums are off by about 1e-15 of the response, which adds the square of that to the
 * residual sum of squares. Residuals below this share of the response would feel it. */
static const double SMALLEST_MEASURED_RESIDUAL = 1e-9;

/* The moments of a formula with instruments are of them too, and give the joint fit. */
static fitline_status apply_instruments(fitline_model *model, const fl_schema *schema, fitline_error *error) {
    if (schema->instrumented_count == 0)
        return FITLINE_OK;
    model->estimator = &fl_two_stage;
    return fl_solve_two_stages(model, schema, error);
}

static fitline_status finish_within(const fl_fit_request *request, const fl_schema *schema,
                                    fitline_model *model, fitline_error *error) {
    FL_TRY(apply_instruments(model, schema, error));
    return fl_find_absorbed_effects(model, &request->options->run, error);
}

static fitline_status solve_within(const fl_fit_request *request, const fl_bound_moments *moments,
                                   fitline_model *model, fitline_error *error) {
    FL_TRY(fl_fit_absorbed_moments(request, moments, model, error));
    return finish_within(request, &moments->schema, model, error);
}

static void describe_data(fitline_model *model, const fl_bound_moments *moments) {
    model->spec = fl_spec_copy(&model->arena, &moments->schema.spec);
    fl_warnings_add_all(&model->warnings, &moments->warnings);
    model->data_warning_count = model->warnings.count;
}

static fitline_status solve(const fl_fit_request *request, const fl_bound_moments *moments,
                            fitline_model **out, fitline_error *error) {
    const fitline_fit_options *options = request->options;
    fitline_model *model = fl_model_create(&fl_least_squares, options->level);
    if (!model)
        return fl_no_memory(error);
    if (moments->schema.absorbed_count > 0)
        return fl_owner_hand_over(solve_within(request, moments, model, error), model, out);
    describe_data(model, moments);
    fl_factor_form form = moments->schema.instrumented_count > 0 ? FL_TRIANGULAR : request->form;
    fitline_status status = fl_solve(&model->arena, &moments->sums, form, &options->run, &model->solution,
                                     &model->warnings, error);
    if (status == FITLINE_OK)
        status = apply_instruments(model, &moments->schema, error);
    return fl_owner_hand_over(status, model, out);
}

static fitline_status measure_residuals(fitline_model *model, fitline_data *data, const fitline_run *run,
                                        fitline_error *error) {
    fl_solution *solution = &model->solution;
    FL_TRY(fl_measure_residuals(model, data, run, error));
    for (const fl_response_fit *fit = solution->responses;
         fit < solution->responses + solution->response_count; fit++)
        if (!(fit->residual_norm > SMALLEST_MEASURED_RESIDUAL * fit->explained_norm &&
              fit->explained_norm > 0))
            solution->assurance = FL_NEEDS_REFINEMENT;
    return FITLINE_OK;
}

/* Leaves no model if only exact sums can assure one. */
static fitline_status solve_assuredly(const fl_fit_request *request, fl_bound_moments *moments,
                                      fitline_model **model, fitline_error *error) {
    const fitline_run *run = &request->options->run;
    FL_TRY(solve(request, moments, model, error));
    if ((*model)->solution.assurance == FL_NEEDS_RESIDUALS)
        FL_TRY(measure_residuals(*model, request->data, run, error));
    fl_assurance assurance = (*model)->solution.assurance;
    if (assurance < FL_NEEDS_REFINEMENT)
        return fl_find_cluster_scores(*model, &moments->sums, error);
    fitline_model_destroy(*model);
    *model = NULL;
    if (assurance == FL_NEEDS_REFINEMENT)
        FL_TRY(fl_refine_sums(moments, request->data, run, error));
    return moments->sums.is_exact ? solve(request, moments, model, error) : FITLINE_OK;
}

typedef struct {
    const fl_fit_request *request;
    int64_t rows; /* about so many; 0 if that is not known */
    fl_leading_terms leading;
    size_t tried; /* so many leading terms did not span the rows */
    fitline_model *model;
} squares_fit;

static fitline_status sum_leading_terms(fl_moments_request *request, fl_bound_moments *moments,
                                        fitline_error *error) {
    squares_fit *f = request->context;
    const fl_schema *terms = &moments->schema;
    f->leading =
        (fl_leading_terms){.schema = terms, .count = fl_count_leading_terms(terms, f->rows, f->tried)};
    if (f->leading.count < terms->term_count) {
        request->may_round = request->keeps_clusters = false;
        terms = fl_coded_terms(&moments->arena, terms, f->leading.count);
    }
    return terms ? fl_moments_sum(request, terms, moments, error) : fl_no_memory(error);
}

/* Leaves no model if the leading terms do not span the rows. */
static fitline_status solve_wide(squares_fit *f, const fl_bound_moments *moments, fitline_error *error) {
    const fitline_fit_options *options = f->request->options;
    fitline_model *model = f->model = fl_model_create(&fl_least_squares, options->level);
    if (!model)
        return fl_no_memory(error);
    describe_data(model, moments);
    FL_TRY(fl_solve_leading(&model->arena, &moments->sums, &f->leading, &options->run, &model->solution,
                            &model->warnings, error));
    bool is_spanned;
    FL_TRY(
        fl_find_dependencies(model, &f->leading.design, f->request->data, &options->run, &is_spanned, error));
    if (!is_spanned) {
        fitline_model_destroy(model);
        f->model = NULL;
        f->rows = moments->sums.rows;
        f->tried = f->leading.count;
    }
    return FITLINE_OK;
}

static fitline_status attempt(void *context, bool may_round, bool *needs_exact_sums, fitline_error *error) {
    squares_fit *f = context;
    const fl_fit_request *request = f->request;
    for (bool is_wide = true; is_wide && !f->model;) {
        fl_moments_request wanted = {.wanted = request->spec,
                                     .data = request->data,
                                     .run = &request->options->run,
                                     .may_round = may_round,
                                     .keeps_clusters = request->estimator == &fl_least_squares,
                                     .fill = sum_leading_terms,
                                     .context = f};
        fl_bound_moments *moments;
        FL_TRY(fl_moments_read(&wanted, &moments, error));
        is_wide = f->leading.count < moments->schema.term_count;
        fitline_status status =
            is_wide ? solve_wide(f, moments, error) : solve_assuredly(request, moments, &f->model, error);
        fl_owner_destroy(moments);
        FL_TRY(status);
    }
    *needs_exact_sums = !f->model;
    return FITLINE_OK;
}

static fitline_status fit_within(const fl_fit_request *request, fitline_model *model, fitline_error *error) {
    FL_TRY(fl_fit_absorbed(request, model, error));
    return finish_within(request, model->absorbed.fit_reading->schema, model, error);
}

static fitline_status fit(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    if (request->outline.absorbs) {
        fitline_model *model = fl_model_create(&fl_least_squares, request->options->level);
        return model ? fl_owner_hand_over(fit_within(request, model, error), model, out)
                     : fl_no_memory(error);
    }
    squares_fit f = {.request = request};
    if (request->form != FL_TRIANGULAR)
        f.rows = request->data->rows >= 0 ? request->data->rows : request->data->expected_rows;
    fitline_status status = fl_fit_precisely(attempt, &f, error);
    return fl_owner_hand_over(status, f.model, out);
}

static void summarize(const fl_solution *solution, fl_response_fit *fit, fitline_summary *summary) {
    summary->f_df = summary->n - summary->df_residual - solution->has_intercept;
    fl_summarize_norms(summary, fit->residual_norm, fit->explained_norm, solution->log_weights);
    fit->error_scale = summary->sigma;
}

const fl_estimator fl_least_squares = {.name = "least-squares",
                                       .title = "least squares",
                                       .has_equation = true,
                                       .fit = fit,
                                       .fit_moments = solve,
                                       .summarize = summarize};

/* F is Wald's test of the slopes, and R squared may be negative. There is no likelihood. */
static void summarize_two_stages(const fl_solution *solution, fl_response_fit *fit, fitline_summary *s) {
    double df = s->df_residual > 0 ? (double)s->df_residual : NAN;
    s->f_df = (int64_t)fl_count_kept(solution) - (solution->has_intercept && !solution->is_dropped[0]);
    s->sigma = fit->error_scale = fit->residual_norm / sqrt(df);
    s->r_squared = fl_r_squared(fit);
    s->adj_r_squared = 1 - (1 - s->r_squared) * (double)(s->n - solution->has_intercept) / df;
    double ratio = fit->explained_norm / s->sigma;
    s->f_statistic = fl_finite_or_nan(ratio * ratio / (double)s->f_df);
}

const fl_estimator fl_two_stage = {
    .name = "two-stage",
    .title = "two-stage least squares",
    .refusals = {[FL_ANOVA] =
                     "its residuals are not orthogonal to its terms, so sums of squares do not add up",
                 [FL_DIAGNOSTICS] = "their tests assume that the terms are unrelated to the errors",
                 [FL_PREDICTION_INTERVALS] = "a row's error is related to its instrumented terms"},
    .has_equation = true,
    .fit = fit,
    .fit_moments = solve,
    .summarize = summarize_two_stages};
