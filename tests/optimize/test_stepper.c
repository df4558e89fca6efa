#include <math.h>

#include "fitline.h"
#include "support/check.h"

/* Where x ends, from 0, after the gradients 1 and then 3. */
static double after_two_steps(fitline_rule rule) {
    fitline_stepper *stepper;
    double x = 0;
    rule.rate = 0.1;
    EXPECT_OK(fitline_stepper_create(1, &rule, &stepper, &test_error));
    EXPECT_OK(fitline_stepper_step(stepper, &(double){1}, &x, &test_error));
    EXPECT_OK(fitline_stepper_step(stepper, &(double){3}, &x, &test_error));
    fitline_stepper_destroy(stepper);
    return x;
}

TEST(each_rule_takes_the_steps_that_its_formula_gives) {
    EXPECT_NEAR(after_two_steps((fitline_rule){0}), -0.4, 1e-15);
    EXPECT_NEAR(after_two_steps((fitline_rule){.maximize = true}), 0.4, 1e-15);
    /* The velocity is 1, then 3.5. */
    EXPECT_NEAR(after_two_steps((fitline_rule){.momentum = 0.5}), -0.45, 1e-15);
    EXPECT_NEAR(after_two_steps((fitline_rule){.momentum = 0.5, .nesterov = true}), -0.15 - 0.475, 1e-15);
    EXPECT_NEAR(after_two_steps((fitline_rule){.method = "adagrad"}),
                -0.1 / (1 + 1e-10) - 0.3 / (sqrt(10) + 1e-10), 1e-15);
    double first = 1 / (0.1 + 1e-8);
    double second = 3 / (sqrt(0.0999) + 1e-8);
    EXPECT_NEAR(after_two_steps((fitline_rule){.method = "rmsprop"}), -0.1 * (first + second), 1e-14);
    EXPECT_NEAR(after_two_steps((fitline_rule){.method = "rmsprop", .momentum = 0.5}),
                -0.1 * (1.5 * first + second), 1e-14);
    second = 0.39 / 0.19 / (sqrt(0.009999 / 0.001999) + 1e-8);
    EXPECT_NEAR(after_two_steps((fitline_rule){.method = "adam"}), -0.1 * (1 / (1 + 1e-8) + second), 1e-13);
}

TEST(a_stepper_follows_a_change_of_rate_and_survives_a_bad_gradient) {
    enum { SIZE = 11 };
    double point[SIZE] = {0};
    double gradient[SIZE];
    fitline_stepper *stepper;
    EXPECT_OK(
        fitline_stepper_create(SIZE, &(fitline_rule){.rate = 1, .momentum = 0.5}, &stepper, &test_error));
    for (int i = 0; i < SIZE; i++)
        gradient[i] = i < SIZE - 1 ? (double)i : NAN;
    EXPECT_FAILURE(fitline_stepper_step(stepper, gradient, point, &test_error), FITLINE_BAD_DATA,
                   "element 10");
    gradient[SIZE - 1] = SIZE - 1;
    EXPECT_OK(fitline_stepper_set_rate(stepper, 0.25, &test_error));
    EXPECT_OK(fitline_stepper_step(stepper, gradient, point, &test_error));
    for (int i = 0; i < SIZE; i++)
        EXPECT_NEAR(point[i], -0.25 * i, 0);
    fitline_stepper_destroy(stepper);
}

static fitline_status create(size_t size, fitline_rule rule) {
    fitline_stepper *stepper;
    fitline_status status = fitline_stepper_create(size, &rule, &stepper, &test_error);
    assert_null(stepper);
    return status;
}

TEST(a_rule_that_makes_no_sense_is_refused) {
    EXPECT_FAILURE(create(1, (fitline_rule){0}), FITLINE_BAD_CALL, "rate");
    EXPECT_FAILURE(create(0, (fitline_rule){.rate = 1}), FITLINE_BAD_CALL, "variables");
    EXPECT_FAILURE(create(1, (fitline_rule){.rate = 1, .method = "lbfgs"}), FITLINE_BAD_CALL,
                   "fitline_minimize");
    EXPECT_FAILURE(create(1, (fitline_rule){.rate = 1, .method = "newton"}), FITLINE_BAD_CALL, "adagrad");
    EXPECT_FAILURE(create(1, (fitline_rule){.rate = 1, .nesterov = true}), FITLINE_BAD_CALL, "momentum");
    EXPECT_FAILURE(create(1, (fitline_rule){.method = "adam", .rate = 1, .momentum = 1}), FITLINE_BAD_CALL,
                   "below 1");
}
