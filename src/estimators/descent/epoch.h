/* Passes of mini-batches over the rows of a cost. See finite_sum.h. */
#ifndef FL_ESTIMATORS_DESCENT_EPOCH_H
#define FL_ESTIMATORS_DESCENT_EPOCH_H

#include "optimize/objectives/finite_sum.h"

/* With `is_standard`, the rule runs on standardised columns and the mean of residual times row, whatever
 * the cost. */
fl_epochs fl_epochs_create(fl_arena *arena, const fitline_objective *objective, const fl_method *method,
                           const fitline_descent_options *options, bool is_standard);
fitline_status fl_run_epoch(fl_epochs *epochs, int threads, double *point, fitline_error *error);
double fl_epoch_work(const fitline_objective *objective, int64_t batch);

#endif
