/* A table over an Arrow stream. The calling thread fetches a window of batches, all threads pass over it,
 * and it is released. The producer is thus never called from a thread that it does not know. */
#include <inttypes.h>

#include "base/unicode.h"
#include "data/arrow/layout.h"
#include "data/arrow/string_cells.h"
#include "data/fingerprint.h"

/* A window ends at whichever comes first, once it holds a whole task. */
enum { WINDOW_TASKS_PER_WORKER = 8, WINDOW_BATCHES = 4096 };

typedef struct {
    fl_batch_table table;
    size_t batch_capacity;
    fitline_arrow_options options;
    struct ArrowArrayStream stream; /* released at its end */
    struct ArrowSchema schema;
    int64_t rows_fetched;
    bool has_lost_start; /* so that a pass must open the stream again */
    int64_t known_rows;  /* from the first whole pass; -1 before it */
    fl_fingerprint known;
    bool is_order_fixed; /* by a pass that depends on it */
} arrow_table;

static void close_stream(arrow_table *t) {
    if (t->stream.release)
        t->stream.release(&t->stream);
    t->stream.release = NULL;
}

static void release_before(arrow_table *t, int64_t row) {
    fl_batch *batches = t->table.batches;
    size_t count = 0;
    for (; count < t->table.batch_count && batches[count].end_row <= row; count++)
        batches[count].arrow.release(&batches[count].arrow);
    t->table.batch_count -= count;
    if (count > 0)
        memmove(batches, batches + count, t->table.batch_count * sizeof *batches);
}

static void abandon_stream(arrow_table *t) {
    release_before(t, INT64_MAX);
    close_stream(t);
    t->has_lost_start = true;
}

static void release_all(void *argument) {
    arrow_table *t = argument;
    abandon_stream(t);
    if (t->schema.release)
        t->schema.release(&t->schema);
}

static fitline_status fail_in_producer(arrow_table *t, int code, fitline_error *error) {
    const char *reason = t->stream.get_last_error ? t->stream.get_last_error(&t->stream) : NULL;
    if (!reason)
        return fl_fail_errno(error, code, "read", "the Arrow stream");
    fl_text text = {0};
    fl_text_add_printable(&text, reason, strcspn(reason, "\n"));
    fl_explain(error, "cannot read the Arrow stream: %s", fl_text_string(&text));
    fl_text_free(&text);
    return FITLINE_IO;
}

static fitline_status fetch_schema(arrow_table *t, struct ArrowSchema *out, fitline_error *error) {
    struct ArrowSchema schema = {0};
    int code = t->stream.get_schema(&t->stream, &schema);
    if (code != 0)
        return fail_in_producer(t, code, error);
    *out = schema;
    return FITLINE_OK;
}

static fitline_status fetch_batch(arrow_table *t, fitline_error *error) {
    fl_batch_table *table = &t->table;
    if (!FL_RESERVE(&table->data.arena, table->batches, t->batch_capacity, table->batch_count + 1))
        return fl_no_memory(error);
    struct ArrowArray arrow = {0};
    int code = t->stream.get_next(&t->stream, &arrow);
    if (code != 0)
        return fail_in_producer(t, code, error);
    if (!arrow.release) {
        close_stream(t);
        return FITLINE_OK;
    }
    bool is_empty = arrow.length == 0;
    if (is_empty || !fl_arrow_is_well_formed(table, &arrow)) {
        arrow.release(&arrow);
        return is_empty
                   ? FITLINE_OK
                   : fl_fail(error, FITLINE_BAD_DATA, "a batch of the Arrow stream does not fit its schema");
    }
    table->batches[table->batch_count++] = (fl_batch){t->rows_fetched, t->rows_fetched + arrow.length, arrow};
    t->rows_fetched += arrow.length;
    return FITLINE_OK;
}

/* Fetches up to row `needed`, and on to row `wanted` unless the batches are many. */
static fitline_status fetch(arrow_table *t, int64_t needed, int64_t wanted, const fitline_run *run,
                            int64_t rows_done, fitline_error *error) {
    while (t->stream.release && t->rows_fetched < (t->table.batch_count < WINDOW_BATCHES ? wanted : needed)) {
        fitline_status status = fetch_batch(t, error);
        if (status == FITLINE_OK && run && run->progress &&
            !run->progress(run->progress_context, rows_done, 0))
            status = fl_fail(error, FITLINE_CANCELLED, "cancelled");
        if (status != FITLINE_OK) {
            abandon_stream(t);
            return status;
        }
    }
    return FITLINE_OK;
}

#define fail_changed(error, how, ...)                                                                        \
    fl_fail(error, FITLINE_BAD_DATA,                                                                         \
            "this needs a second pass over the Arrow stream, which " how "; read it into memory first",      \
            ##__VA_ARGS__)

/* Without a whole first pass, nothing would show that a stream went on from where it had stopped. */
static fitline_status reopen(arrow_table *t, fitline_error *error) {
    if (!t->options.reopen)
        return fail_changed(error, "can be read only once");
    if (t->known_rows < 0)
        return fail_changed(error, "was left partly read by a call that failed");
    abandon_stream(t);
    struct ArrowArrayStream stream = {0};
    if (t->options.reopen(t->options.context, &stream) != 0 || !stream.release)
        return fail_changed(error, "could not be opened again");
    t->stream = stream;
    t->rows_fetched = 0;
    struct ArrowSchema schema;
    FL_TRY(fetch_schema(t, &schema, error));
    t->has_lost_start = !fl_arrow_same_schema(&schema, &t->schema);
    schema.release(&schema);
    return t->has_lost_start ? fail_changed(error, "then had other columns") : FITLINE_OK;
}

static fitline_status read_first_block(arrow_table *t, fl_batch_pass *state, fitline_error *error) {
    FL_TRY(fetch(t, state->task_rows, state->task_rows, state->workers.pass->run, 0, error));
    return fl_batch_pass_advance(state, t->rows_fetched, error);
}

static fitline_status read_windows(arrow_table *t, fl_batch_pass *state, fitline_error *error) {
    int64_t task_rows = state->task_rows;
    int64_t window_rows = WINDOW_TASKS_PER_WORKER * (int64_t)state->workers.count * task_rows;
    t->has_lost_start = true;
    do {
        int64_t row = state->end_row;
        FL_TRY(fetch(t, row + task_rows, row + window_rows, state->workers.pass->run, row, error));
        int64_t unfinished = t->stream.release ? t->rows_fetched % task_rows : 0;
        FL_TRY(fl_batch_pass_advance(state, t->rows_fetched - unfinished, error));
        release_before(t, state->end_row);
    } while (t->stream.release);
    return FITLINE_OK;
}

static fitline_status check_same_rows(arrow_table *t, const fl_pass *pass, fl_fingerprint found,
                                      fitline_error *error) {
    if (t->known_rows >= 0 && t->rows_fetched != t->known_rows)
        return fail_changed(error, "then gave %" PRId64 " rows in place of %" PRId64, t->rows_fetched,
                            t->known_rows);
    bool is_comparable = t->known_rows >= 0 && found.fields == t->known.fields;
    t->known_rows = t->rows_fetched;
    if (!is_comparable) {
        t->known = found;
        t->is_order_fixed = false;
    }
    if (found.content != t->known.content)
        return fail_changed(error, "then gave other values");
    if (pass->ignores_order)
        return FITLINE_OK;
    if (t->is_order_fixed && found.order != t->known.order)
        return fail_changed(error, "then gave its rows in another order");
    t->known.order = found.order;
    t->is_order_fixed = true;
    return FITLINE_OK;
}

static fitline_status pass_over_stream(fitline_data *data, fl_pass *pass, fitline_error *error) {
    arrow_table *t = (arrow_table *)data;
    if (pass->was_retyped) /* by the first block, so a pass would spend the stream for nothing */
        return FITLINE_OK;
    if (t->has_lost_start)
        FL_TRY(reopen(t, error));
    bool is_checked = t->options.reopen && !pass->first_block_only;
    fl_fingerprinter fingerprinter;
    fl_pass checked = fl_fingerprinted_pass(pass, &fingerprinter);
    fl_batch_pass state;
    fitline_status status = fl_batch_pass_begin(&state, &t->table, is_checked ? &checked : pass, error);
    if (status == FITLINE_OK)
        status = pass->first_block_only ? read_first_block(t, &state, error) : read_windows(t, &state, error);
    if (status == FITLINE_OK && is_checked)
        status = check_same_rows(t, pass, fingerprinter.found, error);
    if (t->has_lost_start)
        abandon_stream(t);
    return fl_batch_pass_end(&state, pass, status, error);
}

static int64_t rows_to_guess_by(const fl_batch_table *table) {
    for (size_t column = 0; column < table->data.column_count; column++)
        if (fl_has_guessed_kind(&table->types[column]))
            return FL_KIND_ROWS;
    return 0;
}

/* A stream that a pass has already spent is left to say so. */
static fitline_status keep_batches(fitline_data *data, const fitline_run *run, fitline_error *error) {
    arrow_table *t = (arrow_table *)data;
    if (t->has_lost_start)
        return FITLINE_OK;
    FL_TRY(fetch(t, INT64_MAX, INT64_MAX, run, 0, error));
    data->rows = t->rows_fetched;
    data->pass = fl_pass_over_batches;
    data->keep = NULL;
    fl_arrow_list_plain_arrays(&t->table);
    return FITLINE_OK;
}

static fitline_status open_table(arrow_table *t, fitline_error *error) {
    fitline_data *data = &t->table.data;
    FL_TRY(fetch_schema(t, &t->schema, error));
    FL_TRY(fl_arrow_describe(&t->table, &t->schema, error));
    int64_t rows = rows_to_guess_by(&t->table);
    FL_TRY(fetch(t, rows, rows, &t->options.run, 0, error));
    fl_guess_string_kinds(&t->table);
    data->keep = t->options.reopen ? NULL : keep_batches;
    return t->options.reread ? keep_batches(data, &t->options.run, error) : FITLINE_OK;
}

fitline_status fitline_data_from_arrow(struct ArrowArrayStream *stream, const fitline_arrow_options *options,
                                       fitline_data **out, fitline_error *error) {
    *out = NULL;
    if (!stream || !stream->release)
        return fl_fail(error, FITLINE_BAD_CALL, "the Arrow stream is missing, or was released");
    arrow_table *t = fl_owner_create(sizeof *t);
    if (t)
        fl_arena_defer(&t->table.data.arena, release_all, t);
    if (!t || t->table.data.arena.failed) {
        fl_owner_destroy(t);
        stream->release(stream);
        return fl_no_memory(error);
    }
    t->stream = *stream;
    stream->release = NULL;
    t->options = options ? *options : (fitline_arrow_options){0};
    t->known_rows = t->table.data.rows = -1;
    t->table.data.name = "the table";
    t->table.data.has_header = true;
    t->table.data.pass = pass_over_stream;
    return fl_owner_hand_over(open_table(t, error), t, out);
}
