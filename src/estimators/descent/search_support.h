/* What a regression offers a search beyond its value and gradient. */
#ifndef FL_ESTIMATORS_DESCENT_SEARCH_SUPPORT_H
#define FL_ESTIMATORS_DESCENT_SEARCH_SUPPORT_H

#include "optimize/objectives/finite_sum.h"

extern const fl_finite_sum fl_regression_finite_sum;

#endif
