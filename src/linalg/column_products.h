/* Sums of the products of columns of any length, in as many calls as the kernel needs. */
#ifndef FL_LINALG_COLUMN_PRODUCTS_H
#define FL_LINALG_COLUMN_PRODUCTS_H

#include "kernels/kernels.h"

/* As fl_columns, but the pointers move along the rows and back, and the norms are only room. */
typedef struct {
    size_t count;
    const double **hi, **lo;
    double *norms;
} fl_column_cursors;

/* As fl_products, for any multiple of FL_MAX_LANES rows. The two sides may be one list. */
typedef struct {
    const fl_column_cursors *left, *right;
    size_t rows;
    bool is_exact;
    fl_dd_array sums;
    size_t stride;
    fl_prefetch *prefetch;
} fl_column_products;

static inline fl_columns fl_columns_of(const fl_column_cursors *list) {
    return (fl_columns){list->count, list->hi, list->lo, list->norms};
}

void fl_add_column_products(const fl_kernels *kernels, const fl_column_products *products);

#endif
