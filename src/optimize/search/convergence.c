#include "optimize/search/convergence.h"

#include <fenv.h>
#include <float.h>

#include "base/digits.h"
#include "base/random.h"
#include "base/spelling.h"
#include "optimize/search/subgradient.h"

enum { MOST_ESCAPES = 100, RANDOM_DIRECTIONS = 24, MOST_PROBED_AXES = 2000 };
static const double ROUNDING = 4 * DBL_EPSILON, FIRST_RADIUS = 1e-6, PROBE_GROWTH = 4, ESCAPE_SHARE = 0.01,
                    POLE_SHARE = 1e-3;

fl_convergence_test fl_convergence_test_create(fl_search *search) {
    return (fl_convergence_test){.search = search,
                                 .hessian = fl_hessian_create(search),
                                 .move = fl_search_vector(search),
                                 .radii = fl_search_vector(search),
                                 .direction = fl_search_vector(search),
                                 .scratch = search->has_solution ? fl_vector(&search->arena, 4 * search->size)
                                                                 : NULL};
}

/* Whether the move that is left is lost in rounding, or finer than the method can see. */
static bool is_unresolvable(const fl_convergence_test *test, double resolution) {
    const fl_search *search = test->search;
    return fl_relative_size(test->move, search->now.point, DBL_MIN, search->size) <= ROUNDING ||
           fl_largest(test->move, search->size) <= resolution * (1 + 1e-6);
}

static fl_evidence compare_with_solution(fl_convergence_test *test, double resolution) {
    const fl_search *search = test->search;
    double least;
    search->convex->solution(search->objective, search->now.point, test->move, &least);
    fl_add_scaled(test->move, test->move, -1, search->now.point, search->size);
    if (is_unresolvable(test, resolution))
        return FL_NEAR_SOLUTION;
    return search->convex->compare(search->objective, &search->now, test->move,
                                   search->settings->options.tolerance, test->scratch);
}

/* The largest share that the move is of a coordinate. One that is within the tolerance of zero has no size
 * to be relative to, and counts as 1. */
static double relative_distance(const fl_convergence_test *test) {
    const fl_search *search = test->search;
    double most = 0;
    for (size_t i = 0; i < search->size; i++) {
        double size = fabs(search->now.point[i]);
        most = fl_larger(fabs(test->move[i]) / (size > search->settings->options.tolerance ? size : 1), most);
    }
    return most;
}

/* How many times too far the minimum of the local quadratic is, in place or in value. */
static double error_ratio_of(const fl_convergence_test *test, double distance, double decrease) {
    const fl_search *search = test->search;
    double tolerance = search->settings->options.tolerance;
    double so_far = search->first_value - search->now.value;
    double allowed = tolerance * fl_larger(fabs(search->now.value), tolerance * fmin(so_far, 1));
    if (!isfinite(decrease))
        return INFINITY;
    return fl_larger(distance / tolerance, decrease == 0 ? 0 : sqrt(decrease / allowed));
}

typedef enum { RISES, FALLS, STAYS_FLAT } probe_result;

/* Probes ever further out until the value differs by more than `noise`. If it falls twice running, it goes on
 * far enough to leave the flat region, and ends with that point in `trial`. */
static probe_result probe_direction(fl_convergence_test *test, double radius, double noise) {
    fl_search *search = test->search;
    const double *point = search->now.point;
    double unit = 1 / fl_relative_size(test->direction, point, 1, search->size);
    double lowest = search->now.value - noise;
    double best_radius = 0;
    int decreases = 0;
    for (int turn = 0; (radius <= 1 || turn < 2) && (decreases < 2 || radius <= ESCAPE_SHARE); turn++) {
        fl_add_scaled(search->trial.point, point, radius * unit, test->direction, search->size);
        double value = fl_search_value(search, search->trial.point, NULL);
        if (value < lowest && isfinite(value)) {
            lowest = value;
            best_radius = radius;
            decreases++;
        } else if (decreases >= 2) {
            break;
        } else if (!(value <= search->now.value + noise)) {
            return RISES;
        }
        radius *= PROBE_GROWTH;
    }
    if (decreases == 0)
        return STAYS_FLAT;
    fl_add_scaled(search->trial.point, point, best_radius * unit, test->direction, search->size);
    return fl_search_evaluate(search, &search->trial) ? FALLS : RISES;
}

static bool leaves_range(fl_search *search) {
    feclearexcept(FE_UNDERFLOW | FE_OVERFLOW);
    fl_search_value(search, search->now.point, search->trial.gradient);
    return fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) != 0;
}

/* Curvature finds ordinary saddles; the axes and random directions find those as flat as x^3 or x*y*z. */
static fl_test_result probe_for_lower_point(fl_convergence_test *test, double radius, double noise) {
    fl_search *search = test->search;
    size_t axes = fl_min(search->size, MOST_PROBED_AXES);
    fl_random random = {.purpose = FL_FOR_DIRECTIONS};
    bool is_flat_somewhere = false;
    for (size_t turn = 0; turn < 1 + axes + RANDOM_DIRECTIONS; turn++) {
        bool is_axis = turn >= 1 && turn <= axes;
        for (size_t i = 0; i < search->size; i++)
            test->direction[i] = is_axis ? i + 1 == turn : fl_random_signed(&random);
        if (turn == 0)
            fl_flattest_direction(&test->hessian, test->direction);
        for (int side = 0; side < 2; side++) {
            probe_result found = probe_direction(test, radius, noise);
            if (found == FALLS)
                return search->escapes < MOST_ESCAPES ? FL_AT_SADDLE : FL_NOT_CONVERGED;
            is_flat_somewhere |= found == STAYS_FLAT;
            fl_scale(test->direction, -1, search->size);
        }
    }
    return is_flat_somewhere && leaves_range(search) ? FL_ON_PLATEAU : FL_AT_MINIMUM;
}

static bool has_zero_subgradient(fl_convergence_test *test, double resolution) {
    fl_search *search = test->search;
    double tolerance = search->settings->options.tolerance;
    for (size_t i = 0; i < search->size; i++)
        test->radii[i] = fl_larger(tolerance * fl_larger(fabs(search->now.point[i]), 1), resolution);
    return fl_has_zero_subgradient(search, test->radii, test->move);
}

/* Next to a pole, the last digit of the point is worth about as much as a far longer move uphill. */
static bool is_at_pole(fl_convergence_test *test) {
    fl_search *search = test->search;
    const double *point = search->now.point;
    const double *gradient = test->hessian.gradient;
    double last_digit = 0;
    for (size_t i = 0; i < search->size; i++) {
        last_digit += DBL_EPSILON * fabs(point[i] * gradient[i]);
        search->trial.point[i] =
            point[i] + copysign(FIRST_RADIUS * fl_larger(fabs(point[i]), 1), gradient[i]);
    }
    double rise = fl_search_value(search, search->trial.point, NULL) - search->now.value;
    return rise > ROUNDING * fabs(search->now.value) && last_digit > POLE_SHARE * rise;
}

static fl_evidence judge_newton_step(fl_convergence_test *test, double decrease, double resolution,
                                     bool is_stuck) {
    fl_search *search = test->search;
    double error_ratio = error_ratio_of(test, relative_distance(test), decrease);
    search->test_threshold = fl_largest(search->now.gradient, search->size) / fmin(fmax(error_ratio, 2), 1e4);
    if (error_ratio <= 1 || (isfinite(error_ratio) && is_unresolvable(test, resolution)))
        return FL_SMALL_NEWTON_STEP;
    /* The rounding of larger terms may keep a small coordinate from ever getting its own digits. */
    double distance = fl_relative_size(test->move, search->now.point, 1, search->size);
    return is_stuck && error_ratio_of(test, distance, decrease) <= 1 ? FL_SMALL_ABSOLUTE_STEP
                                                                     : FL_NO_EVIDENCE;
}

static fl_test_result test_function(fl_convergence_test *test, double resolution, bool is_stuck) {
    fl_search *search = test->search;
    fl_hessian_measure(&test->hessian);
    fl_newton_move(&test->hessian, test->move);
    double radius = FIRST_RADIUS;
    double decrease = fabs(fl_dot(test->hessian.gradient, test->move, search->size)) / 2;
    test->evidence = judge_newton_step(test, decrease, resolution, is_stuck);
    if (test->evidence == FL_NO_EVIDENCE) {
        if (!is_stuck || !has_zero_subgradient(test, resolution))
            return FL_NOT_CONVERGED;
        test->evidence = FL_ZERO_SUBGRADIENT;
        /* Lower points may lie as far off as the non-differentiable point does. */
        decrease = 0;
        radius = fl_larger(4 * fl_relative_size(test->radii, search->now.point, 1, search->size), radius);
    }
    if (is_at_pole(test))
        return FL_AT_POLE;
    return probe_for_lower_point(test, radius, 4 * decrease + 2 * ROUNDING * fabs(search->now.value));
}

bool fl_is_test_due(const fl_search *search) {
    return search->has_solution || fl_largest(search->now.gradient, search->size) <= search->test_threshold;
}

fl_test_result fl_test_convergence(fl_convergence_test *test, double resolution, bool is_stuck) {
    fl_search *search = test->search;
    if (search->has_solution) {
        test->evidence = compare_with_solution(test, resolution);
        return test->evidence == FL_NO_EVIDENCE ? FL_NOT_CONVERGED : FL_AT_MINIMUM;
    }
    /* Checking is no part of the method, whose evaluations are what is counted. */
    int64_t evaluations = search->evaluator.evaluations;
    fl_test_result result = test_function(test, resolution, is_stuck);
    search->evaluator.evaluations = evaluations;
    return result;
}

fitline_status fl_leave_saddle(fl_search *search) {
    search->escapes++;
    search->test_threshold = INFINITY;
    fl_search_accept(search);
    return fl_search_count(search, 1);
}

static void end_near_solution(const fl_convergence_test *test, double resolution) {
    fl_search *search = test->search;
    if (resolution > 0 && test->evidence != FL_LEAST_VALUE) {
        fl_search_end(search, FITLINE_CONVERGED,
                      "It is within %s of the exact solution, which is as finely as it looks.",
                      fl_show_number(resolution, 0).text);
        return;
    }
    search->outcome = FITLINE_CONVERGED;
    search->convex->add_verdict(&search->verdict, test->evidence, search->settings->options.tolerance);
}

/* No finite number of evaluations proves a minimum of a general function, so this says what was checked. */
static void end_with_local_checks(const fl_convergence_test *test, double resolution) {
    fl_search *search = test->search;
    double tolerance = search->settings->options.tolerance;
    bool has_zero = false;
    for (size_t i = 0; i < search->size; i++)
        has_zero |= fabs(search->now.point[i]) <= tolerance;
    const char *measure = "relative to each coordinate";
    if (resolution > 0)
        measure = "which is as finely as it looks";
    else if (test->evidence != FL_SMALL_NEWTON_STEP)
        measure = "relative to each coordinate above 1 and absolute for the rest";
    else if (has_zero)
        measure = "relative to each coordinate and absolute for those at zero";
    fl_search_end(
        search, FITLINE_CONVERGED,
        "%s within %s, %s, and no point tried nearby is %s. That suggests a local %s, but is no proof.",
        test->evidence == FL_ZERO_SUBGRADIENT ? "The gradients on all sides balance"
                                              : "A Newton step from here stays",
        fl_show_number(fl_larger(resolution, tolerance), 0).text, measure, fl_better(search),
        fl_goal(search));
}

void fl_end_with_result(const fl_convergence_test *test, fl_test_result result, double resolution) {
    fl_search *search = test->search;
    if (result == FL_AT_POLE)
        fl_end_unbounded(search);
    else if (result == FL_ON_PLATEAU)
        fl_search_end(search, FITLINE_STOPPED,
                      "The function is too flat here for a double to hold its slope, so this may be no %s. "
                      "Try another %s, or %s.",
                      fl_goal(search), FL_OPTION(search->settings->options.run.spelling, "start"),
                      FL_OPTION(search->settings->options.run.spelling, "starts"));
    else if (search->has_solution)
        end_near_solution(test, resolution);
    else
        end_with_local_checks(test, resolution);
}
