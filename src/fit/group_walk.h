/* Shows each group's model its own rows, so that what is written for one model serves a fit by group. */
#ifndef FL_FIT_GROUP_WALK_H
#define FL_FIT_GROUP_WALK_H

#include "model/groups.h"

/* It lasts for one visit. */
typedef struct {
    const char *name;
    const fitline_model *model;
    fitline_data *table;
} fl_visited_group;

typedef fitline_status fl_group_visitor(void *context, const fl_visited_group *group, fitline_error *error);

/* Visits the groups that have a fit, in order. `data` must be that of the fit, and is read twice. */
fitline_status fl_walk_groups(const fitline_groups *groups, fitline_data *data, const fitline_run *run,
                              fl_group_visitor *visit, void *context, fitline_error *error);

/* The same for some of the rows of the fit, and only the groups that are among them. */
fitline_status fl_walk_groups_in_piece(const fitline_groups *groups, fitline_data *data,
                                       const fitline_run *run, fl_group_visitor *visit, void *context,
                                       fitline_error *error);

#endif
