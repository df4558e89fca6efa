/* What a fitted generalised linear model says of rows. */
#ifndef FL_MODEL_GENERALIZED_H
#define FL_MODEL_GENERALIZED_H

#include "model/model.h"

/* Of a row: one for each class of a multinomial, and else 1. */
static inline size_t fl_predictor_count(const fl_solution *solution) {
    return fl_is_multinomial(solution->family) ? solution->response_count + 1 : 1;
}

/* Fills that many columns, `stride` apart, for the `rows` that `reader` last read; they include any offset. A
 * class that separation rules out gets minus infinity. `scratch` is one more column. */
void fl_find_predictors(const fitline_model *model, fl_design_reader *reader, const fl_design_rows *rows,
                        const double *offset, double *out, size_t stride, double *scratch);

/* Whether a row was left out of the fit as separated. Its predictors are those of fl_find_predictors. */
bool fl_is_separated(const fl_solution *solution, const double *predictors, size_t stride);

#endif
