/* Fitting printable text into a space, without knowing the font. */
#ifndef FL_PLOT_SCENE_TEXT_METRICS_H
#define FL_PLOT_SCENE_TEXT_METRICS_H

#include <stddef.h>

/* The size of ordinary text, in pixels of a figure at its natural size. */
enum { FL_FONT_PIXELS = 13 };

/* The bytes of the longest start of `text` that takes at most so many terminal columns. */
size_t fl_bytes_within(const char *text, size_t columns);

/* An estimate, on the wide side for sans-serif fonts, of the pixels that ordinary text takes. */
double fl_text_pixels(const char *text);

/* The bytes of the longest start of `text` that fits; at least one character. */
size_t fl_bytes_within_pixels(const char *text, double pixels);

/* Shortens a start of `size` bytes so that it ends before a space, if the text goes on and has one near. */
size_t fl_line_end(const char *text, size_t size);

#endif
