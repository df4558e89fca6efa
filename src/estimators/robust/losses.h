/* Absolute, quantile and Huber loss. */
#ifndef FL_ESTIMATORS_ROBUST_LOSSES_H
#define FL_ESTIMATORS_ROBUST_LOSSES_H

#include "model/estimator.h"

extern const fl_estimator fl_absolute, fl_quantile, fl_huber;

fitline_status fl_check_tau(double tau, fitline_error *error);

#endif
