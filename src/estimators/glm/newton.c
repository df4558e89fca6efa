#include "estimators/glm/newton.h"

#include <math.h>

enum { USUAL_ITERATIONS = 200, MOST_TRIALS = 40, PLAIN_HALVINGS = 4, SLOW_STEPS_TO_EXAMINE = 3 };
/* A step is slow if the root of the decrement keeps more than this share. Under separation it keeps 0.6. */
static const double SLOW_RATE = 0.3;
/* The information is summed again once the predictor has moved this far from where it was summed. */
static const double STALE_MOVEMENT = 0.1;
/* What reused information is expected to leave of a step, until a rate has been seen. */
static const double GUESSED_RATE = 0.05;
/* The last step is foreseen from the rate. Missing the tolerance by this factor does not repay another pass.
 */
static const double TOLERATED_MISS = 4;
/* Steps this small that no longer shrink are rounding. */
static const double NOISE_SIZE = 1e-7;
/* What rounding may add to a deviance, as shares of it and of the unit information. */
static const double DEVIANCE_NOISE = 1e-10, UNIT_NOISE = 1e-13;

typedef struct {
    double rate;        /* at which the last step shrank */
    double former_rate; /* and the one before */
    double staleness;   /* the sum of the steps since the information was summed */
    int slow_steps;     /* in a row */
} history;

static fitline_status accept(fl_newton *n, history *h, double deviance, fitline_error *error) {
    double former = n->decrement, moved = n->length * n->size;
    n->deviance = deviance;
    FL_TRY(n->accept(n->context, n, error));
    n->size = n->decrement > 0 ? sqrt(n->decrement / n->unit) : 0;
    h->former_rate = h->rate;
    h->rate = former > 0 ? sqrt(fmax(n->decrement, 0) / former) : GUESSED_RATE;
    h->staleness = n->effort == FL_GRADIENT_ONLY ? h->staleness + moved : 0;
    h->slow_steps = h->rate > SLOW_RATE ? h->slow_steps + 1 : 0;
    return FITLINE_OK;
}

/* Rates under L-BFGS are uneven, and costly information that comes too soon must be summed again. */
static bool is_next_step_last(const fl_newton *n, const history *h) {
    if (n->effort >= FL_FULL_INFORMATION && !n->is_only_scoring)
        return n->size * fmin(2 * n->size, 1) <= n->tolerance;
    if (n->is_costly)
        return n->size * fmin(fmax(h->rate, h->former_rate), 1) <= n->tolerance * TOLERATED_MISS / 2;
    return n->size * fmin(h->rate, 1) <= n->tolerance;
}

static fl_effort choose_effort(fl_newton *n, const history *h) {
    if (is_next_step_last(n, h) && !n->only_approaches)
        return FL_FINAL_INFORMATION;
    if (n->is_costly && !n->may_sample)
        return h->slow_steps > 1 ? FL_FULL_INFORMATION : FL_GRADIENT_ONLY;
    bool is_stale = h->staleness + n->size > STALE_MOVEMENT;
    /* Near the minimum only a poor sample is slow; far from it, one that stays so may hide separation. */
    if (h->slow_steps > (is_stale ? SLOW_STEPS_TO_EXAMINE : 0))
        n->may_sample = false;
    if (is_stale && n->may_sample)
        return FL_SAMPLED_INFORMATION;
    bool repays = !n->is_only_scoring && (n->is_cheap || h->slow_steps > 0);
    return is_stale || repays ? FL_FULL_INFORMATION : FL_GRADIENT_ONLY;
}

/* Where an exponential dwarfs the responses, Newton's step lowers the predictor by only 1. */
static fitline_status lengthen(fl_newton *n, double *deviance, fitline_error *error) {
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        double further;
        FL_TRY(n->try_step(n->context, 2 * n->length, FL_GRADIENT_ONLY, &further, error));
        if (!(further < *deviance))
            break;
        n->length *= 2;
        *deviance = further;
    }
    return n->try_step(n->context, n->length, n->effort, deviance, error);
}

/* Leaves a length of 0 if no step helps. After a few halvings each cut is deeper than the last, since a step
 * from a flat tail may be too long by hundreds of powers of ten. */
static fitline_status search_line(fl_newton *n, double *deviance, fitline_error *error) {
    double allowed = n->deviance + DEVIANCE_NOISE * fabs(n->deviance) + UNIT_NOISE * n->unit;
    n->length = 1;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        FL_TRY(n->try_step(n->context, n->length, n->effort, deviance, error));
        if (*deviance <= allowed)
            return trial == 0 && n->far_deviance > 0 && *deviance > n->far_deviance &&
                           n->size > STALE_MOVEMENT
                       ? lengthen(n, deviance, error)
                       : FITLINE_OK;
        n->length = ldexp(n->length, trial < PLAIN_HALVINGS ? -1 : PLAIN_HALVINGS - 2 - trial);
    }
    n->length = 0;
    return FITLINE_OK;
}

static fitline_status judge(fl_newton *n, history *h, fitline_error *error) {
    double tolerance = n->tolerance * (n->effort == FL_FINAL_INFORMATION ? TOLERATED_MISS : 1);
    bool is_small = n->size <= tolerance || (n->size <= NOISE_SIZE && h->slow_steps > 1);
    bool is_settled = is_small && (n->only_approaches || n->effort == FL_FINAL_INFORMATION);
    bool is_suspect = h->slow_steps >= SLOW_STEPS_TO_EXAMINE && n->effort >= FL_FULL_INFORMATION;
    if (n->examine && (is_settled || is_suspect))
        return n->examine(n->context, is_settled, &n->verdict, error);
    n->verdict = is_settled ? FL_FINITE : FL_UNDECIDED;
    return FITLINE_OK;
}

static fitline_status stand(fl_newton *n, history *h, fl_effort effort, fitline_error *error) {
    double deviance;
    n->effort = effort;
    n->length = n->decrement = 0;
    FL_TRY(n->try_step(n->context, 0, effort, &deviance, error));
    n->deviance = deviance;
    return isfinite(deviance) ? accept(n, h, deviance, error) : FITLINE_OK;
}

fitline_status fl_newton_run(fl_newton *n, fitline_error *error) {
    history h = {0};
    n->verdict = FL_UNDECIDED;
    fl_effort first = n->may_sample ? FL_SAMPLED_INFORMATION : FL_FULL_INFORMATION;
    FL_TRY(stand(n, &h, n->has_information ? FL_GRADIENT_ONLY : first, error));
    n->has_information = false;
    if (!isfinite(n->deviance))
        return FITLINE_OK;
    for (int left = n->most_iterations ? n->most_iterations : USUAL_ITERATIONS; left > 0; left--) {
        bool was_fresh = n->effort >= FL_FULL_INFORMATION;
        double deviance;
        n->effort = choose_effort(n, &h);
        FL_TRY(search_line(n, &deviance, error));
        if (n->length == 0 && was_fresh)
            break;
        n->iterations++;
        FL_TRY(n->length > 0 ? accept(n, &h, deviance, error) : stand(n, &h, FL_FULL_INFORMATION, error));
        FL_TRY(judge(n, &h, error));
        if (n->verdict != FL_UNDECIDED)
            return FITLINE_OK;
    }
    return n->only_approaches ? FITLINE_OK : stand(n, &h, FL_FINAL_INFORMATION, error);
}
