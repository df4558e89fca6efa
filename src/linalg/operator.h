/* The caller's matrix as a linear operator, for solvers that need only its products. One pass multiplies by
 * X, lets the caller work on the result a block of rows at a time, and multiplies by X', while the block is
 * still in the cache. */
#ifndef FL_LINALG_OPERATOR_H
#define FL_LINALG_OPERATOR_H

#include "linalg/array.h"

enum { FL_OPERATOR_ROWS = 256, FL_OPERATOR_STRIDE = FL_OPERATOR_ROWS + FL_MAX_LANES, FL_OPERATOR_TOTALS = 4 };

typedef struct {
    size_t first, count;
    double *values;  /* a column for each vector, FL_OPERATOR_STRIDE apart */
    double *scratch; /* as many again */
    double *totals;  /* to add to */
} fl_operator_block;

/* A vector has a value for each column of X, and then one for a column of ones. */
typedef struct {
    const double *vectors; /* the block's values come as X times these; NULL for zeros */
    void (*work)(const void *context, const fl_operator_block *block);
    const void *context;
    double *products; /* may be NULL; gets X' times the values that the work leaves */
    double totals[FL_OPERATOR_TOTALS];
} fl_operator_pass;

typedef struct {
    const fl_engine *engine;
    fitline_array x;
    size_t width;          /* the number of vectors */
    const double *centres; /* subtracted from the columns; may be NULL, and may be changed */
    size_t tasks, workers, block_rows;
    struct fl_operator_room *rooms; /* for each worker */
    double **slots, *sums, *offsets;
    double *row_values; /* of a sparse matrix by columns, which is read once for each product */
} fl_operator;

/* A sparse matrix must have been checked. */
fitline_status fl_operator_create(fl_arena *arena, const fl_engine *engine, const fitline_array *x,
                                  size_t width, fl_operator *out, fitline_error *error);
fitline_status fl_operator_run(const fl_operator *op, fl_operator_pass *pass, fitline_error *error);

#endif
