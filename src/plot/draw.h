/* What every way of writing a picture or a page shares. */
#ifndef FL_PLOT_DRAW_H
#define FL_PLOT_DRAW_H

#include "plot/scene/figure.h"

/* The options, which may be NULL, with the environment's settings and the defaults filled in. */
fitline_draw_options fl_draw_settings(const fitline_draw_options *options);

/* Saves the text if `status` is FITLINE_OK, and frees it. Returns the first failure. */
fitline_status fl_save_drawing(fl_text *drawing, fitline_status status, const char *path,
                               fitline_error *error);

#endif
