/* Cholesky's factorisation in column order, with the inverse of the factor, skipping columns on request.
 *
 * It is Gram-Schmidt on cross-products. Once column j has been reduced by the columns kept before it,
 * gram[j][j] is the squared norm of what is left, and row j of `inverse` holds the combination of columns
 * that leaves it, ending in 1. */
#ifndef FL_LINALG_CHOLESKY_H
#define FL_LINALG_CHOLESKY_H

#include "kernels/kernels.h"

typedef struct {
    size_t size, stride;
    /* In: the upper triangle. Out: R, with R'R the kept part of the matrix; skipped rows are zero. */
    fl_dd_array gram;
    /* Out: the inverse of R', with zeros for skipped rows and columns. */
    fl_dd_array inverse;
    bool is_exact; /* if not, only the hi words count */
    bool (*keeps)(void *context, size_t column, fl_dd left_over, fl_dd_array combination);
    void *context;
    const fl_kernels *kernels;
    const fitline_run *run;
} fl_cholesky;

/* Allocates zeros for both matrices. */
fitline_status fl_cholesky_init(fl_cholesky *cholesky, size_t size, fl_arena *gram_arena,
                                fl_arena *inverse_arena, fitline_error *error);
fitline_status fl_cholesky_run(fl_cholesky *cholesky, fitline_error *error);

/* Odd in cache lines, so that a column of the matrix spreads over the cache. */
static inline size_t fl_matrix_stride(size_t size) {
    return fl_round_up(size, FL_MAX_LANES) | FL_MAX_LANES;
}

#endif
