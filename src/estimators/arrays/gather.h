/* The centred moments of the arrays. */
#ifndef FL_ESTIMATORS_ARRAYS_GATHER_H
#define FL_ESTIMATORS_ARRAYS_GATHER_H

#include "estimators/arrays/splits.h"

/* Of all rows, with the earlier moments of a partial fit, and of the splits. If rounded sums have left the
 * range of doubles, it gives none and asks for exact ones. */
fitline_status fl_gather_arrays(fl_job *job, const fl_splits *splits, fl_split_moments *out,
                                fitline_error *error);

#endif
