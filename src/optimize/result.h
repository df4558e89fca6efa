/* Finished searches, as reports and figures read them. */
#ifndef FL_OPTIMIZE_RESULT_H
#define FL_OPTIMIZE_RESULT_H

#include "optimize/objectives/objective.h"

struct fitline_descent {
    fl_arena arena;
    const fitline_objective *objective;
    const fitline_objective *searched; /* the same, or in standard coordinates */
    fitline_rule rule;                 /* with the method's name filled in */
    double probe;
    fitline_schedule_kind schedule;
    bool counts_epochs, is_standardized;
    int64_t start_count; /* 0 unless there were random starts */
    fitline_descent_summary summary;
};

struct fitline_grid {
    fl_arena arena;
    const fitline_objective *objective;
    fitline_axis *axes;
    const double **ticks; /* the coordinates along each axis, if the summary has `values` */
    size_t *tick_counts;
    bool maximize;
    bool best_is_on_edge;
    fitline_grid_summary summary;
};

#endif
