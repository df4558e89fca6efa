/* The local derivative of each operation, and reverse-mode differentiation of a program at one point. */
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

/* One operation on many rows. */
typedef struct {
    fl_op op;
    bool is_square;                /* a power whose exponent is the constant 2 */
    const fl_piecewise *piecewise; /* of FL_OP_PIECEWISE */
    const double *a, *b, *result;
    size_t count;
} fl_step_rows;

/* Each row's derivative by the first operand or, if `by_b`, by the second. */
void fl_step_rows_partials(const fl_step_rows *rows, bool by_b, double *out);

static inline bool fl_is_sum(fl_op op) {
    return op == FL_OP_ADD || op == FL_OP_SUBTRACT || op == FL_OP_NEGATE;
}

/* Those of a sum are the same on every row. */
fl_partials fl_sum_partials(fl_op op);

/* A zero factor wins over an infinite one: the tip of sqrt(x^2 + y^2) is a kink, like that of abs. */
static inline double fl_chained(double outer, double inner) {
    return outer == 0 || inner == 0 ? 0 : outer * inner;
}

/* Sets adjoints[i] to the derivative of the result by step i, and adds those of the inputs to `gradient`. */
void fl_program_differentiate(const fl_program *program, const double *values, double *adjoints,
                              double *gradient);

/* Whether the program is, by its form, a polynomial of degree 2 or less. `values` come from any point, and
 * `degrees` has room for one double a step. */
bool fl_program_is_quadratic(const fl_program *program, const double *values, double *degrees);

/* Whether it is, by its form, of degree 1 or less in those of its first `count` inputs that are chosen. */
bool fl_program_is_linear(const fl_program *program, const bool *is_chosen, size_t count, double *degrees);

#endif
