/* The public handle: a fit for each group. */
#ifndef FL_FIT_GROUPS_H
#define FL_FIT_GROUPS_H

#include "model/model.h"

struct fitline_groups {
    fl_arena arena;
    fitline_model *shared; /* no solution: only what the groups' reports have in common, and the warnings */
    fitline_group *groups;
    size_t count;
    int64_t ungrouped; /* rows that lack a group */
};

#endif
