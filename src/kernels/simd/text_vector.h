/* Eight bytes of text in each lane, the first byte lowest. */
#ifndef FL_TEXT_VECTOR_H
#define FL_TEXT_VECTOR_H

#include "kernels/simd/vector.h"

#define EACH_BYTE(byte) ((uint64_t)(byte)*0x0101010101010101u)

typedef uint64_t two_words __attribute__((vector_size(16)));

FL_INLINE two_words load_two_words(const char *base, const int32_t *at, ptrdiff_t scale) {
    uint64_t first, second;
    memcpy(&first, base + at[0] * scale, sizeof first);
    memcpy(&second, base + at[1] * scale, sizeof second);
    return (two_words){first, second};
}

/* The eight bytes at base + at[lane] * scale. Separate loads, joined as a tree, beat a gather instruction. */
FL_INLINE words load_words(const void *base, const int32_t *at, ptrdiff_t scale) {
#if defined(__AVX2__)
    __m256i low = _mm256_set_m128i((__m128i)load_two_words(base, at + 2, scale),
                                   (__m128i)load_two_words(base, at, scale));
#endif
#if defined(__AVX512F__)
    __m256i high = _mm256_set_m128i((__m128i)load_two_words(base, at + 6, scale),
                                    (__m128i)load_two_words(base, at + 4, scale));
    return (words)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#elif defined(__AVX2__)
    return (words)low;
#else
    return load_two_words(base, at, scale);
#endif
}

#if defined(__AVX2__)
/* The two words at base + at[2 * i], for each pair of lanes i. */
FL_INLINE words load_word_pairs(const char *base, const int32_t *at) {
    __m256i low = _mm256_loadu2_m128i((const __m128i *)(base + at[2]), (const __m128i *)(base + at[0]));
#if defined(__AVX512F__)
    __m256i high = _mm256_loadu2_m128i((const __m128i *)(base + at[6]), (const __m128i *)(base + at[4]));
    return (words)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#else
    return (words)low;
#endif
}
#endif

/* The `count` words of text that end at end[lane], the last first. Two neighbours cost little more than one,
 * so `out` has room for an even count. */
FL_INLINE void load_last_words(const char *text, const int32_t *end, size_t count, words *out) {
    size_t w = 0;
#if defined(__AVX2__)
    for (; count > 1 && w < count; w += 2) {
        words even = load_word_pairs(text - 8 * (w + 2), end),
              odd = load_word_pairs(text - 8 * (w + 2), end + 1);
#if defined(__AVX512F__)
        out[w] = SHUFFLED(even, odd, 1, 9, 3, 11, 5, 13, 7, 15);
        out[w + 1] = SHUFFLED(even, odd, 0, 8, 2, 10, 4, 12, 6, 14);
#else
        out[w] = SHUFFLED(even, odd, 1, 5, 3, 7);
        out[w + 1] = SHUFFLED(even, odd, 0, 4, 2, 6);
#endif
    }
#endif
    for (; w < count; w++)
        out[w] = load_words(text - 8 * (w + 1), end, 1);
}

FL_INLINE integers load_offsets(const int32_t *from) {
#if defined(__AVX512F__)
    return (integers)_mm512_cvtepi32_epi64(_mm256_loadu_si256((const __m256i *)from));
#elif defined(__AVX2__)
    return (integers)_mm256_cvtepi32_epi64(_mm_loadu_si128((const __m128i *)from));
#else
    return (integers){from[0], from[1]};
#endif
}

/* Stores the low half of each lane. */
FL_INLINE void store_offsets(int32_t *to, integers values) {
    offsets narrow = __builtin_convertvector(values, offsets);
    memcpy(to, &narrow, sizeof narrow);
}

/* A count that is negative, or 64 or more, gives 0. */
FL_INLINE words shifted_up(words value, integers bits) {
#if defined(__AVX512F__)
    return (words)_mm512_sllv_epi64((__m512i)value, (__m512i)bits);
#elif defined(__AVX2__)
    return (words)_mm256_sllv_epi64((__m256i)value, (__m256i)bits);
#else
    return (value << (words)(bits & 63)) & (words)((words)bits < 64);
#endif
}

FL_INLINE words shifted_down(words value, integers bits) {
#if defined(__AVX512F__)
    return (words)_mm512_srlv_epi64((__m512i)value, (__m512i)bits);
#elif defined(__AVX2__)
    return (words)_mm256_srlv_epi64((__m256i)value, (__m256i)bits);
#else
    return (value >> (words)(bits & 63)) & (words)((words)bits < 64);
#endif
}

/* Keeps the last `count` bytes of each lane: all of them for 8 or more, none for 0 or less. */
FL_INLINE words last_bytes(words value, integers count) {
    return value & ~shifted_down(~(words){0}, larger(count, (integers){0}) << 3);
}

/* 0xff in each byte that equals `wanted`. */
FL_INLINE words bytes_equal(words value, uint8_t wanted) {
    return (words)((octets)value == wanted);
}

/* By how much each byte exceeds its bound, or 0. */
FL_INLINE words bytes_above(words value, words bound) {
#if defined(__AVX512F__)
    return (words)_mm512_subs_epu8((__m512i)value, (__m512i)bound);
#elif defined(__AVX2__)
    return (words)_mm256_subs_epu8((__m256i)value, (__m256i)bound);
#else
    return (words)((octets)value - (octets)bound) & (words)((octets)value > (octets)bound);
#endif
}

FL_INLINE integers sum_of_bytes(words value) {
#if defined(__AVX512F__)
    return (integers)_mm512_sad_epu8((__m512i)value, (__m512i){0});
#elif defined(__AVX2__)
    return (integers)_mm256_sad_epu8((__m256i)value, (__m256i){0});
#else
    value += value >> 32;
    value += value >> 16;
    return (integers)((value + (value >> 8)) & 0xff);
#endif
}

/* The product of the low halves of each lane. */
FL_INLINE words times(words value, uint32_t factor) {
#if defined(__AVX512F__)
    return (words)_mm512_mul_epu32((__m512i)value, _mm512_set1_epi64(factor));
#elif defined(__AVX2__)
    return (words)_mm256_mul_epu32((__m256i)value, _mm256_set1_epi64x(factor));
#else
    return (value & UINT32_MAX) * factor;
#endif
}

/* The number that eight digits (bytes from 0 to 9) spell, by joining neighbours three times. */
FL_INLINE words value_of_digits(words digits) {
#if defined(__AVX512F__)
    __m512i twos = _mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(0x010a));
    words fours = (words)_mm512_madd_epi16(twos, _mm512_set1_epi32(0x00010064));
#elif defined(__AVX2__)
    __m256i twos = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(0x010a));
    words fours = (words)_mm256_madd_epi16(twos, _mm256_set1_epi32(0x00010064));
#else
    words twos = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffu;
    words fours = (twos * 100 + (twos >> 16)) & 0x0000ffff0000ffffu;
#endif
    return times(fours, 10000) + (fours >> 32);
}

/* For a value below 2^52: put it in the fraction of 2^52, and subtract that. */
FL_INLINE reals small_to_real(words value) {
#if defined(__AVX512F__)
    return _mm512_cvtepu64_pd((__m512i)value);
#else
    return (reals)(value | (words)splat(0x1p52)) - 0x1p52;
#endif
}

FL_INLINE reals look_up(const double *table, integers index) {
    int32_t places[LANES];
    store_offsets(places, index);
    return (reals)load_words(table, places, sizeof *table);
}

/* The same with the index taken modulo 16. */
FL_INLINE reals look_up_small(const double *table, integers index) {
#if defined(__AVX512F__)
    return _mm512_permutex2var_pd(load(table), (__m512i)index, load(table + LANES));
#else
    return look_up(table, index & 15);
#endif
}

/* The same for eight entries whose low halves are zero, as those of small whole numbers are. */
FL_INLINE reals look_up_short(const double *table, integers index) {
#if defined(__AVX512F__)
    return _mm512_permutexvar_pd((__m512i)index, load(table));
#elif defined(__AVX2__)
    __m256i halves = (__m256i)((words)load(table) >> 32 | (words)load(table + LANES));
    words place = (words)index << 1 | (words)index >> 2;
    return (reals)((words)_mm256_permutevar8x32_epi32(halves, (__m256i)place) << 32);
#else
    return look_up(table, index & 7);
#endif
}

/* A condition on each lane. AVX-512 has registers for these, of which the compiler's vector comparisons make
 * poor use. */
#if defined(__AVX512F__)
typedef __mmask8 lane_mask;

FL_INLINE lane_mask equal_lanes(words value, uint64_t wanted) {
    return _mm512_cmpeq_epi64_mask((__m512i)value, _mm512_set1_epi64((int64_t)wanted));
}

FL_INLINE lane_mask unequal_lanes(words value, uint64_t wanted) {
    return _mm512_cmpneq_epi64_mask((__m512i)value, _mm512_set1_epi64((int64_t)wanted));
}

FL_INLINE words where(lane_mask condition, words if_true, words if_false) {
    return (words)_mm512_mask_mov_epi64((__m512i)if_false, condition, (__m512i)if_true);
}
#else
typedef integers lane_mask;

FL_INLINE lane_mask equal_lanes(words value, uint64_t wanted) {
    return value == wanted;
}

FL_INLINE lane_mask unequal_lanes(words value, uint64_t wanted) {
    return value != wanted;
}

FL_INLINE words where(lane_mask condition, words if_true, words if_false) {
#if defined(__AVX2__)
    return (words)_mm256_blendv_pd((reals)if_false, (reals)if_true, (reals)condition);
#else
    return choose(condition, if_true, if_false);
#endif
}
#endif

FL_INLINE unsigned bits_of_lanes(lane_mask condition) {
#if defined(__AVX512F__)
    return condition;
#elif defined(__AVX2__)
    return (unsigned)_mm256_movemask_pd((__m256d)condition);
#else
    return (unsigned)((condition[0] & 1) | (condition[1] & 2));
#endif
}

/* A bit for each lane that is not zero. */
FL_INLINE unsigned nonzero_lanes(words value) {
    return bits_of_lanes(unequal_lanes(value, 0));
}

#endif
