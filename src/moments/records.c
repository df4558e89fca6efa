#include "moments/records.h"

#include <string.h>

#include "base/vectors.h"
#include "platform/resources.h"

/* Products of three values within these bounds, and their low words, stay far inside a double's range. */
static const double SMALLEST = 0x1p-100, LARGEST = 0x1p100;

enum { SMALL_ARRAY = 1 << 20 };

void fl_group_records_init(fl_group_records *g, const fl_basis *basis) {
    const fl_schema *schema = basis->schema;
    bool is_weighted = fl_is_weighted(schema);
    size_t columns = schema->term_count + 1;
    *g = (fl_group_records){.basis = basis};
    if (!schema->has_intercept || schema->response_count != 1 || columns + is_weighted > FL_RECORD_COLUMNS ||
        columns != basis->monomial_count || schema->factor_count > 0)
        return;
    for (size_t t = 1; t < schema->term_count; t++) {
        const fl_part *part = fl_term_part(schema, &schema->terms[t], 0);
        if (schema->terms[t].count != 1 || part->kind != FL_POWER || part->degree != 1)
            return;
        g->variables[t] = part->index;
    }
    g->variables[columns - 1] = schema->responses[0].variable;
    g->records = (fl_records){.columns = columns, .is_weighted = is_weighted};
}

bool fl_group_records_pack(const fl_group_records *g, const fl_rows *rows, const fl_kernels *kernels,
                           fl_packed_rows *packed) {
    size_t columns = g->records.columns, width = fl_record_row_size(&g->records);
    if (columns == 0)
        return false;
    const double *sources[FL_RECORD_COLUMNS] = {rows->weights};
    for (size_t c = 1; c < columns; c++)
        sources[c] = rows->variables[g->variables[c]];
    for (size_t c = !rows->weights; c < columns; c++)
        if (!kernels->are_within(sources[c], rows->count, SMALLEST, LARGEST))
            return false;
    size_t bytes = rows->count * width * sizeof(double);
    double *out = (void *)fl_text_room(&packed->values, bytes + sizeof(double[FL_RECORD_COLUMNS]));
    if (!out)
        return false;
    for (size_t row = 0; row < rows->count; row++)
        out[row * width] = 1;
    for (size_t c = 1; c < columns; c++)
        for (size_t row = 0; row < rows->count; row++)
            out[row * width + c] = sources[c][row];
    for (size_t row = 0; rows->weights && row < rows->count; row++) {
        out[row * width + columns] = log(rows->weights[row]);
        out[row * width + columns + 1] = rows->weights[row];
    }
    memset(out + rows->count * width, 0, sizeof(double[FL_RECORD_COLUMNS]));
    packed->values.size += bytes;
    fl_text_add_bytes(&packed->codes, (const char *)rows->keys[FL_GROUP_KEY], rows->count * sizeof(uint32_t));
    return true;
}

fitline_status fl_group_records_add(fl_arena *arena, fl_group_records *g, size_t groups,
                                    const fl_packed_rows *packed, const fl_kernels *kernels,
                                    fitline_error *error) {
    if (g->records.columns == 0)
        return FITLINE_OK;
    size_t needed = groups * 2 * fl_record_slots(&g->records);
    if (needed > g->capacity)
        FL_TRY(fl_check_memory(2.0 * (double)needed * sizeof(double), "a fit of so many groups", error));
    /* Room that is never touched costs nothing, and saves copies. */
    size_t room = needed > g->capacity && needed < SMALL_ARRAY ? 8 * needed : needed;
    if (packed->values.failed || packed->codes.failed ||
        !FL_RESERVE(arena, g->records.values, g->capacity, room))
        return fl_no_memory(error);
    /* A fresh page that the kernel first read would fault again when it was written. */
    if (needed > g->used)
        fl_clear(g->records.values + g->used, needed - g->used);
    g->used = needed;
    kernels->add_to_records(&g->records, (const void *)packed->values.bytes,
                            (const void *)packed->codes.bytes, packed->codes.size / sizeof(uint32_t));
    return FITLINE_OK;
}

fitline_status fl_group_records_expand(fl_arena *arena, const fl_group_records *g, uint32_t code,
                                       fl_sums *sums, fitline_error *error) {
    uint32_t record;
    fl_sums_init(sums, arena, g->basis, true);
    FL_TRY(fl_arena_status(arena, error));
    fl_cell_sums *cells = &sums->cells[0];
    FL_TRY(fl_cell_sums_add(cells, arena, NULL, &record, error));
    size_t columns = g->records.columns, places[FL_RECORD_COLUMNS] = {0};
    for (size_t c = 1; c < columns; c++) {
        fl_monomial linear = fl_monomial_times((fl_monomial){0}, g->variables[c], 1);
        places[c] = fl_group_find(cells->shape->left, fl_basis_find(g->basis, &linear));
    }
    fl_dd_array held = fl_record_of(&g->records, code);
    for (size_t i = 0, product = 0; i < columns; i++) {
        /* A column of zeros must leave the choice of a scale to any rows that it is merged with. */
        bool is_zero = held.hi[i] == 0 && held.hi[fl_record_slot(&g->records, product)] == 0;
        if (i > 0)
            sums->origins[g->variables[i]] = (fl_origin){held.hi[i], is_zero ? FL_LEAST_EXPONENT : 0};
        for (size_t j = i; j < columns; j++) {
            size_t slot = fl_record_slot(&g->records, product++);
            fl_dd_set(cells->sums,
                      fl_min(places[i], places[j]) * cells->shape->stride + fl_max(places[i], places[j]),
                      fl_dd_sum(held.hi[slot], held.lo[slot]));
        }
    }
    sums->has_origin = true;
    sums->rows = fl_group_records_rows(g, code);
    sums->log_weights = fl_dd_of(fl_group_records_log_weights(g, code));
    return FITLINE_OK;
}
