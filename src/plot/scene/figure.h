/* A figure as plain data: panels of layers of points. Builders fill it, and renderers only read it.
 *
 * No call here fails. When memory runs out they hand back spares, and fl_figure_finish reports it. */
#ifndef FL_PLOT_SCENE_FIGURE_H
#define FL_PLOT_SCENE_FIGURE_H

#include "base/digits.h"
#include "base/text.h"
#include "fitline.h"

enum {
    FL_MAX_PANELS = 9,
    FL_LARGE_PANELS = 4 /* more are drawn small */,
    FL_MAX_NOTES = 16,
    FL_USUAL_AZIMUTH = 30
};

typedef struct {
    double x, y, z;
} fl_point;

typedef struct {
    size_t from, to;
} fl_span;

typedef enum {
    FL_MARK_POINTS,
    FL_MARK_LINE,   /* a point whose x is NaN breaks it */
    FL_MARK_PATH,   /* a line with its points marked */
    FL_MARK_BAND,   /* from y up to z, in a flat panel */
    FL_MARK_ARROWS, /* from each even point to the next */
    FL_MARK_LABELS, /* texts, centred on the points */
    FL_MARK_SURFACE /* a grid, row by row; in a flat panel it is not drawn, and only gives hover values */
} fl_mark;

typedef enum {
    FL_CIRCLE,
    FL_TRIANGLE,
    FL_SQUARE,
    FL_DIAMOND,
    FL_WEDGE,
    FL_CROSS,
    FL_RING,
    FL_SYMBOL_COUNT
} fl_symbol;

/* Sizes are in pixels of a figure at its natural size. */
typedef struct {
    uint32_t colour; /* 0xRRGGBB */
    double transparency;
    double width; /* of lines */
    double size;  /* of symbols */
    fl_symbol symbol;
    bool is_dashed;
    bool is_backdrop; /* context for the other layers: it has no hover values */
} fl_style;

typedef struct fl_layer {
    fl_mark mark;
    const char *name; /* for the legend, which lists each name once; NULL: not listed */
    fl_style style;
    fl_point *points;
    const char **texts; /* NULL, or one for each point: a label, or more to say on hovering */
    size_t count, capacity, text_capacity;
    size_t columns;       /* of a surface */
    const double *shades; /* of a surface, from 0 to 1 along the colour scale; NULL: the style's colour */
    fl_span *frames;      /* the points that each frame shows; NULL: all of them, always */
    fl_span still;        /* read only with `frames`: the points that a picture that does not move shows */
    fl_arena *arena;
    struct fl_layer *next;
} fl_layer;

typedef enum { FL_LINEAR, FL_LOGARITHMIC, FL_WHOLE, FL_DATES, FL_CATEGORIES } fl_axis_scale;

typedef struct {
    const char *title;
    double low, high; /* what lies outside is clipped */
    double unmarked;  /* the share at the low end that has no ticks */
    fl_axis_scale scale;
    const char *const *categories; /* at 0, 1, ... */
    size_t category_count;
} fl_axis;

typedef struct {
    const char *title;
    fl_axis x, y, z;
    bool is_3d;
    bool has_equal_scales;  /* a unit is as long up as across, and the frame takes the shape of the ranges */
    double azimuth;         /* of the viewer, in degrees anticlockwise from the side of low y */
    fl_layer *first, *last; /* drawn in this order */
} fl_panel;

/* Every text in a figure is printable, and is meant literally. */
struct fitline_figure {
    fl_arena arena;
    const char *title;
    const char *caption; /* under the title; NULL for none */
    fl_panel panels[FL_MAX_PANELS];
    size_t panel_count;
    const char *notes[FL_MAX_NOTES];
    size_t note_count;
    size_t frame_count;          /* 0: it does not move */
    const char **frame_captions; /* in place of `caption` */
    fitline_figure_options options;
    fl_layer spare;
};

/* An arrow that is shorter than this share of its panel would be all head, and is not drawn. */
#define FL_SHORTEST_ARROW 0.006

/* In place of a frame's number. */
#define FL_STILL SIZE_MAX

/* The terminal columns that users' text may take. */
enum { FL_NAME_COLUMNS = 40, FL_TITLE_COLUMNS = 400 };

/* Clears `out`, and fails if it or what is to be drawn is NULL. */
fitline_status fl_require_subject(const void *subject, fitline_figure **out, fitline_error *error);
/* Checks the options, which may be NULL, and keeps them in the figure while it is being built. */
fitline_status fl_figure_create(const fitline_figure_options *options, const char *usual_title,
                                fitline_figure **figure, fitline_error *error);
/* finish.c: applies the options that suit any figure. Hands the figure to `out` if `status` is FITLINE_OK and
 * memory lasted, and else destroys it. */
fitline_status fl_figure_finish(fitline_figure *figure, fitline_status status, fitline_figure **out,
                                fitline_error *error);

/* Reads a number with an optional sign. Returns the bytes read, or 0 if `text` does not start with one. */
size_t fl_read_signed(const char *text, double *value);

/* Users' text made printable, and ended with an ellipsis if it is wider than `columns`. Never NULL. */
const char *fl_figure_text(fl_arena *arena, const char *text, size_t columns);
/* The same for a formula or a term, without the backquotes round its odd names. */
const char *fl_term_text(fl_arena *arena, const char *text, size_t columns);
/* For texts whose parts are printable already. Never NULL. */
FL_PRINTF(2) const char *fl_format_in(fl_arena *arena, const char *format, ...);
#define fl_figure_format(figure, ...) fl_format_in(&(figure)->arena, __VA_ARGS__)
const char *fl_grouped_digits(fitline_figure *figure, int64_t count); /* "1,250" */
void fl_figure_note(fitline_figure *figure, const char *note);

/* The titles are users' text; `z_title` makes the panel 3-D. */
fl_panel *fl_add_panel(fitline_figure *figure, const char *title, const char *x_title, const char *y_title,
                       const char *z_title);
fl_layer *fl_add_layer(fitline_figure *figure, fl_panel *panel, fl_mark mark, const char *name,
                       fl_style style);

void fl_add_point(fl_layer *layer, fl_point point);
/* For every point of a layer, or for none. */
void fl_add_text(fl_layer *layer, fl_point point, const char *text);
void fl_add_break(fl_layer *layer);

static inline void fl_add_xy(fl_layer *layer, double x, double y) {
    fl_add_point(layer, (fl_point){.x = x, .y = y});
}

/* Makes `frame`, which may be FL_STILL, show the points from `from` to the last one added so far.
 * The figure's frame count must be set. The layer shows nothing in frames that are not given. */
void fl_show_in_frame(const fitline_figure *figure, fl_layer *layer, size_t frame, size_t from);
fl_span fl_shown_points(const fl_layer *layer, size_t frame);

/* The place, among `count` steps, of the `index`th of `kept`. Early steps move most, so they are kept most.
 */
size_t fl_thinned(size_t index, size_t kept, size_t count);

#endif
