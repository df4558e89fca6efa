/* The cost of a linear model on data, as an objective. */
#ifndef FL_ESTIMATORS_DESCENT_REGRESSION_H
#define FL_ESTIMATORS_DESCENT_REGRESSION_H

#include "estimators/descent/samples.h"
#include "model/model.h"
#include "optimize/objectives/objective.h"

typedef struct {
    const fl_descent_kernels *kernels;
    fitline_run run;
    fitline_data *data;
    const fitline_model *model;
    fitline_cost cost;
    int64_t row_count, dropped_count;
    size_t terms, responses; /* the intercept, if there is one, is term 0 */
    bool has_intercept, is_full_rank;

    double loss_weight;   /* the cost is this times the sum of the rows' losses */
    fl_quadratic squares; /* the cost, or under MAE the mean squared error */
    /* Of each term; about zero if there is no intercept. A standard deviation is never 0. */
    double *means, *deviations;
    double *response_deviations;

    /* Filled on demand, since squared error needs no rows. */
    fl_samples rows;
    bool has_rows;

    /* Filled on demand, under MAE. */
    double *least_absolute;
    double least_absolute_cost;
} fl_regression;

/* NULL for an expression or the caller's function. */
static inline fl_regression *fl_regression_of(const fitline_objective *objective) {
    return objective->samples;
}

/* Allocates `squares` for the model that the fields above it describe, and sets `loss_weight`. */
fitline_status fl_regression_begin(fitline_objective *objective, fitline_error *error);
/* Completes an objective whose `squares` hold the sum of squared errors, in `factor_columns` but not
 * `factor`. */
fitline_status fl_regression_complete(fitline_objective *objective, fitline_error *error);

/* Borrows the rows from arrays if it can, and else reads the data again, under the `run` that it was given.
 */
fitline_status fl_regression_need_rows(fitline_objective *objective, fitline_error *error);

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
fl_row_view fl_standard_view(const fl_regression *regression);

#endif
