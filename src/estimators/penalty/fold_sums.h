/* The moments of every fold, from one pass. */
#ifndef FL_ESTIMATORS_PENALTY_FOLD_SUMS_H
#define FL_ESTIMATORS_PENALTY_FOLD_SUMS_H

#include "estimators/penalty/folds.h"
#include "moments/sums.h"

/* It must not move. All the sums end with one origin. */
typedef struct {
    fl_basis basis;
    fl_sums total;
    fl_sums *folds; /* none is empty */
    size_t fold_count;
    bool was_retyped; /* as in fl_pass */
} fl_fold_sums;

typedef struct {
    const fl_reading *reading;
    const fl_schema *summed; /* the reading's schema, but with the terms whose sums are wanted */
    const fl_fold_plan *plan;
    bool may_round;
    const fitline_run *run;
    fl_warnings *warnings;
} fl_fold_request;

fitline_status fl_fold_sums_gather(fl_arena *arena, fitline_data *data, const fl_fold_request *request,
                                   fl_fold_sums *out, fitline_error *error);

#endif
