#include "plot/scene/colours.h"

#include <math.h>

fl_style fl_series_style(size_t index) {
    static const uint32_t colours[] = {FL_BLUE, FL_VERMILION, FL_GREEN, FL_PURPLE, FL_ORANGE, FL_SKY, FL_INK};
    return (fl_style){.colour = colours[index % FL_COUNT(colours)],
                      .symbol = (fl_symbol)(index % FL_CROSS),
                      .is_dashed = index >= FL_COUNT(colours),
                      .width = 2,
                      .size = 7};
}

fl_style fl_trajectory_style(size_t index) {
    static const uint32_t colours[] = {FL_VERMILION, FL_BLUE, FL_ORANGE, FL_PURPLE,
                                       FL_GREEN,     FL_SKY,  FL_SLATE};
    fl_style style = fl_series_style(index);
    style.colour = colours[index % FL_COUNT(colours)];
    return style;
}

uint32_t fl_shade_colour(double shade) {
    /* Along viridis, short of its ends: its yellow is too pale for a line on white. */
    static const uint32_t stops[FL_SHADE_STOPS] = {0x46327e, 0x365c8d, 0x23898e, 0x3bb873, 0xb5d62b};
    double place = fmin(fmax(shade, 0), 1) * (FL_SHADE_STOPS - 1);
    size_t below = fl_min((size_t)place, FL_SHADE_STOPS - 2);
    double share = place - (double)below;
    uint32_t colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        double low = (stops[below] >> shift) & 0xff;
        double high = (stops[below + 1] >> shift) & 0xff;
        colour |= (uint32_t)lround(low + share * (high - low)) << shift;
    }
    return colour;
}
