/* The gather: the one pass that turns rows into sums, for all of them and for each fold. */
#ifndef FL_MOMENTS_GATHER_H
#define FL_MOMENTS_GATHER_H

#include "moments/folds.h"
#include "moments/reweighting.h"
#include "moments/sums.h"

/* Where rows come from. */
typedef struct {
    fitline_data *data;
    fl_pass pass;     /* but for its consumer */
    bool is_one_task; /* which is never tried twice */
    const void *context;
    /* Optional; called for each thread. */
    void *(*create_reader)(const void *context, fl_arena *arena, size_t block_rows);
    fitline_status (*read)(void *reader, const fl_block *block, const fl_rows **rows, fitline_error *error);
} fl_gather_source;

/* The rows of a formula. The reading must outlive the source. */
fl_gather_source fl_gather_source_of(const fl_reading *reading, fitline_data *data, const fitline_run *run);

typedef struct {
    fl_sums *sums; /* none is empty, and all have the origin of the total */
    size_t count;
} fl_fold_sums;

typedef struct {
    fl_gather_source source;           /* its pass says afterwards whether a column was retyped */
    const fl_fold_plan *plan;          /* may be NULL */
    const fl_reweighting *reweighting; /* may be NULL; if not, the basis must be for working weights */
    /* In: empty, with the basis, the precision, and an origin to start from or none. */
    fl_sums *total;
    fl_fold_sums folds; /* a result, in the arena of the total */
} fl_gather;

/* It may be run again once the total has been reset, as for each step of an iteration. */
fitline_status fl_gather_run(fl_gather *gather, fitline_error *error);

#endif
