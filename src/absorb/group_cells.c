/* A counting sort of the cells by their level of the largest factor, which keeps their order within it. */
#include <string.h>

#include "absorb/graph.h"
#include "platform/parallel.h"
#include "platform/resources.h"

enum { LOOKAHEAD = 16, LISTED_CELLS = 2048, FEWEST_TASK_CELLS = 1 << 16, MOST_TASKS = 8 };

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

typedef struct {
    const fl_level_graph *graph;
    uint32_t *next; /* for each group, the place of its next cell */
    uint32_t *columns;
    size_t tasks;
} sorting;

FL_INLINE void move_cells(const sorting *s, size_t factors, const uint32_t *listed, size_t count) {
    const fl_level_graph *graph = s->graph;
    const fl_cell_list cells = graph->cells;
    const fl_dd_array weights = graph->dummies.weights;
    double scale = graph->dummies.common_weight;
    size_t largest = graph->largest;
    uint32_t firsts[FL_MAX_ABSORBED], *next = s->next, *columns = s->columns;
    for (size_t place = 0; place + 1 < factors; place++)
        firsts[place] = fl_remaining_factor(graph, place)->first;
    for (size_t i = 0; i < count; i++) {
        size_t cell = listed[i], ahead = listed[fl_min(i + LOOKAHEAD, count - 1)];
        const uint32_t *levels = cells.levels + cell * factors;
        __builtin_prefetch(columns + next[cells.levels[ahead * factors + largest]] * (factors - 1), 1);
        size_t to = next[levels[largest]]++;
        for (size_t place = 0; place + 1 < factors; place++)
            columns[to * (factors - 1) + place] = firsts[place] + levels[place + (place >= largest)];
        if (weights.hi && (cells.weights.hi || cells.rows))
            weights.hi[to] = scale * (cells.weights.hi ? cells.weights.hi[cell] : cells.rows[cell]);
        if (weights.lo)
            weights.lo[to] = scale * cells.weights.lo[cell];
    }
}

/* Each task looks at every cell, and moves those of its own groups. */
static fitline_status sort_groups(void *context, const fl_task *task, fitline_error *error) {
    const sorting *s = context;
    const fl_cell_list cells = s->graph->cells;
    (void)error;
    size_t factors = s->graph->factor_count, groups = s->graph->dummies.group_count;
    size_t first = groups * (size_t)task->index / s->tasks,
           end = groups * (size_t)(task->index + 1) / s->tasks;
    const uint32_t *group_of = cells.levels + s->graph->largest;
    uint32_t listed[LISTED_CELLS] = {0};
    for (size_t start = 0; start < cells.count; start += LISTED_CELLS) {
        size_t count = 0;
        for (size_t cell = start; cell < fl_min(start + LISTED_CELLS, cells.count); cell++) {
            listed[count] = (uint32_t)cell;
            count += (group_of[cell * factors] - first < end - first) & !fl_is_left_out(&cells, cell);
        }
        if (factors == 2)
            move_cells(s, 2, listed, count);
        else if (factors == 3)
            move_cells(s, 3, listed, count);
        else
            move_cells(s, factors, listed, count);
    }
    return FITLINE_OK;
}

fitline_status fl_group_cells(fl_level_graph *graph, int exponent, const fitline_run *run,
                              fitline_error *error) {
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
    size_t tasks = fl_worker_count(run, (int64_t)fl_min(cells->count / FEWEST_TASK_CELLS, MOST_TASKS));
    sorting s = {graph, starts + 1, columns, tasks};
    return fl_reduce_run(&(fl_reduce){&s, (int64_t)tasks, tasks, .work = sort_groups}, error);
}
