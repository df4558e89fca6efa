/* The standard errors of many predictions at once, by products of matrices in doubles. */
#ifndef FL_INFERENCE_PLAIN_SPREADS_H
#define FL_INFERENCE_PLAIN_SPREADS_H

#include "formula/design_rows.h"
#include "model/model.h"

typedef struct {
    const fl_solution *solution;
    const fl_kernels *kernels;
    const double *root_by_column; /* M', with fl_matrix_stride */
    const double *column_norms;   /* of M */
} fl_plain_spreads;

/* Whether the model's rows are mostly not zeros, and each can be estimated. */
bool fl_has_plain_spreads(const fitline_model *model, const fl_design_rows *rows);

/* Scratch space for a model of up to so many columns. */
double *fl_plain_spreads_room(fl_arena *arena, size_t columns);

/* For each row and response, the standard error for an error scale of 1. It is NaN for the first response of
 * a row in which too much cancels. */
void fl_find_plain_spreads(const fl_plain_spreads *p, const fl_design_rows *rows, double *room,
                           double *spreads);

#endif
