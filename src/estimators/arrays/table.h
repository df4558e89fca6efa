/* The caller's arrays as a source of the gather. They are read a block at a time, where they lie if they can
 * be. */
#ifndef FL_ESTIMATORS_ARRAYS_TABLE_H
#define FL_ESTIMATORS_ARRAYS_TABLE_H

#include "estimators/arrays/job.h"
#include "moments/gather.h"

/* Its variables are the columns of x and then those of y. It must not move. */
typedef struct {
    fitline_data data;
    const fl_job *job;
    fitline_rows rows;
    size_t task_rows;
} fl_array_table;

/* For rounded sums it measures only the first rows. Any value that is out of range, or not
 * finite, then shows in the sums. */
fl_gather_source fl_array_table_open(fl_array_table *table, const fl_job *job, fitline_rows rows);

#endif
