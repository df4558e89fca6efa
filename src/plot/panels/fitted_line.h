/* The line or band of a model along its one numeric predictor.
 *
 * No fixed grid suits a model that steps or oscillates. So a line that is not straight goes through the rows'
 * own places, with a fine grid in the gaps between them; points that add nothing are then left out. */
#ifndef FL_PLOT_PANELS_FITTED_LINE_H
#define FL_PLOT_PANELS_FITTED_LINE_H

#include "plot/panels/model_rows.h"

typedef struct {
    const fl_model_rows *rows;
    size_t response;
    fl_row *places; /* in order of x; the number of a row's own place is not 0 */
    fl_prediction *values;
    size_t count;
    double tolerance;  /* how far the line may pass from a place that is left out */
    bool keeps_rows;   /* no row's place is left out */
    fl_extent at_rows; /* of all that has been drawn at the rows' places */
} fl_fitted_line;

/* Chooses the places of a colour, from its first row to its last, or over the range that was chosen. */
fitline_status fl_fitted_line_create(fl_arena *arena, const fitline_figure *figure, const fl_model_rows *rows,
                                     size_t response, size_t colour, bool has_bands, fl_fitted_line *line,
                                     fitline_error *error);

/* Adds the points of the line, or of the interval's band, for the coefficients that the model now has. */
fitline_status fl_fitted_line_draw(fl_fitted_line *line, fitline_interval interval, fl_layer *layer,
                                   fitline_error *error);

#endif
