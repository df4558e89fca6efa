/* Sums over the entries of a design. Dense entries go through the matrix kernels. A factor's entry goes to
 * the record of its column, so that no dummy is ever built. */
#include "estimators/glm/likelihood/block.h"
#include "linalg/column_products.h"

double fl_block_total(const fl_glm_block *b, const double *weights, const double *values) {
    size_t count = b->rows.count;
    if (weights && values)
        return b->kernels->dense->dot(weights, values, count);
    return weights || values ? b->kernels->sum_present(weights ? weights : values, count) : (double)count;
}

fl_information_layout fl_information_layout_create(fl_arena *arena, const fl_glm_source *source) {
    fl_information_layout l = {.dense_columns = FL_NEW(arena, uint32_t, source->span_count),
                               .dense_entries = FL_NEW(arena, size_t, source->span_count),
                               .sparse_entries = FL_NEW(arena, size_t, source->span_count)};
    for (size_t e = 0; e < source->span_count && !arena->failed; e++) {
        if (!source->spans[e].is_dense) {
            l.sparse_entries[l.sparse_count++] = e;
            continue;
        }
        l.dense_columns[l.dense_count] = (uint32_t)source->spans[e].first;
        l.dense_entries[l.dense_count++] = e;
    }
    l.dense_stride = fl_round_up(l.dense_count + FL_SUM_MARGIN, FL_MAX_LANES);
    l.record_stride = fl_round_up(l.dense_count + 1, FL_MAX_LANES);
    l.starts = FL_NEW(arena, size_t, l.sparse_count * l.sparse_count);
    l.size = l.dense_count * l.dense_stride;
    /* Each sparse entry has one record more, for the rows where a baseline makes it zero. */
    for (size_t s = 0; s < l.sparse_count && !arena->failed; s++)
        for (size_t t = s; t < l.sparse_count; t++) {
            size_t each = t == s ? l.record_stride : fl_sparse_span(source, &l, t)->width + 1;
            l.starts[s * l.sparse_count + t] = l.size;
            l.size += fl_round_up((fl_sparse_span(source, &l, s)->width + 1) * each, FL_MAX_LANES);
        }
    return l;
}

static fl_dd_array working_values(const fl_glm_block *b, size_t entry) {
    const fl_likelihood *l = b->likelihood;
    size_t column = l->source->spans[entry].first;
    fl_dd_array given = b->rows.entries[entry].values, own = fl_dd_from(b->working, entry * b->stride);
    double centre = l->centres[column], scale = l->scales[column];
    if (!l->is_exact)
        given.lo = own.lo = NULL;
    if (centre == 0 && scale == 1)
        return given;
    b->kernels->shift(given.hi, b->rows.count, scale, centre * scale, own.hi, own.lo);
    if (given.lo)
        b->kernels->add_multiple(fl_dd_of(scale), (fl_dd_array){given.lo, NULL}, b->padded, own);
    return own;
}

static fl_dd_array multiply(const fl_glm_block *b, fl_dd_array left, fl_dd_array right, fl_dd_array out) {
    if (b->likelihood->is_exact) {
        b->kernels->multiply(left, right, b->padded, out);
        return out;
    }
    b->kernels->dense->multiply(left.hi, right.hi, b->padded, out.hi);
    return (fl_dd_array){out.hi, NULL};
}

void fl_block_prepare(fl_glm_block *b) {
    const fl_information_layout *layout = &b->likelihood->layout;
    b->padded = fl_round_up(b->rows.count, FL_MAX_LANES);
    if (b->rows.matrix.cells)
        return;
    for (size_t e = 0; e < b->likelihood->source->span_count; e++) {
        b->entries[e] = b->rows.entries[e];
        fl_dd_array values = working_values(b, e);
        b->entries[e].values = b->pass->kind == FL_SQUARES
                                   ? multiply(b, values, values, fl_dd_from(b->working, e * b->stride))
                                   : values;
    }
    for (size_t j = 0; j < layout->dense_count; j++) {
        fl_dd_array values = b->entries[layout->dense_entries[j]].values;
        b->dense_hi[j] = values.hi;
        b->dense_lo[j] = values.lo ? values.lo : b->zeros;
    }
}

static fl_linear_map dense_map(const fl_glm_block *b, double *coefficients, size_t count, double *values) {
    const fl_likelihood *l = b->likelihood;
    return (fl_linear_map){.columns = b->dense_hi,
                           .places = l->layout.dense_columns,
                           .width = l->layout.dense_count,
                           .rows = b->padded,
                           .outputs = count,
                           .coefficients = coefficients,
                           .stride = l->stride,
                           .values = values,
                           .value_stride = b->stride,
                           .prefetch = b->prefetch};
}

void fl_block_predict(const fl_glm_block *b, fl_dd_array coefficients, size_t count, const double *start,
                      double *out) {
    const fl_likelihood *l = b->likelihood;
    const fl_information_layout *layout = &l->layout;
    fl_entry *sparse = b->entries + l->source->span_count;
    for (size_t s = 0; s < layout->sparse_count; s++)
        sparse[s] = b->entries[layout->sparse_entries[s]];
    for (size_t k = 0; k < count; k++)
        b->kernels->combine(
            &(fl_combination){.entries = l->is_exact ? b->entries : sparse,
                              .entry_count = l->is_exact ? l->source->span_count : layout->sparse_count,
                              .rows = b->rows.count,
                              .coefficients = fl_dd_from(coefficients, k * l->stride),
                              .start = start,
                              .is_exact = l->is_exact,
                              .out = {fl_block_column(b, out, k), b->product.lo}});
    fl_linear_map map = dense_map(b, coefficients.hi, count, out);
    if (!l->is_exact)
        b->kernels->family->add_predictors(&map);
}

/* Adds each row's left * right to its record, which is one sum. */
static void scatter(const fl_glm_block *b, fl_dd_array left, fl_dd_array right, const uint32_t *records,
                    fl_dd_array sums) {
    const double *words[] = {left.hi, left.lo ? left.lo : b->zeros, right.hi, right.lo ? right.lo : b->zeros};
    if (b->likelihood->is_exact) {
        b->kernels->add_scattered_products(&(fl_scattered_products){.left = {1, &words[0], .lo = &words[1]},
                                                                    .right = {1, &words[2], .lo = &words[3]},
                                                                    .rows = b->rows.count,
                                                                    .records = records,
                                                                    .sums = sums,
                                                                    .stride = 1});
        return;
    }
    for (size_t row = 0, count = b->rows.count; row < count; row++)
        sums.hi[records[row]] += left.hi[row] * right.hi[row];
}

static void add_products(const fl_glm_block *b, const fl_column_cursors *left, const fl_column_cursors *right,
                         fl_prefetch *prefetch, fl_dd_array sums) {
    fl_add_column_products(b->kernels,
                           &(fl_column_products){left, right, b->padded, b->likelihood->is_exact, sums,
                                                 b->likelihood->layout.dense_stride, prefetch});
}

static void add_exact_dot(const fl_glm_block *b, const double *scores, size_t dense, fl_dd_array sums) {
    const double *zeros = b->zeros;
    double hi[FL_SUM_MARGIN] = {0}, lo[FL_SUM_MARGIN] = {0};
    add_products(b, &(fl_column_cursors){1, &scores, &zeros, b->norms},
                 &(fl_column_cursors){1, &b->dense_hi[dense], &b->dense_lo[dense], b->norms + 1}, b->prefetch,
                 (fl_dd_array){hi, lo});
    size_t column = b->likelihood->layout.dense_columns[dense];
    fl_dd_set(sums, column, fl_dd_add(fl_dd_get(sums, column), (fl_dd){hi[0], lo[0]}));
}

void fl_block_add_gradient(const fl_glm_block *b, double *scores, size_t count, fl_dd_array sums) {
    const fl_likelihood *l = b->likelihood;
    fl_linear_map map = dense_map(b, sums.hi, count, scores);
    if (!l->is_exact)
        b->kernels->family->add_gradients(&map);
    for (size_t k = 0; k < count; k++, scores += b->stride, sums = fl_dd_from(sums, l->stride)) {
        for (size_t j = 0; j < l->layout.dense_count && l->is_exact; j++)
            add_exact_dot(b, scores, j, sums);
        for (size_t s = 0; s < l->layout.sparse_count; s++) {
            const fl_entry *entry = &b->entries[l->layout.sparse_entries[s]];
            scatter(b, (fl_dd_array){scores, NULL}, entry->values, entry->columns, sums);
        }
    }
}

static fl_dd_array weigh(const fl_glm_block *b, const double *weights, fl_dd_array values, fl_dd_array out) {
    return multiply(b, (fl_dd_array){(double *)weights, NULL}, values, out);
}

double *fl_find_root_weights(const fl_glm_block *b, const double *weights) {
    double *roots = b->product.hi;
    for (size_t row = 0, count = b->padded; row < count; row++)
        roots[row] = sqrt(weights[row]);
    return roots;
}

static fl_column_cursors list_weighted(const fl_glm_block *b) {
    return (fl_column_cursors){b->likelihood->layout.dense_count, b->weighted_hi, b->weighted_lo, b->norms};
}

void fl_add_weighted_products(const fl_glm_block *b, fl_prefetch *prefetch, fl_dd_array sums) {
    fl_column_cursors columns = list_weighted(b);
    add_products(b, &columns, &columns, prefetch, sums);
}

/* With the roots of the weights on both sides, the products read half as many columns. */
static void add_rounded_information(const fl_glm_block *b, const double *weights, fl_dd_array sums) {
    const double *roots = fl_find_root_weights(b, weights);
    for (size_t j = 0; j < b->likelihood->layout.dense_count; j++)
        b->kernels->dense->multiply(roots, b->dense_hi[j], b->padded, fl_block_column(b, b->weighted.hi, j));
    fl_add_weighted_products(b, b->prefetch, sums);
}

static void add_dense_information(const fl_glm_block *b, const double *weights, fl_dd_array sums) {
    const fl_information_layout *layout = &b->likelihood->layout;
    fl_column_cursors left = list_weighted(b),
                      right = {left.count, b->dense_hi, b->dense_lo, b->norms + left.count};
    for (size_t j = 0; j < left.count; j++)
        weigh(b, weights, b->entries[layout->dense_entries[j]].values,
              fl_dd_from(b->weighted, j * b->stride));
    add_products(b, &left, &right, b->prefetch, sums);
}

/* records = each row's place within the span, plus `multiple` times `base` if that is given. */
static void find_records(const fl_glm_block *b, size_t sparse, const uint32_t *base, uint32_t *records) {
    const fl_likelihood *l = b->likelihood;
    const fl_entry_span *span = fl_sparse_span(l->source, &l->layout, sparse);
    const uint32_t *columns = b->entries[l->layout.sparse_entries[sparse]].columns;
    uint32_t first = (uint32_t)span->first, width = (uint32_t)span->width;
    size_t count = b->rows.count;
    for (size_t row = 0; row < count; row++)
        records[row] = columns[row] - first < width ? columns[row] - first : width;
    for (size_t row = 0; base && row < count; row++)
        records[row] += base[row] * (width + 1);
}

static void add_sparse_information(const fl_glm_block *b, size_t s, const double *weights, fl_dd_array sums) {
    const fl_likelihood *l = b->likelihood;
    const fl_information_layout *layout = &l->layout;
    fl_dd_array values = b->entries[layout->sparse_entries[s]].values;
    fl_dd_array weighted = weigh(b, weights, values, b->product);
    const double *words[] = {weighted.hi, weighted.lo};
    b->dense_hi[layout->dense_count] = values.hi;
    b->dense_lo[layout->dense_count] = values.lo ? values.lo : b->zeros;
    find_records(b, s, NULL, b->records);
    fl_dd_array records = fl_dd_from(sums, fl_pair_start(layout, s, s));
    b->kernels->add_scattered_products(&(fl_scattered_products){
        .left = {1, &words[0], .lo = l->is_exact ? &words[1] : NULL},
        .right = {layout->dense_count + 1, b->dense_hi, .lo = l->is_exact ? b->dense_lo : NULL},
        .rows = b->rows.count,
        .records = b->records,
        .sums = {records.hi, l->is_exact ? records.lo : NULL},
        .stride = layout->record_stride});
    for (size_t t = s + 1; t < layout->sparse_count; t++) {
        find_records(b, t, b->records, b->records + b->stride);
        scatter(b, weighted, b->entries[layout->sparse_entries[t]].values, b->records + b->stride,
                fl_dd_from(sums, fl_pair_start(layout, s, t)));
    }
}

void fl_block_add_information(const fl_glm_block *b, const double *weights, fl_dd_array sums) {
    if (b->likelihood->is_exact || b->outputs > 1) /* between two classes, weights are negative */
        add_dense_information(b, weights, sums);
    else
        add_rounded_information(b, weights, sums);
    for (size_t s = 0; s < b->likelihood->layout.sparse_count; s++)
        add_sparse_information(b, s, weights, sums);
}
