#include "saved/groups_content.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "estimators/table.h"
#include "fit/group_results.h"
#include "inference/summarize.h"
#include "model/plain_fit.h"
#include "platform/parallel.h"
#include "saved/document.h"
#include "saved/model_content.h"

/* From so many groups on, those that can be are saved as records, which are smaller and far quicker. */
enum { FEWEST_FOR_RECORDS = 1000, GROUPS_IN_A_TASK = 256 };

static json_t *unfitted_json(const fitline_group *group) {
    return json_pack("{ss sI sI s[s]}", "group", group->name, "n", (json_int_t)group->summaries->n,
                     "n_dropped", (json_int_t)group->summaries->n_dropped, "no_fit", group->warnings[0]);
}

typedef struct {
    const fitline_groups *groups;
    const fl_schema *schema;
    bool has_records;
    json_t **entries; /* for each group */
} saving;

static json_t *record_json(const char *name, const fitline_model *model) {
    size_t size = fl_plain_fit_size(model->solution.column_count, model->solution.response_count);
    double *record = malloc(size * sizeof *record);
    if (!record)
        return NULL;
    fl_text packed = {0};
    fl_write_plain_fit(model, record);
    fl_pack_doubles(&packed, record, size);
    free(record);
    return json_pack("[s o]", name, fl_packed_json(&packed));
}

static fitline_status make_entry(const saving *s, size_t index, fitline_error *error) {
    const fitline_group *group = &s->groups->groups[index];
    if (!group->has_fit) {
        s->entries[index] = unfitted_json(group);
        return FITLINE_OK;
    }
    const fitline_model *model;
    fitline_model *own;
    FL_TRY(fl_borrow_group_model(s->groups, index, &model, &own, error));
    s->entries[index] = s->has_records && fl_is_plain_fit(model)
                            ? record_json(group->name, model)
                            : fl_with_fit(json_pack("{ss}", "group", group->name), model, s->schema);
    fitline_model_destroy(own);
    return FITLINE_OK;
}

static fitline_status make_entries(void *context, const fl_task *task, fitline_error *error) {
    const saving *s = context;
    size_t first = (size_t)task->index * GROUPS_IN_A_TASK;
    for (size_t i = first; i < fl_min(first + GROUPS_IN_A_TASK, s->groups->count); i++)
        FL_TRY(make_entry(s, i, error));
    return FITLINE_OK;
}

fitline_status fl_add_groups(json_t **content, const fitline_groups *groups, const fl_schema *schema,
                             fitline_error *error) {
    saving s = {.groups = groups,
                .schema = schema,
                .has_records = groups->count >= FEWEST_FOR_RECORDS && fl_has_fixed_columns(schema),
                .entries = (json_t **)calloc(groups->count, sizeof(json_t *))};
    if (!s.entries)
        return fl_no_memory(error);
    fl_reduce reduce = {.context = &s, .work = make_entries};
    reduce.tasks = (int64_t)((groups->count + GROUPS_IN_A_TASK - 1) / GROUPS_IN_A_TASK);
    reduce.workers = fl_worker_count(&groups->run, reduce.tasks);
    fitline_status status = fl_reduce_run(&reduce, error);
    json_t *list = json_array();
    for (size_t i = 0; i < groups->count; i++)
        list = fl_json_append(list, s.entries[i]);
    free((void *)s.entries);
    if (s.has_records)
        *content = fl_json_with(*content, "level", json_real(groups->shared->level));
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

static fitline_status expand_record(const fitline_groups *groups, size_t index, fl_critical_values *known,
                                    fitline_model **out, fitline_error *error) {
    fitline_model *model = fl_model_create(fl_find_estimator(NULL), groups->shared->level);
    if (!model)
        return fl_no_memory(error);
    fitline_status status = fl_read_plain_fit(groups->plain_fits[index], groups->source, model, error);
    if (status == FITLINE_OK)
        status = fl_model_summarize(model, NULL, known, error);
    return fl_owner_hand_over(status, model, out);
}

static fitline_status refit(const fitline_groups *groups, size_t index, fitline_model **out,
                            fitline_error *error) {
    return expand_record(groups, index, NULL, out, error);
}

/* Gives the groups what their records share. */
static fitline_status prepare_for_records(json_t *content, const fl_schema *schema, fitline_groups *groups,
                                          fitline_error *error) {
    fl_arena *arena = &groups->shared->arena;
    groups->shared->level = json_number_value(json_object_get(content, "level"));
    FL_TRY(fl_check_level(&groups->shared->level, error));
    if (!fl_has_fixed_columns(schema))
        return fl_malformed(error, "groups");
    fl_schema *kept = FL_NEW(arena, fl_schema, 1);
    fl_design *design = FL_NEW(arena, fl_design, 1);
    fl_coding coding = {.polynomials = FL_NEW(arena, fl_polynomials, schema->variable_count)};
    groups->plain_fits = FL_NEW(arena, const double *, groups->count);
    FL_TRY(fl_arena_status(arena, error));
    *kept = *schema;
    groups->source = design;
    groups->refit = refit;
    return fl_design_create(arena, kept, coding, design, error);
}

/* Only its summaries and its record are kept. */
static fitline_status read_record(json_t *json, fl_summary_copies *kept, fl_critical_values *known,
                                  fitline_groups *groups, size_t index, fitline_error *error) {
    const fl_design *design = groups->source;
    json_t *name = json_array_get(json, 0);
    size_t size = fl_plain_fit_size(design->column_count, design->schema->response_count);
    fl_unpacker unpacker = fl_unpacker_of_doubles(json_array_get(json, 1), size);
    if (unpacker.failed || json_string_length(name) == 0)
        return fl_malformed(error, "groups");
    double *record = FL_NEW(&kept->arena, double, size);
    groups->plain_fits[index] = record;
    groups->groups[index].name = fl_arena_string(&kept->arena, json_string_value(name));
    FL_TRY(fl_arena_status(&kept->arena, error));
    fl_unpack_doubles(&unpacker, record, size);
    if (unpacker.failed)
        return fl_malformed(error, "groups");
    fitline_model *model = NULL;
    FL_TRY(expand_record(groups, index, known, &model, error));
    fl_keep_model(kept, model, &groups->groups[index]);
    fitline_model_destroy(model);
    return FITLINE_OK;
}

/* Whatever takes them together relies on this. */
static fitline_status check_alike(const fitline_groups *groups, fitline_error *error) {
    const fitline_model *first = NULL;
    int64_t rows = 0, incomplete = 0;
    bool has_seen_record = false;
    for (size_t i = 0; i < groups->count; i++) {
        if (!groups->groups[i].has_fit)
            continue;
        rows += groups->groups[i].summaries->n;
        incomplete += groups->groups[i].summaries->n_dropped;
        if (!fl_is_row_count(rows) || !fl_is_row_count(incomplete))
            return fl_malformed(error, "groups");
        bool is_record = groups->plain_fits && groups->plain_fits[i];
        if (is_record && has_seen_record) /* they are all like the first */
            continue;
        has_seen_record |= is_record;
        const fitline_model *model;
        FL_TRY(fitline_groups_model(groups, i, &model, error));
        first = first ? first : model;
        if (model->estimator != first->estimator ||
            model->solution.response_count != first->solution.response_count ||
            !fitline_model_estimate(model, 0) != !fitline_model_estimate(first, 0))
            return fl_malformed(error, "groups");
    }
    return FITLINE_OK;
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
    fitline_groups *groups = shared->groups;
    fl_critical_values known = {0};
    if (json_object_get(content, "level"))
        FL_TRY(prepare_for_records(content, schema, groups, error));
    for (size_t i = 0; i < groups->count; i++) {
        json_t *entry = json_array_get(list, i);
        FL_TRY(groups->plain_fits && json_is_array(entry)
                   ? read_record(entry, kept, &known, groups, i, error)
                   : read_group(entry, schema, kept, groups, i, error));
        FL_TRY(fl_arena_status(&kept->arena, error));
        json_array_set_new(list, i, json_null()); /* so that its memory serves the next */
    }
    FL_TRY(check_alike(groups, error));
    return fl_groups_complete(groups, error);
}
