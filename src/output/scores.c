/* A model's scores on new data, for people and for programs. */
#include "output/grid.h"
#include "output/summary.h"

enum { DIGITS = 6, COUNT_DIGITS = 17 };

static json_t *score_json(const fitline_score *s) {
    return json_pack("{ss sI sI so so so}", "response", s->response, "n", (json_int_t)s->n, "n_dropped",
                     (json_int_t)s->n_dropped, "rmse", fl_json_number(s->rmse), "mae", fl_json_number(s->mae),
                     "r_squared", fl_json_number(s->r_squared));
}

static json_t *scores_json(const fitline_score *scores, size_t count) {
    if (count == 1)
        return score_json(scores);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = fl_json_append(list, score_json(&scores[i]));
    return fl_json_with(json_object(), "responses", list);
}

fitline_status fitline_scores_write(const fitline_score *scores, size_t count, fitline_format format,
                                    const fitline_writer *writer, fitline_error *error) {
    if (format == FITLINE_JSON)
        return fl_json_write(scores_json(scores, count), writer, error);
    static const char *const headings[] = {"", "Rows", "Left out", "RMSE", "MAE", "R squared"};
    fl_grid grid = {.columns = FL_COUNT(headings)};
    for (size_t i = 0; i < FL_COUNT(headings); i++)
        fl_grid_add(&grid, headings[i]);
    for (const fitline_score *s = scores; s < scores + count; s++) {
        fl_grid_add(&grid, s->response);
        fl_grid_add_number(&grid, (double)s->n, COUNT_DIGITS);
        fl_grid_add_number(&grid, (double)s->n_dropped, COUNT_DIGITS);
        fl_grid_add_number(&grid, s->rmse, DIGITS);
        fl_grid_add_number(&grid, s->mae, DIGITS);
        fl_grid_add_number(&grid, s->r_squared, DIGITS);
    }
    fl_text text = {0};
    fl_grid_finish(&grid, &text);
    fitline_status status = fl_text_flush(&text, writer, error);
    fl_text_free(&text);
    return status;
}
