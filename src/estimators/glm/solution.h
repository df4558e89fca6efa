/* From the maximum of a likelihood to a model's solution, in the units of the user's data. */
#ifndef FL_ESTIMATORS_GLM_SOLUTION_H
#define FL_ESTIMATORS_GLM_SOLUTION_H

#include "estimators/glm/maximum.h"
#include "model/model.h"

/* Fills a sized model with the estimates, their covariance and the warnings about them. */
fitline_status fl_keep_maximum(const fl_maximum *maximum, fitline_model *model, fitline_error *error);

/* Records the counts, the deviance and the likelihood from a pass that gave the statistics. The null deviance
 * takes more passes if there is an offset or no intercept. */
fitline_status fl_keep_statistics(const fl_likelihood *likelihood, const fl_glm_sums *sums,
                                  fitline_model *model, fitline_error *error);

#endif
