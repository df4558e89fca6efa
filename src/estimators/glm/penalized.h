/* The ridge, lasso and elastic net of a generalised linear model: its path, and its cross-validation. */
#ifndef FL_ESTIMATORS_GLM_PENALIZED_H
#define FL_ESTIMATORS_GLM_PENALIZED_H

#include "estimators/glm/from_design.h"

/* Fills a model that a source has sized. */
fitline_status fl_fit_penalized_source(fl_arena *scratch, const fl_fit_request *request,
                                       fl_design_source *source, fitline_model *model, fitline_error *error);

#endif
