/* Least squares that is not linear in its parameters. */
#ifndef FL_ESTIMATORS_CURVE_CURVE_H
#define FL_ESTIMATORS_CURVE_CURVE_H

#include "model/estimator.h"

extern const fl_estimator fl_curve;

#endif
