#include "data/stored_columns.h"

#include "platform/spill.h"

enum { MOST_BYTES_IN_MEMORY = 128 << 20 };

/* Each field has two lists: its numbers or codes, and its local times if it wants them. */
enum { VALUES, LOCAL_TIMES, LISTS };

typedef struct {
    fl_stored_columns *stored;
    fl_spill *spills;
} storing;

typedef struct {
    fl_text *lists;
    size_t rows;
} stored_part;

size_t fl_find_stored(const fl_stored_columns *stored, const fl_field *field) {
    size_t place = 0;
    for (const fl_field *own = stored->fields; place < stored->count; place++, own++)
        if (own->column == field->column && own->kind == field->kind &&
            own->is_category == field->is_category && own->is_logical == field->is_logical &&
            own->wants_local_times == field->wants_local_times)
            break;
    return place;
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    (void)arena, (void)block_rows;
    return context;
}

static void *create_part(void *context, fl_arena *arena) {
    size_t count = LISTS * ((storing *)context)->stored->count;
    stored_part *part = FL_NEW(arena, stored_part, 1);
    if (part)
        part->lists = FL_NEW(arena, fl_text, count);
    for (size_t i = 0; part && part->lists && i < count; i++)
        fl_text_attach(&part->lists[i], arena);
    return part;
}

static void reset(void *context, void *argument) {
    stored_part *part = argument;
    part->rows = 0;
    for (size_t i = 0; i < LISTS * ((storing *)context)->stored->count; i++)
        part->lists[i].size = 0;
}

static void add_rows(const fl_stored_columns *stored, const fl_block *block, size_t first, size_t count,
                     stored_part *part) {
    part->rows += count;
    for (size_t f = 0; f < stored->count; f++) {
        const fl_cells *cells = &block->cells[f];
        fl_text *lists = part->lists + LISTS * f;
        if (stored->fields[f].kind == FL_TEXT)
            fl_text_add_bytes(&lists[VALUES], (const char *)(cells->codes + first), count * sizeof(uint32_t));
        else
            fl_text_add_bytes(&lists[VALUES], (const char *)(cells->numbers + first), count * sizeof(double));
        if (stored->fields[f].wants_local_times)
            fl_text_add_bytes(&lists[LOCAL_TIMES], (const char *)(fl_local_times(cells) + first),
                              count * sizeof(double));
    }
}

static fitline_status add(void *context, void *scratch, void *part, const fl_block *block,
                          fitline_error *error) {
    const fl_stored_columns *stored = ((storing *)context)->stored;
    (void)scratch, (void)error;
    if (!block->is_blank)
        add_rows(stored, block, 0, block->rows, part);
    for (size_t row = 0; block->is_blank && row < block->rows; row++)
        add_rows(stored, block, row, !block->is_blank[row], part);
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *argument, fitline_error *error) {
    const storing *s = context;
    const stored_part *part = argument;
    s->stored->rows += part->rows;
    for (size_t i = 0; i < LISTS * s->stored->count; i++) {
        if (part->lists[i].failed)
            return fl_no_memory(error);
        FL_TRY(fl_spill_add(&s->spills[i], part->lists[i].bytes, part->lists[i].size, error));
    }
    return FITLINE_OK;
}

static void list_fields(fl_stored_columns *stored, const fl_pass *pass) {
    for (const fl_field *field = pass->fields; field < pass->fields + pass->field_count; field++) {
        fl_field *own = &stored->fields[fl_find_stored(stored, field)];
        if (own < stored->fields + stored->count) {
            own->is_settled |= field->is_settled;
            continue;
        }
        stored->count++;
        *own = *field;
        own->lag = 0;
        own->symbol = fl_arena_string(&stored->arena, field->symbol);
        own->is_only_checked = false;
        own->levels = field->kind == FL_TEXT ? fl_levels_create(&stored->arena) : NULL;
        if (own->levels && own->is_logical)
            fl_levels_unify_truths(own->levels);
    }
}

static fitline_status map_cells(const storing *s, fitline_error *error) {
    for (size_t f = 0; f < s->stored->count; f++) {
        const void *values, *local_times;
        FL_TRY(fl_spill_map(&s->spills[LISTS * f + VALUES], &values, error));
        FL_TRY(fl_spill_map(&s->spills[LISTS * f + LOCAL_TIMES], &local_times, error));
        const fl_field *field = &s->stored->fields[f];
        s->stored->cells[f] = (fl_cells){.numbers = field->kind == FL_TEXT ? NULL : values,
                                         .codes = field->kind == FL_TEXT ? values : NULL,
                                         .local_times = field->wants_local_times ? local_times : NULL};
    }
    return FITLINE_OK;
}

static fitline_status fill(fl_stored_columns *stored, fitline_data *data, fl_pass_function *read,
                           fl_pass *pass, fitline_error *error) {
    fl_arena *arena = &stored->arena;
    storing s = {stored, FL_NEW(arena, fl_spill, LISTS * pass->field_count)};
    stored->fields = FL_NEW(arena, fl_field, pass->field_count);
    stored->cells = FL_NEW(arena, fl_cells, pass->field_count);
    stored->warnings.arena = arena;
    stored->is_checked = !pass->keeps_blank_rows;
    FL_TRY(fl_arena_status(arena, error));
    list_fields(stored, pass);
    for (size_t i = 0; i < LISTS * stored->count; i++) {
        s.spills[i].most_in_memory = MOST_BYTES_IN_MEMORY / stored->count;
        fl_spill_attach(&s.spills[i], arena);
    }
    FL_TRY(fl_arena_status(arena, error));
    fl_pass own = {.fields = stored->fields,
                   .field_count = stored->count,
                   .consumer = {&s, create_scratch, create_part, reset, add, commit, 0, 0},
                   .run = pass->run,
                   .kernels = pass->kernels,
                   .keeps_blank_rows = pass->keeps_blank_rows,
                   .warnings = &stored->warnings};
    FL_TRY(read(data, &own, error));
    pass->was_retyped = own.was_retyped;
    return map_cells(&s, error);
}

fitline_status fl_store_columns(fitline_data *data, fl_pass_function *read, fl_pass *pass,
                                fl_stored_columns **out, fitline_error *error) {
    *out = NULL;
    fl_stored_columns *stored = fl_owner_create(sizeof *stored);
    if (!stored)
        return fl_no_memory(error);
    fitline_status status = fill(stored, data, read, pass, error);
    if (status == FITLINE_OK && !pass->was_retyped)
        *out = stored;
    else
        fl_owner_destroy(stored);
    return status;
}
