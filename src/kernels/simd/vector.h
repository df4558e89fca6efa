/* Vectors of 64-bit lanes, as wide as the instruction set that this file is being compiled for.
 * The compiler's vector operators do most of the work; intrinsics fill in what they cannot express. */
#ifndef FL_VECTOR_H
#define FL_VECTOR_H

#include <string.h>

#include "kernels/kernels.h"

#if defined(__AVX512F__)
enum { LANES = 8, REGISTERS = 32 };
#elif defined(__AVX2__)
enum { LANES = 4, REGISTERS = 16 };
#elif defined(__aarch64__)
enum { LANES = 2, REGISTERS = 32 };
#else
enum { LANES = 2, REGISTERS = 16 };
#endif

#if defined(__AVX__)
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h> /* SSE2 alone, which is far quicker to compile */
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the text kernels read bytes as little-endian words");

#define FL_JOIN_EXPANDED(name, isa) fl_##name##_##isa
#define FL_JOIN(name, isa) FL_JOIN_EXPANDED(name, isa)
#define FL_KERNEL(name) FL_JOIN(name, FL_ISA)
#define UNROLLED _Pragma("GCC unroll 16")

typedef double reals __attribute__((vector_size(8 * LANES)));
typedef uint64_t words __attribute__((vector_size(8 * LANES)));
typedef int64_t integers __attribute__((vector_size(8 * LANES))); /* also what comparisons give: 0 or -1 */
typedef uint8_t octets __attribute__((vector_size(8 * LANES)));
typedef int32_t offsets __attribute__((vector_size(4 * LANES)));
typedef double quad __attribute__((vector_size(32)));

/* Picks lanes from two vectors. GCC has clang's form only from version 12. */
#ifdef __clang__
#define SHUFFLED(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLED(a, b, ...) __builtin_shuffle(a, b, (integers){__VA_ARGS__})
#endif

FL_INLINE reals load(const double *from) {
    reals value;
    memcpy(&value, from, sizeof value);
    return value;
}

FL_INLINE void store(double *to, reals value) {
    memcpy(to, &value, sizeof value);
}

typedef float floats __attribute__((vector_size(4 * LANES)));

FL_INLINE reals load_as_reals(const void *values, bool are_floats, ptrdiff_t at) {
    if (!are_floats)
        return load((const double *)values + at);
#if defined(__AVX512F__)
    return _mm512_cvtps_pd(_mm256_loadu_ps((const float *)values + at));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps((const float *)values + at));
#else
    floats narrow;
    memcpy(&narrow, (const float *)values + at, sizeof narrow);
    return __builtin_convertvector(narrow, reals);
#endif
}

/* The first `count` values, and zeros. */
FL_INLINE reals load_some(const double *from, size_t count) {
    reals value = {0};
    for (size_t lane = 0; lane < LANES && lane < count; lane++)
        value[lane] = from[lane];
    return value;
}

FL_INLINE reals splat(double value) {
    return value - (reals){0};
}

FL_INLINE reals magnitude(reals value) {
    return (reals)((integers)value & INT64_MAX);
}

/* a * b + c, rounded once */
FL_INLINE reals fused(reals a, reals b, reals c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
    return vfmaq_f64(c, a, b);
#else
    return (reals){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
#endif
}

/* a * b + c, rounded once or twice, whichever is faster */
FL_INLINE reals multiply_add(reals a, reals b, reals c) {
#if defined(__FMA__) || defined(__aarch64__)
    return fused(a, b, c);
#else
    return a * b + c;
#endif
}

FL_INLINE words choose(integers condition, words if_true, words if_false) {
    return ((words)condition & if_true) | (~(words)condition & if_false);
}

FL_INLINE integers larger(integers a, integers b) {
#if defined(__AVX512F__)
    return (integers)_mm512_max_epi64((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (integers)_mm256_blendv_pd((reals)b, (reals)a, (reals)(a > b));
#else
    return (integers)choose(a > b, (words)a, (words)b);
#endif
}

FL_INLINE double sum_of_lanes(reals value) {
    double sum = 0;
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        sum += value[lane];
    return sum;
}

/* The sum of each vector's lanes. */
FL_INLINE quad sums_of_lanes(const reals v[4]) {
#if defined(__AVX512F__)
    reals first = _mm512_unpacklo_pd(v[0], v[1]) + _mm512_unpackhi_pd(v[0], v[1]);
    reals second = _mm512_unpacklo_pd(v[2], v[3]) + _mm512_unpackhi_pd(v[2], v[3]);
    reals both = SHUFFLED(first, second, 0, 1, 8, 9, 4, 5, 12, 13) +
                 SHUFFLED(first, second, 2, 3, 10, 11, 6, 7, 14, 15);
    return _mm512_castpd512_pd256(both) + _mm512_extractf64x4_pd(both, 1);
#elif defined(__AVX2__)
    reals first = _mm256_hadd_pd(v[0], v[1]);
    reals second = _mm256_hadd_pd(v[2], v[3]);
    return _mm256_permute2f128_pd(first, second, 0x20) + _mm256_permute2f128_pd(first, second, 0x31);
#else
    return (quad){sum_of_lanes(v[0]), sum_of_lanes(v[1]), sum_of_lanes(v[2]), sum_of_lanes(v[3])};
#endif
}

#if defined(__AVX2__) && !defined(__AVX512F__)
/* AVX2 has no one instruction that picks the even lanes of two vectors. */
FL_INLINE void transpose(reals v[LANES]) {
    reals evens[] = {SHUFFLED(v[0], v[1], 0, 4, 2, 6), SHUFFLED(v[2], v[3], 0, 4, 2, 6)};
    reals odds[] = {SHUFFLED(v[0], v[1], 1, 5, 3, 7), SHUFFLED(v[2], v[3], 1, 5, 3, 7)};
    v[0] = SHUFFLED(evens[0], evens[1], 0, 1, 4, 5);
    v[1] = SHUFFLED(odds[0], odds[1], 0, 1, 4, 5);
    v[2] = SHUFFLED(evens[0], evens[1], 2, 3, 6, 7);
    v[3] = SHUFFLED(odds[0], odds[1], 2, 3, 6, 7);
}
#else
/* Each round deals the even lanes to the first half of the vectors, and the odd lanes to the second. */
FL_INLINE void transpose(reals v[LANES]) {
#if defined(__AVX512F__)
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
#else
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#endif
    UNROLLED
    for (size_t round = 1; round < LANES; round *= 2) {
        reals dealt[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES / 2; i++) {
            dealt[i] = SHUFFLED(v[2 * i], v[2 * i + 1], EVEN_LANES);
            dealt[LANES / 2 + i] = SHUFFLED(v[2 * i], v[2 * i + 1], ODD_LANES);
        }
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            v[i] = dealt[i];
    }
}
#endif

/* Turns up to LANES columns into rows of one vector each. */
FL_INLINE void load_transposed(const double *const *columns, size_t count, size_t from, reals rows[LANES]) {
    UNROLLED
    for (size_t c = 0; c < LANES; c++)
        rows[c] = c < count ? load(columns[c] + from) : (reals){0};
    transpose(rows);
}

typedef struct {
    reals hi, lo;
} pairs;

/* Exactly a + b. */
FL_INLINE pairs exact_sum(reals a, reals b) {
    reals hi = a + b;
    reals from_b = hi - a;
    return (pairs){hi, (a - (hi - from_b)) + (b - from_b)};
}

/* The product of double-doubles, not renormalised. */
FL_INLINE pairs pair_product(pairs a, pairs b) {
    reals hi = a.hi * b.hi;
    return (pairs){hi, multiply_add(a.hi, b.lo, multiply_add(a.lo, b.hi, fused(a.hi, b.hi, -hi)))};
}

/* The sum of double-doubles, not renormalised. */
FL_INLINE pairs pair_sum(pairs a, pairs b) {
    pairs sum = exact_sum(a.hi, b.hi);
    return (pairs){sum.hi, a.lo + (sum.lo + b.lo)};
}

FL_INLINE pairs load_pairs(fl_dd_array from, size_t at) {
    return (pairs){load(from.hi + at), from.lo ? load(from.lo + at) : (reals){0}};
}

/* Renormalises as it stores. */
FL_INLINE void store_pairs(fl_dd_array to, size_t at, pairs value) {
    pairs normal = exact_sum(value.hi, value.lo);
    store(to.hi + at, normal.hi);
    store(to.lo + at, normal.lo);
}

/* The kernels of this build, which table.c gathers. */
#define FL_DECLARE_KERNEL(name) extern __typeof__(*((fl_kernels *)0)->name) FL_KERNEL(name)
FL_DECLARE_KERNEL(scan);
FL_DECLARE_KERNEL(count_plain_rows);
FL_DECLARE_KERNEL(find_spans);
FL_DECLARE_KERNEL(unwrap);
FL_DECLARE_KERNEL(read_numbers);
FL_DECLARE_KERNEL(read_amounts);
FL_DECLARE_KERNEL(read_dates);
FL_DECLARE_KERNEL(write_numbers);
FL_DECLARE_KERNEL(gather_columns);
FL_DECLARE_KERNEL(largest);
FL_DECLARE_KERNEL(are_within);
FL_DECLARE_KERNEL(mark_missing);
FL_DECLARE_KERNEL(sum_present);
FL_DECLARE_KERNEL(shift);
FL_DECLARE_KERNEL(norm);
FL_DECLARE_KERNEL(multiply);
FL_DECLARE_KERNEL(scale);
FL_DECLARE_KERNEL(add_multiple);
FL_DECLARE_KERNEL(add_products);
FL_DECLARE_KERNEL(add_scattered_products);
FL_DECLARE_KERNEL(eliminate);
FL_DECLARE_KERNEL(add_to_records);
FL_DECLARE_KERNEL(solve_records);
FL_DECLARE_KERNEL(beta_fractions);
FL_DECLARE_KERNEL(combine);
FL_DECLARE_KERNEL(scale_each);
FL_DECLARE_KERNEL(add_squares);

#endif
