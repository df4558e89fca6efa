#include "estimators/robust/whiten.h"

#include "formula/design_matrix.h"

/* Plain doubles serve where the parts of a coordinate are no larger than this times its typical size. */
static const double MOST_CANCELLATION = 200;

fl_dd fl_whitened_share(const fl_whitening *w, size_t term, size_t column) {
    return fl_dd_multiply(fl_dd_get(w->factors, column * w->factor_stride + term), fl_dd_of(-w->unit));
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
}

static fitline_status fill_tile(const void *context, const fl_tile *tile, fitline_error *error) {
    (void)error;
    const fl_whitening *w = context;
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
    const double *y = tile->rows->variables[w->solution->responses[w->response].variable];
    fl_dd_array fitted = fl_design_rows_times(tile->reader, w->solution->responses[w->response].coefficients);
    double *residuals = tile->cells + w->terms * stride, scale = 1 / w->unit;
    for (size_t row = 0; row < tile->rows->count; row++)
        residuals[row] = ((y[row] - fitted.hi[row]) - fitted.lo[row]) * scale;
    if (tile->rows->weights)
        weigh(w, tile, tile->scratch);
    return FITLINE_OK;
}

fitline_status fl_load_whitened(fl_arena *arena, fitline_data *data, fl_whitening *w, fl_matrix *rows,
                                fitline_error *error) {
    const fl_solution *solution = w->solution;
    size_t columns = solution->column_count;
    w->kept = FL_NEW(arena, size_t, columns);
    w->factor_stride = fl_round_up(columns, FL_ELIMINATION_ROWS);
    w->factors = fl_dd_array_create(arena, columns * w->factor_stride);
    FL_TRY(fl_arena_status(arena, error));
    w->terms = 0;
    /* The kernel subtracts, so the factors are negated. */
    for (size_t j = 0; j < columns; j++) {
        if (solution->is_dropped[j])
            continue;
        for (size_t k = 0; k <= j; k++)
            fl_dd_set(w->factors, k * w->factor_stride + w->terms,
                      fl_dd_multiply(fl_dd_get(solution->inverse_factor, j * solution->stride + k),
                                     fl_dd_of(-sqrt(w->weight_unit))));
        w->kept[w->terms++] = j;
    }
    fl_loading loading = {.reading = &w->source->design_reading,
                          .rows = (size_t)solution->rows,
                          .columns = w->terms + 1,
                          .scratch_columns = 2 * (columns + FL_ELIMINATION_ROWS),
                          .fill = fill_tile,
                          .context = w};
    FL_TRY(fl_reload_rows(arena, data, &w->engine->run, &loading, error));
    *rows = loading.matrix;
    return FITLINE_OK;
}
