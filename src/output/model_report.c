/* Writes a fitted model. */
#include "model/groups.h"
#include "output/closed_form.h"
#include "output/summary.h"

static void add_json(fl_json *json, const fitline_model *model) {
    fl_json_open_object(json, NULL);
    fl_json_add_string(json, "formula", model->spec.formula);
    fl_json_add_responses(json, model, model->summaries, NULL);
    if (model->shows_closed_form) {
        fl_text working = {0};
        fl_add_closed_form(&working, model);
        fl_json_add_text(json, "explanation", &working);
    }
    fl_json_add_names(json, "warnings", &model->warnings);
    fl_json_close_object(json);
}

static void add_text(fl_text *out, const fitline_model *model) {
    for (size_t r = 0; r < model->solution.response_count; r++) {
        fl_text_add(out, r ? "\n\n" : "");
        fl_text_add_summary(out, model, &model->summaries[r], fitline_model_estimate(model, r));
    }
    if (model->shows_closed_form) {
        fl_text_add(out, "\n");
        fl_add_closed_form(out, model);
    }
}

fitline_status fitline_model_write(const fitline_model *model, fitline_format format,
                                   const fitline_writer *writer, fitline_error *error) {
    if (model->groups)
        return fitline_groups_write(model->groups, format, &model->groups->run, writer, error);
    fl_text out = {0};
    if (format == FITLINE_JSON)
        add_json(&(fl_json){.out = &out}, model);
    else
        add_text(&out, model);
    return fl_text_send(&out, writer, error);
}
