/* A search that says "converged" is within its tolerance, relative to each coordinate. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "fitline.h"
#include "support/check.h"

enum { ROWS = 61, COLUMNS = 3, TERMS = COLUMNS + 1 };

typedef struct {
    double x[ROWS][COLUMNS], y[ROWS];
} sample;

typedef struct {
    fitline_outcome outcome;
    double point[TERMS];
    char verdict[512];
} ending;

static const fitline_rule rules[] = {
    {.method = "gd"},         {.method = "sgd"},  {.method = "adagrad"},
    {.method = "rmsprop"},    {.method = "adam"}, {.method = "lbfgs"},
    {.method = "coordinate"}, {.momentum = 0.9},  {.momentum = 0.5, .nesterov = true}};

/* Destroys the objective. */
static ending search(fitline_objective *objective, fitline_descent_options options) {
    fitline_descent *descent;
    EXPECT_OK(fitline_minimize(objective, &options, &descent, &test_error));
    const fitline_descent_summary *summary = fitline_descent_result(descent);
    ending end = {.outcome = summary->outcome};
    memcpy(end.point, summary->point, summary->size * sizeof(double));
    snprintf(end.verdict, sizeof end.verdict, "%s", summary->verdict);
    fitline_descent_destroy(descent);
    fitline_objective_destroy(objective);
    return end;
}

static fitline_data *data_of(const sample *s) {
    fitline_data *data;
    fitline_matrix matrix = {.x = s->x, .y = s->y, .rows = ROWS, .columns = COLUMNS};
    EXPECT_OK(fitline_data_from_matrix(&matrix, &data, &test_error));
    return data;
}

static ending descend(const sample *s, fitline_cost cost, fitline_descent_options options) {
    fitline_data *data = data_of(s);
    fitline_objective *objective;
    EXPECT_OK(fitline_objective_from_data(NULL, data, &(fitline_cost_options){.cost = cost}, &objective,
                                          &test_error));
    ending end = search(objective, options);
    fitline_data_destroy(data);
    return end;
}

static ending minimize(const char *expression, fitline_descent_options options) {
    fitline_objective *objective;
    EXPECT_OK(fitline_objective_from_expression(expression, &objective, &test_error));
    return search(objective, options);
}

static void expect_within(double got, double want, double tolerance) {
    if (!(fabs(got - want) <= tolerance * fabs(want)))
        fail_msg("%.17g is not within %g of %.17g", got, tolerance, want);
}

static void expect_the_direct_fit(const sample *s, fitline_cost cost, const ending *end, double tolerance) {
    fitline_data *data = data_of(s);
    fitline_model *model;
    fitline_robust_options absolute = {.loss = FITLINE_ABSOLUTE};
    EXPECT_OK(cost == FITLINE_MAE ? fitline_fit_robust(NULL, data, &absolute, &model, &test_error)
                                  : fitline_fit(NULL, data, NULL, &model, &test_error));
    assert_int_equal(end->outcome, FITLINE_CONVERGED);
    for (size_t j = 0; j < TERMS; j++)
        expect_within(end->point[j], fitline_model_summary(model, 0)->coefficients[j].estimate, tolerance);
    fitline_model_destroy(model);
    fitline_data_destroy(data);
}

static double power_of_ten(uint64_t *seed, double decades) {
    return pow(10, decades * test_uniform(seed));
}

/* The columns' scales and offsets span `decades` either way, and their effects up to a factor of 1e4. */
static sample draw_sample(uint64_t *seed, double decades) {
    sample s;
    double noise = power_of_ten(seed, 2) / 100;
    for (size_t row = 0; row < ROWS; row++)
        s.y[row] = noise * test_uniform(seed);
    for (size_t c = 0; c < COLUMNS; c++) {
        double scale = power_of_ten(seed, decades);
        double offset = test_below(seed, 2) ? power_of_ten(seed, decades) : 0;
        double effect = power_of_ten(seed, 2);
        for (size_t row = 0; row < ROWS; row++) {
            double draw = test_uniform(seed);
            s.x[row][c] = (draw + offset) * scale;
            s.y[row] += effect * draw;
        }
    }
    return s;
}

TEST(with_no_rate_every_method_and_cost_meets_the_tolerance_in_every_coefficient) {
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 360; trial++) {
        sample s = draw_sample(&seed, 6);
        fitline_cost cost = (fitline_cost)(trial % 4);
        s.y[0] += test_below(&seed, 4) ? 0 : 1e12; /* an outlier swamps the value's digits */
        fitline_descent_options options = {.rule = rules[trial % FL_COUNT(rules)],
                                           .tolerance = 1e-7 * power_of_ten(&seed, 4)};
        ending end = descend(&s, cost, options);
        expect_the_direct_fit(&s, cost, &end, options.tolerance);
    }
}

TEST(at_a_given_rate_small_coefficients_meet_the_tolerance_too) {
    uint64_t seed = 2;
    for (size_t trial = 0; trial < 40; trial++) {
        sample s = draw_sample(&seed, 0);
        fitline_rule rule = {.method = trial % 2 ? "gd" : "coordinate", .rate = 0.1};
        ending end = descend(&s, FITLINE_MSE, (fitline_descent_options){.rule = rule});
        expect_the_direct_fit(&s, FITLINE_MSE, &end, 1e-8);
    }
}

TEST(coefficients_whose_solution_is_zero_converge_with_or_without_a_rate) {
    uint64_t seed = 3;
    for (size_t trial = 0; trial < 36; trial++) {
        sample s = draw_sample(&seed, 0);
        double slope = power_of_ten(&seed, 9);
        for (size_t row = 0; row < ROWS; row++)
            s.y[row] = slope * s.x[row][0];
        fitline_rule rule = trial % 4 ? rules[trial % FL_COUNT(rules)] : (fitline_rule){.rate = 0.1};
        ending end =
            descend(&s, trial % 4 == 1 ? FITLINE_MAE : FITLINE_MSE, (fitline_descent_options){.rule = rule});
        assert_int_equal(end.outcome, FITLINE_CONVERGED);
        for (size_t j = 0; j < TERMS; j++)
            assert_true(fabs(end.point[j] / slope - (j == 1)) <= 1e-8);
    }
}

TEST(a_function_meets_the_tolerance_in_coordinates_far_below_one) {
    static const double start[] = {1, 1, 1};
    for (size_t trial = 0; trial <= FL_COUNT(rules); trial++) {
        fitline_rule rule = trial < FL_COUNT(rules) ? rules[trial] : (fitline_rule){.rate = 0.1};
        if (rule.method && strcmp(rule.method, "sgd") == 0)
            continue;
        ending end = minimize("1 + (x - 1e-5)^2 + 3*(y - 0.002)^2 + (x - 1e-5)*(y - 0.002) + z^2",
                              (fitline_descent_options){.rule = rule, .start = start});
        assert_int_equal(end.outcome, FITLINE_CONVERGED);
        expect_within(end.point[0], 1e-5, 1.01e-8);
        expect_within(end.point[1], 0.002, 1.01e-8);
        assert_true(fabs(end.point[2]) <= 1e-8);
    }
}

TEST(the_verdict_on_a_function_names_its_checks_and_claims_no_proof) {
    ending smooth = minimize("(x - 2)^2", (fitline_descent_options){0});
    assert_non_null(strstr(smooth.verdict, "A Newton step from here stays within 1e-08"));
    assert_non_null(strstr(smooth.verdict, "no proof"));
    ending nonsmooth = minimize("abs(x^2 - 2)", (fitline_descent_options){.start = &(double){1}});
    assert_non_null(strstr(nonsmooth.verdict, "gradients on all sides balance"));
    assert_non_null(strstr(nonsmooth.verdict, "no proof"));
}
