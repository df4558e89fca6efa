/* Users' text: comparing it, measuring it and showing it safely. */
#ifndef FL_UNICODE_H
#define FL_UNICODE_H

#include "base/limits.h"
#include "base/text.h"

/* Whether the bytes are UTF-8 with no zero byte. */
bool fl_is_utf8(const char *bytes, size_t size);
bool fl_is_ascii(const char *bytes, size_t size);

typedef enum {
    FL_COMPOSED,  /* NFC, in which names and levels compare */
    FL_CASELESS,  /* and with letter case folded */
    FL_WIDTHLESS, /* and with width folded */
    FL_LOOSE      /* and with final punctuation removed */
} fl_normal_form;

/* Appends the normal form of valid UTF-8. */
void fl_text_add_normal(fl_text *text, const char *bytes, size_t size, fl_normal_form form);
char *fl_normalize(fl_arena *arena, const char *string, fl_normal_form form);

/* Appends valid UTF-8 with each letter in lower case. */
void fl_text_add_lower_case(fl_text *text, const char *bytes, size_t size);

typedef struct {
    int32_t points[2 * FL_MAX_LABEL_BYTES];
} fl_label_room;

/* The FL_CASELESS form, with no allocation that could fail. NULL if it is not UTF-8, or too long for a label.
 */
const char *fl_caseless_label(const char *label, fl_label_room *room);

/* Appends text with control characters and invalid bytes escaped, so that a terminal only shows it. */
void fl_text_add_printable(fl_text *text, const char *bytes, size_t size);

typedef struct {
    char text[256];
} fl_shown;

/* Printable and cut to a length that suits a message. Use `.text` within the same expression. */
fl_shown fl_show_bytes(const char *bytes, size_t size);
fl_shown fl_show(const char *string);
fl_shown fl_show_path(const char *path); /* keeps the end, where the file's name is */

/* The terminal columns that printable text takes. */
size_t fl_display_width(const char *bytes, size_t size);

/* The one of `names` that `wanted` is most likely a slip for, or NULL. Entries may be NULL. */
const char *fl_nearest_name(const char *wanted, const char *const *names, size_t count);

#endif
