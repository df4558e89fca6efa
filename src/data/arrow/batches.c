#include "data/arrow/batches.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "data/arrow/string_cells.h"

enum { TASK_CELLS = 1 << 17 };

/* A stream's batches hold the columns that are not read, too. So many of those count as one that is. */
enum { UNREAD_COLUMNS_PER_FIELD = 4 };

static fitline_status work(void *context, const fl_task *task, fitline_error *error) {
    fl_batch_pass *state = context;
    fl_workspace *workspace = &state->workers.per_worker[task->worker];
    if (!workspace->of_source)
        workspace->of_source = fl_batch_reader_create(state, &workspace->arena);
    FL_TRY(fl_workers_begin(&state->workers, task, error));
    size_t row = (size_t)(state->first_row + task->index * state->task_rows);
    size_t end = fl_min(row + (size_t)state->task_rows, (size_t)state->end_row);
    size_t step = fl_max(state->workers.pass->block_step, 1);
    for (const fl_block *block; row < end; row += block->rows * step) {
        FL_TRY(fl_batch_read(workspace->of_source, (int64_t)row, fl_min(state->workers.block_rows, end - row),
                             &block, error));
        FL_TRY(fl_workers_add(&state->workers, task, block, error));
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, fl_task *task, fitline_error *error) {
    fl_batch_pass *state = context;
    state->rows_done = (int64_t)fl_min((size_t)(state->rows_done + state->task_rows), (size_t)state->end_row);
    return fl_workers_commit(&state->workers, task, error);
}

static bool keep_going(void *context) {
    fl_batch_pass *state = context;
    int64_t rows = state->table->data.rows;
    return fl_workers_report(&state->workers, state->rows_done, rows < 0 ? 0 : rows);
}

static int64_t count_tasks(const fl_batch_pass *state, int64_t rows) {
    return (rows + state->task_rows - 1) / state->task_rows;
}

fitline_status fl_batch_pass_advance(fl_batch_pass *state, int64_t end_row, fitline_error *error) {
    state->first_row = state->end_row;
    state->end_row = end_row;
    FL_TRY(fl_declare_orders(state->table, state->workers.pass, error));
    int64_t tasks = count_tasks(state, end_row - state->first_row);
    fl_reduce reduce = {.context = state,
                        .tasks = state->workers.pass->first_block_only ? 1 : tasks,
                        .workers = fl_min(state->workers.count, fl_max((size_t)tasks, 1)),
                        .work = work,
                        .commit = commit,
                        .keep_going = keep_going};
    return fl_reduce_run(&reduce, error);
}

static fitline_status check_field(const fl_batch_table *table, const fl_field *field, fitline_error *error) {
    const fl_array_type *type = &table->types[field->column];
    const char *name = table->data.columns[field->column].name;
    if (type->encoding == FL_UNREADABLE && !type->format)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "column '%s' is neither all numbers, all dates nor all text; convert it, or leave it out",
            fl_show(name).text);
    if (type->encoding == FL_UNREADABLE)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "column '%s' is of a type that cannot be read (Arrow format \"%s\"); convert it to "
                       "numbers or text, or leave it out",
                       fl_show(name).text, fl_show((type->entries ? type->entries : type)->format).text);
    if (field->kind == FL_NUMBER && fl_holds_labels(type) && !fl_holds_strings(type))
        return fl_fail(error, FITLINE_BAD_DATA, "column '%s' holds text, where the model needs numbers",
                       fl_show(name).text);
    return FITLINE_OK;
}

static bool continues(const fl_batch_pass *state, const fl_field_run *run, const fl_field *field) {
    const fl_batch_table *table = state->table;
    if (!table->data.arrays)
        return false;
    const fl_field *first_field = &state->workers.pass->fields[run->fields[0]];
    const fitline_column *first = &table->data.arrays[first_field->column];
    const fitline_column *next = &table->data.arrays[field->column];
    size_t size = table->types[field->column].size;
    return first_field->kind == FL_NUMBER && field->kind == FL_NUMBER && first->type <= FITLINE_FLOAT &&
           next->type == first->type && next->stride == first->stride &&
           (ptrdiff_t)run->count < first->stride && (uintptr_t)first->values % size == 0 &&
           (uintptr_t)next->values == (uintptr_t)first->values + run->count * size;
}

typedef struct {
    size_t column, field;
} field_place;

static int by_column(const void *a, const void *b) {
    const field_place *first = a, *second = b;
    if (first->column != second->column)
        return first->column < second->column ? -1 : 1;
    return (first->field > second->field) - (first->field < second->field);
}

static fitline_status find_runs(fl_batch_pass *state, fitline_error *error) {
    const fl_pass *pass = state->workers.pass;
    size_t *order = FL_NEW(&state->workers.arena, size_t, pass->field_count);
    field_place *places = FL_NEW(&state->workers.arena, field_place, pass->field_count);
    state->runs = FL_NEW(&state->workers.arena, fl_field_run, pass->field_count);
    FL_TRY(fl_arena_status(&state->workers.arena, error));
    for (size_t f = 0; f < pass->field_count; f++)
        places[f] = (field_place){pass->fields[f].column, f};
    qsort(places, pass->field_count, sizeof *places, by_column);
    for (size_t i = 0; i < pass->field_count; i++) {
        order[i] = places[i].field;
        const fl_field *field = &pass->fields[order[i]];
        FL_TRY(check_field(state->table, field, error));
        if (i > 0 && continues(state, &state->runs[state->run_count - 1], field))
            state->runs[state->run_count - 1].count++;
        else
            state->runs[state->run_count++] = (fl_field_run){.fields = order + i, .count = 1};
    }
    return FITLINE_OK;
}

static fitline_status load_zones(fl_batch_pass *state, fitline_error *error) {
    const fl_pass *pass = state->workers.pass;
    fl_arena *arena = &state->workers.arena;
    state->zones = FL_NEW(arena, const fl_zone *, pass->field_count);
    for (size_t f = 0; f < pass->field_count && !arena->failed; f++) {
        size_t column = pass->fields[f].column;
        const fl_array_type *type = &state->table->types[column];
        type = type->entries ? type->entries : type;
        if (!fl_needs_local_times(state->table, &pass->fields[f]) || type->has_offsets)
            continue;
        fl_zone *zone;
        if (!fl_zone_load(type->zone, &zone))
            return fl_no_memory(error);
        if (!zone)
            return fl_fail(
                error, FITLINE_BAD_DATA,
                "column '%s' is in the time zone '%s', which this system does not know; install its "
                "package tzdata, or convert the column to another zone",
                fl_show(state->table->data.columns[column].name).text, fl_show(type->zone).text);
        fl_arena_defer(arena, fl_zone_destroy, zone);
        state->zones[f] = zone;
    }
    return fl_arena_status(arena, error);
}

/* Few tasks come in a power of two, so that threads end together. */
static size_t rows_per_task(const fl_pass *pass, const fitline_data *data) {
    size_t width =
        fl_max(pass->field_count, data->rows < 0 ? data->column_count / UNREAD_COLUMNS_PER_FIELD : 0);
    size_t wanted = fl_max(TASK_CELLS / fl_max(width, 1), pass->consumer.task_rows);
    if (pass->most_task_rows)
        wanted = fl_min(wanted, pass->most_task_rows);
    size_t tasks = 1, rows = data->rows < 0 ? SIZE_MAX : (size_t)data->rows;
    while (tasks * wanted < rows && tasks < 64)
        tasks *= 2;
    if (tasks * wanted < rows)
        return fl_round_up(wanted, FL_SUM_ROWS);
    return fl_round_up(rows / tasks + 1, 64);
}

fitline_status fl_batch_pass_begin(fl_batch_pass *state, fl_batch_table *table, fl_pass *pass,
                                   fitline_error *error) {
    *state = (fl_batch_pass){.table = table};
    state->task_rows = FL_SUM_ROWS;
    if (!pass->first_block_only)
        state->task_rows = (int64_t)fl_max(rows_per_task(pass, &table->data), 1);
    int64_t rows = table->data.rows < 0 ? INT32_MAX : table->data.rows;
    FL_TRY(fl_workers_init(&state->workers, pass, count_tasks(state, rows), rows, error));
    state->has_long_codes = FL_NEW(&state->workers.arena, _Atomic bool, pass->field_count);
    FL_TRY(load_zones(state, error));
    fl_survey_strings(table, pass);
    return find_runs(state, error);
}

/* Under factor(), long codes keep their last digits by being read again as text. */
static fitline_status retype(const fl_batch_pass *state, fl_pass *pass, fitline_error *error) {
    for (size_t f = 0; f < pass->field_count; f++) {
        fl_column *column = &state->table->data.columns[pass->fields[f].column];
        if (!state->has_long_codes[f])
            continue;
        if (pass->fields[f].is_settled)
            return fl_fail(error, FITLINE_BAD_DATA,
                           "column '%s' holds codes of over 15 digits, where the earlier rows had none; "
                           "convert it to text",
                           fl_show(column->name).text);
        column->category_kind = FL_TEXT;
        pass->was_retyped = true;
    }
    return FITLINE_OK;
}

static fitline_status judge_strings(const fl_batch_pass *state, fl_pass *pass, fitline_error *error) {
    for (size_t f = 0; f < pass->field_count; f++) {
        const fl_field *field = &pass->fields[f];
        if (!fl_holds_strings(&state->table->types[field->column]))
            continue;
        fl_string_reader total = {.field = field};
        for (size_t worker = 0; worker < state->workers.count; worker++) {
            const fl_batch_reader *reader = state->workers.per_worker[worker].of_source;
            if (reader && fl_batch_reader_strings(reader, f))
                fl_add_string_counts(&total, fl_batch_reader_strings(reader, f));
        }
        FL_TRY(fl_judge_strings(state->table, &total, &pass->was_retyped, error));
    }
    for (size_t f = 0; f < pass->field_count && pass->warnings && !pass->was_retyped; f++) {
        size_t column = pass->fields[f].column;
        if (fl_has_guessed_kind(&state->table->types[column]))
            fl_warn_of_string_numbers(&pass->fields[f], &state->table->data.columns[column], pass->warnings);
    }
    return FITLINE_OK;
}

fitline_status fl_batch_pass_end(fl_batch_pass *state, fl_pass *pass, fitline_status status,
                                 fitline_error *error) {
    if (status == FITLINE_OK)
        status = retype(state, pass, error);
    if (status == FITLINE_OK && !pass->first_block_only)
        status = judge_strings(state, pass, error);
    fl_arena_free(&state->workers.arena);
    return status;
}

fitline_status fl_pass_over_batches(fitline_data *data, fl_pass *pass, fitline_error *error) {
    fl_batch_pass state;
    fitline_status status = fl_batch_pass_begin(&state, (fl_batch_table *)data, pass, error);
    if (status == FITLINE_OK)
        status = fl_batch_pass_advance(&state, data->rows, error);
    return fl_batch_pass_end(&state, pass, status, error);
}
