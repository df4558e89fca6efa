/* Sources of problems for a formula's design: its moments or, with more columns than rows, its rows. */
#ifndef FL_ESTIMATORS_PENALTY_FROM_DESIGN_H
#define FL_ESTIMATORS_PENALTY_FROM_DESIGN_H

#include "estimators/penalty/sources.h"
#include "model/model.h"
#include "moments/moments.h"

/* It must not move. */
typedef struct {
    fl_arena *arena;
    const fl_engine *engine;
    bool is_standardized;
    fitline_model *model; /* gets the counts of rows, the coding and the warnings */
    /* Results. */
    fl_design design;
    const fl_problem_source *source;
} fl_design_problems;

/* The moments must outlive the problems. */
fitline_status fl_problems_of_moments(fl_design_problems *problems, const fl_bound_moments *moments,
                                      fitline_error *error);
fitline_status fl_problems_of_table(fl_design_problems *problems, fl_moments_request request,
                                    fitline_error *error);

#endif
