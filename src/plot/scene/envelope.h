/* The lowest and the highest of any number of points in each narrow bin of x, in fixed memory. A line through
 * them reaches every peak and trough that a line through all the points would show. */
#ifndef FL_PLOT_SCENE_ENVELOPE_H
#define FL_PLOT_SCENE_ENVELOPE_H

#include "plot/scene/axis.h"

typedef struct fl_envelope fl_envelope;

/* `bin_count` is a power of two, of which about half or more span the points. NULL when memory runs out. */
fl_envelope *fl_envelope_create(fl_arena *arena, size_t bin_count);

/* Its x and y must be finite; its z is only carried along. */
void fl_envelope_add(fl_envelope *envelope, fl_point point);

size_t fl_envelope_bin_count(const fl_envelope *envelope);

/* Writes the points kept, at most two for each bin and in no order, and returns how many. */
size_t fl_envelope_points(const fl_envelope *envelope, fl_point *points);

#endif
