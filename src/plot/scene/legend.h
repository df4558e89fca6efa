/* The layers that a legend lists: the first of each name. */
#ifndef FL_PLOT_SCENE_LEGEND_H
#define FL_PLOT_SCENE_LEGEND_H

#include "plot/scene/figure.h"

enum { FL_MAX_LEGEND_ENTRIES = 48 };

typedef struct {
    size_t count;
    const fl_layer *layers[FL_MAX_LEGEND_ENTRIES];
} fl_legend;

/* Adds the named layers of a panel that show something in one of so many frames; with 0, in the still. */
void fl_legend_add(fl_legend *legend, const fl_panel *panel, size_t frame_count);

#endif
