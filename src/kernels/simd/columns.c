/* Work on one column at a time. */
#include "kernels/simd/vector.h"

enum { CHAINS = 4, CHAINED = CHAINS * LANES }; /* independent sums, to hide the latency of each */

#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { BYTES_AHEAD = 8192, LINE_BYTES = 64 };

/* The processor's own prefetching loses its way among rows that are read side by side. */
FL_INLINE void prefetch_later(const void *values, bool are_floats, size_t at, size_t vectors) {
    size_t size = are_floats ? sizeof(float) : sizeof(double);
    for (size_t offset = 0; offset < vectors * LANES * size; offset += LINE_BYTES)
        __builtin_prefetch((const char *)values + at * size + offset + BYTES_AHEAD, 0, 2);
}

/* Transposes whole vectors, and returns how many rows that covered. A vector may take in cells of the
 * next row, but never reaches past the last. */
FL_INLINE size_t gather_rows(const void *values, bool are_floats, ptrdiff_t stride, size_t rows,
                             size_t columns, double *out, size_t out_stride) {
    size_t row = 0;
    for (size_t spare = columns < LANES ? LANES : 0; row + LANES + spare <= rows; row += LANES)
        for (size_t next = 0; next < columns; next += LANES) {
            size_t column = columns < LANES ? 0 : fl_min(next, columns - LANES);
            reals v[LANES];
            UNROLLED
            for (size_t i = 0; i < LANES; i++)
                v[i] = load_as_reals(values, are_floats, (ptrdiff_t)(row + i) * stride + (ptrdiff_t)column);
            if (stride == (ptrdiff_t)columns)
                prefetch_later(values, are_floats, row * columns + next * LANES,
                               fl_min(columns - next, LANES));
            transpose(v);
            UNROLLED
            for (size_t i = 0; i < LANES; i++)
                if (i < columns)
                    store(out + (column + i) * out_stride + row, v[i]);
        }
    return row;
}

FL_INLINE double value_at(const void *values, bool are_floats, ptrdiff_t at) {
    return are_floats ? ((const float *)values)[at] : ((const double *)values)[at];
}

/* The same for a constant few columns that fill their rows, of which the compiler makes a few shuffles. */
FL_INLINE size_t gather_narrow(const void *values, bool are_floats, size_t rows, size_t columns, double *out,
                               size_t out_stride) {
    INDEPENDENT
    for (size_t row = 0; row < rows; row++) {
        UNROLLED
        for (size_t i = 0; i < columns; i++)
            out[i * out_stride + row] = value_at(values, are_floats, (ptrdiff_t)(row * columns + i));
    }
    return rows;
}

FL_INLINE void gather(const void *values, bool are_floats, ptrdiff_t stride, size_t rows, size_t columns,
                      double *out, size_t out_stride) {
    size_t row = 0;
    bool fills_rows = stride == (ptrdiff_t)columns;
    if (fills_rows && columns == 1)
        row = gather_narrow(values, are_floats, rows, 1, out, out_stride);
    else if (fills_rows && columns == 2)
        row = gather_narrow(values, are_floats, rows, 2, out, out_stride);
    else if (fills_rows && columns == 3)
        row = gather_narrow(values, are_floats, rows, 3, out, out_stride);
    else if (fills_rows && columns == 4)
        row = gather_narrow(values, are_floats, rows, 4, out, out_stride);
    else if (fills_rows || columns >= LANES)
        row = gather_rows(values, are_floats, stride, rows, columns, out, out_stride);
    for (size_t column = 0; column < columns; column++)
        for (size_t r = row; r < rows; r++)
            out[column * out_stride + r] =
                value_at(values, are_floats, (ptrdiff_t)r * stride + (ptrdiff_t)column);
}

void FL_KERNEL(gather_columns)(const void *values, bool are_floats, ptrdiff_t stride, size_t rows,
                               size_t columns, double *out, size_t out_stride) {
    if (are_floats)
        gather(values, true, stride, rows, columns, out, out_stride);
    else
        gather(values, false, stride, rows, columns, out, out_stride);
}

/* Magnitudes order as their bits do, with NaN above infinity. */
double FL_KERNEL(largest)(const double *values, size_t count) {
    integers most[CHAINS] = {{0}};
    size_t at = 0;
    for (; at + CHAINED <= count; at += CHAINED) {
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++)
            most[c] = larger(most[c], (integers)load(values + at + c * LANES) & INT64_MAX);
    }
    for (; at < count; at += LANES)
        most[0] = larger(most[0], (integers)load_some(values + at, count - at) & INT64_MAX);
    integers all = larger(larger(most[0], most[1]), larger(most[2], most[3]));
    int64_t bits = 0;
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        bits = all[lane] > bits ? all[lane] : bits;
    double magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    return magnitude;
}

bool FL_KERNEL(are_within)(const double *values, size_t count, double least, double most) {
    reals strays = {0};
    for (size_t i = 0; i < count; i += LANES) {
        reals size = magnitude(i + LANES <= count ? load(values + i) : load_some(values + i, count - i));
        strays += (reals)((integers)size & ((size < least) | (size > most)));
    }
    return sum_of_lanes(strays) == 0;
}

void FL_KERNEL(mark_missing)(const double *restrict values, size_t count, uint8_t *restrict marks) {
    for (size_t at = 0; at < count; at++)
        marks[at] |= isnan(values[at]) != 0;
}

FL_INLINE reals zero_for_nan(reals value) {
    integers is_number = ((integers)value & INT64_MAX) <= (integers)splat(INFINITY);
    return (reals)((integers)value & is_number);
}

double FL_KERNEL(sum_present)(const double *values, size_t count) {
    reals sums[CHAINS] = {{0}};
    size_t at = 0;
    for (; at + CHAINED <= count; at += CHAINED) {
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++)
            sums[c] += zero_for_nan(load(values + at + c * LANES));
    }
    for (; at < count; at += LANES)
        sums[0] += zero_for_nan(load_some(values + at, count - at));
    return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

bool FL_KERNEL(shift)(const double *values, size_t count, double scale, double shift, double *hi,
                      double *lo) {
    words any_low = {0};
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        pairs difference = exact_sum(load(values + at) * scale, splat(-shift));
        store(hi + at, difference.hi);
        if (lo) {
            store(lo + at, difference.lo);
            any_low |= (words)difference.lo << 1;
        }
    }
    for (; at < fl_round_up(count, FL_MAX_LANES); at++) {
        fl_dd difference = at < count ? fl_dd_sum(values[at] * scale, -shift) : fl_dd_of(0);
        hi[at] = difference.hi;
        if (lo) {
            lo[at] = difference.lo;
            any_low |= (uint64_t)(difference.lo != 0);
        }
    }
    uint64_t any = 0;
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        any |= any_low[lane];
    return any != 0;
}

double FL_KERNEL(norm)(const double *values, size_t count) {
    reals sums[CHAINS] = {{0}};
    size_t at = 0;
    for (; at + CHAINED <= count; at += CHAINED) {
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++) {
            reals value = load(values + at + c * LANES);
            sums[c] = multiply_add(value, value, sums[c]);
        }
    }
    for (; at < count; at += LANES)
        sums[0] = multiply_add(load(values + at), load(values + at), sums[0]);
    quad parts = sums_of_lanes(sums);
    return sqrt((parts[0] + parts[1]) + (parts[2] + parts[3]));
}

void FL_KERNEL(multiply)(fl_dd_array a, fl_dd_array b, size_t count, fl_dd_array out) {
    for (size_t at = 0; at < count; at += LANES)
        store_pairs(out, at, pair_product(load_pairs(a, at), load_pairs(b, at)));
}

void FL_KERNEL(scale)(fl_dd factor, fl_dd_array values, size_t count) {
    pairs factors = {splat(factor.hi), splat(factor.lo)};
    for (size_t at = 0; at < count; at += LANES)
        store_pairs(values, at, pair_product(factors, load_pairs(values, at)));
}

void FL_KERNEL(add_multiple)(fl_dd factor, fl_dd_array values, size_t count, fl_dd_array sums) {
    pairs factors = {splat(factor.hi), splat(factor.lo)};
    for (size_t at = 0; at < count; at += LANES)
        store_pairs(sums, at, pair_sum(load_pairs(sums, at), pair_product(factors, load_pairs(values, at))));
}
