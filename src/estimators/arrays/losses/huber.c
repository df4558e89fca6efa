/* Huber's loss with a concomitant scale s (Owen, 2007), which is convex in the coefficients and s together.
 *
 * At a given s it is a ridge under a fixed threshold. The best s then makes the weighted mean of
 * min(r^2 / s^2, epsilon^2) equal to 1. While the same rows are inliers that mean is all but linear in 1 /
 * s^2, and the coefficients in s, so secants find the one and predict the other. */
#include "estimators/arrays/losses/fit.h"
#include "linalg/order.h"

enum { USUAL_ROUNDS = 100, STEPS_PER_ROUND = 200, MOST_SAMPLED_ROWS = 4096 };
static const double DEVIATIONS_PER_MAD = 1.4826; /* of a normal distribution */
/* As shares of the spread of y. The scale of an exact fit ends on the first; steps count against the second.
 */
static const double LEAST_SCALE = 1e-10, LEAST_UNIT = 1e-5;
/* The most that a round divides or multiplies the scale by; the second, if no row is an outlier. */
static const double REACH = 10, SMOOTH_REACH = 1e3;
static const double NEAR = 1.2; /* scales within this ratio have about the same inliers */

typedef struct {
    double scale, excess; /* the latter is that mean, less 1 */
} trial;

typedef struct {
    fl_loss_fit fit;
    double spread;
    double low, high; /* bound the best scale */
    trial now, before;
    double *former_point;
} search;

/* The median and the scaled MAD of some rows; where most are equal, their mean distance from the median. */
static fitline_status describe_response(search *h, double *centre, fitline_error *error) {
    fl_job *job = h->fit.job;
    const fl_array_loss *l = &h->fit.loss;
    size_t step = job->rows / MOST_SAMPLED_ROWS + 1, count = 0, seen = 0;
    double *values = fl_vector(&job->arena, MOST_SAMPLED_ROWS),
           *scratch = fl_vector(&job->arena, MOST_SAMPLED_ROWS);
    FL_TRY(fl_arena_status(&job->arena, error));
    for (size_t i = 0; i < job->rows; i++)
        if (fl_loss_weight(l, i) > 0 && seen++ == count * step)
            values[count++] = l->y[i];
    *centre = l->has_intercept ? fl_quantile_of(values, count, false, 0.5, scratch) : 0;
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] -= *centre;
        mean += fabs(values[i]) / (double)count;
    }
    h->spread = DEVIATIONS_PER_MAD * fl_quantile_of(values, count, true, 0.5, scratch);
    if (h->spread == 0)
        h->spread = mean > 0 ? mean : fl_unit_near(*centre);
    return FITLINE_OK;
}

static fitline_status try_scale(search *h, double scale, fitline_error *error) {
    fl_loss_solver *s = &h->fit.solver;
    double epsilon = h->fit.job->options->epsilon;
    h->fit.loss.threshold = epsilon * scale;
    s->l2 = fl_job_alpha(h->fit.job, 0) * scale;
    s->unit = fmax(scale, LEAST_UNIT * h->spread);
    FL_TRY(fl_loss_solver_run(s, error));
    double clipped = s->totals[FL_LOSS_INLIER_SQUARES] / scale / scale +
                     epsilon * epsilon * s->totals[FL_LOSS_OUTLIER_WEIGHT];
    h->before = h->now;
    h->now = (trial){scale, clipped / h->fit.loss.weight - 1};
    *(h->now.excess > 0 ? &h->low : &h->high) = scale;
    return FITLINE_OK;
}

/* Whether the last two trials say more of the slope than the residuals do, which ignore how the fit moves. */
static bool trusts_secant(const search *h) {
    double ratio = h->before.scale / h->now.scale;
    return ratio > 0 && (fmax(ratio, 1 / ratio) < NEAR || h->now.excess / h->before.excess > 0.5);
}

static double next_scale(const search *h) {
    const double *totals = h->fit.solver.totals;
    double scale = h->now.scale, slope = totals[FL_LOSS_INLIER_SQUARES] / scale / scale / h->fit.loss.weight;
    if (trusts_secant(h))
        slope = (h->now.excess - h->before.excess) / (1 - pow(scale / h->before.scale, 2));
    double reach = totals[FL_LOSS_OUTLIER_WEIGHT] > 0 ? REACH : SMOOTH_REACH;
    double squared = slope > 0           ? 1 - h->now.excess / slope
                     : h->now.excess > 0 ? 0
                                         : INFINITY; /* of scale / next */
    double next =
        fmax(scale / fmin(sqrt(fmax(squared, 1 / (REACH * REACH))), reach), LEAST_SCALE * h->spread);
    return next >= h->low && next <= h->high ? next : sqrt(h->low) * sqrt(h->high);
}

static void predict_point(const search *h, double next) {
    double *point = h->fit.solver.point;
    double share = (next - h->now.scale) / (h->now.scale - h->before.scale);
    bool predicts = trusts_secant(h) && fabs(share) < 1;
    for (size_t j = 0; j < h->fit.loss.size; j++) {
        double value = point[j];
        point[j] += predicts ? share * (value - h->former_point[j]) : 0;
        h->former_point[j] = value;
    }
}

static fitline_status find_scale(search *h, int64_t *rounds, fitline_error *error) {
    const fitline_linear_options *options = h->fit.job->options;
    fl_loss_solver *s = &h->fit.solver;
    int64_t most = options->most_steps ? (int64_t)options->most_steps : USUAL_ROUNDS;
    bool is_warm = options->start && !h->fit.is_reduced && options->start_scale > 0;
    s->most_iterations = STEPS_PER_ROUND;
    FL_TRY(try_scale(h, is_warm ? options->start_scale : h->spread, error));
    for (*rounds = 0;; ++*rounds) {
        double next = next_scale(h);
        if (fabs(next - h->now.scale) <= s->tolerance * s->unit)
            return FITLINE_OK;
        if (*rounds == most)
            break;
        predict_point(h, next);
        FL_TRY(try_scale(h, next, error));
    }
    s->converged = false;
    return FITLINE_OK;
}

static fitline_status fit_huber(fl_job *job, fitline_error *error) {
    const fitline_linear_options *options = job->options;
    if (!(options->epsilon >= 1 && options->epsilon < INFINITY) || options->l1_ratios ||
        options->alpha_count != (options->alphas != NULL))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "Huber's loss needs an epsilon of 1 or more, and one ridge at most");
    search h = {.high = INFINITY};
    double centre;
    int64_t rounds;
    FL_TRY(fl_loss_fit_read(job, &h.fit, error));
    h.fit.loss.kind = FL_HUBER_LOSS;
    FL_TRY(describe_response(&h, &centre, error));
    FL_TRY(fl_job_reserve(job, 1, error));
    FL_TRY(fl_loss_fit_begin(&h.fit, &centre, error));
    h.former_point = fl_vector(&job->arena, h.fit.loss.size);
    FL_TRY(fl_arena_status(&job->arena, error));
    FL_TRY(find_scale(&h, &rounds, error));
    job->result->scale = h.now.scale;
    return fl_loss_fit_record(&h.fit, 0, rounds, error);
}

fitline_status fitline_linear_huber(const fitline_linear_data *data, const fitline_linear_options *options,
                                    fitline_linear **out, fitline_error *error) {
    return fl_job_run((fl_job){.data = data, .options = options, .solve = fit_huber}, out, error);
}
