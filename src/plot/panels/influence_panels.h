/* How the spread of the residuals changes, and which rows sway a fit. */
#ifndef FL_PLOT_PANELS_INFLUENCE_PANELS_H
#define FL_PLOT_PANELS_INFLUENCE_PANELS_H

#include "inference/row_pass.h"
#include "plot/scene/figure.h"

/* The scale-location plot, and residuals against leverage. Makes a pass of its own over the rows. */
fitline_status fl_add_influence_panels(fitline_figure *figure, fl_row_source source, fitline_error *error);

#endif
