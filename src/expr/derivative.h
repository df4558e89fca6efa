/* Reverse-mode differentiation of a program at one point. */
#ifndef FL_DERIVATIVE_H
#define FL_DERIVATIVE_H

#include "expr/program.h"

/* The derivatives of one step by its operands. */
typedef struct {
    double a, b;
} fl_partials;

/* Sets values[i] to the value of step i, and returns the last. */
double fl_program_values(const fl_program *program, const double *inputs, double *values);

/* At a kink this is the mean of the two sides, and at a jump 0. */
fl_partials fl_step_partials(const fl_program *program, const double *values, size_t step);

/* Sets adjoints[i] to the derivative of the result by step i, and adds those of the inputs to `gradient`. */
void fl_program_differentiate(const fl_program *program, const double *values, double *adjoints,
                              double *gradient);

/* Whether the program is, by its form, a polynomial of degree 2 or less. `values` come from any point, and
 * `degrees` has room for one double a step. */
bool fl_program_is_quadratic(const fl_program *program, const double *values, double *degrees);

#endif
