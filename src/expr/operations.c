#include "expr/operations.h"

#include <math.h>
#include <string.h>

static double power(double a, double b) {
    if (isnan(a) || isnan(b))
        return NAN;
    return b == 2 ? a * a : pow(a, b);
}

/* `value`, unless an operand is missing. */
static double known(double a, double b, double value) {
    return isunordered(a, b) ? NAN : value;
}

static bool is_true(double a) {
    return islessgreater(a, 0);
}

/* It has the sign of b, as in R. */
static double remainder_of(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

typedef struct {
    double year, month;
} civil_date;

/* Years are counted from March, so that a leap day comes last. */
static civil_date date_of(double days_since_1970) {
    const double days_in_400_years = 146097, days_in_4_years = 1461;
    double quarters = 4 * (floor(days_since_1970) + 719468) + 3;
    double century = floor(quarters / days_in_400_years);
    quarters = 4 * floor((quarters - century * days_in_400_years) / 4) + 3;
    double year = floor(quarters / days_in_4_years), day = floor((quarters - year * days_in_4_years) / 4);
    double month = floor((5 * day + 2) / 153) + 3;
    return (civil_date){100 * century + year + (month > 12), month > 12 ? month - 12 : month};
}

/* A time in days is rounded, so it is taken to the nearest millisecond, lest 13:00 fall just before it. */
static double hour_of(double days) {
    const double milliseconds_in_an_hour = 3600e3;
    double milliseconds = rint((days - floor(days)) * 24 * milliseconds_in_an_hour);
    return milliseconds >= 24 * milliseconds_in_an_hour ? 23 : floor(milliseconds / milliseconds_in_an_hour);
}

/* A loop for each operation, so that the compiler vectorises those that it can. */
#define ELEMENTWISE(name, result)                                                                            \
    static void apply_##name(size_t count, const double *left, const double *right, double *out) {           \
        for (size_t i = 0; i < count; i++) {                                                                 \
            const double a = left[i], b = right[i];                                                          \
            (void)b;                                                                                         \
            out[i] = (result);                                                                               \
        }                                                                                                    \
    }

ELEMENTWISE(add, a + b)
ELEMENTWISE(subtract, a - b)
ELEMENTWISE(multiply, (a * b))
ELEMENTWISE(divide, a / b)
ELEMENTWISE(power, power(a, b))
ELEMENTWISE(negate, -a)
ELEMENTWISE(exp, exp(a))
ELEMENTWISE(expm1, expm1(a))
ELEMENTWISE(log, log(a))
ELEMENTWISE(log1p, log1p(a))
ELEMENTWISE(log2, log2(a))
ELEMENTWISE(log10, log10(a))
ELEMENTWISE(sqrt, sqrt(a))
ELEMENTWISE(sin, sin(a))
ELEMENTWISE(cos, cos(a))
ELEMENTWISE(tan, tan(a))
ELEMENTWISE(atan, atan(a))
ELEMENTWISE(tanh, tanh(a))
ELEMENTWISE(asinh, asinh(a))
ELEMENTWISE(abs, fabs(a))
ELEMENTWISE(sign, known(a, a, (a > 0) - (a < 0)))
ELEMENTWISE(floor, floor(a))
ELEMENTWISE(ceiling, ceil(a))
ELEMENTWISE(round, rint(a))
ELEMENTWISE(as_number, a)
ELEMENTWISE(year, date_of(a).year)
ELEMENTWISE(quarter, ceil(date_of(a).month / 3))
ELEMENTWISE(month, date_of(a).month)
ELEMENTWISE(hour, hour_of(a))
ELEMENTWISE(weekday, remainder_of(floor(a) + 4, 7) + 1)
ELEMENTWISE(remainder, remainder_of(a, b))
ELEMENTWISE(quotient, rint((a - remainder_of(a, b)) / b))
ELEMENTWISE(then, known(a, a, a != 0 ? b : 0))
ELEMENTWISE(unless, known(b, b, b != 0 ? 0 : a))
ELEMENTWISE(min, known(a, b, a < b ? a : b))
ELEMENTWISE(max, known(a, b, a > b ? a : b))
ELEMENTWISE(less, known(a, b, a < b))
ELEMENTWISE(less_equal, known(a, b, a <= b))
ELEMENTWISE(greater, known(a, b, a > b))
ELEMENTWISE(greater_equal, known(a, b, a >= b))
ELEMENTWISE(equal, known(a, b, a == b))
ELEMENTWISE(not_equal, known(a, b, a != b))
ELEMENTWISE(both, a == 0 || b == 0 ? 0 : known(a, b, 1))
ELEMENTWISE(either, is_true(a) || is_true(b) ? 1 : known(a, b, 0))
ELEMENTWISE(opposite, known(a, a, a == 0))
ELEMENTWISE(holds, is_true(a))
ELEMENTWISE(is_missing, isnan(a) ? 1 : 0)

const fl_operation fl_operations[FL_OP_COUNT] = {
    [FL_OP_CONSTANT] = {"", 0, NULL},
    [FL_OP_INPUT] = {"", 0, NULL},
    [FL_OP_ADD] = {"+", 2, apply_add},
    [FL_OP_SUBTRACT] = {"-", 2, apply_subtract},
    [FL_OP_MULTIPLY] = {"*", 2, apply_multiply},
    [FL_OP_DIVIDE] = {"/", 2, apply_divide},
    [FL_OP_POWER] = {"^", 2, apply_power},
    [FL_OP_NEGATE] = {"-", 1, apply_negate},
    [FL_OP_EXP] = {"exp", 1, apply_exp},
    [FL_OP_EXPM1] = {"expm1", 1, apply_expm1},
    [FL_OP_LOG] = {"log", 1, apply_log},
    [FL_OP_LOG1P] = {"log1p", 1, apply_log1p},
    [FL_OP_LOG2] = {"log2", 1, apply_log2},
    [FL_OP_LOG10] = {"log10", 1, apply_log10},
    [FL_OP_SQRT] = {"sqrt", 1, apply_sqrt},
    [FL_OP_SIN] = {"sin", 1, apply_sin},
    [FL_OP_COS] = {"cos", 1, apply_cos},
    [FL_OP_TAN] = {"tan", 1, apply_tan},
    [FL_OP_ATAN] = {"atan", 1, apply_atan},
    [FL_OP_TANH] = {"tanh", 1, apply_tanh},
    [FL_OP_ASINH] = {"asinh", 1, apply_asinh},
    [FL_OP_ABS] = {"abs", 1, apply_abs},
    [FL_OP_SIGN] = {"sign", 1, apply_sign},
    [FL_OP_FLOOR] = {"floor", 1, apply_floor},
    [FL_OP_CEILING] = {"ceiling", 1, apply_ceiling},
    [FL_OP_ROUND] = {"round", 1, apply_round},
    [FL_OP_AS_NUMBER] = {"as.numeric", 1, apply_as_number},
    [FL_OP_PIECEWISE] = {"%piecewise%", 1, NULL},
    [FL_OP_YEAR] = {"year", 1, apply_year},
    [FL_OP_QUARTER] = {"quarter", 1, apply_quarter},
    [FL_OP_MONTH] = {"month", 1, apply_month},
    [FL_OP_HOUR] = {"hour", 1, apply_hour},
    [FL_OP_WEEKDAY] = {"wday", 1, apply_weekday},
    [FL_OP_REMAINDER] = {"%%", 2, apply_remainder},
    [FL_OP_QUOTIENT] = {"%/%", 2, apply_quotient},
    [FL_OP_THEN] = {"%then%", 2, apply_then},
    [FL_OP_UNLESS] = {"%unless%", 2, apply_unless},
    [FL_OP_MIN] = {"min", 2, apply_min},
    [FL_OP_MAX] = {"max", 2, apply_max},
    [FL_OP_LESS] = {"<", 2, apply_less},
    [FL_OP_LESS_EQUAL] = {"<=", 2, apply_less_equal},
    [FL_OP_GREATER] = {">", 2, apply_greater},
    [FL_OP_GREATER_EQUAL] = {">=", 2, apply_greater_equal},
    [FL_OP_EQUAL] = {"==", 2, apply_equal},
    [FL_OP_NOT_EQUAL] = {"!=", 2, apply_not_equal},
    [FL_OP_AND] = {"&", 2, apply_both},
    [FL_OP_OR] = {"|", 2, apply_either},
    [FL_OP_NOT] = {"!", 1, apply_opposite},
    [FL_OP_HOLDS] = {"isTRUE", 1, apply_holds},
    [FL_OP_IS_MISSING] = {"is.na", 1, apply_is_missing},
};

fl_op fl_find_operation(const char *name, int operands) {
    for (int op = FL_OP_ADD; op < FL_OP_COUNT; op++)
        if (strcmp(fl_operations[op].name, name) == 0 &&
            (!operands || fl_operations[op].operands == operands))
            return (fl_op)op;
    return FL_OP_COUNT;
}
