/* Second derivatives, from differences of the gradient, without ever forming their matrix. */
#ifndef FL_OPTIMIZE_SEARCH_HESSIAN_H
#define FL_OPTIMIZE_SEARCH_HESSIAN_H

#include "optimize/search/search.h"

/* The curvature at a search's point. */
typedef struct {
    fl_search *search;
    double *gradient; /* the true one */
    double *scales;   /* of each variable: the move that changes the value by about 1 */
    const double *origin;
    double *residual, *direction, *product, *unscaled, *moved, *behind;
} fl_hessian;

/* A failure is recorded in the search's arena. */
fl_hessian fl_hessian_create(fl_search *search);

/* Call after each move of the point, before the two below. */
void fl_hessian_measure(fl_hessian *hessian);

/* The move to the minimum of the local quadratic. It goes downhill even where that has no minimum. */
void fl_newton_move(fl_hessian *hessian, double *move);

/* Turns any direction into one in which the function curves down, or else curves up little. */
void fl_flattest_direction(fl_hessian *hessian, double *direction);

/* For a quadratic objective: the most that it curves in any direction. */
double fl_largest_curvature(fl_search *search);

#endif
