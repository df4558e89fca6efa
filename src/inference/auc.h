/* The area under the ROC curve: the chance that a success is ranked above a failure, with ties as a half. */
#ifndef FL_INFERENCE_AUC_H
#define FL_INFERENCE_AUC_H

#include "base/text.h"

typedef struct {
    double rank; /* any value that rises with the predicted probability */
    double successes, failures;
} fl_ranked_row;

/* Rows that wait to be ranked. Many go to a temporary file. It must not move. */
typedef struct {
    fl_arena *arena;
    fl_text waiting;
    int descriptor;
    size_t file_bytes;
} fl_ranking;

/* A failure is recorded in the arena. */
void fl_ranking_init(fl_ranking *ranking, fl_arena *arena);

/* `rows` holds the bytes of some fl_ranked_row. */
fitline_status fl_ranking_add(fl_ranking *ranking, const fl_text *rows, fitline_error *error);

/* NaN unless there are both successes and failures. */
fitline_status fl_find_auc(fl_ranking *ranking, double *auc, fitline_error *error);

#endif
