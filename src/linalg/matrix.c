#include "linalg/matrix.h"

#include "platform/resources.h"

fitline_status fl_engine_create(const fitline_run *run, fl_engine *engine, fitline_error *error) {
    FL_TRY(fl_kernels_select(run, &engine->kernels, error));
    engine->dense = engine->kernels->dense;
    engine->run = run ? *run : (fitline_run){0};
    return FITLINE_OK;
}

fitline_status fl_engine_poll(const fl_engine *engine, fitline_error *error) {
    const fitline_run *run = &engine->run;
    if (run->progress && !run->progress(run->progress_context, 0, 0))
        return fl_fail(error, FITLINE_CANCELLED, "cancelled");
    return FITLINE_OK;
}

fitline_status fl_engine_share(const fl_engine *engine,
                               fitline_status (*work)(void *context, const fl_task *task,
                                                      fitline_error *error),
                               void *context, size_t count, size_t each, fitline_error *error) {
    int64_t tasks = (int64_t)((count + each - 1) / each);
    fl_reduce reduce = {
        .context = context, .tasks = tasks, .workers = fl_worker_count(&engine->run, tasks), .work = work};
    return fl_reduce_run(&reduce, error);
}

fitline_status fl_matrix_create(fl_arena *arena, size_t rows, size_t columns, fl_matrix *matrix,
                                fitline_error *error) {
    /* Odd in cache lines, so that a row spreads over the cache. */
    size_t stride = fl_round_up(rows, FL_QUANTISED_LANES) + FL_MAX_LANES;
    FL_TRY(fl_check_memory((double)stride * (double)columns * sizeof(double), "holding the rows", error));
    *matrix = (fl_matrix){rows, columns, stride, fl_vector(arena, stride * columns), 0};
    return fl_arena_status(arena, error);
}

fitline_status fl_refuse_cell(const char *name, double value, size_t row, size_t column,
                              fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA, "%s contains %s, in row %zu and column %zu (from 0)", name,
                   isnan(value) ? "NaN" : "infinity", row, column);
}

fitline_status fl_matrix_take(fl_arena *arena, const fl_matrix *from, const size_t *rows, size_t count,
                              fl_matrix *out, fitline_error *error) {
    size_t arrays = from->columns + (from->levels ? FL_LEVEL_ARRAYS : 0);
    FL_TRY(fl_matrix_create(arena, count, arrays, out, error));
    fl_matrix_set_levels(out, from->levels);
    for (size_t j = 0; j < arrays; j++) {
        const double *source = fl_matrix_column(from, j);
        double *target = fl_matrix_column(out, j);
        for (size_t i = 0; i < count; i++)
            target[i] = source[rows[i]];
    }
    return FITLINE_OK;
}

void fl_matrix_add_products(const fl_engine *engine, const fl_matrix *matrix, const size_t *listed,
                            size_t count, const double **scratch, double *sums, size_t stride) {
    size_t padded = fl_round_up(matrix->rows, FL_MAX_LANES);
    for (size_t first = 0; first < padded; first += FL_SUM_ROWS) {
        for (size_t i = 0; i < count; i++)
            scratch[i] = fl_matrix_column(matrix, listed ? listed[i] : i) + first;
        fl_columns columns = {.count = count, .hi = scratch};
        engine->kernels->add_products(&(fl_products){.left = columns,
                                                     .right = columns,
                                                     .rows = fl_min(FL_SUM_ROWS, padded - first),
                                                     .sums = {sums, NULL},
                                                     .stride = stride,
                                                     .prefetch = &(fl_prefetch){0}});
    }
}

void fl_subtract_fit(const fl_engine *engine, const fl_matrix *matrix, const double *point, double *out) {
    enum { TOGETHER = 8 }; /* streams from memory at once */
    const double *columns[TOGETHER];
    double factors[TOGETHER];
    size_t count = 0;
    for (size_t j = 0; j < matrix->columns; j++) {
        columns[count] = fl_matrix_column(matrix, j);
        factors[count] = -point[j];
        count += point[j] != 0;
        if (count == TOGETHER || (count > 0 && j + 1 == matrix->columns)) {
            engine->dense->add_columns(out, factors, columns, count, matrix->rows);
            count = 0;
        }
    }
}

void fl_matrix_subtract_levels(const fl_matrix *matrix, const double *terms, size_t first, size_t count,
                               double *out) {
    if (!matrix->levels)
        return;
    const double *levels = fl_matrix_levels(matrix) + first,
                 *entries = fl_matrix_level_entries(matrix) + first;
    for (size_t i = 0; i < count; i++)
        out[i] -= entries[i] * terms[(uint32_t)levels[i]];
}

void fl_find_matrix_residuals(const fl_matrix *matrix, const double *point, double *out) {
    size_t terms = matrix->columns - 1;
    memmove(out, fl_matrix_column(matrix, terms), matrix->rows * sizeof *out);
    for (size_t j = 0; j < terms; j++)
        fl_add_scaled(out, out, -point[j], fl_matrix_column(matrix, j), matrix->rows);
    fl_matrix_subtract_levels(matrix, point + terms, 0, matrix->rows, out);
}

void fl_square_mirror(double *square, size_t size, size_t stride) {
    for (size_t first = 0; first < size; first += FL_MAX_LANES) {
        size_t end = fl_min(first + FL_MAX_LANES, size);
        for (size_t j = 0; j < end; j++)
            for (size_t i = fl_max(first, j + 1); i < end; i++)
                square[i * stride + j] = square[j * stride + i];
    }
}
