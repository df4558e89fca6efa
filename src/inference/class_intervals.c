#include "inference/class_intervals.h"

#include "base/vectors.h"

/* The softmax kernel holds a probability of 0 just below this. */
static const double LEAST_PROBABILITY = 1e-300;

/* It holds the covariance of the row's predictors, the classes' predictions, and a row of the meat. */
double *fl_class_scratch_create(fl_arena *arena, const fl_solution *solution) {
    size_t responses = fl_joint_responses(solution);
    return fl_vector(arena, responses * responses + responses + 1 + fl_joint_columns(solution));
}

static void find_covariance(const fl_class_row *row, double *image, double *covariance) {
    const fl_meat *meat = &row->solution->class_meat;
    size_t responses = row->solution->response_count, count = row->solution->column_count;
    for (size_t r = 0; r < responses; r++) {
        fl_clear(image, responses * count);
        for (size_t j = 0; j < count; j++)
            row->dense->add_scaled(image, row->whitened[j], meat->matrix.hi + (r * count + j) * meat->stride,
                                   responses * count);
        for (size_t other = 0; other < responses; other++)
            covariance[r * responses + other] = row->dense->dot(image + other * count, row->whitened, count);
    }
}

static double margin_of(const fl_class_row *row, const double *covariance, const double *gradient) {
    size_t responses = row->solution->response_count;
    double variance = 0;
    for (size_t r = 0; r < responses; r++)
        variance += gradient[r] * row->dense->dot(covariance + r * responses, gradient, responses);
    return row->critical * sqrt(variance);
}

/* The log odds of class k have the slope 1 by its own predictor, and -p_l / (1 - p_k) by that of class l. */
static void bound_probability(const fl_class_row *row, const double *covariance, const double *chances,
                              size_t own, double *gradient, double *ends) {
    size_t responses = row->solution->response_count;
    double rest = 0;
    for (size_t k = 0; k <= responses; k++)
        rest += k == own ? 0 : chances[k];
    for (size_t k = 1; k <= responses; k++)
        gradient[k - 1] = k == own ? 1 : -chances[k] / rest;
    bool has_odds = chances[own] > LEAST_PROBABILITY && rest > LEAST_PROBABILITY;
    double factor = has_odds ? exp(margin_of(row, covariance, gradient)) : NAN;
    ends[0] = chances[own] / (chances[own] + rest * factor);
    ends[1] = chances[own] / (chances[own] + rest / factor);
}

static void bound_log_odds(const fl_class_row *row, const double *covariance, const double *predictors,
                           size_t own, double *ends) {
    double variance = own ? covariance[(own - 1) * (row->solution->response_count + 1)] : 0;
    double margin = isfinite(predictors[own] - predictors[0]) ? row->critical * sqrt(variance) : NAN;
    ends[0] = predictors[own] - margin;
    ends[1] = predictors[own] + margin;
}

void fl_find_class_intervals(const fl_class_row *row, double *figures) {
    size_t responses = row->solution->response_count;
    double *covariance = row->scratch, *predictions = covariance + responses * responses;
    double *room = predictions + responses + 1;
    find_covariance(row, room, covariance);
    fl_copy(predictions, figures, responses + 1);
    for (size_t k = 0; k <= responses; k++, figures += 3) {
        figures[0] = predictions[k];
        if (row->scale == FITLINE_LINK_SCALE)
            bound_log_odds(row, covariance, predictions, k, figures + 1);
        else
            bound_probability(row, covariance, predictions, k, room, figures + 1);
    }
}
