#include <math.h>

#include "base/text.h"
#include "fitline.h"
#include "support/check.h"

static double evaluate(const char *source, const double *point, fitline_gradient_options options,
                       double *gradient) {
    fitline_objective *objective;
    double value;
    EXPECT_OK(fitline_objective_from_expression(source, &objective, &test_error));
    EXPECT_OK(fitline_objective_evaluate(objective, point, &options, &value, gradient, &test_error));
    fitline_objective_destroy(objective);
    return value;
}

static double slope(const char *source, double x) {
    double gradient;
    evaluate(source, &x, (fitline_gradient_options){0}, &gradient);
    return gradient;
}

static void add_random_expression(fl_text *text, uint64_t *seed, int depth) {
    static const char *const leaves[] = {"x", "y", "z", "x", "y", "z", "0.7", "2", "pi"};
    static const char *const shapes[] = {"(_ + _)",
                                         "(_ - _)",
                                         "(_ * _)",
                                         "(_ / _)",
                                         "(_)^2",
                                         "(_)^3",
                                         "(_)^-1",
                                         "abs(_)^(_)",
                                         "(-_)",
                                         "exp(_)",
                                         "expm1(_)",
                                         "log(_)",
                                         "log1p(_)",
                                         "log2(_)",
                                         "log10(_)",
                                         "log(_, _)",
                                         "sqrt(_)",
                                         "sin(_)",
                                         "cos(_)",
                                         "tan(_)",
                                         "atan(_)",
                                         "tanh(_)",
                                         "abs(_)",
                                         "min(_, _)",
                                         "max(_, _, _)",
                                         "floor(_)",
                                         "((_ < _) * _)",
                                         "as.numeric(_)",
                                         "ifelse(_ < _, _, _)",
                                         "((_) %% 0.9)"};
    if (depth == 0) {
        fl_text_add(text, leaves[test_below(seed, FL_COUNT(leaves))]);
        return;
    }
    for (const char *at = shapes[test_below(seed, FL_COUNT(shapes))]; *at; at++) {
        if (*at == '_')
            add_random_expression(text, seed, (int)test_below(seed, (size_t)depth));
        else
            fl_text_add_bytes(text, at, 1);
    }
}

/* Differences are trusted only where two step sizes agree, which rules out kinks, jumps and poles. */
TEST(gradients_of_random_expressions_agree_with_differences) {
    uint64_t seed = 1;
    int compared = 0;
    for (int trial = 0; trial < 8000; trial++) {
        fl_text text = {0};
        fl_text_add(&text, "0*(x + y + z) + ");
        add_random_expression(&text, &seed, 6);
        const char *source = fl_text_string(&text);
        double point[3];
        double exact[3];
        double coarse[3];
        double fine[3];
        for (int i = 0; i < 3; i++)
            point[i] = 1 + 1.5 * test_uniform(&seed);
        double value = evaluate(source, point, (fitline_gradient_options){0}, exact);
        evaluate(source, point, (fitline_gradient_options){FITLINE_CENTRAL, 1e-5}, coarse);
        evaluate(source, point, (fitline_gradient_options){FITLINE_CENTRAL, 1e-6}, fine);
        for (int i = 0; i < 3 && fabs(value) < 1e3; i++) {
            double tolerance = 1e-6 * (1 + fabs(fine[i]));
            if (!isfinite(fine[i]) || !(fabs(coarse[i] - fine[i]) < tolerance))
                continue;
            /* In sqrt(z - z), infinite slopes cancel, and no rule gives a number. */
            if (fine[i] == 0 && isnan(exact[i]))
                continue;
            compared += fine[i] != 0;
            if (!(fabs(exact[i] - fine[i]) < 10 * tolerance))
                fail_msg("%s: slope %d is %g, but differences give %g", source, i, exact[i], fine[i]);
        }
        fl_text_free(&text);
    }
    assert_true(compared > 3000);
}

TEST(a_kink_has_the_mean_of_its_two_slopes) {
    EXPECT_NEAR(slope("abs(x)", 0), 0, 0);
    EXPECT_NEAR(slope("max(x, 3*x)", 0), 2, 0);
    EXPECT_NEAR(slope("sqrt(x^2)", 0), 0, 0);
}

TEST(powers_have_slopes_at_zero_and_below_it) {
    EXPECT_NEAR(slope("x^0", 0), 0, 0);
    EXPECT_NEAR(slope("x^1", 0), 1, 0);
    EXPECT_NEAR(slope("x^3", -2), 12, 0);
    EXPECT_NEAR(slope("x^(1+2)", -2), 12, 0);
    EXPECT_NEAR(slope("0^x", 2), 0, 0);
}

TEST(tanh_keeps_its_slope_in_the_tail) {
    EXPECT_NEAR(slope("tanh(x)", 30), 4 * exp(-60), 1e-14);
}

TEST(a_forward_difference_of_a_square_is_off_by_h) {
    double gradient;
    evaluate("x^2", &(double){3}, (fitline_gradient_options){FITLINE_FORWARD, 0.5}, &gradient);
    EXPECT_NEAR(gradient, 6.5, 0);
    evaluate("x^2", &(double){3}, (fitline_gradient_options){FITLINE_CENTRAL, 0.5}, &gradient);
    EXPECT_NEAR(gradient, 6, 0);
}
