#include "estimators/least_squares/least_squares.h"

#include "estimators/least_squares/absorb.h"
#include "estimators/least_squares/solve.h"
#include "estimators/least_squares/statistics.h"
#include "inference/residual_norms.h"
#include "moments/precision.h"
#include "moments/refine.h"

/* Coefficients from rounded sums are off by about 1e-15 of the response, which adds the square of that to the
 * residual sum of squares. Residuals below this share of the response would feel it. */
static const double SMALLEST_MEASURED_RESIDUAL = 1e-9;

static fitline_status solve(const fl_bound_moments *moments, const fitline_fit_options *options,
                            fitline_model **out, fitline_error *error) {
    fitline_model *model = fl_model_create(&fl_least_squares, options->level);
    if (!model)
        return fl_no_memory(error);
    model->spec = fl_spec_copy(&model->arena, &moments->schema.spec);
    model->absorbed.label = fl_arena_string(&model->arena, moments->schema.keys[FL_ABSORBED_KEY].label);
    fl_warnings_add_all(&model->warnings, &moments->warnings);
    model->data_warning_count = model->warnings.count;
    fitline_status status =
        fl_solve(&model->arena, &moments->sums, &options->run, &model->solution, &model->warnings, error);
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
static fitline_status solve_assuredly(fl_bound_moments *moments, fitline_data *data,
                                      const fitline_fit_options *options, fitline_model **model,
                                      fitline_error *error) {
    FL_TRY(solve(moments, options, model, error));
    if ((*model)->solution.assurance == FL_NEEDS_RESIDUALS)
        FL_TRY(measure_residuals(*model, data, &options->run, error));
    fl_assurance assurance = (*model)->solution.assurance;
    if (assurance < FL_NEEDS_REFINEMENT)
        return FITLINE_OK;
    fitline_model_destroy(*model);
    *model = NULL;
    if (assurance == FL_NEEDS_REFINEMENT)
        FL_TRY(fl_refine_sums(moments, data, &options->run, error));
    return moments->sums.is_exact ? solve(moments, options, model, error) : FITLINE_OK;
}

typedef struct {
    const fl_fit_request *request;
    fitline_model *model;
} squares_fit;

static fitline_status attempt(void *context, bool may_round, bool *needs_exact_sums, fitline_error *error) {
    squares_fit *f = context;
    const fl_fit_request *request = f->request;
    fl_bound_moments *moments;
    FL_TRY(
        fl_moments_gather(request->spec, request->data, &request->options->run, may_round, &moments, error));
    fitline_status status = solve_assuredly(moments, request->data, request->options, &f->model, error);
    fl_owner_destroy(moments);
    *needs_exact_sums = !f->model;
    return status;
}

static fitline_status fit(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    squares_fit f = {.request = request};
    fitline_status status = fl_fit_precisely(attempt, &f, error);
    if (status == FITLINE_OK && f.model->absorbed.label)
        status = fl_absorb(f.model, request->data, &request->options->run, error);
    return fl_owner_hand_over(status, f.model, out);
}

static fitline_status fit_moments(const fl_fit_request *request, const fl_bound_moments *moments,
                                  fitline_model **out, fitline_error *error) {
    return solve(moments, request->options, out, error);
}

static void summarize(const fl_solution *solution, fl_response_fit *fit, fitline_summary *summary) {
    summary->f_df = summary->rank - solution->has_intercept;
    fl_summarize_norms(summary, fit->residual_norm, fit->explained_norm, solution->log_weights);
    fit->error_scale = summary->sigma;
}

const fl_estimator fl_least_squares = {.name = "least-squares",
                                       .title = "least squares",
                                       .has_equation = true,
                                       .fit = fit,
                                       .fit_moments = fit_moments,
                                       .summarize = summarize};
