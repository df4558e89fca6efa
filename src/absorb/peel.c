/* Removing a level's rows may leave another level with one row, or with all its rows at one end. A queue of
 * such levels visits each cell once. */
#include <string.h>

#include "absorb/graph.h"
#include "platform/resources.h"

/* Of the rows that a level has left. */
typedef struct {
    uint32_t rows, at_lower_end, at_upper_end;
} level_counts;

typedef struct {
    fl_level_graph *graph;
    bool keeps_singletons;
    level_counts *counts;
    size_t *starts;  /* for each level, and one more */
    uint32_t *cells; /* of each level */
    uint32_t *queue;
    size_t queued;
} peeling;

static bool is_infinite(level_counts counts) {
    return counts.at_lower_end == counts.rows || counts.at_upper_end == counts.rows;
}

static uint32_t level_of(const fl_level_graph *graph, size_t cell, size_t f) {
    return graph->factors[f].first + graph->cells.levels[cell * graph->factor_count + f];
}

/* A level that has no rows counts as infinite. */
static void queue_if_due(peeling *p, uint32_t level) {
    level_counts counts = p->counts[level];
    bool is_due = is_infinite(counts) || (counts.rows == 1 && !p->keeps_singletons);
    if (is_due && !p->graph->is_omitted[level]) {
        p->graph->is_omitted[level] = true;
        p->queue[p->queued++] = level;
    }
}

/* `sign` is 1 or -1. */
static void count_ends(level_counts *counts, uint8_t marks, int sign) {
    counts->at_lower_end += (uint32_t)(marks & FL_AT_LOWER_END ? sign : 0);
    counts->at_upper_end += (uint32_t)(marks & FL_AT_UPPER_END ? sign : 0);
}

static void count_levels(const peeling *p) {
    const fl_level_graph *graph = p->graph;
    for (const fl_graph_factor *factor = graph->factors; factor < graph->factors + graph->factor_count;
         factor++)
        for (size_t level = 0; level < factor->count; level++)
            p->counts[factor->first + level].rows = factor->rows[level];
    const uint8_t *marks = graph->cells.marks;
    for (size_t cell = 0; marks && cell < graph->cells.count; cell++) {
        bool is_left_out = marks[cell] & FL_LEFT_OUT;
        level_counts own = {0};
        count_ends(&own, is_left_out ? 0 : marks[cell], 1);
        for (size_t f = 0; marks[cell] && f < graph->factor_count; f++) {
            level_counts *counts = &p->counts[level_of(graph, cell, f)];
            *counts = (level_counts){counts->rows - is_left_out, counts->at_lower_end + own.at_lower_end,
                                     counts->at_upper_end + own.at_upper_end};
        }
    }
}

static fitline_status list_cells(fl_arena *scratch, peeling *p, fitline_error *error) {
    fl_level_graph *graph = p->graph;
    size_t count = graph->cells.count, factors = graph->factor_count;
    FL_TRY(fl_check_absorbing_memory((double)count * (double)(factors * sizeof(uint32_t) + 1), error));
    p->starts = FL_NEW(scratch, size_t, graph->level_count + 2);
    p->cells = fl_arena_scratch(scratch, count * factors, sizeof(uint32_t));
    graph->removal_order = FL_NEW(graph->arena, uint32_t, graph->level_count);
    if (!graph->cells.marks && count > 0)
        graph->cells.marks = FL_NEW(&graph->cells.arena, uint8_t, count);
    if (scratch->failed || graph->arena->failed || graph->cells.arena.failed)
        return fl_no_memory(error);
    for (size_t cell = 0; cell < count; cell++)
        for (size_t f = 0; f < factors; f++)
            p->starts[level_of(graph, cell, f) + 2]++;
    for (size_t level = 0; level < graph->level_count; level++)
        p->starts[level + 2] += p->starts[level + 1];
    for (size_t cell = 0; cell < count; cell++)
        for (size_t f = 0; f < factors; f++)
            p->cells[p->starts[level_of(graph, cell, f) + 1]++] = (uint32_t)cell;
    return FITLINE_OK;
}

/* `cell` is FL_NONE if there are no cells, as the row then has no other level. */
static void note_singleton(fl_level_graph *graph, uint32_t level, size_t cell) {
    size_t size = graph->factor_count + 1, at = graph->singleton_count * size;
    if (!FL_RESERVE(graph->arena, graph->singletons, graph->singleton_capacity, at + size))
        return;
    graph->singletons[at] = level;
    for (size_t f = 0; f < graph->factor_count; f++)
        graph->singletons[at + 1 + f] = cell == FL_NONE ? level : level_of(graph, cell, f);
    graph->singleton_count++;
}

static void remove_cell(peeling *p, size_t cell) {
    fl_level_graph *graph = p->graph;
    uint32_t rows = graph->cells.rows ? graph->cells.rows[cell] : 1;
    for (size_t f = 0; f < graph->factor_count; f++) {
        uint32_t level = level_of(graph, cell, f);
        p->counts[level].rows -= rows;
        count_ends(&p->counts[level], graph->cells.marks[cell], -1);
        queue_if_due(p, level);
    }
    graph->cells.marks[cell] |= FL_LEFT_OUT;
    graph->omitted_rows += rows;
}

static void remove_level(peeling *p, uint32_t level) {
    fl_level_graph *graph = p->graph;
    bool is_singleton = !is_infinite(p->counts[level]);
    if (graph->cells.count == 0) {
        note_singleton(graph, level, FL_NONE);
        graph->omitted_rows++;
    }
    for (size_t at = p->starts[level]; at < p->starts[level + 1]; at++) {
        if (fl_is_left_out(&graph->cells, p->cells[at]))
            continue;
        if (is_singleton)
            note_singleton(graph, level, p->cells[at]);
        remove_cell(p, p->cells[at]);
    }
}

static void mark_codes(fl_level_graph *graph, size_t f) {
    fl_graph_factor *factor = &graph->factors[f];
    bool *is_omitted = FL_NEW(graph->arena, bool, graph->codes[f].count);
    factor->kept = factor->count;
    for (size_t level = 0; is_omitted && level < factor->count; level++) {
        is_omitted[factor->codes[level]] = graph->is_omitted[factor->first + level];
        factor->kept -= graph->is_omitted[factor->first + level];
    }
    graph->codes[f].is_omitted = factor->kept < factor->count ? is_omitted : NULL;
}

static fitline_status peel(fl_arena *scratch, peeling *p, fitline_error *error) {
    fl_level_graph *graph = p->graph;
    graph->is_omitted = FL_NEW(graph->arena, bool, graph->level_count);
    p->counts = FL_NEW(scratch, level_counts, graph->level_count);
    p->queue = fl_arena_scratch(scratch, graph->level_count, sizeof(uint32_t));
    if (scratch->failed || graph->arena->failed)
        return fl_no_memory(error);
    graph->singleton_count = 0;
    count_levels(p);
    for (uint32_t level = 0; level < graph->level_count; level++)
        queue_if_due(p, level);
    if (p->queued == 0) {
        graph->is_omitted = NULL;
        return FITLINE_OK;
    }
    FL_TRY(list_cells(scratch, p, error));
    for (size_t next = 0; next < p->queued; next++) {
        graph->removal_order[p->queue[next]] = (uint32_t)next + 1;
        remove_level(p, p->queue[next]);
    }
    for (size_t f = 0; f < graph->factor_count; f++)
        mark_codes(graph, f);
    return fl_arena_status(graph->arena, error);
}

fitline_status fl_peel_levels(fl_level_graph *graph, bool keeps_singletons, fitline_error *error) {
    fl_arena scratch = {0};
    fitline_status status =
        peel(&scratch, &(peeling){.graph = graph, .keeps_singletons = keeps_singletons}, error);
    fl_arena_free(&scratch);
    return status;
}
