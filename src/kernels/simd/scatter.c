/* Adds each row's products to the record of its cell, so that dummy columns are never built. */
#include "kernels/simd/vector.h"

FL_INLINE fl_dd value_at(const fl_columns *columns, size_t column, size_t row) {
    return (fl_dd){columns->hi[column][row], columns->lo ? columns->lo[column][row] : 0};
}

static void add_to_narrow_records(const fl_scattered_products *p) {
    for (size_t left = 0; left < p->left.count; left++)
        for (size_t row = 0; row < p->rows; row++) {
            size_t at = p->records[row] * p->left.count + left;
            fl_dd a = value_at(&p->left, left, row), b = value_at(&p->right, 0, row);
            fl_dd_set(p->sums, at, fl_dd_add_product(fl_dd_get(p->sums, at), a, b));
        }
}

FL_INLINE void add_to_wide_records(const fl_scattered_products *products, bool has_lows) {
    const fl_scattered_products p = *products;
    for (size_t right = 0; right < p.right.count; right += LANES)
        for (size_t from = 0; from < p.rows; from += LANES) {
            reals hi[LANES];
            reals lo[LANES];
            load_transposed(p.right.hi + right, p.right.count - right, from, hi);
            if (has_lows)
                load_transposed(p.right.lo + right, p.right.count - right, from, lo);
            for (size_t left = 0; left < p.left.count; left++)
                for (size_t r = 0; r < fl_min(LANES, p.rows - from); r++) {
                    reals a = splat(p.left.hi[left][from + r]);
                    pairs product = {a * hi[r], fused(a, hi[r], -(a * hi[r]))};
                    if (has_lows)
                        product =
                            pair_product((pairs){a, splat(p.left.lo[left][from + r])}, (pairs){hi[r], lo[r]});
                    size_t at = (p.records[from + r] * p.left.count + left) * p.stride + right;
                    pairs old = {load(p.sums.hi + at), load(p.sums.lo + at)};
                    store_pairs(p.sums, at, pair_sum(old, product));
                }
        }
}

static void add_to_rounded_records(const fl_scattered_products *products) {
    const fl_scattered_products p = *products;
    for (size_t right = 0; right < p.right.count; right += LANES)
        for (size_t from = 0; from < p.rows; from += LANES) {
            reals rows[LANES];
            load_transposed(p.right.hi + right, p.right.count - right, from, rows);
            for (size_t r = 0; r < fl_min(LANES, p.rows - from); r++) {
                double *sums = p.sums.hi + p.records[from + r] * p.left.count * p.stride + right;
                reals row = rows[r];
                for (size_t left = 0; left < p.left.count; left++, sums += p.stride)
                    store(sums, multiply_add(splat(p.left.hi[left][from + r]), row, load(sums)));
            }
        }
}

void FL_KERNEL(add_scattered_products)(const fl_scattered_products *products) {
    if (products->stride == 1)
        add_to_narrow_records(products);
    else if (!products->sums.lo)
        add_to_rounded_records(products);
    else if (products->left.lo)
        add_to_wide_records(products, true);
    else
        add_to_wide_records(products, false);
}
