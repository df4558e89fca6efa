/* Solves with the Gram matrix that a sweep has summed, in doubles. The terms of levels are eliminated first.
 */
#ifndef FL_LINALG_GRAM_FACTOR_H
#define FL_LINALG_GRAM_FACTOR_H

#include "linalg/sweep.h"
#include "linalg/updatable_cholesky.h"

typedef struct {
    fl_updatable_cholesky border;
    size_t terms, levels;
    double *level_rows; /* each level's products with the terms, and then the reciprocal of its own */
} fl_gram_factor;

/* A failure is recorded in the arena. */
fl_gram_factor fl_gram_factor_create(fl_arena *arena, const fl_engine *engine, size_t terms, size_t levels);

/* Overwrites the sweep's Gram matrix. Solutions leave dependent variables at 0; returns whether there are
 * none. */
bool fl_gram_factor_update(fl_gram_factor *factor, const fl_sweep *sweep);

/* The vector has the terms, and then the levels. */
void fl_gram_factor_solve(const fl_gram_factor *factor, double *vector);

#endif
