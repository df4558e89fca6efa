/* The round for robust errors: the question is the fitted model, and the answer an fl_sandwiches. The one
 * sandwich of a model with no groups has an empty name. */
#include "estimators/table.h"
#include "fit/group_walk.h"
#include "pieces/round.h"
#include "saved/contents.h"
#include "saved/document.h"

typedef struct {
    fl_sandwiches *sandwiches;
    fitline_fit_options options;
} summing;

static fitline_status create(fl_arena *arena, void **out, fitline_error *error) {
    fl_sandwiches *sandwiches = *out = FL_NEW(arena, fl_sandwiches, 1);
    if (!sandwiches)
        return fl_no_memory(error);
    sandwiches->groups.arena = arena;
    return fl_arena_status(arena, error);
}

/* It borrows the sandwich if that is the group's first. */
static fitline_status add(fl_sandwiches *into, const char *group, fitline_sandwich *sandwich,
                          fitline_error *error) {
    size_t count = into->groups.count;
    uint32_t index = fl_names_add(&into->groups, group, strlen(group));
    if (index == FL_NO_NAME || !FL_RESERVE(into->groups.arena, into->items, into->capacity, count + 1))
        return fl_no_memory(error);
    if (index < count)
        return fitline_sandwich_merge(into->items[index], sandwich, error);
    into->items[index] = sandwich;
    return FITLINE_OK;
}

static fitline_status sum_group(void *context, const fl_visited_group *group, fitline_error *error) {
    const summing *s = context;
    fl_arena *arena = s->sandwiches->groups.arena;
    if (group->name[0] && s->options.inference.lags >= group->model->solution.rows)
        return FITLINE_OK; /* it gets no fit, and spoils no other */
    fitline_sandwich *sandwich;
    FL_TRY(fitline_sandwich_create(group->model, group->table, &s->options, &sandwich, error));
    fl_arena_defer(arena, fl_owner_destroy, sandwich);
    FL_TRY(fl_arena_status(arena, error));
    return add(s->sandwiches, group->name, sandwich, error);
}

static fitline_status read_question(json_t *question, fitline_model *model,
                                    fitline_inference_options *options, fitline_error *error) {
    const char *kind;
    json_int_t lags;
    if (json_unpack(question, "{ss sI}", "kind", &kind, "lags", &lags) != 0)
        return fl_malformed(error, "kind");
    FL_TRY(fl_read_model(question, model, error));
    FL_TRY(fl_robust_errors_read(kind, &options->errors, error));
    options->fixed_lags = options->errors == FITLINE_NEWEY_WEST;
    options->lags = lags;
    memcpy(options->clusters, model->spec.clusters, sizeof options->clusters);
    return FITLINE_OK;
}

static fitline_status answer(fl_arena *arena, json_t *question, fitline_data *data, const fitline_run *run,
                             void **out, fitline_error *error) {
    fitline_model *model = fl_model_create(fl_find_estimator(NULL), 0);
    if (!model)
        return fl_no_memory(error);
    fl_arena_defer(arena, fl_owner_destroy, model);
    FL_TRY(create(arena, out, error));
    summing s = {*out, {.run = *run}};
    FL_TRY(read_question(question, model, &s.options.inference, error));
    return model->groups ? fl_walk_groups_in_piece(model->groups, data, run, sum_group, &s, error)
                         : sum_group(&s, &(fl_visited_group){"", model, data}, error);
}

static fitline_status merge(void *into, const void *argument, fitline_error *error) {
    const fl_sandwiches *from = argument;
    for (size_t i = 0; i < from->groups.count; i++)
        FL_TRY(add(into, from->groups.entries[i].text, from->items[i], error));
    return FITLINE_OK;
}

static json_t *answer_json(const void *argument) {
    const fl_sandwiches *sandwiches = argument;
    json_t *list = json_array();
    for (size_t i = 0; i < sandwiches->groups.count; i++)
        list = fl_json_append(list, fl_json_with(fl_sandwich_json(sandwiches->items[i]), "group",
                                                 json_string(sandwiches->groups.entries[i].text)));
    return list;
}

static fitline_status read_answer(fl_arena *arena, json_t *list, void **out, fitline_error *error) {
    FL_TRY(create(arena, out, error));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *group = json_string_value(json_object_get(json_array_get(list, i), "group"));
        if (!group)
            return fl_malformed(error, "group");
        fitline_sandwich *sandwich = fl_owner_create(sizeof *sandwich);
        if (!sandwich)
            return fl_no_memory(error);
        fl_arena_defer(arena, fl_owner_destroy, sandwich);
        FL_TRY(fl_arena_status(arena, error));
        FL_TRY(fl_read_sandwich(json_array_get(list, i), sandwich, error));
        FL_TRY(add(*out, group, sandwich, error));
    }
    return FITLINE_OK;
}

const fl_round fl_sandwich_round = {
    .name = "sandwich", .answer = answer, .merge = merge, .json = answer_json, .read = read_answer};

fitline_status fl_ask_for_sandwiches(fl_arena *arena, const fitline_pieces *pieces,
                                     const fitline_model *model, const fitline_inference_options *options,
                                     const fl_sandwiches **out, fitline_error *error) {
    json_t *question;
    fitline_status status = fl_model_json(model, &question, error);
    if (status != FITLINE_OK) {
        json_decref(question);
        return status;
    }
    question = fl_json_with(question, "kind", json_string(fl_errors_name(options->errors)));
    question = fl_json_with(question, "lags", json_integer(options->fixed_lags ? options->lags : 0));
    void *sandwiches;
    FL_TRY(fl_ask(arena, pieces, &fl_sandwich_round, question, &sandwiches, error));
    *out = sandwiches;
    return model->groups || (*out)->groups.count == 1 ? FITLINE_OK : fl_malformed(error, "body");
}
