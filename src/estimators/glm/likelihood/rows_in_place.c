/* Sums over rows that are read where they lie. Memory is the limit, so every kernel prefetches a share of the
 * next block; the products of the information take so long that they prefetch it all. */
#include "estimators/glm/likelihood/block.h"

static size_t row_bytes(const fl_glm_block *b) {
    return b->rows.matrix.stride * (b->rows.matrix.are_floats ? sizeof(float) : sizeof(double));
}

/* So many bytes for each row into the next block. That may lie past the array, and is never read. */
static const char *ahead_by(const fl_glm_block *b, size_t bytes) {
    size_t offset = (fl_max(b->pass->block_step, 1) * row_bytes(b) + bytes) * b->rows.count;
    return (const char *)((uintptr_t)b->rows.matrix.cells + offset); /* NOLINT(performance-no-int-to-ptr) */
}

static size_t family_share(const fl_glm_block *b) {
    return row_bytes(b) >= 2 * (size_t)FL_AHEAD_BYTES ? FL_AHEAD_BYTES : 0;
}

/* That of the predictors, and that of the gradient. */
static size_t map_share(const fl_glm_block *b) {
    return b->adds_information ? 0 : (row_bytes(b) - family_share(b)) / 2;
}

const char *fl_family_prefetch(const fl_glm_block *b) {
    return b->rows.matrix.cells && !b->adds_information && family_share(b) ? ahead_by(b, map_share(b)) : NULL;
}

static fl_row_map row_map(const fl_glm_block *b, double *coefficients, double *values, size_t prefetched) {
    size_t first = b->likelihood->source->has_intercept;
    fl_row_map map = b->rows.matrix;
    map.centres = b->likelihood->centres + first;
    map.coefficients = coefficients + first;
    map.values = values;
    map.ahead = ahead_by(b, prefetched);
    map.ahead_bytes = map_share(b);
    return map;
}

/* The response and the weights, which the table reads as columns. */
static void prefetch_outcomes(const fl_prefetch *next) {
    for (size_t run = 0; run < next->count; run++)
        for (size_t at = 0; at < next->bytes; at += FL_AHEAD_BYTES)
            __builtin_prefetch(next->starts[run] + at, 0, 2);
}

void fl_predict_in_place(const fl_glm_block *b, double *coefficients, double *out) {
    prefetch_outcomes(b->prefetch);
    fl_row_map map = row_map(b, coefficients, out, 0);
    fl_fill(out, b->likelihood->source->has_intercept ? coefficients[0] : 0, b->padded);
    b->kernels->family->add_row_predictors(&map);
}

void fl_add_gradient_in_place(const fl_glm_block *b, double *scores, double *sums) {
    fl_row_map map = row_map(b, sums, scores, map_share(b) + family_share(b));
    b->kernels->family->add_row_gradients(&map);
    if (b->likelihood->source->has_intercept)
        sums[0] += fl_block_total(b, NULL, scores);
}

void fl_add_information_in_place(const fl_glm_block *b, const double *weights, fl_glm_sums *sums) {
    size_t first = b->likelihood->source->has_intercept;
    double *roots = fl_find_root_weights(b, weights), *peaks = sums->peaks + FL_GLM_PEAKS;
    if (first) {
        fl_copy(b->weighted.hi, roots, b->padded);
        peaks[0] = 1;
    }
    fl_row_map map = row_map(b, peaks, roots, 0);
    b->kernels->family->weigh_rows(&map, fl_block_column(b, b->weighted.hi, first), b->stride, peaks + first);
    fl_prefetch next = {.starts = b->prefetch_starts,
                        .count = fl_min(row_bytes(b) / sizeof(double), map.width),
                        .bytes = b->rows.count * sizeof(double)};
    for (size_t run = 0; run < next.count; run++)
        b->prefetch_starts[run] = ahead_by(b, run * sizeof(double));
    fl_add_weighted_products(b, &next, sums->information);
}
