/* A Cholesky factor in doubles that gains and loses one variable at a time. */
#ifndef FL_LINALG_UPDATABLE_CHOLESKY_H
#define FL_LINALG_UPDATABLE_CHOLESKY_H

#include "linalg/matrix.h"

typedef struct {
    const fl_kernels *kernels;
    const fl_dense_kernels *dense;
    size_t size, capacity, stride;
    double *lower; /* row by row */
    double *cosines, *sines;
} fl_updatable_cholesky;

/* A failure is recorded in the arena. */
fl_updatable_cholesky fl_updatable_cholesky_create(fl_arena *arena, const fl_engine *engine, size_t capacity);

/* Where to put the next variable's products with those before it and then with itself. */
static inline double *fl_updatable_cholesky_next(const fl_updatable_cholesky *triangle) {
    return triangle->lower + triangle->size * triangle->stride;
}

/* Takes that variable in. If it depends on the others, its pivot is raised to a floor and this is false. */
bool fl_updatable_cholesky_grow(fl_updatable_cholesky *triangle, size_t reduced);
/* Several variables are quicker together, as the factor is read once. Put their products with the present
 * ones in the next `count` rows, and reduce those. Then give each in turn its other products, and grow by it
 * with the former size as `reduced`, which otherwise is 0. */
void fl_updatable_cholesky_reduce(const fl_updatable_cholesky *triangle, size_t count);
void fl_updatable_cholesky_remove(fl_updatable_cholesky *triangle, size_t place);

/* Factors a whole matrix, given by its upper triangle, which may lie in `lower`. Solutions leave dependent
 * variables at 0. Returns whether there are none. */
bool fl_updatable_cholesky_factor(fl_updatable_cholesky *triangle, const double *upper, size_t stride,
                                  size_t size);

void fl_updatable_cholesky_solve(const fl_updatable_cholesky *triangle, double *vector);

#endif
