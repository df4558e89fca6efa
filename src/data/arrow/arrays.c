/* A table over the caller's arrays. */
#include <stdlib.h>

#include "base/limits.h"
#include "base/unicode.h"
#include "data/arrow/layout.h"
#include "data/arrow/string_cells.h"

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
    [FITLINE_UNREADABLE] = {.encoding = FL_UNREADABLE},
    [FITLINE_ARROW] = {.encoding = FL_UNREADABLE}};

typedef struct {
    const struct ArrowArray *chunks;
    size_t count;
    int64_t *starts; /* the first row of each; NULL for a column that is not Arrow's */
} chunk_list;

typedef struct {
    fl_batch_table table;
    chunk_list *lists; /* for each column */
} column_table;

static bool is_a_type(fitline_type type) {
    return (unsigned)type < FL_COUNT(array_types);
}

static void find_chunk(const fl_array_type *type, const chunk_list *list, int64_t row, fl_array *out) {
    size_t low = 0, high = list->count - 1;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (list->starts[middle] <= row)
            low = middle;
        else
            high = middle - 1;
    }
    fl_arrow_array(type, &list->chunks[low], row - list->starts[low], out);
}

static void find_array(const fl_batch_table *table, const fl_batch *batch, size_t column, fl_array *out) {
    const chunk_list *list = &((const column_table *)table)->lists[column];
    if (list->starts) {
        find_chunk(&table->types[column], list, batch->first_row, out);
        return;
    }
    const fitline_column *array = &table->data.arrays[column];
    *out = (fl_array){.type = &table->types[column],
                      .rows = batch->end_row - batch->first_row,
                      .values = array->values,
                      .stride = array->stride};
    out->values = fl_array_element(out, batch->first_row);
}

static fitline_status take_chunks(column_table *t, size_t column, fitline_error *error) {
    fitline_data *data = &t->table.data;
    const fitline_arrow_column *arrow = data->arrays[column].values;
    const char *name = data->arrays[column].name;
    data->arrays[column].values = NULL;
    if (!arrow || !arrow->schema)
        return fl_fail(error, FITLINE_BAD_CALL, "column '%s' needs an Arrow schema", fl_show(name).text);
    t->table.types[column] = fl_arrow_type(&data->arena, arrow->schema);
    chunk_list *list = &t->lists[column];
    *list =
        (chunk_list){arrow->chunks, arrow->chunk_count, FL_NEW(&data->arena, int64_t, arrow->chunk_count)};
    FL_TRY(fl_arena_status(&data->arena, error));
    int64_t left = data->rows;
    for (size_t i = 0; i < list->count && left >= 0; i++) {
        const struct ArrowArray *chunk = &list->chunks[i];
        if (chunk->length < 0 || !fl_arrow_has_buffers(&t->table.types[column], chunk, 0))
            return fl_fail(error, FITLINE_BAD_DATA, "a chunk of column '%s' does not fit its schema",
                           fl_show(name).text);
        list->starts[i] = data->rows - left;
        left -= chunk->length;
    }
    if (left != 0)
        return fl_fail(error, FITLINE_BAD_CALL, "column '%s' does not have as many rows as the table",
                       fl_show(name).text);
    return FITLINE_OK;
}

static int by_row(const void *first, const void *second) {
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

/* A batch ends wherever a chunk of any column does. */
static fitline_status cut_batches(column_table *t, fitline_error *error) {
    fl_batch_table *table = &t->table;
    fl_arena *arena = &table->data.arena;
    size_t count = 0, capacity = 0, batch_capacity = 0;
    int64_t *ends = NULL;
    for (const chunk_list *list = t->lists; list < t->lists + table->data.column_count; list++)
        for (size_t i = 1; i < list->count && FL_RESERVE(arena, ends, capacity, count + 1); i++)
            ends[count++] = list->starts[i];
    if (!FL_RESERVE(arena, ends, capacity, count + 1))
        return fl_no_memory(error);
    ends[count++] = table->data.rows;
    qsort(ends, count, sizeof *ends, by_row);
    for (size_t i = 0; i < count; i++) {
        int64_t start = i > 0 ? ends[i - 1] : 0;
        if (start < ends[i] && FL_RESERVE(arena, table->batches, batch_capacity, table->batch_count + 1))
            table->batches[table->batch_count++] = (fl_batch){.first_row = start, .end_row = ends[i]};
    }
    return fl_arena_status(arena, error);
}

static fitline_status describe_columns(fl_batch_table *table, const fitline_column *columns,
                                       fitline_error *error) {
    column_table *t = (column_table *)table;
    fitline_data *data = &table->data;
    data->arrays = FL_NEW(&data->arena, fitline_column, data->column_count);
    data->columns = FL_NEW(&data->arena, fl_column, data->column_count);
    table->types = FL_NEW(&data->arena, fl_array_type, data->column_count);
    t->lists = FL_NEW(&data->arena, chunk_list, data->column_count);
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
        if (column.type == FITLINE_ARROW)
            FL_TRY(take_chunks(t, i, error));
        data->columns[i] = fl_column_of_type(column.name, &table->types[i]);
    }
    FL_TRY(fl_arena_status(&data->arena, error));
    FL_TRY(cut_batches(t, error));
    fl_arrow_list_plain_arrays(table);
    fl_guess_string_kinds(table);
    return fl_data_index(data, error);
}

fitline_status fitline_data_from_columns(const fitline_column *columns, size_t count, int64_t rows,
                                         fitline_data **out, fitline_error *error) {
    *out = NULL;
    if (!columns || count == 0 || count > FL_MAX_COLUMNS || rows < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "a table needs 1 to %d columns and 0 or more rows",
                       FL_MAX_COLUMNS);
    fl_batch_table *table = fl_owner_create(sizeof(column_table));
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
        matrix->type == FITLINE_ARROW || matrix->columns >= FL_MAX_COLUMNS)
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
