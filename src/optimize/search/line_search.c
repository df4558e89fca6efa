#include "optimize/search/line_search.h"

#include <float.h>

enum { MOST_TRIALS = 1400 }; /* enough to cross the range of doubles */
/* From a point that is low enough, but past the minimum; a non-smooth one has no flat point to find. */
enum { MOST_STEPS_BACK = 2 };
static const double SUFFICIENT_DECREASE = 1e-4, MOST_GROWTH = 2, CAUTION = 0.1, UNBOUNDED = 1e100;

typedef struct {
    double t, slope, value;
} bound;

double fl_cautious_step_size(const fl_search *search, const double *direction) {
    return fmin(CAUTION / fl_relative_size(direction, search->now.point, 1, search->size), DBL_MAX);
}

bool fl_is_unbounded(const fl_search *search, const fl_state *state) {
    return !search->convex && (state->value < -UNBOUNDED * fl_larger(fabs(search->first_value), 1) ||
                               fl_largest(state->point, search->size) > UNBOUNDED * search->scale);
}

/* Where a slope that changes evenly is zero, kept well inside the bracket. */
static double next_trial(bound start, bound low, bound high) {
    if (isinf(high.t))
        return low.t * (low.slope > start.slope ? fmin(start.slope / (start.slope - low.slope), MOST_GROWTH)
                                                : MOST_GROWTH);
    double share = high.slope > 0 ? low.slope / (low.slope - high.slope) : 0.5;
    if (low.t == 0 && isnan(high.slope))
        share = 0.1;
    return low.t + fmin(fmax(share, low.t == 0 ? 1e-3 : 0.1), 0.9) * (high.t - low.t);
}

/* Close to a minimum the values differ by less than their rounding, and then the slopes decide. */
static bool goes_too_far(const fl_search *search, bound start, bound low, bound at) {
    double decrease = search->now.value - search->trial.value;
    double noise = 4 * DBL_EPSILON * fabs(search->now.value);
    if (fabs(decrease) <= noise)
        return at.slope > -0.5 * start.slope;
    /* Above the last low point, a rise has been crossed, and the nearest minimum lies before it. */
    return decrease < SUFFICIENT_DECREASE * at.t * -start.slope || at.value > low.value + noise;
}

static bool try_at(fl_search *search, const double *direction, bound *at) {
    fl_add_scaled(search->trial.point, search->now.point, at->t, direction, search->size);
    bool is_finite = fl_search_evaluate(search, &search->trial);
    at->slope = is_finite ? fl_dot(search->trial.gradient, direction, search->size) : NAN;
    at->value = search->trial.value;
    return is_finite;
}

static double find_step_size(fl_search *search, const double *direction, double first, double slope_share) {
    const bound start = {0, fl_dot(search->now.gradient, direction, search->size), search->now.value};
    if (!(start.slope < 0))
        return 0;
    bound low = start;
    bound high = {INFINITY, NAN, NAN};
    bound at = {.t = first};
    int steps_back = 0;
    for (int trials = 0; trials < MOST_TRIALS && at.t > low.t && at.t < high.t; trials++) {
        bool is_finite = try_at(search, direction, &at);
        if (!is_finite || goes_too_far(search, start, low, at) ||
            (at.slope > slope_share * -start.slope && steps_back++ < MOST_STEPS_BACK))
            high = at;
        else if (at.slope < slope_share * start.slope && !fl_is_unbounded(search, &search->trial))
            low = at;
        else
            return at.t;
        if (high.t - low.t < DBL_EPSILON * low.t)
            break;
        at.t = next_trial(start, low, high);
    }
    return low.t > 0 && try_at(search, direction, &low) && search->trial.value < search->now.value ? low.t
                                                                                                   : 0;
}

double fl_line_search(fl_search *search, double *direction, double first, double slope_share) {
    /* A direction of ordinary length keeps slopes from overflowing. A power of two changes no digits. */
    double length = fl_largest(direction, search->size);
    if (!isnormal(length))
        return 0;
    double unit = ldexp(1, ilogb(length));
    fl_scale(direction, 1 / unit, search->size);
    double t = find_step_size(search, direction, fmin(first * unit, DBL_MAX), slope_share);
    if (t == 0 || fl_largest_gap(search->trial.point, search->now.point, search->size) == 0)
        return 0;
    fl_search_accept(search);
    return t / unit;
}
