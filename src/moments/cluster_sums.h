/* The moments of each cluster, gathered beside those of all rows, so that clustered errors need no second
 * pass. They are for a few columns of numbers, and are given up once the clusters would outgrow the cache. */
#ifndef FL_MOMENTS_CLUSTER_SUMS_H
#define FL_MOMENTS_CLUSTER_SUMS_H

#include "formula/rows.h"
#include "moments/cell_sums.h"

typedef struct fl_cluster_sums fl_cluster_sums;
struct fl_cluster_sums {
    fl_arena *arena;
    fl_cluster_sums *total; /* of a task's part */
    /* A record has a row for each monomial, and a column for each but the response, which is often the one
     * that would not fit in a vector. A part's sums are rounded. */
    fl_cell_shape shape;
    fl_cell_sums cells;
    size_t response; /* its monomial */
    _Atomic bool is_given_up;
    /* They failed the pass, which is better begun again with no search for clusters than carried on. */
    _Atomic bool has_ended_pass;
};

/* Whether they can repay their cost. `rows` is negative if it is not known. */
bool fl_suits_cluster_sums(const fl_basis *basis, int64_t rows);

/* `total` is NULL unless they are a part of it. NULL when memory runs out. */
fl_cluster_sums *fl_cluster_sums_create(fl_arena *arena, const fl_basis *basis, fl_cluster_sums *total);
void fl_cluster_sums_reset(fl_cluster_sums *part);

/* The columns are those of the monomials, with the weights and without. `records` is room for each row. */
fitline_status fl_cluster_sums_add(fl_cluster_sums *part, const fl_kernels *kernels, const fl_rows *rows,
                                   const fl_dd_array *weighted, const fl_dd_array *plain, uint32_t *records,
                                   fitline_error *error);
/* `rows_done` are those of the earlier parts. */
fitline_status fl_cluster_sums_absorb(fl_cluster_sums *total, const fl_cluster_sums *part, int64_t rows_done,
                                      const fl_kernels *kernels, fitline_error *error);

/* A cluster's sum of the products of two monomials, of which the second is not the response. */
static inline fl_dd fl_cluster_product(const fl_cluster_sums *sums, size_t cluster, size_t first,
                                       size_t second) {
    size_t column = second - (second > sums->response);
    return fl_dd_get(fl_cell_sums_record(&sums->cells, cluster), first * sums->shape.stride + column);
}

#endif
