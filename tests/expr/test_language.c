#include <math.h>
#include <string.h>
#include <time.h>

#include "base/limits.h"
#include "expr/program.h"
#include "support/check.h"

static fitline_status bind_x(void *context, const fl_node *node, const fl_node *other, fl_instruction *step,
                             fitline_error *error) {
    (void)context;
    (void)other;
    (void)error;
    if (fl_node_is(node, FL_NODE_NAME, "x"))
        step->op = FL_OP_INPUT;
    return FITLINE_OK;
}

static fitline_status evaluate(const char *source, double x, double *value) {
    fl_arena arena = {0};
    fl_syntax syntax;
    fl_program program;
    double scratch[FL_MAX_NESTING];
    fitline_status status = fl_parse(&arena, source, "expression", &syntax, &test_error);
    if (status == FITLINE_OK)
        status =
            fl_compile(&arena, &syntax, syntax.root, &(fl_binder){.bind = bind_x}, &program, &test_error);
    if (status == FITLINE_OK)
        fl_program_run(&program, (const double *[]){&x}, 1, scratch, value);
    fl_arena_free(&arena);
    return status;
}

static double value_of(const char *source, double x) {
    double value = 0;
    EXPECT_OK(evaluate(source, x, &value));
    return value;
}

TEST(operators_bind_as_in_r) {
    EXPECT_NEAR(value_of("-x^2", 3), -9, 0);
    EXPECT_NEAR(value_of("2^x**2", 3), 512, 0);
    EXPECT_NEAR(value_of("2^-x*4", 3), 0.5, 0);
    EXPECT_NEAR(value_of("x - 2 - 1 + 12/x/2", 3), 2, 0);
    EXPECT_NEAR(value_of("!x > 5 & x == 3 | FALSE", 3), 1, 0);
    EXPECT_NEAR(value_of("max(1, x, 2) + log(8, base = 2) + cos(pi)", 3), 5, 1e-15);
}

TEST(remainders_rounding_sets_and_choices_are_those_of_r) {
    EXPECT_NEAR(value_of("2 * x %% 4", -7), 2, 0);
    EXPECT_NEAR(value_of("x %% -4 + 10 * x %/% 4", 7), 9, 0);
    EXPECT_NEAR(value_of("round(x) + 10 * round(x + 1)", 2.5), 42, 0);
    EXPECT_NEAR(value_of("(x + 1) %in% c(1, 4, -2) + 2 * x %in% 4 + 4 * !x %in% c(5, 6)", 3), 5, 0);
    EXPECT_NEAR(value_of("!x %in% c(1, 2)", NAN), 1, 0);
    EXPECT_NEAR(value_of("ifelse(x > 0, log(x), ifelse(x < -5, 1, 7))", -3), 7, 0);
    assert_true(isnan(value_of("ifelse(x > 0, 1, 2)", NAN)));
}

TEST(the_parts_of_a_date_agree_with_the_c_library) {
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        double days = i < 800 ? 10950 + i : 3e5 * test_uniform(&seed);
        time_t seconds = (time_t)floor(days) * 86400;
        struct tm t;
        gmtime_r(&seconds, &t);
        EXPECT_NEAR(value_of("1000 * year(x) + 10 * month(x) + wday(x)", days),
                    1000 * (t.tm_year + 1900) + 10 * (t.tm_mon + 1) + t.tm_wday + 1, 0);
    }
}

TEST(conditions_that_double_at_each_level_are_refused) {
    char source[512] = "x";
    for (size_t level = 0; level < 30; level++)
        memcpy(source + 1 + level * 12, " %in% c(1,2)", 12);
    EXPECT_FAILURE(evaluate(source, 1, &(double){0}), FITLINE_BAD_CALL, "more steps than the limit");
}

TEST(a_missing_value_leaves_a_condition_open_unless_the_rest_settles_it) {
    assert_true(isnan(value_of("x > 1", NAN)));
    assert_true(isnan(value_of("x^0 + min(x, 1)", NAN)));
    EXPECT_NEAR(value_of("x > 1 | TRUE", NAN), 1, 0);
    EXPECT_NEAR(value_of("x > 1 & !is.na(x)", NAN), 0, 0);
}

TEST(an_error_points_at_its_place_past_wide_letters) {
    double value;
    EXPECT_FAILURE(evaluate("기온 + * 2", 0, &value), FITLINE_BAD_CALL, "\n    기온 + * 2\n           ^");
    EXPECT_FAILURE(evaluate("sqr(x)", 0, &value), FITLINE_BAD_CALL, "did you mean sqrt?");
    EXPECT_FAILURE(evaluate("(x + 1", 0, &value), FITLINE_BAD_CALL, "a ) is missing");
    EXPECT_FAILURE(evaluate("2x", 0, &value), FITLINE_BAD_CALL, "put * in a product");
    EXPECT_FAILURE(evaluate("1 < x < 3", 0, &value), FITLINE_BAD_CALL, "do not chain");
}

TEST(a_long_sum_is_no_nesting_but_deep_brackets_are_refused) {
    fl_text sum = {0}, deep = {0};
    for (int i = 0; i < 100000; i++) {
        fl_text_add(&sum, i ? "+x" : "x");
        fl_text_add(&deep, "-(");
    }
    double value;
    EXPECT_NEAR(value_of(fl_text_string(&sum), 2), 200000, 0);
    EXPECT_FAILURE(evaluate(fl_text_string(&deep), 0, &value), FITLINE_BAD_CALL, "limit of 100");
    fl_text_free(&sum);
    fl_text_free(&deep);
}
