/* A model's scores on new data, for people and for programs. */
#include "output/json_writer.h"
#include "output/table.h"

typedef struct {
    const char *key, *heading;
    size_t offset;
} score_column;

/* Those that only a model with a family has. */
static const score_column family_columns[] = {{"deviance", "Deviance", offsetof(fitline_score, deviance)},
                                              {"log_loss", "Log loss", offsetof(fitline_score, log_loss)},
                                              {"accuracy", "Accuracy", offsetof(fitline_score, accuracy)},
                                              {"auc", "AUC", offsetof(fitline_score, auc)}};

static double value_in(const fitline_score *score, size_t column) {
    return *(const double *)((const char *)score + family_columns[column].offset);
}

static void add_json_score(fl_json *json, const fitline_score *s) {
    fl_json_open_object(json, NULL);
    fl_json_add_string(json, "response", s->response);
    fl_json_add_integer(json, "n", s->n);
    fl_json_add_integer(json, "n_dropped", s->n_dropped);
    fl_json_add_number(json, "rmse", s->rmse);
    fl_json_add_number(json, "mae", s->mae);
    fl_json_add_number(json, "r_squared", s->r_squared);
    for (size_t i = 0; i < FL_COUNT(family_columns); i++)
        if (!isnan(value_in(s, i)))
            fl_json_add_number(json, family_columns[i].key, value_in(s, i));
    fl_json_close_object(json);
}

static void add_json(fl_json *json, const fitline_score *scores, size_t count) {
    if (count == 1) {
        add_json_score(json, scores);
        return;
    }
    fl_json_open_object(json, NULL);
    fl_json_open_array(json, "responses");
    for (size_t i = 0; i < count; i++)
        add_json_score(json, &scores[i]);
    fl_json_close_array(json);
    fl_json_close_object(json);
}

static void add_text(fl_text *out, const fitline_score *scores, size_t count) {
    static const char *const headings[] = {"", "Rows", "Left out", "RMSE", "MAE", "R squared"};
    fl_table table = fl_table_with_headings(headings, FL_COUNT(headings));
    for (size_t i = 0; i < FL_COUNT(family_columns) && count > 0; i++)
        if (!isnan(value_in(scores, i))) {
            table.columns++;
            fl_table_add_text(&table, family_columns[i].heading);
        }
    for (const fitline_score *s = scores; s < scores + count; s++) {
        fl_table_add_text(&table, s->response);
        fl_table_add_count(&table, s->n);
        fl_table_add_count(&table, s->n_dropped);
        fl_table_add_number(&table, s->rmse, FL_DIGITS);
        fl_table_add_number(&table, s->mae, FL_DIGITS);
        fl_table_add_number(&table, s->r_squared, FL_DIGITS);
        for (size_t i = 0; i < FL_COUNT(family_columns); i++)
            if (!isnan(value_in(scores, i)))
                fl_table_add_number(&table, value_in(s, i), FL_DIGITS);
    }
    fl_table_finish(&table, fl_table_write_text, out);
}

fitline_status fitline_scores_write(const fitline_score *scores, size_t count, fitline_format format,
                                    const fitline_writer *writer, fitline_error *error) {
    fl_text out = {0};
    while (count > 1 && !scores[count - 1].response)
        count--;
    if (format == FITLINE_JSON)
        add_json(&(fl_json){.out = &out}, scores, count);
    else
        add_text(&out, scores, count);
    return fl_text_send(&out, writer, error);
}
