/* A figure laid out on a sheet, as a gnuplot script: the headings, the panels, the legend and the notes. */
#ifndef FL_SHEET_H
#define FL_SHEET_H

#include "figure/gnuplot_script.h"

/* Lengths are in pixels at the figure's natural size, from the top left corner. */
typedef struct {
    double left, top, width, height;
} fl_box;

typedef struct {
    const fitline_figure *figure;
    size_t frame;
    double width, height;
    fl_arena arena;
    fl_text script;
} fl_sheet;

/* Sets the size, which is the same for every frame. */
fl_sheet fl_sheet_for(const fitline_figure *figure, size_t frame);
/* Appends the drawing to the script, in which the terminal has been set. */
void fl_sheet_draw(fl_sheet *sheet);
void fl_sheet_free(fl_sheet *sheet);

/* ---- For the parts of a sheet ---- */

typedef struct {
    const char *alignment; /* left, center or right */
    double scale;          /* of ordinary text */
    uint32_t colour;
    bool is_bold, is_upright;
} fl_lettering;

/* Writes one line, centred on `y`, with the next plot. It is cut short if it is longer than `room`. */
void fl_sheet_write(fl_sheet *sheet, double x, double y, const char *text, double room, fl_lettering how);

/* The options that draw a layer's lines, and its symbols. They last as long as the sheet. */
const char *fl_sheet_line_style(fl_sheet *sheet, const fl_style *style);
const char *fl_sheet_symbol_style(fl_sheet *sheet, const fl_style *style);

/* Plots the panel in its cell of the sheet. */
void fl_sheet_draw_panel(fl_sheet *sheet, const fl_panel *panel, fl_box cell);

#endif
