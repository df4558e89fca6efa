#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"

char *fl_text_grow(fl_text *text, size_t size) {
    size_t capacity = fl_max(text->size + size + 64, 2 * text->capacity);
    char *bytes = text->failed ? NULL : realloc(text->bytes, capacity);
    if (!bytes) {
        text->failed = true;
        return NULL;
    }
    text->bytes = bytes;
    text->capacity = capacity;
    return bytes + text->size;
}

void fl_text_repeat(fl_text *text, char byte, size_t count) {
    char *room = fl_text_room(text, count);
    if (room) {
        memset(room, byte, count);
        text->size += count;
    }
}

void fl_text_format_list(fl_text *text, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    char *room = fl_text_room(text, size + 1);
    if (!room)
        return;
    vsnprintf(room, size + 1, format, arguments);
    text->size += size;
}

void fl_text_format(fl_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fl_text_format_list(text, format, arguments);
    va_end(arguments);
}

void fl_text_add_integer(fl_text *text, int64_t value) {
    char *room = fl_text_room(text, FL_NUMBER_BYTES);
    if (room)
        text->size += fl_write_integer(value, room);
}

void fl_text_add_number(fl_text *text, double value) {
    char *room = fl_text_room(text, FL_NUMBER_BYTES);
    if (room)
        text->size += fl_write_number(value, room);
}

void fl_text_add_statistic(fl_text *text, const char *before, double value, const char *after) {
    enum { DIGITS = 6 };
    if (isfinite(value))
        fl_text_format(text, "%s%s%s", before, fl_show_number(value, DIGITS).text, after);
}

const char *fl_text_string(fl_text *text) {
    char *end = fl_text_room(text, 1);
    if (!end)
        return "";
    *end = '\0';
    return text->bytes;
}

char *fl_text_finish(fl_text *text, fl_arena *arena) {
    arena->failed |= text->failed;
    char *copy = fl_arena_copy(arena, text->bytes, text->size);
    fl_text_free(text);
    return copy;
}

fitline_status fl_text_flush(fl_text *text, const fitline_writer *writer, fitline_error *error) {
    if (text->failed)
        return fl_no_memory(error);
    int code = text->size ? writer->write(writer->context, text->bytes, text->size) : 0;
    text->size = 0;
    return code ? fl_fail_errno(error, code, "write", "the output") : FITLINE_OK;
}

fitline_status fl_text_send(fl_text *text, const fitline_writer *writer, fitline_error *error) {
    fitline_status status = fl_text_flush(text, writer, error);
    fl_text_free(text);
    return status;
}

void fl_text_free(fl_text *text) {
    free(text->bytes);
    *text = (fl_text){0};
}

static void free_attached(void *text) {
    fl_text_free(text);
}

void fl_text_attach(fl_text *text, fl_arena *arena) {
    fl_arena_defer(arena, free_attached, text);
}
