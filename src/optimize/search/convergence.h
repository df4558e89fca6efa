/* Whether a point is a minimum. Small steps and small gradients only prompt the question, since both come
 * from bad scaling too; the answer rests on the distance that is left. */
#ifndef FL_OPTIMIZE_SEARCH_CONVERGENCE_H
#define FL_OPTIMIZE_SEARCH_CONVERGENCE_H

#include "optimize/search/hessian.h"

typedef enum {
    FL_NOT_CONVERGED,
    FL_AT_MINIMUM,
    FL_AT_SADDLE, /* or a maximum; the search's `trial` holds a lower point nearby */
    FL_AT_POLE,   /* as near as doubles come to a value of minus infinity */
    FL_ON_PLATEAU /* the slope is too small for a double */
} fl_test_result;

typedef struct {
    fl_search *search;
    fl_evidence evidence; /* after FL_AT_MINIMUM */
    fl_hessian hessian;
    double *move; /* after FL_NOT_CONVERGED: toward the minimum */
    double *radii, *direction, *scratch;
} fl_convergence_test;

/* A failure is recorded in the search's arena. */
fl_convergence_test fl_convergence_test_create(fl_search *search);

/* Whether it is worth testing the point after an ordinary step. */
bool fl_is_test_due(const fl_search *search);

/* A minimum counts if it is within the tolerance, or within `resolution` on every axis. `is_stuck` says
 * that the method can get no further, which is when a non-differentiable minimum is worth looking for. */
fl_test_result fl_test_convergence(fl_convergence_test *test, double resolution, bool is_stuck);

/* Takes the step that FL_AT_SADDLE offers. */
fitline_status fl_leave_saddle(fl_search *search);

/* Ends the search as converged, as stopped on a plateau, or as diverged at a pole. */
void fl_end_with_result(const fl_convergence_test *test, fl_test_result result, double resolution);

#endif
