/* The rows on which a cost is measured but not minimised. */
#ifndef FL_ESTIMATORS_DESCENT_VALIDATION_H
#define FL_ESTIMATORS_DESCENT_VALIDATION_H

#include "estimators/descent/regression.h"

/* Fills the regression's validation set as the options ask. Holding rows out changes its
 * rows and their count; the design stays that of all the rows, as it does in cross-validation. */
fitline_status fl_set_validation_aside(fitline_objective *objective, const fitline_cost_options *options,
                                       fitline_error *error);

#endif
