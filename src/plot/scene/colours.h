/* Colours that stay distinct under the common kinds of colour blindness. */
#ifndef FL_PLOT_SCENE_COLOURS_H
#define FL_PLOT_SCENE_COLOURS_H

#include "plot/scene/figure.h"

/* Okabe and Ito's palette, and greys. */
enum {
    FL_BLUE = 0x0072b2,
    FL_VERMILION = 0xd55e00,
    FL_GREEN = 0x009e73,
    FL_PURPLE = 0xcc79a7,
    FL_ORANGE = 0xe69f00,
    FL_SKY = 0x56b4e9,
    FL_INK = 0x222222,
    FL_SLATE = 0x5f6b76,
    FL_SILVER = 0xa9b1b8,
    FL_PALE_GREY = 0xc9ced3
};

/* So many series are easy to tell apart, by colour, symbol and dashes together. */
enum { FL_SERIES_COUNT = 12 };

/* The colour and the symbol of a series, such as a level. */
fl_style fl_series_style(size_t index);

/* The same for a trajectory, which is never the black of the mark on the optimum. */
fl_style fl_trajectory_style(size_t index);

/* The colour of a height between 0 and 1. Lightness rises with height, so that it reads in grey too. */
uint32_t fl_shade_colour(double shade);
enum { FL_SHADE_STOPS = 5 }; /* evenly spaced; the scale is linear between them */

#endif
