/* Working weights and a working response, as in a step of iteratively reweighted least squares. */
#ifndef FL_MOMENTS_REWEIGHTING_H
#define FL_MOMENTS_REWEIGHTING_H

#include "formula/rows.h"

/* For one block. The arrays have room for its rows, rounded up to whole vectors. */
typedef struct {
    double *weights;  /* finite, and 0 or more; they replace the rows' own, so they must allow for those */
    double *response; /* finite */
    double objective; /* the block's part of a sum that the gather adds up too, such as the deviance */
} fl_working_values;

typedef struct {
    const void *context;
    size_t response; /* the variable that the working response stands in for */
    /* Optional; called for each thread. A failure is recorded in the arena. */
    void *(*create_scratch)(const void *context, fl_arena *arena, size_t block_rows);
    /* Runs on many threads at once, and may see a block twice. */
    fitline_status (*compute)(const void *context, void *scratch, const fl_rows *rows, fl_working_values *out,
                              fitline_error *error);
} fl_reweighting;

/* One thread's scratch space. */
typedef struct fl_reweighter fl_reweighter;

/* A failure is recorded in the arena. */
fl_reweighter *fl_reweighter_create(fl_arena *arena, const fl_reweighting *reweighting,
                                    const fl_kernels *kernels, size_t variable_count, size_t block_rows);

/* Exchanges `*rows` for working rows, which last until the next call, and adds their part to `objective`. */
fitline_status fl_reweight(fl_reweighter *reweighter, const fl_rows **rows, fl_dd *objective,
                           fitline_error *error);

#endif
