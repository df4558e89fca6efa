/* Ordinary and weighted least squares. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_LEAST_SQUARES_H
#define FL_ESTIMATORS_LEAST_SQUARES_LEAST_SQUARES_H

#include "model/estimator.h"

extern const fl_estimator fl_least_squares;
/* What least squares becomes for a formula with instruments. */
extern const fl_estimator fl_two_stage;

#endif
