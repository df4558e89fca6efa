/* The cost of a linear model on data, as an objective. */
#ifndef FL_ESTIMATORS_DESCENT_REGRESSION_H
#define FL_ESTIMATORS_DESCENT_REGRESSION_H

#include "estimators/descent/samples.h"
#include "model/model.h"
#include "optimize/objectives/objective.h"

/* lasso |b|_1 + ridge / 2 |b|^2, over all coefficients but the intercepts. */
typedef struct {
    const char *name; /* NULL if there is none */
    double lambda, l1_ratio;
    double lasso, ridge;
} fl_cost_penalty;

/* The rows of a cost as a fit takes them. */
typedef struct {
    const char *formula, *weights, *where;
    fitline_data *data;
} fl_training_set;

typedef struct {
    fl_samples rows; /* there are none unless the options ask for them */
    double loss_weight;
    fitline_data *data;      /* if they are a table of their own */
    const bool *is_held_out; /* else: for each row of the model */
} fl_validation_set;

typedef struct {
    const fl_descent_kernels *kernels;
    fitline_run run;
    fitline_data *data;
    const fitline_model *model; /* gives the design; it was fitted to all rows, even those held out */
    fl_training_set training;
    fl_validation_set validation;
    fitline_cost cost;
    fl_cost_penalty penalty;
    int64_t row_count, dropped_count;
    size_t terms, responses; /* the intercept, if there is one, is term 0 */
    bool has_intercept, is_full_rank;

    double total_weight;  /* of the rows; their number if they have no weights */
    double loss_weight;   /* the cost is the penalty plus this times the sum of the rows' weighted losses */
    fl_quadratic squares; /* the cost less the penalty if it is squared, and else the mean squared error */
    const fl_solution *least_squares; /* of the training rows */
    /* Of each term; about zero if there is no intercept. A standard deviation is never 0. */
    double *means, *deviations;
    double *response_deviations;

    /* Filled on demand, since squared error needs no rows. */
    fl_samples rows;
    bool has_rows;

    /* Filled on demand, unless least squares gives the minimum. */
    double *minimum;
    double least_cost;
    bool is_separated; /* the classes are, so that there is no minimum */
} fl_regression;

static inline bool fl_is_least_squares(const fl_regression *r) {
    return fl_is_squared(r->cost) && !r->penalty.name;
}

static inline bool fl_is_penalized(const fl_regression *r, size_t coefficient) {
    return r->penalty.name && coefficient % r->terms >= r->has_intercept;
}

/* NULL for an expression or the caller's function. */
static inline fl_regression *fl_regression_of(const fitline_objective *objective) {
    return objective->samples;
}

/* Allocates `squares` for the model that the fields above it describe. */
fitline_status fl_regression_begin(fitline_objective *objective, fitline_error *error);
/* Completes an objective whose `squares` hold the sum of squared errors, in `factor_columns` but not
 * `factor`. */
fitline_status fl_regression_complete(fitline_objective *objective, fitline_error *error);

/* The penalty at `point`. Adds its gradient to `gradient`, unless that is NULL. */
double fl_penalty_at(const fl_regression *regression, const double *point, double *gradient);

/* The two layouts of descent_kernels.h. Each fits in fl_packed_size doubles, which must start as zeros. */
typedef enum { FL_FOR_MOMENTS, FL_FOR_ROWS } fl_packing;
size_t fl_packed_size(const fl_regression *regression, fl_packing packing);
void fl_pack_point(const fl_regression *regression, fl_packing packing, const double *point, double *packed);
void fl_unpack_point(const fl_regression *regression, fl_packing packing, const double *packed,
                     double *point);

/* Between coefficients of the columns as they are and of the columns centred and scaled; in place.
 * A gradient goes the other way from a point, so it has a function of its own. */
void fl_to_standard(const fitline_objective *objective, double *point);
void fl_from_standard(const fitline_objective *objective, double *point);
void fl_gradient_to_standard(const fitline_objective *objective, double *gradient);
void fl_gradient_from_standard(const fitline_objective *objective, double *gradient);
fl_row_view fl_standard_view(const fl_regression *regression);

#endif
