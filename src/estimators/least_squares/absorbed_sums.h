/* The weighted sums of the design's columns and of the responses in each absorbed level, in double-double. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_ABSORBED_SUMS_H
#define FL_ESTIMATORS_LEAST_SQUARES_ABSORBED_SUMS_H

#include "inference/level_sums.h"
#include "inference/row_pass.h"

/* It must not move. */
typedef struct {
    fl_row_pass pass;
    /* A level has `stride` hi words, then as many lo words: the responses, the design's columns, and a place
     * for the entries that a baseline makes zero. */
    fl_level_sums by_level;
    size_t stride, responses, columns;
    int weight_exponent; /* even; weights are scaled to sum to about 1, so that no sum overflows */
    const double **hi, **lo;
} fl_absorbed_sums;

fitline_status fl_sum_absorbed_levels(fl_arena *arena, fl_row_source source, fl_absorbed_sums *sums,
                                      fitline_error *error);

/* Levels are in order of first appearance. The responses count as columns after the design's. */
fl_dd fl_absorbed_sum(const fl_absorbed_sums *sums, size_t level, size_t column);

#endif
