/* Eliminates the block of a symmetric arrowhead matrix, in double-double. What is left to factor is the Schur
 * complement, which has only the size of the border. */
#ifndef FL_LINALG_SCHUR_H
#define FL_LINALG_SCHUR_H

#include "linalg/arrowhead.h"
#include "linalg/cholesky.h"

typedef struct {
    size_t column;
    fl_dd value;
} fl_nonzero;

typedef struct {
    size_t count;
    fl_nonzero *entries;
} fl_nonzeros;

typedef struct {
    const fl_arrowhead *layout;
    size_t count, stride;
    /* In: within the border, the upper triangle.
     * Out: the block's rows hold the inverse of its Cholesky factor, and the others the multiples of the
     * block's columns that best give each column of the border. */
    fl_dd_array matrix;
    /* For each of those others, its entries that are not zero; NULL entries if those are many. The dummies of
     * a second factor each meet few levels of the first. */
    fl_nonzeros *nonzeros;
} fl_schur;

/* Says whether a column of the block can be a pivot. Its stored row then holds the combination of its level's
 * columns that leaves `left_over`, ending in 1. */
typedef bool fl_pivot_rule(void *context, size_t column, fl_dd left_over);

/* The first step. A column that is no pivot is left out of the second, which needs it alone in its level. */
fitline_status fl_schur_factor_block(fl_arena *scratch, const fl_schur *schur, fl_pivot_rule *keeps,
                                     void *context, fitline_error *error);

/* Fills the Gram matrix of `complement`, which has the size of the border. */
fitline_status fl_schur_eliminate(fl_arena *scratch, fl_schur *schur, const fl_cholesky *complement,
                                  fitline_error *error);

/* Turns a combination of the first `count` columns of the border into one of all columns, which also takes
 * away their parts along the block. `out` has the stride, and starts as zeros. */
void fl_schur_expand(const fl_schur *schur, const fl_cholesky *complement, fl_dd_array combination,
                     size_t count, fl_dd_array out);

#endif
