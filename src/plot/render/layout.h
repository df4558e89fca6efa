/* A figure laid out on a canvas: the headings, the panels, the legend and the notes. */
#ifndef FL_PLOT_RENDER_LAYOUT_H
#define FL_PLOT_RENDER_LAYOUT_H

#include "plot/render/canvas.h"

/* Sets the size, which is the same for every frame. */
fl_canvas fl_canvas_for(const fitline_figure *figure, size_t frame);
/* Appends the drawing to the script, in which the terminal has been set. */
void fl_canvas_draw(fl_canvas *canvas);

#endif
