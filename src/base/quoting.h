/* Names and texts as a formula must spell them, so that labels and advice can be pasted. */
#ifndef FL_QUOTING_H
#define FL_QUOTING_H

#include "base/unicode.h"

bool fl_starts_number(const char *text);
/* The length of the letters, digits, points and underscores that `text` starts with. */
size_t fl_word_length(const char *text);

void fl_text_add_quoted(fl_text *text, const char *content, char quote);
/* Appends a name, in backquotes if it needs them. */
void fl_text_add_name(fl_text *text, const char *name);

/* For advice. As fl_show, but cut only where there is no more room: a piece of a formula as it is, a name
 * in backquotes if it needs them, and a text in quotes. */
fl_shown fl_show_code(const char *code);
fl_shown fl_show_name(const char *name);
fl_shown fl_show_string(const char *string);

#endif
