/* Subtracts combinations of rows from rows: the inner step of the factorisation. */
#include "kernels/simd/vector.h"

enum { PLAIN_VECTORS = REGISTERS == 32 ? 4 : 2 };

/* sum + a b, not renormalised. It is Knuth's two-sum, in which one fused operation finds both what the sum
 * and what the product lost of a b. */
FL_INLINE pairs add_product(pairs sum, pairs a, pairs b) {
    reals hi = sum.hi + a.hi * b.hi, from_product = hi - sum.hi;
    reals lost = multiply_add(a.hi, b.lo, multiply_add(a.lo, b.hi, fused(a.hi, b.hi, -from_product)));
    return (pairs){hi, sum.lo + (lost + (sum.hi - (hi - from_product)))};
}

FL_INLINE void eliminate_exactly(const fl_elimination *e, size_t height, size_t column) {
    pairs sums[FL_ELIMINATION_ROWS];
    UNROLLED
    for (size_t t = 0; t < height; t++)
        sums[t] = load_pairs(e->targets, t * e->stride + column);
    for (size_t k = 0; k < e->source_count; k++) {
        size_t at = k * e->stride + column;
        pairs source = {-load(e->sources.hi + at), -load(e->sources.lo + at)};
        UNROLLED
        for (size_t t = 0; t < height; t++) {
            fl_dd factor = fl_dd_get(e->factors, k * e->factor_stride + t);
            sums[t] = add_product(sums[t], (pairs){splat(factor.hi), splat(factor.lo)}, source);
        }
    }
    UNROLLED
    for (size_t t = 0; t < height; t++)
        store_pairs(e->targets, t * e->stride + column, sums[t]);
}

FL_INLINE void eliminate_plainly(const fl_elimination *e, size_t height, size_t column, size_t vectors) {
    reals sums[FL_ELIMINATION_ROWS][PLAIN_VECTORS] = {{{0}}};
    for (size_t k = 0; k < e->source_count; k++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            reals source = load(e->sources.hi + k * e->stride + column + v * LANES);
            UNROLLED
            for (size_t t = 0; t < height; t++)
                sums[t][v] = multiply_add(splat(e->factors.hi[k * e->factor_stride + t]), source, sums[t][v]);
        }
    }
    UNROLLED
    for (size_t t = 0; t < height; t++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            double *target = e->targets.hi + t * e->stride + column + v * LANES;
            store(target, load(target) - sums[t][v]);
        }
    }
}

FL_INLINE void eliminate_rows(const fl_elimination *e, size_t height) {
    const size_t wide = (size_t)PLAIN_VECTORS * LANES;
    size_t column = 0;
    if (e->is_exact)
        for (; column < e->width; column += LANES)
            eliminate_exactly(e, height, column);
    for (; column + wide <= e->width; column += wide)
        eliminate_plainly(e, height, column, PLAIN_VECTORS);
    for (; column < e->width; column += LANES)
        eliminate_plainly(e, height, column, 1);
}

void FL_KERNEL(eliminate)(const fl_elimination *elimination) {
    const fl_elimination e = *elimination;
    if (e.target_count == 1)
        eliminate_rows(&e, 1);
    else
        eliminate_rows(&e, FL_ELIMINATION_ROWS);
}
