#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "faults/steps.h"

JOB(several_files) {
    job_path plain = job_input("table.csv"), packed = job_input("table.csv.zst");
    fitline_csv_options options = {.missing = &(const char *){"?"}, .missing_count = 1, .thousands = "'"};
    FL_TRY(fitline_data_from_files((const char *[]){plain.text, packed.text}, 2, &options, &s->data, error));
    return fit_and_write(s, "Y ~ z + day + town", (fitline_fit_options){0}, error);
}

JOB(files_of_every_format) {
    const char *const paths[] = {TEST_FORMATS "/line.dta", TEST_FORMATS "/parts", TEST_FORMATS "/line.xlsx"};
    fitline_csv_options options = {.missing = &(const char *){"-9"}, .missing_count = 1, .run = s->run};
    FL_TRY(fitline_data_from_files(paths, FL_COUNT(paths), &options, &s->data, error));
    FL_TRY(fit(s, "y ~ x + day + dose", (fitline_fit_options){0}, error));
    fitline_predict_options keeping = {.keep_columns = true, .run = s->run};
    return fitline_predict_write(s->model, s->data, &keeping, FITLINE_TEXT, &s->writer, NULL, error);
}

JOB(other_encoding) {
    job_path path = job_input("utf-16.csv");
    fitline_csv_options options = {.encoding = "utf-16le"};
    FL_TRY(fitline_data_from_files(&(const char *){path.text}, 1, &options, &s->data, error));
    return fit(s, "y ~ x", (fitline_fit_options){0}, error);
}

JOB(pipe_read_twice) {
    int ends[2];
    if (pipe(ends) != 0 || dprintf(ends[1], "x y\n1 2\n2 5\n3 5\n4 9\n") < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the test has no pipe");
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    fitline_csv_options options = {.reread = true};
    fitline_status status = fitline_data_from_files(&(const char *){path}, 1, &options, &s->data, error);
    close(ends[0]);
    FL_TRY(status);
    return fit_and_write(s, NULL, (fitline_fit_options){.inference.errors = FITLINE_HC0}, error);
}

JOB(bytes_of_a_spreadsheet) {
    static const char table[] =
        "Größe;Ort;Preis\n1,5;Ko\u0308ln;2\n2,5;Köln;5\n3;서울;5\n4;서울;9,25\n5;\"a\nb\";8\n";
    FL_TRY(fitline_data_from_bytes("table", table, strlen(table), NULL, &s->data, error));
    return fit_and_write(s, "preis ~ größe + Ort", (fitline_fit_options){0}, error);
}

JOB(columns) {
    static const float x[] = {1, 2, 3, 4, 5};
    static const double y[] = {2, 5, 5, 9, 8};
    static const char *const g[] = {"a", "b", "a", "b", "a"};
    const fitline_column all[] = {{.name = "x", .type = FITLINE_FLOAT, .values = x},
                                  {.name = "g", .type = FITLINE_STRING, .values = g},
                                  {.name = "y", .values = y}};
    FL_TRY(fitline_data_from_columns(all, FL_COUNT(all), FL_COUNT(y), &s->data, error));
    uint64_t fingerprint;
    FL_TRY(fitline_data_fingerprint(s->data, &s->run, &fingerprint, error));
    job_note(s, &fingerprint, sizeof fingerprint);
    FL_TRY(fit(s, NULL, (fitline_fit_options){0}, error));
    double values[3 * FL_COUNT(y)];
    fitline_predict_options options = {.interval = FITLINE_PREDICTION, .run = s->run};
    FL_TRY(fitline_predict(s->model, s->data, &options, values, FL_COUNT(y), NULL, error));
    job_note(s, values, sizeof values);
    return FITLINE_OK;
}

JOB(declared_order_and_strings_of_numbers) {
    static const int8_t indices[] = {1, 0, 1, 0, 1};
    static const int32_t offsets[] = {0, 3, 7};
    static const void *entry_buffers[] = {NULL, offsets, "lowhigh"}, *index_buffers[] = {NULL, indices};
    static struct ArrowSchema entry_type = {.format = "u"};
    static struct ArrowArray entries = {.length = 2, .n_buffers = 3, .buffers = entry_buffers};
    struct ArrowSchema type = {
        .format = "c", .flags = ARROW_FLAG_DICTIONARY_ORDERED, .dictionary = &entry_type};
    struct ArrowArray chunk = {
        .length = FL_COUNT(indices), .n_buffers = 2, .buffers = index_buffers, .dictionary = &entries};
    fitline_arrow_column g = {.schema = &type, .chunks = &chunk, .chunk_count = 1};
    static const char *const y[] = {"2", "5", "5.5", "9", "8"};
    const fitline_column all[] = {{.name = "g", .type = FITLINE_ARROW, .values = &g},
                                  {.name = "y", .type = FITLINE_STRING, .values = y}};
    FL_TRY(fitline_data_from_columns(all, FL_COUNT(all), FL_COUNT(y), &s->data, error));
    return fit_and_write(s, NULL, (fitline_fit_options){0}, error);
}

JOB(matrix_of_several_tasks) {
    fitline_matrix matrix = {.x = long_x, .y = long_y, .rows = LONG_ROWS, .columns = 1};
    FL_TRY(fitline_data_from_matrix(&matrix, &s->data, error));
    FL_TRY(fit(s, NULL, (fitline_fit_options){0}, error));
    job_note(s, &fitline_model_summary(s->model, 0)->sse, sizeof(double));
    return FITLINE_OK;
}

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    static struct ArrowSchema x = {.format = "g", .name = "x"}, g = {.format = "u", .name = "g"},
                              y = {.format = "g", .name = "y"};
    static struct ArrowSchema *children[] = {&x, &g, &y};
    (void)stream;
    *out = (struct ArrowSchema){
        .format = "+s", .n_children = 3, .children = children, .release = release_schema};
    return 0;
}

static void release_batch(struct ArrowArray *batch) {
    batch->release = NULL;
}

/* One batch, and then the end. */
static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static const int32_t offsets[] = {0, 1, 2, 3, 4, 6, 7};
    static const void *xs[] = {NULL, long_x}, *gs[] = {NULL, offsets, "ababNAa"}, *ys[] = {NULL, long_y},
                      *none[] = {NULL};
    static struct ArrowArray x = {.length = 6, .n_buffers = 2, .buffers = xs},
                             g = {.length = 6, .n_buffers = 3, .buffers = gs},
                             y = {.length = 6, .n_buffers = 2, .buffers = ys};
    static struct ArrowArray *children[] = {&x, &g, &y};
    *out = (struct ArrowArray){.length = 6,
                               .n_buffers = 1,
                               .buffers = none,
                               .n_children = 3,
                               .children = children,
                               .release = stream->private_data ? NULL : release_batch};
    stream->private_data = children;
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
}

static int open_stream(void *context, struct ArrowArrayStream *out) {
    (void)context;
    *out =
        (struct ArrowArrayStream){.get_schema = get_schema, .get_next = get_next, .release = release_stream};
    return 0;
}

static fitline_status fit_stream(job_state *s, fitline_arrow_options options, fitline_error *error) {
    struct ArrowArrayStream stream;
    open_stream(NULL, &stream);
    FL_TRY(fitline_data_from_arrow(&stream, &options, &s->data, error));
    return fit_and_write(s, NULL, (fitline_fit_options){.inference.errors = FITLINE_HC0}, error);
}

JOB(reopened_stream) {
    return fit_stream(s, (fitline_arrow_options){.reopen = open_stream}, error);
}

JOB(kept_stream) {
    return fit_stream(s, (fitline_arrow_options){.reread = true, .run = s->run}, error);
}

JOB(matrix_of_more_columns_than_rows) {
    enum { ROWS = 3, COLUMNS = 80 };
    double x[ROWS * COLUMNS];
    for (size_t i = 0; i < FL_COUNT(x); i++)
        x[i] = (double)(i * i % 17);
    fitline_matrix matrix = {.x = x, .y = x, .rows = ROWS, .columns = COLUMNS};
    FL_TRY(fitline_data_from_matrix(&matrix, &s->data, error));
    FL_TRY(fit(s, NULL, (fitline_fit_options){0}, error));
    return note_estimates(s);
}
