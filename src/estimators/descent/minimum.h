/* The exact minimum of a cost that least squares does not give, from the estimator that has the same aim. */
#ifndef FL_ESTIMATORS_DESCENT_MINIMUM_H
#define FL_ESTIMATORS_DESCENT_MINIMUM_H

#include "estimators/descent/regression.h"

/* Roughly the nanoseconds that the next function takes. */
double fl_minimum_work(const fitline_objective *objective);

/* Fills the regression's `minimum`, once. It stays NULL if no estimator has the cost as its aim, or if the
 * solver stops short. */
fitline_status fl_find_minimum(fitline_objective *objective, fitline_error *error);

#endif
