/* A finite sum as a function of its standard coordinates, so that any method can take its steps in them. */
#ifndef FL_OPTIMIZE_OBJECTIVES_STANDARDIZED_H
#define FL_OPTIMIZE_OBJECTIVES_STANDARDIZED_H

#include "optimize/objectives/finite_sum.h"

/* It lives in the arena, and borrows `objective`. NULL when memory runs out. */
const fitline_objective *fl_standardized_objective(fl_arena *arena, const fitline_objective *objective);

#endif
