/* A counting sort of the cells by their level of the largest factor, which keeps their order within it. */
#include <string.h>

#include "absorb/graph.h"
#include "platform/resources.h"

enum { LOOKAHEAD = 16 };

/* Leaves each group's start in the place after its own, for the cells to move on to its end. */
static void find_starts(const fl_level_graph *graph, uint32_t *starts) {
    const fl_cell_list *cells = &graph->cells;
    const fl_graph_factor *largest = &graph->factors[graph->largest];
    if (cells->marks || cells->rows)
        for (size_t cell = 0; cell < cells->count; cell++)
            starts[cells->levels[cell * graph->factor_count + graph->largest] + 2] +=
                !fl_is_left_out(cells, cell);
    else
        memcpy(starts + 2, largest->rows, largest->count * sizeof *starts);
    for (size_t group = 0; group < largest->count; group++)
        starts[group + 2] += starts[group + 1];
}

FL_INLINE void move_cells(const fl_level_graph *graph, size_t factors, uint32_t *next, uint32_t *columns,
                          double scale) {
    const fl_cell_list cells = graph->cells;
    const fl_dd_array weights = graph->dummies.weights;
    size_t largest = graph->largest;
    uint32_t firsts[FL_MAX_ABSORBED];
    for (size_t place = 0; place + 1 < factors; place++)
        firsts[place] = fl_remaining_factor(graph, place)->first;
    for (size_t cell = 0; cell < cells.count; cell++) {
        const uint32_t *levels = cells.levels + cell * factors;
        if (cell + LOOKAHEAD < cells.count)
            __builtin_prefetch(columns + next[levels[LOOKAHEAD * factors + largest]] * (factors - 1), 1);
        if (fl_is_left_out(&cells, cell))
            continue;
        size_t to = next[levels[largest]]++;
        for (size_t place = 0; place + 1 < factors; place++)
            columns[to * (factors - 1) + place] = firsts[place] + levels[place + (place >= largest)];
        if (weights.hi && (cells.weights.hi || cells.rows))
            weights.hi[to] = scale * (cells.weights.hi ? cells.weights.hi[cell] : cells.rows[cell]);
        if (weights.lo)
            weights.lo[to] = scale * cells.weights.lo[cell];
    }
}

fitline_status fl_group_cells(fl_level_graph *graph, int exponent, fitline_error *error) {
    const fl_cell_list *cells = &graph->cells;
    size_t factors = graph->factor_count, groups = graph->factors[graph->largest].count;
    bool has_weights = cells->weights.hi || cells->rows || graph->has_marked_rows;
    size_t cell_bytes =
        (factors - 1) * sizeof(uint32_t) + (has_weights + !!cells->weights.lo) * sizeof(double);
    FL_TRY(fl_check_absorbing_memory((double)cells->count * (double)cell_bytes, error));
    uint32_t *starts = FL_NEW(graph->arena, uint32_t, groups + 2);
    uint32_t *columns = fl_arena_scratch(graph->arena, cells->count, (factors - 1) * sizeof(uint32_t));
    graph->dummies = (fl_grouped_dummies){
        .starts = starts,
        .group_count = groups,
        .columns = columns,
        .per_row = factors - 1,
        .weights = {has_weights ? fl_arena_scratch(graph->arena, cells->count, sizeof(double)) : NULL,
                    cells->weights.lo ? fl_arena_scratch(graph->arena, cells->count, sizeof(double)) : NULL},
        .common_weight = ldexp(1, exponent)};
    FL_TRY(fl_arena_status(graph->arena, error));
    find_starts(graph, starts);
    if (factors == 2)
        move_cells(graph, 2, starts + 1, columns, graph->dummies.common_weight);
    else if (factors == 3)
        move_cells(graph, 3, starts + 1, columns, graph->dummies.common_weight);
    else
        move_cells(graph, factors, starts + 1, columns, graph->dummies.common_weight);
    return FITLINE_OK;
}
