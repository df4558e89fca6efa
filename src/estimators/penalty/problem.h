/* A penalised problem in standard units:
 *
 *     minimise |y - X b|^2 / 2 + sum over j of (l1 f_j |b_j| + l2 (f_j b_j)^2 / 2)
 *
 * The rows carry the roots of their shares of the weight, the columns of X have unit variance or are zero,
 * y is in `unit`s, and f holds the penalty factors. It is held as X'X, as X itself, or implicitly, as an
 * operator on the caller's matrix. */
#ifndef FL_ESTIMATORS_PENALTY_PROBLEM_H
#define FL_ESTIMATORS_PENALTY_PROBLEM_H

#include "linalg/matrix.h"

typedef struct fl_operator_problem fl_operator_problem;

/* Columns in 16 bits, each in multiples of its step. They are a quarter of the bytes to read. */
typedef struct {
    int16_t *cells;
    double *steps;
    size_t length; /* with the padding */
} fl_quantised;

/* Its steps are zeros. A failure is recorded in the arena. */
fl_quantised fl_quantised_create(fl_arena *arena, size_t rows, size_t columns);
void fl_quantise(const fl_engine *engine, const double *values, size_t rows, const fl_quantised *out,
                 size_t column);

static inline int16_t *fl_quantised_column(const fl_quantised *quantised, size_t column) {
    return quantised->cells + column * quantised->length;
}

typedef struct {
    size_t size;
    fl_dd_array linear_term; /* X'y */
    double squares;          /* y'y */
    double *norms;           /* of the columns */
    double *sizes;           /* the norms that rounding errors are in proportion to */
    double *penalty_factors;
    bool is_positive;   /* b may not be negative */
    size_t most_rounds; /* of the solver at one penalty; 0: no limit */

    /* Back to the user's units. The centres are those that were subtracted; the last is the response's. */
    fl_dd *centres;
    double *deviations; /* standard; 0 for a constant column */
    double unit;
    bool needs_exact_sums; /* rounded sums have left a deviation with too few digits */

    fl_dd_array gram; /* both triangles; `hi` is NULL under rows */
    size_t stride;
    fl_matrix tested_rows; /* if the source keeps them: their columns, and then y */

    fl_matrix x;
    double *y;
    size_t first_tested, tested; /* rows of a fold, which follow the padding of x and y */

    fl_operator_problem *implicit; /* NULL unless it stands in for both of those */
    fl_quantised quantised;        /* X, if that is dense and not held as X'X */
} fl_problem;

static inline bool fl_problem_is_sparse(const fl_problem *problem) {
    return problem->implicit && !problem->quantised.cells;
}

#define FL_NO_FOLD SIZE_MAX

/* Where problems come from: moments or rows. */
typedef struct fl_problem_source fl_problem_source;
struct fl_problem_source {
    size_t size, fold_count;
    bool has_intercept, is_standardized, is_wide, is_exact, is_positive;
    bool keeps_rows;     /* so that mean_error loses no digits to rounded sums */
    bool fits_constants; /* with no intercept, a column's deviation is taken about 0, so that a constant may
                            stand in */
    size_t most_rounds;
    double weight_root; /* of the sum of all the weights */
    /* The problem of all rows outside `fold`, whose response is in the same unit for every fold. */
    fitline_status (*build)(const fl_problem_source *source, fl_arena *arena, const fl_engine *engine,
                            size_t response, size_t fold, fl_problem *problem, fitline_error *error);
    /* The weighted mean of the squared errors of a solution over `fold`, or over all rows, in the problem's
     * units. `scratch` has room for `scratch_size` doubles. */
    double (*mean_error)(const fl_problem_source *source, const fl_engine *engine, size_t response,
                         size_t fold, const fl_problem *problem, const double *point, double *scratch);
    size_t scratch_size;
    double problem_bytes;
};

/* Works on `count` problems of a source side by side, as far as memory allows. Each gets an empty arena, and
 * an engine that it may poll. */
typedef fitline_status fl_problem_work(void *context, const fl_engine *engine, fl_arena *arena, size_t index,
                                       fitline_error *error);
fitline_status fl_work_problems(const fl_problem_source *source, const fl_engine *engine, size_t count,
                                fl_problem_work *work, void *context, fitline_error *error);

/* Allocates what every problem has. A failure is recorded in the arena. */
fl_problem fl_problem_create(fl_arena *arena, const fl_problem_source *source);

/* Records a column's mean and standard deviation, and asks the rank rule whether it is constant. `size` is
 * the root mean square of the values that were summed, or 0 if nothing cancelled. */
void fl_problem_describe(fl_problem *problem, const fl_problem_source *source, size_t column, fl_dd mean,
                         double deviation, double size);

/* The least penalty on |b|_1, in the user's units, that zeroes every coefficient. */
double fl_problem_lambda_max(const fl_problem *problem);

/* Fills `coefficients` in the user's units, and returns the intercept. */
fl_dd fl_problem_restate(const fl_problem *problem, const double *point, double *coefficients);

/* y - X point, under rows. */
void fl_problem_residuals(const fl_problem *problem, const fl_engine *engine, const double *point,
                          double *out);

#endif
