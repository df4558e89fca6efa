/* The exact minimum of the absolute error, against which a descent on it is judged. */
#ifndef FL_ESTIMATORS_DESCENT_LEAST_ABSOLUTE_H
#define FL_ESTIMATORS_DESCENT_LEAST_ABSOLUTE_H

#include "estimators/descent/regression.h"

/* Roughly the nanoseconds that the next function takes. */
double fl_least_absolute_work(const fitline_objective *objective);

/* Fills the regression's `least_absolute`, once. It stays NULL if the solver stops short. */
fitline_status fl_find_least_absolute(fitline_objective *objective, fitline_error *error);

#endif
