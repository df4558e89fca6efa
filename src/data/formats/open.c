/* Opens files of any formats, and folders, as one table. */
#include "base/spelling.h"
#include "base/unicode.h"
#include "data/csv/csv.h"
#include "data/formats/formats.h"
#include "data/formats/joined.h"
#include "platform/folders.h"

typedef struct {
    fl_arena arena;
    const fitline_csv_options *options;
    fl_found_file *files;
    size_t file_count, file_capacity;
    fitline_data **tables;
    size_t table_count;
    fl_carquet carquet; /* loaded for the first Parquet file */
} opening;

static fitline_status add_file(opening *o, fl_raw_input input, const char *partition, fitline_error *error) {
    if (!FL_RESERVE(&o->arena, o->files, o->file_capacity, o->file_count + 1))
        return fl_no_memory(error);
    fl_found_file *file = &o->files[o->file_count++];
    fl_progress progress;
    fl_progress_start(&progress, &o->options->run);
    *file = (fl_found_file){.input = input, .partition = partition};
    file->input.keeps_all = o->options->reread;
    file->input.spelling = o->options->run.spelling;
    file->input.progress = &progress;
    fitline_status status = fl_identify(file, error);
    file->input.progress = NULL;
    if (o->file_count > 1 && file->input.size >= 0) /* there may be more than a process can hold open */
        fl_raw_close(&file->input);
    return status;
}

/* Any other file is an error, since a part that is passed over would be rows lost in silence. */
static fitline_status add_folder(opening *o, const char *folder, fitline_error *error) {
    fl_paths listed = {0};
    FL_TRY(fl_list_folder(&o->arena, folder, &listed, error));
    if (listed.count == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "%s is a directory with no Parquet files",
                       fl_show_path(folder).text);
    for (size_t i = 0; i < listed.count; i++) {
        const char *path = listed.paths[i];
        FL_TRY(add_file(o, (fl_raw_input){.name = path, .path = path}, path + strlen(folder), error));
        if (o->files[o->file_count - 1].format != FL_FORMAT_PARQUET)
            return fl_fail(error, FITLINE_BAD_DATA,
                           "%s is a directory, and %s in it is not a Parquet file; name the files to read",
                           fl_show_path(folder).text, fl_show_path(path).text);
    }
    return FITLINE_OK;
}

static fitline_status add_path(opening *o, const char *path, fitline_error *error) {
    if (strcmp(path, "-") == 0)
        return add_file(o, (fl_raw_input){.name = "standard input", .path = path}, NULL, error);
    if (fl_is_folder(path))
        return add_folder(o, path, error);
    return add_file(o, (fl_raw_input){.name = path, .path = path}, NULL, error);
}

static fitline_status check_options_apply(const opening *o, fitline_error *error) {
    enum { TEXT = 1 << FL_FORMAT_TEXT, XLSX = 1 << FL_FORMAT_XLSX, PARQUET = 1 << FL_FORMAT_PARQUET };
    const fitline_csv_options *options = o->options;
    const struct {
        const char *name;
        bool is_given;
        int formats;
        const char *files;
    } uses[] = {
        {"sheet", options->sheet, XLSX, "workbooks"},
        {"delimiter", options->delimiter, TEXT, "text files"},
        {"encoding", options->encoding, ~(XLSX | PARQUET), "text, Stata, SPSS and SAS files"},
        {"skip", options->fixed_skip, TEXT | XLSX, "text files and workbooks"},
        {"no-header", options->header == FITLINE_HEADER_ABSENT, TEXT | XLSX, "text files and workbooks"},
    };
    int present = 0;
    for (size_t i = 0; i < o->file_count; i++)
        present |= 1 << o->files[i].format;
    for (size_t i = 0; i < FL_COUNT(uses); i++)
        if (uses[i].is_given && !(uses[i].formats & present))
            return fl_fail(error, FITLINE_BAD_CALL, "%s is for %s, and so not for %s",
                           FL_OPTION(options->run.spelling, uses[i].name), uses[i].files,
                           fl_show_path(o->files[0].input.name).text);
    return FITLINE_OK;
}

/* Text files in a row are read as one table, so that what one of them shows settles the others. */
static fitline_status open_text(opening *o, size_t *next, fitline_data **out, fitline_error *error) {
    fl_raw_input **inputs = FL_NEW(&o->arena, fl_raw_input *, o->file_count - *next);
    FL_TRY(fl_arena_status(&o->arena, error));
    size_t count = 0;
    while (*next < o->file_count && o->files[*next].format == FL_FORMAT_TEXT)
        inputs[count++] = &o->files[(*next)++].input;
    return fl_csv_open(inputs, count, o->options, out, error);
}

static fitline_status open_next(opening *o, size_t *next, fitline_data **out, fitline_error *error) {
    fl_found_file *file = &o->files[*next];
    if (file->format == FL_FORMAT_TEXT)
        return open_text(o, next, out, error);
    ++*next;
    if (file->format == FL_FORMAT_XLSX)
        return fl_open_xlsx(file, o->options, out, error);
    if (file->format == FL_FORMAT_PARQUET)
        return fl_open_parquet(file, &o->carquet, o->options, out, error);
    return fl_open_with_readstat(file, o->options, out, error);
}

static fitline_status open_tables(opening *o, fitline_data **out, fitline_error *error) {
    FL_TRY(check_options_apply(o, error));
    o->tables = FL_NEW(&o->arena, fitline_data *, o->file_count);
    FL_TRY(fl_arena_status(&o->arena, error));
    for (size_t next = 0; next < o->file_count; o->table_count++)
        FL_TRY(open_next(o, &next, &o->tables[o->table_count], error));
    if (o->table_count > 1)
        FL_TRY(fl_join_tables(o->tables, o->table_count, out, error));
    else
        *out = o->tables[0];
    o->table_count = 0;
    return FITLINE_OK;
}

static fitline_status finish(opening *o, fitline_status status, fitline_data **out, fitline_error *error) {
    if (status == FITLINE_OK)
        status = open_tables(o, out, error);
    for (size_t i = 0; i < o->table_count; i++)
        fitline_data_destroy(o->tables[i]);
    for (size_t i = 0; i < o->file_count; i++)
        fl_raw_close(&o->files[i].input);
    fl_arena_free(&o->arena);
    return status;
}

static const fitline_csv_options default_options = {0};

fitline_status fitline_data_from_files(const char *const *paths, size_t count,
                                       const fitline_csv_options *options, fitline_data **out,
                                       fitline_error *error) {
    *out = NULL;
    if (!paths || count == 0)
        return fl_fail(error, FITLINE_BAD_CALL, "a table needs at least one file");
    opening o = {.options = options ? options : &default_options};
    fitline_status status = fl_check_csv_options(o.options, error);
    for (size_t i = 0; i < count && status == FITLINE_OK; i++)
        status = add_path(&o, paths[i], error);
    return finish(&o, status, out, error);
}

fitline_status fitline_data_from_bytes(const char *name, const char *bytes, size_t size,
                                       const fitline_csv_options *options, fitline_data **out,
                                       fitline_error *error) {
    *out = NULL;
    if (!name || (!bytes && size))
        return fl_fail(error, FITLINE_BAD_CALL, "a table in memory needs a name and bytes");
    opening o = {.options = options ? options : &default_options};
    FL_TRY(fl_check_csv_options(o.options, error));
    fl_raw_input input = {.name = name, .bytes = bytes, .size = (int64_t)size};
    return finish(&o, add_file(&o, input, NULL, error), out, error);
}
