/* The specification that a saved model or saved moments start with. */
#include <string.h>

#include "base/limits.h"
#include "saved/document.h"

static const char *const response_forms[] = {
    [FL_LINKED_RESPONSE] = "linked", [FL_BINARY_RESPONSE] = "binary", [FL_CLASS_RESPONSE] = "classes"};

json_t *fl_spec_json(const fl_spec *spec) {
    json_t *columns = json_array();
    for (const fl_column *column = spec->columns; column < spec->columns + spec->column_count; column++) {
        json_t *json = json_pack("{ss sb sb sb}", "name", column->name, "text", column->kind == FL_TEXT,
                                 "text_under_factor", column->category_kind == FL_TEXT, "row_names",
                                 column->is_row_names);
        if (column->kind == FL_NUMBER && column->symbol[0])
            json = strcmp(column->symbol, FL_DATE_SYMBOL) == 0
                       ? fl_json_with(json, "date", json_true())
                       : fl_json_with(json, "unit", json_string(column->symbol));
        columns =
            fl_json_append(columns, column->is_logical ? fl_json_with(json, "logical", json_true()) : json);
    }
    json_t *json = json_pack("{ss ss? ss? so}", "formula", spec->formula, "weights", spec->weights, "where",
                             spec->where, "columns", columns);
    if (spec->response_form != FL_LINEAR_RESPONSE)
        json = fl_json_with(json, "response", json_string(response_forms[spec->response_form]));
    if (spec->by)
        json = fl_json_with(json, "by", json_string(spec->by));
    if (spec->panel)
        json = fl_json_with(json, "panel", json_string(spec->panel));
    if (spec->folds)
        json = fl_json_with(json, "folds", json_string(spec->folds));
    if (spec->parameter_count > 0)
        json = fl_json_with(json, "parameters", fl_json_strings(spec->parameters, spec->parameter_count));
    return spec->clusters[0]
               ? fl_json_with(json, "clusters", fl_json_strings(spec->clusters, spec->clusters[1] ? 2 : 1))
               : json;
}

static fitline_status read_parameters(fl_arena *arena, json_t *list, fl_spec *spec, fitline_error *error) {
    spec->parameter_count = json_array_size(list);
    spec->parameters = FL_NEW(arena, const char *, spec->parameter_count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j < spec->parameter_count; j++)
        if (j == FL_MAX_PARAMETERS || !(spec->parameters[j] = json_string_value(json_array_get(list, j))))
            return fl_malformed(error, "parameters");
    return FITLINE_OK;
}

static fitline_status read_symbol(json_t *json, fl_column *column, fitline_error *error) {
    const char *symbol = json_is_true(json_object_get(json, "date"))
                             ? FL_DATE_SYMBOL
                             : json_string_value(json_object_get(json, "unit"));
    if (symbol && strlen(symbol) >= sizeof column->symbol)
        return fl_malformed(error, "columns");
    if (symbol)
        memcpy(column->symbol, symbol, strlen(symbol));
    return FITLINE_OK;
}

fitline_status fl_spec_read(fl_arena *arena, json_t *json, fl_spec *spec, fitline_error *error) {
    json_t *list = json_object_get(json, "columns");
    fl_column *columns = FL_NEW(arena, fl_column, json_array_size(list));
    FL_TRY(fl_arena_status(arena, error));
    *spec = (fl_spec){.formula = json_string_value(json_object_get(json, "formula")),
                      .weights = json_string_value(json_object_get(json, "weights")),
                      .where = json_string_value(json_object_get(json, "where")),
                      .by = json_string_value(json_object_get(json, "by")),
                      .folds = json_string_value(json_object_get(json, "folds")),
                      .panel = json_string_value(json_object_get(json, "panel")),
                      .columns = columns,
                      .column_count = json_array_size(list)};
    const char *form = json_string_value(json_object_get(json, "response"));
    for (size_t i = FL_LINKED_RESPONSE; form && i < FL_COUNT(response_forms); i++)
        if (strcmp(form, response_forms[i]) == 0)
            spec->response_form = (fl_response_form)i;
    for (size_t i = 0; i < FL_COUNT(spec->clusters); i++)
        spec->clusters[i] = json_string_value(json_array_get(json_object_get(json, "clusters"), i));
    for (size_t i = 0; i < spec->column_count; i++) {
        int is_text, is_text_under_factor, is_row_names;
        if (json_unpack(json_array_get(list, i), "{ss sb sb sb}", "name", &columns[i].name, "text", &is_text,
                        "text_under_factor", &is_text_under_factor, "row_names", &is_row_names) != 0)
            return fl_malformed(error, "columns");
        columns[i].kind = is_text ? FL_TEXT : FL_NUMBER;
        columns[i].category_kind = is_text_under_factor ? FL_TEXT : FL_NUMBER;
        columns[i].is_row_names = is_row_names;
        columns[i].is_logical = json_is_true(json_object_get(json_array_get(list, i), "logical"));
        FL_TRY(read_symbol(json_array_get(list, i), &columns[i], error));
    }
    FL_TRY(read_parameters(arena, json_object_get(json, "parameters"), spec, error));
    return spec->formula ? FITLINE_OK : fl_malformed(error, "formula");
}
