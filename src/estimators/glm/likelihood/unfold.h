/* From the sums of a pass to the information as a matrix. */
#ifndef FL_ESTIMATORS_GLM_LIKELIHOOD_UNFOLD_H
#define FL_ESTIMATORS_GLM_LIKELIHOOD_UNFOLD_H

#include "estimators/glm/likelihood/likelihood.h"
#include "linalg/arrowhead.h"

/* Writes the upper triangle of a matrix of zeros, with the predictors one after another. Only a likelihood
 * that has a block may give a layout. */
void fl_unfold_information(const fl_likelihood *likelihood, fl_dd_array information,
                           const fl_arrowhead *layout, fl_dd_array matrix, size_t stride);

/* Whether a column of the block, counted from its first, has no information. */
bool fl_is_empty_level(const fl_likelihood *likelihood, fl_dd_array information, size_t level);

#endif
