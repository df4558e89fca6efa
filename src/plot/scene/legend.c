#include "plot/scene/legend.h"

#include <string.h>

static bool is_listed(const fl_legend *legend, const char *name) {
    for (size_t i = 0; i < legend->count; i++)
        if (strcmp(legend->layers[i]->name, name) == 0)
            return true;
    return false;
}

static bool is_ever_shown(const fl_layer *layer, size_t frame_count) {
    for (size_t frame = 0; frame < fl_max(frame_count, 1); frame++) {
        fl_span shown = fl_shown_points(layer, frame_count ? frame : FL_STILL);
        if (shown.to > shown.from)
            return true;
    }
    return false;
}

void fl_legend_add(fl_legend *legend, const fl_panel *panel, size_t frame_count) {
    for (const fl_layer *layer = panel->first; layer && legend->count < FL_MAX_LEGEND_ENTRIES;
         layer = layer->next)
        if (layer->name && !is_listed(legend, layer->name) && is_ever_shown(layer, frame_count))
            legend->layers[legend->count++] = layer;
}
