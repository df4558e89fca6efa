/* Makes rounded sums fit for the exact solver, at a cost for each row that is linear in the columns. */
#ifndef FL_MOMENTS_REFINE_H
#define FL_MOMENTS_REFINE_H

#include "moments/moments.h"

/* Marks the sums as exact if it succeeds. If too many columns cancel, it leaves them as they are. */
fitline_status fl_refine_sums(fl_bound_moments *moments, fitline_data *data, const fitline_run *run,
                              fitline_error *error);

#endif
