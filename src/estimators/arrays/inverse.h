/* The pseudo-inverse of a cloud's products: a Cholesky factor that skips dependent columns, and an
 * orthonormal basis of the combinations that make them so. */
#ifndef FL_ESTIMATORS_ARRAYS_INVERSE_H
#define FL_ESTIMATORS_ARRAYS_INVERSE_H

#include "estimators/arrays/kept.h"
#include "linalg/cholesky.h"

typedef struct {
    const fl_engine *engine;
    const fl_kept *of;
    double ridge; /* added to the diagonal, in the user's units */
    double tolerance;
    bool stops_in_doubt; /* the caller will sum again, exactly, so the rest is not worth doing */

    fl_arena *arena;
    fl_cholesky cholesky;
    double *diagonal, *sizes, *noises; /* for each column */
    double **nulls;                    /* in the user's units */
    size_t null_count;
    bool is_doubtful; /* rounded sums were not enough */
    fl_dd_array scratch;
} fl_inverse;

/* Reads the first group of fields. */
fitline_status fl_inverse_create(fl_arena *arena, fl_inverse *inverse, fitline_error *error);

/* The products of the cloud's column with the first `size` after the intercept's, in whole vectors. */
void fl_inverse_products(const fl_inverse *inverse, size_t column, fl_dd_array out);

/* In place, in the cloud's units: a solution that is 0 at the dependent columns. */
void fl_inverse_solve(const fl_inverse *inverse, fl_dd_array vector);

/* Takes from a vector in the user's units its part that the columns turn to zero. */
void fl_inverse_shorten(const fl_inverse *inverse, double *vector);

#endif
