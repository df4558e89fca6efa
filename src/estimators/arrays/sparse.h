/* What a job does with a sparse X before and after it solves. */
#ifndef FL_ESTIMATORS_ARRAYS_SPARSE_H
#define FL_ESTIMATORS_ARRAYS_SPARSE_H

#include "estimators/arrays/job.h"

/* The job's data and options, less the columns that have no entry. It must not move. */
typedef struct {
    fl_arena arena;
    fitline_linear_data data;
    fitline_linear_options options;
    const size_t *kept; /* NULL if all are */
    size_t columns;     /* of the caller's */
} fl_sparse_job;

/* Checks X, points the job at `sparse`, and chooses between moments and iteration. */
fitline_status fl_sparse_job_begin(fl_job *job, fl_sparse_job *sparse, fitline_error *error);
/* Gives the result a coefficient for each of the caller's columns. */
fitline_status fl_sparse_job_end(fl_job *job, const fl_sparse_job *sparse, fitline_error *error);

#endif
