/* Placing labels in a flat panel, where they cover neither each other nor what matters. */
#ifndef FL_PLOT_SCENE_LABELS_H
#define FL_PLOT_SCENE_LABELS_H

#include "plot/scene/axis.h"

enum { FL_SPACE_CELLS = 128 };

/* Which parts of a panel, whose ranges are set, are taken. */
typedef struct {
    const fl_panel *panel;
    double width, height; /* the fewest pixels that the panel is drawn with */
    bool is_taken[FL_SPACE_CELLS][FL_SPACE_CELLS];
} fl_label_space;

fl_label_space fl_label_space_of(const fl_panel *panel, bool is_only_panel);

/* Keeps labels off what a layer of points, lines or arrows shows in a frame. */
void fl_keep_clear(fl_label_space *space, const fl_layer *layer, size_t frame);

/* Each adds the label to `labels` only if there is room: exactly at the point, or on any side of it. */
bool fl_label_at(fl_label_space *space, fl_layer *labels, fl_point point, const char *text);
bool fl_label_near(fl_label_space *space, fl_layer *labels, fl_point point, const char *text, int reach);

#endif
