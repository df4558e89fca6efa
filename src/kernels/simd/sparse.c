/* Products and solves with sparse matrices, for a panel of vectors. */
#include "kernels/simd/vector.h"
#include "kernels/sparse_kernels.h"

enum { VECTORS = FL_PANEL / LANES, EXACT_STRIDE = 2 * FL_PANEL, FETCHED_ROWS = 24 };

/* Gives the compiler the commonest counts of ones as constants, and whether there are weights. */
#define FOR_ITS_ONES(function, d, ...)                                                                       \
    ((d).per_row == 1   ? function(d, 1, __VA_ARGS__)                                                        \
     : (d).per_row == 2 ? function(d, 2, __VA_ARGS__)                                                        \
                        : function(d, (d).per_row, __VA_ARGS__))
#define FOR_ITS_SHAPE(function, d, panels)                                                                   \
    ((d).weights.hi ? FOR_ITS_ONES(function, d, true, panels) : FOR_ITS_ONES(function, d, false, panels))

FL_INLINE pairs entry_of(fl_exact_panel panel, size_t index, size_t lane) {
    size_t at = index * panel.stride + lane;
    return (pairs){load(panel.values.hi + at), load(panel.values.lo + at)};
}

/* The low word of a sum is far below its operands, so Dekker's shorter sum renormalises it. */
FL_INLINE void add_to_entry(fl_exact_panel panel, size_t index, size_t lane, pairs value) {
    pairs sum = pair_sum(entry_of(panel, index, lane), value);
    reals hi = sum.hi + sum.lo;
    store(panel.values.hi + index * panel.stride + lane, hi);
    store(panel.values.lo + index * panel.stride + lane, sum.lo - (hi - sum.hi));
}

FL_INLINE void fetch_entry(fl_exact_panel panel, size_t index, size_t lane) {
    __builtin_prefetch(panel.values.hi + index * panel.stride + lane);
    __builtin_prefetch(panel.values.lo + index * panel.stride + lane);
}

/* For the LANES columns from `lane` on. */
FL_INLINE void add_columns_to_levels(fl_level_rows r, size_t factors, size_t lane, bool has_lows) {
    for (size_t from = 0; from < r.count; from += LANES) {
        reals hi[LANES];
        reals lo[LANES];
        load_transposed(r.columns.hi + lane, r.columns.count - lane, from, hi);
        if (has_lows)
            load_transposed(r.columns.lo + lane, r.columns.count - lane, from, lo);
#pragma GCC unroll 1
        for (size_t row = from; row < fl_min(from + LANES, r.count); row++) {
            reals weight = splat(r.weights[row]);
            reals product = weight * hi[row - from];
            pairs value = {product, fused(weight, hi[row - from], -product)};
            if (has_lows)
                value.lo = multiply_add(weight, lo[row - from], value.lo);
            size_t ahead = fl_min(row + FETCHED_ROWS, r.count - 1);
            for (size_t f = 0; f < factors; f++) {
                fetch_entry(r.sums, r.levels[f * r.level_stride + ahead], lane);
                add_to_entry(r.sums, r.levels[f * r.level_stride + row], lane, value);
            }
        }
    }
}

static void add_to_levels(const fl_level_rows *rows) {
    for (size_t lane = 0; lane < rows->columns.count; lane += LANES)
        if (rows->columns.lo)
            add_columns_to_levels(*rows, rows->factor_count, lane, true);
        else if (rows->factor_count == 1)
            add_columns_to_levels(*rows, 1, lane, false);
        else if (rows->factor_count == 2)
            add_columns_to_levels(*rows, 2, lane, false);
        else if (rows->factor_count == 3)
            add_columns_to_levels(*rows, 3, lane, false);
        else
            add_columns_to_levels(*rows, rows->factor_count, lane, false);
}

FL_INLINE const uint32_t *columns_ahead(fl_grouped_dummies d, size_t per_row, size_t row, size_t row_count) {
    return d.columns + fl_min(row + FETCHED_ROWS, row_count - 1) * per_row;
}

FL_INLINE reals row_times(const uint32_t *columns, size_t per_row, const double *v) {
    reals sum = load(v + (size_t)columns[0] * FL_PANEL);
    for (size_t k = 1; k < per_row; k++)
        sum += load(v + (size_t)columns[k] * FL_PANEL);
    return sum;
}

/* Sets the weighted sum of Dv over a group, and returns its weight. */
FL_INLINE double sum_group(fl_grouped_dummies d, size_t per_row, bool has_weights, fl_group_intercepts p,
                           size_t group, reals sums[VECTORS]) {
    size_t first = d.starts[group], end = d.starts[group + 1];
    double total = has_weights ? 0 : d.common_weight * (double)(end - first);
    for (size_t row = first; row < end; row++) {
        double weight = has_weights ? d.weights.hi[row] : d.common_weight;
        total += has_weights ? weight : 0;
        for (size_t k = 0; k < per_row; k++) {
            size_t ahead = columns_ahead(d, per_row, row, d.starts[d.group_count])[k];
            __builtin_prefetch(p.v + ahead * FL_PANEL);
            __builtin_prefetch(p.out + ahead * FL_PANEL);
        }
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++)
            sums[i] = multiply_add(splat(weight),
                                   row_times(d.columns + row * per_row, per_row, p.v + i * LANES), sums[i]);
    }
    return total;
}

FL_INLINE void fit_groups(fl_grouped_dummies d, size_t per_row, bool has_weights, fl_group_intercepts p) {
    for (size_t group = 0; group < d.group_count; group++) {
        reals intercepts[VECTORS] = {{0}};
        double total = sum_group(d, per_row, has_weights, p, group, intercepts);
        if (!(total > 0))
            continue;
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++) {
            reals sum =
                p.sums.values.hi ? load(p.sums.values.hi + group * p.sums.stride + i * LANES) : (reals){0};
            intercepts[i] = (sum - intercepts[i]) * (1 / total);
            if (p.sums.values.hi)
                store_pairs(p.intercepts.values, group * p.intercepts.stride + i * LANES,
                            (pairs){intercepts[i], {0}});
        }
        for (size_t row = d.starts[group], end = d.starts[group + 1]; row < end; row++) {
            const uint32_t *columns = d.columns + row * per_row;
            double weight = has_weights ? d.weights.hi[row] : d.common_weight;
            UNROLLED
            for (size_t i = 0; i < VECTORS; i++) {
                reals fitted = row_times(columns, per_row, p.v + i * LANES) + intercepts[i];
                for (size_t k = 0; k < per_row; k++) {
                    double *sum = p.out + (size_t)columns[k] * FL_PANEL + i * LANES;
                    store(sum, multiply_add(splat(weight), fitted, load(sum)));
                }
            }
        }
    }
}

static void fit_intercepts(const fl_grouped_dummies *dummies, const fl_group_intercepts *panels) {
    FOR_ITS_SHAPE(fit_groups, *dummies, *panels);
}

FL_INLINE fl_exact_panel as_exact_panel(const double *panel) {
    return (fl_exact_panel){{(double *)panel, (double *)panel + FL_PANEL}, EXACT_STRIDE};
}

FL_INLINE pairs exact_row_times(const uint32_t *columns, size_t per_row, const double *v, size_t lane) {
    pairs sum = entry_of(as_exact_panel(v), columns[0], lane);
    for (size_t k = 1; k < per_row; k++)
        sum = pair_sum(sum, entry_of(as_exact_panel(v), columns[k], lane));
    return sum;
}

FL_INLINE pairs exact_weight_of(fl_grouped_dummies d, size_t row) {
    return (pairs){splat(d.weights.hi[row]), splat(d.weights.lo ? d.weights.lo[row] : 0)};
}

/* A common weight is a power of two. */
FL_INLINE pairs weigh(fl_grouped_dummies d, bool has_weights, size_t row, pairs value) {
    return has_weights ? pair_product(exact_weight_of(d, row), value)
                       : (pairs){value.hi * d.common_weight, value.lo * d.common_weight};
}

FL_INLINE pairs quotient(pairs a, pairs b) {
    a = exact_sum(a.hi, a.lo);
    b = exact_sum(b.hi, b.lo);
    reals inverse = 1 / b.hi, first = a.hi * inverse;
    reals rest = (fused(-first, b.hi, a.hi) + a.lo) - first * b.lo;
    return exact_sum(first, rest * inverse);
}

FL_INLINE void fit_group_exactly(fl_grouped_dummies d, size_t per_row, bool has_weights,
                                 fl_group_intercepts p, size_t group, size_t lane) {
    size_t first = d.starts[group], end = d.starts[group + 1], row_count = d.starts[d.group_count];
    pairs total = {splat(has_weights ? 0 : d.common_weight * (double)(end - first)), {0}},
          fitted = {{0}, {0}};
    for (size_t row = first; row < end; row++) {
        for (size_t k = 0; k < per_row; k++)
            fetch_entry(as_exact_panel(p.v), columns_ahead(d, per_row, row, row_count)[k], lane);
        pairs value = exact_row_times(d.columns + row * per_row, per_row, p.v, lane);
        fitted = pair_sum(fitted, weigh(d, has_weights, row, value));
        total = has_weights ? pair_sum(total, exact_weight_of(d, row)) : total;
    }
    if (!(total.hi[0] > 0))
        return;
    pairs intercept =
        quotient(pair_sum(entry_of(p.sums, group, lane), (pairs){-fitted.hi, -fitted.lo}), total);
    store_pairs(p.intercepts.values, group * p.intercepts.stride + lane, intercept);
    for (size_t row = first; row < end; row++) {
        const uint32_t *columns = d.columns + row * per_row;
        pairs value =
            weigh(d, has_weights, row, pair_sum(intercept, exact_row_times(columns, per_row, p.v, lane)));
        for (size_t k = 0; k < per_row; k++) {
            fetch_entry(as_exact_panel(p.out), columns_ahead(d, per_row, row, row_count)[k], lane);
            add_to_entry(as_exact_panel(p.out), columns[k], lane, value);
        }
    }
}

FL_INLINE void fit_groups_exactly(fl_grouped_dummies d, size_t per_row, bool has_weights,
                                  fl_group_intercepts p) {
    for (size_t group = 0; group < d.group_count; group++)
        for (size_t lane = 0; lane < FL_PANEL; lane += LANES)
            fit_group_exactly(d, per_row, has_weights, p, group, lane);
}

static void fit_intercepts_exactly(const fl_grouped_dummies *dummies, const fl_group_intercepts *panels) {
    FOR_ITS_SHAPE(fit_groups_exactly, *dummies, *panels);
}

static void solve(const fl_sparse_factor *factor, double *panel) {
    const fl_sparse_factor f = *factor;
    for (size_t j = 0; j < f.size; j++) {
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++) {
            double *own = panel + (size_t)f.pivots[j] * FL_PANEL + i * LANES;
            reals value = load(own);
            for (size_t at = f.starts[j]; at < f.starts[j + 1]; at++) {
                double *later = panel + (size_t)f.rows[at] * FL_PANEL + i * LANES;
                store(later, multiply_add(splat(f.shares[at]), value, load(later)));
            }
            store(own, value * f.inverse_diagonal[j]);
        }
    }
    for (size_t j = f.size; j-- > 0;) {
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++) {
            double *own = panel + (size_t)f.pivots[j] * FL_PANEL + i * LANES;
            reals value = load(own);
            for (size_t at = f.starts[j]; at < f.starts[j + 1]; at++)
                value = multiply_add(splat(f.shares[at]),
                                     load(panel + (size_t)f.rows[at] * FL_PANEL + i * LANES), value);
            store(own, value);
        }
    }
}

const fl_sparse_kernels FL_KERNEL(sparse_kernels) = {.add_to_levels = add_to_levels,
                                                     .fit_intercepts = fit_intercepts,
                                                     .fit_intercepts_exactly = fit_intercepts_exactly,
                                                     .solve = solve};
