/* Products and solves with sparse matrices, for a panel of vectors. */
#include "kernels/simd/vector.h"
#include "kernels/sparse_kernels.h"

enum { VECTORS = FL_PANEL / LANES, FETCHED_ROWS = 12 };

/* Gives the compiler the commonest counts of ones as constants. */
#define FOR_ITS_SHAPE(function, d, ...)                                                                      \
    ((d).per_row == 1   ? function(d, 1, __VA_ARGS__)                                                        \
     : (d).per_row == 2 ? function(d, 2, __VA_ARGS__)                                                        \
                        : function(d, (d).per_row, __VA_ARGS__))

FL_INLINE double weight_of(fl_grouped_dummies d, size_t row) {
    return d.weights.hi ? d.weights.hi[row] : d.common_weight;
}

FL_INLINE reals row_times(const uint32_t *columns, size_t per_row, const double *v) {
    reals sum = load(v + (size_t)columns[0] * FL_PANEL);
    for (size_t k = 1; k < per_row; k++)
        sum += load(v + (size_t)columns[k] * FL_PANEL);
    return sum;
}

FL_INLINE void add_within(fl_grouped_dummies d, size_t per_row, const double *v, double *out) {
    for (size_t group = 0; group < d.group_count; group++) {
        size_t first = d.starts[group], end = d.starts[group + 1];
        reals means[VECTORS] = {{0}};
        double total = 0;
        for (size_t row = first; row < end; row++) {
            double weight = weight_of(d, row);
            total += weight;
            for (size_t k = 0; k < per_row; k++)
                __builtin_prefetch(out + (size_t)d.columns[row * per_row + k] * FL_PANEL, 1);
            UNROLLED
            for (size_t i = 0; i < VECTORS; i++)
                means[i] = multiply_add(
                    splat(weight), row_times(d.columns + row * per_row, per_row, v + i * LANES), means[i]);
        }
        if (!(total > 0))
            continue;
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++)
            means[i] *= 1 / total;
        for (size_t row = first; row < end; row++) {
            const uint32_t *columns = d.columns + row * per_row;
            UNROLLED
            for (size_t i = 0; i < VECTORS; i++) {
                reals within = weight_of(d, row) * (row_times(columns, per_row, v + i * LANES) - means[i]);
                for (size_t k = 0; k < per_row; k++) {
                    double *sum = out + (size_t)columns[k] * FL_PANEL + i * LANES;
                    store(sum, load(sum) + within);
                }
            }
        }
    }
}

static void add_within_product(const fl_grouped_dummies *dummies, const double *v, double *out) {
    FOR_ITS_SHAPE(add_within, *dummies, v, out);
}

FL_INLINE pairs entry_of(fl_exact_panel panel, size_t index, size_t lane) {
    size_t at = index * panel.stride + lane;
    return (pairs){load(panel.values.hi + at), load(panel.values.lo + at)};
}

FL_INLINE pairs exact_row_times(const uint32_t *columns, size_t per_row, fl_exact_panel v, size_t lane) {
    pairs sum = entry_of(v, columns[0], lane);
    for (size_t k = 1; k < per_row; k++)
        sum = pair_sum(sum, entry_of(v, columns[k], lane));
    return sum;
}

FL_INLINE pairs exact_weight_of(fl_grouped_dummies d, size_t row) {
    return (pairs){splat(weight_of(d, row)), splat(d.weights.lo ? d.weights.lo[row] : 0)};
}

FL_INLINE pairs quotient(pairs a, pairs b) {
    a = exact_sum(a.hi, a.lo);
    b = exact_sum(b.hi, b.lo);
    reals inverse = 1 / b.hi, first = a.hi * inverse;
    reals rest = (fused(-first, b.hi, a.hi) + a.lo) - first * b.lo;
    return exact_sum(first, rest * inverse);
}

typedef struct {
    fl_exact_panel v, sums, intercepts, out;
} intercept_panels;

/* In double-double, the panels of a few thousand columns outgrow the cache. */
FL_INLINE void fetch_ahead(fl_grouped_dummies d, size_t per_row, fl_exact_panel panel, size_t row) {
    if (row + FETCHED_ROWS >= d.starts[d.group_count])
        return;
    for (size_t k = 0; k < per_row; k++) {
        size_t at = d.columns[(row + FETCHED_ROWS) * per_row + k] * panel.stride;
        __builtin_prefetch(panel.values.hi + at);
        __builtin_prefetch(panel.values.lo + at);
    }
}

FL_INLINE pairs weight_of_group(fl_grouped_dummies d, size_t group) {
    size_t first = d.starts[group], end = d.starts[group + 1];
    if (!d.weights.hi)
        return pair_product(exact_weight_of(d, first), (pairs){splat((double)(end - first)), {0}});
    pairs total = {{0}, {0}};
    for (size_t row = first; row < end; row++)
        total = pair_sum(total, exact_weight_of(d, row));
    return total;
}

FL_INLINE pairs weighted_sum(fl_grouped_dummies d, size_t per_row, fl_exact_panel v, size_t group,
                             size_t lane) {
    pairs sum = {{0}, {0}};
    for (size_t row = d.starts[group]; row < d.starts[group + 1]; row++) {
        fetch_ahead(d, per_row, v, row);
        pairs value = exact_row_times(d.columns + row * per_row, per_row, v, lane);
        sum = pair_sum(sum, d.weights.hi ? pair_product(exact_weight_of(d, row), value) : value);
    }
    return d.weights.hi ? sum : pair_product(exact_weight_of(d, 0), sum);
}

/* If `v` has a stride of 0, Dv is the same in every row, and is found once. */
FL_INLINE void fit_intercept(fl_grouped_dummies d, size_t per_row, intercept_panels p, size_t group,
                             size_t lane, bool is_uniform) {
    size_t first = d.starts[group], end = d.starts[group + 1];
    pairs total = weight_of_group(d, group);
    if (!(total.hi[0] > 0))
        return;
    pairs common = exact_row_times(d.columns + first * per_row, per_row, p.v, lane);
    pairs fitted = is_uniform ? pair_product(total, common) : weighted_sum(d, per_row, p.v, group, lane);
    pairs intercept =
        quotient(pair_sum(entry_of(p.sums, group, lane), (pairs){-fitted.hi, -fitted.lo}), total);
    store_pairs(p.intercepts.values, group * p.intercepts.stride + lane, intercept);
    common = pair_sum(intercept, common);
    for (size_t row = first; row < end; row++) {
        const uint32_t *columns = d.columns + row * per_row;
        fetch_ahead(d, per_row, p.out, row);
        pairs value = is_uniform ? common : pair_sum(intercept, exact_row_times(columns, per_row, p.v, lane));
        value = pair_product(exact_weight_of(d, row), value);
        for (size_t k = 0; k < per_row; k++)
            store_pairs(p.out.values, columns[k] * p.out.stride + lane,
                        pair_sum(entry_of(p.out, columns[k], lane), value));
    }
}

FL_INLINE void fit_intercepts(fl_grouped_dummies d, size_t per_row, intercept_panels panels) {
    for (size_t group = 0; group < d.group_count; group++)
        for (size_t lane = 0; lane < FL_PANEL; lane += LANES)
            if (panels.v.stride == 0)
                fit_intercept(d, per_row, panels, group, lane, true);
            else
                fit_intercept(d, per_row, panels, group, lane, false);
}

static void fit_group_intercepts(const fl_grouped_dummies *dummies, fl_exact_panel v, fl_exact_panel sums,
                                 fl_exact_panel intercepts, fl_exact_panel out) {
    FOR_ITS_SHAPE(fit_intercepts, *dummies, ((intercept_panels){v, sums, intercepts, out}));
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

const fl_sparse_kernels FL_KERNEL(sparse_kernels) = {
    .add_within_product = add_within_product, .fit_group_intercepts = fit_group_intercepts, .solve = solve};
