/* Generalised linear models: logistic, Poisson, gamma and multinomial regression. */
#ifndef FL_ESTIMATORS_GLM_GLM_H
#define FL_ESTIMATORS_GLM_GLM_H

#include "estimators/glm/from_design.h"

extern const fl_estimator fl_glm, fl_penalized_glm;

/* Fills a model that a source has sized, by either of those. */
fitline_status fl_fit_glm_source(fl_arena *scratch, const fl_fit_request *request, fl_design_source *source,
                                 fitline_model *model, fitline_error *error);

#endif
