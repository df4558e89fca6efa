/* Doubles to text and back, whatever the locale. */
#ifndef FL_DIGITS_H
#define FL_DIGITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { FL_NUMBER_BYTES = 32 };

typedef struct {
    char text[FL_NUMBER_BYTES];
} fl_number_text;

/* The shortest digits that read back to `value`, with no terminating zero. Returns their length. */
size_t fl_write_number(double value, char *out);
size_t fl_write_integer(int64_t value, char *out);

/* As printf's %g with `digits` significant digits (17 at most); 0 gives the shortest exact form. */
fl_number_text fl_show_number(double value, int digits);

/* Reads a decimal number with no sign, correctly rounded; too large is infinity and too small is 0.
 * Returns the bytes read, or 0 if `text` does not start with one. */
size_t fl_read_number(const char *text, size_t size, double *value);

#ifdef __cplusplus
}
#endif

#endif
