/* A task of text does not know the numbers of its rows, and a panel's earlier row may be anywhere. So the
 * columns are stored, and blocks are put together from them. What only the source knows (a row's line, its
 * other cells, the blank rows) comes from a pass over the source on one thread, which can count. */
#include "data/lagged.h"

#include <math.h>
#include <stdatomic.h>

#include "data/panel_index.h"
#include "data/workers.h"

enum { TASK_ROWS = 16 * FL_SUM_ROWS };

struct fl_lag_source {
    fl_pass_function *read; /* the table's own pass */
    fl_stored_columns *stored;
    fl_panel_columns panel;
    fl_panel_index index;
};

typedef struct {
    fitline_data *data;
    struct fl_lag_source *source;
    const fl_pass *pass;
    fl_workers workers;
    size_t *places;   /* for each field, its stored column */
    uint32_t **codes; /* for each field of text, its own code for each stored one */
    size_t task_rows, rows_done;
    _Atomic size_t failed_row; /* the first that a consumer failed at */
    fitline_error message;     /* about that row, as yet with no place */
} lagging;

typedef struct {
    double *numbers, *local_times;
    uint32_t *codes;
} cell_room;

typedef struct {
    lagging *state;
    fl_block block;
    fl_prefetch prefetch;
    fl_cells *cells;
    cell_room *rooms;
    size_t *rows, *earlier_rows;
    void *inner_scratch; /* in a pass over the source */
} block_builder;

typedef struct {
    void *inner;
    size_t rows;
} counted_part;

static block_builder *create_builder(lagging *state, fl_arena *arena, size_t block_rows) {
    size_t fields = state->pass->field_count, stride = block_rows + FL_MAX_LANES;
    block_builder *b = FL_NEW(arena, block_builder, 1);
    if (!b)
        return NULL;
    *b = (block_builder){.state = state,
                         .cells = FL_NEW(arena, fl_cells, fields),
                         .rooms = FL_NEW(arena, cell_room, fields),
                         .rows = FL_NEW(arena, size_t, block_rows),
                         .earlier_rows = FL_NEW(arena, size_t, block_rows)};
    for (size_t f = 0; f < fields && b->rooms; f++)
        b->rooms[f] = (cell_room){FL_NEW(arena, double, stride), FL_NEW(arena, double, stride),
                                  FL_NEW(arena, uint32_t, stride)};
    return b;
}

static const double *take_numbers(const double *from, const size_t *rows, size_t count, double *to) {
    for (size_t i = 0; from && i < count; i++)
        to[i] = rows[i] == FL_NO_ROW ? NAN : from[rows[i]];
    return from ? to : NULL;
}

/* Fills the cells of one field for b->rows. */
static void take_cells(block_builder *b, size_t f) {
    const lagging *state = b->state;
    const fl_cells *from = &state->source->stored->cells[state->places[f]];
    const cell_room *room = &b->rooms[f];
    const size_t *rows = b->rows, count = b->block.rows;
    if (state->pass->fields[f].lag != 0) {
        fl_find_earlier_rows(&state->source->index, state->pass->fields[f].lag, rows, count, b->earlier_rows);
        rows = b->earlier_rows;
    }
    for (size_t i = 0; from->codes && i < count; i++) {
        uint32_t code = rows[i] == FL_NO_ROW ? FL_NO_LEVEL : from->codes[rows[i]];
        room->codes[i] = code == FL_NO_LEVEL ? code : state->codes[f][code];
    }
    b->cells[f] = (fl_cells){.numbers = take_numbers(from->numbers, rows, count, room->numbers),
                             .codes = from->codes ? room->codes : NULL,
                             .local_times = take_numbers(from->local_times, rows, count, room->local_times)};
}

/* The place is added to the message when the pass is over. */
static void note_failed_row(const fl_block *block, size_t row, fitline_error *error) {
    const block_builder *b = block->reader;
    (void)error;
    size_t known = atomic_load(&b->state->failed_row);
    while (b->rows[row] < known && !atomic_compare_exchange_weak(&b->state->failed_row, &known, b->rows[row]))
        continue;
}

static fitline_status work(void *context, const fl_task *task, fitline_error *error) {
    lagging *state = context;
    fl_workspace *workspace = &state->workers.per_worker[task->worker];
    if (!workspace->of_source)
        workspace->of_source = create_builder(state, &workspace->arena, state->workers.block_rows);
    FL_TRY(fl_workers_begin(&state->workers, task, error));
    block_builder *b = workspace->of_source;
    size_t first = (size_t)task->index * state->task_rows;
    size_t end = fl_min(first + state->task_rows, state->source->stored->rows);
    for (; first < end; first += b->block.rows) {
        b->block =
            (fl_block){.rows = fl_min(state->workers.block_rows, end - first),
                       .cells = b->cells,
                       .prefetch = &b->prefetch,
                       .locate = note_failed_row,
                       .reader = b,
                       .spelling = state->pass->run ? state->pass->run->spelling : state->data->spelling};
        for (size_t i = 0; i < b->block.rows; i++)
            b->rows[i] = first + i;
        for (size_t f = 0; f < state->pass->field_count; f++)
            take_cells(b, f);
        FL_TRY(fl_workers_add(&state->workers, task, &b->block, error));
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, fl_task *task, fitline_error *error) {
    lagging *state = context;
    state->rows_done = fl_min(state->rows_done + state->task_rows, state->source->stored->rows);
    return fl_workers_commit(&state->workers, task, error);
}

static bool keep_going(void *context) {
    lagging *state = context;
    return fl_workers_report(&state->workers, (int64_t)state->rows_done,
                             (int64_t)state->source->stored->rows);
}

static fitline_status pass_over_stored(lagging *state, fitline_error *error) {
    const fl_pass *pass = state->pass;
    size_t rows = state->source->stored->rows;
    state->task_rows = fl_max(TASK_ROWS, pass->consumer.task_rows);
    if (pass->most_task_rows)
        state->task_rows = fl_min(state->task_rows, pass->most_task_rows);
    if (pass->first_block_only)
        state->task_rows = FL_SUM_ROWS;
    int64_t tasks = pass->first_block_only ? 1 : (int64_t)((rows + state->task_rows - 1) / state->task_rows);
    FL_TRY(fl_workers_init(&state->workers, pass, tasks, (int64_t)rows, error));
    fl_reduce reduce = {.context = state,
                        .tasks = tasks,
                        .workers = state->workers.count,
                        .work = work,
                        .commit = commit,
                        .keep_going = keep_going};
    return fl_reduce_run(&reduce, error);
}

static void *create_counting_scratch(void *context, fl_arena *arena, size_t block_rows) {
    lagging *state = context;
    const fl_consumer *inner = &state->pass->consumer;
    block_builder *b = create_builder(state, arena, block_rows);
    if (b && state->failed_row == FL_NO_ROW)
        b->inner_scratch = inner->create_scratch(inner->context, arena, block_rows);
    return b;
}

static void *create_counted_part(void *context, fl_arena *arena) {
    const lagging *state = context;
    counted_part *part = FL_NEW(arena, counted_part, 1);
    if (part && state->failed_row == FL_NO_ROW)
        part->inner = state->pass->consumer.create_part(state->pass->consumer.context, arena);
    return part;
}

static void reset_counted(void *context, void *argument) {
    const fl_consumer *inner = &((lagging *)context)->pass->consumer;
    counted_part *part = argument;
    part->rows = 0;
    if (part->inner)
        inner->reset(inner->context, part->inner);
}

static fitline_status add_counted(void *context, void *scratch, void *argument, const fl_block *block,
                                  fitline_error *error) {
    const lagging *state = context;
    block_builder *b = scratch;
    counted_part *part = argument;
    for (size_t i = 0; i < block->rows; i++) {
        b->rows[i] = block->is_blank && block->is_blank[i] ? FL_NO_ROW : state->rows_done + part->rows++;
        if (!part->inner && b->rows[i] == state->failed_row)
            return fl_block_fail(block, i, error, "%s", state->message.message);
    }
    if (!part->inner)
        return FITLINE_OK;
    b->block = *block;
    b->block.cells = b->cells;
    for (size_t f = 0; f < state->pass->field_count; f++) {
        b->cells[f] = block->cells[f];
        if (state->pass->fields[f].lag != 0)
            take_cells(b, f);
    }
    const fl_consumer *inner = &state->pass->consumer;
    return inner->add(inner->context, b->inner_scratch, part->inner, &b->block, error);
}

static fitline_status commit_counted(void *context, void *argument, fitline_error *error) {
    lagging *state = context;
    const counted_part *part = argument;
    const fl_consumer *inner = &state->pass->consumer;
    state->rows_done += part->rows;
    return part->inner ? inner->commit(inner->context, part->inner, error) : FITLINE_OK;
}

/* Feeds the consumer or, once a row has failed, only looks for that row and fails there. */
static fitline_status pass_over_source(lagging *state, fitline_error *error) {
    fitline_run run = state->pass->run ? *state->pass->run : (fitline_run){0};
    run.threads = 1;
    fl_pass counting = *state->pass;
    counting.run = &run;
    counting.first_block_only = false;
    counting.consumer.context = state;
    counting.consumer.create_scratch = create_counting_scratch;
    counting.consumer.create_part = create_counted_part;
    counting.consumer.reset = reset_counted;
    counting.consumer.add = add_counted;
    counting.consumer.commit = commit_counted;
    state->rows_done = 0;
    FL_TRY(state->source->read(state->data, &counting, error));
    bool is_as_stored = state->failed_row == FL_NO_ROW && state->rows_done == state->source->stored->rows;
    return is_as_stored ? FITLINE_OK : fl_fail_rows_changed(error);
}

static fl_field panel_field(const fitline_data *data, const fl_panel_keys *panel, size_t i) {
    const fl_column *column = &data->columns[panel->columns[i]];
    bool is_unit = i < panel->unit_count;
    return (fl_field){.column = panel->columns[i],
                      .kind = is_unit ? column->category_kind : column->kind,
                      .is_category = is_unit};
}

/* Whether the stored columns serve the pass. If so, it gives the places of the fields and of the panel. */
static bool find_columns(const lagging *state, fl_panel_columns *found) {
    const fl_stored_columns *stored = state->source->stored;
    const fl_pass *pass = state->pass;
    const fl_panel_keys *panel = &pass->panel;
    bool has_all = stored && stored->is_checked == !pass->keeps_blank_rows;
    for (size_t f = 0; f < pass->field_count && has_all; f++)
        has_all = (state->places[f] = fl_find_stored(stored, &pass->fields[f])) < stored->count;
    *found = (fl_panel_columns){.unit_count = panel->unit_count,
                                .has_time = panel->has_time,
                                .is_dated = panel->has_time &&
                                            state->data->columns[panel->columns[panel->unit_count]].is_date};
    for (size_t i = 0; i < panel->unit_count + panel->has_time && has_all; i++) {
        fl_field field = panel_field(state->data, panel, i);
        has_all = (found->places[i] = fl_find_stored(stored, &field)) < stored->count;
    }
    return has_all;
}

static bool is_same_panel(const fl_panel_columns *a, const fl_panel_columns *b) {
    return a->unit_count == b->unit_count && a->has_time == b->has_time &&
           memcmp(a->places, b->places, sizeof a->places) == 0;
}

static void forget_columns(void *object) {
    struct fl_lag_source *source = object;
    fl_owner_destroy(source->stored);
    source->stored = NULL;
}

/* Leaves none stored if the kind of a column was corrected. */
static fitline_status store(lagging *state, fl_arena *arena, fitline_error *error) {
    struct fl_lag_source *source = state->source;
    fl_pass wider = *state->pass;
    fl_field *fields = FL_NEW(arena, fl_field, wider.field_count + FL_MAX_PANEL_COLUMNS);
    FL_TRY(fl_arena_status(arena, error));
    wider.fields = memcpy(fields, wider.fields, wider.field_count * sizeof *fields);
    for (size_t i = 0; i < wider.panel.unit_count + wider.panel.has_time; i++)
        fields[wider.field_count++] = panel_field(state->data, &wider.panel, i);
    forget_columns(source);
    FL_TRY(fl_store_columns(state->data, source->read, &wider, &source->stored, error));
    if (!find_columns(state, &source->panel)) {
        forget_columns(source);
        return FITLINE_OK;
    }
    size_t repeated_row = FL_NO_ROW;
    fitline_status status =
        fl_panel_index_create(source->stored, &source->panel, &source->index, &repeated_row, error);
    state->failed_row = repeated_row;
    if (status != FITLINE_OK)
        forget_columns(source);
    return status;
}

static fitline_status match_levels(lagging *state, fl_arena *arena, size_t f, fitline_error *error) {
    fl_levels *stored = state->source->stored->fields[state->places[f]].levels;
    fl_levels *wanted = state->pass->fields[f].levels;
    size_t count = fl_levels_count(stored);
    state->codes[f] = FL_NEW(arena, uint32_t, count);
    FL_TRY(fl_arena_status(arena, error));
    const fl_name *names = fl_levels_names(stored);
    for (size_t code = 0; code < count; code++)
        FL_TRY(fl_levels_add(wanted, names[code].text, names[code].size, &state->codes[f][code], error));
    return fl_levels_copy_order(wanted, stored, error);
}

static bool has_guessed_kind(const fl_pass *pass) {
    for (size_t f = 0; f < pass->field_count; f++)
        if (!pass->fields[f].is_settled)
            return true;
    return false;
}

static fitline_status run_lagged(lagging *state, fl_arena *arena, fl_pass *pass, fitline_error *error) {
    const struct fl_lag_source *source = state->source;
    state->places = FL_NEW(arena, size_t, pass->field_count);
    state->codes = FL_NEW(arena, uint32_t *, pass->field_count);
    FL_TRY(fl_arena_status(arena, error));
    fl_panel_columns panel;
    while (!find_columns(state, &panel) || !is_same_panel(&panel, &source->panel)) {
        FL_TRY(store(state, arena, error));
        if ((pass->was_retyped = !source->stored && has_guessed_kind(pass)))
            return FITLINE_OK;
    }
    for (size_t f = 0; f < pass->field_count; f++)
        if (pass->fields[f].kind == FL_TEXT)
            FL_TRY(match_levels(state, arena, f, error));
    if (pass->warnings) {
        fl_warnings_add_all(pass->warnings, &source->stored->warnings);
        FL_TRY(fl_arena_status(pass->warnings->arena, error));
    }
    return (pass->keeps_blank_rows && !state->data->arrays ? pass_over_source : pass_over_stored)(state,
                                                                                                  error);
}

bool fl_has_lagged_field(const fl_field *fields, size_t count) {
    for (size_t f = 0; f < count; f++)
        if (fields[f].lag != 0)
            return true;
    return false;
}

static fitline_status pass_with_lags(fitline_data *data, fl_pass *pass, fitline_error *error) {
    if (!fl_has_lagged_field(pass->fields, pass->field_count))
        return data->lags->read(data, pass, error);
    fl_arena arena = {0};
    lagging state = {.data = data, .source = data->lags, .pass = pass, .failed_row = FL_NO_ROW};
    fitline_status status = run_lagged(&state, &arena, pass, error);
    if (status == FITLINE_BAD_DATA && state.failed_row != FL_NO_ROW && error) {
        state.message = *error;
        status = pass_over_source(&state, error);
    }
    fl_arena_free(&state.workers.arena);
    fl_arena_free(&arena);
    return status;
}

fitline_status fl_data_allow_lags(fitline_data *data, const fitline_run *run, fitline_error *error) {
    if (data->pass == pass_with_lags)
        return FITLINE_OK;
    FL_TRY(fl_data_keep(data, run, error));
    struct fl_lag_source *source = FL_NEW(&data->arena, struct fl_lag_source, 1);
    if (source)
        fl_arena_defer(&data->arena, forget_columns, source);
    FL_TRY(fl_arena_status(&data->arena, error));
    source->read = data->pass;
    data->lags = source;
    data->pass = pass_with_lags;
    return FITLINE_OK;
}
