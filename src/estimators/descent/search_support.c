#include "estimators/descent/search_support.h"

#include <math.h>

#include "estimators/descent/epoch.h"
#include "estimators/descent/exact_solution.h"
#include "estimators/descent/load_samples.h"
#include "estimators/descent/minimum.h"

/* The work that may go on an exact solution that is only for comparison. */
static const double COMPARISON_WORK = 2e8;
/* For steps of about the size of the rate: the share of the way to the minimum that the first ones go. */
static const double FIRST_SHARE = 0.1;
/* Columns whose means are so near 0, and whose deviations so near 1, gain little from scaling. */
static const double SCALED_SLACK = 0.25;
static const double LOGISTIC_CURVATURE = 0.25; /* the most that p (1 - p) can be */

static fitline_status prepare(fitline_objective *objective, const fitline_descent_options *options,
                              fitline_error *error) {
    const fl_regression *r = fl_regression_of(objective);
    if (options->batch && !options->in_order)
        FL_TRY(fl_check_shuffle(r->row_count, error));
    if (options->batch)
        FL_TRY(fl_regression_need_rows(objective, error));
    if (fl_is_least_squares(r) || options->rule.maximize)
        return FITLINE_OK;
    bool only_compares = options->fixed_steps && (options->rule.rate != 0 || options->batch);
    if (only_compares && fl_minimum_work(objective) > COMPARISON_WORK)
        return FITLINE_OK;
    return fl_find_minimum(objective, error);
}

/* About how far the standardised coefficients have to go. */
static double typical_residual(const fitline_objective *objective, double value) {
    const fl_regression *r = fl_regression_of(objective);
    if (r->cost == FITLINE_LOG_LOSS)
        return 1; /* in log odds */
    double mean = value / (r->loss_weight * r->total_weight * (double)r->responses);
    return r->cost == FITLINE_MAE ? mean : sqrt(mean);
}

static double first_step_size(const fitline_objective *objective, double value) {
    const fl_regression *r = fl_regression_of(objective);
    if (r->cost == FITLINE_MAE)
        return typical_residual(objective, value);
    double curvature = r->cost == FITLINE_LOG_LOSS ? LOGISTIC_CURVATURE : 2;
    return 1 / (curvature * r->loss_weight * r->total_weight);
}

/* A standardised row has a squared length of about its terms, and a batch curves less the more it holds. */
static double first_epoch_rate(const fitline_objective *objective, const fl_method *method,
                               const fitline_descent_options *options, double value) {
    const fl_regression *r = fl_regression_of(objective);
    double rate = 0.5 * (1 - options->rule.momentum) / (1 + (double)r->terms / (double)options->batch);
    if (fl_is_linear(method) && r->cost != FITLINE_MAE)
        return rate;
    return FIRST_SHARE * rate * (options->rule.maximize ? 1 : typical_residual(objective, value));
}

static const char *why_no_minimum(const fitline_objective *objective) {
    return fl_regression_of(objective)->is_separated
               ? "The terms predict the class of some rows perfectly (separation), so the cost has no "
                 "minimum, "
                 "and the coefficients grow for as long as the steps go on. A ridge penalty gives it one."
               : NULL;
}

static bool is_scaled(const fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    for (size_t j = r->has_intercept; j < r->terms; j++)
        if (fabs(r->means[j]) > SCALED_SLACK || fabs(r->deviations[j] - 1) > SCALED_SLACK)
            return false;
    return true;
}

static int64_t sample_count(const fitline_objective *objective) {
    return fl_regression_of(objective)->row_count;
}

static size_t fused_width(const fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    return fl_is_least_squares(r) ? fl_packed_size(r, FL_FOR_MOMENTS) : 0;
}

static int64_t fused_steps(const fitline_objective *objective, fl_update *update, int64_t count,
                           const fl_state *from, fl_state *to, double *scratch) {
    const fl_regression *r = fl_regression_of(objective);
    double *point = scratch;
    double *gradient = scratch + update->width;
    double *image = scratch + 2 * update->width;
    fl_pack_point(r, FL_FOR_MOMENTS, from->point, point);
    fl_pack_point(r, FL_FOR_MOMENTS, from->gradient, gradient);
    to->value = from->value;
    count = r->kernels->quadratic_steps(&r->squares, update, count, point, image, gradient, &to->value);
    fl_unpack_point(r, FL_FOR_MOMENTS, point, to->point);
    fl_unpack_point(r, FL_FOR_MOMENTS, gradient, to->gradient);
    return count;
}

const fl_finite_sum fl_regression_finite_sum = {
    .prepare = prepare,
    .has_solution = fl_has_exact_solution,
    .why_no_minimum = why_no_minimum,
    .solution = fl_exact_solution,
    .solution_size = fl_exact_solution_size,
    .compare = fl_compare_with_exact,
    .add_verdict = fl_add_exact_verdict,
    .preconditioning = ", on standardised columns",
    .to_standard = fl_to_standard,
    .from_standard = fl_from_standard,
    .gradient_to_standard = fl_gradient_to_standard,
    .gradient_from_standard = fl_gradient_from_standard,
    .is_scaled = is_scaled,
    .typical_distance = typical_residual,
    .first_step_size = first_step_size,
    .sample_count = sample_count,
    .epoch_work = fl_epoch_work,
    .first_epoch_rate = first_epoch_rate,
    .create_epochs = fl_epochs_create,
    .run_epoch = fl_run_epoch,
    .fused_width = fused_width,
    .fused_steps = fused_steps,
};
