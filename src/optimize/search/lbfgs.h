/* Limited-memory BFGS: directions from the curvature that recent steps have shown. */
#ifndef FL_OPTIMIZE_SEARCH_LBFGS_H
#define FL_OPTIMIZE_SEARCH_LBFGS_H

#include "optimize/objectives/finite_sum.h"

typedef struct {
    const fitline_objective *objective;
    const fl_finite_sum *standard; /* to work in its standard coordinates; may be NULL */
    size_t size, capacity;
    size_t added;            /* pairs since the last reset; the newest is at (added - 1) % capacity */
    double *moves, *changes; /* of the point and of the gradient */
    double *curvatures, *alphas;
} fl_lbfgs;

/* A failure is recorded in the arena. */
fl_lbfgs fl_lbfgs_create(fl_arena *arena, const fitline_objective *objective, bool is_standard);

void fl_lbfgs_direction(fl_lbfgs *memory, const double *gradient, double *direction);

/* Adds a step's pair, if it showed curvature (move . change) above `least`. */
void fl_lbfgs_update(fl_lbfgs *memory, const fl_state *from, const fl_state *to, double least);

#endif
