/* The coefficient plot: a row for each term, with each model's estimate and interval. */
#ifndef FL_PLOT_PANELS_COEFFICIENT_PANEL_H
#define FL_PLOT_PANELS_COEFFICIENT_PANEL_H

#include "plot/scene/figure.h"

/* The intercept would dwarf the rest, so it is shown only if it is kept by name, or is all there is. */
fitline_status fl_add_coefficient_panel(fitline_figure *figure, const fitline_model *const *models,
                                        size_t count, const fitline_table_options *terms,
                                        fitline_error *error);

#endif
