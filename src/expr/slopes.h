/* Forward-mode differentiation of a program on a block of rows: the slope of its result along one direction.
 */
#ifndef FL_EXPR_SLOPES_H
#define FL_EXPR_SLOPES_H

#include "expr/program.h"

typedef struct {
    const double *const *inputs, *const *local_times; /* as fl_program_run_zoned takes them */
    const double *const *input_slopes;                /* NULL for an input that does not move */
    size_t rows;
    double *scratch; /* fl_slope_scratch_columns() columns, `stride` apart */
    size_t stride;
} fl_direction;

static inline size_t fl_slope_scratch_columns(const fl_program *program) {
    return 2 * program->count + 1;
}

/* Sets `out` to the slope on each row. */
void fl_program_slopes(const fl_program *program, const fl_direction *direction, double *out);

#endif
