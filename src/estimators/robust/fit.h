/* From data to a model under a robust loss, by way of the least-squares fit. */
#ifndef FL_ESTIMATORS_ROBUST_FIT_H
#define FL_ESTIMATORS_ROBUST_FIT_H

#include "model/estimator.h"

typedef enum { FL_ABSOLUTE_LOSS, FL_QUANTILE_LOSS, FL_HUBER_LOSS } fl_loss;

fitline_status fl_fit_loss(const fl_fit_request *request, fl_loss loss, fitline_model **out,
                           fitline_error *error);

#endif
