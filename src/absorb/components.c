/* Connected components of two factors at a time, by union-find. In each of them a constant can move from the
 * effects of one factor to those of the other, so each makes one level redundant. */
#include "absorb/graph.h"

typedef struct {
    uint32_t *parents; /* never above the level itself, so a root is the first of its set */
    size_t count;
} forest;

static uint32_t root_of(const forest *sets, uint32_t level) {
    uint32_t *parents = sets->parents;
    while (parents[level] != level)
        level = parents[level] = parents[parents[level]];
    return level;
}

static void join(forest *sets, uint32_t a, uint32_t b) {
    if (sets->parents[a] == sets->parents[b])
        return;
    a = root_of(sets, a);
    b = root_of(sets, b);
    sets->parents[a < b ? b : a] = a < b ? a : b;
    sets->count -= a != b;
}

static void separate(forest *sets, const fl_graph_factor *factor) {
    for (uint32_t level = factor->first; level < factor->first + factor->count; level++)
        sets->parents[level] = level;
    sets->count += factor->kept;
}

/* Leaves each level of the factor at `place` with its root in the graph's components. */
static size_t count_with_largest(const fl_level_graph *graph, size_t place) {
    const fl_grouped_dummies *d = &graph->dummies;
    const fl_graph_factor *factor = fl_remaining_factor(graph, place);
    forest sets = {.parents = graph->components};
    separate(&sets, factor);
    for (size_t group = 0; group < d->group_count && sets.count > 1; group++)
        for (size_t row = d->starts[group] + 1; row < d->starts[group + 1]; row++)
            join(&sets, d->columns[(row - 1) * d->per_row + place], d->columns[row * d->per_row + place]);
    for (uint32_t level = factor->first; level < factor->first + factor->count; level++)
        sets.parents[level] = root_of(&sets, level);
    return sets.count;
}

static size_t count_between(const fl_level_graph *graph, size_t a, size_t b, uint32_t *parents) {
    const fl_grouped_dummies *d = &graph->dummies;
    forest sets = {.parents = parents};
    separate(&sets, fl_remaining_factor(graph, a));
    separate(&sets, fl_remaining_factor(graph, b));
    for (size_t row = 0; row < d->starts[d->group_count] && sets.count > 1; row++)
        join(&sets, d->columns[row * d->per_row + a], d->columns[row * d->per_row + b]);
    return sets.count;
}

fitline_status fl_find_components(fl_level_graph *graph, fitline_error *error) {
    const fl_grouped_dummies *d = &graph->dummies;
    graph->components = FL_NEW(graph->arena, uint32_t, fl_remaining_levels(graph));
    uint32_t *parents = FL_NEW(graph->arena, uint32_t, d->per_row > 1 ? fl_remaining_levels(graph) : 0);
    FL_TRY(fl_arena_status(graph->arena, error));
    graph->redundant = 0;
    for (size_t place = 0, most_levels = 0; place < d->per_row; place++) {
        size_t count = count_with_largest(graph, place);
        if (fl_remaining_factor(graph, place)->kept > most_levels) {
            most_levels = fl_remaining_factor(graph, place)->kept;
            graph->component_count = count;
        }
        for (size_t earlier = 0; earlier < place; earlier++)
            count = fl_max(count, count_between(graph, earlier, place, parents));
        graph->redundant += count;
    }
    return FITLINE_OK;
}
