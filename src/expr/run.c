/* Runs a program over a block of rows, on a stack of columns. */
#include "base/limits.h"
#include "base/vectors.h"
#include "expr/program.h"

void fl_program_run(const fl_program *program, const double *const *inputs, size_t rows, double *scratch,
                    double *out) {
    fl_program_run_zoned(program, inputs, inputs, rows, scratch, out);
}

void fl_program_run_zoned(const fl_program *program, const double *const *inputs,
                          const double *const *local_times, size_t rows, double *scratch, double *out) {
    /* Each level of nesting leaves at most one value waiting, and formulas add a few levels of their own. */
    const double *waiting[2 * FL_MAX_NESTING];
    waiting[0] = out;
    size_t count = 0;
    for (size_t i = 0; i < program->count; i++) {
        const fl_instruction *step = &program->steps[i];
        size_t operands = (size_t)fl_operations[step->op].operands;
        count -= operands;
        double *result = count == 0 ? out : scratch + count * rows;
        if (step->op == FL_OP_CONSTANT) {
            fl_fill(result, step->constant, rows);
        } else if (operands) {
            fl_apply_step(step, rows, waiting[count], waiting[count + operands - 1], result);
        }
        const double *const *source = step->is_local_time ? local_times : inputs;
        waiting[count++] = step->op == FL_OP_INPUT ? source[step->input] : result;
    }
    if (waiting[0] != out)
        memcpy(out, waiting[0], rows * sizeof *out);
}
