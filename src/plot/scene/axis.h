/* Ranges, and the ticks along them. */
#ifndef FL_PLOT_SCENE_AXIS_H
#define FL_PLOT_SCENE_AXIS_H

#include <math.h>

#include "base/vectors.h"
#include "plot/scene/figure.h"

/* The least and the greatest of some finite values. Starts as FL_NO_EXTENT. */
typedef struct {
    double low, high;
} fl_extent;

#define FL_NO_EXTENT ((fl_extent){INFINITY, -INFINITY})

/* Ignores a value that is not finite. */
void fl_extend(fl_extent *extent, double value);

/* Wider by a share of its width at each end. An empty extent, or that of one value, gets a width. */
fl_extent fl_padded(fl_extent extent, double share);

/* What both hold; its low end is above its high end if that is nothing. */
static inline fl_extent fl_overlap(fl_extent a, fl_extent b) {
    return (fl_extent){fmax(a.low, b.low), fmin(a.high, b.high)};
}

/* So far along the extent, without overflow. */
static inline double fl_along(fl_extent extent, double share) {
    return extent.low * (1 - share) + extent.high * share;
}

/* The range that the figure's options give for an axis, or else `found`. */
fl_extent fl_chosen_range(const fitline_figure *figure, size_t axis, fl_extent found);
void fl_set_range(fl_axis *axis, fl_extent extent);
/* Gives the axis the range that the options have in that place, if they have one. */
void fl_apply_chosen_range(const fitline_figure *figure, size_t place, fl_axis *axis);
/* Sets an axis to hold an extent, or each axis to hold every point of the panel, with a margin. */
void fl_frame_axis(fl_axis *axis, fl_extent extent);
void fl_frame_points(fl_panel *panel);

/* A point that is so far outside a panel is on its edge. */
#define FL_SHARE_SLACK 1e-9

/* 0 at the low end of the axis and 1 at the high end; and the reverse. */
double fl_axis_share(const fl_axis *axis, double value);
double fl_axis_value(const fl_axis *axis, double share);

/* Where a point lies in its panel, from 0 to 1 along each axis. */
fl_point fl_panel_share(const fl_panel *panel, fl_point point);
bool fl_is_unit_share(double share);
bool fl_share_is_inside(fl_point share);

/* Turns a 3-D panel so that the lowest corner of the surface is the nearest, and hides the least. */
void fl_face_surface(fl_panel *panel, const fl_layer *surface);

/* The first day of the month of a date, in days since 1970; NaN outside the calendar. */
double fl_start_of_month(double days);

enum { FL_MAX_TICKS = 40 };

typedef struct {
    size_t count;
    double values[FL_MAX_TICKS];
    const char *labels[FL_MAX_TICKS];
} fl_ticks;

/* About `wanted` ticks at round values, with labels that tell them apart. Categories get one each. */
fl_ticks fl_axis_ticks(fl_arena *arena, const fl_axis *axis, size_t wanted);

#endif
