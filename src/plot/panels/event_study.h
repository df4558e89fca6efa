/* The terms of i(period, treat), drawn as an event study: each estimate and its interval by period. */
#ifndef FL_PLOT_PANELS_EVENT_STUDY_H
#define FL_PLOT_PANELS_EVENT_STUDY_H

#include "model/model.h"
#include "plot/scene/figure.h"

/* Adds a panel for each such term and response, while there is room; none if the model has no such term. */
fitline_status fl_add_event_studies(fitline_figure *figure, const fitline_model *model, fitline_error *error);

#endif
