/* The inverse Cholesky factor of a symmetric matrix that is dense or an arrowhead. The block is eliminated
 * first, and the columns of the border are then judged in order, as in cholesky.h. */
#ifndef FL_LINALG_BLOCK_CHOLESKY_H
#define FL_LINALG_BLOCK_CHOLESKY_H

#include "linalg/schur.h"

/* A factor with fewer dummies is solved sooner as part of a dense matrix. */
enum { FL_FEWEST_ELIMINATED = 100 };

/* It must not move once it is initialised. */
typedef struct {
    /* The caller sets these, and the precision, kernels and run of `border`. A combination given to `keeps`
     * is of all the columns. */
    bool (*keeps)(void *context, size_t column, fl_dd left_over, fl_dd_array combination);
    fl_pivot_rule *keeps_in_block;
    void *context;
    fl_cholesky border;

    fl_schur schur;      /* the caller fills its matrix, which without a layout is that of `border` */
    fl_dd_array inverse; /* in the same layout */
} fl_block_cholesky;

/* Allocates zeros. `layout` may be NULL; only then does the inverse lie in `dense_inverse_arena`. */
fitline_status fl_block_cholesky_init(fl_block_cholesky *f, const fl_arrowhead *layout, size_t count,
                                      fl_arena *scratch, fl_arena *dense_inverse_arena, fitline_error *error);

/* The two steps. Between them the caller may give up, to try with a smaller block. */
fitline_status fl_factor_block(fl_arena *scratch, fl_block_cholesky *f, fitline_error *error);
fitline_status fl_factor_border(fl_arena *scratch, fl_block_cholesky *f, fitline_error *error);

/* An entry of the matrix, before it is factored. */
fl_dd fl_block_matrix_entry(const fl_block_cholesky *f, size_t row, size_t column);

/* The stored row of the inverse that has a column's diagonal entry. */
static inline fl_dd_array fl_inverse_row(const fl_block_cholesky *f, size_t column) {
    return fl_dd_from(f->inverse, fl_stored_row(f->schur.layout, column) * f->schur.stride);
}

#endif
