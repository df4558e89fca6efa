/* The section of the kernels for plain vectors and matrices of doubles. */
#ifndef FL_DENSE_KERNELS_H
#define FL_DENSE_KERNELS_H

#include "kernels/kernels.h"

/* Quantised columns are 16-bit integers, padded with zeros to a multiple of FL_QUANTISED_LANES rows. */
enum { FL_QUANTISED_LANES = 32, FL_QUANTISED_LARGEST = 32767 };

struct fl_dense_kernels {
    /* These take any count. */
    double (*dot)(const double *a, const double *b, size_t count);
    void (*add_scaled)(double *sums, double factor, const double *values, size_t count);
    /* sums += the columns times their factors. */
    void (*add_columns)(double *sums, const double *factors, const double *const *columns, size_t width,
                        size_t count);
    /* sums += each row times the factors. The rows are floats or doubles, FL_MAX_LANES wide or more. */
    void (*add_row_dots)(double *sums, const void *rows, bool are_floats, size_t stride, size_t count,
                         const double *factors, size_t width);
    /* sums += the rows times their factors. The rows are as above. */
    void (*add_rows)(double *sums, const void *rows, bool are_floats, size_t stride, size_t count,
                     const double *factors, size_t width);
    /* In place, with a lower triangle that is stored row by row, or with its transpose. */
    void (*solve_lower)(const double *lower, size_t stride, size_t size, double *vector);
    void (*solve_upper)(const double *lower, size_t stride, size_t size, double *vector);
    /* A whole number from 0 to `size` is its own place. Any other value, or NaN, gets `size`. */
    void (*find_places)(const double *values, size_t count, uint32_t size, uint32_t *places);

    /* These take a multiple of FL_MAX_LANES values; `out` may be an operand. */
    void (*subtract)(const double *a, const double *b, size_t count, double *out);
    void (*multiply)(const double *a, const double *b, size_t count, double *out);
    void (*chain)(const double *a, const double *b, size_t count, double *out); /* a b, but 0 if either is */
    void (*divide)(const double *a, const double *b, size_t count, double *out);
    void (*exp)(const double *values, size_t count, double *out); /* within two units of the last place */

    /* Rounds to the nearest. */
    void (*quantise)(const double *values, size_t rows, double scale, int16_t *out);
    /* These take a multiple of FL_QUANTISED_LANES rows. The first prefetches the `next` column. */
    void (*add_quantised)(float *sums, float factor, const int16_t *column, size_t rows, const int16_t *next);
    void (*quantised_dots)(const int16_t *columns, size_t rows, size_t count, const float *vector,
                           double *out);
};

#endif
