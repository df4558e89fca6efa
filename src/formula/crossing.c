#include "formula/crossing.h"

#include <stdlib.h>
#include <string.h>

#include "base/quoting.h"

typedef struct {
    uint32_t codes[FL_MAX_CROSSED];
} combination;

struct fl_crossing {
    const fl_factor *factors;
    size_t count;
    fl_number_codes *numbers[FL_MAX_CROSSED];
    fl_levels *levels;
    /* The lock of the levels guards additions to what follows. */
    fl_level_cache known; /* from a combination to its code */
    fl_arena arena;
    combination *of_code;
    size_t capacity;
};

fl_crossing *fl_crossing_create(fl_arena *arena, const fl_factor *factors, size_t count, fl_levels *levels) {
    fl_crossing *crossing = FL_NEW(arena, fl_crossing, 1);
    if (!crossing)
        return NULL;
    crossing->factors = factors;
    crossing->count = count;
    crossing->levels = levels;
    for (size_t i = 0; i < count; i++)
        crossing->numbers[i] = fl_number_codes_create(arena, &factors[i]);
    fl_level_cache_init(&crossing->known, arena);
    fl_arena_attach(&crossing->arena, arena);
    return crossing;
}

/* A value that holds a colon is quoted, so that no two combinations share a name. */
static void add_name(const fl_crossing *crossing, const combination *row, fl_text *name) {
    for (size_t i = 0; i < crossing->count; i++) {
        const char *value = fl_levels_name(crossing->factors[i].levels, row->codes[i]);
        fl_text_add(name, i ? ":" : "");
        if (strchr(value, ':') || value[0] == '"')
            fl_text_add_quoted(name, value, '"');
        else
            fl_text_add(name, value);
    }
}

static fitline_status learn(fl_crossing *crossing, const combination *row, fl_cell_key key, uint32_t *code,
                            fitline_error *error) {
    if (fl_level_cache_search(&crossing->known, key.bytes, key.size, code))
        return FITLINE_OK;
    fl_text name = {0};
    add_name(crossing, row, &name);
    /* Each level is a combination in the cache, and this one is not there. */
    fitline_status status = name.failed ? fl_no_memory(error)
                                        : fl_levels_add_locked(crossing->levels, name.bytes, name.size,
                                                               crossing->known.count, code, error);
    fl_text_free(&name);
    FL_TRY(status);
    bool has_room = FL_RESERVE(&crossing->arena, crossing->of_code, crossing->capacity, (size_t)*code + 1);
    if (has_room)
        crossing->of_code[*code] = *row;
    return has_room ? fl_level_cache_add(&crossing->known, key.bytes, key.size, *code, error)
                    : fl_no_memory(error);
}

/* Undoes add_name for one value. Returns what follows it. */
static const char *read_value(const char *name, fl_text *value) {
    bool is_quoted = *name == '"';
    value->size = 0;
    for (name += is_quoted; *name && *name != (is_quoted ? '"' : ':'); name++) {
        name += is_quoted && name[0] == '\\' && (name[1] == '"' || name[1] == '\\');
        fl_text_add_bytes(value, name, 1);
    }
    name += is_quoted && *name;
    return name + (*name == ':');
}

fitline_status fl_add_key_level(const fl_factor *key, const char *name, uint32_t *code,
                                fitline_error *error) {
    fl_crossing *crossing = key->crossing;
    if (!crossing)
        return fl_levels_add(key->levels, name, strlen(name), code, error);
    combination row = {0};
    fl_text value = {0};
    fitline_status status = FITLINE_OK;
    for (size_t i = 0; i < crossing->count && status == FITLINE_OK; i++) {
        name = read_value(name, &value);
        const char *text = fl_text_string(&value);
        status = value.failed
                     ? fl_no_memory(error)
                     : fl_levels_add(crossing->factors[i].levels, text, value.size, &row.codes[i], error);
    }
    fl_text_free(&value);
    FL_TRY(status);
    fl_cell_key bytes = {(const char *)&row, crossing->count * sizeof(uint32_t), sizeof row};
    fl_levels_lock(crossing->levels);
    status = learn(crossing, &row, bytes, code, error);
    fl_levels_unlock(crossing->levels);
    return status;
}

/* At most FL_KEY_BATCH rows. */
static fitline_status code_rows(fl_crossing *crossing, const combination *rows, size_t count, uint32_t *codes,
                                fitline_error *error) {
    fl_cell_key keys[FL_KEY_BATCH];
    for (size_t row = 0; row < count; row++) {
        bool is_complete = true;
        for (size_t i = 0; i < crossing->count; i++)
            is_complete &= rows[row].codes[i] != FL_NO_LEVEL;
        keys[row] = is_complete ? (fl_cell_key){(const char *)&rows[row], crossing->count * sizeof(uint32_t),
                                                sizeof *rows}
                                : (fl_cell_key){0};
    }
    fl_level_cache_find_keys(&crossing->known, keys, count, codes);
    size_t row = 0;
    while (row < count && (codes[row] != FL_UNSEEN || keys[row].size == 0))
        row++;
    if (row == count)
        return FITLINE_OK;
    fitline_status status = FITLINE_OK;
    fl_levels_lock(crossing->levels);
    for (; row < count && status == FITLINE_OK; row++)
        if (codes[row] == FL_UNSEEN && keys[row].size > 0)
            status = learn(crossing, &rows[row], keys[row], &codes[row], error);
    fl_levels_unlock(crossing->levels);
    return status;
}

fitline_status fl_code_crossing(fl_crossing *crossing, const fl_kernels *kernels,
                                const uint32_t *const *texts, const double *const *numbers, size_t rows,
                                uint32_t *codes, fitline_error *error) {
    combination batch[FL_KEY_BATCH] = {0};
    for (size_t first = 0; first < rows; first += FL_KEY_BATCH) {
        size_t count = fl_min(FL_KEY_BATCH, rows - first);
        for (size_t i = 0; i < crossing->count; i++) {
            const fl_factor *factor = &crossing->factors[i];
            const uint32_t *own = (factor->text_input == FL_NONE ? codes : texts[factor->text_input]) + first;
            if (factor->text_input == FL_NONE)
                FL_TRY(fl_code_numbers(crossing->numbers[i], kernels,
                                       numbers[fl_bare_input(&factor->program)] + first, count, codes + first,
                                       error));
            for (size_t row = 0; row < count; row++)
                batch[row].codes[i] = own[row];
        }
        FL_TRY(code_rows(crossing, batch, count, codes + first, error));
    }
    return FITLINE_OK;
}

const fl_factor *fl_crossed_factors(const fl_crossing *crossing, size_t *count) {
    *count = crossing->count;
    return crossing->factors;
}

const uint32_t *fl_crossed_codes(const fl_crossing *crossing, uint32_t code) {
    return crossing->of_code[code].codes;
}
