/* The section of the kernels for sparse matrices. Each works on a panel of FL_PANEL vectors at once, which
 * lie side by side: entry i of them all is the FL_PANEL doubles from i times the panel's stride. */
#ifndef FL_SPARSE_KERNELS_H
#define FL_SPARSE_KERNELS_H

#include "kernels/kernels.h"

enum { FL_PANEL = FL_MAX_LANES };

/* A matrix D with `per_row` ones in each row. The rows have weights W, and lie in groups. */
typedef struct {
    const uint32_t *starts; /* the first row of each group, and one more */
    size_t group_count;
    const uint32_t *columns; /* of the ones, row by row */
    size_t per_row;
    fl_dd_array weights;  /* `lo` may be NULL; so may `hi`, if all are equal */
    double common_weight; /* read only then */
} fl_grouped_dummies;

/* A panel in double-double. */
typedef struct {
    fl_dd_array values;
    size_t stride;
} fl_exact_panel;

/* L of LDL', by columns in the order of elimination. Its diagonal is 1, and the rest is minus the shares. */
typedef struct {
    size_t size;
    uint32_t *pivots;
    size_t *starts; /* of each column's entries, and one more */
    uint32_t *rows;
    double *shares;
    double *inverse_diagonal; /* 0 for a pivot of 0 */
} fl_sparse_factor;

struct fl_sparse_kernels {
    /* out += D'W (Dv less its weighted mean in each group), for panels of stride FL_PANEL. */
    void (*add_within_product)(const fl_grouped_dummies *dummies, const double *v, double *out);
    /* Gives each group the intercept a with which a + Dv has the group's weighted sum, and adds
     * D'W (a + Dv) to `out`. A group of no weight is left alone. */
    void (*fit_group_intercepts)(const fl_grouped_dummies *dummies, fl_exact_panel v, fl_exact_panel sums,
                                 fl_exact_panel intercepts, fl_exact_panel out);
    /* In place, for a panel of stride FL_PANEL. */
    void (*solve)(const fl_sparse_factor *factor, double *panel);
};

#endif
