#include "plot/scene/contour.h"

#include <math.h>

/* Edge 2i joins point i to the next in its row, and edge 2i + 1 joins it to the next row. A curve is a chain
 * of edges, each linked to at most two others. */
typedef struct {
    size_t count;
    size_t edges[2];
} links;

typedef struct {
    const fl_point *grid;
    size_t side;
    double level;
    links *linked;
} tracing;

static size_t far_end(const tracing *trace, size_t edge) {
    return edge / 2 + (edge % 2 ? trace->side : 1);
}

static bool is_above(const tracing *trace, size_t point) {
    return trace->grid[point].z > trace->level;
}

static void join(tracing *trace, size_t a, size_t b) {
    trace->linked[a].edges[trace->linked[a].count++] = b;
    trace->linked[b].edges[trace->linked[b].count++] = a;
}

static void join_within_cell(tracing *trace, size_t corner) {
    const fl_point *row = trace->grid + corner;
    const fl_point *next_row = row + trace->side;
    double middle = row[0].z / 4 + row[1].z / 4 + next_row[0].z / 4 + next_row[1].z / 4;
    if (!isfinite(middle))
        return;
    const size_t around[] = {2 * corner, 2 * (corner + 1) + 1, 2 * (corner + trace->side), 2 * corner + 1};
    size_t crossed[FL_COUNT(around)];
    size_t count = 0;
    for (size_t i = 0; i < FL_COUNT(around); i++)
        if (is_above(trace, around[i] / 2) != is_above(trace, far_end(trace, around[i])))
            crossed[count++] = around[i];
    if (count == 2)
        join(trace, crossed[0], crossed[1]);
    if (count == 4) {
        /* At a saddle, the curves cut off the two corners that differ from the middle. */
        bool cuts_first_corner = is_above(trace, corner) != (middle > trace->level);
        join(trace, crossed[0], crossed[cuts_first_corner ? 3 : 1]);
        join(trace, crossed[2], crossed[cuts_first_corner ? 1 : 3]);
    }
}

static fl_point crossing(const tracing *trace, size_t edge, double z) {
    fl_point from = trace->grid[edge / 2];
    fl_point to = trace->grid[far_end(trace, edge)];
    double share = (trace->level / 2 - from.z / 2) / (to.z / 2 - from.z / 2);
    return (fl_point){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y), z};
}

/* Follows a chain from `edge`, using up its links. */
static void follow(tracing *trace, size_t edge, fl_layer *line, double z) {
    fl_add_point(line, crossing(trace, edge, z));
    while (trace->linked[edge].count > 0) {
        size_t next = trace->linked[edge].edges[--trace->linked[edge].count];
        links *back = &trace->linked[next];
        if (back->edges[0] == edge)
            back->edges[0] = back->edges[1];
        back->count--;
        edge = next;
        fl_add_point(line, crossing(trace, edge, z));
    }
    fl_add_break(line);
}

void fl_add_contour(fl_layer *line, const fl_point *grid, size_t side, double level, double z) {
    fl_arena scratch = {0};
    size_t edge_count = 2 * side * side;
    tracing trace = {grid, side, level, FL_NEW(&scratch, links, edge_count)};
    if (trace.linked) {
        for (size_t row = 0; row + 1 < side; row++)
            for (size_t column = 0; column + 1 < side; column++)
                join_within_cell(&trace, row * side + column);
        /* Open curves first, from their ends; what is left is loops. */
        for (size_t link_count = 1; link_count <= 2; link_count++)
            for (size_t edge = 0; edge < edge_count; edge++)
                if (trace.linked[edge].count == link_count)
                    follow(&trace, edge, line, z);
    }
    line->arena->failed |= scratch.failed;
    fl_arena_free(&scratch);
}
