/* Reverse-mode differentiation of a program on a block of rows. */
#ifndef FL_TAPE_H
#define FL_TAPE_H

#include "expr/program.h"
#include "kernels/dense_kernels.h"

/* The program's first inputs are variables, with one value for all rows; the others are columns. */
typedef struct {
    const fl_program *program;
    const fl_dense_kernels *dense;
    size_t variables;
    const double *columns;
    size_t column_stride;
    size_t rows;     /* a multiple of FL_MAX_LANES */
    double *scratch; /* fl_tape_scratch_columns() columns, `stride` apart */
    size_t stride;
} fl_tape;

static inline size_t fl_tape_scratch_columns(const fl_program *program) {
    return 2 * program->count;
}

/* Returns the result on each row. */
const double *fl_tape_forward(const fl_tape *tape, const double *point);

/* Where to put each row's factor for the result, before the backward sweep. */
double *fl_tape_seed(const fl_tape *tape);

/* Adds to column j of `jacobian` the derivative by variable j times scales[j] and the seed, on the first
 * `count` rows. Its columns are `stride` apart. */
void fl_tape_backward(const fl_tape *tape, const double *scales, size_t count, double *jacobian);

#endif
