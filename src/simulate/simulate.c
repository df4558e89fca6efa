/* Runs a recipe over blocks of rows in parallel, and writes them in order. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/csv_cell.h"
#include "base/digits.h"
#include "base/random.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "fitline.h"
#include "output/json_writer.h"
#include "platform/parallel.h"
#include "simulate/recipe.h"

enum { BLOCK_CELLS = 1 << 15, MOST_DIGITS = 17 };

typedef struct {
    double **slots;
    double *scratch;
    double *cells; /* the columns, row by row */
    uint32_t *row_ends;
} worker;

typedef struct {
    fl_arena arena;
    const fitline_simulation *options;
    const fitline_writer *writer;
    bool is_json;
    double *columns; /* if not NULL, these are filled and only a legend is written */
    const fl_kernels *kernels;
    fl_powers_of_ten powers;
    fl_recipe recipe;
    const char **labels; /* as they are written */
    /* A multiple of FL_RANDOM_WORDS. Each draw takes one word a row, so any block can find its own. */
    size_t block_rows;
    size_t worker_count;
    worker *workers;
    fl_text *texts; /* for each slot of the parallel reduce */
    int64_t reported;
} simulation;

static fitline_status fail_not_finite(const simulation *s, size_t column, int64_t row, fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA,
                   "at row %" PRId64
                   ", '%s' has no finite value; a function is outside its domain, a standard "
                   "deviation is negative, or the ends of uniform are the wrong way round",
                   row, fl_show(s->options->definitions[column]).text);
}

static bool is_whole(double value) {
    return value == trunc(value) && fabs(value) < 0x1p53;
}

static void add_value(const simulation *s, fl_text *text, size_t slot, double value) {
    if (fl_is_text_slot(&s->recipe, slot))
        fl_text_add(text, s->labels[(size_t)value]);
    else if (is_whole(value))
        fl_text_add_integer(text, (int64_t)value);
    else if (s->options->digits)
        fl_text_add(text, fl_show_number(value, s->options->digits).text);
    else
        fl_text_add_number(text, value);
}

static void add_label(const simulation *s, fl_text *text, const char *label) {
    if (s->is_json)
        fl_json_add_string(&(fl_json){.out = text}, NULL, label);
    else
        fl_text_add_csv_cell(text, label, strlen(label));
}

static void add_header(const simulation *s, fl_text *text) {
    fl_text_add(text, s->is_json ? "{\"columns\": [" : "");
    for (size_t c = 0; c < s->recipe.columns.count; c++) {
        fl_text_add(text, c ? "," : "");
        add_label(s, text, s->recipe.columns.entries[c].text);
    }
    fl_text_add(text, s->is_json ? "], \"rows\": [" : "\n");
}

static void add_rows(const simulation *s, fl_text *text, const double *cells, size_t count, bool is_first) {
    size_t columns = s->recipe.columns.count;
    for (size_t i = 0; i < count; i++) {
        if (s->is_json)
            fl_text_add(text, is_first && i == 0 ? "\n[" : ",\n[");
        for (size_t c = 0; c < columns; c++) {
            fl_text_add_bytes(text, ",", c > 0);
            add_value(s, text, s->recipe.column_slots[c], *cells++);
        }
        fl_text_add(text, s->is_json ? "]" : "\n");
    }
}

static void add_plain_rows(const simulation *s, fl_text *text, const worker *w, size_t count) {
    fl_number_rows rows = {
        .values = w->cells, .count = count, .width = s->recipe.columns.count, .missing = ""};
    char *room = fl_text_room(text, count * rows.width * FL_NUMBER_BYTES + FL_TEXT_MARGIN);
    if (room)
        text->size += s->kernels->write_numbers(&rows, &s->powers, room, w->row_ends);
}

static double as_written(double value, int digits) {
    if (!digits || is_whole(value))
        return value;
    fl_number_text size = fl_show_number(fabs(value), digits);
    double rounded;
    fl_read_number(size.text, strlen(size.text), &rounded);
    return copysign(rounded, value);
}

static void fill_columns(const simulation *s, const double *cells, int64_t first, size_t count) {
    size_t columns = s->recipe.columns.count;
    for (size_t c = 0; c < columns; c++) {
        double *column = s->columns + c * (size_t)s->options->rows + first;
        for (size_t i = 0; i < count; i++)
            column[i] = as_written(cells[i * columns + c], s->options->digits);
    }
}

static void add_legend(const simulation *s, fl_json *json) {
    fl_json_open_object(json, NULL);
    for (size_t c = 0; c < s->recipe.columns.count; c++) {
        fl_json_add_name(json, s->recipe.columns.entries[c].text);
        if (fl_is_text_slot(&s->recipe, s->recipe.column_slots[c]))
            fl_json_add_names(json, NULL, &s->recipe.labels);
        else
            fl_json_add_null(json, NULL);
    }
    fl_json_close_object(json);
}

/* The header goes out with the first block, so that a definition that fails at once prints nothing. */
static fitline_status write_block(void *context, const fl_task *task, fitline_error *error) {
    simulation *s = context;
    const worker *w = &s->workers[task->worker];
    int64_t first = task->index * (int64_t)s->block_rows;
    size_t count = fl_min(s->block_rows, (size_t)(s->options->rows - first));
    size_t columns = s->recipe.columns.count;
    fl_run_recipe(&s->recipe, s->options->seed, first, count, w->slots, w->scratch);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < columns; c++) {
            double value = w->slots[s->recipe.column_slots[c]][i];
            if (!isfinite(value))
                return fail_not_finite(s, c, first + (int64_t)i, error);
            w->cells[i * columns + c] = value + 0; /* not -0 */
        }
    if (s->columns) {
        fill_columns(s, w->cells, first, count);
        return FITLINE_OK;
    }
    /* A copy, so that threads do not share a cache line. */
    fl_text text = s->texts[task->slot];
    if (first == 0)
        add_header(s, &text);
    if (s->is_json || s->options->digits || s->recipe.labels.count)
        add_rows(s, &text, w->cells, count, first == 0);
    else
        add_plain_rows(s, &text, w, count);
    s->texts[task->slot] = text;
    return FITLINE_OK;
}

static fitline_status send_block(void *context, fl_task *task, fitline_error *error) {
    simulation *s = context;
    return fl_text_flush(&s->texts[task->slot], s->writer, error);
}

static bool keep_going(void *context) {
    simulation *s = context;
    const fitline_run *run = &s->options->run;
    s->reported =
        (int64_t)fl_min((size_t)s->reported + s->block_rows * s->worker_count, (size_t)s->options->rows);
    return !run->progress || run->progress(run->progress_context, s->reported, s->options->rows);
}

static void allocate_workers(simulation *s) {
    fl_arena *arena = &s->arena;
    size_t slot_count = s->recipe.stage_count + 1;
    s->labels = FL_NEW(arena, const char *, s->recipe.labels.count + 1);
    s->workers = FL_NEW(arena, worker, s->worker_count);
    s->texts = FL_NEW(arena, fl_text, s->worker_count * FL_SLOTS_PER_WORKER);
    for (size_t i = 0; i < s->worker_count * FL_SLOTS_PER_WORKER && !arena->failed; i++)
        fl_text_attach(&s->texts[i], arena);
    for (size_t i = 0; i < s->recipe.labels.count && !arena->failed; i++) {
        fl_text text = {0};
        add_label(s, &text, s->recipe.labels.entries[i].text);
        s->labels[i] = fl_text_finish(&text, arena);
    }
    for (size_t i = 0; i < s->worker_count && !arena->failed; i++) {
        worker *w = &s->workers[i];
        w->scratch = fl_vector(arena, (s->recipe.depth + 1) * s->block_rows);
        w->cells = fl_vector(arena, s->recipe.columns.count * s->block_rows + FL_MAX_LANES);
        w->row_ends = FL_NEW(arena, uint32_t, s->block_rows);
        w->slots = FL_NEW(arena, double *, slot_count);
        for (size_t slot = 0; w->slots && slot < slot_count; slot++)
            w->slots[slot] = fl_vector(arena, s->block_rows);
    }
}

static fitline_status simulate(simulation *s, fitline_error *error) {
    const fitline_simulation *options = s->options;
    if (!options || options->rows < 0 || options->rows > (int64_t)1 << 53)
        return fl_fail(error, FITLINE_BAD_CALL, "a simulation needs definitions, and from 0 to 2^53 rows");
    if (options->digits < 0 || options->digits > MOST_DIGITS)
        return fl_fail(error, FITLINE_BAD_CALL, "the digits must be from 1 to %d", MOST_DIGITS);
    FL_TRY(fl_kernels_select(&options->run, &s->kernels, error));
    fl_powers_of_ten_fill(&s->powers);
    FL_TRY(fl_compile_recipe(&s->arena, options->definitions, options->count, &s->recipe, error));
    s->block_rows = fl_round_up(1 + BLOCK_CELLS / (s->recipe.stage_count + options->count), FL_RANDOM_WORDS);
    fl_reduce reduce = {.context = s, .work = write_block, .commit = send_block, .keep_going = keep_going};
    reduce.tasks = options->rows / (int64_t)s->block_rows + 1;
    reduce.workers = s->worker_count = fl_worker_count(&options->run, reduce.tasks);
    allocate_workers(s);
    FL_TRY(fl_arena_status(&s->arena, error));
    FL_TRY(fl_reduce_run(&reduce, error));
    if (s->columns)
        add_legend(s, &(fl_json){.out = &s->texts[0]});
    else if (s->is_json)
        fl_text_add(&s->texts[0], "\n]}\n");
    return fl_text_flush(&s->texts[0], s->writer, error);
}

fitline_status fitline_simulate(const fitline_simulation *options, fitline_format format,
                                const fitline_writer *writer, fitline_error *error) {
    simulation s = {.options = options, .writer = writer, .is_json = format == FITLINE_JSON};
    fitline_status status = simulate(&s, error);
    fl_arena_free(&s.arena);
    return status;
}

fitline_status fitline_simulate_columns(const fitline_simulation *options, double *values,
                                        const fitline_writer *legend, fitline_error *error) {
    if (!values || !legend)
        return fl_fail(error, FITLINE_BAD_CALL, "a simulation needs room for its values, and a writer");
    simulation s = {.options = options, .writer = legend, .columns = values};
    fitline_status status = simulate(&s, error);
    fl_arena_free(&s.arena);
    return status;
}
