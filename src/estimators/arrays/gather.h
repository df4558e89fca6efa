/* From arrays to clouds. */
#ifndef FL_ESTIMATORS_ARRAYS_GATHER_H
#define FL_ESTIMATORS_ARRAYS_GATHER_H

#include "estimators/arrays/splits.h"

/* The cloud of all rows, and those of the splits. Its sums also tell whether every value is finite. */
fitline_status fl_gather_clouds(fl_job *job, const fl_splits *splits, fl_clouds *clouds,
                                fitline_error *error);

/* Whether a sum of squares has neither overflowed, nor come so near to underflow as to lose digits. */
static inline bool fl_is_in_range(double squares) {
    return squares > 0x1p-800 && squares < 0x1p800;
}

#endif
