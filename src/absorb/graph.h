/* Which levels of the absorbed factors occur together. A cell is a combination of them, one of each factor.
 *
 * Levels are numbered across the factors, those of each in order of first appearance. The largest factor
 * comes last, so that the others' levels are the unknowns that remain once it is eliminated. */
#ifndef FL_ABSORB_GRAPH_H
#define FL_ABSORB_GRAPH_H

#include "formula/design_rows.h"
#include "kernels/sparse_kernels.h"

/* What a response at an end of its range says of a row. A level all of whose rows are at the same end has an
 * infinite effect. A response of 0 does not count as below one. */
enum { FL_AT_LOWER_END = 1, FL_AT_UPPER_END = 2, FL_LEFT_OUT = 4, FL_BELOW_ONE = 8 };

/* In order of appearance. */
typedef struct {
    fl_arena arena; /* of the arrays, and nothing else, so that outgrown ones can be freed */
    size_t count, capacity;
    uint32_t *levels;    /* of each factor, cell by cell, counted within the factor */
    uint32_t *rows;      /* NULL while each cell is one row */
    fl_dd_array weights; /* `hi` is NULL without weights, and `lo` while each cell is one row */
    uint8_t *marks;      /* NULL unless rows were marked, or some are left out */
} fl_cell_list;

typedef struct {
    uint32_t first, count; /* of its levels */
    uint32_t kept;         /* levels that have rows left */
    uint32_t *codes;       /* of each level, from the factor's first */
    uint32_t *rows;        /* likewise, counting those left out */
    size_t code_capacity, row_capacity, level_capacity;
} fl_graph_factor;

typedef struct {
    fl_arena *arena;
    size_t factor_count, largest; /* the latter is a factor's number */
    size_t level_count;
    fl_graph_factor factors[FL_MAX_ABSORBED];
    fl_absorbed_codes codes[FL_MAX_ABSORBED];
    int64_t rows;
    /* There are none for a lone factor, unless rows are marked. Marked rows stay a cell each. */
    fl_cell_list cells;
    bool has_marked_rows;

    /* From fl_peel_levels. `is_omitted` is NULL if no level is. */
    bool *is_omitted;
    int64_t omitted_rows;
    uint32_t *singletons; /* in order of removal: the level, then the level of each factor in its row */
    size_t singleton_count, singleton_capacity;
    uint32_t *removal_order; /* for each level, 1 + its place among all that went; 0 if it is kept */

    /* From fl_group_cells: the cells that are left, by their level of the largest factor. */
    fl_grouped_dummies dummies;
    uint32_t *components;   /* for each remaining level, the first that the largest factor connects it to */
    size_t component_count; /* of the two largest factors */
    size_t redundant;       /* levels whose dummies the others are known to span */
} fl_level_graph;

/* Sets the marks of a block's rows. */
typedef struct {
    const void *context;
    void *(*create_scratch)(const void *context, fl_arena *arena, size_t block_rows); /* optional */
    fitline_status (*mark)(const void *context, void *scratch, const fl_rows *rows, uint8_t *marks,
                           fitline_error *error);
} fl_row_marker;

/* read_graph.c. `pass` is that of the reading, which codes the absorbed keys. `marker` may be NULL. The graph
 * must not move. */
fitline_status fl_read_level_graph(fl_arena *arena, const fl_reading *reading, fitline_data *data,
                                   fl_pass *pass, const fl_row_marker *marker, fl_level_graph *graph,
                                   fitline_error *error);

/* merge_cells.c. Makes one cell of those that have the same levels, if that frees much of the list. */
fitline_status fl_merge_cells(fl_cell_list *cells, size_t factor_count, fitline_error *error);

/* peel.c. Leaves out the levels whose effects are infinite and, unless they are kept, singletons, again and
 * again until none remains. */
fitline_status fl_peel_levels(fl_level_graph *graph, bool keeps_singletons, fitline_error *error);

/* group_cells.c. The weights are multiplied by 2^exponent. Those of marked rows are left for a pass to set.
 */
fitline_status fl_group_cells(fl_level_graph *graph, int exponent, const fitline_run *run,
                              fitline_error *error);

/* components.c, for cells that have been grouped. */
fitline_status fl_find_components(fl_level_graph *graph, fitline_error *error);

/* How many levels the factors other than the largest have. */
static inline size_t fl_remaining_levels(const fl_level_graph *graph) {
    return graph->factors[graph->largest].first;
}

/* The factor whose level is at `place` in a row of the dummies. */
static inline const fl_graph_factor *fl_remaining_factor(const fl_level_graph *graph, size_t place) {
    return &graph->factors[place + (place >= graph->largest)];
}

/* Once they are grouped for good. Their count stays. */
static inline void fl_free_cells(fl_cell_list *cells) {
    fl_arena_free(&cells->arena);
    *cells = (fl_cell_list){.count = cells->count};
}

static inline bool fl_is_left_out(const fl_cell_list *cells, size_t cell) {
    return cells->marks && cells->marks[cell] & FL_LEFT_OUT;
}

#define fl_check_absorbing_memory(bytes, error)                                                              \
    fl_check_memory_for(bytes, "absorbing these factors", "use fewer terms, or factors of fewer levels",     \
                        error)

#endif
