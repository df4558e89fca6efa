/* Linear models with no formula: arrays in, arrays out. Part of <fitline.h>. */
#ifndef FITLINE_LINEAR_H
#define FITLINE_LINEAR_H

#include "data.h"

/* Rows by columns. NaN and infinity are refused. */
typedef struct {
    const void *values;
    fitline_type type; /* FITLINE_DOUBLE or FITLINE_FLOAT */
    size_t rows, columns;
    ptrdiff_t row_stride, column_stride; /* in elements */
    const void *const *starts;           /* of each column, in place of `values`; or NULL */
} fitline_array;

typedef struct {
    fitline_array x, y;    /* y has a column for each target */
    const double *weights; /* one for each row, or NULL */
    bool no_intercept;
    fitline_run run;
} fitline_linear_data;

/* `count` rows: those in `indices`, or if that is NULL those from `first` on. */
typedef struct {
    const int64_t *indices;
    size_t first, count;
} fitline_rows;

typedef struct {
    fitline_rows train, test; /* no training rows means all that are not tested */
} fitline_split;

/* The objective is SSE / 2W + alpha (l1_ratio |b|_1 + (1 - l1_ratio) |b|^2 / 2), where W is the sum of the
 * weights and b has the coefficients of the columns as they are. Of many least-squares solutions, the
 * shortest is given. */
typedef struct {
    const double *alphas; /* see each function */
    size_t alpha_count;
    const double *l1_ratios; /* one, but for cross-validation; NULL: a ridge */
    size_t l1_ratio_count;
    bool positive;     /* keep every coefficient at 0 or more */
    size_t most_steps; /* of the active-set method at each alpha; 0: as many as it needs */

    /* Of fitline_linear_fit. */
    bool sums_errors;    /* W is 1 */
    double tolerance;    /* with no penalty, a column is dependent if the others leave this share of it */
    const double *start; /* coefficients to start from, target by target; or NULL */
    bool keeps_moments;  /* fill the result's `moments` */
    bool is_partial;     /* the rows are one piece of many, so their sums must be exact */
    const void *moments; /* of the earlier pieces, or NULL */
    size_t moments_size;

    /* With no `alphas`, a path has `alpha_count` of them, evenly spaced in the logarithm from the least that
     * zeroes every coefficient down to `depth` times that. */
    double depth;
    const fitline_split *splits; /* NULL: `split_count` folds of consecutive rows */
    size_t split_count;
} fitline_linear_options;

typedef struct {
    size_t count;               /* of solutions */
    const double *coefficients; /* solution by solution */
    const double *intercepts;
    const double *gaps; /* duality gaps, in the units of the objective */
    const int64_t *steps;
    double worst_gap; /* of every problem solved, as a share of its objective at zero */
    size_t rank;      /* only with no penalty and no bound */

    const double *alphas; /* of paths: for each l1 ratio, falling */
    const double *errors; /* mean squared, for each l1 ratio, split and alpha */
    size_t best;          /* the place in `alphas` of the least mean error */

    const void *moments; /* bytes that may be stored, for machines of the same byte order */
    size_t moments_size;
} fitline_linear;

/* A solution for each target, with no alpha, one for all, or one for each. */
FITLINE_API fitline_status fitline_linear_fit(const fitline_linear_data *data,
                                              const fitline_linear_options *options, fitline_linear **out,
                                              fitline_error *error);
/* A solution for each alpha, of one target. */
FITLINE_API fitline_status fitline_linear_path(const fitline_linear_data *data,
                                               const fitline_linear_options *options, fitline_linear **out,
                                               fitline_error *error);
/* One solution, of one target, at the alpha and l1 ratio that predict the tested rows best. */
FITLINE_API fitline_status fitline_linear_validate(const fitline_linear_data *data,
                                                   const fitline_linear_options *options,
                                                   fitline_linear **out, fitline_error *error);
/* One solution, of one target, with the least mean check loss plus alpha |b|_1. Its `worst_gap` is 0, or
 * NaN if the solver stopped short. */
FITLINE_API fitline_status fitline_linear_quantile(const fitline_linear_data *data, double tau, double alpha,
                                                   fitline_linear **out, fitline_error *error);
FITLINE_API void fitline_linear_destroy(fitline_linear *linear);

/* Fills `values` row by row, as doubles or floats. Reads only `count`, `coefficients` and `intercepts`. */
FITLINE_API fitline_status fitline_linear_predict(const fitline_linear *linear, const fitline_array *x,
                                                  const fitline_run *run, fitline_type type, void *values,
                                                  fitline_error *error);

/* The `count` largest singular values of the centred and weighted x whose moments these are. */
FITLINE_API fitline_status fitline_linear_singular_values(const void *moments, size_t size,
                                                          const fitline_run *run, double *values,
                                                          size_t count, fitline_error *error);

#endif
