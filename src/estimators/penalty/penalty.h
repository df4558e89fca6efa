/* Ridge, lasso and elastic net. */
#ifndef FL_ESTIMATORS_PENALTY_PENALTY_H
#define FL_ESTIMATORS_PENALTY_PENALTY_H

#include "model/estimator.h"

extern const fl_estimator fl_ridge, fl_lasso, fl_elastic_net;

/* The one of them that has this name, which may be NULL; else NULL. */
const fl_estimator *fl_find_penalty(const char *name);

#endif
