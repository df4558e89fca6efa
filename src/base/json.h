/* What saved files need beyond Jansson, whose trees hold their content. */
#ifndef FL_JSON_H
#define FL_JSON_H

#include <jansson.h>

#include "base/text.h"
#include "base/warnings.h"

/* These return NULL when memory runs out, as Jansson's do; json_pack("o") passes that on. */
json_t *fl_json_number(double value); /* null where there is no finite value */
json_t *fl_json_numbers(const double *values, size_t count);
json_t *fl_json_strings(const char *const *strings, size_t count);
json_t *fl_json_names(const fl_names *names);

/* Appends `item` and returns the array; if either is NULL, releases both and returns NULL. */
json_t *fl_json_append(json_t *array, json_t *item);

/* The same for a member of an object. */
json_t *fl_json_with(json_t *object, const char *key, json_t *value);

/* As json_load_callback, whatever the locale and however a tool has spelled the numbers: each is read as a
 * double, and is an integer if it is whole and at most 2^53. */
json_t *fl_json_load(json_load_callback_t read, void *context, json_error_t *fault);

#endif
