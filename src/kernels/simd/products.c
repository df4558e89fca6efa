/* Dot products of every left column with every right column, a tile of them at a time.
 *
 * An exact sum takes four operations a product, not the ten of a general double-double sum. It starts
 * from a bias of 3 |a| |b|, three times a bound on every partial sum (Cauchy-Schwarz), so it stays within
 * a factor of two of itself. Then s' - s is exact (Sterbenz), and ab - (s' - s) is what s' = s + ab lost. */
#include "kernels/simd/vector.h"

enum {
    TILE_WIDTH = 4,
    EXACT_HEIGHT = REGISTERS == 32 ? 2 : 1,
    PLAIN_HEIGHT = REGISTERS == 32 ? 6 : 3,
    PANEL_WIDTH = 128, /* right columns that stay in the second-level cache together */
    SLICES = 2,        /* of memory that a tile prefetches, at most */
    LINE_BYTES = 64
};

typedef enum { PLAIN, EXACT, EXACT_WITH_LOWS } precision;

typedef struct {
    size_t left, right, height, width;
    bool is_diagonal; /* it starts on the diagonal, and skips the products below that */
} tile;

FL_INLINE size_t height_at(tile t, size_t j) {
    return t.is_diagonal ? fl_min(t.height, j + 1) : t.height;
}

FL_INLINE size_t area_of(tile t) {
    size_t area = 0;
    for (size_t j = 0; j < t.width; j++)
        area += height_at(t, j);
    return area;
}

/* Lines of memory for a tile to prefetch, one in each turn of its loop. */
typedef struct {
    const char *at;
    size_t step;
} prefetch_slice;

/* The tiles of a call share a slice for each run, in proportion to their work: prefetches that come faster
 * than memory can serve them are dropped. `credit` carries the fractions from tile to tile. */
FL_INLINE prefetch_slice take_prefetch(const fl_products *p, size_t *credit) {
    fl_prefetch *ahead = p->prefetch;
    size_t price = p->right.count * (p->right.count + 1) / 2;
    if (*credit < price || ahead->run >= ahead->count)
        return (prefetch_slice){.at = (const char *)p, .step = 0};
    *credit -= price;
    prefetch_slice slice = {.at = ahead->starts[ahead->run] + ahead->offset, .step = sizeof(reals)};
    ahead->offset += fl_round_up(p->rows * sizeof(double), LINE_BYTES);
    if (ahead->offset >= ahead->bytes) {
        ahead->run++;
        ahead->offset = 0;
    }
    return slice;
}

FL_INLINE void prefetch(prefetch_slice *slices) {
    UNROLLED
    for (size_t i = 0; i < SLICES; i++) {
        __builtin_prefetch(slices[i].at, 0, 2);
        slices[i].at += slices[i].step;
    }
}

/* Short of registers, GCC would load it again for each use, which is slow where it straddles cache lines. */
FL_INLINE reals load_once(const double *from) {
    reals value = load(from);
#if defined(__AVX2__)
    __asm__("" : "+v"(value));
#endif
    return value;
}

FL_INLINE quad load_quad(const double *from) {
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

FL_INLINE void add_quad_exactly(fl_dd_array sums, quad hi, quad lo) {
    quad old = load_quad(sums.hi);
    quad sum = old + hi;
    quad from_hi = sum - old;
    lo += load_quad(sums.lo) + ((old - (sum - from_hi)) + (hi - from_hi));
    quad normal = sum + lo;
    lo -= normal - sum;
    memcpy(sums.hi, &normal, sizeof normal);
    memcpy(sums.lo, &lo, sizeof lo);
}

FL_INLINE void add_plain_tile(const fl_products *p, tile t, prefetch_slice *ahead) {
    reals sums[PLAIN_HEIGHT][TILE_WIDTH] = {{{0}}};
    const double *const *left = p->left.hi + t.left, *const *right = p->right.hi + t.right;
    for (size_t row = 0, rows = p->rows; row < rows; row += LANES) {
        prefetch(ahead);
        reals a[PLAIN_HEIGHT];
        UNROLLED
        for (size_t i = 0; i < t.height; i++)
            a[i] = load_once(left[i] + row);
        UNROLLED
        for (size_t j = 0; j < t.width; j++) {
            reals b = load_once(right[j] + row);
            UNROLLED
            for (size_t i = 0; i < height_at(t, j); i++)
                sums[i][j] = multiply_add(a[i], b, sums[i][j]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < t.height; i++) {
        double *out = p->sums.hi + (t.left + i) * p->stride + t.right;
        quad total = load_quad(out) + sums_of_lanes(sums[i]);
        memcpy(out, &total, sizeof total);
    }
}

FL_INLINE reals bias_of(const fl_products *p, size_t left, size_t right) {
    return splat(3.001 * p->left.norms[left] * p->right.norms[right]);
}

FL_INLINE void add_exact_tile(const fl_products *p, tile t, bool has_lows, prefetch_slice *ahead) {
    reals sums[EXACT_HEIGHT][TILE_WIDTH] = {{{0}}};
    reals lost[EXACT_HEIGHT][TILE_WIDTH] = {{{0}}};
    UNROLLED
    for (size_t i = 0; i < t.height; i++) {
        UNROLLED
        for (size_t j = 0; j < t.width; j++)
            sums[i][j] = bias_of(p, t.left + i, t.right + j);
    }
    const fl_columns left = p->left, right = p->right;
    for (size_t row = 0, rows = p->rows; row < rows; row += LANES) {
        prefetch(ahead);
        UNROLLED
        for (size_t j = 0; j < t.width; j++) {
            UNROLLED
            for (size_t i = 0; i < height_at(t, j); i++) {
                reals a = load(left.hi[t.left + i] + row);
                reals b = load(right.hi[t.right + j] + row);
                reals sum = fused(a, b, sums[i][j]);
                reals rest = fused(a, b, sums[i][j] - sum);
                if (has_lows) {
                    rest = multiply_add(load(left.lo[t.left + i] + row), b, rest);
                    rest = multiply_add(a, load(right.lo[t.right + j] + row), rest);
                }
                lost[i][j] += rest;
                sums[i][j] = sum;
            }
        }
    }
    UNROLLED
    for (size_t i = 0; i < t.height; i++) {
        /* Without the bias, the lanes share one grid and one bound, so their sum is exact too. */
        UNROLLED
        for (size_t j = 0; j < t.width; j++)
            sums[i][j] -= bias_of(p, t.left + i, t.right + j);
        add_quad_exactly(fl_dd_from(p->sums, (t.left + i) * p->stride + t.right), sums_of_lanes(sums[i]),
                         sums_of_lanes(lost[i]));
    }
}

FL_INLINE void add_tile(const fl_products *p, tile t, precision kind, size_t *credit) {
    prefetch_slice ahead[SLICES];
    *credit += area_of(t) * p->prefetch->count;
    UNROLLED
    for (size_t i = 0; i < SLICES; i++)
        ahead[i] = take_prefetch(p, credit);
    if (kind == PLAIN)
        add_plain_tile(p, t, ahead);
    else
        add_exact_tile(p, t, kind == EXACT_WITH_LOWS, ahead);
}

/* Every tile has a constant shape, so that its sums stay in registers. */
FL_INLINE void add_strip(const fl_products *p, size_t left, size_t height, size_t from, size_t to,
                         precision kind, size_t *credit) {
    size_t right = fl_max(from, left);
    if (right == left && right + TILE_WIDTH <= to && height > 1) {
        add_tile(p, (tile){left, right, fl_min(height, TILE_WIDTH), TILE_WIDTH, true}, kind, credit);
        right += TILE_WIDTH;
    }
    for (; right + TILE_WIDTH <= to; right += TILE_WIDTH)
        add_tile(p, (tile){left, right, height, TILE_WIDTH, false}, kind, credit);
    if (right + 3 == to)
        add_tile(p, (tile){left, right, height, 3, false}, kind, credit);
    else if (right + 2 == to)
        add_tile(p, (tile){left, right, height, 2, false}, kind, credit);
    else if (right + 1 == to)
        add_tile(p, (tile){left, right, height, 1, false}, kind, credit);
}

FL_INLINE void add_all(const fl_products *p, precision kind) {
    size_t height = kind == PLAIN ? PLAIN_HEIGHT : EXACT_HEIGHT, credit = 0;
    for (size_t from = 0; from < p->right.count; from += PANEL_WIDTH) {
        size_t to = fl_min(from + PANEL_WIDTH, p->right.count);
        size_t left = 0;
        for (; left + height <= to; left += height)
            add_strip(p, left, height, from, to, kind, &credit);
        for (; kind == PLAIN && left + 2 <= to; left += 2)
            add_strip(p, left, 2, from, to, kind, &credit);
        if (height > 1 && left < to)
            add_strip(p, left, 1, from, to, kind, &credit);
    }
}

void FL_KERNEL(add_products)(const fl_products *products) {
    if (!products->is_exact)
        add_all(products, PLAIN);
    else if (!products->left.lo)
        add_all(products, EXACT);
    else
        add_all(products, EXACT_WITH_LOWS);
}
