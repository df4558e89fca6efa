#include "figure/model_rows.h"

fitline_status fl_model_rows_read(fl_model_rows *rows, const fitline_model *model, fitline_data *data,
                                  const fitline_figure *figure, size_t most_responses, bool has_residuals,
                                  fitline_error *error) {
    if (!data)
        return fl_fail(error, FITLINE_BAD_CALL, "a figure of a fit needs its data");
    rows->model = model;
    FL_TRY(fl_model_reading_create(&rows->arena, model, data, FL_FOR_FITTING, &figure->options.run,
                                   &rows->source, error));
    rows->view = fl_view_design(&rows->arena, &rows->source.design, data);
    rows->response_count = fl_min(fitline_model_response_count(model), most_responses);
    rows->level = model->level;
    rows->is_weighted = model->spec.weights != NULL;
    FL_TRY(fl_arena_status(&rows->arena, error));
    fl_gather_job job = {.view = &rows->view,
                         .data = data,
                         .run = &figure->options.run,
                         .response_count = rows->response_count};
    for (size_t r = 0; r < rows->response_count; r++) {
        double sigma = fitline_model_summary(model, r)->sigma;
        job.responses[r].coefficients = model->solution.responses[r].coefficients;
        job.responses[r].plan =
            fl_scatter_plan(&rows->view.scatter, figure, has_residuals, isfinite(sigma) ? sigma : 0);
    }
    return fl_gather(&rows->arena, &job, rows->scatters, &rows->mean_weight, error);
}

typedef struct {
    const fl_model_rows *rows;
    size_t response;
    const fl_row *places;
    fitline_interval interval;
    fl_prediction *values;
} request;

static fitline_status predict_into(fl_arena *arena, const request *asked, fl_span span,
                                   fitline_error *error) {
    const fl_model_rows *rows = asked->rows;
    size_t count = span.to - span.from;
    size_t figures = asked->interval == FITLINE_NO_INTERVAL ? 1 : 3;
    size_t width = figures * fitline_model_response_count(rows->model);
    double *all = FL_NEW(arena, double, count *width);
    fitline_data *data = NULL;
    FL_TRY(fl_places_as_data(arena, &rows->view, asked->places + span.from, count, rows->mean_weight, &data,
                             error));
    fitline_predict_options options = {
        .interval = asked->interval, .level = rows->level, .run = {.threads = 1}};
    FL_TRY(fitline_predict(rows->model, data, &options, all, (int64_t)count, NULL, error));
    for (size_t i = 0; i < count; i++) {
        const double *own = all + i * width + asked->response * figures;
        asked->values[span.from + i] = (fl_prediction){own[0], own[figures / 2], own[figures - 1]};
    }
    return FITLINE_OK;
}

static fitline_status predict(void *context, fl_span span, fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = predict_into(&arena, context, span, error);
    fl_arena_free(&arena);
    return status;
}

fitline_status fl_predict_at(const fl_model_rows *rows, size_t response, const fl_row *places, size_t count,
                             fitline_interval interval, fl_prediction *values, fitline_error *error) {
    for (size_t i = 0; i < count; i++)
        values[i] = (fl_prediction){NAN, NAN, NAN};
    request asked = {rows, response, places, interval, values};
    return fl_where_defined(predict, &asked, (fl_span){0, count}, error);
}
