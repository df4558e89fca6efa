/* The few colours that stand for all those of a picture. */
#ifndef FL_PLOT_RENDER_PALETTE_H
#define FL_PLOT_RENDER_PALETTE_H

#include "base/memory.h"

enum { FL_MOST_COLOURS = 255, FL_CELL_BITS = 5, FL_COLOUR_CELLS = 1 << (3 * FL_CELL_BITS) };

typedef struct {
    uint8_t red, green, blue, alpha;
} fl_pixel;

/* Colours fall into cells by their high bits. */
typedef struct {
    fl_pixel colours[FL_MOST_COLOURS];
    size_t count;
    uint8_t nearest[FL_COLOUR_CELLS]; /* 1 + the colour for a cell; 0 until it is first wanted */
} fl_palette;

/* Fills a palette of zeros. A failure is recorded in the arena. */
void fl_choose_palette(fl_arena *arena, const fl_pixel *pixels, size_t count, fl_palette *palette);

uint8_t fl_nearest_colour(fl_palette *palette, fl_pixel pixel);

#endif
