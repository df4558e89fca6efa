/* Rows as figures see them: a response against up to two predictors, coloured by level. */
#ifndef FL_PLOT_PANELS_SCATTER_H
#define FL_PLOT_PANELS_SCATTER_H

#include "plot/scene/sample.h"

enum { FL_MAX_COLOURS = 30 };

typedef enum {
    FL_ALONG_NUMBER,   /* one numeric predictor */
    FL_ALONG_CATEGORY, /* none; FL_ROW_X is the level of a factor, or 0 if there is no factor either */
    FL_OVER_PLANE,     /* two */
    FL_ALONG_FITTED    /* more, or too many levels: the response against its fitted value */
} fl_arrangement;

/* A row's group is its colour plus, along a category, its level times the number of colours. */
typedef struct {
    fl_arrangement arrangement;
    const char *response;
    fl_axis axes[2]; /* of the predictors: users' titles, scales and levels, but no range */
    size_t colour_count;
    const char *colour_names[FL_MAX_COLOURS]; /* users' text; NULL if there is one colour */
    fl_sample sample;
} fl_scatter;

/* Whether the response goes up, and one predictor across. */
static inline bool fl_is_flat(const fl_scatter *scatter) {
    return scatter->arrangement == FL_ALONG_NUMBER || scatter->arrangement == FL_ALONG_CATEGORY;
}

static inline bool fl_has_rows(const fl_scatter *scatter, size_t group) {
    return scatter->sample.group_x[group].low <= scatter->sample.group_x[group].high;
}

/* The planes in which a figure may draw the rows. A fit also has that of its residuals, where a row that is
 * near a steep line can still stand out. */
fl_sample_plan fl_scatter_plan(const fl_scatter *scatter, const fitline_figure *figure, bool is_fitted,
                               double residual_scale);

/* Gives an axis the scale of another, whose categories are users' text. */
void fl_copy_scale(fitline_figure *figure, fl_axis *axis, const fl_axis *from);

/* An empty panel with the scatter's own axes; 3-D over a plane. */
fl_panel *fl_add_scatter_panel(fitline_figure *figure, const fl_scatter *scatter, const char *title);

/* The colour, the symbol and the legend's name of a level. */
fl_style fl_level_style(const fl_scatter *scatter, size_t colour);
const char *fl_level_name(fitline_figure *figure, const fl_scatter *scatter, size_t colour);

/* From -0.5 to 0.5, evenly spread over any run of indexes. */
double fl_jitter(int64_t index);

/* An end of the dash across a group's rows: `side` is -1 or 1. */
double fl_category_edge(const fl_scatter *scatter, size_t group, int side);

typedef enum { FL_OWN_VIEW, FL_FITTED_VIEW, FL_RESIDUAL_VIEW } fl_row_view_kind;

/* Adds a layer of rows for each colour, and a note if they are only a sample. */
void fl_add_rows(fitline_figure *figure, fl_panel *panel, const fl_scatter *scatter, fl_row_view_kind view);

/* Whether the rows lie over a plane, in one colour, and each response is 0 or 1. */
bool fl_has_classes(const fl_scatter *scatter);
/* A flat panel of such rows, with a colour for each class. */
fl_panel *fl_add_class_panel(fitline_figure *figure, const fl_scatter *scatter, const char *title);

/* Frames the points of the panel, but for the ranges that the figure's options give. */
void fl_frame_as_chosen(const fitline_figure *figure, fl_panel *panel);
/* A framed panel of the rows, with nothing fitted to them. */
void fl_add_rows_panel(fitline_figure *figure, const fl_scatter *scatter);

#endif
