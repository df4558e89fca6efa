/* The two sources of problems. Each lives in `arena`, and `outline` gives its options and size. */
#ifndef FL_SOURCES_H
#define FL_SOURCES_H

#include "formula/design_rows.h"
#include "penalty/fold_sums.h"
#include "penalty/problem.h"

/* `design` is that of the sums, whose first column is the intercept; `codes` are from fl_find_coding. */
fitline_status fl_source_of_moments(fl_arena *arena, fl_problem_source outline, const fl_fold_sums *sums,
                                    const fl_design *design, uint32_t *const *codes,
                                    const fl_problem_source **out, fitline_error *error);

typedef struct {
    fitline_data *data;
    const fl_design_reading *reading;
    const fl_fold_plan *plan;
    int64_t rows, incomplete; /* in: at most so many rows; out: the counts */
} fl_wide_rows;

fitline_status fl_source_of_rows(fl_arena *arena, fl_problem_source outline, const fl_engine *engine,
                                 fl_wide_rows *rows, const fl_problem_source **out, fitline_error *error);

#endif
