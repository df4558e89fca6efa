/* From data, or from moments, to a model. */
#include <string.h>

#include "estimators/least_squares/solve.h"
#include "inference/inference.h"
#include "moments/refine.h"

/* Coefficients from rounded sums are off by about 1e-15 of the response, which adds the square of that to the
 * residual sum of squares. Residuals below this share of the response would feel it. */
static const double SMALLEST_MEASURED_RESIDUAL = 1e-9;

static fitline_status solve(const fl_bound_moments *moments, const fitline_fit_options *options,
                            fitline_model **out, fitline_error *error) {
    FL_TRY(fl_arena_status(&moments->arena, error)); /* a merge may have stopped halfway */
    fitline_model *model = fl_model_create();
    if (!model)
        return fl_no_memory(error);
    model->level = options->level;
    model->spec = fl_spec_copy(&model->arena, &moments->schema.spec);
    model->absorbed.label = fl_arena_string(&model->arena, moments->schema.keys[FL_ABSORBED_KEY].label);
    fl_warnings_add_all(&model->warnings, &moments->warnings);
    fitline_status status =
        fl_solve(&model->arena, &moments->sums, &options->run, &model->solution, &model->warnings, error);
    model->data_warning_count = model->warnings.count;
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

static fitline_status fit_once(const fl_spec *spec, fitline_data *data, const fitline_fit_options *options,
                               bool may_round, fitline_model **out, fitline_error *error) {
    fl_bound_moments *moments;
    FL_TRY(fl_moments_gather(spec, data, &options->run, may_round, &moments, error));
    fitline_status status = solve_assuredly(moments, data, options, out, error);
    fl_owner_destroy(moments);
    return status;
}

fitline_status fl_fit(const fl_spec *spec, fitline_data *data, const fitline_fit_options *options,
                      fl_critical_values *known, fitline_model **out, fitline_error *error) {
    fitline_model *model = NULL;
    fitline_status status = fit_once(spec, data, options, true, &model, error);
    if (status == FITLINE_OK && !model)
        status = fit_once(spec, data, options, false, &model, error);
    if (status == FITLINE_OK)
        status = fl_infer(model, data, options, known, error);
    return fl_owner_hand_over(status, model, out);
}

fitline_status fitline_fit(const char *formula, fitline_data *data, const fitline_fit_options *given,
                           fitline_model **out, fitline_error *error) {
    *out = NULL;
    fitline_fit_options options = given ? *given : (fitline_fit_options){0};
    FL_TRY(fl_check_fit_options(&options, error));
    if (!data)
        return fl_fail(error, FITLINE_BAD_CALL, "a fit needs data");
    fl_spec spec = fl_spec_of(formula, &options);
    fitline_status status = fl_fit(&spec, data, &options, NULL, out, error);
    if (status == FITLINE_BAD_DATA && !formula && data->columns[data->column_count - 1].kind == FL_TEXT)
        fl_explain(error,
                   "%s. With no formula the last column is the response; to fit another, write 'NAME ~ .'",
                   fl_message(error));
    return status;
}

fitline_status fitline_moments_solve(const fitline_moments *moments, const fitline_fit_options *given,
                                     fitline_model **out, fitline_error *error) {
    *out = NULL;
    fitline_fit_options options = given ? *given : (fitline_fit_options){0};
    FL_TRY(fl_check_fit_options(&options, error));
    if (!moments || !moments->bound)
        return fl_fail(error, FITLINE_BAD_CALL, "there is nothing to solve until data has been added");
    if (fl_needs_rows(&options.inference))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "robust errors and diagnostics need the rows, which moments do not keep");
    fitline_model *model = NULL;
    FL_TRY(solve(moments->bound, &options, &model, error));
    return fl_owner_hand_over(fl_infer(model, NULL, &options, NULL, error), model, out);
}

fitline_status fitline_sandwich_solve(const fitline_sandwich *sandwich, const fitline_moments *moments,
                                      const fitline_fit_options *given, fitline_model **out,
                                      fitline_error *error) {
    *out = NULL;
    fitline_fit_options options = given ? *given : (fitline_fit_options){0};
    FL_TRY(fl_check_piecewise_options(&options, error));
    if (!sandwich || !moments || !moments->bound)
        return fl_fail(error, FITLINE_BAD_CALL, "solving needs a sandwich, and moments of some data");
    fitline_model *model = NULL;
    FL_TRY(solve(moments->bound, &options, &model, error));
    return fl_owner_hand_over(fl_infer_from_sandwich(model, sandwich, &options, error), model, out);
}

fitline_status fitline_fit_columns(const char *formula, const fitline_data *data,
                                   const fitline_fit_options *given, bool *is_named, fitline_error *error) {
    fitline_fit_options options = given ? *given : (fitline_fit_options){0};
    FL_TRY(fl_check_fit_options(&options, error));
    fl_arena arena = {0};
    fl_spec spec = fl_spec_of(formula, &options);
    fl_schema schema;
    fitline_status status = fl_schema_create(&arena, &spec, data, &schema, error);
    memset(is_named, false, data->column_count * sizeof *is_named);
    for (size_t i = 0, column; status == FITLINE_OK && i < schema.spec.column_count; i++)
        if ((status = fl_data_require(data, schema.spec.columns[i].name, &column, error)) == FITLINE_OK)
            is_named[column] = true;
    fl_arena_free(&arena);
    return status;
}
