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
    double common_weight; /* read only then; a power of two */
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

/* Each group gets the intercept a with which a + Dv has the group's weighted sum, and D'W (a + Dv) is added
 * to `out`. A group of no weight is left alone. */
typedef struct {
    const double *v;
    double *out;
    fl_exact_panel sums, intercepts;
} fl_group_intercepts;

/* Rows to add to the sums of their levels. The columns are padded, and their norms are not read. */
typedef struct {
    fl_columns columns;
    const double *weights;
    size_t count;
    const uint32_t *levels; /* for one factor after another */
    size_t factor_count, level_stride;
    fl_exact_panel sums; /* as wide as the columns, rounded up to whole panels */
} fl_level_rows;

struct fl_sparse_kernels {
    void (*add_to_levels)(const fl_level_rows *rows);
    /* `v` and `out` have the stride FL_PANEL. Without sums they are taken as 0, and no intercept is kept. */
    void (*fit_intercepts)(const fl_grouped_dummies *dummies, const fl_group_intercepts *panels);
    /* In double-double: each entry of `v` and `out` has FL_PANEL high words, then as many low words. */
    void (*fit_intercepts_exactly)(const fl_grouped_dummies *dummies, const fl_group_intercepts *panels);
    /* In place, for a panel of stride FL_PANEL. */
    void (*solve)(const fl_sparse_factor *factor, double *panel);
};

#endif
