#include <math.h>
#include <string.h>

#include "base/error.h"
#include "fitline.h"
#include "support/check.h"

enum { SIZE = 5 };

/* The sum of (mix (point - centre) / units)^2: a bowl that is turned, and stretched over many powers of 10.
 */
typedef struct {
    double mix[SIZE][SIZE], centre[SIZE], units[SIZE];
    double floor;
} bowl;

static double bowl_value(void *context, const double *point, double *gradient) {
    const bowl *b = context;
    double value = b->floor;
    if (gradient)
        memset(gradient, 0, SIZE * sizeof *gradient);
    for (int i = 0; i < SIZE; i++) {
        double sum = 0;
        for (int j = 0; j < SIZE; j++)
            sum += b->mix[i][j] * (point[j] - b->centre[j]) / b->units[j];
        value += sum * sum;
        for (int j = 0; gradient && j < SIZE; j++)
            gradient[j] += 2 * sum * b->mix[i][j] / b->units[j];
    }
    return value;
}

static bowl random_bowl(uint64_t *seed, double decades) {
    bowl b = {.floor = 10 * test_uniform(seed)};
    for (int i = 0; i < SIZE; i++) {
        b.units[i] = pow(10, decades * test_uniform(seed));
        b.centre[i] = (2 + test_uniform(seed)) * b.units[i];
        for (int j = 0; j < SIZE; j++)
            b.mix[i][j] = test_uniform(seed) + 3 * (i == j);
    }
    return b;
}

typedef struct {
    fitline_objective *objective;
    fitline_descent *descent;
    const fitline_descent_summary *summary;
} outcome;

static outcome minimize(fitline_function function, fitline_descent_options options) {
    outcome o;
    EXPECT_OK(fitline_objective_from_function(&function, &o.objective, &test_error));
    EXPECT_OK(fitline_minimize(o.objective, &options, &o.descent, &test_error));
    o.summary = fitline_descent_result(o.descent);
    return o;
}

static outcome minimize_bowl(bowl *b, fitline_descent_options options) {
    return minimize((fitline_function){.size = SIZE, .evaluate = bowl_value, .context = b}, options);
}

static void release(outcome o) {
    fitline_descent_destroy(o.descent);
    fitline_objective_destroy(o.objective);
}

static void expect_at_centre(const bowl *b, const double *point) {
    for (int i = 0; i < SIZE; i++)
        EXPECT_NEAR(point[i], b->centre[i], 1e-3 * fmin(1, 1e-4 / fmin(b->units[i], 1)));
}

TEST(with_no_rate_every_method_finds_the_bottom_of_a_badly_scaled_bowl) {
    static const char *const methods[] = {"gd", "adagrad", "rmsprop", "adam", "lbfgs", "coordinate"};
    uint64_t seed = 2;
    for (size_t trial = 0; trial < 120; trial++) {
        bowl b = random_bowl(&seed, 8);
        outcome o =
            minimize_bowl(&b, (fitline_descent_options){.rule.method = methods[trial % FL_COUNT(methods)]});
        assert_int_equal(o.summary->outcome, FITLINE_CONVERGED);
        expect_at_centre(&b, o.summary->point);
        release(o);
    }
}

TEST(whatever_the_rate_converged_means_at_the_minimum) {
    uint64_t seed = 3;
    int counts[FITLINE_DIVERGED + 1] = {0};
    for (int trial = 0; trial < 40; trial++) {
        bowl b = random_bowl(&seed, 0.5);
        fitline_rule rule = {.method = trial % 4 ? "gd" : "rmsprop",
                             .rate = pow(10, test_uniform(&seed) - 2),
                             .momentum = trial % 2 * 0.9};
        outcome o = minimize_bowl(&b, (fitline_descent_options){.rule = rule});
        counts[o.summary->outcome]++;
        if (o.summary->outcome == FITLINE_CONVERGED)
            expect_at_centre(&b, o.summary->point);
        assert_int_equal(o.summary->fell_short, o.summary->outcome != FITLINE_CONVERGED);
        release(o);
    }
    assert_true(counts[FITLINE_CONVERGED] && counts[FITLINE_OSCILLATING] && counts[FITLINE_DIVERGED]);
}

TEST(a_function_with_no_gradient_is_differenced) {
    bowl b = random_bowl(&(uint64_t){4}, 0);
    outcome o = minimize(
        (fitline_function){.size = SIZE, .evaluate = bowl_value, .context = &b, .lacks_gradient = true},
        (fitline_descent_options){0});
    assert_int_equal(o.summary->outcome, FITLINE_CONVERGED);
    expect_at_centre(&b, o.summary->point);
    assert_string_equal(fitline_objective_name(o.objective, SIZE - 1), "x5");
    release(o);
}

static double rosenbrock_pairs(void *context, const double *x, double *gradient) {
    double value = 0;
    for (size_t i = 0; i < *(size_t *)context; i += 2) {
        double bend = x[i + 1] - x[i] * x[i];
        value += (1 - x[i]) * (1 - x[i]) + 100 * bend * bend;
        if (gradient) {
            gradient[i] = 2 * (x[i] - 1) - 400 * bend * x[i];
            gradient[i + 1] = 200 * bend;
        }
    }
    return value;
}

TEST(thousands_of_variables_converge) {
    size_t size = 3000;
    outcome o = minimize((fitline_function){.size = size, .evaluate = rosenbrock_pairs, .context = &size},
                         (fitline_descent_options){.rule.method = "lbfgs"});
    assert_int_equal(o.summary->outcome, FITLINE_CONVERGED);
    for (size_t i = 0; i < size; i++)
        EXPECT_NEAR(o.summary->point[i], 1, 1e-7);
    release(o);
}

TEST(the_path_has_every_early_step_and_the_last_and_stays_short) {
    bowl b = random_bowl(&(uint64_t){5}, 0);
    fitline_descent_options options = {.rule.rate = 1e-7, .fixed_steps = true, .steps = 100000};
    outcome o = minimize_bowl(&b, options);
    const fitline_descent_summary *s = o.summary;
    assert_in_range(s->path_length, 1000, 2500);
    assert_int_equal(s->path[200].step, 200);
    assert_int_equal(s->path[s->path_length - 1].step, 100000);
    for (size_t i = 0; i < s->path_length; i++)
        EXPECT_NEAR(s->path[i].value, bowl_value(&b, s->path[i].point, NULL), 0);
    release(o);
    options.without_path = true;
    o = minimize_bowl(&b, options);
    assert_int_equal(o.summary->path_length, 2);
    release(o);
}

static bool stop_at_third_step(void *context, const fitline_step *step) {
    assert_int_equal(step->step, (*(int64_t *)context)++);
    return step->step < 3;
}

TEST(an_observer_sees_each_step_and_can_cancel) {
    int64_t seen = 0;
    fitline_objective *objective;
    fitline_descent *descent;
    fitline_descent_options options = {
        .rule.rate = 0.01, .observe = stop_at_third_step, .observe_context = &seen};
    EXPECT_OK(fitline_objective_from_expression("(x-1)^2", &objective, &test_error));
    EXPECT_FAILURE(fitline_minimize(objective, &options, &descent, &test_error), FITLINE_CANCELLED,
                   "cancelled");
    assert_null(descent);
    assert_int_equal(seen, 4);
    fitline_objective_destroy(objective);
}
