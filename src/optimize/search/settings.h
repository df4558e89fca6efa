/* From a caller's options to a plan that a search can trust. */
#ifndef FL_OPTIMIZE_SEARCH_SETTINGS_H
#define FL_OPTIMIZE_SEARCH_SETTINGS_H

#include "optimize/search/search.h"

/* Checks `options`, which may be NULL, and loads whatever of the objective the plan will need. */
fitline_status fl_make_plan(fitline_objective *objective, const fitline_descent_options *options,
                            fl_plan *plan, fitline_error *error);

#endif
