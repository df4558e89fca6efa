/* The pseudo-inverse of centred moments: a Cholesky factor that skips dependent columns, and an
 * orthonormal basis of the combinations that make them so. */
#ifndef FL_ESTIMATORS_ARRAYS_INVERSE_H
#define FL_ESTIMATORS_ARRAYS_INVERSE_H

#include "estimators/arrays/serialised.h"
#include "linalg/cholesky.h"

struct fl_inverse {
    const fl_engine *engine;
    const fl_array_moments *of;
    double ridge; /* added to the diagonal, in the user's units */
    double tolerance;
    bool stops_early; /* once it needs exact sums, as the caller will then sum again */

    fl_arena *arena;
    fl_cholesky cholesky;
    double *norms, *sizes, *given_norms; /* of each column: as it is factored, shifted and given */
    double **nulls;                      /* in the user's units */
    size_t null_count;
    bool needs_exact_sums;
    fl_dd_array scratch;
};

/* Reads the first group of fields. */
fitline_status fl_inverse_create(fl_arena *arena, fl_inverse *inverse, fitline_error *error);

/* The products of the moments' column with the first `size` after the intercept's, in whole vectors. */
void fl_inverse_products(const fl_inverse *inverse, size_t column, fl_dd_array out);

/* In place, in the moments' units: a solution that is 0 at the dependent columns. */
void fl_inverse_solve(const fl_inverse *inverse, fl_dd_array vector);

/* Takes from a vector in the user's units its part that the columns turn to zero. */
void fl_inverse_shorten(const fl_inverse *inverse, double *vector);

#endif
