/* The section of the kernels for descent. */
#ifndef FL_DESCENT_KERNELS_H
#define FL_DESCENT_KERNELS_H

#include "kernels/kernels.h"

typedef enum { FL_PLAIN, FL_MOMENTUM, FL_NESTEROV, FL_ADAGRAD, FL_RMSPROP, FL_ADAM } fl_update_kind;

/* An update rule and what it remembers. Its vectors, and those given with it, have `width` elements. */
typedef struct {
    fl_update_kind kind;
    double rate, momentum;
    size_t width; /* a multiple of FL_MAX_LANES */
    double *velocity, *squares;
    double first_decay, second_decay; /* Adam's betas to the power of the updates so far; they start at 1 */
} fl_update;

/* least + the sum over responses of |factor (point - centre)|^2.
 * A point has `stride` elements for each response: its coefficients, then zeros. */
typedef struct {
    size_t terms, responses;
    size_t stride;          /* a multiple of FL_MAX_LANES */
    double *factor;         /* the upper Cholesky factor of half the Hessian, row by row */
    double *factor_columns; /* the same, column by column */
    fl_dd_array centre;
    double least;
} fl_quadratic;

typedef enum { FL_SQUARED_ERROR, FL_ABSOLUTE_ERROR, FL_CROSS_ENTROPY } fl_row_loss;

/* Rows of a design. A point has `stride` elements for each response: its slopes, its intercept, then zeros.
 * A row of `y` holds the responses, then any weight, and then any offset. Only the cross-entropy has
 * offsets, and it has one response. */
typedef struct {
    const double *x, *y;
    size_t x_stride, y_stride; /* from one row to the next */
    size_t columns, responses; /* `columns` leaves out the intercept */
    size_t stride;             /* a multiple of FL_MAX_LANES, above `columns` */
    fl_row_loss loss;
    bool has_intercept, has_weights, has_offsets;
    size_t count;
    const uint32_t *order; /* the rows to take; NULL: the first `count` */
} fl_row_block;

/* Some rows of the caller's arrays of doubles or floats. No stride is 0. */
typedef struct {
    const fitline_column *columns;
    size_t width;
    const uint32_t *order; /* NULL: as they come */
    size_t first, count;   /* places in the order */
} fl_array_rows;

/* A pass of mini-batches, which may span blocks. */
typedef struct {
    fl_update *update;
    double *point;
    double *sums; /* of the unfinished batch; starts as zeros */
    size_t batch, filled;
    size_t rows_left; /* in the pass; the last batch may be short */
    double factor;    /* from sums to the gradient */
    bool is_mean;     /* and divide by the rows of the batch */
    double loss;      /* as `row_sums` returns it, summed so far */
    /* Each row adds ridge * point + lasso * sign(point) to the sums. Both are NULL if there is no penalty. */
    const double *ridge, *lasso;
} fl_batches;

struct fl_descent_kernels {
    void (*update)(fl_update *update, const double *gradient, double *point);

    /* Returns the value. Leaves factor (point - centre) in `image`. `gradient` may be NULL. */
    double (*quadratic)(const fl_quadratic *quadratic, const double *point, double *image, double *gradient);
    /* Updates and evaluates `count` times, or until the value overflows; returns how many times. */
    int64_t (*quadratic_steps)(const fl_quadratic *quadratic, fl_update *update, int64_t count, double *point,
                               double *image, double *gradient, double *value);
    /* Values at many points; columns[i] holds coefficient i of each, and is readable to a multiple of
     * FL_MAX_LANES, as `values` is writable. `scratch` has room for FL_MAX_LANES * terms. */
    void (*quadratic_block)(const fl_quadratic *quadratic, const double *const *columns, size_t count,
                            double *scratch, double *values);

    /* Returns the weighted sum of the rows' losses. Adds to `sums`, unless it is NULL, each row times its
     * weight and its residual (prediction - response) or, under the absolute error, the residual's sign. */
    double (*row_sums)(const fl_row_block *rows, const double *point, double *sums);
    void (*batch_steps)(const fl_row_block *rows, fl_batches *batches);
    /* Writes the rows as doubles, one after another. */
    void (*copy_rows)(const fl_array_rows *rows, double *out);
};

#endif
