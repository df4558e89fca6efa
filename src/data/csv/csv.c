/* Opens delimited files as a table. */
#include "data/csv/csv.h"

#include <string.h>

fitline_status fl_check_csv_options(const fitline_csv_options *options, fitline_error *error) {
    unsigned char delimiter = (unsigned char)options->delimiter;
    bool is_punctuation = delimiter && strchr("\t !#$%&*,/:;<=>?@\\^_|~", delimiter);
    if (delimiter && !is_punctuation && (delimiter >= ' ' || delimiter == '\n' || delimiter == '\r'))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the delimiter cannot be a quote, a line end, or part of a value");
    if (options->decimal && options->decimal != '.' && options->decimal != ',')
        return fl_fail(error, FITLINE_BAD_CALL, "the decimal mark must be . or ,");
    const char *thousands = options->thousands;
    if (thousands && (!*thousands || strpbrk(thousands, "0123456789") || *thousands == options->decimal))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the thousands mark must differ from the decimal mark and digits");
    if ((unsigned)options->date_order > FITLINE_YEAR_FIRST)
        return fl_fail(error, FITLINE_BAD_CALL, "the order of dates is not one of fitline_date_order");
    if (options->skip < 0 || (options->missing_count && !options->missing))
        return fl_fail(error, FITLINE_BAD_CALL, "skip must be 0 or more, and missing must match its count");
    return FITLINE_OK;
}

/* So that saying what is the default anyway keeps the fast path. */
static bool is_utf8(const char *encoding) {
    fl_cell name = {encoding, strlen(encoding), false};
    return fl_cell_reads(name, "utf-8") || fl_cell_reads(name, "utf8") || fl_cell_reads(name, "utf-8-sig");
}

static void copy_options(fl_csv_table *table, const fitline_csv_options *given) {
    fl_arena *arena = &table->data.arena;
    fitline_csv_options *options = &table->options;
    *options = *given;
    options->sheet = NULL;
    options->thousands = fl_arena_string(arena, given->thousands);
    options->encoding =
        given->encoding && !is_utf8(given->encoding) ? fl_arena_string(arena, given->encoding) : NULL;
    const char **missing = FL_NEW(arena, const char *, given->missing_count);
    for (size_t i = 0; i < given->missing_count && missing; i++)
        missing[i] = fl_arena_string(arena, given->missing[i]);
    options->missing = missing;
}

static void close_files(void *argument) {
    fl_csv_table *table = argument;
    for (size_t i = 0; i < table->file_count; i++)
        fl_source_close(&table->files[i].source);
}

static fitline_status keep_pipes(fitline_data *data, const fitline_run *run, fitline_error *error) {
    (void)run, (void)error;
    fl_csv_table *table = (fl_csv_table *)data;
    for (size_t i = 0; i < table->file_count; i++)
        table->files[i].source.input.keeps_all = true;
    return FITLINE_OK;
}

static fitline_status open_file(fl_csv_table *table, fl_raw_input *input, fitline_error *error) {
    fl_arena *arena = &table->data.arena;
    fl_csv_file *file = &table->files[table->file_count++];
    file->source = (fl_source){.input = fl_raw_take(input, arena), .encoding = table->options.encoding};
    FL_TRY(fl_arena_status(arena, error));
    fl_progress progress;
    fl_progress_start(&progress, &table->options.run);
    file->source.input.progress = &progress;
    fitline_status status = fl_find_dialect(arena, &file->source, &table->options, &file->dialect, error);
    file->text_size = fl_source_size(&file->source);
    fl_source_rest(&file->source);
    return status;
}

static int64_t guess_rows(const fl_csv_table *table) {
    enum { USUAL_COMPRESSION = 3 };
    int64_t rows = 0;
    for (const fl_csv_file *file = table->files; file < table->files + table->file_count; file++) {
        int64_t size = fl_source_size(&file->source);
        if (file->source.input.size < 0)
            return 0;
        if (size < 0)
            size = USUAL_COMPRESSION * file->source.input.size;
        rows += (size - file->dialect.data_offset) / (int64_t)file->dialect.row_bytes + 1;
    }
    return rows;
}

static fitline_status open_files(fl_csv_table *table, fl_raw_input *const *inputs, size_t count,
                                 fitline_error *error) {
    fitline_data *data = &table->data;
    table->files = FL_NEW(&data->arena, fl_csv_file, count);
    fl_arena_defer(&data->arena, close_files, table);
    FL_TRY(fl_arena_status(&data->arena, error));
    for (size_t i = 0; i < count; i++)
        FL_TRY(open_file(table, inputs[i], error));
    const fl_csv_file *first = &table->files[0];
    data->name = first->source.input.name;
    data->keep = keep_pipes;
    data->spelling = table->options.run.spelling;
    data->columns = first->dialect.columns;
    data->column_count = first->dialect.column_count;
    data->has_header = first->dialect.layout.has_header;
    data->rows = -1;
    data->expected_rows = guess_rows(table);
    data->pass = fl_csv_pass;
    fl_powers_of_ten_fill(&table->powers);
    return fl_data_index(data, error);
}

fitline_status fl_csv_open(fl_raw_input *const *inputs, size_t count, const fitline_csv_options *options,
                           fitline_data **out, fitline_error *error) {
    fl_csv_table *table = fl_owner_create(sizeof *table);
    if (!table)
        return fl_no_memory(error);
    copy_options(table, options);
    return fl_owner_hand_over(open_files(table, inputs, count, error), table, out);
}
