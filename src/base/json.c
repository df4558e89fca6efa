#include "base/json.h"

#include <math.h>

json_t *fl_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *fl_json_append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *fl_json_with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *fl_json_numbers(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = fl_json_append(array, fl_json_number(values[i]));
    return array;
}

json_t *fl_json_strings(const char *const *strings, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = fl_json_append(array, json_string(strings[i]));
    return array;
}

json_t *fl_json_names(const fl_names *names) {
    json_t *array = json_array();
    for (size_t i = 0; i < names->count; i++)
        array = fl_json_append(array, json_string(names->entries[i].text));
    return array;
}

static int collect(const char *bytes, size_t size, void *context) {
    fl_text *text = context;
    fl_text_add_bytes(text, bytes, size);
    return text->failed ? -1 : 0;
}

void fl_text_add_json(fl_text *text, json_t *value, size_t flags) {
    if (!value || json_dump_callback(value, collect, text, flags | JSON_ENCODE_ANY) != 0)
        text->failed = true;
    json_decref(value);
}

fitline_status fl_json_write(json_t *value, const fitline_writer *writer, fitline_error *error) {
    fl_text text = {0};
    fl_text_add_json(&text, value, JSON_INDENT(2));
    fl_text_add(&text, "\n");
    fitline_status status = fl_text_flush(&text, writer, error);
    fl_text_free(&text);
    return status;
}
