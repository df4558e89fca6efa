/* Arithmetic on short vectors. */
#ifndef FL_VECTORS_H
#define FL_VECTORS_H

#include <math.h>
#include <string.h>

#include "base/memory.h"

static inline double *fl_vector(fl_arena *arena, size_t size) {
    return FL_NEW(arena, double, size);
}

static inline void fl_copy(double *to, const double *from, size_t size) {
    memcpy(to, from, size * sizeof *to);
}

static inline void fl_clear(double *vector, size_t size) {
    memset(vector, 0, size * sizeof *vector);
}

static inline void fl_fill(double *vector, double value, size_t size) {
    for (size_t i = 0; i < size; i++)
        vector[i] = value;
}

static inline double *fl_duplicate(fl_arena *arena, const double *from, size_t size) {
    double *copy = fl_vector(arena, size);
    if (copy)
        fl_copy(copy, from, size);
    return copy;
}

/* For qsort. */
static inline int fl_compare_doubles(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static inline double fl_dot(const double *a, const double *b, size_t size) {
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

/* out = a + factor * b; `out` may be either. */
static inline void fl_add_scaled(double *out, const double *a, double factor, const double *b, size_t size) {
    for (size_t i = 0; i < size; i++)
        out[i] = a[i] + factor * b[i];
}

static inline void fl_scale(double *vector, double factor, size_t size) {
    for (size_t i = 0; i < size; i++)
        vector[i] *= factor;
}

/* fmax for values that are not NaN, without the call. */
static inline double fl_larger(double a, double b) {
    return a > b ? a : b;
}

static inline double fl_largest(const double *vector, size_t size) {
    double most = 0;
    for (size_t i = 0; i < size; i++)
        most = fl_larger(fabs(vector[i]), most);
    return most;
}

static inline double fl_largest_gap(const double *a, const double *b, size_t size) {
    double most = 0;
    for (size_t i = 0; i < size; i++)
        most = fl_larger(fabs(a[i] - b[i]), most);
    return most;
}

/* The largest share that `move` is of a coordinate, with those below `least` counted as `least`. */
static inline double fl_relative_size(const double *move, const double *point, double least, size_t size) {
    double most = 0;
    for (size_t i = 0; i < size; i++)
        most = fl_larger(fabs(move[i]) / fl_larger(fabs(point[i]), least), most);
    return most;
}

static inline bool fl_all_finite(const double *vector, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (!isfinite(vector[i]))
            return false;
    return true;
}

#endif
