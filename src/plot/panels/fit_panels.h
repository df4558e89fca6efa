/* The panels of a fitted model. */
#ifndef FL_PLOT_PANELS_FIT_PANELS_H
#define FL_PLOT_PANELS_FIT_PANELS_H

#include "plot/panels/model_rows.h"

/* The rows with the line, the level means or the plane; else observed against fitted. Adds one panel, or over
 * a plane two if `has_room` is set. */
fitline_status fl_add_fit_panels(fitline_figure *figure, const fl_model_rows *rows, size_t response,
                                 bool has_room, fitline_error *error);

/* Residuals against fitted values, and their normal Q-Q plot. */
void fl_add_residual_panels(fitline_figure *figure, const fl_model_rows *rows, size_t response);

/* Labels the few rows whose FL_ROW_RESIDUAL is largest, where they lie in the plane. */
void fl_name_largest(fitline_figure *figure, fl_panel *panel, const fl_sample *sample, fl_plane plane);

#endif
