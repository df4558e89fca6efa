#include "kernels/dense_kernels.h"
#include "kernels/simd/elementary.h"

enum { CHAINS = 4 }; /* sums in flight, to hide the latency of an addition */

static inline double dot(const double *a, const double *b, size_t count) {
    reals sums[CHAINS] = {{0}};
    size_t i = 0;
    for (; i + CHAINS * LANES <= count; i += CHAINS * LANES) {
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++)
            sums[c] = multiply_add(load(a + i + c * LANES), load(b + i + c * LANES), sums[c]);
    }
    for (; i + LANES <= count; i += LANES)
        sums[0] = multiply_add(load(a + i), load(b + i), sums[0]);
    double rest = 0;
    for (; i < count; i++)
        rest += a[i] * b[i];
    return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

static inline void add_scaled(double *sums, double factor, const double *values, size_t count) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(sums + i, multiply_add(splat(factor), load(values + i), load(sums + i)));
    for (; i < count; i++)
        sums[i] += factor * values[i];
}

static void add_columns(double *sums, const double *factors, const double *const *columns, size_t width,
                        size_t count) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        reals sum = load(sums + i);
        for (size_t j = 0; j < width; j++)
            sum = multiply_add(splat(factors[j]), load(columns[j] + i), sum);
        store(sums + i, sum);
    }
    for (; i < count; i++)
        for (size_t j = 0; j < width; j++)
            sums[i] = multiply_add(splat(factors[j]), splat(columns[j][i]), splat(sums[i]))[0];
}

/* Four rows at a time, repeating the last if need be. A row's last vector overlaps the one before, and has
 * factors of zero there. */
FL_INLINE void add_dots_of(double *sums, const void *rows, bool are_floats, size_t stride, size_t count,
                           const double *factors, size_t width) {
    enum { AHEAD = 4096 };
    size_t whole = (width - 1) / LANES * LANES, bytes = are_floats ? sizeof(float) : sizeof(double);
    reals last = load(factors + width - LANES);
    for (size_t lane = 0; width - LANES + lane < whole; lane++)
        last[lane] = 0;
    for (size_t i = 0; i < count; i += CHAINS) {
        reals parts[CHAINS];
        size_t starts[CHAINS];
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++) {
            starts[c] = fl_min(i + c, count - 1) * stride;
            __builtin_prefetch((const char *)rows + (starts[c] + width) * bytes + AHEAD);
            parts[c] = last * load_as_reals(rows, are_floats, (ptrdiff_t)(starts[c] + width - LANES));
        }
        for (size_t j = 0; j < whole; j += LANES) {
            UNROLLED
            for (size_t c = 0; c < CHAINS; c++) {
                __builtin_prefetch((const char *)rows + (starts[c] + j) * bytes + AHEAD);
                parts[c] = multiply_add(
                    load(factors + j), load_as_reals(rows, are_floats, (ptrdiff_t)(starts[c] + j)), parts[c]);
            }
        }
        quad totals = sums_of_lanes(parts);
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++)
            if (i + c < count)
                sums[i + c] += totals[c];
    }
}

static void add_row_dots(double *sums, const void *rows, bool are_floats, size_t stride, size_t count,
                         const double *factors, size_t width) {
    if (are_floats)
        add_dots_of(sums, rows, true, stride, count, factors, width);
    else
        add_dots_of(sums, rows, false, stride, count, factors, width);
}

/* Four rows at a time, repeating the last with a factor of zero if need be. A row's last vector overlaps the
 * one before, and is summed apart. */
FL_INLINE void add_rows_of(double *sums, const void *rows, bool are_floats, size_t stride, size_t count,
                           const double *factors, size_t width) {
    size_t whole = (width - 1) / LANES * LANES;
    reals last = {0};
    for (size_t i = 0; i < count; i += CHAINS) {
        reals multiples[CHAINS], ends = {0};
        size_t starts[CHAINS];
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++) {
            starts[c] = fl_min(i + c, count - 1) * stride;
            multiples[c] = splat(i + c < count ? factors[i + c] : 0);
            ends = multiply_add(
                multiples[c], load_as_reals(rows, are_floats, (ptrdiff_t)(starts[c] + width - LANES)), ends);
        }
        last += ends;
        for (size_t j = 0; j < whole; j += LANES) {
            reals sum = {0};
            UNROLLED
            for (size_t c = 0; c < CHAINS; c++)
                sum = multiply_add(multiples[c], load_as_reals(rows, are_floats, (ptrdiff_t)(starts[c] + j)),
                                   sum);
            store(sums + j, load(sums + j) + sum);
        }
    }
    for (size_t j = whole; j < width; j++)
        sums[j] += last[j + LANES - width];
}

static void add_rows(double *sums, const void *rows, bool are_floats, size_t stride, size_t count,
                     const double *factors, size_t width) {
    if (are_floats)
        add_rows_of(sums, rows, true, stride, count, factors, width);
    else
        add_rows_of(sums, rows, false, stride, count, factors, width);
}

static void solve_lower(const double *lower, size_t stride, size_t size, double *vector) {
    for (size_t i = 0; i < size; i++, lower += stride)
        vector[i] = (vector[i] - dot(lower, vector, i)) * (1 / lower[i]);
}

static void solve_upper(const double *lower, size_t stride, size_t size, double *vector) {
    for (size_t i = size; i-- > 0;) {
        vector[i] *= 1 / lower[i * stride + i];
        add_scaled(vector, -vector[i], lower + i * stride, i);
    }
}

static void subtract(const double *a, const double *b, size_t count, double *out) {
    for (size_t i = 0; i < count; i += LANES)
        store(out + i, load(a + i) - load(b + i));
}

static void multiply(const double *a, const double *b, size_t count, double *out) {
    for (size_t i = 0; i < count; i += LANES)
        store(out + i, load(a + i) * load(b + i));
}

static void chain(const double *a, const double *b, size_t count, double *out) {
    for (size_t i = 0; i < count; i += LANES) {
        reals left = load(a + i), right = load(b + i);
        store(out + i, (reals)choose((left == 0) | (right == 0), (words){0}, (words)(left * right)));
    }
}

static void divide(const double *a, const double *b, size_t count, double *out) {
    for (size_t i = 0; i < count; i += LANES)
        store(out + i, load(a + i) / load(b + i));
}

static void exponentials(const double *values, size_t count, double *out) {
    for (size_t i = 0; i < count; i += LANES)
        store(out + i, exponential(load(values + i)));
}

static void quantise(const double *values, size_t rows, double scale, int16_t *out) {
    for (size_t i = 0; i < rows; i++)
        out[i] = (int16_t)(int32_t)(values[i] * scale + copysign(0.5, values[i]));
}

typedef float singles __attribute__((vector_size(8 * LANES)));

FL_INLINE singles load_singles(const float *from) {
    singles value;
    memcpy(&value, from, sizeof value);
    return value;
}

FL_INLINE singles load_quantised(const int16_t *from) {
#if defined(__AVX512F__)
    return _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(_mm256_loadu_si256((const __m256i *)from)));
#elif defined(__AVX2__)
    return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)from)));
#else
    return (singles){from[0], from[1], from[2], from[3]};
#endif
}

static void add_quantised(float *sums, float factor, const int16_t *column, size_t rows,
                          const int16_t *next) {
    for (size_t first = 0; first < rows; first += FL_QUANTISED_LANES) {
        __builtin_prefetch(next + first, 0, 2);
        UNROLLED
        for (size_t i = 0; i < FL_QUANTISED_LANES; i += 2 * (size_t)LANES) {
            singles sum = load_singles(sums + first + i) + factor * load_quantised(column + first + i);
            memcpy(sums + first + i, &sum, sizeof sum);
        }
    }
}

static void quantised_dots(const int16_t *columns, size_t rows, size_t count, const float *vector,
                           double *out) {
    enum { WIDTH = 2 * LANES, VECTORS = FL_QUANTISED_LANES / WIDTH, AHEAD = 1024 };
    for (size_t j = 0; j < count; j++, columns += rows) {
        singles sums[VECTORS] = {{0}};
        for (size_t i = 0; i < rows; i += FL_QUANTISED_LANES) {
            __builtin_prefetch(columns + i + AHEAD);
            UNROLLED
            for (size_t v = 0; v < VECTORS; v++)
                sums[v] += load_quantised(columns + i + v * WIDTH) * load_singles(vector + i + v * WIDTH);
        }
        UNROLLED
        for (size_t v = 1; v < VECTORS; v++)
            sums[0] += sums[v];
        float total = 0;
        UNROLLED
        for (size_t lane = 0; lane < LANES; lane++)
            total += sums[0][lane] + sums[0][LANES + lane];
        out[j] = total;
    }
}

FL_INLINE offsets places_of(reals values, reals size) {
    reals within = (reals)choose((values >= 0) & (values < size), (words)values, (words)size);
    reals whole = (within + 0x1p52) - 0x1p52;
    return __builtin_convertvector((reals)choose(whole == within, (words)within, (words)size), offsets);
}

static void find_places(const double *values, size_t count, uint32_t size, uint32_t *places) {
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        offsets found = places_of(load(values + at), splat(size));
        memcpy(places + at, &found, sizeof found);
    }
    for (; at < count; at++)
        places[at] = (uint32_t)places_of(splat(values[at]), splat(size))[0];
}

const fl_dense_kernels FL_KERNEL(dense_kernels) = {
    .dot = dot,
    .add_scaled = add_scaled,
    .add_columns = add_columns,
    .add_row_dots = add_row_dots,
    .add_rows = add_rows,
    .solve_lower = solve_lower,
    .solve_upper = solve_upper,
    .find_places = find_places,
    .subtract = subtract,
    .multiply = multiply,
    .chain = chain,
    .divide = divide,
    .exp = exponentials,
    .quantise = quantise,
    .add_quantised = add_quantised,
    .quantised_dots = quantised_dots,
};
