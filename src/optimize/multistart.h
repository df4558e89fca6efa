/* Searches from many starts, and the distinct minima that they find. */
#ifndef FL_OPTIMIZE_MULTISTART_H
#define FL_OPTIMIZE_MULTISTART_H

#include "optimize/result.h"
#include "optimize/search/search.h"

/* Lists the minima in the result, and writes to `best_start` the start whose search ended best. */
fitline_status fl_multistart(fitline_descent *result, const fl_search_settings *settings, double *best_start,
                             fitline_error *error);

#endif
