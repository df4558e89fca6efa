#include "plot/panels/model_rows.h"
#include "base/vectors.h"

fitline_status fl_model_rows_open(fl_model_rows *rows, const fitline_model *model, const fitline_data *data,
                                  const fitline_run *run, fitline_error *error) {
    if (!data)
        return fl_fail(error, FITLINE_BAD_CALL, "a figure of a fit needs its data");
    rows->model = model;
    rows->shown_x = (fl_extent){-INFINITY, INFINITY};
    FL_TRY(fl_model_reading_create(&rows->arena, model, data, FL_FOR_FITTING, run, &rows->source, error));
    rows->view = fl_view_design(&rows->arena, &rows->source.design, data, NULL);
    return fl_arena_status(&rows->arena, error);
}

fitline_status fl_model_rows_load(fl_model_rows *rows, const fitline_model *model, fitline_data *data,
                                  const fitline_figure *figure, size_t most_responses, bool ranks_residuals,
                                  fitline_error *error) {
    FL_TRY(fl_model_rows_open(rows, model, data, &figure->options.run, error));
    rows->shown_x = fl_chosen_range(figure, 0, rows->shown_x);
    return fl_model_rows_read(rows, data, figure, most_responses, ranks_residuals, error);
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
    size_t per_response = asked->interval == FITLINE_NO_INTERVAL ? 1 : 3;
    size_t width = per_response * fitline_predict_width(rows->model, NULL);
    size_t first =
        asked->response + fl_is_multinomial(rows->model->solution.family); /* after a baseline class */
    double *all = fl_vector(arena, count * width);
    fitline_data *data = NULL;
    FL_TRY(fl_places_as_data(arena, &rows->view, asked->places + span.from, count, rows->mean_weight, &data,
                             error));
    fitline_predict_options options = {.interval = asked->interval,
                                       .scale = rows->scale,
                                       .level = rows->model->level,
                                       .run = {.threads = 1}};
    FL_TRY(fitline_predict(rows->model, data, &options, all, (int64_t)count, NULL, error));
    for (size_t i = 0; i < count; i++) {
        const double *own = all + i * width + first * per_response;
        asked->values[span.from + i] = (fl_prediction){own[0], own[per_response / 2], own[per_response - 1]};
    }
    return FITLINE_OK;
}

static fitline_status predict(const request *asked, fl_span span, fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = predict_into(&arena, asked, span, error);
    fl_arena_free(&arena);
    return status;
}

/* If some place is outside the domain of a term, only halving the span tells which. */
static fitline_status predict_where_defined(const request *asked, size_t count, fitline_error *error) {
    size_t length = count;
    for (size_t from = 0; from < count;) {
        length = fl_min(length, count - from);
        fitline_status status = predict(asked, (fl_span){from, from + length}, error);
        if (status != FITLINE_OK && status != FITLINE_BAD_DATA)
            return status;
        if (status == FITLINE_OK) {
            from += length;
            length *= 2;
        } else if (length == 1) {
            asked->values[from++] = (fl_prediction){NAN, NAN, NAN};
        } else {
            length /= 2;
        }
    }
    return FITLINE_OK;
}

fitline_status fl_predict_at(const fl_model_rows *rows, size_t response, const fl_row *places, size_t count,
                             fitline_interval interval, fl_prediction *values, fitline_error *error) {
    return predict_where_defined(&(request){rows, response, places, interval, values}, count, error);
}
