/* The pieces of a gnuplot script: text, numbers, ticks and the data of layers.
 *
 * Every axis runs from 0 to 1 in a script. Data is scaled and clipped here, so that gnuplot never meets a
 * number that is huge, tiny, or far from zero for its spread. */
#ifndef FL_PLOT_RENDER_GNUPLOT_SCRIPT_H
#define FL_PLOT_RENDER_GNUPLOT_SCRIPT_H

#include "base/digits.h"
#include "plot/scene/axis.h"

/* A number as a script has it. Use `.text` within the same expression. */
fl_number_text fl_script_number(double value);

/* Appends a string constant that gnuplot shows literally, provided that enhanced text is off. */
void fl_script_add_string(fl_text *script, const char *text, bool is_svg);

/* Appends the list of ticks for `set xtics`. */
void fl_script_add_ticks(fl_text *script, const fl_axis *axis, const fl_ticks *ticks, bool is_svg);

/* The last step of a script: continues each long line on the next, which gnuplot allows even within a string.
 */
void fl_script_wrap(fl_text *script);

/* A `plot` or `splot` command in the making. Starts as {.panel = ..., .frame = ...}. */
typedef struct {
    const fl_panel *panel;
    size_t frame;
    double spacing; /* if not 0, lines get points so close that symbols on them join up */
    fl_text clauses, blocks, rows;
    int block_count;
} fl_plot;

/* Each adds what the layer shows in the plot's frame as one clause, drawn `with` the given style. */
void fl_plot_points(fl_plot *plot, const fl_layer *layer, const char *with);
void fl_plot_lines(fl_plot *plot, const fl_layer *layer, const char *with); /* of a band: its edges */
void fl_plot_band(fl_plot *plot, const fl_layer *layer, const char *with);
void fl_plot_arrows(fl_plot *plot, const fl_layer *layer, const char *with);
void fl_plot_surface(fl_plot *plot, const fl_layer *layer, const char *with);

/* Appends the command and its data, and empties the plot. */
void fl_plot_finish(fl_plot *plot, fl_text *script);

#endif
