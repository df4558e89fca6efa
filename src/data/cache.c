#include "data/cache.h"

#include <errno.h>

#include "base/limits.h"
#include "base/spelling.h"
#include "data/workers.h"
#include "platform/files.h"
#include "platform/lock.h"

enum { FIRST_SLAB_BYTES = 1 << 18, LARGEST_SLAB_BYTES = 1 << 25, SLAB_GROWTH = 4, TASK_CELLS = 1 << 17 };
/* Each column of a block is padded to whole cache lines, even of codes. */
enum { ROW_MULTIPLE = 16 };

/* One column after another, the derived ones last. */
typedef struct {
    const char *bytes; /* NULL if it is in the file */
    int64_t offset;
    size_t rows;
    unsigned derived;
} stored_block;

typedef struct {
    stored_block *items;
    size_t count, capacity;
} block_list;

/* By code. They are never looked up, so they need no hash table. */
typedef struct {
    fl_name *names;
    size_t count;
} text_list;

typedef struct {
    fitline_data data;
    fitline_data *original;
    size_t memory_bytes;
    bool is_filled;
    fl_arena arena;   /* of all that follows */
    fl_field *fields; /* whose levels are the cache's own, and have only an order */
    text_list *texts; /* for each field */
    size_t field_count;
    size_t *starts; /* of each field, and then of the end, as bytes for each row */
    block_list blocks;
    size_t longest_block, most_derived;
    int64_t rows;
    fl_lock lock; /* of the room for blocks */
    fl_arena slabs;
    char *free;
    size_t free_bytes, slab_bytes, taken_bytes;
    int descriptor;
    int64_t file_bytes;
} cache;

static size_t bytes_of(const cache *c, size_t rows, size_t derived) {
    return fl_round_up(rows, ROW_MULTIPLE) * (c->starts[c->field_count] + derived * sizeof(uint32_t));
}

static fitline_status fail_file(int code, fitline_error *error) {
    return fl_fail_errno(error, code, "keep the rows in a temporary file in", fl_temporary_folder());
}

/* ---- The first pass ---- */

typedef struct {
    cache *cache;
    fl_consumer inner;
} filling;

typedef struct {
    void *inner;
    char *buffer; /* for a block on its way to the file */
    uint32_t *derived;
} filling_scratch;

typedef struct {
    void *inner;
    fl_arena *arena;
    block_list blocks;
} filling_part;

static void *create_filling_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const filling *f = context;
    filling_scratch *scratch = FL_NEW(arena, filling_scratch, 1);
    if (scratch)
        *scratch = (filling_scratch){
            f->inner.create_scratch(f->inner.context, arena, block_rows),
            FL_NEW(arena, char, bytes_of(f->cache, block_rows, f->cache->most_derived)),
            FL_NEW(arena, uint32_t, fl_round_up(block_rows, ROW_MULTIPLE) * f->cache->most_derived)};
    return scratch;
}

static void *create_filling_part(void *context, fl_arena *arena) {
    const filling *f = context;
    filling_part *part = FL_NEW(arena, filling_part, 1);
    if (part)
        *part = (filling_part){.inner = f->inner.create_part(f->inner.context, arena), .arena = arena};
    return part;
}

static void reset_filling(void *context, void *argument) {
    const filling *f = context;
    filling_part *part = argument;
    part->blocks.count = 0;
    f->inner.reset(f->inner.context, part->inner);
}

/* Sets `memory` to NULL if the room is in the file. Memory that cannot be had is no failure. */
static fitline_status find_room(cache *c, size_t bytes, char **memory, int64_t *offset,
                                fitline_error *error) {
    size_t slab = fl_min(fl_max(c->slab_bytes, bytes), c->memory_bytes - c->taken_bytes);
    if (bytes > c->free_bytes && bytes <= slab) {
        c->free = fl_arena_scratch(&c->slabs, slab, 1);
        c->free_bytes = c->free ? slab : 0;
        c->taken_bytes = c->free ? c->taken_bytes + slab : c->memory_bytes;
        c->slab_bytes = fl_min(SLAB_GROWTH * c->slab_bytes, LARGEST_SLAB_BYTES);
    }
    *memory = bytes <= c->free_bytes ? c->free : NULL;
    if (*memory) {
        c->free += bytes;
        c->free_bytes -= bytes;
        return FITLINE_OK;
    }
    if (c->descriptor < 0 && (c->descriptor = fl_open_temporary()) < 0)
        return fail_file(errno, error);
    *offset = c->file_bytes;
    c->file_bytes += (int64_t)bytes;
    return FITLINE_OK;
}

static void copy_cells(const cache *c, const fl_block *block, size_t bytes, char *out) {
    size_t padded = fl_round_up(block->rows, ROW_MULTIPLE), numbers = block->rows * sizeof(double);
    for (size_t f = 0; f < c->field_count; f++) {
        char *column = out + padded * c->starts[f];
        if (c->fields[f].kind == FL_TEXT) {
            memcpy(column, block->cells[f].codes, block->rows * sizeof(uint32_t));
            continue;
        }
        memcpy(column, block->cells[f].numbers, numbers);
        if (c->fields[f].wants_local_times)
            memcpy(column + padded * sizeof(double), fl_local_times(&block->cells[f]), numbers);
    }
    size_t own = bytes_of(c, block->rows, 0);
    memcpy(out + own, block->derived->codes, bytes - own);
}

static fitline_status add_filling(void *context, void *space, void *argument, const fl_block *block,
                                  fitline_error *error) {
    const filling *f = context;
    const filling_scratch *scratch = space;
    filling_part *part = argument;
    cache *c = f->cache;
    fl_derived_codes derived = {c->most_derived > 0, 0, scratch->derived,
                                fl_round_up(block->rows, ROW_MULTIPLE)};
    fl_block own = *block;
    own.derived = &derived;
    FL_TRY(f->inner.add(f->inner.context, scratch->inner, part->inner, &own, error));
    if (block->rows == 0)
        return FITLINE_OK;
    if (!FL_RESERVE(part->arena, part->blocks.items, part->blocks.capacity, part->blocks.count + 1))
        return fl_no_memory(error);
    char *memory;
    int64_t offset = 0;
    size_t bytes = bytes_of(c, block->rows, (size_t)__builtin_popcount(derived.names));
    fl_lock_acquire(&c->lock);
    fitline_status status = find_room(c, bytes, &memory, &offset, error);
    fl_lock_release(&c->lock);
    FL_TRY(status);
    copy_cells(c, &own, bytes, memory ? memory : scratch->buffer);
    part->blocks.items[part->blocks.count++] = (stored_block){memory, offset, block->rows, derived.names};
    int code = memory ? 0 : fl_write_at(c->descriptor, offset, scratch->buffer, bytes);
    return code ? fail_file(code, error) : FITLINE_OK;
}

static fitline_status commit_filling(void *context, void *argument, fitline_error *error) {
    const filling *f = context;
    const filling_part *part = argument;
    cache *c = f->cache;
    if (!FL_RESERVE(&c->arena, c->blocks.items, c->blocks.capacity, c->blocks.count + part->blocks.count))
        return fl_no_memory(error);
    for (size_t i = 0; i < part->blocks.count; i++) {
        c->blocks.items[c->blocks.count++] = part->blocks.items[i];
        c->longest_block = fl_max(c->longest_block, part->blocks.items[i].rows);
        c->rows += (int64_t)part->blocks.items[i].rows;
    }
    return f->inner.commit(f->inner.context, part->inner, error);
}

static void empty(void *argument) {
    cache *c = argument;
    fl_arena_free(&c->arena);
    fl_arena_free(&c->slabs);
    if (c->descriptor >= 0)
        fl_close(c->descriptor);
    *c = (cache){
        c->data,         c->original, c->memory_bytes, .lock = FL_LOCK, .slab_bytes = FIRST_SLAB_BYTES,
        .descriptor = -1};
}

/* Replaces the pass's levels, which may not outlive it, by a copy. */
static fitline_status keep_levels(cache *c, fl_field *field, text_list *texts, fitline_error *error) {
    fl_levels *levels = field->levels;
    size_t count = fl_levels_count(levels), bytes = 0;
    const fl_name *names = fl_levels_names(levels);
    for (size_t code = 0; code < count; code++)
        bytes += names[code].size + 1;
    char *text = fl_arena_scratch(&c->arena, bytes, 1);
    *texts = (text_list){fl_arena_scratch(&c->arena, count, sizeof(fl_name)), count};
    field->levels = fl_levels_create(&c->arena);
    FL_TRY(fl_arena_status(&c->arena, error));
    for (size_t code = 0; code < count; text += names[code++].size + 1) {
        texts->names[code] = names[code];
        texts->names[code].text = memcpy(text, names[code].text, names[code].size + 1);
    }
    if (fl_levels_are_lower_case(levels))
        fl_levels_lower_case(field->levels);
    return fl_levels_copy_order(field->levels, levels, error);
}

static fitline_status fill(cache *c, fl_pass *pass, fitline_error *error) {
    empty(c);
    c->field_count = pass->field_count;
    c->most_derived = pass->most_derived;
    c->fields = FL_NEW(&c->arena, fl_field, pass->field_count);
    c->texts = FL_NEW(&c->arena, text_list, pass->field_count);
    c->starts = FL_NEW(&c->arena, size_t, pass->field_count + 1);
    FL_TRY(fl_arena_status(&c->arena, error));
    for (size_t f = 0; f < c->field_count; f++) {
        fl_field *field = &c->fields[f];
        *field = pass->fields[f];
        field->is_only_checked = false;
        size_t numbers = field->wants_local_times ? 2 : 1;
        c->starts[f + 1] =
            c->starts[f] + (field->kind == FL_TEXT ? sizeof(uint32_t) : numbers * sizeof(double));
    }
    fl_pass own = *pass;
    own.fields = c->fields;
    own.block_step = 0;
    own.consumer = (fl_consumer){&(filling){c, pass->consumer},
                                 create_filling_scratch,
                                 create_filling_part,
                                 reset_filling,
                                 add_filling,
                                 commit_filling,
                                 pass->consumer.task_rows,
                                 pass->consumer.columns};
    FL_TRY(c->original->pass(c->original, &own, error));
    pass->was_retyped = own.was_retyped;
    for (size_t f = 0; f < c->field_count && !own.was_retyped; f++)
        if (c->fields[f].levels)
            FL_TRY(keep_levels(c, &c->fields[f], &c->texts[f], error));
    c->is_filled = pass->was_cached = !own.was_retyped;
    return FITLINE_OK;
}

/* ---- Later passes ---- */

typedef struct {
    const cache *cache;
    fl_workers workers;
    size_t *stored;   /* for each field of the pass, the cache's */
    uint32_t **codes; /* and for text, the pass's code for each of the cache's, or NULL if they agree */
    size_t task_blocks;
    _Atomic int64_t tasks_done;
    int64_t tasks;
} replay;

typedef struct {
    fl_block block;
    fl_cells *cells;
    uint32_t *codes;
    char *buffer;
    fl_prefetch prefetch;
    fl_derived_codes derived;
} replay_reader;

static size_t find_field(const cache *c, const fl_field *wanted, size_t likeliest) {
    for (size_t i = 0; i < c->field_count; i++) {
        size_t f = (likeliest + i) % c->field_count;
        const fl_field *field = &c->fields[f];
        if (field->column == wanted->column && field->kind == wanted->kind &&
            field->is_category == wanted->is_category && field->is_logical == wanted->is_logical &&
            fl_levels_are_lower_case(field->levels) == fl_levels_are_lower_case(wanted->levels) &&
            field->wants_local_times >= wanted->wants_local_times)
            return f;
    }
    return SIZE_MAX;
}

/* The original is read again for that. */
static void skip_place(const fl_block *block, size_t row, fitline_error *error) {
    (void)block, (void)row, (void)error;
}

static replay_reader *create_reader(const replay *r, fl_arena *arena) {
    const cache *c = r->cache;
    size_t count = r->workers.pass->field_count;
    replay_reader *reader = FL_NEW(arena, replay_reader, 1);
    if (!reader)
        return NULL;
    reader->cells = FL_NEW(arena, fl_cells, count);
    reader->codes = fl_arena_scratch(arena, count * r->workers.column_stride, sizeof(uint32_t));
    reader->buffer =
        fl_arena_scratch(arena, c->descriptor < 0 ? 0 : bytes_of(c, c->longest_block, c->most_derived), 1);
    reader->block = (fl_block){.cells = reader->cells,
                               .prefetch = &reader->prefetch,
                               .derived = &reader->derived,
                               .locate = skip_place,
                               .spelling = fl_spelling_of(r->workers.pass->run)};
    return reader;
}

static void point_cells(const replay *r, replay_reader *reader, const char *bytes, size_t padded,
                        size_t first) {
    reader->derived.codes = (uint32_t *)(void *)(bytes + bytes_of(r->cache, padded, 0)) + first;
    reader->derived.stride = padded;
    for (size_t f = 0; f < r->workers.pass->field_count; f++) {
        const void *column = bytes + padded * r->cache->starts[r->stored[f]];
        const uint32_t *map = r->codes[f], *stored = (const uint32_t *)column + first;
        if (r->cache->fields[r->stored[f]].kind != FL_TEXT) {
            const double *numbers = reader->cells[f].numbers = (const double *)column + first;
            reader->cells[f].local_times =
                r->workers.pass->fields[f].wants_local_times ? numbers + padded : NULL;
            continue;
        }
        uint32_t *codes = reader->codes + f * r->workers.column_stride;
        for (size_t row = 0, rows = map ? reader->block.rows : 0; row < rows; row++)
            codes[row] = map[(uint32_t)(stored[row] + 1)]; /* FL_NO_LEVEL wraps round to the first */
        reader->cells[f].codes = map ? codes : stored;
    }
}

static fitline_status replay_block(replay *r, const fl_task *task, const stored_block *stored,
                                   fitline_error *error) {
    replay_reader *reader = r->workers.per_worker[task->worker].of_source;
    size_t bytes = bytes_of(r->cache, stored->rows, (size_t)__builtin_popcount(stored->derived)), got = bytes;
    reader->derived.names = stored->derived;
    int code =
        stored->bytes ? 0 : fl_read_at(r->cache->descriptor, stored->offset, reader->buffer, bytes, &got);
    if (code || got < bytes)
        return fail_file(code ? code : EIO, error);
    for (size_t first = 0; first < stored->rows; first += reader->block.rows) {
        reader->block.rows = fl_min(r->workers.block_rows, stored->rows - first);
        point_cells(r, reader, stored->bytes ? stored->bytes : reader->buffer,
                    fl_round_up(stored->rows, ROW_MULTIPLE), first);
        FL_TRY(fl_workers_add(&r->workers, task, &reader->block, error));
        if (r->workers.pass->first_block_only)
            break;
    }
    return FITLINE_OK;
}

static fitline_status work(void *context, const fl_task *task, fitline_error *error) {
    replay *r = context;
    const block_list *blocks = &r->cache->blocks;
    fl_workspace *workspace = &r->workers.per_worker[task->worker];
    if (!workspace->of_source)
        workspace->of_source = create_reader(r, &workspace->arena);
    FL_TRY(fl_workers_begin(&r->workers, task, error));
    size_t first = (size_t)task->index * r->task_blocks, step = fl_max(r->workers.pass->block_step, 1);
    for (size_t i = fl_round_up(first, step); i < fl_min(first + r->task_blocks, blocks->count); i += step)
        FL_TRY(replay_block(r, task, &blocks->items[i], error));
    return FITLINE_OK;
}

static fitline_status commit(void *context, fl_task *task, fitline_error *error) {
    replay *r = context;
    r->tasks_done++;
    return fl_workers_commit(&r->workers, task, error);
}

static bool keep_going(void *context) {
    replay *r = context;
    return fl_workers_report(&r->workers, r->tasks_done, r->tasks);
}

/* As they have when a fit reads each pass into the same levels. */
static bool have_same_codes(const text_list *texts, fl_levels *levels) {
    const fl_name *own = texts->names, *known = fl_levels_names(levels);
    bool is_same = texts->count <= fl_levels_count(levels);
    for (size_t code = 0; code < texts->count && is_same; code++)
        is_same =
            own[code].size == known[code].size && !memcmp(own[code].text, known[code].text, own[code].size);
    return is_same;
}

static fitline_status map_codes(replay *r, size_t f, fl_levels *levels, fitline_error *error) {
    const text_list *texts = &r->cache->texts[r->stored[f]];
    if (!have_same_codes(texts, levels)) {
        uint32_t *codes = r->codes[f] = FL_NEW(&r->workers.arena, uint32_t, texts->count + 1);
        if (!codes)
            return fl_no_memory(error);
        *codes++ = FL_NO_LEVEL;
        for (const fl_name *name = texts->names; name < texts->names + texts->count; name++)
            FL_TRY(fl_levels_add(levels, name->text, name->size, codes++, error));
    }
    return fl_levels_copy_order(levels, r->cache->fields[r->stored[f]].levels, error);
}

static fitline_status run_replay(replay *r, const fl_pass *pass, fitline_error *error) {
    const cache *c = r->cache;
    size_t task_rows = fl_max(TASK_CELLS / fl_max(pass->field_count, 1), pass->consumer.task_rows);
    task_rows = pass->most_task_rows ? fl_min(task_rows, pass->most_task_rows) : task_rows;
    r->task_blocks = pass->first_block_only ? 1 : fl_max(task_rows * c->blocks.count / (size_t)c->rows, 1);
    r->tasks = pass->first_block_only ? 1 : (int64_t)((c->blocks.count - 1) / r->task_blocks + 1);
    FL_TRY(fl_workers_init(&r->workers, pass, r->tasks, (int64_t)c->longest_block, error));
    fl_arena *arena = &r->workers.arena;
    r->stored = FL_NEW(arena, size_t, pass->field_count);
    r->codes = FL_NEW(arena, uint32_t *, pass->field_count);
    for (size_t f = 0; f < pass->field_count && !arena->failed; f++) {
        r->stored[f] = find_field(c, &pass->fields[f], f);
        if (c->fields[r->stored[f]].levels)
            FL_TRY(map_codes(r, f, pass->fields[f].levels, error));
    }
    FL_TRY(fl_arena_status(arena, error));
    fl_reduce reduce = {r, r->tasks, r->workers.count, work, commit, .keep_going = keep_going};
    return fl_reduce_run(&reduce, error);
}

static fitline_status commit_nothing(void *context, void *part, fitline_error *error) {
    (void)context, (void)part, (void)error;
    return FITLINE_OK;
}

static fitline_status pass_over_cache(fitline_data *data, fl_pass *pass, fitline_error *error) {
    cache *c = (cache *)data;
    if (!c->is_filled && !pass->first_block_only && !pass->keeps_blank_rows)
        return fill(c, pass, error);
    bool has_fields = c->is_filled && c->rows > 0 && !pass->keeps_blank_rows;
    for (size_t f = 0; f < pass->field_count && has_fields; f++)
        has_fields = find_field(c, &pass->fields[f], f) != SIZE_MAX;
    if (!has_fields)
        return c->original->pass(c->original, pass, error);
    replay r = {.cache = c};
    fitline_status status = run_replay(&r, pass, error);
    fl_arena_free(&r.workers.arena);
    if (status != FITLINE_BAD_DATA)
        return status;
    fl_pass locating = *pass;
    locating.block_step = 0;
    locating.consumer.commit = commit_nothing;
    fitline_error located;
    if (c->original->pass(c->original, &locating, &located) == FITLINE_BAD_DATA)
        fl_explain(error, "%s", located.message);
    return status;
}

static fitline_status keep_original(fitline_data *data, const fitline_run *run, fitline_error *error) {
    return fl_data_keep(((cache *)data)->original, run, error);
}

/* The table's own arena holds what its readers have added to it, such as lagged columns. */
static void release(void *object) {
    cache *c = object;
    fl_arena_free(&c->data.arena);
    empty(c);
}

fitline_status fl_data_cache_within(fl_arena *arena, fitline_data *data, size_t memory_bytes,
                                    fitline_data **out, fitline_error *error) {
    *out = data;
    if (data->arrays || data->pass == pass_over_cache)
        return FITLINE_OK;
    cache *c = FL_NEW(arena, cache, 1);
    if (!c)
        return fl_no_memory(error);
    *c = (cache){.data = *data, .original = data, .memory_bytes = memory_bytes, .descriptor = -1};
    c->data.arena = (fl_arena){0};
    c->data.pass = pass_over_cache;
    c->data.keep = keep_original;
    fl_arena_defer(arena, release, c);
    *out = &c->data;
    return fl_arena_status(arena, error);
}

fitline_status fl_data_cache(fl_arena *arena, fitline_data *data, fitline_data **out, fitline_error *error) {
    return fl_data_cache_within(arena, data, FL_MAX_CACHE_BYTES, out, error);
}
