/* Sources of problems for a formula's design. */
#ifndef FL_ESTIMATORS_PENALTY_FROM_DESIGN_H
#define FL_ESTIMATORS_PENALTY_FROM_DESIGN_H

#include "estimators/penalty/fold_sums.h"
#include "estimators/penalty/sources.h"
#include "formula/design_rows.h"

typedef struct {
    const fl_fold_sums *sums;
    const fl_design *design; /* that of the sums, whose first column is the intercept */
    uint32_t *const *codes;  /* from fl_find_coding */
} fl_design_sums;

fitline_status fl_source_of_design_sums(fl_arena *arena, fl_problem_source outline, const fl_engine *engine,
                                        const fl_design_sums *sums, const fl_problem_source **out,
                                        fitline_error *error);

typedef struct {
    fitline_data *data;
    const fl_design_reading *reading;
    const fl_fold_plan *plan;
    int64_t rows, incomplete; /* in: at most so many rows; out: the counts */
} fl_design_table;

fitline_status fl_source_of_design_rows(fl_arena *arena, fl_problem_source outline, const fl_engine *engine,
                                        fl_design_table *table, const fl_problem_source **out,
                                        fitline_error *error);

#endif
