/* The products of every pair of columns, summed in parallel over blocks that the caller fills. */
#ifndef FL_LINALG_PRODUCTS_H
#define FL_LINALG_PRODUCTS_H

#include "linalg/matrix.h"

enum { FL_SLAB_ROWS = 4 * FL_SUM_ROWS }; /* at most */

/* Some rows of every column. */
typedef struct {
    size_t first, count;
    size_t padded, stride; /* `count` in whole vectors; and from one column of `cells` to the next */
    fl_dd_array cells;     /* room for the columns; `lo` only if the sums are exact */
    /* To be filled: where each column lies, padded with zeros. A low word is NULL where it is zero. */
    const double **hi, **lo;
    double *weights;
    const char **next; /* room for the starts of a prefetch */
    fl_prefetch prefetch;
} fl_slab;

typedef struct {
    size_t columns, rows;
    bool is_exact, is_weighted;
    void (*fill)(const void *context, fl_slab *slab);
    const void *context;
} fl_product_pass;

/* Room for a square matrix whose rows are fl_matrix_stride(size) apart. */
fl_dd_array fl_square_create(fl_arena *arena, size_t size);
/* Copies the upper triangle to the lower. */
void fl_square_mirror(double *square, size_t size, size_t stride);

/* Adds to the upper triangle of a square. */
fitline_status fl_sum_products(const fl_engine *engine, const fl_product_pass *pass, fl_dd_array sums,
                               fitline_error *error);

#endif
