/* Reads delimited files in parallel.
 *
 * A task takes the rows that start in its range of bytes. It cannot know whether that range starts inside
 * quotes, or on which line, so it guesses. When its turn comes to be committed both are known; if it
 * guessed wrong, or failed, it is done again. A guess can thus cost time, but never an answer.
 *
 * A cell that the first rows leave in doubt, such as 03/01/2024, stops the tasks. They go on from the one
 * that met it, once a survey of the file has settled what it can. */

#include <stdatomic.h>
#include <string.h>

#include "base/limits.h"
#include "base/spelling.h"
#include "data/csv/survey.h"
#include "data/workers.h"

enum {
    TASK_BYTES = 512 << 10,
    MOST_TASK_BYTES = 16 << 20,
    CHUNK_BYTES = 128 << 10,
    MOST_CHUNK_BYTES = 2 << 20,
    GUESS_BYTES = 16 << 10
};

typedef struct {
    fl_csv_job job;
    fl_workers workers;
    size_t task_bytes, chunk_bytes;
    atomic_bool expects_quoted_breaks;
    _Atomic int64_t position; /* of the first row that is not committed */
    int64_t line;             /* and its line */
    int64_t stored_before, stored_total;
    fl_type_counts *type_counts;
    fl_totals totals;
    bool consumer_failed;
    fl_doubt doubt;     /* that stopped the reduce */
    int64_t first_task; /* of the reduce in hand */
    int64_t next_task;  /* the first that is not committed */
    bool must_repeat;   /* rows were committed under the wrong decimal mark */
} csv_pass;

static int64_t task_start(const csv_pass *state, int64_t task) {
    return state->job.file->dialect.data_offset + (state->first_task + task) * (int64_t)state->task_bytes;
}

/* Goes by the first quote that plainly opens or closes a field. */
static bool seems_inside_quotes(const fl_scan *scan) {
    const char marks[] = {scan->delimiter, '\n', '\r'};
    bool has_flipped = false;
    for (const char *at = scan->text; (at = memchr(at, '"', scan->size - (size_t)(at - scan->text))); at++) {
        bool follows_mark = memchr(marks, at[-1], sizeof marks),
             precedes_mark = memchr(marks, at[1], sizeof marks);
        if (at > scan->text && follows_mark != precedes_mark && at[-1] != '"' && at[1] != '"')
            return precedes_mark != has_flipped;
        has_flipped = !has_flipped;
    }
    return false;
}

static fitline_status guess_first_row(csv_pass *state, fl_chunk *chunk, int64_t from, int64_t *start,
                                      fitline_error *error) {
    bool minds_quotes = state->expects_quoted_breaks;
    size_t size = 4 * state->job.file->dialect.row_bytes + (minds_quotes ? GUESS_BYTES : GUESS_BYTES / 16);
    FL_TRY(fl_chunk_load(chunk, from - 1, size, error));
    bool is_inside = minds_quotes && seems_inside_quotes(&chunk->scan);
    size_t at = 0;
    do {
        size_t next = fl_chunk_next_line(chunk, at);
        if (next == 0)
            return FITLINE_BAD_DATA;
        for (; at < next; at++)
            is_inside ^= minds_quotes && chunk->scan.text[at] == '"';
    } while (is_inside);
    *start = from - 1 + (int64_t)at;
    return FITLINE_OK;
}

/* How many of the chunk's rows start before `limit`. */
static size_t rows_before(const fl_chunk *chunk, int64_t limit) {
    size_t low = 0, high = chunk->scan.row_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (chunk->offset + (int64_t)fl_chunk_row_start(chunk, middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static fitline_status read_chunk_rows(csv_pass *state, const fl_task *task, size_t rows,
                                      fitline_error *error) {
    const fl_pass *pass = state->job.pass;
    fl_csv_reader *reader = state->workers.per_worker[task->worker].of_source;
    fl_csv_findings *findings = state->workers.per_slot[task->slot].of_source;
    for (size_t next = 0; next < rows;) {
        FL_TRY(fl_csv_take_rows(reader, &next, rows, error));
        if (reader->block.rows == 0)
            continue;
        FL_TRY(fl_csv_read_cells(reader, findings, error));
        if (!pass->keeps_blank_rows)
            fl_totals_add_block(&findings->totals, pass, &reader->block, fl_csv_find_total_label);
        FL_TRY(fl_workers_add(&state->workers, task, &reader->block, error));
        if (pass->first_block_only)
            break;
    }
    return FITLINE_OK;
}

/* Reads the task's rows from `start`. Without a line to start on, lines are counted from 0. */
static fitline_status read_rows(csv_pass *state, const fl_task *task, int64_t start, int64_t line,
                                fitline_error *error) {
    fl_chunk *chunk = &((fl_csv_reader *)state->workers.per_worker[task->worker].of_source)->chunk;
    fl_csv_findings *findings = state->workers.per_slot[task->slot].of_source;
    size_t longest_row = line ? FL_MAX_ROW_BYTES : state->chunk_bytes;
    size_t overhang = 2 * state->job.file->dialect.row_bytes + 256;
    int64_t limit = task_start(state, task->index + 1);
    chunk->line = line;
    findings->start = findings->end = start;
    while (findings->end < limit && !findings->ends_file) {
        size_t size = fl_min((size_t)(limit - findings->end) + overhang, state->chunk_bytes);
        FL_TRY(fl_chunk_read(chunk, findings->end, size, longest_row, error));
        size_t rows = rows_before(chunk, limit);
        if (rows == chunk->scan.row_count && rows > FL_MAX_LANES && !chunk->reaches_end)
            rows -= rows % FL_MAX_LANES; /* whole vectors need no padded copy */
        FL_TRY(read_chunk_rows(state, task, rows, error));
        size_t used = fl_chunk_row_start(chunk, rows);
        chunk->line =
            chunk->scan.has_quoted_breaks ? fl_chunk_line_at(chunk, used) : chunk->line + (int64_t)rows;
        findings->end += (int64_t)used;
        findings->ends_file =
            (chunk->reaches_end && used == chunk->scan.size) || state->job.pass->first_block_only;
    }
    findings->lines = chunk->line - line;
    return FITLINE_OK;
}

static fl_csv_findings *create_findings(const fl_pass *pass, fl_arena *arena) {
    fl_csv_findings *findings = FL_NEW(arena, fl_csv_findings, 1);
    if (findings) {
        findings->type_counts = FL_NEW(arena, fl_type_counts, pass->field_count);
        fl_totals_init(&findings->totals, arena, pass->field_count);
    }
    return findings;
}

static fitline_status begin(csv_pass *state, const fl_task *task, fitline_error *error) {
    fl_workspace *worker = &state->workers.per_worker[task->worker];
    fl_workspace *slot = &state->workers.per_slot[task->slot];
    if (!worker->of_source)
        worker->of_source = fl_csv_reader_create(&state->job, &worker->arena);
    if (!slot->of_source)
        slot->of_source = create_findings(state->job.pass, &slot->arena);
    FL_TRY(fl_workers_begin(&state->workers, task, error));
    fl_csv_reader *reader = worker->of_source;
    reader->chunk.source = &state->job.file->source;
    reader->chunk.scan.delimiter = state->job.file->dialect.delimiter;
    fl_csv_findings *findings = slot->of_source;
    findings->ends_file = false;
    findings->doubt = (fl_doubt){0};
    for (size_t f = 0; f < state->job.pass->field_count; f++)
        fl_type_counts_clear(&findings->type_counts[f]);
    fl_totals_reset(&findings->totals);
    return FITLINE_OK;
}

static fitline_status work(void *context, const fl_task *task, fitline_error *error) {
    csv_pass *state = context;
    FL_TRY(begin(state, task, error));
    fl_csv_reader *reader = state->workers.per_worker[task->worker].of_source;
    int64_t start = task->index > 0 ? task_start(state, task->index) : state->position;
    if (task->index > 0)
        FL_TRY(guess_first_row(state, &reader->chunk, start, &start, error));
    return read_rows(state, task, start, 0, error);
}

static fitline_status commit(void *context, fl_task *task, fitline_error *error) {
    csv_pass *state = context;
    fl_workspace *slot = &state->workers.per_slot[task->slot];
    int64_t first_line = state->line;
    if (task->status != FITLINE_OK || ((fl_csv_findings *)slot->of_source)->start != state->position) {
        FL_TRY(begin(state, task, error));
        fitline_status status = read_rows(state, task, state->position, state->line, error);
        state->doubt = ((fl_csv_findings *)slot->of_source)->doubt;
        task->is_last = state->doubt.class != FL_CELL_MISSING;
        if (status != FITLINE_OK)
            return task->is_last ? FITLINE_OK : status;
        state->expects_quoted_breaks = true;
        first_line = 0;
    }
    const fl_csv_findings *findings = slot->of_source;
    for (size_t f = 0; f < state->job.pass->field_count; f++)
        fl_type_counts_add(&state->type_counts[f], &findings->type_counts[f], first_line);
    fl_totals_add(&state->totals, &findings->totals, first_line);
    state->next_task++;
    state->position = findings->end;
    state->line += findings->lines;
    task->is_last = findings->ends_file;
    if (!task->is_last)
        fl_source_release(&state->job.file->source, task_start(state, task->index + 1) - 1);
    fitline_status status = fl_workers_commit(&state->workers, task, error);
    state->consumer_failed = status == FITLINE_BAD_DATA;
    return status;
}

static bool keep_going(void *context) {
    csv_pass *state = context;
    int64_t done = state->stored_before + fl_source_stored_offset(&state->job.file->source, state->position);
    return fl_workers_report(&state->workers, done, state->stored_total);
}

/* Finds the table's columns in a later file, by name. */
static fitline_status match_columns(csv_pass *state, fitline_error *error) {
    const fitline_data *data = &state->job.table->data;
    const fl_csv_file *file = state->job.file;
    const fl_pass *pass = state->job.pass;
    size_t *places = state->job.places;
    bool is_first = file == state->job.table->files;
    state->job.is_written_as_read =
        is_first && file->dialect.delimiter == ',' && !file->dialect.given.thousands;
    for (size_t column = 0; column < data->column_count; column++) {
        places[column] = column;
        state->job.is_written_as_read &= is_first && pass->copied_count == data->column_count &&
                                         pass->copied_columns[column] == column &&
                                         file->dialect.notations[column].decimal == '.';
    }
    if (is_first)
        return FITLINE_OK;
    fitline_data other = {.name = file->source.input.name,
                          .columns = file->dialect.columns,
                          .column_count = file->dialect.column_count,
                          .has_header = file->dialect.layout.has_header};
    fitline_status status = fl_data_index(&other, error);
    for (size_t column = 0; column < data->column_count && status == FITLINE_OK; column++) {
        const char *name = data->columns[column].name;
        places[column] = name ? fl_data_find(&other, name) : FL_NO_COLUMN;
    }
    for (size_t f = 0; f < state->job.pass->field_count && status == FITLINE_OK; f++) {
        size_t column = state->job.pass->fields[f].column;
        status = fl_data_require(&other, data->columns[column].name, &places[column], error);
    }
    fl_arena_free(&other.arena);
    return status;
}

static size_t clamp(size_t value, size_t least, size_t most) {
    return fl_min(fl_max(value, least), most);
}

static fitline_status reduce_tasks(csv_pass *state, fitline_error *error) {
    int64_t size = fl_source_size(&state->job.file->source);
    state->first_task = state->next_task;
    state->doubt = (fl_doubt){0};
    state->job.notation_version++;
    int64_t tasks = size < 0 ? INT64_MAX : size / (int64_t)state->task_bytes + 1 - state->first_task;
    fl_reduce reduce = {.context = state,
                        .tasks = tasks,
                        .workers = fl_min(state->workers.count, (size_t)tasks),
                        .work = work,
                        .commit = commit,
                        .commits_failures = true,
                        .keep_going = keep_going};
    return fl_reduce_run(&reduce, error);
}

/* A pass whose kinds are settled may have given out its results, and cannot start again. */
static fitline_status check_misread_columns(csv_pass *state, fitline_error *error) {
    const fl_csv_job *job = &state->job;
    fl_dialect *dialect = &job->file->dialect;
    for (const fl_field *field = job->pass->fields; field < job->pass->fields + job->pass->field_count;
         field++) {
        size_t place = job->places[field->column];
        if (field->kind != FL_NUMBER || !dialect->was_misread[place] || state->next_task == 0)
            continue;
        if (field->is_settled)
            return fl_line_fail(
                &job->file->source, state->line, error,
                "only rows from here on show that the decimal mark of column '%s' is '%c'; say so with %s",
                fl_show(dialect->columns[place].name).text, dialect->notations[place].decimal,
                FL_OPTION(fl_spelling_of(job->pass->run), "decimal"));
        state->must_repeat = true;
    }
    memset(dialect->was_misread, 0, dialect->column_count * sizeof *dialect->was_misread);
    return FITLINE_OK;
}

static fitline_status read_tasks(csv_pass *state, fitline_error *error) {
    const fl_csv_job *job = &state->job;
    for (;;) {
        FL_TRY(reduce_tasks(state, error));
        if (state->doubt.class == FL_CELL_MISSING)
            return FITLINE_OK;
        FL_TRY(fl_resolve_doubt(job->table, job->file, job->pass->kernels, &state->doubt, state->position,
                                error));
        FL_TRY(check_misread_columns(state, error));
        FL_TRY(fl_source_rewind_to(&job->file->source,
                                   task_start(state, state->next_task - state->first_task) - 1, error));
    }
}

static size_t bytes_per_task(const fl_csv_table *table, const fl_dialect *dialect, const fl_pass *pass) {
    if (table->task_bytes)
        return table->task_bytes;
    size_t bytes = clamp(pass->consumer.task_rows * dialect->row_bytes, TASK_BYTES, MOST_TASK_BYTES);
    return pass->most_task_rows ? fl_min(bytes, pass->most_task_rows * fl_max(dialect->row_bytes, 1)) : bytes;
}

static fitline_status read_file(csv_pass *state, fl_csv_file *file, fitline_error *error) {
    const fl_pass *pass = state->job.pass;
    const fl_dialect *dialect = &file->dialect;
    state->job.file = file;
    FL_TRY(match_columns(state, error));
    file->source.input.progress = &state->workers.progress;
    FL_TRY(fl_source_rewind(&file->source, error));
    state->chunk_bytes = clamp(FL_SUM_ROWS * dialect->row_bytes, CHUNK_BYTES, MOST_CHUNK_BYTES);
    state->task_bytes = bytes_per_task(state->job.table, dialect, pass);
    state->expects_quoted_breaks = dialect->has_quoted_breaks;
    state->next_task = 0;
    state->position = dialect->data_offset;
    state->line = dialect->data_line;
    fl_totals_reset(&state->totals);
    FL_TRY(read_tasks(state, error));
    int64_t line;
    if (pass->first_block_only || fl_totals_check(&state->totals, &line, error) == FITLINE_OK)
        return FITLINE_OK;
    fl_locate_line(&file->source, line, error);
    return FITLINE_BAD_DATA;
}

static fitline_status judge_columns(const csv_pass *state, fitline_data *data, fl_pass *pass,
                                    fitline_error *error) {
    for (size_t f = 0; f < pass->field_count; f++) {
        const fl_field *field = &pass->fields[f];
        fl_column *column = &data->columns[field->column];
        FL_TRY(fl_type_counts_judge(&state->type_counts[f], field, column, &pass->was_retyped, error));
        if (pass->warnings)
            fl_type_counts_warn(&state->type_counts[f], column->name, pass->warnings);
    }
    const fl_csv_table *table = state->job.table;
    for (const fl_csv_file *file = table->files; file < table->files + table->file_count && pass->warnings;
         file++)
        fl_warn_of_layout(&file->dialect.layout, file->source.input.name, data->spelling, pass->warnings);
    return pass->warnings ? fl_arena_status(pass->warnings->arena, error) : FITLINE_OK;
}

static fitline_status read_files(csv_pass *state, fl_csv_table *table, fitline_error *error) {
    fl_arena *arena = &state->workers.arena;
    const fl_pass *pass = state->job.pass;
    state->job.block_rows = state->workers.block_rows;
    state->job.column_stride = state->workers.column_stride;
    state->job.places = FL_NEW(arena, size_t, table->data.column_count);
    state->type_counts = FL_NEW(arena, fl_type_counts, pass->field_count);
    fl_totals_init(&state->totals, arena, pass->field_count);
    state->job.spellings = FL_NEW(arena, fl_spellings, pass->field_count);
    for (size_t f = 0; f < pass->field_count && !arena->failed; f++)
        if (pass->fields[f].kind == FL_TEXT)
            fl_level_cache_init(&state->job.spellings[f].cache, arena);
    FL_TRY(fl_arena_status(arena, error));
    bool has_pipe = false;
    for (size_t i = 0; i < table->file_count; i++) {
        has_pipe |= table->files[i].source.input.size < 0;
        state->stored_total = has_pipe ? 0 : state->stored_total + table->files[i].source.input.size;
    }
    for (size_t i = 0; i < (pass->first_block_only ? 1 : table->file_count); i++) {
        fl_source *source = &table->files[i].source;
        fitline_status status = read_file(state, &table->files[i], error);
        state->stored_before += source->input.size < 0 ? source->input.piped : source->input.size;
        fl_source_rest(source);
        FL_TRY(status);
    }
    return FITLINE_OK;
}

/* Counting the usable cores takes longer than reading a short text. */
static int64_t most_tasks(const fl_csv_table *table, const fl_pass *pass) {
    for (const fl_csv_file *file = table->files; file < table->files + table->file_count; file++)
        if (file->text_size < 0 || file->text_size >= (int64_t)bytes_per_task(table, &file->dialect, pass))
            return INT64_MAX;
    return 1;
}

fitline_status fl_csv_pass(fitline_data *data, fl_pass *pass, fitline_error *error) {
    fl_csv_table *table = (fl_csv_table *)data;
    csv_pass state = {.job = {.table = table, .pass = pass}};
    fitline_status status = fl_workers_init(&state.workers, pass, most_tasks(table, pass), INT32_MAX, error);
    if (status == FITLINE_OK)
        status = read_files(&state, table, error);
    /* Too many levels is better explained, where it can be, by what the cells were. */
    if ((status == FITLINE_OK || state.consumer_failed) && !pass->first_block_only) {
        fitline_status verdict = judge_columns(&state, data, pass, error);
        status = verdict == FITLINE_OK ? status : verdict;
    }
    pass->was_retyped |= state.must_repeat;
    fl_arena_free(&state.workers.arena);
    return status;
}
