/* A table over the caller's arrays. */
#include "base/limits.h"
#include "base/unicode.h"
#include "table/batches.h"

static const fl_array_type array_types[] = {
    [FITLINE_DOUBLE] = {.encoding = FL_REALS, .size = sizeof(double)},
    [FITLINE_FLOAT] = {.encoding = FL_REALS, .size = sizeof(float)},
    [FITLINE_STRING] = {.encoding = FL_C_STRINGS, .size = sizeof(const char *)},
    [FITLINE_INT8] = {.encoding = FL_SIGNED, .size = 1},
    [FITLINE_INT16] = {.encoding = FL_SIGNED, .size = 2},
    [FITLINE_INT32] = {.encoding = FL_SIGNED, .size = 4},
    [FITLINE_INT64] = {.encoding = FL_SIGNED, .size = 8},
    [FITLINE_UINT8] = {.encoding = FL_UNSIGNED, .size = 1},
    [FITLINE_UINT16] = {.encoding = FL_UNSIGNED, .size = 2},
    [FITLINE_UINT32] = {.encoding = FL_UNSIGNED, .size = 4},
    [FITLINE_UINT64] = {.encoding = FL_UNSIGNED, .size = 8},
    [FITLINE_BOOL] = {.encoding = FL_TRUTH_BYTES, .size = 1},
    [FITLINE_TIME] =
        {.encoding = FL_SIGNED, .size = 8, .unit = 86400e6, .is_date = true, .marks_missing = true},
    [FITLINE_UNREADABLE] = {.encoding = FL_UNREADABLE}};

static bool is_a_type(fitline_type type) {
    return (unsigned)type < FL_COUNT(array_types);
}

static void find_array(const fl_batch_table *table, const fl_batch *batch, size_t column, fl_array *out) {
    const fitline_column *array = &table->data.arrays[column];
    *out = (fl_array){.type = &table->types[column],
                      .rows = batch->end_row,
                      .values = array->values,
                      .stride = array->stride};
}

static fitline_status describe_columns(fl_batch_table *table, const fitline_column *columns,
                                       fitline_error *error) {
    fitline_data *data = &table->data;
    data->arrays = FL_NEW(&data->arena, fitline_column, data->column_count);
    data->columns = FL_NEW(&data->arena, fl_column, data->column_count);
    table->types = FL_NEW(&data->arena, fl_array_type, data->column_count);
    table->batches = FL_NEW(&data->arena, fl_batch, 1);
    for (size_t i = 0; i < data->column_count && !data->arena.failed; i++) {
        fitline_column column = columns[i];
        if (!column.name || !*column.name || !fl_is_utf8(column.name, strlen(column.name)))
            return fl_fail(error, FITLINE_BAD_CALL, "column %zu needs a name in UTF-8", i);
        if ((!column.values && data->rows > 0 && column.type != FITLINE_UNREADABLE) ||
            !is_a_type(column.type))
            return fl_fail(error, FITLINE_BAD_CALL, "column '%s' needs values and a type",
                           fl_show(column.name).text);
        column.name = fl_normalize(&data->arena, column.name, FL_COMPOSED);
        column.stride = column.stride ? column.stride : 1;
        data->arrays[i] = column;
        table->types[i] = array_types[column.type];
        data->columns[i] = fl_column_of_type(column.name, &table->types[i]);
    }
    FL_TRY(fl_arena_status(&data->arena, error));
    table->batches->end_row = data->rows;
    table->batch_count = data->rows > 0;
    return fl_data_index(data, error);
}

fitline_status fitline_data_from_columns(const fitline_column *columns, size_t count, int64_t rows,
                                         fitline_data **out, fitline_error *error) {
    *out = NULL;
    if (!columns || count == 0 || count > FL_MAX_COLUMNS || rows < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "a table needs 1 to %d columns and 0 or more rows",
                       FL_MAX_COLUMNS);
    fl_batch_table *table = fl_owner_create(sizeof *table);
    if (!table)
        return fl_no_memory(error);
    table->data.name = "the table";
    table->data.column_count = count;
    table->data.has_header = true;
    table->data.rows = rows;
    table->data.pass = fl_pass_over_batches;
    table->find_array = find_array;
    return fl_owner_hand_over(describe_columns(table, columns, error), table, out);
}

fitline_status fitline_data_from_matrix(const fitline_matrix *matrix, fitline_data **out,
                                        fitline_error *error) {
    *out = NULL;
    if (!matrix || !matrix->x || !is_a_type(matrix->type) || matrix->type == FITLINE_STRING ||
        matrix->columns >= FL_MAX_COLUMNS)
        return fl_fail(error, FITLINE_BAD_CALL, "a matrix needs numbers, in fewer than %d columns",
                       FL_MAX_COLUMNS);
    fl_arena arena = {0};
    size_t count = matrix->columns;
    fitline_type type = matrix->type == FITLINE_BOOL ? FITLINE_UINT8 : matrix->type;
    size_t column_step = array_types[type].size * (matrix->column_major ? (size_t)matrix->rows : 1);
    fitline_column *columns = FL_NEW(&arena, fitline_column, count + 1);
    for (size_t i = 0; i < count && columns; i++)
        columns[i] = (fitline_column){.name = fl_arena_format(&arena, "x%zu", i + 1),
                                      .type = type,
                                      .values = (const char *)matrix->x + i * column_step,
                                      .stride = matrix->column_major ? 1 : (ptrdiff_t)count};
    if (matrix->y && columns)
        columns[count++] = (fitline_column){.name = "y", .type = type, .values = matrix->y};
    fitline_status status = fl_arena_status(&arena, error);
    if (status == FITLINE_OK)
        status = fitline_data_from_columns(columns, count, matrix->rows, out, error);
    fl_arena_free(&arena);
    return status;
}
