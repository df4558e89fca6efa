/* A run of groups, in each format. */
#ifndef FL_OUTPUT_GROUP_LINES_H
#define FL_OUTPUT_GROUP_LINES_H

#include "model/groups.h"

typedef struct {
    const fitline_groups *groups;
    size_t first, end;
    const fl_kernels *kernels;
    const fl_powers_of_ten *powers;
} fl_group_run;

void fl_text_add_groups(fl_text *out, const fl_group_run *run);
/* A line for each coefficient, under that heading. */
void fl_text_add_csv_heading(fl_text *out, const fitline_groups *groups);
void fl_text_add_groups_csv(fl_text *out, const fl_group_run *run);
/* An object on a line for each group, with commas between them. */
void fl_text_add_groups_json(fl_text *out, const fl_group_run *run);

#endif
