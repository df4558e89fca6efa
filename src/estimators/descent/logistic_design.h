/* The design of a logistic model, found with no fit, since separated classes have none. */
#ifndef FL_ESTIMATORS_DESCENT_LOGISTIC_DESIGN_H
#define FL_ESTIMATORS_DESCENT_LOGISTIC_DESIGN_H

#include "model/model.h"

/* A model whose coefficients are 0, for the formula, weights and condition of `spec`. Its count of rows is
 * only an upper bound. */
fitline_status fl_logistic_design(fl_spec spec, fitline_data *data, const fitline_run *run,
                                  fitline_model **out, fitline_error *error);

#endif
