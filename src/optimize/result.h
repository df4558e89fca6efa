/* Finished searches, as reports and figures read them. */
#ifndef FL_OPTIMIZE_RESULT_H
#define FL_OPTIMIZE_RESULT_H

#include "optimize/objectives/objective.h"

struct fitline_descent {
    fl_arena arena;
    const fitline_objective *objective;
    fitline_rule rule; /* with the method's name filled in */
    bool counts_epochs;
    int64_t start_count; /* 0 unless there were random starts */
    fitline_descent_summary summary;
};

struct fitline_grid {
    fl_arena arena;
    const fitline_objective *objective;
    fitline_axis *axes;
    bool maximize;
    bool best_is_on_edge;
    fitline_grid_summary summary;
};

#endif
