/* Levels are saved factor by factor, in the order in which the model numbers them. */
#include "saved/absorbed_content.h"

#include <string.h>

#include "base/vectors.h"

static json_t *factors_json(const fitline_model *model) {
    const fl_coding *coding = &model->solution.coding;
    json_t *list = json_array();
    for (size_t f = 0; f < model->absorbed.factor_count; f++)
        list = fl_json_append(list, json_pack("{ss sI so}", "label", model->absorbed.factors[f].term, "first",
                                              (json_int_t)fl_first_level(coding, f), "levels",
                                              fl_json_strings(coding->absorbed_factors[f].names,
                                                              coding->absorbed_factors[f].count)));
    return list;
}

static json_t *omitted_json(const fl_coding *coding) {
    json_t *list = json_array();
    for (size_t level = 0; coding->is_omitted && level < coding->absorbed.count; level++)
        if (coding->is_omitted[level])
            list = fl_json_append(list, json_integer((json_int_t)level));
    return list;
}

/* The dense columns but the intercept, level by level; then each sparse entry's level, column and value. */
static json_t *projections_json(const fl_level_table *table, size_t width) {
    fl_text dense = {0}, sparse = {0};
    json_t *places = json_array();
    for (size_t level = 0; level < table->level_count; level++)
        for (size_t j = 1; j < width; j++)
            if (table->slots[j] != FL_NONE)
                fl_pack(&dense, fl_dd_from(fl_level_record(table, level), table->slots[j]), 1);
    for (size_t at = 0; at < fl_first_entry(table, table->level_count); at++) {
        fl_level_entry entry = table->entries[at];
        places =
            fl_json_append(fl_json_append(places, json_integer(entry.level)), json_integer(entry.column));
        fl_pack(&sparse, (fl_dd_array){&entry.value.hi, &entry.value.lo}, 1);
    }
    return json_pack("{sb so so so}", "is_sparse", table->starts != NULL, "dense", fl_packed_json(&dense),
                     "places", places, "sparse", fl_packed_json(&sparse));
}

json_t *fl_absorbed_json(const fitline_model *model) {
    const fl_absorbed *a = &model->absorbed;
    size_t levels = fl_absorbed_count(model);
    fl_text effects = {0};
    for (size_t r = 0; r < model->solution.response_count; r++)
        fl_pack(&effects, fl_effects_of(model, r), levels);
    return json_pack("{so so sI sI sI sI sb so so so so so}", "factors", factors_json(model), "omitted",
                     omitted_json(&model->solution.coding), "singletons", (json_int_t)a->singletons,
                     "components", (json_int_t)a->components, "redundant", (json_int_t)a->redundant, "nested",
                     (json_int_t)a->nested_factors, "stopped_short", a->stopped_short, "effects",
                     fl_packed_json(&effects), "mean_errors",
                     fl_json_numbers(a->mean_errors, a->mean_errors ? levels : 0), "null_vector",
                     fl_json_numbers(a->null_vector, a->null_vector ? levels : 0), "separator",
                     fl_json_numbers(a->separator, a->separator ? levels : 0), "projections",
                     projections_json(&a->projections, fl_design_width_of(&model->solution)));
}

static bool read_factor(fl_arena *arena, json_t *json, const char *label, const fl_level_list *all,
                        fl_level_list *list) {
    json_t *names = json_object_get(json, "levels");
    const char *found = json_string_value(json_object_get(json, "label"));
    size_t first = (size_t)json_integer_value(json_object_get(json, "first")), count = json_array_size(names);
    if (!found || strcmp(found, label) != 0 || count == 0 || count > FL_MAX_DISTINCT_TEXTS ||
        first > all->count - count)
        return false;
    *list = (fl_level_list){all->names + first, count};
    for (size_t i = 0; i < count && !arena->failed; i++) {
        if (list->names[i] || json_string_length(json_array_get(names, i)) == 0)
            return false;
        list->names[i] = fl_arena_string(arena, json_string_value(json_array_get(names, i)));
    }
    return true;
}

/* Version 1 has the members of its one factor in place of the list. */
static json_t *factor_at(json_t *json, size_t f) {
    json_t *factors = json_object_get(json, "factors");
    return factors ? json_array_get(factors, f) : f == 0 ? json : NULL;
}

static fitline_status read_levels(fl_arena *arena, json_t *json, const fl_schema *schema, fl_coding *coding,
                                  fitline_error *error) {
    size_t count = 0;
    for (size_t f = 0; f < schema->absorbed_count; f++)
        count += json_array_size(json_object_get(factor_at(json, f), "levels"));
    json_t *omitted = json_object_get(json, "omitted");
    fl_level_list *lists = FL_NEW(arena, fl_level_list, schema->absorbed_count);
    bool *is_omitted = json_array_size(omitted) ? FL_NEW(arena, bool, count) : NULL;
    coding->absorbed = (fl_level_list){FL_NEW(arena, const char *, count), count};
    coding->absorbed_factors = lists;
    coding->is_omitted = is_omitted;
    FL_TRY(fl_arena_status(arena, error));
    for (size_t f = 0; f < schema->absorbed_count; f++)
        if (!read_factor(arena, factor_at(json, f), schema->keys[FL_ABSORBED_KEY + f].label,
                         &coding->absorbed, &lists[f]))
            return fl_malformed(error, "factors");
    for (size_t i = 0; is_omitted && i < json_array_size(omitted); i++) {
        size_t level = (size_t)json_integer_value(json_array_get(omitted, i));
        if (level >= count)
            return fl_malformed(error, "omitted");
        is_omitted[level] = true;
    }
    return fl_arena_status(arena, error);
}

static fitline_status read_entries(fl_arena *arena, json_t *json, size_t width, fl_level_table *table,
                                   fitline_error *error) {
    json_t *places = json_object_get(json, "places");
    size_t count = json_array_size(places) / 2;
    fl_unpacker unpacker = fl_unpacker_of(json_object_get(json, "sparse"), count);
    fl_level_entry *entries = FL_NEW(arena, fl_level_entry, count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < count && !unpacker.failed; i++) {
        size_t level = (size_t)json_integer_value(json_array_get(places, 2 * i));
        size_t column = (size_t)json_integer_value(json_array_get(places, 2 * i + 1));
        entries[i] = (fl_level_entry){.level = (uint32_t)level, .column = (uint32_t)column};
        fl_unpack(&unpacker, (fl_dd_array){&entries[i].value.hi, &entries[i].value.lo}, 1);
        unpacker.failed |= level >= table->level_count || column >= width;
    }
    return unpacker.failed ? fl_malformed(error, "projections")
                           : fl_level_table_set_entries(arena, table, entries, count, error);
}

static fitline_status read_projections(json_t *json, const fl_schema *schema, fitline_model *model,
                                       fitline_error *error) {
    fl_arena *arena = &model->arena;
    fl_level_table *table = &model->absorbed.projections;
    fl_schema joint = *schema;
    fl_design design;
    fl_schema_join_instruments(&joint);
    FL_TRY(fl_design_create(arena, &joint, model->solution.coding, &design, error));
    bool is_sparse = json_is_true(json_object_get(json, "is_sparse"));
    *table = fl_level_table_for(arena, &design, 0, fl_absorbed_count(model), is_sparse);
    FL_TRY(fl_arena_status(arena, error));
    fl_unpacker unpacker =
        fl_unpacker_of(json_object_get(json, "dense"), table->level_count * (table->slot_count - 1));
    if (unpacker.failed)
        return fl_malformed(error, "projections");
    FL_TRY(fl_level_table_allocate(arena, table, error));
    for (size_t level = 0; level < table->level_count; level++)
        for (size_t j = 1; j < design.column_count; j++)
            if (table->slots[j] != FL_NONE)
                fl_unpack(&unpacker, fl_dd_from(fl_level_record(table, level), table->slots[j]), 1);
    if (unpacker.failed)
        return fl_malformed(error, "projections");
    return is_sparse ? read_entries(arena, json, design.column_count, table, error) : FITLINE_OK;
}

/* Version 1 has each row of the inverse factor times the levels' means, and then the effects. */
static fitline_status read_centres(fl_unpacker *unpacker, fitline_model *model, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    fl_level_table *table = &model->absorbed.projections;
    *table = fl_plain_level_table(&model->arena, solution->column_count, fl_absorbed_count(model));
    FL_TRY(fl_level_table_allocate(&model->arena, table, error));
    for (size_t j = 1; j < solution->column_count; j++) {
        fl_dd_array row = fl_dd_from(solution->inverse_factor, j * solution->stride);
        for (size_t level = 0; level < table->level_count; level++) {
            fl_dd_array means = fl_level_record(table, level);
            fl_unpack(unpacker, fl_dd_from(means, j), 1);
            fl_dd rest = fl_dd_get(means, j);
            for (size_t k = 1; k < j; k++)
                rest = fl_dd_add_product(rest, fl_dd_negate(fl_dd_get(row, k)), fl_dd_get(means, k));
            fl_dd_set(means, j, fl_dd_divide(rest, fl_dd_get(row, j)));
        }
    }
    return FITLINE_OK;
}

static fitline_status read_effects(json_t *json, const fl_schema *schema, fitline_model *model,
                                   fitline_error *error) {
    fl_absorbed *a = &model->absorbed;
    json_t *centres = json_object_get(json, "centres");
    size_t levels = fl_absorbed_count(model), responses = model->solution.response_count;
    fl_unpacker unpacker =
        centres ? fl_unpacker_of(centres, (model->solution.column_count - 1 + responses) * levels)
                : fl_unpacker_of(json_object_get(json, "effects"), responses * levels);
    if (unpacker.failed || (centres && model->solution.instrument_columns > 0))
        return fl_malformed(error, "absorbed");
    FL_TRY(centres ? read_centres(&unpacker, model, error)
                   : read_projections(json_object_get(json, "projections"), schema, model, error));
    a->stride = levels;
    a->effects = fl_dd_array_create(&model->arena, responses * levels);
    FL_TRY(fl_arena_status(&model->arena, error));
    fl_unpack(&unpacker, a->effects, responses * levels);
    return unpacker.failed ? fl_malformed(error, "absorbed") : FITLINE_OK;
}

/* A member that is absent is 0. */
static bool read_count(json_t *json, const char *key, int64_t *count) {
    *count = json_integer_value(json_object_get(json, key));
    return fl_is_row_count(*count);
}

fitline_status fl_absorbed_read(json_t *json, const fl_schema *schema, fitline_model *model,
                                fitline_error *error) {
    fl_absorbed *a = &model->absorbed;
    fl_arena *arena = &model->arena;
    int64_t nested;
    if (!model->solution.inverse_factor.hi || !model->solution.is_dropped[0] ||
        !read_count(json, "singletons", &a->singletons) || !read_count(json, "components", &a->components) ||
        !read_count(json, "redundant", &a->redundant) || !read_count(json, "nested", &nested))
        return fl_malformed(error, "absorbed");
    a->nested_factors = (unsigned)nested;
    a->stopped_short = json_is_true(json_object_get(json, "stopped_short"));
    FL_TRY(read_levels(arena, json, schema, &model->solution.coding, error));
    FL_TRY(read_effects(json, schema, model, error));
    size_t levels = fl_absorbed_count(model);
    json_t *null_vector = json_object_get(json, "null_vector"),
           *separator = json_object_get(json, "separator");
    a->separator = json_array_size(separator) ? fl_vector(arena, levels) : NULL;
    a->mean_errors = schema->absorbed_count == 1 ? fl_vector(arena, levels) : NULL;
    a->null_vector = json_array_size(null_vector) ? fl_vector(arena, levels) : NULL;
    FL_TRY(fl_arena_status(arena, error));
    if ((a->mean_errors &&
         !fl_read_statistics(json_object_get(json, "mean_errors"), a->mean_errors, levels)) ||
        (a->separator && !fl_read_statistics(separator, a->separator, levels)) ||
        (a->null_vector && !fl_read_statistics(null_vector, a->null_vector, levels)))
        return fl_malformed(error, "absorbed");
    return fl_describe_absorbed(model, schema, error);
}
