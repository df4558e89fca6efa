/* Exponentials, logarithms and the normal tail, a vector at a time, within a few units of the last place. */
#ifndef FL_ELEMENTARY_H
#define FL_ELEMENTARY_H

#include "kernels/simd/vector.h"

/* Adding this rounds to a whole number, and leaves that number in the low bits. */
static const double ROUNDER = 0x1.8p52;
/* The first part's multiples by an exponent are exact. */
static const double LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;

FL_INLINE reals either(integers condition, reals if_true, reals if_false) {
    return (reals)choose(condition, (words)if_true, (words)if_false);
}

/* These two keep a NaN. */
FL_INLINE reals at_least(reals x, double bound) {
#if defined(__AVX512F__)
    return _mm512_max_pd(splat(bound), x);
#elif defined(__AVX2__)
    return _mm256_max_pd(splat(bound), x);
#elif defined(__x86_64__)
    return _mm_max_pd(splat(bound), x);
#else
    return either(x < bound, splat(bound), x);
#endif
}

FL_INLINE reals at_most(reals x, double bound) {
    return -at_least(-x, -bound);
}

/* Highest power first. The even and the odd powers make two chains, which overlap in time. */
FL_INLINE reals polynomial(const double *coefficients, size_t count, reals x) {
    reals square = x * x, first = splat(coefficients[0]), second = splat(coefficients[1]);
    UNROLLED
    for (size_t i = 2; i < count; i += 2) {
        first = multiply_add(first, square, splat(coefficients[i]));
        if (i + 1 < count)
            second = multiply_add(second, square, splat(coefficients[i + 1]));
    }
    return count % 2 ? multiply_add(second, x, first) : multiply_add(first, x, second);
}

FL_INLINE reals power_of_two(reals whole) {
    return (reals)(((words)(whole + ROUNDER) + 1023) << 52);
}

/* e^x = 2^k e^r with |r| <= ln(2) / 2, where Taylor's series to r^13 is good to 5e-18. Returns e^r - 1. */
FL_INLINE reals reduced_exponential(reals x, reals *k) {
    static const double series[] = {1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
                                    1.0 / 362880,     1.0 / 40320,     1.0 / 5040,     1.0 / 720,
                                    1.0 / 120,        1.0 / 24,        1.0 / 6,        0.5};
    *k = multiply_add(x, splat(M_LOG2E), splat(ROUNDER)) - ROUNDER;
    reals r = multiply_add(*k, splat(-LN2_LOW), multiply_add(*k, splat(-LN2_HIGH), x));
    return multiply_add(polynomial(series, FL_COUNT(series), r), r * r, r);
}

/* 2^k comes in two factors, so that overflow and underflow happen by themselves. */
FL_INLINE reals exponential(reals x) {
    const double limit = 800;
    reals k, rest = reduced_exponential(at_least(at_most(x, limit), -limit), &k);
    reals half = (k * 0.5 + ROUNDER) - ROUNDER;
    return (1 + rest) * power_of_two(half) * power_of_two(k - half);
}

/* Within this of zero, e^x and its reciprocal are normal numbers. */
static const double NORMAL_EXPONENT = 700;

/* These two need an argument within NORMAL_EXPONENT. */
FL_INLINE reals normal_exponential(reals x) {
    reals k, rest = reduced_exponential(x, &k), scale = power_of_two(k);
    return multiply_add(scale, rest, scale);
}

FL_INLINE reals exponential_less_one(reals x) {
    reals k, rest = reduced_exponential(x, &k), scale = power_of_two(k);
    return multiply_add(scale, rest, scale - 1);
}

/* log(top / bottom) of positive normal numbers whose difference is `gap`, which keeps the digits of a ratio
 * near 1. With m = 2^k bottom near top, it is k ln 2 + 2 atanh(s), where s = (top - m) / (top + m). The bits
 * give k to within 0.59, so |s| < 0.2, and the series to s^23 is good to 1e-18. */
FL_INLINE reals log_ratio(reals top, reals bottom, reals gap) {
    static const double series[] = {2.0 / 23, 2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13,
                                    2.0 / 11, 2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3};
    const uint64_t bias = 2048, half = UINT64_C(1) << 51;
    words biased = ((words)top - (words)bottom + ((bias << 52) + half)) >> 52;
    reals k = (reals)((words)splat(ROUNDER) + biased) - (ROUNDER + (double)bias);
    reals m = (reals)((words)bottom + ((biased - bias) << 52));
    reals s = either(k == 0, gap, top - m) / (top + m), square = s * s;
    reals small = multiply_add(s * square, polynomial(series, FL_COUNT(series), square), k * LN2_LOW);
    return multiply_add(k, splat(LN2_HIGH), multiply_add(s, splat(2), small));
}

FL_INLINE reals logarithm(reals x) {
    return log_ratio(x, splat(1), x - 1);
}

FL_INLINE reals log_one_plus(reals x) {
    return log_ratio(1 + x, splat(1), x);
}

/* The normal's upper tail over its density, for x >= 0. The polynomial is the Chebyshev interpolant of
 * (x + 1) times that ratio, in t = (x - 5) / (x + 5), and is good to 2e-17. */
FL_INLINE reals mills_ratio(reals x) {
    static const double fit[] = {
        6.163046978927164e-11,   -9.545215895109495e-10,  -1.0770966691093252e-09, 1.1020770430525722e-08,
        1.0062736260084842e-08,  -7.755689283724661e-08,  -6.735246702618432e-08,  4.919558008133978e-07,
        3.2194150121503e-07,     -3.2772513658201727e-06, -1.7721527236146697e-07, 2.2709591493601954e-05,
        -2.4805466630989627e-05, -0.00013437427041945737, 0.0004570438205116105,   1.953063636548481e-05,
        -0.004201290311078416,   0.016348231281331425,    -0.03802659218771832,    0.061505045840161206,
        -0.06617760077899582,    0.02507217930163978,     0.07778159886873558,     -0.22948753825211318,
        1.1568486282918946};
    return polynomial(fit, FL_COUNT(fit), (x - 5) / (x + 5)) / (x + 1);
}

#endif
