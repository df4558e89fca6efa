/* Ways to take a step with no rate given. Each chooses its own step size, and never goes uphill. */
#ifndef FL_OPTIMIZE_DRIVERS_STAGES_H
#define FL_OPTIMIZE_DRIVERS_STAGES_H

#include "optimize/search/convergence.h"
#include "optimize/search/lbfgs.h"

/* What the stages remember between steps. */
typedef struct {
    fl_search *search;
    fl_convergence_test test;
    fl_update update;
    fl_epochs epochs;
    fl_lbfgs memory;
    double *direction, *gradient;
    double step_size; /* of the last line search, or 0 */
    bool has_rate;    /* in `update` or `epochs` */
    bool has_moved;   /* set by each step */
} fl_stages;

typedef struct {
    const char *how; /* continues a sentence */
    fitline_status (*step)(fl_stages *stages);
    int64_t patience; /* steps before the next stage takes over */
} fl_stage;

/* A failure is recorded in the search's arena. */
fl_stages fl_stages_create(fl_search *search);

/* Drops the momentum, curvature and step size, after a jump. */
void fl_stages_reset(fl_stages *stages);

/* The stage that carries out the method that was named. */
const fl_stage *fl_first_stage(const fl_search *search);

/* The stronger stages that follow it, by turn from 0; then NULL. */
const fl_stage *fl_later_stage(const fl_search *search, size_t turn);

#endif
