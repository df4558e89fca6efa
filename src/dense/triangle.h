/* A Cholesky factor in doubles that gains and loses one variable at a time. */
#ifndef FL_TRIANGLE_H
#define FL_TRIANGLE_H

#include "dense/matrix.h"

typedef struct {
    const fl_kernels *kernels;
    const fl_dense_kernels *dense;
    size_t size, capacity, stride;
    double *lower; /* row by row */
    double *cosines, *sines;
} fl_triangle;

/* A failure is recorded in the arena. */
fl_triangle fl_triangle_create(fl_arena *arena, const fl_engine *engine, size_t capacity);

/* Where to put the next variable's products with those before it and then with itself. */
static inline double *fl_triangle_next(const fl_triangle *triangle) {
    return triangle->lower + triangle->size * triangle->stride;
}

/* Takes that variable in. If it depends on the others, its pivot is raised to a floor and this is false. */
bool fl_triangle_grow(fl_triangle *triangle);
void fl_triangle_remove(fl_triangle *triangle, size_t place);

/* Factors a whole matrix, given by its upper triangle, which may lie in `lower`. Solutions leave dependent
 * variables at 0. Returns whether there are none. */
bool fl_triangle_factor(fl_triangle *triangle, const double *upper, size_t stride, size_t size);

void fl_triangle_solve(const fl_triangle *triangle, double *vector);

#endif
