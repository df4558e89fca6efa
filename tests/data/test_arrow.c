/* Arrow streams from a producer that counts what is held. tests/python/test_arrow.py covers the types. */
#include <errno.h>
#include <stdlib.h>

#include "support/fits.h"

enum { ROWS = 1200000, COLUMNS = 3 };

static const char *const level_names[] = {"a", "b", "c"};
static double xs[ROWS], ys[ROWS];
static int8_t indices[ROWS];
static const char *groups[ROWS];

typedef enum { SAME, EMPTY, OTHER_VALUES, REVERSED_BATCHES } reopening;

typedef struct {
    int64_t rows, batch_rows, failing_row;
    reopening when_reopened; /* every other time */
    reopening now;
    int64_t next, rows_held, most_rows_held, openings, closings;
} producer;

typedef struct {
    producer *source;
    struct ArrowArray arrays[COLUMNS + 1], *children[COLUMNS];
    const void *buffers[COLUMNS + 2][3];
} batch_storage;

__attribute__((constructor)) static void make_rows(void) {
    uint64_t seed = 1;
    for (size_t row = 0; row < ROWS; row++) {
        indices[row] = (int8_t)test_below(&seed, 3);
        groups[row] = level_names[indices[row]];
        xs[row] = test_uniform(&seed);
        ys[row] = 2 * xs[row] + indices[row] + test_uniform(&seed);
    }
}

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    static struct ArrowSchema entries = {.format = "u"}, x = {.format = "g", .name = "x"},
                              y = {.format = "g", .name = "y"},
                              g = {.format = "c", .name = "g", .dictionary = &entries};
    static struct ArrowSchema *children[] = {&x, &y, &g};
    (void)stream;
    *out = (struct ArrowSchema){
        .format = "+s", .n_children = COLUMNS, .children = children, .release = release_schema};
    return 0;
}

static void release_batch(struct ArrowArray *batch) {
    batch_storage *storage = batch->private_data;
    storage->source->rows_held -= batch->length;
    free(storage);
    batch->release = NULL;
}

/* The parent's offset and the children's each skip half of the rows before the batch. */
static void fill_batch(producer *p, int64_t first, int64_t rows, struct ArrowArray *out) {
    static const int32_t offsets[] = {0, 1, 2, 3, 4};
    const void *values[] = {p->now == OTHER_VALUES ? ys : xs, ys, indices, offsets};
    batch_storage *s = calloc(1, sizeof *s);
    s->source = p;
    for (size_t i = 0; i <= COLUMNS; i++) {
        s->buffers[i][1] = values[i];
        s->arrays[i] = (struct ArrowArray){.length = first - first / 2 + rows,
                                           .offset = first / 2,
                                           .n_buffers = 2,
                                           .buffers = s->buffers[i]};
        s->children[i % COLUMNS] = &s->arrays[i % COLUMNS];
    }
    s->buffers[COLUMNS][2] = "abc\xff"; /* no row names the last entry */
    s->arrays[COLUMNS] = (struct ArrowArray){.length = 4, .n_buffers = 3, .buffers = s->buffers[COLUMNS]};
    s->arrays[2].dictionary = &s->arrays[COLUMNS];
    *out = (struct ArrowArray){.length = rows,
                               .offset = first - first / 2,
                               .n_buffers = 1,
                               .buffers = s->buffers[COLUMNS + 1],
                               .n_children = COLUMNS,
                               .children = s->children,
                               .release = release_batch,
                               .private_data = s};
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    producer *p = stream->private_data;
    int64_t rows = p->rows - p->next < p->batch_rows ? p->rows - p->next : p->batch_rows;
    out->release = NULL;
    if (p->failing_row && p->next >= p->failing_row)
        return EIO;
    if (rows == 0 || p->now == EMPTY)
        return 0;
    fill_batch(p, p->now == REVERSED_BATCHES ? p->rows - p->next - rows : p->next, rows, out);
    p->next += rows;
    p->rows_held += rows;
    p->most_rows_held = p->rows_held > p->most_rows_held ? p->rows_held : p->most_rows_held;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "the disk caught fire";
}

static void release_stream(struct ArrowArrayStream *stream) {
    ((producer *)stream->private_data)->closings++;
    stream->release = NULL;
}

static int open_stream(void *context, struct ArrowArrayStream *out) {
    producer *p = context;
    p->now = p->openings++ % 2 ? p->when_reopened : SAME;
    p->next = 0;
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, p};
    return 0;
}

static fitline_status fit_stream(producer *p, fitline_arrow_options how, fitline_fit_options options,
                                 fitline_model **model) {
    struct ArrowArrayStream stream;
    fitline_data *data;
    how.context = p;
    open_stream(p, &stream);
    EXPECT_OK(fitline_data_from_arrow(&stream, &how, &data, &test_error));
    assert_null(stream.release);
    fitline_status status = fitline_fit("y ~ x + g", data, &options, model, &test_error);
    fitline_data_destroy(data);
    assert_int_equal(p->rows_held, 0);
    assert_int_equal(p->openings, p->closings);
    return status;
}

static fitline_model *fit_arrays(int64_t rows, fitline_fit_options options) {
    const fitline_column columns[] = {
        {"x", FITLINE_DOUBLE, xs, 1}, {"y", FITLINE_DOUBLE, ys, 1}, {"g", FITLINE_STRING, groups, 1}};
    fitline_data *data;
    fitline_model *model;
    EXPECT_OK(fitline_data_from_columns(columns, COLUMNS, rows, &data, &test_error));
    EXPECT_OK(fitline_fit("y ~ x + g", data, &options, &model, &test_error));
    fitline_data_destroy(data);
    return model;
}

static const fitline_arrow_options once = {0}, kept = {.reread = true}, reopened = {.reopen = open_stream};
static const fitline_fit_options plain = {0}, robust = {.inference.errors = FITLINE_HC1};

TEST(neither_batch_sizes_nor_threads_change_a_bit) {
    static const int64_t sizes[] = {7, 2048, 99999};
    for (int i = 0; i < 3; i++) {
        fitline_model *got, *want;
        fitline_fit_options options = robust;
        options.run.threads = i + 1;
        EXPECT_OK(fit_stream(&(producer){.rows = 150000, .batch_rows = sizes[i]}, reopened, options, &got));
        EXPECT_OK(fit_stream(&(producer){.rows = 150000, .batch_rows = ROWS}, reopened, robust, &want));
        expect_same_fit(got, want, 0);
        EXPECT_OK(fit_stream(&(producer){.rows = 150000, .batch_rows = sizes[i]}, kept, options, &got));
        expect_same_fit(got, fit_arrays(150000, robust), 0);
    }
}

TEST(a_stream_is_read_once_and_released_as_it_goes) {
    producer p = {.rows = ROWS, .batch_rows = 2048};
    fitline_model *model;
    EXPECT_OK(fit_stream(&p, once, (fitline_fit_options){.run.threads = 1}, &model));
    assert_true(p.most_rows_held < ROWS / 3);
    expect_same_fit(model, fit_arrays(ROWS, plain), 1e-13);
}

TEST(a_stream_that_comes_once_is_kept_for_the_second_pass_of_a_fit) {
    fitline_model *model;
    EXPECT_OK(fit_stream(&(producer){.rows = 1000, .batch_rows = 300}, once, robust, &model));
    expect_same_fit(model, fit_arrays(1000, robust), 0);
}

TEST(a_stream_that_one_call_has_spent_is_an_error_in_the_next) {
    producer p = {.rows = 1000, .batch_rows = 300};
    struct ArrowArrayStream stream;
    fitline_data *data;
    fitline_model *model;
    open_stream(&p, &stream);
    EXPECT_OK(fitline_data_from_arrow(&stream, &once, &data, &test_error));
    EXPECT_OK(fitline_fit("y ~ x", data, &plain, &model, &test_error));
    fitline_model_destroy(model);
    EXPECT_FAILURE(fitline_fit("y ~ x", data, &robust, &model, &test_error), FITLINE_BAD_DATA, "only once");
    fitline_data_destroy(data);
}

TEST(a_second_pass_that_cannot_have_the_same_rows_is_an_error) {
    static const char *const mentions[] = {
        [EMPTY] = "0 rows in place of 1000", "other values", "another order"};
    const fitline_fit_options options = {.inference.errors = FITLINE_NEWEY_WEST};
    for (reopening how = EMPTY; how <= REVERSED_BATCHES; how++) {
        producer p = {.rows = 1000, .batch_rows = 300, .when_reopened = how};
        fitline_model *model;
        EXPECT_FAILURE(fit_stream(&p, reopened, options, &model), FITLINE_BAD_DATA, mentions[how]);
    }
}

TEST(rows_may_come_back_in_another_order_where_that_does_not_matter) {
    const fitline_fit_options clustered = {.inference.clusters = {"g"}};
    for (int i = 0; i < 2; i++) {
        producer p = {.rows = 1000, .batch_rows = 300, .when_reopened = REVERSED_BATCHES};
        fitline_model *model;
        EXPECT_OK(fit_stream(&p, reopened, i ? clustered : robust, &model));
        expect_same_fit(model, fit_arrays(1000, i ? clustered : robust), 1e-11);
    }
}

TEST(a_producer_that_fails_is_quoted_and_its_stream_is_not_taken_up_again) {
    producer p = {.rows = 5000, .batch_rows = 1000, .failing_row = 3000};
    struct ArrowArrayStream stream;
    fitline_data *data;
    fitline_model *model;
    open_stream(&p, &stream);
    EXPECT_OK(fitline_data_from_arrow(&stream, &(fitline_arrow_options){.reopen = open_stream, .context = &p},
                                      &data, &test_error));
    EXPECT_FAILURE(fitline_fit("y ~ x", data, NULL, &model, &test_error), FITLINE_IO, "caught fire");
    assert_int_equal(p.rows_held, 0);
    EXPECT_FAILURE(fitline_fit("y ~ x", data, NULL, &model, &test_error), FITLINE_BAD_DATA, "partly read");
    fitline_data_destroy(data);
}

TEST(an_index_outside_its_dictionary_and_an_entry_that_is_not_text_name_their_row) {
    int8_t right = indices[700];
    fitline_model *model;
    indices[700] = 4;
    EXPECT_FAILURE(fit_stream(&(producer){.rows = 1000, .batch_rows = 300}, once, plain, &model),
                   FITLINE_BAD_DATA, "row 700 (from 0): in column 'g', the index");
    indices[700] = 3;
    EXPECT_FAILURE(fit_stream(&(producer){.rows = 1000, .batch_rows = 300}, once, plain, &model),
                   FITLINE_BAD_DATA, "row 700 (from 0): in column 'g'");
    indices[700] = right;
}

TEST(a_stream_of_no_rows_has_nothing_to_fit) {
    fitline_model *model;
    EXPECT_FAILURE(fit_stream(&(producer){0}, once, plain, &model), FITLINE_BAD_DATA, "no rows");
    EXPECT_FAILURE(fit_stream(&(producer){0}, kept, plain, &model), FITLINE_BAD_DATA, "no rows");
}
