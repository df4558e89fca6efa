/* A loss that is summed over the rows of an array, and its derivatives by the coefficients.
 *
 * A point has, for each output, a coefficient for each column and then the predictor at the columns' centres.
 */
#ifndef FL_ESTIMATORS_ARRAYS_LOSSES_LOSS_H
#define FL_ESTIMATORS_ARRAYS_LOSSES_LOSS_H

#include "kernels/family_kernels.h"
#include "linalg/operator.h"

typedef enum { FL_FAMILY_LOSS, FL_MULTINOMIAL_LOSS, FL_HUBER_LOSS } fl_loss_kind;

/* What an evaluation adds up. Huber's deviance is r^2 within the threshold, and linear beyond it. */
enum { FL_LOSS_DEVIANCE, FL_LOSS_INFORMATION, FL_LOSS_INLIER_SQUARES, FL_LOSS_OUTLIER_WEIGHT };

typedef struct {
    fl_loss_kind kind;
    fl_distribution distribution;
    double threshold;
    size_t outputs; /* the classes of a multinomial, or else 1 */
    const double *y, *weights;
    double weight; /* of all rows */
    bool has_intercept;
    bool keeps_scores;

    fl_operator op;
    size_t terms, size; /* of a point: for one output, and for all */
    double *centres;
    double *deviations; /* about the centres; NULL until they are needed */
    /* For each output and row, at the last point. */
    size_t stride;
    double *curvatures; /* the second derivatives; of a multinomial, the probabilities */
    double *predictors, *scores;
} fl_array_loss;

/* Reads the first group of fields. It must not move afterwards. */
fitline_status fl_loss_create(fl_arena *arena, const fl_engine *engine, const fitline_array *x,
                              fl_array_loss *loss, fitline_error *error);

fitline_status fl_loss_find_deviations(fl_arena *arena, fl_array_loss *loss, fitline_error *error);

/* The gradient is that of the log-likelihood, which is minus half the deviance. */
fitline_status fl_loss_evaluate(const fl_array_loss *loss, const double *point, double *gradient,
                                double totals[FL_OPERATOR_TOTALS], fitline_error *error);

/* The information at the last point, times a vector. */
fitline_status fl_loss_multiply(const fl_array_loss *loss, const double *vector, double *out,
                                fitline_error *error);

/* The upper triangle of that information, as one row in so many shows it. */
fitline_status fl_loss_information(const fl_array_loss *loss, size_t row_step, double *matrix, size_t stride,
                                   fitline_error *error);

static inline double fl_loss_weight(const fl_array_loss *loss, size_t row) {
    return loss->weights ? loss->weights[row] : 1;
}

#endif
