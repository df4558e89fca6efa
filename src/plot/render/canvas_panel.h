/* One panel of a canvas: its axes and its layers. */
#ifndef FL_PLOT_RENDER_CANVAS_PANEL_H
#define FL_PLOT_RENDER_CANVAS_PANEL_H

#include "plot/render/canvas.h"

/* Plots the panel in its cell of the canvas. */
void fl_canvas_draw_panel(fl_canvas *canvas, const fl_panel *panel, fl_box cell);

#endif
