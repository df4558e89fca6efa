/* Copies what a group reports out of its model, which is then freed. Texts that groups share are kept once.
 */
#ifndef FL_FIT_SUMMARY_COPIES_H
#define FL_FIT_SUMMARY_COPIES_H

#include "model/model.h"

/* Starts as {.texts.arena = &arena}. A failure is recorded in the arena. */
typedef struct {
    fl_arena arena;
    fl_names texts;
} fl_summary_copies;

void fl_keep_model(fl_summary_copies *k, const fitline_model *model, int64_t incomplete,
                   fitline_group *group);
/* For a group that has no fit. */
void fl_keep_reason(fl_summary_copies *k, const char *reason, fitline_group *group);

#endif
