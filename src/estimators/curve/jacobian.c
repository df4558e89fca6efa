/* A curve's residuals and Jacobian, a block of rows at a time. The scratch columns are the Jacobian, the
 * residual and the tape's. */
#include "estimators/curve/jacobian.h"
#include "base/random.h"
#include "expr/tape.h"

typedef struct {
    const fl_curve_rows *rows;
    const double *point;
} evaluation;

size_t fl_curve_scratch_columns(const fl_curve_rows *rows) {
    return rows->size + 1 + fl_tape_scratch_columns(rows->program);
}

static void evaluate_block(const void *context, const fl_sweep_block *block) {
    const evaluation *e = context;
    const fl_curve_rows *rows = e->rows;
    const fl_tape tape = {.program = rows->program,
                          .dense = rows->engine->dense,
                          .variables = rows->size,
                          .columns = fl_sweep_column(block, rows->column_count > 1),
                          .column_stride = rows->rows.stride,
                          .rows = block->padded,
                          .scratch = fl_sweep_scratch(block, rows->size + 1),
                          .stride = FL_SWEEP_ROWS};
    const double *fitted = fl_tape_forward(&tape, e->point);
    double *seed = fl_tape_seed(&tape), *residuals = fl_sweep_scratch(block, rows->size);
    double factor = 1 / rows->unit;
    if (rows->is_weighted)
        rows->engine->kernels->shift(fl_sweep_column(block, rows->column_count), tape.rows, factor, 0, seed,
                                     NULL);
    else
        for (size_t row = 0; row < tape.rows; row++)
            seed[row] = factor;
    tape.dense->subtract(fl_sweep_column(block, 0), fitted, tape.rows, residuals);
    tape.dense->chain(residuals, seed, tape.rows, residuals);
    fl_clear(residuals + block->count, block->padded - block->count);
    for (size_t j = 0; j < rows->size; j++)
        fl_clear(fl_sweep_scratch(block, j), block->padded);
    fl_tape_backward(&tape, rows->scales, block->count, block->scratch);
    fl_sweep_add_exact_gram(block, 0);
}

fitline_status fl_curve_evaluate(fl_curve_rows *rows, const double *point, fitline_error *error) {
    rows->sweep.matrix = &rows->rows;
    return fl_sweep_run(&rows->sweep, evaluate_block, &(evaluation){rows, point}, true, error);
}

/* One row at random from each of `count` equal stretches, so that no period of the data is missed. */
fitline_status fl_curve_sample(fl_arena *arena, const fl_curve_rows *rows, size_t count,
                               fl_curve_rows *sample, fitline_error *error) {
    size_t total = rows->rows.rows;
    *sample = *rows;
    if (total <= count)
        return FITLINE_OK;
    size_t *listed = FL_NEW(arena, size_t, count);
    fl_random random = {.purpose = FL_FOR_SHUFFLES};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < count; i++) {
        size_t first = i * total / count;
        listed[i] = first + fl_random_below(&random, (i + 1) * total / count - first);
    }
    return fl_matrix_take(arena, &rows->rows, listed, count, &sample->rows, error);
}
