#include "data/formats/typed_file.h"

#include <math.h>

#include "base/spelling.h"
#include "base/unicode.h"
#include "data/arrow/string_cells.h"
#include "data/formats/partition.h"
#include "data/formats/whole_file.h"

/* A window repays the starting of threads, and still fits the cache that they share. */
enum { WINDOW_CELLS_PER_WORKER = 1 << 20, MOST_WINDOW_CELLS = 1 << 22 };
enum { CACHE_LINE_BYTES = 64 };

static const fl_array_type partition_type = {.encoding = FL_C_STRINGS, .size = sizeof(char *)};

static fl_column_buffer *buffers_of(const fl_batch *batch) {
    return batch->arrow.private_data;
}

/* One more cache line spreads the columns over the cache. */
static size_t bytes_of_values(const fl_window *window, size_t place) {
    const fl_array_type *type = &window->file->table.types[window->columns[place]];
    size_t bytes = fl_holds_strings(type) ? 0 : (size_t)window->rows * type->size;
    return fl_round_up(bytes, CACHE_LINE_BYTES) + CACHE_LINE_BYTES;
}

/* In one block, which is large enough for huge pages. */
static void allocate_values(fl_window *window) {
    size_t bytes = 0;
    for (size_t i = 0; i < window->column_count; i++)
        bytes += bytes_of_values(window, i);
    char *next = fl_arena_scratch(&window->arena, bytes, 1);
    window->values = FL_NEW(&window->arena, char *, window->column_count);
    for (size_t i = 0; i < window->column_count && !window->arena.failed; i++) {
        window->values[i] = next;
        next += bytes_of_values(window, i);
    }
}

fl_column_buffer *fl_window_add_batch(fl_window *window, int64_t rows) {
    fl_batch_table *table = &window->file->table;
    if (!window->values)
        allocate_values(window);
    if (!FL_RESERVE(&window->arena, window->batches, window->batch_capacity, table->batch_count + 1))
        return NULL;
    fl_batch *batch = &window->batches[table->batch_count];
    batch->first_row = window->end_row;
    size_t earlier_rows = (size_t)(batch->first_row - window->batches->first_row);
    bool is_new = !buffers_of(batch);
    if (is_new)
        batch->arrow.private_data = FL_NEW(&window->arena, fl_column_buffer, window->column_count + 1);
    for (size_t i = 0; i < window->column_count && !window->arena.failed; i++) {
        fl_column_buffer *buffer = &buffers_of(batch)[i];
        fl_text *parts[] = {&buffer->offsets, &buffer->texts, &buffer->validity};
        for (size_t part = 0; part < FL_COUNT(parts); part++) {
            parts[part]->size = 0;
            if (is_new)
                fl_text_attach(parts[part], &window->arena);
        }
        const fl_array_type *type = &table->types[window->columns[i]];
        if (fl_holds_strings(type))
            fl_buffer_add_string(buffer, "", 0);
        else
            buffer->values = window->values[i] + earlier_rows * type->size;
    }
    if (window->arena.failed)
        return NULL;
    batch->end_row = window->end_row += rows;
    table->batches = window->batches;
    table->batch_count++;
    return buffers_of(batch);
}

void fl_window_shorten(fl_window *window, int64_t rows) {
    fl_batch *batch = &window->batches[window->file->table.batch_count - 1];
    batch->end_row = window->end_row = batch->first_row + rows;
}

void fl_buffer_set_null(fl_column_buffer *buffer, size_t row, size_t rows) {
    if (buffer->validity.size == 0)
        fl_text_repeat(&buffer->validity, (char)UINT8_MAX, rows / 8 + 1);
    if (!buffer->validity.failed)
        ((uint8_t *)buffer->validity.bytes)[row / 8] &= (uint8_t) ~(1u << row % 8);
}

void fl_buffer_add_string(fl_column_buffer *buffer, const char *bytes, size_t size) {
    fl_text_add_bytes(&buffer->texts, bytes, size);
    int64_t end = (int64_t)buffer->texts.size;
    fl_text_add_bytes(&buffer->offsets, (const char *)&end, sizeof end);
}

static void find_array(const fl_batch_table *table, const fl_batch *batch, size_t column, fl_array *out) {
    const fl_typed_file *file = (const fl_typed_file *)table;
    if (column < file->stored_columns)
        *out = buffers_of(batch)[file->place_in_window[column]].array;
    else /* with no stride, every row has the one value */
        *out = (fl_array){.type = &partition_type,
                          .rows = batch->end_row - batch->first_row,
                          .values = (const char *)&file->partition_values[column]};
}

static fitline_status make_array(fl_column_buffer *buffer, const fl_array_type *type, int64_t rows,
                                 fitline_error *error) {
    if (buffer->offsets.failed || buffer->texts.failed || buffer->validity.failed)
        return fl_no_memory(error);
    buffer->text_start = buffer->texts.bytes;
    buffer->array = (fl_array){.type = type,
                               .rows = rows,
                               .values = fl_holds_strings(type) ? buffer->offsets.bytes : buffer->values,
                               .stride = 1,
                               .texts = &buffer->text_start};
    if (buffer->validity.size > 0)
        buffer->array.validity[0].bytes = (const uint8_t *)buffer->validity.bytes;
    return FITLINE_OK;
}

static void mark_missing_number(fl_column_buffer *buffer, double mark) {
    enum { STEP = 512 };
    const fl_array *array = &buffer->array;
    size_t rows = (size_t)array->rows;
    mark = fl_narrow_bits(array->type) == FLT_MANT_DIG ? (float)mark : mark;
    for (size_t first = 0; first < rows; first += STEP) {
        double values[STEP];
        size_t count = fl_min(STEP, rows - first);
        fl_array_numbers(array, (int64_t)first, count, values);
        for (size_t i = 0; i < count; i++)
            if (values[i] == mark)
                fl_buffer_set_null(buffer, first + i, rows);
    }
}

/* Makes nulls of the user's own spellings of a missing value. */
static void mark_missing(const fl_notation *notation, fl_column_buffer *buffer) {
    const fl_array *array = &buffer->array;
    for (int64_t row = 0; row < array->rows && fl_holds_strings(array->type); row++) {
        fl_cell_key string = fl_array_string(array, row);
        if (string.size > 0 && fl_is_declared_missing(notation, fl_cell_of(string.bytes, string.size)))
            fl_buffer_set_null(buffer, (size_t)row, (size_t)array->rows);
    }
    for (size_t i = 0; i < notation->missing_count && !fl_holds_labels(array->type); i++) {
        if (!isnan(notation->missing_values[i]))
            mark_missing_number(buffer, notation->missing_values[i]);
    }
}

static fitline_status make_arrays(const fl_window *window, const fl_batch *batch, fitline_error *error) {
    const fl_typed_file *file = window->file;
    int64_t rows = batch->end_row - batch->first_row;
    for (size_t i = 0; i < window->column_count; i++) {
        fl_column_buffer *buffer = &buffers_of(batch)[i];
        const fl_array_type *type = &file->table.types[window->columns[i]];
        FL_TRY(make_array(buffer, type, rows, error));
        if (file->table.given.missing_count == 0)
            continue;
        mark_missing(&file->table.given, buffer);
        FL_TRY(make_array(buffer, type, rows, error));
    }
    return FITLINE_OK;
}

/* The messages of batches name a row and a column, but no file. */
static fitline_status name_file(const fl_typed_file *file, fitline_status status, fitline_error *error) {
    if (status == FITLINE_BAD_DATA)
        fl_explain(error, "%s: %s", fl_show_path(file->input.name).text, fl_message(error));
    return status;
}

fitline_status fl_window_deliver(fl_window *window, fitline_error *error) {
    fl_typed_file *file = window->file;
    char nothing;
    FL_TRY(
        fl_raw_read(&file->input, 0, &nothing, 0, &(size_t){0}, error)); /* fails if the file has changed */
    for (size_t batch = 0; batch < file->table.batch_count; batch++)
        FL_TRY(make_arrays(window, &window->batches[batch], error));
    if (window->pass)
        FL_TRY(name_file(file, fl_batch_pass_advance(window->pass, window->end_row, error), error));
    else
        fl_guess_string_kinds(&file->table);
    file->table.batch_count = 0;
    return FITLINE_OK;
}

static fitline_status begin_window(fl_window *window, fitline_error *error) {
    fl_typed_file *file = window->file;
    window->columns = FL_NEW(&window->arena, size_t, file->stored_columns);
    for (size_t column = 0; column < file->stored_columns; column++)
        file->place_in_window[column] = FL_NO_COLUMN;
    return fl_arena_status(&window->arena, error);
}

static void want_column(fl_window *window, size_t column) {
    fl_typed_file *file = window->file;
    if (column >= file->stored_columns || file->place_in_window[column] != FL_NO_COLUMN ||
        file->table.types[column].encoding == FL_UNREADABLE)
        return;
    file->place_in_window[column] = window->column_count;
    window->columns[window->column_count++] = column;
}

static void end_window(fl_window *window) {
    window->file->table.batch_count = 0;
    fl_arena_free(&window->arena);
    fl_raw_close(&window->file->input); /* a folder may have more files than a process can hold open */
}

static fitline_status choose_columns(fl_window *window, const fl_pass *pass, fitline_error *error) {
    const fl_typed_file *file = window->file;
    FL_TRY(begin_window(window, error));
    for (size_t f = 0; f < pass->field_count; f++) {
        const fl_field *field = &pass->fields[f];
        const fl_names *declared = &file->declared[field->column];
        want_column(window, field->column);
        if (declared->count == 0 || field->kind != FL_TEXT || field->is_only_checked ||
            pass->keeps_blank_rows)
            continue;
        const char **names = FL_NEW(&window->arena, const char *, declared->count);
        FL_TRY(fl_arena_status(&window->arena, error));
        for (size_t i = 0; i < declared->count; i++)
            names[i] = declared->entries[i].text;
        FL_TRY(fl_levels_declare(field->levels, names, declared->count, error));
    }
    for (size_t i = 0; i < pass->copied_count; i++) {
        size_t column = pass->copied_columns[i];
        want_column(window, column);
        if (column < file->stored_columns && file->table.types[column].encoding == FL_UNREADABLE)
            return fl_fail(error, FITLINE_BAD_DATA,
                           "%s: column '%s' has no form in CSV, so the columns cannot be kept; remove it, or "
                           "leave out %s",
                           fl_show_path(file->input.name).text,
                           fl_show(file->table.data.columns[column].name).text,
                           FL_OPTION(file->table.data.spelling, "keep"));
    }
    return FITLINE_OK;
}

/* A whole number of tasks, so that the size of a window changes no result. */
static int64_t window_rows(const fl_window *window) {
    size_t workers = window->pass->workers.count, task_rows = (size_t)window->pass->task_rows;
    size_t cells = fl_min(WINDOW_CELLS_PER_WORKER * workers, MOST_WINDOW_CELLS);
    size_t tasks = fl_round_up(fl_max(cells / fl_max(window->column_count, 1) / task_rows, 1), workers);
    return (int64_t)(window->is_first_only ? task_rows : tasks * task_rows);
}

static fitline_status read_windows(fl_window *window, fl_pass *pass, fitline_error *error) {
    FL_TRY(choose_columns(window, pass, error));
    window->rows = window_rows(window);
    FL_TRY(fl_raw_open(&window->file->input, error));
    return window->file->read(window->file, window, pass, error);
}

static fitline_status pass_over_file(fitline_data *data, fl_pass *pass, fitline_error *error) {
    fl_typed_file *file = (fl_typed_file *)data;
    if (file->choose_types)
        file->choose_types(file, pass);
    fl_batch_pass state;
    fl_window window = {
        .file = file, .run = pass->run, .is_first_only = pass->first_block_only, .pass = &state};
    fitline_status status = name_file(file, fl_batch_pass_begin(&state, &file->table, pass, error), error);
    if (status == FITLINE_OK)
        status = read_windows(&window, pass, error);
    end_window(&window);
    fitline_status verdict = fl_batch_pass_end(&state, pass, status, error);
    return status == FITLINE_OK ? name_file(file, verdict, error) : verdict;
}

fitline_status fl_typed_file_open(fl_typed_file *file, fl_found_file *found,
                                  const fitline_csv_options *options, fitline_error *error) {
    fitline_data *data = &file->table.data;
    FL_TRY(fl_take_whole_file(&data->arena, found, &options->run, &file->input, error));
    file->table.given = fl_given_notation(&data->arena, options);
    file->format = found->format;
    file->table.find_array = find_array;
    data->name = file->input.name;
    data->has_header = true;
    data->rows = -1;
    data->pass = pass_over_file;
    data->spelling = options->run.spelling;
    return fl_arena_status(&data->arena, error);
}

fitline_status fl_typed_file_allocate(fl_typed_file *file, size_t columns, const char *partition,
                                      fitline_error *error) {
    fitline_data *data = &file->table.data;
    fl_arena *arena = &data->arena;
    if (columns < 1 || columns > FL_MAX_COLUMNS)
        return fl_fail(error, FITLINE_BAD_DATA, "%s has %zu columns; a table needs 1 to %d",
                       fl_show_path(data->name).text, columns, FL_MAX_COLUMNS);
    fl_partition keys = fl_read_partition(arena, partition);
    size_t count = columns + keys.count;
    data->columns = FL_NEW(arena, fl_column, count);
    file->table.types = FL_NEW(arena, fl_array_type, count);
    file->partition_values = FL_NEW(arena, const char *, count);
    file->declared = FL_NEW(arena, fl_names, count);
    file->place_in_window = FL_NEW(arena, size_t, count);
    FL_TRY(fl_arena_status(arena, error));
    data->column_count = count;
    file->stored_columns = columns;
    for (size_t column = columns; column < count; column++) {
        file->table.types[column] = partition_type;
        file->partition_values[column] = keys.values[column - columns];
        data->columns[column] = fl_column_of_type(keys.names[column - columns], &partition_type);
    }
    return FITLINE_OK;
}

void fl_typed_file_declare(fl_typed_file *file, size_t column, const char *bytes, size_t size) {
    if (size == 0 || !fl_is_utf8(bytes, size)) /* an error only once a row holds it */
        return;
    fl_names *declared = &file->declared[column];
    declared->arena = &file->table.data.arena;
    fl_text name = {0};
    fl_text_add_normal(&name, bytes, size, FL_COMPOSED);
    declared->arena->failed |= name.failed;
    if (!name.failed)
        fl_names_add(declared, name.bytes, name.size);
    fl_text_free(&name);
}

/* Some writers store the keys of a partition in its files too. */
static void drop_stored_keys(fl_typed_file *file) {
    fl_column *columns = file->table.data.columns;
    for (size_t key = file->stored_columns; key < file->table.data.column_count; key++)
        for (size_t column = 0; column < key && columns[key].name; column++)
            if (columns[column].name && strcmp(columns[column].name, columns[key].name) == 0)
                columns[key].name = NULL;
}

static fitline_status sample(fl_window *window, fitline_error *error) {
    fl_typed_file *file = window->file;
    FL_TRY(begin_window(window, error));
    for (size_t column = 0; column < file->stored_columns; column++)
        if (fl_holds_strings(&file->table.types[column]))
            want_column(window, column);
    fitline_status status = file->read(file, window, NULL, error);
    return status == FITLINE_BAD_DATA ? FITLINE_OK : status; /* it may lie in a column that is never used */
}

fitline_status fl_typed_file_finish(fl_typed_file *file, const fitline_run *run, fitline_error *error) {
    FL_TRY(fl_arena_status(&file->table.data.arena, error));
    drop_stored_keys(file);
    fl_window window = {.file = file, .run = run, .rows = FL_KIND_ROWS, .is_first_only = true};
    fitline_status status = sample(&window, error);
    end_window(&window);
    FL_TRY(status);
    fl_batch_table *table = &file->table;
    if (!table->notations) { /* there were no strings to sample */
        table->notations = FL_NEW(&table->data.arena, fl_notation, table->data.column_count);
        for (size_t column = 0; column < table->data.column_count && table->notations; column++)
            table->notations[column] = table->given;
    }
    return fl_data_index(&table->data, error);
}
