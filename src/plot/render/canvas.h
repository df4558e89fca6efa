/* A picture in the making, as a gnuplot script: positions, text and the styles of lines and symbols. */
#ifndef FL_PLOT_RENDER_CANVAS_H
#define FL_PLOT_RENDER_CANVAS_H

#include "plot/render/gnuplot_script.h"

/* Lengths are in pixels at the figure's natural size, from the top left corner. */
typedef struct {
    double left, top, width, height;
} fl_box;

/* An animation draws what stays once, and then for each frame only what moves, on a clear ground. */
typedef enum { FL_WHOLE_PICTURE, FL_BACKGROUND, FL_FOREGROUND } fl_picture_part;

typedef struct {
    const fitline_figure *figure;
    size_t frame;
    fl_picture_part part;
    double width, height;
    bool is_svg;
    fl_arena arena;
    fl_text script;
} fl_canvas;

void fl_canvas_free(fl_canvas *canvas);

typedef struct {
    const char *alignment; /* left, center or right */
    double scale;          /* of ordinary text */
    uint32_t colour;
    bool is_bold;
    bool moves; /* it belongs to the foreground */
    int angle;  /* in degrees, anticlockwise */
} fl_text_style;

/* The text lasts as long as the canvas. Never NULL. */
#define fl_canvas_format(canvas, ...) fl_format_in(&(canvas)->arena, __VA_ARGS__)
/* A position for `set label`, `set arrow` and `set object`. */
const char *fl_canvas_position(fl_canvas *canvas, double x, double y);

/* The pixels of ordinary text that would take as much room. */
double fl_unscaled_width(double room, fl_text_style how);

/* Writes one line, centred on `y`, with the next plot. It is cut short if it is longer than `room`. */
void fl_canvas_write(fl_canvas *canvas, double x, double y, const char *text, double room, fl_text_style how);

/* The options that draw a layer's lines, and its symbols. They last as long as the canvas. */
const char *fl_canvas_line_style(fl_canvas *canvas, const fl_style *style);
const char *fl_canvas_symbol_style(fl_canvas *canvas, const fl_style *style);

#endif
