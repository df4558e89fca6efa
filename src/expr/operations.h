/* The operators and functions of the language. A new one is an enumerator, a case and a row. */
#ifndef FL_OPERATIONS_H
#define FL_OPERATIONS_H

#include "base/error.h"

/* A condition is 1, 0 or, where a missing value leaves it open, NaN. */
typedef enum {
    FL_OP_CONSTANT,
    FL_OP_INPUT,
    FL_OP_ADD,
    FL_OP_SUBTRACT,
    FL_OP_MULTIPLY,
    FL_OP_DIVIDE,
    FL_OP_POWER,
    FL_OP_NEGATE,
    FL_OP_EXP,
    FL_OP_EXPM1,
    FL_OP_LOG,
    FL_OP_LOG1P,
    FL_OP_LOG2,
    FL_OP_LOG10,
    FL_OP_SQRT,
    FL_OP_SIN,
    FL_OP_COS,
    FL_OP_TAN,
    FL_OP_ATAN,
    FL_OP_TANH,
    FL_OP_ASINH,
    FL_OP_ABS,
    FL_OP_SIGN,
    FL_OP_FLOOR,
    FL_OP_CEILING,
    FL_OP_ROUND,
    FL_OP_AS_NUMBER,
    FL_OP_PIECEWISE, /* its instruction has the function */
    FL_OP_YEAR,      /* from here to the weekday, they go by local time */
    FL_OP_QUARTER,
    FL_OP_MONTH,
    FL_OP_HOUR,
    FL_OP_WEEKDAY,
    FL_OP_REMAINDER,
    FL_OP_QUOTIENT,
    FL_OP_THEN,   /* b if a holds, and else 0 */
    FL_OP_UNLESS, /* 0 if b holds, and else a; ifelse() is the sum of these two */
    FL_OP_MIN,
    FL_OP_MAX,
    FL_OP_LESS, /* this and those after it give conditions */
    FL_OP_LESS_EQUAL,
    FL_OP_GREATER,
    FL_OP_GREATER_EQUAL,
    FL_OP_EQUAL,
    FL_OP_NOT_EQUAL,
    FL_OP_AND,
    FL_OP_OR,
    FL_OP_NOT,
    FL_OP_HOLDS,
    FL_OP_IS_MISSING,
    FL_OP_COUNT
} fl_op;

typedef struct {
    const char *name; /* a function's name, or an operator's symbol */
    int operands;
    /* out[i] = a[i] op b[i]; `out` may be one of the operands, and one operand ignores `b`. */
    void (*apply)(size_t count, const double *a, const double *b, double *out);
} fl_operation;

extern const fl_operation fl_operations[FL_OP_COUNT];

/* FL_OP_COUNT if there is none. `operands` 0 matches any number. */
fl_op fl_find_operation(const char *name, int operands);

#endif
