#include "figure/legend.h"

#include <string.h>

static bool is_listed(const fl_legend *legend, const char *name) {
    for (size_t i = 0; i < legend->count; i++)
        if (strcmp(legend->layers[i]->name, name) == 0)
            return true;
    return false;
}

void fl_legend_add(fl_legend *legend, const fl_panel *panel, size_t frame) {
    for (const fl_layer *layer = panel->first; layer; layer = layer->next) {
        fl_span shown = frame == FL_STILL ? fl_shown_points(layer, frame) : (fl_span){0, layer->count};
        bool is_new = layer->name && shown.to > shown.from && !is_listed(legend, layer->name);
        if (is_new && legend->count < FL_MAX_LEGEND_ENTRIES)
            legend->layers[legend->count++] = layer;
    }
}
