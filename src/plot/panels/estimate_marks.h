/* Estimates with their intervals, as a coefficient plot and an event study draw them. */
#ifndef FL_PLOT_PANELS_ESTIMATE_MARKS_H
#define FL_PLOT_PANELS_ESTIMATE_MARKS_H

#include "plot/scene/figure.h"

/* A symbol for each estimate of one series, on a line for its interval. */
typedef struct {
    fitline_figure *figure;
    fl_layer *intervals, *points;
    bool is_across; /* the estimates lie along x and their places along y; else the reverse */
} fl_estimate_marks;

/* `name` is for the legend, and may be NULL. */
fl_estimate_marks fl_add_estimate_marks(fitline_figure *figure, fl_panel *panel, const char *name,
                                        fl_style style, bool is_across);

/* Leaves out what is not finite. The estimate's term, which is a user's text, is shown on hovering. */
void fl_mark_estimate(const fl_estimate_marks *marks, double place, const fitline_coefficient *estimate);

#endif
