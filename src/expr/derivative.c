#include "expr/derivative.h"

#include <math.h>
#include <string.h>

double fl_program_values(const fl_program *program, const double *inputs, double *values) {
    for (size_t i = 0; i < program->count; i++) {
        const fl_instruction *step = &program->steps[i];
        if (step->op == FL_OP_CONSTANT)
            values[i] = step->constant;
        else if (step->op == FL_OP_INPUT)
            values[i] = inputs[step->input];
        else
            fl_apply_step(step, 1, &values[step->a], &values[step->b], &values[i]);
    }
    return values[program->count - 1];
}

/* A base of 0 or infinity gives a power that is flat in its exponent, but for the jump at 0. */
FL_INLINE fl_partials power_partials(double base, double exponent, double result, bool has_fixed_exponent) {
    fl_partials partials = {0};
    if (exponent != 0)
        partials.a = exponent * (exponent == 2 ? base : pow(base, exponent - 1));
    if (!has_fixed_exponent && result != 0 && base != 0 && !isinf(base))
        partials.b = result * log(base);
    return partials;
}

static fl_partials selection_partials(bool takes_a, bool is_tie) {
    double share = is_tie ? 0.5 : takes_a;
    return (fl_partials){share, 1 - share};
}

FL_INLINE double function_slope(fl_op op, double a, double result) {
    switch (op) {
    case FL_OP_NEGATE:
        return -1;
    case FL_OP_AS_NUMBER:
        return 1;
    case FL_OP_EXP:
        return result;
    case FL_OP_EXPM1:
        return exp(a);
    case FL_OP_LOG:
        return 1 / a;
    case FL_OP_LOG1P:
        return 1 / (1 + a);
    case FL_OP_LOG2:
        return M_LOG2E / a;
    case FL_OP_LOG10:
        return M_LOG10E / a;
    case FL_OP_SQRT:
        return 0.5 / result;
    case FL_OP_SIN:
        return cos(a);
    case FL_OP_COS:
        return -sin(a);
    case FL_OP_TAN:
        return 1 + result * result;
    case FL_OP_ATAN:
        return 1 / (1 + a * a);
    case FL_OP_TANH: /* 1 - tanh^2 would cancel to nothing in the tails */
        return pow(cosh(a), -2);
    case FL_OP_ASINH:
        return 1 / hypot(1, a);
    case FL_OP_ABS:
        return (a > 0) - (a < 0);
    default:
        return 0;
    }
}

/* The local rules. Inlined, so that a caller with a constant `op` keeps only what it uses. */
FL_INLINE fl_partials partials_of(fl_op op, double a, double b, double result, bool is_b_fixed) {
    switch (op) {
    case FL_OP_ADD:
        return (fl_partials){1, 1};
    case FL_OP_SUBTRACT:
        return (fl_partials){1, -1};
    case FL_OP_MULTIPLY:
        return (fl_partials){b, a};
    case FL_OP_DIVIDE:
        return (fl_partials){1 / b, -result / b};
    case FL_OP_POWER:
        return power_partials(a, b, result, is_b_fixed);
    case FL_OP_REMAINDER:
        return (fl_partials){1, -rint((a - result) / b)};
    case FL_OP_THEN:
        return (fl_partials){0, a != 0};
    case FL_OP_UNLESS:
        return (fl_partials){b == 0, 0};
    case FL_OP_MIN:
        return selection_partials(a < b, a == b);
    case FL_OP_MAX:
        return selection_partials(a > b, a == b);
    default:
        return (fl_partials){function_slope(op, a, result), 0};
    }
}

fl_partials fl_step_partials(const fl_program *program, const double *values, size_t step) {
    const fl_instruction *own = &program->steps[step];
    if (own->piecewise)
        return (fl_partials){fl_piecewise_slope(own->piecewise, values[own->a]), 0};
    return partials_of(own->op, values[own->a], values[own->b], values[step],
                       program->steps[own->b].op == FL_OP_CONSTANT);
}

FL_INLINE void fill_partials(fl_op op, const fl_step_rows *rows, bool by_b, double *restrict out) {
    const double *a = rows->a, *b = rows->b, *result = rows->result;
    size_t count = rows->count;
    for (size_t i = 0; by_b && i < count; i++)
        out[i] = partials_of(op, a[i], b[i], result[i], false).b;
    for (size_t i = 0; !by_b && i < count; i++)
        out[i] = partials_of(op, a[i], b[i], result[i], true).a;
}

FL_INLINE void fill_square_partials(const fl_step_rows *rows, double *restrict out) {
    for (size_t i = 0; i < rows->count; i++)
        out[i] = partials_of(FL_OP_POWER, rows->a[i], 2, 0, true).a;
}

static void fill_piecewise_partials(const fl_step_rows *rows, double *restrict out) {
    for (size_t i = 0; i < rows->count; i++)
        out[i] = fl_piecewise_slope(rows->piecewise, rows->a[i]);
}

/* The common operations get a loop each, which the compiler vectorises. */
void fl_step_rows_partials(const fl_step_rows *rows, bool by_b, double *out) {
    if (rows->is_square)
        fill_square_partials(rows, out);
    else if (rows->op == FL_OP_PIECEWISE)
        fill_piecewise_partials(rows, out);
    else if (rows->op == FL_OP_MULTIPLY)
        fill_partials(FL_OP_MULTIPLY, rows, by_b, out);
    else if (rows->op == FL_OP_DIVIDE)
        fill_partials(FL_OP_DIVIDE, rows, by_b, out);
    else if (rows->op == FL_OP_EXP)
        fill_partials(FL_OP_EXP, rows, by_b, out);
    else
        fill_partials(rows->op, rows, by_b, out);
}

fl_partials fl_sum_partials(fl_op op) {
    return partials_of(op, 0, 0, 0, true);
}

void fl_program_differentiate(const fl_program *program, const double *values, double *adjoints,
                              double *gradient) {
    memset(adjoints, 0, program->count * sizeof *adjoints);
    adjoints[program->count - 1] = 1;
    for (size_t i = program->count; i-- > 0;) {
        const fl_instruction *step = &program->steps[i];
        if (step->op == FL_OP_INPUT) {
            gradient[step->input] += adjoints[i];
        } else if (step->op != FL_OP_CONSTANT) {
            fl_partials partials = fl_step_partials(program, values, i);
            adjoints[step->a] += fl_chained(adjoints[i], partials.a);
            adjoints[step->b] += fl_chained(adjoints[i], partials.b);
        }
    }
}

/* Of an operation; infinite for what is no polynomial. `exponent` is the second operand, or NaN. */
static double degree_of(const fl_instruction *step, double exponent, const double *degrees) {
    double a = degrees[step->a];
    double b = degrees[step->b];
    if (fl_is_sum(step->op))
        return fmax(a, b);
    if (step->op == FL_OP_MULTIPLY || a + b == 0)
        return a + b;
    if ((step->op == FL_OP_DIVIDE || step->op == FL_OP_UNLESS) && b == 0)
        return a;
    if (step->op == FL_OP_THEN && a == 0)
        return b;
    if (step->op == FL_OP_POWER && b == 0 && (exponent == 1 || exponent == 2))
        return a * exponent;
    return INFINITY;
}

bool fl_program_is_quadratic(const fl_program *program, const double *values, double *degrees) {
    for (size_t i = 0; i < program->count; i++) {
        const fl_instruction *step = &program->steps[i];
        degrees[i] = fl_operations[step->op].operands ? degree_of(step, values[step->b], degrees)
                                                      : step->op == FL_OP_INPUT;
    }
    return degrees[program->count - 1] <= 2;
}

bool fl_program_is_linear(const fl_program *program, const bool *is_chosen, size_t count, double *degrees) {
    for (size_t i = 0; i < program->count; i++) {
        const fl_instruction *step = &program->steps[i];
        if (fl_operations[step->op].operands)
            degrees[i] = degree_of(step, NAN, degrees);
        else
            degrees[i] = step->op == FL_OP_INPUT && step->input < count && is_chosen[step->input];
    }
    return degrees[program->count - 1] <= 1;
}
