/* A singleton's effect is whatever fits its row exactly, so predictions need that row. */
#include <string.h>

#include "absorb/column_sums.h"
#include "absorb/records.h"

typedef struct {
    fl_column_sums *sums;
    fl_response_map *response;
    const void *context;
    fl_reading reading;
    fl_design_reading design_reading; /* takes levels that the design lacks for the first */
    bool *is_singleton;               /* for each level */
} singleton_pass;

static void *create_reader(void *context, fl_arena *arena, size_t block_rows) {
    return fl_design_reader_create(arena, &((const singleton_pass *)context)->design_reading, block_rows);
}

/* The level that took the row with it, or FL_NO_LEVEL. */
static uint32_t remover_of(const fl_level_graph *graph, const fl_design_rows *rows, size_t row) {
    uint32_t remover = FL_NO_LEVEL;
    for (size_t f = 0; f < graph->factor_count; f++) {
        uint32_t level = fl_absorbed_levels(rows, f)[row], order = graph->removal_order[level];
        if (order > 0 && (remover == FL_NO_LEVEL || order < graph->removal_order[remover]))
            remover = level;
    }
    return remover;
}

static bool has_known_levels(const fl_design_reading *reading, const fl_rows *rows, size_t row) {
    for (size_t f = 0; f < reading->design->schema->factor_count; f++)
        if (reading->places[f][rows->factors[f][row]] == FL_NO_LEVEL)
            return false;
    return true;
}

static void add_entry(fl_text *part, fl_level_entry entry, double weight) {
    entry.value = fl_dd_multiply(entry.value, fl_dd_of(weight));
    fl_text_add_bytes(part, (const char *)&entry, sizeof entry);
}

static fitline_status add(void *context, void *reader, void *part, const fl_block *block,
                          fitline_error *error) {
    const singleton_pass *p = context;
    const fl_design *design = p->design_reading.design;
    const fl_design_rows *rows;
    FL_TRY(fl_read_design_rows(reader, block, &rows, error));
    for (size_t row = 0; row < rows->rows->count; row++) {
        uint32_t level = remover_of(p->sums->graph, rows, row);
        if (level == FL_NO_LEVEL || !p->is_singleton[level] ||
            !has_known_levels(p->sums->reading, rows->rows, row))
            continue;
        double weight = ldexp(rows->rows->weights ? rows->rows->weights[row] : 1, p->sums->weight_exponent);
        for (const fl_entry *entry = rows->entries; entry < rows->entries + rows->entry_count; entry++)
            if (fl_entry_in_row(entry, row, level).column < design->column_count)
                add_entry(part, fl_entry_in_row(entry, row, level), weight);
        for (size_t r = 0; r < design->schema->response_count; r++) {
            double value = p->response ? p->response(p->context, rows->rows, row)
                                       : rows->rows->variables[design->schema->responses[r].variable][row];
            add_entry(part, (fl_level_entry){level, (uint32_t)(design->column_count + r), fl_dd_of(value)},
                      weight);
        }
    }
    return ((fl_text *)part)->failed ? fl_no_memory(error) : FITLINE_OK;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    fl_column_sums *sums = ((singleton_pass *)context)->sums;
    const fl_text *entries = part;
    for (size_t at = 0; at < entries->size; at += sizeof(fl_level_entry))
        fl_add_to_column_sum(sums, *(const fl_level_entry *)(const void *)(entries->bytes + at));
    return fl_arena_status(sums->arena, error);
}

static fitline_status prepare(fl_arena *scratch, singleton_pass *p, fitline_error *error) {
    const fl_design_reading *strict = p->sums->reading;
    const fl_level_graph *graph = p->sums->graph;
    size_t factors = fl_count_factors(strict->design);
    p->reading = *strict->reading;
    p->reading.omitted = NULL;
    p->reading.coded_keys = FL_ABSORBED_KEYS;
    p->design_reading = *strict;
    p->design_reading.reading = &p->reading;
    uint32_t **places = p->design_reading.places = FL_NEW(scratch, uint32_t *, factors);
    p->is_singleton = FL_NEW(scratch, bool, graph->level_count);
    FL_TRY(fl_arena_status(scratch, error));
    memcpy(places, strict->places, factors * sizeof *places);
    for (size_t f = 0; f < strict->design->schema->factor_count; f++) {
        places[f] = FL_NEW(scratch, uint32_t, strict->code_counts[f]);
        for (size_t code = 0; places[f] && code < strict->code_counts[f]; code++)
            places[f][code] = strict->places[f][code] == FL_NO_LEVEL ? 0 : strict->places[f][code];
    }
    for (size_t i = 0; i < graph->singleton_count; i++)
        p->is_singleton[graph->singletons[i * (graph->factor_count + 1)]] = true;
    return fl_arena_status(scratch, error);
}

fitline_status fl_add_singleton_rows(fl_column_sums *sums, fl_response_map *response, const void *context,
                                     fitline_error *error) {
    if (sums->graph->singleton_count == 0)
        return FITLINE_OK;
    fl_arena scratch = {0};
    singleton_pass p = {.sums = sums, .response = response, .context = context};
    fitline_status status = prepare(&scratch, &p, error);
    fl_pass pass = fl_reading_pass(&p.reading, sums->run);
    pass.ignores_order = true;
    pass.consumer = (fl_consumer){.context = &p,
                                  .create_scratch = create_reader,
                                  .create_part = fl_create_block_records,
                                  .reset = fl_reset_block_records,
                                  .add = add,
                                  .commit = commit};
    if (status == FITLINE_OK)
        status = sums->data->pass(sums->data, &pass, error);
    fl_arena_free(&scratch);
    return status;
}
