/* The pass that finds the levels and the cells. Threads copy the codes, and the commit numbers them. */
#include <string.h>

#include "absorb/graph.h"
#include "absorb/records.h"
#include "platform/resources.h"

/* Cells are merged when their list is full, from this length on. It then grows by this factor, if it must. */
enum { FEWEST_MERGED_CELLS = 1 << 18, GROWTH = 4, FEWEST_CELLS = 1 << 10, LOOKAHEAD = 16 };

typedef struct {
    fl_level_graph *graph;
    const fl_reading *reading;
    const fl_row_marker *marker;
    bool has_cells, has_weights;
    int64_t expected_rows; /* or -1 */
} graph_reader;

typedef struct {
    fl_row_reader *reader;
    void *of_marker;
} scratch_space;

/* A block's record has the weights if they are kept, the codes of each factor, and the marks. */
static size_t record_bytes(const graph_reader *r, size_t rows) {
    return rows * (r->has_weights * sizeof(double) + r->graph->factor_count * sizeof(uint32_t) + !!r->marker);
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const graph_reader *r = context;
    scratch_space *scratch = FL_NEW(arena, scratch_space, 1);
    if (scratch)
        scratch->reader = fl_row_reader_create(arena, r->reading, block_rows);
    if (scratch && r->marker && r->marker->create_scratch)
        scratch->of_marker = r->marker->create_scratch(r->marker->context, arena, block_rows);
    return scratch;
}

static fitline_status add(void *context, void *space, void *part, const fl_block *block,
                          fitline_error *error) {
    const graph_reader *r = context;
    const scratch_space *scratch = space;
    const fl_rows *rows;
    FL_TRY(fl_read_rows(scratch->reader, block, &rows, error));
    char *at = fl_add_block_record(part, rows->count, record_bytes(r, rows->count));
    if (!at)
        return fl_no_memory(error);
    if (r->has_weights)
        at = (char *)memcpy(at, rows->weights, rows->count * sizeof(double)) + rows->count * sizeof(double);
    for (size_t f = 0; f < r->graph->factor_count; f++, at += rows->count * sizeof(uint32_t))
        memcpy(at, rows->keys[FL_ABSORBED_KEY + f], rows->count * sizeof(uint32_t));
    return r->marker ? r->marker->mark(r->marker->context, scratch->of_marker, rows, (uint8_t *)at, error)
                     : FITLINE_OK;
}

static void *copy_array(fl_cell_list *to, bool is_wanted, const void *from, size_t cell_bytes) {
    void *array = is_wanted ? fl_arena_scratch(&to->arena, to->capacity, cell_bytes) : NULL;
    return array && from ? memcpy(array, from, to->count * cell_bytes) : array;
}

static fitline_status grow(const graph_reader *r, size_t capacity, fitline_error *error) {
    fl_cell_list *cells = &r->graph->cells, old = *cells;
    *cells = (fl_cell_list){.count = old.count, .capacity = capacity};
    cells->levels = copy_array(cells, true, old.levels, r->graph->factor_count * sizeof(uint32_t));
    cells->rows = copy_array(cells, old.rows, old.rows, sizeof(uint32_t));
    cells->weights.hi = copy_array(cells, r->has_weights, old.weights.hi, sizeof(double));
    cells->weights.lo = copy_array(cells, old.weights.lo, old.weights.lo, sizeof(double));
    cells->marks = copy_array(cells, r->marker, old.marks, 1);
    fl_arena_free(&old.arena);
    return fl_arena_status(&cells->arena, error);
}

static fitline_status make_room(const graph_reader *r, size_t more, fitline_error *error) {
    fl_cell_list *cells = &r->graph->cells;
    size_t factors = r->graph->factor_count;
    if (cells->count + more <= cells->capacity)
        return FITLINE_OK;
    if (cells->count >= FEWEST_MERGED_CELLS && !r->marker)
        FL_TRY(fl_merge_cells(cells, factors, error));
    if (2 * (cells->count + more) <= cells->capacity)
        return FITLINE_OK;
    size_t capacity = fl_min(fl_max(GROWTH * (cells->count + more), FEWEST_CELLS), UINT32_MAX);
    if (r->expected_rows >= 0)
        capacity = fl_min(capacity, fl_max((size_t)r->expected_rows, cells->count + more));
    if (cells->count + more > capacity)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the absorbed factors have more combinations than the limit of %u", UINT32_MAX);
    FL_TRY(fl_check_absorbing_memory((double)record_bytes(r, capacity - cells->count), error));
    return grow(r, capacity, error);
}

/* Until the pass ends, `levels` holds a level plus one, counted within its factor, and 0 for none. */
static fitline_status know_codes(fl_level_graph *graph, size_t f, size_t count, fitline_error *error) {
    fl_graph_factor *factor = &graph->factors[f];
    FL_RESERVE(graph->arena, graph->codes[f].levels, factor->level_capacity, count);
    FL_RESERVE(graph->arena, factor->codes, factor->code_capacity, count);
    FL_RESERVE(graph->arena, factor->rows, factor->row_capacity, count);
    graph->codes[f].count = count;
    return fl_arena_status(graph->arena, error);
}

/* `out` may be NULL. */
static void number_levels(fl_level_graph *graph, size_t f, const uint32_t *codes, size_t count,
                          uint32_t *out) {
    fl_graph_factor *factor = &graph->factors[f];
    uint32_t *levels = graph->codes[f].levels, *rows = factor->rows;
    size_t step = graph->factor_count;
    for (size_t row = 0; row < count; row++) {
        if (row + LOOKAHEAD < count)
            __builtin_prefetch(&levels[codes[row + LOOKAHEAD]]);
        if (levels[codes[row]] == 0) {
            factor->codes[factor->count++] = codes[row];
            levels[codes[row]] = factor->count;
        }
        uint32_t level = levels[codes[row]] - 1;
        rows[level] += rows[level] < UINT32_MAX;
        if (out)
            out[row * step] = level;
    }
}

static fitline_status add_record(const graph_reader *r, const char *at, size_t rows, fitline_error *error) {
    fl_level_graph *graph = r->graph;
    fl_cell_list *cells = &graph->cells;
    if (r->has_cells)
        FL_TRY(make_room(r, rows, error));
    if (r->has_weights) {
        memcpy(cells->weights.hi + cells->count, at, rows * sizeof(double));
        at += rows * sizeof(double);
    }
    for (size_t f = 0; f < graph->factor_count; f++, at += rows * sizeof(uint32_t))
        number_levels(graph, f, (const void *)at, rows,
                      r->has_cells ? cells->levels + cells->count * graph->factor_count + f : NULL);
    if (r->marker)
        memcpy(cells->marks + cells->count, at, rows);
    if (cells->weights.lo)
        memset(cells->weights.lo + cells->count, 0, rows * sizeof(double));
    for (size_t row = 0; cells->rows && row < rows; row++)
        cells->rows[cells->count + row] = 1;
    cells->count += r->has_cells ? rows : 0;
    graph->rows += (int64_t)rows;
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    const graph_reader *r = context;
    for (size_t f = 0; f < r->graph->factor_count; f++)
        FL_TRY(know_codes(r->graph, f, fl_levels_count(r->reading->schema->keys[FL_ABSORBED_KEY + f].levels),
                          error));
    for (fl_block_record *record = NULL; (record = fl_next_block_record(part, record));)
        if (record->rows > 0)
            FL_TRY(add_record(r, record->bytes, record->rows, error));
    return FITLINE_OK;
}

static void number_across_factors(fl_level_graph *graph) {
    for (size_t f = 1; f < graph->factor_count; f++)
        graph->largest = graph->factors[f].count > graph->factors[graph->largest].count ? f : graph->largest;
    for (size_t place = 0; place < graph->factor_count; place++) {
        size_t f = place + 1 == graph->factor_count ? graph->largest : place + (place >= graph->largest);
        fl_graph_factor *factor = &graph->factors[f];
        factor->first = (uint32_t)graph->level_count;
        factor->kept = factor->count;
        graph->level_count += factor->count;
        for (uint32_t *level = graph->codes[f].levels;
             level && level < graph->codes[f].levels + graph->codes[f].count; level++)
            *level = *level ? *level - 1 + factor->first : FL_NO_LEVEL;
    }
}

fitline_status fl_read_level_graph(fl_arena *arena, const fl_reading *reading, fitline_data *data,
                                   fl_pass *pass, const fl_row_marker *marker, fl_level_graph *graph,
                                   fitline_error *error) {
    *graph = (fl_level_graph){
        .arena = arena, .has_marked_rows = marker != NULL, .factor_count = reading->schema->absorbed_count};
    fl_arena_attach(&graph->cells.arena, arena);
    FL_TRY(fl_arena_status(arena, error));
    graph_reader r = {.graph = graph,
                      .reading = reading,
                      .marker = marker,
                      .has_cells = graph->factor_count > 1 || marker,
                      .has_weights = graph->factor_count > 1 && !marker && fl_is_weighted(reading->schema),
                      .expected_rows = data->rows};
    pass->ignores_order = !marker;
    pass->consumer = (fl_consumer){.context = &r,
                                   .create_scratch = create_scratch,
                                   .create_part = fl_create_block_records,
                                   .reset = fl_reset_block_records,
                                   .add = add,
                                   .commit = commit};
    FL_TRY(data->pass(data, pass, error));
    number_across_factors(graph);
    if (graph->cells.count >= FEWEST_MERGED_CELLS && graph->cells.rows)
        FL_TRY(fl_merge_cells(&graph->cells, graph->factor_count, error));
    return FITLINE_OK;
}
