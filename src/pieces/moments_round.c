/* The first round: the question is the specification, and the answer a fitline_moments. */
#include "pieces/round.h"
#include "saved/contents.h"
#include "saved/document.h"

static void destroy(void *moments) {
    fitline_moments_destroy(moments);
}

static fitline_status create(fl_arena *arena, const fl_spec *spec, void **out, fitline_error *error) {
    fitline_moments *moments;
    FL_TRY(fl_moments_create(spec, &moments, error));
    fl_arena_defer(arena, destroy, moments);
    *out = moments;
    return fl_arena_status(arena, error);
}

static fitline_status answer(fl_arena *arena, json_t *question, fitline_data *data, const fitline_run *run,
                             void **out, fitline_error *error) {
    fl_spec spec;
    FL_TRY(fl_spec_read(arena, question, &spec, error));
    spec.formula = spec.formula[0] ? spec.formula : NULL;
    FL_TRY(create(arena, &spec, out, error));
    return fitline_moments_add(*out, data, run, error);
}

static fitline_status merge(void *into, const void *from, fitline_error *error) {
    return fitline_moments_merge(into, from, error);
}

static json_t *answer_json(const void *moments) {
    return fl_moments_json(((const fitline_moments *)moments)->bound);
}

static fitline_status read_answer(fl_arena *arena, json_t *json, void **out, fitline_error *error) {
    FL_TRY(create(arena, &(fl_spec){0}, out, error));
    return fl_read_moments(json, *out, error);
}

const fl_round fl_moments_round = {
    .name = "moments", .answer = answer, .merge = merge, .json = answer_json, .read = read_answer};

fitline_status fl_ask_for_moments(fl_arena *arena, const fitline_pieces *pieces, const fl_spec *spec,
                                  const fitline_moments **out, fitline_error *error) {
    FL_TRY(fl_spec_check(spec, error));
    fl_spec asked = *spec;
    asked.formula = spec->formula ? spec->formula : ""; /* a document always has one */
    void *moments;
    FL_TRY(fl_ask(arena, pieces, &fl_moments_round, fl_spec_json(&asked), &moments, error));
    *out = moments;
    return FITLINE_OK;
}
