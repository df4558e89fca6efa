#include "formula/design_matrix.h"

typedef struct {
    fl_design_reader *reader;
    double *scratch;
} worker;

/* The tiles of a task, one after the other. */
typedef struct {
    fl_arena *arena;
    double *cells;
    size_t *rows;
    size_t size, capacity, tile_count, tile_capacity;
    size_t placed_rows; /* that went straight to the matrix */
    int64_t incomplete;
} tiles;

static void *create_worker(void *context, fl_arena *arena, size_t block_rows) {
    const fl_loading *loading = context;
    worker *w = FL_NEW(arena, worker, 1);
    if (w)
        *w = (worker){fl_design_reader_create(arena, loading->reading, block_rows),
                      fl_vector(arena, loading->scratch_columns * (block_rows + FL_MAX_LANES))};
    return w;
}

static void *create_tiles(void *context, fl_arena *arena) {
    (void)context;
    tiles *t = FL_NEW(arena, tiles, 1);
    if (t)
        t->arena = arena;
    return t;
}

static void reset_tiles(void *context, void *part) {
    (void)context;
    tiles *t = part;
    t->size = t->tile_count = t->placed_rows = 0;
    t->incomplete = 0;
}

static fitline_status add_tile(void *context, void *scratch, void *part, const fl_block *block,
                               fitline_error *error) {
    const fl_loading *loading = context;
    const worker *w = scratch;
    tiles *t = part;
    fl_tile tile = {.reader = w->reader, .scratch = w->scratch};
    FL_TRY(fl_read_design_rows(w->reader, block, &tile.design, error));
    tile.rows = tile.design->rows;
    tile.stride = fl_round_up(tile.rows->count, FL_MAX_LANES);
    t->incomplete += (int64_t)tile.rows->incomplete;
    if (tile.rows->count == 0)
        return FITLINE_OK;
    if (block->rows == loading->whole_block && tile.rows->count <= loading->rows) {
        t->placed_rows = tile.rows->count;
        tile.cells = loading->matrix.cells;
        tile.stride = loading->matrix.stride;
        return loading->fill(loading->context, &tile, error);
    }
    if (!FL_RESERVE(t->arena, t->cells, t->capacity, t->size + tile.stride * loading->columns) ||
        !FL_RESERVE(t->arena, t->rows, t->tile_capacity, t->tile_count + 1))
        return fl_no_memory(error);
    tile.cells = t->cells + t->size;
    t->size += tile.stride * loading->columns;
    t->rows[t->tile_count++] = tile.rows->count;
    return loading->fill(loading->context, &tile, error);
}

static fitline_status commit_tiles(void *context, void *part, fitline_error *error) {
    fl_loading *loading = context;
    fl_matrix *matrix = &loading->matrix;
    const tiles *t = part;
    const double *cells = t->cells;
    for (size_t i = 0; i < t->tile_count; i++) {
        size_t rows = t->rows[i];
        if (rows > loading->rows - matrix->rows)
            return fl_fail_rows_changed(error);
        size_t stride = fl_round_up(rows, FL_MAX_LANES);
        if (loading->is_row_major)
            fl_copy(matrix->cells + matrix->rows * matrix->columns, cells, rows * matrix->columns);
        else
            for (size_t j = 0; j < matrix->columns; j++)
                fl_copy(fl_matrix_column(matrix, j) + matrix->rows, cells + j * stride, rows);
        cells += stride * matrix->columns;
        matrix->rows += rows;
    }
    matrix->rows += t->placed_rows;
    loading->incomplete += t->incomplete;
    return FITLINE_OK;
}

void fl_pass_add_field(fl_arena *arena, fl_pass *pass, const fl_field *field) {
    fl_field *fields = FL_NEW(arena, fl_field, pass->field_count + 1);
    if (!fields)
        return;
    memcpy(fields, pass->fields, pass->field_count * sizeof *fields);
    fields[pass->field_count++] = *field;
    pass->fields = fields;
}

fitline_status fl_load_rows(fl_arena *arena, fitline_data *data, const fitline_run *run, fl_loading *loading,
                            fitline_error *error) {
    fl_pass pass = fl_reading_pass(loading->reading->reading, run);
    if (loading->extra)
        fl_pass_add_field(arena, &pass, loading->extra);
    FL_TRY(fl_matrix_create(arena, loading->rows, loading->columns, &loading->matrix, error));
    loading->matrix.rows = 0;
    loading->incomplete = 0;
    pass.consumer = (fl_consumer){.context = loading,
                                  .create_scratch = create_worker,
                                  .create_part = create_tiles,
                                  .reset = reset_tiles,
                                  .add = add_tile,
                                  .commit = commit_tiles,
                                  .columns = loading->columns};
    return data->pass(data, &pass, error);
}

fitline_status fl_reload_rows(fl_arena *arena, fitline_data *data, const fitline_run *run,
                              fl_loading *loading, fitline_error *error) {
    FL_TRY(fl_load_rows(arena, data, run, loading, error));
    return loading->matrix.rows == loading->rows ? FITLINE_OK : fl_fail_rows_changed(error);
}

static void place_words(const fl_tile *tile, size_t columns, bool are_low, double *out) {
    size_t count = tile->rows->count;
    fl_clear(out, columns * tile->stride);
    for (size_t e = 0; e < tile->design->entry_count; e++) {
        const fl_entry *entry = &tile->design->entries[e];
        const double *values = are_low ? entry->values.lo : entry->values.hi;
        if (values && !entry->columns)
            fl_copy(out + entry->column * tile->stride, values, count);
        for (size_t row = 0; values && entry->columns && row < count; row++)
            if (entry->columns[row] < columns)
                out[entry->columns[row] * tile->stride + row] = values[row];
    }
}

void fl_tile_design(const fl_tile *tile, size_t columns, fl_dd_array out) {
    place_words(tile, columns, false, out.hi);
    if (out.lo)
        place_words(tile, columns, true, out.lo);
}

void fl_tile_responses(const fl_tile *tile, const fl_schema *schema, double *out) {
    for (size_t r = 0; r < schema->response_count; r++, out += tile->stride)
        fl_copy(out, tile->rows->variables[schema->responses[r].variable], tile->rows->count);
    if (tile->rows->weights)
        fl_copy(out, tile->rows->weights, tile->rows->count);
}
