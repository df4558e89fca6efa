/* The scores of a generalised linear model on new rows: the deviance and, for classes, how well they are
 * told. */
#ifndef FL_INFERENCE_FAMILY_SCORE_H
#define FL_INFERENCE_FAMILY_SCORE_H

#include "inference/auc.h"
#include "inference/predictor.h"

typedef struct {
    double trials, deviance, log_loss, hits;
} fl_class_sums;

/* Room for the work on one block. A failure is recorded in the arena. */
double *fl_family_score_scratch(fl_arena *arena, const fl_predictor *predictor, size_t block_rows);

/* From a block's figures on the scale of the link, with their outcomes. It adds to the sums, and to `ranked`
 * if there are two classes. Fills in the response and its error for each row that has both, and returns their
 * count.
 */
size_t fl_score_family_block(const fl_predictor *predictor, const double *figures, size_t rows,
                             double *scratch, double *responses, double *errors, fl_class_sums *sums,
                             fl_text *ranked);

fitline_status fl_finish_family_score(const fl_solution *solution, const fl_class_sums *sums,
                                      fl_ranking *ranking, fitline_score *score, fitline_error *error);

#endif
