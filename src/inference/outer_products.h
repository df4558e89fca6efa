/* Sums of the products of whitened rows, and their way into a meat. */
#ifndef FL_INFERENCE_OUTER_PRODUCTS_H
#define FL_INFERENCE_OUTER_PRODUCTS_H

#include "inference/row_pass.h"

static inline size_t fl_products_stride(size_t size) {
    return fl_round_up(size + FL_SUM_MARGIN, FL_MAX_LANES);
}

/* Adds the cross-products of padded columns to the upper triangle of `sums`, which has that stride. They are
 * exact if `sums` has low words, and `norms` is then room for one for each column. */
void fl_add_outer_products(const fl_kernels *kernels, double **columns, size_t size, size_t padded,
                           fl_dd_array sums, double *norms);

/* For each row, adds its level's entry times itself and times `size` columns to the sums of the level's
 * column. There are size + 1 sums for each column, and as many for rows with no level. */
void fl_add_level_products(const fl_fitted_rows *rows, size_t size, double *sums);

/* These add a multiple of those two kinds of sums to a meat, which has places for dropped columns too. Any
 * columns that a visitor added come after the model's. */
void fl_add_to_meat(const fl_solution *solution, const fl_dd *totals, size_t size, double factor,
                    const fl_meat *meat);
void fl_add_levels_to_meat(const fl_solution *solution, const fl_dd *totals, size_t size, double factor,
                           const fl_meat *meat);

#endif
