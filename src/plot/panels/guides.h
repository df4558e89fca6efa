/* Dashed lines to compare other layers with. `name` is for the legend, and may be NULL. */
#ifndef FL_PLOT_PANELS_GUIDES_H
#define FL_PLOT_PANELS_GUIDES_H

#include "plot/scene/figure.h"

/* A dark one, such as that of a perfect fit. */
fl_layer *fl_add_guide(fitline_figure *figure, fl_panel *panel, const char *name, fl_point from, fl_point to);
/* A faint one, such as that of no effect. */
void fl_add_reference_line(fitline_figure *figure, fl_panel *panel, const char *name, fl_point from,
                           fl_point to);

#endif
