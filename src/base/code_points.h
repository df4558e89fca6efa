/* One character of UTF-8 at a time, for the two files behind unicode.h. */
#ifndef FL_BASE_CODE_POINTS_H
#define FL_BASE_CODE_POINTS_H

#include <stddef.h>
#include <stdint.h>

/* The length of the first character. An invalid byte counts as one, with a negative code point. */
size_t fl_next_point(const char *bytes, size_t size, int32_t *point);

/* Writes the first character in printable form, and returns the bytes of input that it took. */
size_t fl_printable_character(const char *bytes, size_t size, char out[static 12]);

#endif
