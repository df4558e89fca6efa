/* Steps at a given rate, exactly as each method defines them. */
#ifndef FL_OPTIMIZE_DRIVERS_ITERATIONS_H
#define FL_OPTIMIZE_DRIVERS_ITERATIONS_H

#include "optimize/search/lbfgs.h"
#include "optimize/search/search.h"

typedef struct fl_iterations {
    fl_search *search;
    fitline_status (*take)(struct fl_iterations *steps, int64_t *count);
    fl_update update;
    fl_epochs epochs;
    fl_lbfgs memory;
    int64_t scheduled_steps;
    bool has_stepped;
    double *scratch;
} fl_iterations;

/* A failure is recorded in the search's arena. */
fl_iterations fl_iterations_create(fl_search *search);

/* Takes from 1 to *count steps, and sets *count. Stops at a state that is not finite. After a single step,
 * the search's `trial` holds the state before it. */
fitline_status fl_iterate(fl_iterations *steps, int64_t *count);

/* The rate above which the search's steps diverge on a quadratic; NaN if none is known. */
double fl_stable_rate(fl_search *search);

#endif
