/* One task's sums for each fold. A fold's rows wait in a bin until they are enough for the kernels to run at
 * speed. */
#ifndef FL_MOMENTS_FOLD_BINS_H
#define FL_MOMENTS_FOLD_BINS_H

#include "moments/accumulate.h"
#include "moments/folds.h"

enum { FL_BIN_ROWS = 128 };

typedef struct {
    fl_sums sums;
    fl_rows waiting;
    double *numbers; /* a column for each variable, and one for the weights */
    uint32_t *codes;
} fl_bin;

typedef struct {
    fl_arena *arena;
    const fl_fold_plan *plan;
    const fl_sums *start; /* empty, with the origin that every bin starts from */
    fl_fold_assignment assignment;
    fl_fold_keys known;
    fl_bin *bins[FL_MAX_FOLDS]; /* for each known key */
    double *largest;
    int64_t incomplete;
    fl_dd objective;
} fl_fold_bins;

/* A failure is recorded in the arena. */
fl_fold_bins *fl_fold_bins_create(fl_arena *arena, const fl_fold_plan *plan, const fl_sums *start);
void fl_fold_bins_reset(fl_fold_bins *bins);
fitline_status fl_fold_bins_add(fl_fold_bins *bins, fl_accumulator *accumulator, const fl_rows *rows,
                                fitline_error *error);

/* Adds the rows that wait to the bin's sums. */
fitline_status fl_bin_flush(fl_bin *bin, fl_accumulator *accumulator, fl_prefetch *prefetch,
                            fitline_error *error);

#endif
