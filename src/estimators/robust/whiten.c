#include "estimators/robust/whiten.h"

#include "formula/design_matrix.h"

/* Plain doubles serve where the parts of a coordinate are no larger than this times its typical size. */
static const double MOST_CANCELLATION = 200;

void fl_add_whitened_step(const fl_whitening *w, const double *step, fl_dd_array coefficients) {
    for (size_t t = 0; t < w->terms + w->levels; t++) {
        size_t j = w->kept[t], first = t < w->terms ? 0 : j;
        size_t end = t < w->terms ? fl_factor_row_length(w->solution, j) : j + 1;
        fl_dd multiple = fl_dd_of(step[t] * w->unit * sqrt(w->weight_unit));
        for (size_t k = first; k < end; k++)
            fl_dd_set(
                coefficients, k,
                fl_dd_add_product(fl_dd_get(coefficients, k), multiple, fl_factor_entry(w->solution, j, k)));
    }
}

static bool cancels(const fl_whitening *w, const fl_tile *tile, const double *design, double *sizes) {
    fl_clear(sizes, w->terms);
    for (size_t k = 0; k < w->solution->column_count; k++) {
        double largest = w->engine->kernels->largest(design + k * tile->stride, tile->rows->count);
        for (size_t t = 0; t < w->terms; t++)
            sizes[t] += fabs(w->factors.hi[k * w->factor_stride + t]) * largest;
    }
    return fl_largest(sizes, w->terms) * sqrt((double)w->solution->rows) > MOST_CANCELLATION;
}

static void weigh(const fl_whitening *w, const fl_tile *tile, double *factors) {
    for (size_t row = 0; row < tile->rows->count; row++) {
        double share = tile->rows->weights[row] / w->weight_unit;
        factors[row] = w->roots_weights ? sqrt(share) : share;
    }
    for (size_t t = 0; t <= w->terms; t++)
        w->engine->dense->chain(tile->cells + t * tile->stride, factors, tile->stride,
                                tile->cells + t * tile->stride);
    if (w->levels) {
        double *entries = tile->cells + (w->terms + FL_LEVEL_ARRAYS) * tile->stride;
        w->engine->dense->chain(entries, factors, tile->stride, entries);
    }
}

/* Finds the dummy of the block that each row has, and its entry in Mx times `scale`. */
static void whiten_levels(const fl_solution *solution, const fl_design_rows *design, double scale,
                          uint32_t *columns, double *entries) {
    size_t count = design->rows->count, none = solution->column_count;
    fl_clear(entries, fl_round_up(count, FL_MAX_LANES));
    for (size_t row = 0; row < count; row++)
        columns[row] = (uint32_t)none;
    for (const fl_entry *entry = design->entries; entry < design->entries + design->entry_count; entry++)
        for (size_t row = 0; entry->columns && row < count; row++) {
            uint32_t column = entry->columns[row];
            if (column == none || !fl_is_in_block(solution->layout, column))
                continue;
            columns[row] = column;
            entries[row] = fl_factor_entry(solution, column, column).hi * scale;
        }
}

/* An arrowhead's rows are combined from the few entries of each design row. */
static void whiten_sparse(const fl_whitening *w, const fl_tile *tile) {
    size_t count = tile->rows->count;
    double *scales = tile->scratch, *levels = tile->cells + (w->terms + 1) * tile->stride;
    uint32_t *columns = (uint32_t *)(void *)(tile->scratch + tile->stride);
    fl_fill(scales, sqrt(w->weight_unit), tile->stride);
    whiten_levels(w->solution, tile->design, scales[0], columns, levels + tile->stride);
    for (size_t row = 0; row < count; row++)
        levels[row] = w->level_of_column[columns[row]];
    for (size_t t = 0; t < w->terms; t++)
        w->engine->kernels->combine(
            &(fl_combination){.entries = tile->design->entries,
                              .entry_count = tile->design->entry_count,
                              .rows = count,
                              .coefficients = fl_dd_from(w->factors, t * w->factor_stride),
                              .scales = scales,
                              .is_exact = true,
                              .out = {tile->cells + t * tile->stride, tile->scratch + 2 * tile->stride}});
}

static void whiten_dense(const fl_whitening *w, const fl_tile *tile) {
    size_t columns = w->solution->column_count, stride = tile->stride;
    fl_dd_array design = {tile->scratch, tile->scratch + columns * stride};
    fl_dd_array image = {design.lo + columns * stride, design.lo + (columns + FL_ELIMINATION_ROWS) * stride};
    fl_tile_design(tile, columns, design);
    bool is_exact = cancels(w, tile, design.hi, tile->cells);
    for (size_t t = 0; t < w->terms; t += FL_ELIMINATION_ROWS) {
        size_t count = fl_min(FL_ELIMINATION_ROWS, w->terms - t);
        fl_clear(image.hi, (is_exact ? 2 : 1) * stride * FL_ELIMINATION_ROWS);
        w->engine->kernels->eliminate(&(fl_elimination){.target_count = FL_ELIMINATION_ROWS,
                                                        .source_count = w->kept[t + count - 1] + 1,
                                                        .width = stride,
                                                        .stride = stride,
                                                        .factor_stride = w->factor_stride,
                                                        .targets = image,
                                                        .sources = design,
                                                        .factors = fl_dd_from(w->factors, t),
                                                        .is_exact = is_exact});
        fl_copy(tile->cells + t * stride, image.hi, count * stride);
    }
}

static fitline_status fill_tile(const void *context, const fl_tile *tile, fitline_error *error) {
    (void)error;
    const fl_whitening *w = context;
    (w->levels ? whiten_sparse : whiten_dense)(w, tile);
    const double *y = tile->rows->variables[w->solution->responses[w->response].variable];
    fl_dd_array fitted = fl_design_rows_times(tile->reader, w->solution->responses[w->response].coefficients);
    double *residuals = tile->cells + w->terms * tile->stride, scale = 1 / w->unit;
    for (size_t row = 0; row < tile->rows->count; row++)
        residuals[row] = ((y[row] - fitted.hi[row]) - fitted.lo[row]) * scale;
    if (tile->rows->weights)
        weigh(w, tile, tile->scratch);
    return FITLINE_OK;
}

static void list_columns(fl_whitening *w) {
    const fl_solution *solution = w->solution;
    w->terms = fl_count_kept_in_border(solution);
    w->levels = 0;
    for (size_t j = 0, t = 0; j < solution->column_count; j++) {
        if (fl_is_in_block(solution->layout, j)) {
            w->level_of_column[j] = (uint32_t)w->levels;
            w->kept[w->terms + w->levels++] = j;
        } else if (!solution->is_dropped[j]) {
            w->kept[t++] = j;
        }
    }
}

/* A row for each term, with a zero after it. For the dense kernel, which subtracts, they are negated columns.
 */
static fitline_status take_factors(fl_arena *arena, fl_whitening *w, fitline_error *error) {
    const fl_solution *solution = w->solution;
    size_t columns = solution->column_count;
    w->factor_stride = w->levels ? columns + 1 : fl_round_up(columns, FL_ELIMINATION_ROWS);
    w->factors = fl_dd_array_create(arena, (w->levels ? w->terms : columns) * w->factor_stride);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t t = 0; t < w->terms; t++)
        for (size_t k = 0; k < fl_factor_row_length(solution, w->kept[t]); k++) {
            fl_dd entry = fl_factor_entry(solution, w->kept[t], k);
            if (w->levels)
                fl_dd_set(w->factors, t * w->factor_stride + k, entry);
            else
                fl_dd_set(w->factors, k * w->factor_stride + t,
                          fl_dd_multiply(entry, fl_dd_of(-sqrt(w->weight_unit))));
        }
    return FITLINE_OK;
}

fitline_status fl_load_whitened(fl_arena *arena, fitline_data *data, fl_whitening *w, fl_matrix *rows,
                                fitline_error *error) {
    const fl_solution *solution = w->solution;
    size_t columns = solution->column_count;
    w->kept = FL_NEW(arena, size_t, columns);
    w->level_of_column = FL_NEW(arena, uint32_t, columns + 1);
    FL_TRY(fl_arena_status(arena, error));
    list_columns(w);
    FL_TRY(take_factors(arena, w, error));
    fl_loading loading = {.reading = &w->source->design_reading,
                          .rows = (size_t)solution->rows,
                          .columns = w->terms + 1 + (w->levels ? FL_LEVEL_ARRAYS : 0),
                          .scratch_columns = 2 * ((w->levels ? 0 : columns) + FL_ELIMINATION_ROWS),
                          .fill = fill_tile,
                          .context = w};
    FL_TRY(fl_reload_rows(arena, data, &w->engine->run, &loading, error));
    *rows = loading.matrix;
    fl_matrix_set_levels(rows, w->levels);
    return FITLINE_OK;
}
