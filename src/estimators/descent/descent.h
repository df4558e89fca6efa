/* Models that were trained by steps. */
#ifndef FL_ESTIMATORS_DESCENT_DESCENT_H
#define FL_ESTIMATORS_DESCENT_DESCENT_H

#include "model/estimator.h"

extern const fl_estimator fl_descent, fl_logistic_descent;

#endif
