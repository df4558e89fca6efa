/* The renderers. Each appends a whole file to `out`; no option is NULL or left to its default but the size.
 */
#ifndef FL_PLOT_RENDER_RENDER_H
#define FL_PLOT_RENDER_RENDER_H

#include "output/json_writer.h"
#include "plot/scene/figure.h"

typedef fitline_status fl_renderer(const fitline_figure *figure, const fitline_draw_options *options,
                                   fl_text *out, fitline_error *error);

fl_renderer fl_render_png, fl_render_svg, fl_render_pdf, fl_render_gif, fl_render_terminal, fl_render_page;

/* The figure itself, as the page reads it. */
void fl_json_add_figure(fl_json *json, const fitline_figure *figure);

#endif
