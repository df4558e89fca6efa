/* A string that grows. */
#ifndef FL_TEXT_H
#define FL_TEXT_H

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

/* Starts as {0}. After a failed allocation `failed` stays set and additions do nothing. */
typedef struct {
    char *bytes; /* not zero-terminated */
    size_t size, capacity;
    bool failed;
} fl_text;

/* The slow half of fl_text_room. */
char *fl_text_grow(fl_text *text, size_t size);

/* Room for `size` more bytes, or NULL. The caller adds what it wrote to text->size. */
static inline char *fl_text_room(fl_text *text, size_t size) {
    return text->size + size < text->capacity && !text->failed ? text->bytes + text->size
                                                               : fl_text_grow(text, size);
}

static inline void fl_text_add_bytes(fl_text *text, const char *bytes, size_t size) {
    char *room = fl_text_room(text, size);
    if (room && size) {
        memcpy(room, bytes, size);
        text->size += size;
    }
}

static inline void fl_text_add(fl_text *text, const char *string) {
    fl_text_add_bytes(text, string, strlen(string));
}

void fl_text_repeat(fl_text *text, char byte, size_t count);
FL_PRINTF(2) void fl_text_format(fl_text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void fl_text_format_list(fl_text *text, const char *format,
                                                               va_list arguments);
void fl_text_add_integer(fl_text *text, int64_t value);
/* The shortest digits that read back to the same double. */
void fl_text_add_number(fl_text *text, double value);

/* A statistic to six digits, between two texts. Nothing if it has no finite value. */
void fl_text_add_statistic(fl_text *text, const char *before, double value, const char *after);

const char *fl_text_string(fl_text *text); /* zero-terminated; "" after a failure */
/* Moves the string into `arena`, which records any failure. */
char *fl_text_finish(fl_text *text, fl_arena *arena);
/* Hands the bytes to `writer` and empties the text. */
fitline_status fl_text_flush(fl_text *text, const fitline_writer *writer, fitline_error *error);
/* The same, and frees it. */
fitline_status fl_text_send(fl_text *text, const fitline_writer *writer, fitline_error *error);
void fl_text_free(fl_text *text);
/* Frees the text along with `arena`, which it must live as long as. */
void fl_text_attach(fl_text *text, fl_arena *arena);

#endif
