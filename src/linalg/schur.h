/* Eliminates the block of a symmetric arrowhead matrix, in double-double. What is left to factor is the Schur
 * complement, which has only the size of the border. */
#ifndef FL_LINALG_SCHUR_H
#define FL_LINALG_SCHUR_H

#include "linalg/arrowhead.h"
#include "linalg/cholesky.h"

typedef struct {
    const fl_arrowhead *layout;
    size_t count, stride;
    /* In: within the border, the upper triangle; the block's diagonal must be positive.
     * Out: the first row holds the reciprocals of its roots, and the others the multiples of the block's
     * columns that best give each column of the border. */
    fl_dd_array matrix;
} fl_schur;

/* Fills the Gram matrix of `complement`, which has the size of the border. */
fitline_status fl_schur_eliminate(fl_arena *scratch, const fl_schur *schur, const fl_cholesky *complement,
                                  fitline_error *error);

/* Turns a combination of the first `count` columns of the border into one of all columns, which also takes
 * away their parts along the block. `out` has the stride, and starts as zeros. */
void fl_schur_expand(const fl_schur *schur, const fl_kernels *kernels, fl_dd_array combination, size_t count,
                     fl_dd_array out);

#endif
