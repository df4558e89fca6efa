/* Reads a Parquet file a window at a time. A window has a slice of each row group that it touches, and a task
 * decodes one column of a run of slices. Many columns make enough tasks by themselves. With few, the slices
 * are split into several runs, and so row groups are decoded at once. */
#include "data/formats/parquet/parquet.h"

#include <math.h>
#include <string.h>

#include "base/unicode.h"
#include "data/formats/formats.h"

enum { TASKS_PER_WORKER = 2, CELLS_PER_WORKER = 1 << 15 /* fewer do not repay starting a thread */ };

/* The rows of one group that lie in the window. */
typedef struct {
    int32_t group;
    bool starts_group;
    size_t rows;
    fl_column_buffer *buffers;
} slice;

typedef struct {
    fl_parquet_file *parquet;
    fl_window *window;
    slice *slices;
    size_t slice_count, slice_capacity;
    size_t runs, most_runs;
    /* By run and then column. They last from window to window, since a new one's pages would all fault. */
    carquet_column **readers;
    int32_t group;     /* the last that was begun */
    int64_t rows_left; /* in that group */
    fl_text *scratch;  /* by worker */
    size_t workers;
    fl_progress progress;
} scan;

static void close_reader(fl_parquet_file *parquet) {
    if (parquet->reader)
        parquet->carquet.carquet_reader_close(parquet->reader);
    parquet->reader = NULL;
}

static fitline_status open_reader(fl_parquet_file *parquet, fitline_error *error) {
    const fl_carquet *c = &parquet->carquet;
    const fl_raw_input *input = &parquet->file.input;
    fl_descriptor_path room;
    carquet_error failure = {0};
    parquet->reader = input->path
                          ? c->carquet_reader_open(fl_raw_path(input, &room), NULL, &failure)
                          : c->carquet_reader_open_buffer(input->bytes, (size_t)input->size, NULL, &failure);
    if (!parquet->reader && strstr(failure.message, "exceeds limit")) /* it has no code of its own */
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "%s is damaged, or has more than the limit of 9,999 columns or 100,000 row groups; save "
            "only the columns that are needed, in larger groups",
            fl_show_path(input->name).text);
    return parquet->reader ? FITLINE_OK : fl_fail_in_carquet(error, input->name, &failure);
}

static int64_t rows_of_group(const fl_parquet_file *parquet, int32_t group) {
    carquet_row_group found;
    int code = parquet->carquet.carquet_reader_row_group_metadata(parquet->reader, group, &found);
    return code == CARQUET_OK ? found.rows : -1;
}

static fitline_status check_row_counts(const fl_parquet_file *parquet, fitline_error *error) {
    int64_t left = parquet->carquet.carquet_reader_num_rows(parquet->reader);
    int32_t groups = parquet->carquet.carquet_reader_num_row_groups(parquet->reader);
    for (int32_t group = 0; group < groups && left >= 0; group++)
        left = rows_of_group(parquet, group) < 0 ? -1 : left - rows_of_group(parquet, group);
    if (left != 0)
        return fl_fail_damaged(error, parquet->file.input.name, FL_FORMAT_PARQUET,
                               "its row groups do not add up to its rows");
    return FITLINE_OK;
}

/* Those of the last run go on in the first. */
static void pass_on_readers(const scan *s) {
    size_t columns = s->window->column_count;
    for (size_t place = 0; place < columns && s->runs > 1; place++) {
        carquet_column **last = &s->readers[(s->runs - 1) * columns + place], *spare = s->readers[place];
        s->readers[place] = *last;
        *last = spare;
    }
}

static fitline_status plan_window(scan *s, fitline_error *error) {
    int32_t groups = s->parquet->carquet.carquet_reader_num_row_groups(s->parquet->reader);
    pass_on_readers(s);
    s->slice_count = 0;
    for (int64_t wanted = s->window->rows; wanted > 0 && (s->rows_left > 0 || s->group + 1 < groups);) {
        bool starts_group = s->rows_left == 0;
        if (starts_group)
            s->rows_left = rows_of_group(s->parquet, ++s->group);
        int64_t rows = wanted < s->rows_left ? wanted : s->rows_left;
        if (rows == 0)
            continue;
        fl_column_buffer *buffers = fl_window_add_batch(s->window, rows);
        if (!buffers || !FL_RESERVE(&s->window->arena, s->slices, s->slice_capacity, s->slice_count + 1))
            return fl_no_memory(error);
        s->slices[s->slice_count++] = (slice){s->group, starts_group, (size_t)rows, buffers};
        s->rows_left -= rows;
        wanted -= rows;
    }
    s->runs = fl_min(s->most_runs, s->slice_count);
    return FITLINE_OK;
}

static fitline_status begin_group(const fl_parquet_file *parquet, int32_t group, size_t column,
                                  carquet_column **reader, fitline_error *error) {
    const fl_carquet *c = &parquet->carquet;
    carquet_error failure = {0};
    int code = *reader ? c->carquet_column_reader_reset(*reader, group, &failure) : CARQUET_OK;
    if (!*reader)
        *reader =
            c->carquet_reader_get_column(parquet->reader, group, parquet->columns[column].leaf, &failure);
    return *reader && code == CARQUET_OK ? FITLINE_OK
                                         : fl_fail_in_carquet(error, parquet->file.input.name, &failure);
}

static void free_reader(const fl_parquet_file *parquet, carquet_column **reader) {
    if (*reader)
        parquet->carquet.carquet_column_reader_free(*reader);
    *reader = NULL;
}

static fitline_status decode_column(void *context, const fl_task *task, fitline_error *error) {
    const scan *s = context;
    const fl_window *window = s->window;
    size_t run = (size_t)task->index / window->column_count,
           place = (size_t)task->index % window->column_count;
    carquet_column **reader = &s->readers[task->index];
    const slice *end = s->slices + (run + 1) * s->slice_count / s->runs;
    for (const slice *part = s->slices + run * s->slice_count / s->runs; part < end; part++) {
        if (part->starts_group)
            FL_TRY(begin_group(s->parquet, part->group, window->columns[place], reader, error));
        FL_TRY(fl_parquet_decode(s->parquet, window->columns[place], *reader, part->rows,
                                 &s->scratch[task->worker], &part->buffers[place], error));
    }
    if (window->is_first_only)
        free_reader(s->parquet, reader);
    return FITLINE_OK;
}

static bool keep_going(void *context) {
    return fl_progress_check(&((scan *)context)->progress, NULL) == FITLINE_OK;
}

static fitline_status read_windows(scan *s, fitline_error *error) {
    do {
        FL_TRY(plan_window(s, error));
        if (s->slice_count == 0)
            break;
        size_t tasks = s->runs * s->window->column_count;
        fl_reduce reduce = {.context = s,
                            .tasks = (int64_t)tasks,
                            .workers = fl_min(s->workers, tasks),
                            .work = decode_column,
                            .keep_going = keep_going};
        if (tasks > 0)
            FL_TRY(fl_reduce_run(&reduce, error));
        FL_TRY(fl_window_deliver(s->window, error));
    } while (!s->window->is_first_only);
    return FITLINE_OK;
}

static fitline_status scan_file(fl_parquet_file *parquet, fl_window *window, fitline_error *error) {
    scan s = {.parquet = parquet, .window = window, .group = -1};
    fl_progress_start(&s.progress, window->run);
    int64_t rows = parquet->carquet.carquet_reader_num_rows(parquet->reader);
    window->rows = rows < window->rows ? rows : window->rows;
    double cells = (double)rows * (double)window->column_count;
    s.workers = fl_worker_count(window->run, (int64_t)fmin(cells / CELLS_PER_WORKER, INT32_MAX));
    s.most_runs = (TASKS_PER_WORKER * s.workers - 1) / fl_max(window->column_count, 1) + 1;
    s.readers = FL_NEW(&window->arena, carquet_column *, s.most_runs * window->column_count + 1);
    s.scratch = FL_NEW(&window->arena, fl_text, s.workers);
    FL_TRY(fl_arena_status(&window->arena, error));
    fitline_status status = read_windows(&s, error);
    for (size_t i = 0; i < s.most_runs * window->column_count; i++)
        free_reader(parquet, &s.readers[i]);
    for (size_t worker = 0; worker < s.workers; worker++)
        fl_text_free(&s.scratch[worker]);
    return status;
}

static fitline_status read_file(fl_typed_file *file, fl_window *window, fl_pass *pass, fitline_error *error) {
    (void)pass;
    fl_parquet_file *parquet = (fl_parquet_file *)file;
    fitline_status status = parquet->reader ? FITLINE_OK : open_reader(parquet, error);
    if (status == FITLINE_OK)
        status = scan_file(parquet, window, error);
    close_reader(parquet);
    return status;
}

static fitline_status open_table(fl_parquet_file *parquet, fl_found_file *found,
                                 const fitline_csv_options *options, fitline_error *error) {
    parquet->file.read = read_file;
    FL_TRY(fl_typed_file_open(&parquet->file, found, options, error));
    FL_TRY(open_reader(parquet, error));
    FL_TRY(check_row_counts(parquet, error));
    parquet->file.table.data.expected_rows = parquet->carquet.carquet_reader_num_rows(parquet->reader);
    FL_TRY(fl_parquet_describe(parquet, found->partition, error));
    return fl_typed_file_finish(&parquet->file, &options->run, error);
}

fitline_status fl_open_parquet(fl_found_file *found, fl_carquet *carquet, const fitline_csv_options *options,
                               fitline_data **out, fitline_error *error) {
    if (!carquet->carquet_version)
        FL_TRY(fl_load_carquet(carquet, error));
    fl_parquet_file *parquet = fl_owner_create(sizeof *parquet);
    if (!parquet)
        return fl_no_memory(error);
    parquet->carquet = *carquet;
    fitline_status status = open_table(parquet, found, options, error);
    close_reader(parquet);
    return fl_owner_hand_over(status, parquet, out);
}
