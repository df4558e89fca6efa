/* Combinations of the columns of a sparse design, for passes that need a number for each row. */
#include "kernels/simd/vector.h"

/* The values that `count` indexes pick, and zeros. */
FL_INLINE reals pick(const double *values, const uint32_t *indexes, size_t count) {
    reals picked = {0};
    if (count < LANES) {
        for (size_t lane = 0; lane < count; lane++)
            picked[lane] = values[indexes[lane]];
        return picked;
    }
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        picked[lane] = values[indexes[lane]];
    return picked;
}

FL_INLINE pairs pick_pairs(fl_dd_array values, const uint32_t *indexes, size_t count, bool is_exact) {
    return (pairs){pick(values.hi, indexes, count), is_exact ? pick(values.lo, indexes, count) : (reals){0}};
}

FL_INLINE void add_product(fl_dd_array out, size_t at, pairs factor, fl_dd_array values, bool is_exact) {
    if (!is_exact) {
        store(out.hi + at, multiply_add(factor.hi, load(values.hi + at), load(out.hi + at)));
        return;
    }
    pairs sum = {load(out.hi + at), load(out.lo + at)};
    sum = pair_sum(sum, pair_product(factor, load_pairs(values, at)));
    store(out.hi + at, sum.hi);
    store(out.lo + at, sum.lo);
}

FL_INLINE void add_entry(const fl_combination *c, fl_entry entry, bool is_exact) {
    if (entry.columns) {
        for (size_t at = 0; at < c->rows; at += LANES)
            add_product(c->out, at, pick_pairs(c->coefficients, entry.columns + at, c->rows - at, is_exact),
                        entry.values, is_exact);
        return;
    }
    fl_dd factor = fl_dd_get(c->coefficients, entry.column);
    if (factor.hi == 0)
        return;
    for (size_t at = 0; at < c->rows; at += LANES)
        add_product(c->out, at, (pairs){splat(factor.hi), splat(factor.lo)}, entry.values, is_exact);
}

FL_INLINE void combine(const fl_combination *c, bool is_exact) {
    size_t padded = fl_round_up(c->rows, FL_MAX_LANES);
    if (c->start)
        memcpy(c->out.hi, c->start, c->rows * sizeof(double));
    else
        memset(c->out.hi, 0, padded * sizeof(double));
    if (is_exact)
        memset(c->out.lo, 0, padded * sizeof(double));
    for (size_t e = 0; e < c->entry_count; e++)
        add_entry(c, c->entries[e], is_exact);
    for (size_t at = 0; at < c->rows && (is_exact || c->centres.hi || c->scales); at += LANES) {
        pairs centre = {{0}, {0}};
        for (size_t f = 0; c->centres.hi && f < c->factor_count; f++) {
            pairs own = pick_pairs(c->centres, c->levels + f * c->level_stride + at, c->rows - at, is_exact);
            centre = is_exact ? pair_sum(centre, own) : (pairs){centre.hi + own.hi, centre.lo};
        }
        reals value = load(c->out.hi + at) - centre.hi;
        if (is_exact)
            value += load(c->out.lo + at) - centre.lo;
        store(c->out.hi + at, c->scales ? value * load(c->scales + at) : value);
    }
    memset(c->out.hi + c->rows, 0, (padded - c->rows) * sizeof(double));
}

void FL_KERNEL(combine)(const fl_combination *combination) {
    const fl_combination c = *combination;
    if (c.is_exact)
        combine(&c, true);
    else
        combine(&c, false);
}

void FL_KERNEL(scale_each)(const double *factors, size_t count, double *values) {
    for (size_t at = 0; at < count; at += LANES)
        store(values + at, load(values + at) * load(factors + at));
}

void FL_KERNEL(add_squares)(const double *values, size_t count, double *sums) {
    for (size_t at = 0; at < count; at += LANES)
        store(sums + at, multiply_add(load(values + at), load(values + at), load(sums + at)));
}
