#include "output/json_writer.h"

#include <math.h>

#include "base/digits.h"
#include "base/unicode.h"

enum { INDENT = 2, ESCAPE_BYTES = sizeof "\\u0000" - 1, FIRST_NON_ASCII = 0x80 };

/* How far the values of the open object or array are indented; 0 if they share a line. */
static size_t indent_of(const fl_json *json) {
    if (json->layout == FL_JSON_INDENTED)
        return INDENT * json->depth;
    return json->layout == FL_JSON_RECORDS && json->depth == FL_JSON_RECORD_DEPTH ? INDENT : 0;
}

static void start_line(fl_json *json, size_t indent) {
    fl_text_add(json->out, "\n");
    fl_text_repeat(json->out, ' ', indent);
}

void fl_json_add_lead(fl_json *json, const char *key) {
    if (json->has_name) {
        json->has_name = false;
        return;
    }
    if (json->has_values)
        fl_text_add(json->out, ",");
    if (indent_of(json) > 0)
        start_line(json, indent_of(json));
    else if (json->has_values && json->layout != FL_JSON_IN_SCRIPT)
        fl_text_add(json->out, " ");
    json->has_values = true;
    if (key) {
        fl_text_add(json->out, "\"");
        fl_text_add(json->out, key);
        fl_text_add(json->out, "\": ");
    }
}

/* A whole number gets a fraction, so that a reader gives every value of a statistic the same type. */
void fl_json_convert_number(fl_json *json, double value) {
    if (!isfinite(value)) {
        fl_text_add(json->out, "null");
    } else if (json->digits) {
        fl_text_add(json->out, fl_show_number(value, json->digits).text);
    } else if (value != floor(value)) {
        fl_text_add_number(json->out, value);
    } else {
        fl_number_text whole = fl_show_number(fabs(value), 0);
        fl_text_add(json->out, signbit(value) ? "-" : "");
        fl_text_add(json->out, whole.text);
        fl_text_add(json->out, strchr(whole.text, 'e') ? "" : ".0");
    }
}

static char *add_escape(char *next, unsigned code) {
    static const char plain[] = "\"\\\n\r\t", letters[] = "\"\\nrt", hex[] = "0123456789abcdef";
    const char *found = code < FIRST_NON_ASCII ? strchr(plain, (int)code) : NULL;
    *next++ = '\\';
    if (found) {
        *next++ = letters[found - plain];
        return next;
    }
    *next++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *next++ = hex[code >> shift & 0xf];
    return next;
}

/* In a script, "</" would end the element. JSON must be UTF-8, so other text keeps only its ASCII. */
static void add_quoted(fl_json *json, const char *text) {
    enum { REPLACEMENT_CHARACTER = 0xfffd };
    size_t size = strlen(text);
    bool is_in_script = json->layout == FL_JSON_IN_SCRIPT;
    bool is_utf8 = fl_is_ascii(text, size) || fl_is_utf8(text, size);
    char *room = fl_text_room(json->out, ESCAPE_BYTES * size + 2), *next = room;
    if (!room)
        return;
    *next++ = '"';
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte == '"' || byte == '\\' || (byte == '<' && is_in_script))
            next = add_escape(next, byte);
        else if (byte >= FIRST_NON_ASCII && !is_utf8)
            next = add_escape(next, REPLACEMENT_CHARACTER);
        else
            *next++ = text[i];
    }
    *next++ = '"';
    json->out->size += (size_t)(next - room);
}

void fl_json_add_boolean(fl_json *json, const char *key, bool value) {
    fl_json_begin_value(json, key);
    fl_text_add(json->out, value ? "true" : "false");
}

void fl_json_add_null(fl_json *json, const char *key) {
    fl_json_add_string(json, key, NULL);
}

void fl_json_add_string(fl_json *json, const char *key, const char *text) {
    fl_json_begin_value(json, key);
    if (text)
        add_quoted(json, text);
    else
        fl_text_add(json->out, "null");
}

void fl_json_add_text(fl_json *json, const char *key, fl_text *text) {
    fl_json_add_string(json, key, fl_text_string(text));
    json->out->failed |= text->failed;
    fl_text_free(text);
}

void fl_json_add_name(fl_json *json, const char *name) {
    fl_json_add_string(json, NULL, name);
    fl_text_add(json->out, ": ");
    json->has_name = true;
}

void fl_json_add_numbers(fl_json *json, const char *key, const double *values, size_t count) {
    fl_json_open_array(json, key);
    for (size_t i = 0; i < count; i++)
        fl_json_add_number(json, NULL, values[i]);
    fl_json_close_array(json);
}

void fl_json_add_strings(fl_json *json, const char *key, const char *const *texts, size_t count) {
    fl_json_open_array(json, key);
    for (size_t i = 0; i < count; i++)
        fl_json_add_string(json, NULL, texts[i]);
    fl_json_close_array(json);
}

void fl_json_add_names(fl_json *json, const char *key, const fl_names *names) {
    fl_json_open_array(json, key);
    for (size_t i = 0; i < names->count; i++)
        fl_json_add_string(json, NULL, names->entries[i].text);
    fl_json_close_array(json);
}

static void open_with(fl_json *json, const char *key, char bracket) {
    fl_json_begin_value(json, key);
    fl_text_add_bytes(json->out, &bracket, 1);
    json->depth++;
    json->has_values = false;
}

static void close_with(fl_json *json, char bracket) {
    if (json->has_values && indent_of(json) > 0)
        start_line(json, indent_of(json) - INDENT);
    fl_text_add_bytes(json->out, &bracket, 1);
    json->has_values = true;
    if (--json->depth == 0 && json->layout != FL_JSON_IN_SCRIPT)
        fl_text_add(json->out, "\n");
}

void fl_json_open_object(fl_json *json, const char *key) {
    open_with(json, key, '{');
}

void fl_json_open_array(fl_json *json, const char *key) {
    open_with(json, key, '[');
}

void fl_json_close_object(fl_json *json) {
    close_with(json, '}');
}

void fl_json_close_array(fl_json *json) {
    close_with(json, ']');
}
