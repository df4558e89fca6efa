/* Partial effects: the mean prediction as one regressor changes, while each row keeps its other values. */
#ifndef FL_PLOT_PANELS_PARTIAL_PANELS_H
#define FL_PLOT_PANELS_PARTIAL_PANELS_H

#include "inference/row_pass.h"
#include "plot/panels/model_rows.h"

/* Whether the rows have no picture of their own against the predictors, and partial effects are quick to
 * find. */
bool fl_suits_partial_panels(const fl_model_rows *rows);

/* Adds a panel for each of the first regressors, up to `most`. Reads the data twice. */
fitline_status fl_add_partial_panels(fitline_figure *figure, fl_row_source source, size_t most,
                                     fitline_error *error);

#endif
