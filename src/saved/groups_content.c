#include "saved/groups_content.h"

#include <stdatomic.h>

#include "fit/group_results.h"
#include "saved/document.h"
#include "saved/model_content.h"

static json_t *unfitted_json(const fitline_group *group) {
    return json_pack("{ss sI sI s[s]}", "group", group->name, "n", (json_int_t)group->summaries->n,
                     "n_dropped", (json_int_t)group->summaries->n_dropped, "no_fit", group->warnings[0]);
}

static fitline_status append_group(json_t **list, const fitline_groups *groups, size_t index,
                                   const fl_schema *schema, fitline_error *error) {
    const fitline_group *group = &groups->groups[index];
    if (!group->has_fit) {
        *list = fl_json_append(*list, unfitted_json(group));
        return FITLINE_OK;
    }
    const fitline_model *model;
    fitline_model *own;
    FL_TRY(fl_borrow_group_model(groups, index, &model, &own, error));
    *list = fl_json_append(*list, fl_with_fit(json_pack("{ss}", "group", group->name), model, schema));
    fitline_model_destroy(own);
    return FITLINE_OK;
}

fitline_status fl_add_groups(json_t **content, const fitline_groups *groups, const fl_schema *schema,
                             fitline_error *error) {
    json_t *list = json_array();
    fitline_status status = FITLINE_OK;
    for (size_t i = 0; i < groups->count && list && status == FITLINE_OK; i++)
        status = append_group(&list, groups, i, schema, error);
    *content = fl_json_with(*content, "n_ungrouped", json_integer(groups->ungrouped));
    *content = fl_json_with(*content, "warnings", fl_json_names(&groups->shared->warnings));
    *content = fl_json_with(*content, "groups", list);
    return status;
}

static fitline_status read_unfitted(json_t *json, fl_summary_copies *kept, fitline_group *group,
                                    fitline_error *error) {
    json_int_t rows, incomplete;
    fl_warnings reasons = {.arena = &kept->arena};
    FL_TRY(fl_warnings_read(json_object_get(json, "no_fit"), &reasons, error));
    if (json_unpack(json, "{sI sI}", "n", &rows, "n_dropped", &incomplete) != 0 || !fl_is_row_count(rows) ||
        !fl_is_row_count(incomplete) || reasons.count == 0)
        return fl_malformed(error, "no_fit");
    fl_keep_reason(kept, reasons.entries->text, rows, incomplete, group);
    return FITLINE_OK;
}

static fitline_status read_group(json_t *json, const fl_schema *schema, fl_summary_copies *kept,
                                 fitline_groups *groups, size_t index, fitline_error *error) {
    fitline_group *group = &groups->groups[index];
    if (json_string_length(json_object_get(json, "group")) == 0)
        return fl_malformed(error, "group");
    group->name = fl_arena_string(&kept->arena, json_string_value(json_object_get(json, "group")));
    if (json_object_get(json, "no_fit"))
        return read_unfitted(json, kept, group, error);
    fitline_model *model = fl_model_create(groups->shared->estimator, 0);
    if (!model)
        return fl_no_memory(error);
    atomic_store(&groups->models[index], model);
    FL_TRY(fl_read_fit(json, schema, model, error));
    fl_keep_model(kept, model, group);
    return FITLINE_OK;
}

/* Whatever takes them together relies on this. */
static bool are_alike(const fitline_groups *groups) {
    const fitline_model *first = NULL;
    int64_t rows = 0, incomplete = 0;
    for (size_t i = 0; i < groups->count; i++) {
        const fitline_model *model = atomic_load(&groups->models[i]);
        if (!model)
            continue;
        first = first ? first : model;
        rows += model->solution.rows;
        incomplete += model->solution.incomplete;
        if (model->estimator != first->estimator ||
            model->solution.response_count != first->solution.response_count ||
            !fitline_model_estimate(model, 0) != !fitline_model_estimate(first, 0) ||
            !fl_is_row_count(rows) || !fl_is_row_count(incomplete))
            return false;
    }
    return true;
}

fitline_status fl_read_groups(json_t *content, const fl_schema *schema, fitline_model *shared,
                              fitline_error *error) {
    json_t *list = json_object_get(content, "groups");
    json_int_t ungrouped = json_integer_value(json_object_get(content, "n_ungrouped"));
    if (!schema->spec.by || json_array_size(list) == 0 || !fl_is_row_count(ungrouped))
        return fl_malformed(error, "groups");
    shared->spec = schema->spec;
    FL_TRY(fl_warnings_read(json_object_get(content, "warnings"), &shared->warnings, error));
    FL_TRY(fl_groups_create(shared, json_array_size(list), error));
    shared->groups->ungrouped = ungrouped;
    fl_summary_copies *kept = fl_summary_copies_create(&shared->arena);
    if (!kept)
        return fl_no_memory(error);
    for (size_t i = 0; i < shared->groups->count; i++) {
        FL_TRY(read_group(json_array_get(list, i), schema, kept, shared->groups, i, error));
        FL_TRY(fl_arena_status(&kept->arena, error));
    }
    return are_alike(shared->groups) ? fl_groups_complete(shared->groups, error)
                                     : fl_malformed(error, "groups");
}
