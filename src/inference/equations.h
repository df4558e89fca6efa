/* Reads a hypothesis, such as "a = b, -b / (2 * c) = 3", as equations in a model's coefficients. */
#ifndef FL_INFERENCE_EQUATIONS_H
#define FL_INFERENCE_EQUATIONS_H

#include "model/model.h"

/* Each equation is its left side less its right: a derivative for each column, and then the value, all at
 * the estimates. */
typedef struct {
    fl_dd *rows;
    size_t count, width;
    bool *is_zeroed; /* in place of the rows, if they are many and each sets one coefficient to zero */
} fl_equations;

fitline_status fl_read_equations(fl_arena *arena, const fitline_model *model, size_t response,
                                 const char *hypothesis, fl_equations *equations, fitline_error *error);

#endif
