#include "estimators/descent/logistic_design.h"

#include "estimators/descent/descent.h"
#include "estimators/glm/from_design.h"
#include "inference/summarize.h"

static fitline_status size_model(fl_arena *scratch, const fl_fit_request *request, fitline_model *model,
                                 fitline_error *error) {
    fl_design_source source;
    FL_TRY(fl_design_source_create(scratch, request, model, &source, error));
    if (source.design.schema->failures != FL_NONE)
        return fl_fail(error, FITLINE_BAD_CALL, "the log loss takes one response, with a class in each row");
    model->data_warning_count = model->warnings.count;
    model->solution.rows = source.source.rows;
    model->solution.parameters = (int64_t)model->solution.column_count;
    model->solution.log_likelihood = NAN;
    return fl_model_summarize(model, &request->options->run, NULL, error);
}

fitline_status fl_logistic_design(fl_spec spec, fitline_data *data, const fitline_run *run,
                                  fitline_model **out, fitline_error *error) {
    fitline_fit_options options = {.run = *run, .method = {.family = "binomial", .link = "logit"}};
    FL_TRY(fl_check_level(&options.level, error));
    spec.response_form = FL_BINARY_RESPONSE;
    fitline_model *model = fl_model_create(&fl_logistic_descent, options.level);
    if (!model)
        return fl_no_memory(error);
    fl_arena scratch = {0};
    fl_fit_request request = {
        .estimator = &fl_logistic_descent, .spec = &spec, .options = &options, .data = data};
    fitline_status status = size_model(&scratch, &request, model, error);
    fl_arena_free(&scratch);
    return fl_owner_hand_over(status, model, out);
}
