/* The order of the rounds: moments, any passes over a likelihood, and the sandwich of robust errors. */
#include "base/spelling.h"
#include "pieces/round.h"

static fitline_status check_estimator(const fl_plan *plan, fitline_error *error) {
    const fitline_method_options *method = &plan->options.method;
    fitline_spelling spelling = plan->options.run.spelling;
    if (!plan->estimator->has_family)
        return fl_estimator_require(plan->estimator, FL_FITTING_MOMENTS, error);
    if (plan->spec.by)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "in pieces, each group of a family would take rounds of its own; fit each where its "
                       "rows are, or pick one with %s",
                       FL_OPTION(spelling, "where"));
    if (plan->outline.absorbs)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "in pieces, a family cannot absorb a factor with |; add it as a term with factor()");
    if (method->folds > 0 || method->fold_column)
        return fl_fail(error, FITLINE_BAD_CALL, "in pieces there is no cross-validation; give %s a number",
                       FL_OPTION(spelling, "lambda"));
    return FITLINE_OK;
}

/* The sandwiches stay with the groups, which may be fitted again when their models are wanted. */
static fitline_status fit_robust_groups(const fl_plan *plan, const fitline_pieces *pieces,
                                        fl_merged_groups merged, fitline_model **out, fitline_error *error) {
    fl_plan classical = *plan;
    classical.options.inference = (fitline_inference_options){.errors = FITLINE_CLASSICAL};
    fitline_model *model;
    FL_TRY(fl_fit_groups(&classical, NULL, &merged, &model, error));
    fl_arena *kept = fl_owner_create(sizeof *kept);
    fitline_status status =
        kept ? fl_ask_for_sandwiches(kept, pieces, model, &plan->options.inference, &merged.sandwiches, error)
             : fl_no_memory(error);
    fitline_model_destroy(model);
    if (status == FITLINE_OK)
        status = fl_fit_groups(plan, NULL, &merged, &model, error);
    if (status != FITLINE_OK) {
        fl_owner_destroy(kept);
        return status;
    }
    fl_arena_defer(&model->arena, fl_owner_destroy, kept);
    return fl_owner_hand_over(fl_arena_status(&model->arena, error), model, out);
}

static fitline_status finish_robust(fl_arena *arena, const fl_plan *plan, const fitline_pieces *pieces,
                                    fitline_model *model, fitline_model **out, fitline_error *error) {
    const fl_sandwiches *sandwiches = NULL;
    fitline_status status = fl_model_summarize(model, &plan->options.run, NULL, error);
    if (status == FITLINE_OK)
        status = fl_ask_for_sandwiches(arena, pieces, model, &plan->options.inference, &sandwiches, error);
    if (status != FITLINE_OK)
        return fl_owner_hand_over(status, model, out);
    return fl_finish_pieces(model, plan, sandwiches->items[0], out, error);
}

static fitline_status fit(fl_arena *arena, fl_plan *plan, const fitline_pieces *pieces, fitline_model **out,
                          fitline_error *error) {
    const fitline_moments *moments;
    FL_TRY(fl_ask_for_moments(arena, pieces, &plan->spec, &moments, error));
    FL_TRY(fl_plan_for_moments(plan, moments, error));
    const fl_bound_moments *bound = moments->bound;
    bool is_robust = plan->options.inference.errors != FITLINE_CLASSICAL;
    fl_merged_groups merged = {.moments = bound};
    if (plan->spec.by)
        return is_robust ? fit_robust_groups(plan, pieces, merged, out, error)
                         : fl_fit_groups(plan, NULL, &merged, out, error);
    fl_fit_request request = {
        .estimator = plan->estimator, .spec = &bound->schema.spec, .options = &plan->options};
    fitline_model *model = NULL;
    FL_TRY(plan->estimator->has_family ? fl_fit_likelihood_in_pieces(&request, bound, pieces, &model, error)
                                       : plan->estimator->fit_moments(&request, bound, &model, error));
    return is_robust ? finish_robust(arena, plan, pieces, model, out, error)
                     : fl_finish_pieces(model, plan, NULL, out, error);
}

fitline_status fitline_fit_pieces(const char *formula, const fitline_pieces *pieces,
                                  const fitline_fit_options *options, fitline_model **out,
                                  fitline_error *error) {
    *out = NULL;
    if (!pieces || !pieces->ask)
        return fl_fail(error, FITLINE_BAD_CALL, "a fit in pieces needs a way to ask them");
    fl_plan plan;
    FL_TRY(fl_plan_fit(formula, options, &plan, error));
    FL_TRY(fl_check_pieces(&plan, error));
    FL_TRY(check_estimator(&plan, error));
    fl_arena arena = {0};
    fitline_status status = fit(&arena, &plan, pieces, out, error);
    fl_arena_free(&arena);
    return status;
}
