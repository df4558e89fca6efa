/* The panels of a fit by group. */
#ifndef FL_PLOT_PANELS_GROUP_PANELS_H
#define FL_PLOT_PANELS_GROUP_PANELS_H

#include "plot/scene/figure.h"

/* Adds to an empty figure a panel for each response, with each group's rows and line in its own colour. */
fitline_status fl_add_group_panels(fitline_figure *figure, const fitline_groups *groups, fitline_data *data,
                                   fitline_error *error);

#endif
