/* Sums of the products of whitened rows, and their way into a meat. */
#ifndef FL_INFERENCE_OUTER_PRODUCTS_H
#define FL_INFERENCE_OUTER_PRODUCTS_H

#include "inference/row_pass.h"

static inline size_t fl_products_stride(size_t size) {
    return fl_round_up(size + FL_SUM_MARGIN, FL_MAX_LANES);
}

static inline size_t fl_product_count(size_t size) {
    return size * fl_products_stride(size);
}

/* Adds the cross-products of padded columns to the upper triangle of `sums`, which has that stride. They are
 * exact if `sums` has low words, and `norms` is then room for one for each column. */
void fl_add_outer_products(const fl_kernels *kernels, double **columns, size_t size, size_t padded,
                           fl_dd_array sums, double *norms);

/* Takes vectors one at a time, and adds their outer products to the totals a block at a time. */
typedef struct {
    const fl_kernels *kernels;
    size_t size, pending;
    double sign;
    double **columns;
    fl_dd_array block; /* has low words if the sums are exact */
    double *norms;
    fl_dd *totals;
} fl_outer_sum;

/* `totals` is such a triangle. */
fitline_status fl_outer_sum_init(fl_arena *arena, size_t size, bool is_exact, fl_dd *totals,
                                 const fitline_run *run, fl_outer_sum *sum, fitline_error *error);
void fl_outer_sum_add(fl_outer_sum *sum, const double *vector);
void fl_outer_sum_flush(fl_outer_sum *sum);

/* Where the sums of a level's entry s begin: its products with `size` columns, and then with the level's
 * entries up to itself. Rows with no level have sums too. */
static inline size_t fl_level_products_at(size_t depth, size_t size, size_t level, size_t s) {
    return (level * depth + s) * (size + depth);
}

static inline size_t fl_level_product_count(const fl_arrowhead *layout, size_t size) {
    return layout ? fl_level_products_at(layout->depth, size, layout->level_count + 1, 0) : 0;
}

/* They are exact if `sums` has low words. */
void fl_add_level_products(const fl_fitted_rows *rows, size_t depth, double *const *columns, size_t size,
                           double *const *entries, fl_dd_array sums);

/* These add a multiple of those two kinds of sums to a meat, which has places for dropped columns too. Any
 * columns that a visitor added come after the model's. */
void fl_add_to_meat(const fl_solution *solution, const fl_dd *totals, size_t size, double factor,
                    const fl_meat *meat);
void fl_add_levels_to_meat(const fl_solution *solution, const fl_dd *totals, size_t size, double factor,
                           const fl_meat *meat);

#endif
