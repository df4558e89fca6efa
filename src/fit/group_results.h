/* What groups report, whether they were fitted or loaded. It is copied out of their models, which may then be
 * freed. Texts that groups share are kept once. */
#ifndef FL_FIT_GROUP_RESULTS_H
#define FL_FIT_GROUP_RESULTS_H

#include "model/groups.h"

/* One thread's. A failure is recorded in the arena. */
typedef struct {
    fl_arena arena;
    fl_names texts;
} fl_summary_copies;

/* Freed with `owner`. NULL when memory runs out. */
fl_summary_copies *fl_summary_copies_create(fl_arena *owner);

void fl_keep_model(fl_summary_copies *copies, const fitline_model *model, fitline_group *group);
/* For a group that has no fit. */
void fl_keep_reason(fl_summary_copies *copies, const char *reason, int64_t rows, int64_t incomplete,
                    fitline_group *group);

/* Once all are kept: gives blank summaries to those with no fit, and describes the model of them all. */
fitline_status fl_groups_complete(fitline_groups *groups, fitline_error *error);

#endif
