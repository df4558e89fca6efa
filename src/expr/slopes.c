/* The scratch holds each step's values, then each step's slopes, and then one step's partial derivatives. */
#include "expr/slopes.h"

#include "base/vectors.h"
#include "expr/derivative.h"

static double *column_at(const fl_direction *d, size_t index) {
    return d->scratch + index * d->stride;
}

static const double *value_of(const fl_program *program, const fl_direction *d, size_t index) {
    const fl_instruction *step = &program->steps[index];
    if (step->op != FL_OP_INPUT)
        return column_at(d, index);
    return (step->is_local_time ? d->local_times : d->inputs)[step->input];
}

/* NULL for zeros. */
static const double *slope_of(const fl_program *program, const fl_direction *d, size_t index) {
    const fl_instruction *step = &program->steps[index];
    if (step->op == FL_OP_INPUT)
        return d->input_slopes[step->input];
    return step->op == FL_OP_CONSTANT ? NULL : column_at(d, program->count + index);
}

static void run_step(const fl_program *program, const fl_direction *d, size_t index) {
    const fl_instruction *step = &program->steps[index];
    double *result = column_at(d, index), *slopes = column_at(d, program->count + index);
    double *partials = column_at(d, 2 * program->count);
    fl_step_rows rows = {.op = step->op,
                         .piecewise = step->piecewise,
                         .a = value_of(program, d, step->a),
                         .b = value_of(program, d, step->b),
                         .result = result,
                         .count = d->rows};
    fl_apply_step(step, d->rows, rows.a, rows.b, result);
    fl_clear(slopes, d->rows);
    for (int by_b = 0; by_b < fl_operations[step->op].operands; by_b++) {
        const double *moved = slope_of(program, d, by_b ? step->b : step->a);
        if (!moved)
            continue;
        fl_step_rows_partials(&rows, by_b, partials);
        for (size_t row = 0; row < d->rows; row++)
            slopes[row] += fl_chained(moved[row], partials[row]);
    }
}

void fl_program_slopes(const fl_program *program, const fl_direction *d, double *out) {
    for (size_t i = 0; i < program->count; i++) {
        const fl_instruction *step = &program->steps[i];
        if (step->op == FL_OP_CONSTANT)
            fl_fill(column_at(d, i), step->constant, d->rows);
        else if (step->op != FL_OP_INPUT)
            run_step(program, d, i);
    }
    const double *slopes = slope_of(program, d, program->count - 1);
    if (slopes)
        fl_copy(out, slopes, d->rows);
    else
        fl_clear(out, d->rows);
}
