/* The estimators. A new one is a folder beside this file, and a row in table.c. */
#ifndef FL_ESTIMATORS_TABLE_H
#define FL_ESTIMATORS_TABLE_H

#include "model/estimator.h"

/* A NULL name is that of least squares. NULL if there is no such estimator. */
const fl_estimator *fl_find_estimator(const char *name);

/* The one that the options name, or that their family needs; NULL if there is none. */
const fl_estimator *fl_choose_estimator(const fitline_method_options *options);

#endif
