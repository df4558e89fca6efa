/* Double-double arithmetic: a value is hi + lo, to about 32 digits.
 * The error-free steps need the build's -ffp-contract=off. */
#ifndef FL_DD_H
#define FL_DD_H

#include <math.h>

#include "base/memory.h"

typedef struct {
    double hi, lo;
} fl_dd;

static inline fl_dd fl_dd_of(double value) {
    return (fl_dd){value, 0};
}

/* Exactly a + b (Knuth). */
static inline fl_dd fl_dd_sum(double a, double b) {
    double hi = a + b;
    double from_b = hi - a;
    return (fl_dd){hi, (a - (hi - from_b)) + (b - from_b)};
}

/* Exactly a * b. */
static inline fl_dd fl_dd_product(double a, double b) {
    double hi = a * b;
    return (fl_dd){hi, fma(a, b, -hi)};
}

/* The error is relative to the operands, not to the result, which is all that sums of moments need. */
static inline fl_dd fl_dd_add(fl_dd a, fl_dd b) {
    fl_dd sum = fl_dd_sum(a.hi, b.hi);
    return fl_dd_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

static inline fl_dd fl_dd_negate(fl_dd a) {
    return (fl_dd){-a.hi, -a.lo};
}

static inline fl_dd fl_dd_subtract(fl_dd a, fl_dd b) {
    return fl_dd_add(a, fl_dd_negate(b));
}

static inline fl_dd fl_dd_multiply(fl_dd a, fl_dd b) {
    fl_dd product = fl_dd_product(a.hi, b.hi);
    return fl_dd_sum(product.hi, product.lo + (a.hi * b.lo + a.lo * b.hi));
}

/* sum + a * b */
static inline fl_dd fl_dd_add_product(fl_dd sum, fl_dd a, fl_dd b) {
    return fl_dd_add(sum, fl_dd_multiply(a, b));
}

static inline fl_dd fl_dd_divide(fl_dd a, fl_dd b) {
    double first = a.hi / b.hi;
    fl_dd rest = fl_dd_add_product(a, b, fl_dd_of(-first));
    return fl_dd_sum(first, rest.hi / b.hi);
}

/* Zero for a value that is not positive. */
static inline fl_dd fl_dd_sqrt(fl_dd a) {
    if (a.hi <= 0)
        return fl_dd_of(0);
    double first = sqrt(a.hi);
    fl_dd rest = fl_dd_subtract(a, fl_dd_product(first, first));
    return fl_dd_sum(first, rest.hi / (2 * first));
}

/* a * 2^exponent */
static inline fl_dd fl_dd_scale(fl_dd a, int exponent) {
    return exponent ? (fl_dd){ldexp(a.hi, exponent), ldexp(a.lo, exponent)} : a;
}

/* Many values, with the words apart so that vectors can load them. */
typedef struct {
    double *hi, *lo;
} fl_dd_array;

static inline fl_dd fl_dd_get(fl_dd_array array, size_t index) {
    return (fl_dd){array.hi[index], array.lo[index]};
}

static inline void fl_dd_set(fl_dd_array array, size_t index, fl_dd value) {
    array.hi[index] = value.hi;
    array.lo[index] = value.lo;
}

static inline fl_dd_array fl_dd_from(fl_dd_array array, size_t index) {
    return (fl_dd_array){array.hi + index, array.lo + index};
}

static inline fl_dd_array fl_dd_array_create(fl_arena *arena, size_t count) {
    return (fl_dd_array){FL_NEW(arena, double, count), FL_NEW(arena, double, count)};
}

static inline fl_dd_array fl_dd_scratch_create(fl_arena *arena, size_t count) {
    return (fl_dd_array){fl_arena_scratch(arena, count, sizeof(double)),
                         fl_arena_scratch(arena, count, sizeof(double))};
}

#endif
