/* A cloud as bytes that the caller keeps between calls. */
#ifndef FL_ESTIMATORS_ARRAYS_KEPT_H
#define FL_ESTIMATORS_ARRAYS_KEPT_H

#include "estimators/arrays/job.h"

typedef struct {
    fl_cloud cloud;
    size_t size; /* the columns that follow the intercept's and are no targets */
    bool is_centred;
    bool is_closed; /* it cannot be added to, as it lacks some targets, or its columns are the rows of wide
                       data */
} fl_kept;

/* Into the job's result. */
fitline_status fl_keep(const fl_job *job, const fl_kept *kept, fitline_error *error);
fitline_status fl_recall(fl_arena *arena, const void *bytes, size_t size, fl_kept *kept,
                         fitline_error *error);

/* Adds the moments in the job's options. */
fitline_status fl_add_earlier(fl_job *job, fl_cloud *cloud, fitline_error *error);

#endif
