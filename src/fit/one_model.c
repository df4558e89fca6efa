/* One model of all the rows of a table. */
#include "base/unicode.h"
#include "fit/fit.h"
#include "formula/learn.h"

fitline_status fl_finish_fit(fitline_model *model, const fl_inference *inference, fitline_model **out,
                             fitline_error *error) {
    for (size_t r = 0; r < model->solution.response_count; r++) {
        const fl_response_fit *fit = &model->solution.responses[r];
        if (fit->statistics.method && !fit->statistics.converged)
            fl_warn(&model->warnings, "the solver stopped short of the minimum for %s",
                    fl_show(fit->label).text);
    }
    model->shows_closed_form = inference->options->inference.explain;
    fitline_status status = fl_infer(model, inference, error);
    fl_model_end_fit(model);
    return fl_owner_hand_over(status, model, out);
}

fitline_status fl_fit(const fl_plan *plan, fitline_data *data, fl_critical_values *known, fitline_model **out,
                      fitline_error *error) {
    fl_arena arena = {0};
    fl_spec spec = plan->spec;
    fl_fit_request request = {plan->estimator, &spec, &plan->options, data, FL_ANY_FORM, plan->outline};
    fitline_model *model = NULL;
    fitline_status status = fl_learn(&arena, &spec, data, &plan->options.run, error);
    if (status == FITLINE_OK)
        status = plan->estimator->fit(&request, &model, error);
    fl_arena_free(&arena);
    FL_TRY(status);
    fl_inference inference = {.options = &plan->options, .data = data, .known = known};
    return fl_finish_fit(model, &inference, out, error);
}
