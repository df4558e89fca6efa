#include "data/fingerprint.h"

#include <string.h>

static const uint64_t MULTIPLIER = 0x9e3779b97f4a7c15u;

/* Codes differ from pass to pass, so a level is hashed by its name. 0 stands for one not hashed yet. */
typedef struct {
    uint64_t *of_code;
    size_t capacity;
} level_hashes;

typedef struct {
    void *inner;
    fl_arena *arena;
    uint64_t *row_hashes;
    level_hashes *levels;
} scratch_space;

/* `order` is a polynomial in MULTIPLIER, and `power` is that to the number of rows. */
typedef struct {
    void *inner;
    uint64_t content, order, power;
} task_part;

/* Without the addition, a hash of 0 would stay 0 over any number of zero words. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * MULTIPLIER + 1;
    return hash ^ hash >> 32;
}

static const fl_consumer *inner_of(const void *context) {
    return &((const fl_fingerprinter *)context)->pass->consumer;
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const fl_pass *pass = ((const fl_fingerprinter *)context)->pass;
    scratch_space *scratch = FL_NEW(arena, scratch_space, 1);
    if (scratch)
        *scratch =
            (scratch_space){.inner = pass->consumer.create_scratch(pass->consumer.context, arena, block_rows),
                            .arena = arena,
                            .row_hashes = FL_NEW(arena, uint64_t, block_rows),
                            .levels = FL_NEW(arena, level_hashes, pass->field_count)};
    return scratch;
}

static void *create_part(void *context, fl_arena *arena) {
    task_part *part = FL_NEW(arena, task_part, 1);
    if (part)
        part->inner = inner_of(context)->create_part(inner_of(context)->context, arena);
    return part;
}

static void reset(void *context, void *argument) {
    task_part *part = argument;
    *part = (task_part){.inner = part->inner, .power = 1};
    inner_of(context)->reset(inner_of(context)->context, part->inner);
}

static void hash_numbers(const double *numbers, size_t rows, uint64_t *restrict hashes) {
    for (size_t row = 0; row < rows; row++) {
        uint64_t bits;
        memcpy(&bits, &numbers[row], sizeof bits);
        hashes[row] = mix(hashes[row], bits ^ bits >> 32);
    }
}

static void hash_codes(scratch_space *scratch, level_hashes *known, fl_levels *levels, const uint32_t *codes,
                       size_t rows) {
    if (!FL_RESERVE(scratch->arena, known->of_code, known->capacity, fl_levels_count(levels) + 1))
        return;
    for (size_t row = 0; row < rows; row++) {
        uint64_t *hash = &known->of_code[(uint32_t)(codes[row] + 1)];
        if (*hash == 0 && codes[row] != FL_NO_LEVEL)
            for (const char *byte = fl_levels_name(levels, codes[row]); *byte; byte++)
                *hash = mix(*hash, (uint8_t)*byte);
        scratch->row_hashes[row] = mix(scratch->row_hashes[row], *hash);
    }
}

static fitline_status add(void *context, void *space, void *argument, const fl_block *block,
                          fitline_error *error) {
    const fl_pass *pass = ((const fl_fingerprinter *)context)->pass;
    scratch_space *scratch = space;
    task_part part = *(task_part *)argument;
    memset(scratch->row_hashes, 1, block->rows * sizeof *scratch->row_hashes);
    for (size_t f = 0; f < pass->field_count; f++)
        if (block->cells[f].codes)
            hash_codes(scratch, &scratch->levels[f], pass->fields[f].levels, block->cells[f].codes,
                       block->rows);
        else
            hash_numbers(block->cells[f].numbers, block->rows, scratch->row_hashes);
    for (size_t f = 0; f < pass->field_count; f++)
        if (pass->fields[f].wants_local_times)
            hash_numbers(fl_local_times(&block->cells[f]), block->rows, scratch->row_hashes);
    FL_TRY(fl_arena_status(scratch->arena, error));
    for (size_t row = 0; row < block->rows; row++) {
        part.content += scratch->row_hashes[row];
        part.order = part.order * MULTIPLIER + scratch->row_hashes[row];
        part.power *= MULTIPLIER;
    }
    *(task_part *)argument = part;
    return pass->consumer.add(pass->consumer.context, scratch->inner, part.inner, block, error);
}

static fitline_status commit(void *context, void *argument, fitline_error *error) {
    fl_fingerprint *found = &((fl_fingerprinter *)context)->found;
    const task_part *part = argument;
    found->content += part->content;
    found->order = found->order * part->power + part->order;
    return inner_of(context)->commit(inner_of(context)->context, part->inner, error);
}

fl_pass fl_fingerprinted_pass(const fl_pass *pass, fl_fingerprinter *state) {
    *state = (fl_fingerprinter){.found.fields = MULTIPLIER, .pass = pass};
    for (const fl_field *field = pass->fields; field < pass->fields + pass->field_count; field++)
        state->found.fields =
            mix(mix(mix(state->found.fields, field->column), field->kind), field->is_logical);
    fl_pass wrapped = *pass;
    wrapped.consumer.context = state;
    wrapped.consumer.create_scratch = create_scratch;
    wrapped.consumer.create_part = create_part;
    wrapped.consumer.reset = reset;
    wrapped.consumer.add = add;
    wrapped.consumer.commit = commit;
    return wrapped;
}

static void *create_no_scratch(void *context, fl_arena *arena, size_t block_rows) {
    (void)arena, (void)block_rows;
    return context;
}

static void *create_no_part(void *context, fl_arena *arena) {
    (void)arena;
    return context;
}

static void reset_nothing(void *context, void *part) {
    (void)context, (void)part;
}

static fitline_status add_nothing(void *context, void *scratch, void *part, const fl_block *block,
                                  fitline_error *error) {
    (void)context, (void)scratch, (void)part, (void)block, (void)error;
    return FITLINE_OK;
}

static fitline_status commit_nothing(void *context, void *part, fitline_error *error) {
    (void)context, (void)part, (void)error;
    return FITLINE_OK;
}

/* Columns are read as under factor(), where any cell is valid. */
static fitline_status hash_columns(fl_arena *arena, fitline_data *data, const fitline_run *run, uint64_t *out,
                                   fitline_error *error) {
    fl_field *fields = FL_NEW(arena, fl_field, data->column_count);
    fl_pass pass = {.fields = fields, .run = run, .ignores_order = true};
    pass.consumer = (fl_consumer){.create_scratch = create_no_scratch,
                                  .create_part = create_no_part,
                                  .reset = reset_nothing,
                                  .add = add_nothing,
                                  .commit = commit_nothing};
    for (size_t i = 0; i < data->column_count && !arena->failed; i++)
        if (data->columns[i].name)
            fields[pass.field_count++] = (fl_field){.column = i,
                                                    .kind = data->columns[i].category_kind,
                                                    .is_category = true,
                                                    .levels = fl_levels_create(arena)};
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(fl_kernels_select(run, &pass.kernels, error));
    fl_fingerprinter state;
    fl_pass hashing = fl_fingerprinted_pass(&pass, &state);
    FL_TRY(data->pass(data, &hashing, error));
    *out = state.found.content;
    return hashing.was_retyped ? hash_columns(arena, data, run, out, error) : FITLINE_OK;
}

fitline_status fitline_data_fingerprint(fitline_data *data, const fitline_run *run, uint64_t *out,
                                        fitline_error *error) {
    if (!data || !out)
        return fl_fail(error, FITLINE_BAD_CALL, "a fingerprint needs data and room");
    fl_arena arena = {0};
    fitline_status status = hash_columns(&arena, data, run, out, error);
    fl_arena_free(&arena);
    return status;
}
