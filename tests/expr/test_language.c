#include <math.h>
#include <string.h>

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
        status = fl_compile(&arena, &syntax, syntax.root, &(fl_binder){bind_x, NULL}, &program, &test_error);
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
