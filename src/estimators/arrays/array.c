#include "estimators/arrays/array.h"

enum { TASK_CELLS = 1 << 17, TASK_COLUMNS = 64 };

fitline_status fl_array_check(const fitline_array *a, const char *name, fitline_error *error) {
    if ((!a->values && !a->starts) || (a->type != FITLINE_DOUBLE && a->type != FITLINE_FLOAT) ||
        a->rows == 0 || a->columns == 0)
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
    return cell_of(a, fl_array_at(a, row, column), 0);
}

fitline_array fl_array_part(const fitline_array *a, size_t first, size_t columns) {
    fitline_array part = *a;
    part.columns = columns;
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
    for (size_t i = 0; i < a->rows; i++)
        for (size_t j = 0; j < a->columns; j++) {
            double value = fl_array_get(a, i, j);
            if (!isfinite(value))
                return fl_fail(error, FITLINE_BAD_DATA, "%s contains %s, in row %zu and column %zu (from 0)",
                               name, isnan(value) ? "NaN" : "infinity", i, j);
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
    loading l = {engine->kernels, array, out, fl_round_up(TASK_CELLS / array->rows + 1, TASK_COLUMNS)};
    fitline_status status = fl_engine_share(engine, load_some, &l, array->columns, l.task_columns, error);
    if (status == FITLINE_BAD_DATA)
        fl_array_survey(array, name, NULL, error);
    return status;
}
