#include "kernels/simd/update.h"

static void update(fl_update *rule, const double *gradient, double *point) {
    update_all(rule, gradient, point);
}

const fl_descent_kernels FL_KERNEL(descent_kernels) = {
    .update = update,
    .quadratic = FL_KERNEL(quadratic),
    .quadratic_steps = FL_KERNEL(quadratic_steps),
    .quadratic_block = FL_KERNEL(quadratic_block),
    .row_sums = FL_KERNEL(row_sums),
    .batch_steps = FL_KERNEL(batch_steps),

    .copy_rows = FL_KERNEL(copy_rows),
};
