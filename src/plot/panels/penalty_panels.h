/* The panels of a penalised fit. */
#ifndef FL_PLOT_PANELS_PENALTY_PANELS_H
#define FL_PLOT_PANELS_PENALTY_PANELS_H

#include "model/model.h"
#include "plot/scene/figure.h"

/* Adds the coefficients along the path and the cross-validated error, if the model has them. */
void fl_add_penalty_panels(fitline_figure *figure, const fitline_model *model, size_t response);

#endif
