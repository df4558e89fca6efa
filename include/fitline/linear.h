/* Linear models with no formula: arrays in, arrays out. Part of <fitline.h>. */
#ifndef FITLINE_LINEAR_H
#define FITLINE_LINEAR_H

#include "data.h"

/* Compressed sparse rows (CSR) or columns (CSC), as SciPy has them. Indices may be in any order, and repeated
 * entries add up. */
typedef struct {
    const void *offsets;   /* where each row's or column's entries start, and where the last one's end */
    const void *indices;   /* each entry's column or row */
    size_t count;          /* of the indices and the values */
    bool has_long_indices; /* offsets and indices are int64_t, and not int32_t */
    bool is_by_columns;
} fitline_sparsity;

/* Rows by columns. NaN and infinity are refused. */
typedef struct {
    const void *values;
    fitline_type type; /* FITLINE_DOUBLE or FITLINE_FLOAT */
    size_t rows, columns;
    ptrdiff_t row_stride, column_stride; /* in elements */
    const void *const *starts;           /* of each column, in place of `values`; or NULL */
    fitline_sparsity
        sparse; /* with offsets, x is sparse: `values` has its entries, and there are no strides */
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
    size_t most_steps; /* of the solver at each alpha; 0: as many as it needs */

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

    bool keeps_residuals; /* of fitline_linear_leave_one_out: fill the result's `residuals` */

    /* Of fitline_linear_glm and fitline_linear_huber, which read `sums_errors` and `start` too. They stop at
     * a step that moves the predictor by under 1e-8, or under `tolerance` if that is less and not 0. */
    const char *family; /* "binomial" or "multinomial"; or "poisson" or "gamma", with the log link */
    size_t classes;     /* of a multinomial, whose y holds their numbers, from 0 */
    double epsilon;     /* of Huber's loss; 1 or more */
    const double *start_intercepts; /* go with `start`; or NULL */
    double start_scale;             /* likewise; or 0 */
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

    const double *residuals; /* solution by solution: of each row, from the fit to all the others */
    double scale;            /* of Huber's loss */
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
/* A ridge for each alpha and, within that, each target, where W is 1 and every alpha is above 0. `errors` has
 * for each the mean over the rows of the weight times the squared error of the fit to all the other rows. */
FITLINE_API fitline_status fitline_linear_leave_one_out(const fitline_linear_data *data,
                                                        const fitline_linear_options *options,
                                                        fitline_linear **out, fitline_error *error);
/* With the deviance in place of SSE, for one target: a solution for each alpha in turn and, within that, each
 * class of a multinomial. `worst_gap` is 0, or NaN if the solver stopped short. */
FITLINE_API fitline_status fitline_linear_glm(const fitline_linear_data *data,
                                              const fitline_linear_options *options, fitline_linear **out,
                                              fitline_error *error);
/* One solution, of one target, and the scale s, that minimise the weighted sum of s (1 + H(residual / s))
 * plus alpha |b|^2. H(z) is z^2 within epsilon of 0, and goes on in straight lines. `worst_gap` is as above.
 */
FITLINE_API fitline_status fitline_linear_huber(const fitline_linear_data *data,
                                                const fitline_linear_options *options, fitline_linear **out,
                                                fitline_error *error);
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
