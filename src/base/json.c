#include "base/json.h"

#include "base/c_locale.h"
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

static bool is_whole_real(const json_t *value) {
    double number = json_real_value(value);
    bool is_negative_zero = number == 0 && signbit(number);
    return json_is_real(value) && fabs(number) <= 0x1p53 && number == floor(number) && !is_negative_zero;
}

/* Returns false if memory runs out. Jansson has limited the depth. */
static bool restore_integers(json_t *container) {
    size_t index;
    const char *key;
    json_t *item;
    bool has_room = true;
    json_array_foreach(container, index, item) {
        if (is_whole_real(item))
            has_room &=
                !json_array_set_new(container, index, json_integer((json_int_t)json_real_value(item)));
        else
            has_room &= restore_integers(item);
    }
    json_object_foreach(container, key, item) {
        if (is_whole_real(item))
            has_room &= !json_object_set_new(container, key, json_integer((json_int_t)json_real_value(item)));
        else
            has_room &= restore_integers(item);
    }
    return has_room;
}

json_t *fl_json_load(json_load_callback_t read, void *context, json_error_t *fault) {
    *fault = (json_error_t){0};
    locale_t locale = fl_enter_c_locale();
    if (!locale)
        return NULL;
    json_t *value =
        json_load_callback(read, context, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, fault);
    fl_leave_c_locale(locale);
    if (restore_integers(value))
        return value;
    json_decref(value);
    return NULL;
}
