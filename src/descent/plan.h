/* From a caller's options to a plan that a search can trust. */
#ifndef FL_PLAN_H
#define FL_PLAN_H

#include "descent/search.h"

/* Checks `options`, which may be NULL, and loads whatever of the objective the plan will need. */
fitline_status fl_make_plan(fitline_objective *objective, const fitline_descent_options *options,
                            fl_plan *plan, fitline_error *error);

#endif
