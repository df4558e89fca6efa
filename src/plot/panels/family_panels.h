/* The panels that check a generalised linear model, from the means of its rows in narrow bins. */
#ifndef FL_PLOT_PANELS_FAMILY_PANELS_H
#define FL_PLOT_PANELS_FAMILY_PANELS_H

#include "inference/row_pass.h"
#include "plot/scene/figure.h"

/* Adds the calibration and, for classes, the ROC curve; for any other response, its binned residuals. */
fitline_status fl_add_family_panels(fitline_figure *figure, fl_row_source source, fitline_error *error);

#endif
