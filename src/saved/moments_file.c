#include <string.h>

#include "moments/grouped.h"
#include "saved/contents.h"
#include "saved/document.h"

static size_t counted_in_record(const fl_cell_shape *shape) {
    size_t rows = shape->left->monomial_count, columns = shape->right->monomial_count;
    return shape->factors.count ? rows * columns : rows * (rows + 1) / 2;
}

static json_t *cell_sums_json(const fl_schema *schema, const fl_cell_sums *cell_sums) {
    const fl_cell_shape *shape = cell_sums->shape;
    json_t *cells = json_array();
    fl_text packed = {0};
    for (size_t r = 0; r < cell_sums->count; r++) {
        const char *names[FL_MAX_KEY];
        for (size_t i = 0; i < shape->factors.count; i++)
            names[i] = fl_levels_name(schema->factors[shape->factors.factors[i]].levels,
                                      fl_cell_sums_key(cell_sums, r)[i]);
        cells = fl_json_append(cells, fl_json_strings(names, shape->factors.count));
        for (size_t i = 0; i < shape->left->monomial_count; i++) {
            size_t first = fl_first_counted(shape, i);
            fl_pack(&packed, fl_dd_from(fl_cell_sums_record(cell_sums, r), i * shape->stride + first),
                    shape->right->monomial_count - first);
        }
    }
    return json_pack("{so so}", "cells", cells, "sums", fl_packed_json(&packed));
}

/* Adds, if any factor has a declared order, a list of each one's. */
static json_t *with_orders(json_t *content, const fl_schema *schema) {
    json_t *orders = json_array();
    size_t total = 0;
    for (size_t f = 0, count; f < schema->factor_count; f++) {
        const char *const *names = fl_levels_declared(schema->factors[f].levels, &count);
        orders = fl_json_append(orders, fl_json_strings(names, count));
        total += count;
    }
    if (total > 0)
        return fl_json_with(content, "declared_levels", orders);
    json_decref(orders);
    return content;
}

static fitline_status read_order(fl_arena *arena, json_t *order, const fl_factor *factor,
                                 fitline_error *error) {
    size_t count = json_array_size(order);
    const char **names = FL_NEW(arena, const char *, count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < count; i++)
        if (!(names[i] = json_string_value(json_array_get(order, i))))
            return fl_malformed(error, "declared_levels");
    return count ? fl_levels_declare(factor->levels, names, count, error) : FITLINE_OK;
}

static json_t *with_sums(json_t *content, const fl_sums *sums) {
    const fl_schema *schema = sums->basis->schema;
    json_t *variables = json_array(), *all_cells = json_array();
    for (size_t v = 0; v < schema->variable_count; v++)
        variables = fl_json_append(variables,
                                   json_pack("{ss sf si}", "label", schema->variables[v].label, "shift",
                                             sums->origins[v].shift, "exponent", sums->origins[v].exponent));
    for (size_t t = 0; t < sums->basis->shape_count; t++)
        all_cells = fl_json_append(all_cells, cell_sums_json(schema, &sums->cells[t]));
    content = fl_json_with(content, "n", json_integer(sums->rows));
    content = fl_json_with(content, "n_dropped", json_integer(sums->incomplete));
    content = fl_json_with(content, "log_weights", json_real(sums->log_weights.hi));
    content = fl_json_with(content, "weight_exponent", json_integer(sums->weight_exponent));
    return fl_json_with(fl_json_with(content, "variables", variables), "tallies", all_cells);
}

static json_t *with_groups(json_t *content, const fl_bound_moments *moments) {
    const fl_factor *key = &moments->schema.keys[fl_grouping_key(&moments->schema)];
    fl_arena arena = {0};
    uint32_t *codes;
    fl_level_list list = fl_list_groups(&arena, moments, &codes);
    json_t *groups = arena.failed ? NULL : json_array();
    for (size_t i = 0; i < list.count && groups; i++)
        groups = fl_json_append(
            groups, with_sums(json_pack("{ss}", "group", list.names[i]), &moments->groups[codes[i]]));
    fl_arena_free(&arena);
    size_t count;
    const char *const *declared = fl_levels_declared(key->levels, &count);
    content = fl_json_with(content, "declared_groups", fl_json_strings(declared, count));
    return fl_json_with(content, "groups", groups);
}

json_t *fl_moments_json(const fl_bound_moments *moments) {
    json_t *content = json_pack("{so so}", "model", fl_spec_json(&moments->schema.spec), "warnings",
                                fl_json_names(&moments->warnings));
    content = with_orders(with_sums(content, &moments->sums), &moments->schema);
    return fl_has_grouped_sums(&moments->schema) ? with_groups(content, moments) : content;
}

static fitline_status save(const fitline_moments *moments, fl_place place, fitline_error *error) {
    if (!moments || !moments->bound)
        return fl_fail(error, FITLINE_BAD_CALL, "there is nothing to save until data has been added");
    FL_TRY(fl_arena_status(&moments->bound->arena, error)); /* a merge may have stopped halfway */
    return fl_document_save(&fl_moments_format, fl_moments_json(moments->bound), place, error);
}

static fitline_status read_key(const fl_schema *schema, const fl_factor_set *set, json_t *names,
                               uint32_t *key, fitline_error *error) {
    for (size_t i = 0; i < set->count; i++) {
        json_t *name = json_array_get(names, i);
        if (json_string_length(name) == 0)
            return fl_malformed(error, "cells");
        FL_TRY(fl_levels_add(schema->factors[set->factors[i]].levels, json_string_value(name),
                             json_string_length(name), &key[i], error));
    }
    return FITLINE_OK;
}

static fitline_status read_cell_sums(fl_sums *sums, json_t *json, fl_cell_sums *cell_sums,
                                     fitline_error *error) {
    const fl_cell_shape *shape = cell_sums->shape;
    json_t *cells = json_object_get(json, "cells");
    size_t count = json_array_size(cells);
    fl_unpacker unpacker = fl_unpacker_of(json_object_get(json, "sums"), count * counted_in_record(shape));
    unpacker.failed |= (count == 0) != (sums->rows == 0);
    for (size_t r = 0; r < count && !unpacker.failed; r++) {
        uint32_t key[FL_MAX_KEY], record;
        FL_TRY(read_key(sums->basis->schema, &shape->factors, json_array_get(cells, r), key, error));
        FL_TRY(fl_cell_sums_add(cell_sums, sums->arena, key, &record, error));
        unpacker.failed = record != r;
        for (size_t i = 0; i < shape->left->monomial_count; i++) {
            size_t first = fl_first_counted(shape, i);
            fl_unpack(&unpacker,
                      fl_dd_from(fl_cell_sums_record(cell_sums, record), i * shape->stride + first),
                      shape->right->monomial_count - first);
        }
    }
    return unpacker.failed ? fl_malformed(error, "tallies") : FITLINE_OK;
}

static fitline_status read_sums(json_t *content, fl_sums *sums, fitline_error *error) {
    const fl_schema *schema = sums->basis->schema;
    json_int_t rows, incomplete;
    json_t *variables, *all_cells;
    if (json_unpack(content, "{sI sI sF si so so}", "n", &rows, "n_dropped", &incomplete, "log_weights",
                    &sums->log_weights.hi, "weight_exponent", &sums->weight_exponent, "variables", &variables,
                    "tallies", &all_cells) != 0 ||
        !fl_is_row_count(rows) || !fl_is_row_count(incomplete) || !fl_is_exponent(sums->weight_exponent) ||
        json_array_size(all_cells) != sums->basis->shape_count)
        return fl_malformed(error, "content");
    sums->rows = rows;
    sums->incomplete = incomplete;
    sums->has_origin = rows > 0;
    for (size_t v = 0; v < schema->variable_count; v++) {
        const char *label;
        fl_origin *origin = &sums->origins[v];
        if (json_unpack(json_array_get(variables, v), "{ss sF si}", "label", &label, "shift", &origin->shift,
                        "exponent", &origin->exponent) != 0 ||
            strcmp(label, schema->variables[v].label) != 0 || !fl_is_exponent(origin->exponent))
            return fl_malformed(error, "variables");
    }
    for (size_t t = 0; t < sums->basis->shape_count; t++)
        FL_TRY(read_cell_sums(sums, json_array_get(all_cells, t), &sums->cells[t], error));
    return FITLINE_OK;
}

static fitline_status read_groups(json_t *content, fl_bound_moments *moments, fitline_error *error) {
    FL_TRY(read_order(&moments->arena, json_object_get(content, "declared_groups"),
                      &moments->schema.keys[fl_grouping_key(&moments->schema)], error));
    json_t *groups = json_object_get(content, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        json_t *group = json_array_get(groups, i), *name = json_object_get(group, "group");
        if (json_string_length(name) == 0)
            return fl_malformed(error, "group");
        fl_sums *sums;
        FL_TRY(fl_moments_of_group(moments, json_string_value(name), &sums, error));
        if (sums->rows + sums->incomplete > 0)
            return fl_malformed(error, "group");
        FL_TRY(read_sums(group, sums, error));
        if (!fl_is_row_count(moments->grouped_rows += sums->rows) ||
            (sums->rows == 0 && !moments->schema.spec.by))
            return fl_malformed(error, "groups");
    }
    return FITLINE_OK;
}

fitline_status fl_read_moments(json_t *content, void *out, fitline_error *error) {
    fitline_moments *moments = out;
    fl_spec spec;
    FL_TRY(fl_spec_read(&moments->arena, json_object_get(content, "model"), &spec, error));
    FL_TRY(fl_moments_bind(&spec, NULL, &moments->bound, error));
    spec.column_count = 0;
    moments->wanted = fl_spec_copy(&moments->arena, &spec);
    FL_TRY(fl_arena_status(&moments->arena, error));
    const fl_schema *schema = &moments->bound->schema;
    if (schema->is_unlearnt || fl_has_several_groupings(schema))
        return fl_malformed(error, "formula");
    for (size_t f = 0; f < schema->factor_count; f++)
        FL_TRY(read_order(&moments->arena, json_array_get(json_object_get(content, "declared_levels"), f),
                          &schema->factors[f], error));
    if (fl_has_grouped_sums(schema))
        FL_TRY(read_groups(content, moments->bound, error));
    FL_TRY(read_sums(content, &moments->bound->sums, error));
    if (fl_has_grouped_sums(schema) && moments->bound->sums.rows > 0)
        return fl_malformed(error, "groups");
    return fl_warnings_read(json_object_get(content, "warnings"), &moments->bound->warnings, error);
}

/* Moments under a family are only ever messages, and cannot be solved. */
static fitline_status read_saved(json_t *content, void *out, fitline_error *error) {
    bool has_family = json_object_get(json_object_get(content, "model"), "response");
    return has_family ? fl_malformed(error, "response") : fl_read_moments(content, out, error);
}

static fitline_status load(fl_place place, fitline_moments **out, fitline_error *error) {
    FL_TRY(fitline_moments_create(NULL, NULL, out, error));
    fitline_status status = fl_document_load(&fl_moments_format, place, read_saved, *out, error);
    if (status != FITLINE_OK) {
        fitline_moments_destroy(*out);
        *out = NULL;
    }
    return status;
}

fitline_status fitline_moments_save(const fitline_moments *moments, const char *path, fitline_error *error) {
    return save(moments, (fl_place){.path = path}, error);
}

fitline_status fitline_moments_to_bytes(const fitline_moments *moments, const fitline_writer *writer,
                                        fitline_error *error) {
    return save(moments, (fl_place){.writer = writer}, error);
}

fitline_status fitline_moments_load(const char *path, fitline_moments **out, fitline_error *error) {
    return load((fl_place){.path = path}, out, error);
}

fitline_status fitline_moments_from_bytes(const char *bytes, size_t size, fitline_moments **out,
                                          fitline_error *error) {
    return load((fl_place){.bytes = bytes, .size = size}, out, error);
}
