/* One model of rows that are seen a piece at a time: from their moments and, for robust errors, a sandwich.
 */
#include "fit/fit.h"

#include "base/spelling.h"
#include "inference/nesting.h"

fitline_status fl_check_pieces(const fl_plan *plan, fitline_error *error) {
    const fitline_inference_options *o = &plan->options.inference;
    if (o->errors == FITLINE_NEWEY_WEST && !o->fixed_lags)
        return fl_fail(error, FITLINE_BAD_CALL, "in pieces, %s needs %s",
                       FL_OPTION_AS(plan->options.run.spelling, "se", "newey-west"),
                       FL_OPTION(plan->options.run.spelling, "lags"));
    if (o->diagnostics || o->effects)
        return fl_fail(error, FITLINE_BAD_CALL, "effects and diagnostics cannot be made in pieces");
    return FITLINE_OK;
}

static fitline_status plan_sandwich(const fitline_fit_options *options, fl_plan *plan, fitline_error *error) {
    FL_TRY(fl_plan_fit(NULL, options, plan, error));
    if (plan->spec.by)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a sandwich is of all the rows; fitline_fit_pieces fits groups");
    if (plan->options.inference.errors == FITLINE_CLASSICAL)
        return fl_fail(error, FITLINE_BAD_CALL, "classical errors need only the moments");
    return fl_check_pieces(plan, error);
}

fitline_status fl_plan_for_moments(fl_plan *plan, const fitline_moments *moments, fitline_error *error) {
    if (!moments || !moments->bound)
        return fl_fail(error, FITLINE_BAD_CALL, "there is nothing to solve until data has been added");
    FL_TRY(fl_arena_status(&moments->bound->arena, error)); /* a merge may have stopped halfway */
    const fl_schema *schema = &moments->bound->schema;
    if (plan->spec.by && !schema->spec.by)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "these moments are of all the rows, so they give no fit by group");
    if (schema->spec.by && schema->instrumented_count > 0)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a fit by group with instruments needs the rows, and not moments");
    if (plan->options.keep_singletons && schema->absorbed_count == 0)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "%s needs moments with an absorbed factor, as in y ~ x | firm",
                       FL_OPTION(plan->options.run.spelling, "keep-singletons"));
    FL_TRY(fl_check_explanation(plan, schema->absorbed_count + schema->instrumented_count > 0,
                                schema->spec.by, error));
    bool lacks_stages = schema->instrumented_count > 0 && !plan->outline.has_instruments;
    return lacks_stages ? fl_plan_instruments(plan, error) : FITLINE_OK;
}

fitline_status fl_finish_pieces(fitline_model *model, const fl_plan *plan, const fitline_sandwich *sandwich,
                                fitline_model **out, fitline_error *error) {
    model->absorbed.nested_factors = sandwich && fl_is_nested_in_clusters(sandwich);
    return fl_finish_fit(model, &(fl_inference){.options = &plan->options, .sandwich = sandwich}, out, error);
}

static fitline_status solve(fl_plan *plan, const fitline_moments *moments, const fitline_sandwich *sandwich,
                            fitline_model **out, fitline_error *error) {
    FL_TRY(fl_estimator_require(plan->estimator, FL_FITTING_MOMENTS, error));
    FL_TRY(fl_plan_for_moments(plan, moments, error));
    const fl_spec *spec = &moments->bound->schema.spec;
    if (spec->by && sandwich)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a sandwich is of all the rows, and these moments are by group");
    if (spec->by)
        return fl_fit_groups(plan, NULL, &(fl_merged_groups){.moments = moments->bound}, out, error);
    fl_fit_request request = {.estimator = plan->estimator, .spec = spec, .options = &plan->options};
    fitline_model *model = NULL;
    FL_TRY(plan->estimator->fit_moments(&request, moments->bound, &model, error));
    return fl_finish_pieces(model, plan, sandwich, out, error);
}

fitline_status fitline_moments_solve(const fitline_moments *moments, const fitline_fit_options *options,
                                     fitline_model **out, fitline_error *error) {
    *out = NULL;
    fl_plan plan;
    FL_TRY(fl_plan_fit(NULL, options, &plan, error));
    if (fl_needs_rows(&plan.options.inference))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "robust errors, effects and diagnostics need the rows, which moments do not keep");
    return solve(&plan, moments, NULL, out, error);
}

fitline_status fitline_sandwich_create(const fitline_model *model, fitline_data *data,
                                       const fitline_fit_options *options, fitline_sandwich **out,
                                       fitline_error *error) {
    *out = NULL;
    fl_plan plan;
    FL_TRY(plan_sandwich(options, &plan, error));
    bool is_of_pieces = model && (model->estimator->has_family
                                      ? model->absorbed.factor_count == 0
                                      : model->estimator->fit_moments && model->absorbed.factor_count <= 1);
    if (!is_of_pieces || !data)
        return fl_fail(error, FITLINE_BAD_CALL, "a sandwich needs data, and a model solved from moments");
    FL_TRY(fl_estimator_require(model->estimator, FL_STANDARD_ERRORS, error));
    fitline_sandwich *sandwich = fl_owner_create(sizeof *sandwich);
    if (!sandwich)
        return fl_no_memory(error);
    fl_row_source source = {.model = model, .data = data, .run = &plan.options.run, .is_piece = true};
    fitline_status status = fl_sum_piece(sandwich, source, &plan.options.inference, error);
    if (status == FITLINE_OK)
        status = fl_mark_nesting(sandwich, source, error);
    return fl_owner_hand_over(status, sandwich, out);
}

fitline_status fitline_sandwich_solve(const fitline_sandwich *sandwich, const fitline_moments *moments,
                                      const fitline_fit_options *options, fitline_model **out,
                                      fitline_error *error) {
    *out = NULL;
    fl_plan plan;
    FL_TRY(plan_sandwich(options, &plan, error));
    if (!sandwich)
        return fl_fail(error, FITLINE_BAD_CALL, "solving needs a sandwich, and moments of some data");
    return solve(&plan, moments, sandwich, out, error);
}
