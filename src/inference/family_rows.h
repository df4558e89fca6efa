/* The part of a pass over fitted rows that a family and its link change. */
#ifndef FL_INFERENCE_FAMILY_ROWS_H
#define FL_INFERENCE_FAMILY_ROWS_H

#include "inference/row_pass.h"

/* One thread's scratch space. */
typedef struct fl_family_reader fl_family_reader;

/* A failure is recorded in the arena. */
fl_family_reader *fl_family_reader_create(fl_arena *arena, const fl_row_pass *pass, fl_design_reader *reader,
                                          size_t block_rows);

/* Reads the rows that were fitted, so neither those that are separated nor those of no trials. Sets all of
 * `rows` but the whitened columns and the leverages. */
fitline_status fl_read_family_rows(fl_family_reader *reader, const fl_block *block, fl_fitted_rows *rows,
                                   fitline_error *error);

/* Replaces the whitened columns of a multinomial by their products with the scores of each class in turn. For
 * any other family it does nothing. */
void fl_expand_class_scores(const fl_family_reader *reader, const fl_fitted_rows *rows);

/* As R's rstudent and cooks.distance for a glm. */
fl_influence fl_family_influence(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t row);

#endif
