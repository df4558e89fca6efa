/* Ranges, and the ticks along them. */
#ifndef FL_AXIS_H
#define FL_AXIS_H

#include <math.h>

#include "figure/figure.h"

/* The least and the greatest of some finite values. Starts as FL_NO_EXTENT. */
typedef struct {
    double low, high;
} fl_extent;

#define FL_NO_EXTENT ((fl_extent){INFINITY, -INFINITY})

/* Ignores a value that is not finite. */
void fl_extend(fl_extent *extent, double value);

/* Wider by a share of its width at each end. An empty extent, or that of one value, gets a width. */
fl_extent fl_padded(fl_extent extent, double share);

/* So far along the extent, without overflow. */
static inline double fl_along(fl_extent extent, double share) {
    return extent.low * (1 - share) + extent.high * share;
}

void fl_set_range(fl_axis *axis, fl_extent extent);
/* Sets each axis to hold every point of the panel, with a margin. */
void fl_frame_points(fl_panel *panel);

/* 0 at the low end of the axis and 1 at the high end; and the reverse. */
double fl_axis_share(const fl_axis *axis, double value);
double fl_axis_value(const fl_axis *axis, double share);

enum { FL_MAX_TICKS = 40 };

typedef struct {
    size_t count;
    double values[FL_MAX_TICKS];
    const char *labels[FL_MAX_TICKS];
} fl_ticks;

/* About `wanted` ticks at round values, with labels that tell them apart. Categories get one each. */
fl_ticks fl_axis_ticks(fl_arena *arena, const fl_axis *axis, size_t wanted);

#endif
