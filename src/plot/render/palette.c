/* Not giflib's median cut, which drops the low bits of every colour, and so turns a white page grey. */
#include "plot/render/palette.h"

#include <math.h>

typedef struct {
    double sums[3], count;
    fl_pixel mean;
    double gap; /* the squared distance to the nearest colour chosen so far */
} cell;

static size_t cell_of(fl_pixel pixel) {
    const unsigned dropped = 8 - FL_CELL_BITS;
    return (size_t)(pixel.red >> dropped) << 2 * FL_CELL_BITS |
           (size_t)(pixel.green >> dropped) << FL_CELL_BITS | (size_t)(pixel.blue >> dropped);
}

static int squared_distance(fl_pixel a, fl_pixel b) {
    int red = a.red - b.red, green = a.green - b.green, blue = a.blue - b.blue;
    return red * red + green * green + blue * blue;
}

/* Leaves the cells that have pixels at the front, and returns their number. */
static size_t count_colours(const fl_pixel *pixels, size_t count, cell *cells) {
    for (const fl_pixel *pixel = pixels; pixel < pixels + count; pixel++) {
        cell *own = &cells[cell_of(*pixel)];
        own->sums[0] += pixel->red;
        own->sums[1] += pixel->green;
        own->sums[2] += pixel->blue;
        own->count++;
    }
    size_t used = 0;
    for (size_t i = 0; i < FL_COLOUR_CELLS; i++) {
        cell own = cells[i];
        if (own.count == 0)
            continue;
        own.mean = (fl_pixel){.red = (uint8_t)lround(own.sums[0] / own.count),
                              .green = (uint8_t)lround(own.sums[1] / own.count),
                              .blue = (uint8_t)lround(own.sums[2] / own.count)};
        own.gap = 3 * UINT8_MAX * UINT8_MAX;
        cells[used++] = own;
    }
    return used;
}

/* Each next colour is the one that is worst served so far. The root of its count weighs it, so that a thin
 * line gets its own colour as well as a broad surface does. */
void fl_choose_palette(fl_arena *arena, const fl_pixel *pixels, size_t count, fl_palette *palette) {
    cell *cells = FL_NEW(arena, cell, FL_COLOUR_CELLS);
    size_t used = cells ? count_colours(pixels, count, cells) : 0;
    while (palette->count < fl_min(FL_MOST_COLOURS, used)) {
        const cell *worst = cells;
        for (const cell *other = cells; other < cells + used; other++)
            if (other->gap * sqrt(other->count) > worst->gap * sqrt(worst->count))
                worst = other;
        fl_pixel chosen = palette->colours[palette->count++] = worst->mean;
        for (size_t i = 0; i < used; i++)
            cells[i].gap = fmin(cells[i].gap, squared_distance(cells[i].mean, chosen));
    }
}

uint8_t fl_nearest_colour(fl_palette *palette, fl_pixel pixel) {
    uint8_t *known = &palette->nearest[cell_of(pixel)];
    if (*known)
        return *known - 1;
    size_t best = 0;
    for (size_t i = 1; i < palette->count; i++)
        if (squared_distance(palette->colours[i], pixel) < squared_distance(palette->colours[best], pixel))
            best = i;
    *known = (uint8_t)(best + 1);
    return (uint8_t)best;
}
