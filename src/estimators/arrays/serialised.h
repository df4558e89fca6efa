/* Centred moments as bytes that the caller keeps between calls. */
#ifndef FL_ESTIMATORS_ARRAYS_SERIALISED_H
#define FL_ESTIMATORS_ARRAYS_SERIALISED_H

#include "estimators/arrays/job.h"

typedef struct {
    fl_centred centred;
    size_t size; /* the columns that follow the constant and are no targets */
    bool has_intercept;
    /* It cannot be added to, as it lacks some targets, or its columns are the rows of wide data. */
    bool is_closed;
} fl_array_moments;

/* Into the job's result. */
fitline_status fl_serialise(const fl_job *job, const fl_array_moments *moments, fitline_error *error);
fitline_status fl_deserialise(fl_arena *arena, const void *bytes, size_t size, fl_array_moments *moments,
                              fitline_error *error);

#endif
