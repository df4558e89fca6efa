#include "data/table.h"

#include <string.h>

#include "base/quoting.h"
#include "base/spelling.h"

enum { LISTED_NAMES = 8 };

static void index_name(fl_names *names, size_t *columns, const char *name, size_t column) {
    size_t known = names->count;
    uint32_t index = name ? fl_names_add(names, name, strlen(name)) : FL_NO_NAME;
    if (index != FL_NO_NAME)
        columns[index] = index < known ? FL_SEVERAL_COLUMNS : column;
}

static bool has_case_to_fold(const char *name) {
    for (; *name; name++)
        if ((*name >= 'A' && *name <= 'Z') || (unsigned char)*name >= 0x80)
            return true;
    return false;
}

static const char *caseless(fl_arena *arena, const char *name) {
    return has_case_to_fold(name) ? fl_normalize(arena, name, FL_CASELESS) : name;
}

fitline_status fl_data_index(fitline_data *data, fitline_error *error) {
    fl_arena *arena = &data->arena;
    data->names = data->caseless_names = (fl_names){.arena = arena};
    data->column_of_name = FL_NEW(arena, size_t, data->column_count);
    data->column_of_caseless_name = FL_NEW(arena, size_t, data->column_count);
    for (size_t column = 0; column < data->column_count && !arena->failed; column++) {
        const char *name = data->columns[column].name;
        index_name(&data->names, data->column_of_name, name, column);
        if (name && fl_is_utf8(name, strlen(name)))
            index_name(&data->caseless_names, data->column_of_caseless_name, caseless(arena, name), column);
    }
    return fl_arena_status(arena, error);
}

size_t fl_data_find(const fitline_data *data, const char *name) {
    uint32_t index = fl_names_find(&data->names, name, strlen(name));
    if (index != FL_NO_NAME)
        return data->column_of_name[index];
    fl_label_room room;
    const char *folded = fl_caseless_label(name, &room);
    if (folded)
        index = fl_names_find(&data->caseless_names, folded, strlen(folded));
    return index == FL_NO_NAME ? FL_NO_COLUMN : data->column_of_caseless_name[index];
}

static void add_advice(const fitline_data *data, const char *wanted, const char **names,
                       fl_shown (*show)(const char *), fl_text *advice) {
    for (size_t i = 0; i < data->column_count; i++) {
        names[i] = data->columns[i].name;
        if (names[i] && !fl_is_utf8(names[i], strlen(names[i]))) {
            fl_text_format(advice,
                           "its header is not UTF-8, so name the encoding with %s, such as "
                           "cp949 or cp1252",
                           FL_OPTION(data->spelling, "encoding"));
            return;
        }
    }
    const char *nearest = data->has_header ? fl_nearest_name(wanted, names, data->column_count) : NULL;
    if (nearest) {
        fl_text_format(advice, "did you mean '%s'?", show(nearest).text);
        return;
    }
    if (data->has_header)
        fl_text_add(advice, "its columns are");
    else
        fl_text_format(advice, "it has no header (else say %s), so they are",
                       FL_OPTION_ON(data->spelling, "header"));
    for (size_t i = 0; i < fl_min(data->column_count, LISTED_NAMES); i++)
        if (names[i])
            fl_text_format(advice, "%s '%s'", i ? "," : "", show(names[i]).text);
    fl_text_add(advice, data->column_count > LISTED_NAMES ? ", ..." : "");
}

static fitline_status require(const fitline_data *data, const char *name, fl_shown (*show)(const char *),
                              size_t *column, fitline_error *error) {
    *column = fl_data_find(data, name);
    if (*column == FL_SEVERAL_COLUMNS)
        return fl_fail(error, FITLINE_BAD_DATA, "%s has more than one column named '%s'; rename all but one",
                       fl_show_path(data->name).text, fl_show(name).text);
    if (*column != FL_NO_COLUMN && fl_is_utf8(name, strlen(name)))
        return FITLINE_OK;
    fl_arena arena = {0};
    fl_text advice = {0};
    const char **names = FL_NEW(&arena, const char *, data->column_count);
    if (names)
        add_advice(data, name, names, show, &advice);
    fl_explain(error, "%s has no column '%s'; %s", fl_show_path(data->name).text, fl_show(name).text,
               fl_text_string(&advice));
    fl_text_free(&advice);
    fl_arena_free(&arena);
    return FITLINE_BAD_DATA;
}

fitline_status fl_data_require(const fitline_data *data, const char *name, size_t *column,
                               fitline_error *error) {
    return require(data, name, fl_show_code, column, error);
}

fitline_status fl_data_require_in_formula(const fitline_data *data, const char *name, size_t *column,
                                          fitline_error *error) {
    return require(data, name, fl_show_name, column, error);
}

int64_t fitline_data_rows(const fitline_data *data) {
    return data->rows;
}

void fitline_data_destroy(fitline_data *data) {
    fl_owner_destroy(data);
}
