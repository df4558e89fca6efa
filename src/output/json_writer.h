/* The one writer of JSON. It appends to a text as it goes, and that text records any failure.
 *
 * Each call adds a value: a member of the open object if `key` is given, and else an item of the open array.
 * Keys are the library's own and are not escaped; fl_json_add_name gives the next value a user's key. */
#ifndef FL_OUTPUT_JSON_WRITER_H
#define FL_OUTPUT_JSON_WRITER_H

#include "base/names.h"
#include "output/number_batch.h"

typedef enum {
    FL_JSON_INDENTED, /* a line for each value */
    FL_JSON_RECORDS,  /* a line for each item of the outermost object's arrays */
    FL_JSON_IN_SCRIPT /* one line, which can stand inside a page's <script> */
} fl_json_layout;

/* Starts as {.out = &text}. */
typedef struct {
    fl_text *out;
    fl_json_layout layout;
    int digits;             /* significant ones; 0: the fewest that read back to the same double */
    fl_number_batch *batch; /* if not NULL, it converts the numbers, and `out` is its text */
    size_t depth;
    bool has_values; /* the open object or array */
    bool has_name;   /* the next value */
} fl_json;

/* The depth of a record: within an array, within the outermost object. */
enum { FL_JSON_RECORD_DEPTH = 2 };

/* Goes on with an array of records that another writer opened, so that threads can write parts of it. */
static inline fl_json fl_json_resume_records(fl_text *out, bool has_records) {
    return (fl_json){
        .out = out, .layout = FL_JSON_RECORDS, .depth = FL_JSON_RECORD_DEPTH, .has_values = has_records};
}

/* What comes before a value: a comma, a space or a new line, and any key. */
void fl_json_add_lead(fl_json *json, const char *key);

/* The same. Records may have a hundred million members, so their keys are copied as constants, in one step.
 */
FL_INLINE void fl_json_begin_value(fl_json *json, const char *key) {
    static const char before[] = ", \"", after[] = "\": ";
    if (!key || !json->has_values || json->layout != FL_JSON_RECORDS || json->depth <= FL_JSON_RECORD_DEPTH) {
        fl_json_add_lead(json, key);
        return;
    }
    fl_text *out = json->out;
    size_t start = strlen(before), end = start + strlen(key);
    char *room = fl_text_room(out, end + sizeof after);
    if (room) {
        out->size += end + strlen(after);
        memcpy(room, before, sizeof before);
        memcpy(room + start, key, strlen(key) + 1);
        memcpy(room + end, after, sizeof after);
    }
}

/* A number that has no batch to go to. */
void fl_json_convert_number(fl_json *json, double value);

/* `null` where there is no finite value. */
FL_INLINE void fl_json_add_number(fl_json *json, const char *key, double value) {
    fl_json_begin_value(json, key);
    if (json->batch)
        *fl_number_batch_add(json->batch) = value;
    else
        fl_json_convert_number(json, value);
}

FL_INLINE void fl_json_add_integer(fl_json *json, const char *key, int64_t value) {
    fl_json_begin_value(json, key);
    fl_text_add_integer(json->out, value);
}

void fl_json_add_boolean(fl_json *json, const char *key, bool value);
void fl_json_add_null(fl_json *json, const char *key);
void fl_json_add_string(fl_json *json, const char *key, const char *text); /* NULL gives `null` */
void fl_json_add_text(fl_json *json, const char *key, fl_text *text);      /* and frees it */
void fl_json_add_name(fl_json *json, const char *name);

/* Whole arrays. */
void fl_json_add_numbers(fl_json *json, const char *key, const double *values, size_t count);
void fl_json_add_strings(fl_json *json, const char *key, const char *const *texts, size_t count);
void fl_json_add_names(fl_json *json, const char *key, const fl_names *names);

void fl_json_open_object(fl_json *json, const char *key);
void fl_json_open_array(fl_json *json, const char *key);
/* Closing the outermost one ends the line, except in a script. */
void fl_json_close_object(fl_json *json);
void fl_json_close_array(fl_json *json);

#endif
