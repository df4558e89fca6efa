/* The least-squares solution, from moments. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_SOLVE_H
#define FL_ESTIMATORS_LEAST_SQUARES_SOLVE_H

#include "model/solution.h"
#include "moments/working.h"

/* Refuses sums of no rows. The first warning may say why there are none. */
fitline_status fl_require_rows(const fl_sums *sums, const fl_warnings *warnings, fitline_error *error);

fitline_status fl_solve(fl_arena *arena, const fl_sums *sums, fl_factor_form form, const fitline_run *run,
                        fl_solution *solution, fl_warnings *warnings, fitline_error *error);

typedef struct {
    const fl_schema *schema;
    size_t count;
    fl_design design; /* a result: of all the terms */
} fl_leading_terms;

/* The same from the sums of a schema's first terms. The later columns are the solution's surplus, whose
 * combinations are left to be found. */
fitline_status fl_solve_leading(fl_arena *arena, const fl_sums *sums, fl_leading_terms *leading,
                                const fitline_run *run, fl_solution *solution, fl_warnings *warnings,
                                fitline_error *error);

/* Takes what absorbed effects explain out of the upper triangle of the working columns' products, but for the
 * intercept's row. `spreads` are those columns' norms about their means, and `norms` the design columns'. */
typedef struct {
    void *context;
    fitline_status (*subtract)(void *context, const fl_working *working, const double *spreads,
                               const double *norms, fl_dd_array gram, size_t stride, fitline_error *error);
} fl_absorbing;

/* The same with those effects. `absorbing` may be NULL. */
fitline_status fl_solve_within(fl_arena *arena, const fl_sums *sums, const fl_absorbing *absorbing,
                               const fitline_run *run, fl_solution *solution, fl_warnings *warnings,
                               fitline_error *error);

#endif
