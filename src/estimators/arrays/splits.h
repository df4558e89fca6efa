/* The rows to train on and to test, for each fold. */
#ifndef FL_ESTIMATORS_ARRAYS_SPLITS_H
#define FL_ESTIMATORS_ARRAYS_SPLITS_H

#include "estimators/arrays/job.h"

typedef struct {
    fitline_split *list;
    size_t count;
    bool is_partition; /* every row is tested just once */
} fl_splits;

/* Checks the options' splits, and restates each in the form that is quickest to read. */
fitline_status fl_splits_create(fl_job *job, fl_splits *splits, fitline_error *error);

#endif
