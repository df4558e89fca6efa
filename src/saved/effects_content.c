#include "saved/effects_content.h"

#include "inference/summarize.h"

json_t *fl_with_effects(json_t *content, const fitline_model *model) {
    if (!model->summaries->effects)
        return content;
    json_t *responses = json_array();
    for (size_t r = 0; r < model->solution.response_count; r++) {
        const fitline_summary *s = &model->summaries[r];
        json_t *list = json_array();
        for (const fitline_coefficient *e = s->effects; e < s->effects + s->effect_count; e++)
            list = fl_json_append(list, json_pack("{ss so so}", "term", e->term, "estimate",
                                                  fl_json_number(e->estimate), "std_error",
                                                  fl_json_number(e->std_error)));
        responses = fl_json_append(responses, list);
    }
    return fl_json_with(content, "effects", responses);
}

static fitline_status read_list(json_t *list, fitline_model *model, size_t response, fitline_error *error) {
    size_t count = json_array_size(list);
    fitline_coefficient *effects = FL_NEW(&model->arena, fitline_coefficient, count + 1);
    FL_TRY(fl_arena_status(&model->arena, error));
    for (size_t i = 0; i < count; i++) {
        const char *term;
        json_t *estimate, *std_error;
        if (json_unpack(json_array_get(list, i), "{ss so so}", "term", &term, "estimate", &estimate,
                        "std_error", &std_error) != 0)
            return fl_malformed(error, "effects");
        effects[i] = fl_test_estimate(model, response, fl_arena_string(&model->arena, term),
                                      fl_number_or_nan(estimate), fl_number_or_nan(std_error));
    }
    model->summaries[response].effects = effects;
    model->summaries[response].effect_count = count;
    return fl_arena_status(&model->arena, error);
}

fitline_status fl_read_effects(json_t *content, fitline_model *model, fitline_error *error) {
    json_t *responses = json_object_get(content, "effects");
    if (responses && json_array_size(responses) != model->solution.response_count)
        return fl_malformed(error, "effects");
    for (size_t r = 0; r < json_array_size(responses); r++)
        FL_TRY(read_list(json_array_get(responses, r), model, r, error));
    return FITLINE_OK;
}
