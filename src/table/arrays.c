/* A table over the caller's arrays. Contiguous doubles are used where they lie. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"
#include "base/limits.h"
#include "base/unicode.h"
#include "table/crew.h"

enum { TASK_CELLS = 1 << 17, MOST_PREFETCHED_FIELDS = 128 };

/* Fields that are neighbours in each row of a matrix, and so are transposed together. */
typedef struct {
    const fitline_column *first;
    const size_t *fields;
    size_t count;
} field_run;

typedef struct {
    const fitline_data *data;
    fl_crew crew;
    field_run *runs;
    size_t run_count;
    int64_t task_rows;
    _Atomic int64_t rows_done;
} array_pass;

typedef struct {
    int64_t first_row;
    fl_cells *cells;
    double *numbers;
    uint32_t **codes;
    fl_level_cache *caches;
    const char **next_starts;
    fl_prefetch prefetch;
} array_reader;

static ptrdiff_t element_size(const fitline_column *column) {
    return column->type == FITLINE_FLOAT ? sizeof(float) : sizeof(double);
}

static const char *address_of(const fitline_column *column, int64_t row) {
    return (const char *)column->values + row * column->stride * element_size(column);
}

static void locate(const fl_block *block, size_t row, fitline_error *error) {
    const array_reader *reader = block->reader;
    fl_explain(error, "row %" PRId64 " (from 0): %s", reader->first_row + (int64_t)row, fl_message(error));
}

static array_reader *create_reader(const array_pass *state, fl_arena *arena) {
    const fl_pass *pass = state->crew.pass;
    array_reader *reader = FL_NEW(arena, array_reader, 1);
    if (!reader)
        return NULL;
    reader->cells = FL_NEW(arena, fl_cells, pass->field_count);
    reader->numbers = FL_NEW(arena, double, pass->field_count * state->crew.column_stride);
    reader->codes = FL_NEW(arena, uint32_t *, pass->field_count);
    reader->caches = FL_NEW(arena, fl_level_cache, pass->field_count);
    reader->next_starts = FL_NEW(arena, const char *, pass->field_count);
    for (size_t f = 0; f < pass->field_count && !arena->failed; f++)
        if (pass->fields[f].kind == FL_TEXT) {
            reader->cells[f].codes = reader->codes[f] = FL_NEW(arena, uint32_t, state->crew.block_rows);
            fl_level_cache_init(&reader->caches[f], arena);
        }
    return reader;
}

/* Numbers get here when a model knows their column as text. */
static const char *text_at(const fitline_column *column, int64_t row, fl_number_text *digits) {
    const void *address = address_of(column, row);
    if (column->type == FITLINE_STRING)
        return *(const char *const *)address;
    double value = column->type == FITLINE_FLOAT ? *(const float *)address : *(const double *)address;
    *digits = fl_show_number(value, 0);
    return isnan(value) ? NULL : digits->text;
}

static fitline_status read_texts(const array_pass *state, const field_run *run, const fl_block *block,
                                 fitline_error *error) {
    array_reader *reader = block->reader;
    size_t field = run->fields[0];
    fl_level_cache *cache = &reader->caches[field];
    for (size_t row = 0; row < block->rows; row++) {
        fl_number_text digits;
        const char *text = text_at(run->first, reader->first_row + (int64_t)row, &digits);
        size_t size = text ? strlen(text) : 0;
        uint32_t *code = &reader->codes[field][row];
        *code = FL_NO_LEVEL;
        if (size == 0 || fl_level_cache_search(cache, text, size, code))
            continue;
        fitline_status status =
            fl_levels_add(state->crew.pass->fields[field].levels, text, size, code, error);
        if (status != FITLINE_OK) {
            locate(block, row, error);
            return status;
        }
        FL_TRY(fl_level_cache_add(cache, text, size, *code, error));
    }
    return FITLINE_OK;
}

static fitline_status read_block(const array_pass *state, const fl_block *block, fitline_error *error) {
    const fl_pass *pass = state->crew.pass;
    array_reader *reader = block->reader;
    double *scratch = reader->numbers;
    for (const field_run *run = state->runs; run < state->runs + state->run_count; run++) {
        const fitline_column *column = run->first;
        const void *values = address_of(column, reader->first_row);
        if (pass->fields[run->fields[0]].kind == FL_TEXT) {
            FL_TRY(read_texts(state, run, block, error));
        } else if (column->type == FITLINE_DOUBLE && column->stride == 1) {
            reader->cells[run->fields[0]].numbers = values;
        } else {
            pass->kernels->gather_columns(values, column->type == FITLINE_FLOAT, column->stride, block->rows,
                                          run->count, scratch, state->crew.column_stride);
            for (size_t i = 0; i < run->count; i++, scratch += state->crew.column_stride)
                reader->cells[run->fields[i]].numbers = scratch;
        }
    }
    return FITLINE_OK;
}

/* Lets the sums of this block hide the wait for the next one, if the cache has room for both. */
static void plan_prefetch(const array_pass *state, array_reader *reader, int64_t row) {
    fl_prefetch *plan = &reader->prefetch;
    size_t rows = state->crew.block_rows;
    *plan = (fl_prefetch){.starts = reader->next_starts};
    if (state->crew.pass->field_count > MOST_PREFETCHED_FIELDS || row + (int64_t)rows > state->data->rows)
        return;
    for (const field_run *run = state->runs; run < state->runs + state->run_count; run++) {
        plan->bytes = rows * (size_t)element_size(run->first);
        for (size_t i = 0; i < run->count && (size_t)run->first->stride == run->count; i++)
            reader->next_starts[plan->count++] = address_of(run->first, row) + i * plan->bytes;
    }
}

static fitline_status work(void *context, const fl_task *task, fitline_error *error) {
    array_pass *state = context;
    fl_seat *seat = &state->crew.worker_seats[task->worker];
    if (!seat->of_source)
        seat->of_source = create_reader(state, &seat->arena);
    FL_TRY(fl_crew_begin(&state->crew, task, error));
    array_reader *reader = seat->of_source;
    size_t row = (size_t)(task->index * state->task_rows);
    size_t end = fl_min(row + (size_t)state->task_rows, (size_t)state->data->rows);
    fl_block block = {
        .cells = reader->cells, .prefetch = &reader->prefetch, .locate = locate, .reader = reader};
    for (; row < end; row += block.rows) {
        reader->first_row = (int64_t)row;
        block.rows = fl_min(state->crew.block_rows, end - row);
        FL_TRY(read_block(state, &block, error));
        plan_prefetch(state, reader, (int64_t)(row + block.rows));
        FL_TRY(fl_crew_add(&state->crew, task, &block, error));
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, fl_task *task, fitline_error *error) {
    array_pass *state = context;
    state->rows_done = (task->index + 1) * state->task_rows;
    return fl_crew_commit(&state->crew, task, error);
}

static bool keep_going(void *context) {
    array_pass *state = context;
    int64_t rows = state->data->rows;
    return fl_crew_report(&state->crew, (int64_t)fl_min((size_t)state->rows_done, (size_t)rows), rows);
}

static bool continues(const field_run *run, const fitline_column *column) {
    const fitline_column *first = run->first;
    ptrdiff_t count = (ptrdiff_t)run->count;
    return column->type == first->type && column->stride == first->stride && count < first->stride &&
           (uintptr_t)column->values == (uintptr_t)first->values + (uintptr_t)(count * element_size(first));
}

static int by_column(const void *a, const void *b, void *fields) {
    size_t first = ((const fl_field *)fields)[*(const size_t *)a].column;
    size_t second = ((const fl_field *)fields)[*(const size_t *)b].column;
    return (first > second) - (first < second);
}

static fitline_status find_runs(array_pass *state, fitline_error *error) {
    const fl_pass *pass = state->crew.pass;
    size_t *order = FL_NEW(&state->crew.arena, size_t, pass->field_count);
    state->runs = FL_NEW(&state->crew.arena, field_run, pass->field_count);
    FL_TRY(fl_arena_status(&state->crew.arena, error));
    for (size_t f = 0; f < pass->field_count; f++)
        order[f] = f;
    qsort_r(order, pass->field_count, sizeof *order, by_column, (void *)pass->fields);
    field_run *open_run = NULL;
    for (size_t i = 0; i < pass->field_count; i++) {
        const fl_field *field = &pass->fields[order[i]];
        const fitline_column *column = &state->data->arrays[field->column];
        if (field->kind == FL_NUMBER && column->type == FITLINE_STRING)
            return fl_fail(error, FITLINE_BAD_DATA, "column '%s' holds text, where the model needs numbers",
                           fl_show(column->name).text);
        if (field->kind == FL_NUMBER && open_run && continues(open_run, column)) {
            open_run->count++;
            continue;
        }
        state->runs[state->run_count++] = (field_run){.first = column, .fields = order + i, .count = 1};
        open_run = field->kind == FL_NUMBER ? &state->runs[state->run_count - 1] : NULL;
    }
    return FITLINE_OK;
}

/* Few tasks come in a power of two, so that threads end together. */
static int64_t rows_per_task(const fl_pass *pass, size_t rows) {
    size_t wanted = fl_max(TASK_CELLS / fl_max(pass->field_count, 1), pass->consumer.task_rows);
    size_t tasks = 1;
    while (tasks * wanted < rows && tasks < 64)
        tasks *= 2;
    if (tasks * wanted < rows)
        return (int64_t)fl_round_up(wanted, FL_SUM_ROWS);
    return (int64_t)fl_round_up(rows / tasks + 1, 64);
}

static fitline_status pass_over_arrays(fitline_data *data, fl_pass *pass, fitline_error *error) {
    array_pass state = {.data = data};
    state.task_rows = pass->first_block_only ? FL_SUM_ROWS : rows_per_task(pass, (size_t)data->rows);
    int64_t tasks = pass->first_block_only ? 1 : (data->rows + state.task_rows - 1) / state.task_rows;
    fitline_status status = fl_crew_init(&state.crew, pass, tasks, data->rows, error);
    if (status == FITLINE_OK)
        status = find_runs(&state, error);
    fl_fold fold = {.context = &state,
                    .tasks = tasks,
                    .workers = state.crew.workers,
                    .work = work,
                    .commit = commit,
                    .keep_going = keep_going};
    if (status == FITLINE_OK)
        status = fl_fold_run(&fold, error);
    fl_arena_free(&state.crew.arena);
    return status;
}

static fitline_status describe_columns(fitline_data *data, const fitline_column *columns,
                                       fitline_error *error) {
    data->arrays = FL_NEW(&data->arena, fitline_column, data->column_count);
    data->columns = FL_NEW(&data->arena, fl_column, data->column_count);
    for (size_t i = 0; i < data->column_count && !data->arena.failed; i++) {
        fitline_column column = columns[i];
        if (!column.name || !*column.name || !fl_is_utf8(column.name, strlen(column.name)))
            return fl_fail(error, FITLINE_BAD_CALL, "column %zu needs a name in UTF-8", i);
        if ((!column.values && data->rows > 0) || (unsigned)column.type > FITLINE_STRING)
            return fl_fail(error, FITLINE_BAD_CALL, "column '%s' needs values and a type",
                           fl_show(column.name).text);
        column.name = fl_normalize(&data->arena, column.name, FL_COMPOSED);
        column.stride = column.stride ? column.stride : 1;
        data->arrays[i] = column;
        fl_kind kind = column.type == FITLINE_STRING ? FL_TEXT : FL_NUMBER;
        data->columns[i] = (fl_column){.name = column.name, .kind = kind, .category_kind = kind};
    }
    FL_TRY(fl_arena_status(&data->arena, error));
    return fl_data_index(data, error);
}

fitline_status fitline_data_from_columns(const fitline_column *columns, size_t count, int64_t rows,
                                         fitline_data **out, fitline_error *error) {
    *out = NULL;
    if (!columns || count == 0 || count > FL_MAX_COLUMNS || rows < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "a table needs 1 to %d columns and 0 or more rows",
                       FL_MAX_COLUMNS);
    fitline_data *data = fl_owner_create(sizeof *data);
    if (!data)
        return fl_no_memory(error);
    data->name = "the table";
    data->column_count = count;
    data->has_header = true;
    data->rows = rows;
    data->pass = pass_over_arrays;
    return fl_owner_hand_over(describe_columns(data, columns, error), data, out);
}

fitline_status fitline_data_from_matrix(const fitline_matrix *matrix, fitline_data **out,
                                        fitline_error *error) {
    *out = NULL;
    if (!matrix || !matrix->x || matrix->type == FITLINE_STRING || matrix->columns >= FL_MAX_COLUMNS)
        return fl_fail(error, FITLINE_BAD_CALL, "a matrix needs doubles or floats, in fewer than %d columns",
                       FL_MAX_COLUMNS);
    fl_arena arena = {0};
    size_t count = matrix->columns;
    fitline_column *columns = FL_NEW(&arena, fitline_column, count + 1);
    for (size_t i = 0; i < count && columns; i++) {
        fitline_column *column = &columns[i];
        *column = (fitline_column){.type = matrix->type, .values = matrix->x, .stride = 1};
        column->name = fl_arena_format(&arena, "x%zu", i + 1);
        column->values = address_of(column, (int64_t)i * (matrix->column_major ? matrix->rows : 1));
        column->stride = matrix->column_major ? 1 : (ptrdiff_t)count;
    }
    if (matrix->y && columns)
        columns[count++] = (fitline_column){.name = "y", .type = matrix->type, .values = matrix->y};
    fitline_status status = fl_arena_status(&arena, error);
    if (status == FITLINE_OK)
        status = fitline_data_from_columns(columns, count, matrix->rows, out, error);
    fl_arena_free(&arena);
    return status;
}
