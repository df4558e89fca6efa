#include "linalg/array.h"

enum { TASK_CELLS = 1 << 17, TASK_COLUMNS = 64 };

fitline_status fl_array_check(const fitline_array *a, const char *name, fitline_error *error) {
    if ((!a->values && !a->starts && !fl_is_sparse(a)) ||
        (a->type != FITLINE_DOUBLE && a->type != FITLINE_FLOAT) || a->rows == 0 || a->columns == 0)
        return fl_fail(error, FITLINE_BAD_CALL, "%s needs doubles or floats, in a row and a column at least",
                       name);
    return FITLINE_OK;
}

const void *fl_array_at(const fitline_array *a, size_t row, size_t column) {
    ptrdiff_t bytes = (ptrdiff_t)fl_array_cell_bytes(a);
    const char *start = a->starts ? a->starts[column]
                                  : (const char *)a->values + (ptrdiff_t)column * a->column_stride * bytes;
    return start + (ptrdiff_t)row * a->row_stride * bytes;
}

static double cell_of(const fitline_array *a, const void *start, ptrdiff_t at) {
    return a->type == FITLINE_FLOAT ? ((const float *)start)[at] : ((const double *)start)[at];
}

double fl_array_get(const fitline_array *a, size_t row, size_t column) {
    if (fl_is_sparse(a)) {
        double value;
        fitline_array part = fl_array_part(a, column, 1);
        fl_sparse_read(&part, (fitline_rows){.first = row, .count = 1}, &value, 1);
        return value;
    }
    return cell_of(a, fl_array_at(a, row, column), 0);
}

fitline_array fl_array_part(const fitline_array *a, size_t first, size_t columns) {
    fitline_array part = *a;
    part.columns = columns;
    if (fl_is_sparse(a)) {
        size_t bytes = a->sparse.has_long_indices ? sizeof(int64_t) : sizeof(int32_t);
        part.sparse.offsets = (const char *)a->sparse.offsets + first * bytes;
        return part;
    }
    part.values = fl_array_at(a, 0, first);
    part.starts = a->starts ? a->starts + first : NULL;
    return part;
}

static void read_listed(const fitline_array *a, fitline_rows rows, fl_array_block out) {
    bool is_by_rows = fl_array_is_by_rows(a);
    for (size_t i = 0; is_by_rows && i < rows.count; i++) {
        const void *row = fl_array_at(a, (size_t)rows.indices[i], 0);
        for (size_t j = 0; j < a->columns; j++)
            out.cells[j * out.stride + i] = cell_of(a, row, (ptrdiff_t)j);
    }
    for (size_t j = 0; !is_by_rows && j < a->columns; j++) {
        const void *column = fl_array_at(a, 0, j);
        for (size_t i = 0; i < rows.count; i++)
            out.cells[j * out.stride + i] = cell_of(a, column, rows.indices[i] * a->row_stride);
    }
}

void fl_array_read(const fl_kernels *kernels, const fitline_array *a, fitline_rows rows, fl_array_block out) {
    bool are_floats = a->type == FITLINE_FLOAT;
    for (size_t j = 0; out.columns && j < a->columns; j++)
        out.columns[j] = out.cells + j * out.stride;
    if (fl_is_sparse(a)) {
        fl_sparse_read(a, rows, out.cells, out.stride);
        return;
    }
    if (rows.indices) {
        read_listed(a, rows, out);
        return;
    }
    if (fl_array_is_by_rows(a)) {
        kernels->gather_columns(fl_array_at(a, rows.first, 0), are_floats, a->row_stride, rows.count,
                                a->columns, out.cells, out.stride);
        return;
    }
    for (size_t j = 0; j < a->columns; j++) {
        const void *values = fl_array_at(a, rows.first, j);
        if (out.columns && !are_floats && a->row_stride == 1)
            out.columns[j] = values;
        else
            kernels->gather_columns(values, are_floats, a->row_stride, rows.count, 1,
                                    out.cells + j * out.stride, out.stride);
    }
}

void fl_array_read_across(const fl_kernels *kernels, const fitline_array *a, fl_array_block out) {
    if (fl_is_sparse(a)) {
        fitline_array transposed = {.values = a->values,
                                    .type = a->type,
                                    .rows = a->columns,
                                    .columns = a->rows,
                                    .sparse = a->sparse};
        transposed.sparse.is_by_columns = !a->sparse.is_by_columns;
        fl_array_read(kernels, &transposed, (fitline_rows){.count = a->columns}, out);
        return;
    }
    size_t together = a->starts ? 1 : a->columns;
    for (size_t j = 0; j < a->columns; j += together) {
        fitline_array transposed = {.values = fl_array_at(a, 0, j),
                                    .type = a->type,
                                    .rows = together,
                                    .columns = a->rows,
                                    .row_stride = a->starts ? 0 : a->column_stride,
                                    .column_stride = a->row_stride};
        fl_array_read(kernels, &transposed, (fitline_rows){.count = together},
                      (fl_array_block){out.cells + j, out.stride, a->starts ? NULL : out.columns});
    }
    for (size_t i = 0; a->starts && out.columns && i < a->rows; i++)
        out.columns[i] = out.cells + i * out.stride;
}

fitline_status fl_array_survey(const fitline_array *a, const char *name, double *largest,
                               fitline_error *error) {
    if (largest)
        fl_clear(largest, a->columns);
    if (fl_is_sparse(a)) {
        for (size_t j = 0; largest && j < a->columns; j++)
            for (size_t at = fl_line_start(a, j); at < fl_line_start(a, j + 1); at++)
                largest[j] = fl_larger(largest[j], fabs(fl_entry_value(a, at)));
        return FITLINE_OK;
    }
    for (size_t i = 0; i < a->rows; i++)
        for (size_t j = 0; j < a->columns; j++) {
            double value = fl_array_get(a, i, j);
            if (!isfinite(value))
                return fl_refuse_cell(name, value, i, j, error);
            if (largest)
                largest[j] = fl_larger(largest[j], fabs(value));
        }
    return FITLINE_OK;
}

typedef struct {
    const fl_kernels *kernels;
    const fitline_array *array;
    const fl_matrix *matrix;
    size_t task_columns;
} loading;

static fitline_status load_some(void *context, const fl_task *task, fitline_error *error) {
    const loading *l = context;
    size_t first = (size_t)task->index * l->task_columns,
           end = fl_min(first + l->task_columns, l->array->columns);
    size_t rows = l->matrix->rows;
    for (; first < end; first += TASK_COLUMNS) {
        fitline_array part = fl_array_part(l->array, first, fl_min(TASK_COLUMNS, end - first));
        double *cells = fl_matrix_column(l->matrix, first);
        fl_array_read(l->kernels, &part, (fitline_rows){.count = rows},
                      (fl_array_block){cells, l->matrix->stride, NULL});
        if (!isfinite(l->kernels->largest(cells, part.columns * l->matrix->stride)))
            return fl_fail(error, FITLINE_BAD_DATA, "a value is not finite");
    }
    return FITLINE_OK;
}

fitline_status fl_array_load(fl_arena *arena, const fl_engine *engine, const fitline_array *array,
                             const char *name, fl_matrix *out, fitline_error *error) {
    FL_TRY(fl_matrix_create(arena, array->rows, array->columns, out, error));
    if (fl_is_sparse(array)) {
        fl_sparse_read(array, (fitline_rows){.count = array->rows}, out->cells, out->stride);
        return FITLINE_OK;
    }
    loading l = {engine->kernels, array, out, fl_round_up(TASK_CELLS / array->rows + 1, TASK_COLUMNS)};
    fitline_status status = fl_engine_share(engine, load_some, &l, array->columns, l.task_columns, error);
    if (status == FITLINE_BAD_DATA)
        fl_array_survey(array, name, NULL, error);
    return status;
}

typedef struct {
    const fl_engine *engine;
    const fitline_array *array;
    const double *shares;
    size_t heaviest, task_columns;
    double *means, *deviations;
} description;

/* The sums are about the heaviest row, which lies among the others, so that little cancels. */
static void describe_columns(const description *d, size_t first, size_t count, fl_array_block block) {
    const fl_dense_kernels *dense = d->engine->dense;
    fitline_array part = fl_array_part(d->array, first, count);
    double origins[TASK_COLUMNS], sums[TASK_COLUMNS] = {0}, squares[TASK_COLUMNS] = {0};
    double shifted[FL_SUM_ROWS], weighted[FL_SUM_ROWS], shares[FL_SUM_ROWS] = {0};
    for (size_t j = 0; j < count; j++)
        origins[j] = fl_array_get(&part, d->heaviest, j);
    for (size_t row = 0; row < part.rows; row += FL_SUM_ROWS) {
        size_t rows = fl_min(FL_SUM_ROWS, part.rows - row);
        fl_array_read(d->engine->kernels, &part, (fitline_rows){NULL, row, rows}, block);
        fl_copy(shares, d->shares + row, rows);
        for (size_t j = 0; j < count; j++) {
            d->engine->kernels->shift(block.columns[j], rows, 1, origins[j], shifted, NULL);
            dense->multiply(shifted, shares, fl_round_up(rows, FL_MAX_LANES), weighted);
            sums[j] += dense->dot(shifted, shares, rows);
            squares[j] += dense->dot(shifted, weighted, rows);
        }
    }
    for (size_t j = 0; j < count; j++) {
        d->means[first + j] = origins[j] + sums[j];
        d->deviations[first + j] = sqrt(fmax(squares[j] - sums[j] * sums[j], 0));
    }
}

static fitline_status describe_some(void *context, const fl_task *task, fitline_error *error) {
    const description *d = context;
    size_t first = (size_t)task->index * d->task_columns,
           end = fl_min(first + d->task_columns, d->array->columns);
    size_t stride = fl_round_up(fl_min(d->array->rows, FL_SUM_ROWS), FL_MAX_LANES) + FL_MAX_LANES;
    const double *columns[TASK_COLUMNS];
    fl_arena arena = {0};
    double *cells = fl_arena_scratch(&arena, fl_min(TASK_COLUMNS, end - first) * stride, sizeof(double));
    FL_TRY(fl_arena_status(&arena, error));
    for (; first < end; first += TASK_COLUMNS)
        describe_columns(d, first, fl_min(TASK_COLUMNS, end - first),
                         (fl_array_block){cells, stride, columns});
    fl_arena_free(&arena);
    return FITLINE_OK;
}

fitline_status fl_array_describe(const fl_engine *engine, const fitline_array *array, const double *shares,
                                 double *means, double *deviations, fitline_error *error) {
    if (fl_is_sparse(array))
        return fl_sparse_describe(array, shares, means, deviations, error);
    description d = {engine, array,     shares, 0, fl_round_up(TASK_CELLS / array->rows + 1, TASK_COLUMNS),
                     means,  deviations};
    for (size_t row = 0; row < array->rows; row++)
        d.heaviest = shares[row] > shares[d.heaviest] ? row : d.heaviest;
    return fl_engine_share(engine, describe_some, &d, array->columns, d.task_columns, error);
}
