/* The row reducer: a parallel pass over a matrix's rows, a block at a time, that adds up sums in a fixed
 * order. */
#ifndef FL_LINALG_SWEEP_H
#define FL_LINALG_SWEEP_H

#include "linalg/matrix.h"

enum { FL_SWEEP_ROWS = FL_SUM_ROWS, FL_SWEEP_PEAKS = 2, FL_SWEEP_TOTALS = 4 };

/* What a pass adds up. All start at 0. */
typedef struct {
    double peaks[FL_SWEEP_PEAKS]; /* the largest is kept */
    double totals[FL_SWEEP_TOTALS];
    double *vector;     /* one for each term, and then for each level */
    fl_dd_array gram;   /* its upper triangle, if the pass asks for it */
    double *level_gram; /* with it: each level's products with the terms, and then with itself */
    bool has_low_words;
} fl_sweep_sums;

typedef struct fl_sweep fl_sweep;

typedef struct {
    const fl_sweep *sweep;
    size_t first, count;
    size_t padded; /* `count`, rounded up to whole vectors */
    fl_sweep_sums *sums;
    double *scratch; /* the columns of FL_SWEEP_ROWS that the sweep was created with */
    /* For the Gram matrix. */
    double *weighted, *norms;
    const double **weighted_columns, **columns, **low_words;
} fl_sweep_block;

typedef void fl_sweep_work(const void *context, const fl_sweep_block *block);

struct fl_sweep {
    const fl_engine *engine;
    const fl_matrix *matrix; /* may be changed for one of no more rows; only the work reads its cells */
    size_t terms, levels, stride;
    fl_sweep_sums sums; /* the result */
    size_t workers, task_rows;
    fl_sweep_block *blocks;
    fl_sweep_sums *slots;
    /* Of the pass in hand. */
    fl_sweep_work *work;
    const void *context;
    bool has_gram;
};

/* Tasks come in fours, so that threads end together, and are long enough to pay for their commits. */
size_t fl_rows_per_task(size_t rows, size_t columns);

fitline_status fl_sweep_create(fl_arena *arena, const fl_engine *engine, const fl_matrix *matrix,
                               size_t terms, size_t scratch_columns, fl_sweep *sweep, fitline_error *error);
fitline_status fl_sweep_run(fl_sweep *sweep, fl_sweep_work *work, const void *context, bool has_gram,
                            fitline_error *error);

/* Many columns spread over the cache if they lie this far apart. So many of them take fl_sweep_room of the
 * scratch's columns. */
enum { FL_SWEEP_STRIDE = FL_SWEEP_ROWS + FL_MAX_LANES };

static inline size_t fl_sweep_room(size_t columns) {
    return columns * FL_SWEEP_STRIDE / FL_SWEEP_ROWS + 1;
}

static inline double *fl_sweep_column(const fl_sweep_block *block, size_t column) {
    return fl_matrix_column(block->sweep->matrix, column) + block->first;
}

static inline double *fl_sweep_scratch(const fl_sweep_block *block, size_t column) {
    return block->scratch + column * FL_SWEEP_ROWS;
}

/* These three take the matrix's first `terms` columns, and then its levels, as X. */

/* out -= X point */
void fl_sweep_subtract_fit(const fl_sweep_block *block, const double *point, double *out);
/* vector += X' values */
void fl_sweep_add_gradient(const fl_sweep_block *block, const double *values);
/* gram += X' diag(weights) X. The weights may be NULL, and are read to `padded`. */
void fl_sweep_add_gram(const fl_sweep_block *block, const double *weights);

/* gram += C'C, where the work has pointed the block's `columns`, and its `low_words` or none of them, at
 * `terms` columns that are padded with zeros. */
void fl_sweep_add_products(const fl_sweep_block *block, bool is_exact);
/* gram += C'C exactly, where C is the `terms` columns of scratch from `first`, padded with zeros. */
void fl_sweep_add_exact_gram(const fl_sweep_block *block, size_t first);

#endif
