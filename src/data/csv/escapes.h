/* Quotes that a backslash escapes. */
#ifndef FL_DATA_CSV_ESCAPES_H
#define FL_DATA_CSV_ESCAPES_H

#include <stdbool.h>
#include <stddef.h>

/* The text starts at a row, and has a zero after it. Returns whether it changed. */
bool fl_double_escaped_quotes(char *text, size_t size, char delimiter);

#endif
