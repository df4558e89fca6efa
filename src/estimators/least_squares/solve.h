/* The least-squares solution, from moments. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_SOLVE_H
#define FL_ESTIMATORS_LEAST_SQUARES_SOLVE_H

#include "model/solution.h"
#include "moments/sums.h"

/* Refuses sums of no rows. The first warning may say why there are none. */
fitline_status fl_require_rows(const fl_sums *sums, const fl_warnings *warnings, fitline_error *error);

fitline_status fl_solve(fl_arena *arena, const fl_sums *sums, const fitline_run *run, fl_solution *solution,
                        fl_warnings *warnings, fitline_error *error);

#endif
