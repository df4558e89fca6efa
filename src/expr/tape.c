/* The scratch holds each step's adjoints, and then each step's values. */
#include "expr/tape.h"

#include "base/vectors.h"
#include "expr/derivative.h"

static double *adjoint_of(const fl_tape *tape, size_t step) {
    return tape->scratch + step * tape->stride;
}

static bool is_column(const fl_tape *tape, const fl_instruction *step) {
    return step->op == FL_OP_INPUT && step->input >= tape->variables;
}

static const double *value_of(const fl_tape *tape, size_t step) {
    const fl_instruction *own = &tape->program->steps[step];
    if (is_column(tape, own))
        return tape->columns + (own->input - tape->variables) * tape->column_stride;
    return adjoint_of(tape, tape->program->count + step);
}

static bool needs_adjoint(const fl_tape *tape, size_t step) {
    const fl_instruction *own = &tape->program->steps[step];
    return own->op != FL_OP_CONSTANT && !is_column(tape, own);
}

static bool is_square(const fl_tape *tape, const fl_instruction *step) {
    const fl_instruction *exponent = &tape->program->steps[step->b];
    return step->op == FL_OP_POWER && exponent->op == FL_OP_CONSTANT && exponent->constant == 2;
}

const double *fl_tape_forward(const fl_tape *tape, const double *point) {
    const fl_program *program = tape->program;
    for (size_t i = 0; i < program->count; i++) {
        const fl_instruction *step = &program->steps[i];
        const double *a = value_of(tape, step->a), *b = value_of(tape, step->b);
        double *out = adjoint_of(tape, program->count + i);
        if (step->op == FL_OP_CONSTANT)
            fl_fill(out, step->constant, tape->rows);
        else if (step->op == FL_OP_INPUT && !is_column(tape, step))
            fl_fill(out, point[step->input], tape->rows);
        else if (step->op == FL_OP_EXP)
            tape->dense->exp(a, tape->rows, out);
        else if (step->op == FL_OP_DIVIDE)
            tape->dense->divide(a, b, tape->rows, out);
        else if (step->op == FL_OP_MULTIPLY || is_square(tape, step))
            tape->dense->multiply(a, step->op == FL_OP_MULTIPLY ? b : a, tape->rows, out);
        else if (step->op != FL_OP_INPUT)
            fl_apply_step(step, tape->rows, a, b, out);
    }
    return value_of(tape, program->count - 1);
}

double *fl_tape_seed(const fl_tape *tape) {
    return adjoint_of(tape, tape->program->count - 1);
}

/* The program is a tree, so each adjoint is set once. In the chain rule a zero factor wins over an infinite
 * one, which gives the limit where a part is infinite and the whole is not: 1/(1 + half/dose) at dose 0. */
static void pass_back(const fl_tape *tape, size_t i, bool by_b) {
    const fl_instruction *step = &tape->program->steps[i];
    size_t operand = by_b ? step->b : step->a, rows = tape->rows;
    if (!needs_adjoint(tape, operand))
        return;
    const double *adjoint = adjoint_of(tape, i);
    double *out = adjoint_of(tape, operand);
    if (fl_is_sum(step->op)) {
        double partial = by_b ? fl_sum_partials(step->op).b : fl_sum_partials(step->op).a;
        for (size_t row = 0; row < rows; row++)
            out[row] = partial * adjoint[row];
        return;
    }
    fl_step_rows values = {.op = step->op,
                           .is_square = is_square(tape, step),
                           .piecewise = step->piecewise,
                           .a = value_of(tape, step->a),
                           .b = value_of(tape, step->b),
                           .result = value_of(tape, i),
                           .count = rows};
    fl_step_rows_partials(&values, by_b, out);
    tape->dense->chain(out, adjoint, rows, out);
}

void fl_tape_backward(const fl_tape *tape, const double *scales, size_t count, double *jacobian) {
    for (size_t i = tape->program->count; i-- > 0;) {
        const fl_instruction *step = &tape->program->steps[i];
        int operands = fl_operations[step->op].operands;
        if (operands > 0)
            pass_back(tape, i, false);
        if (operands > 1)
            pass_back(tape, i, true);
        if (operands == 0 && needs_adjoint(tape, i))
            tape->dense->add_scaled(jacobian + step->input * tape->stride, scales[step->input],
                                    adjoint_of(tape, i), count);
    }
}
