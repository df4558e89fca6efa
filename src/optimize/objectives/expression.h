/* An expression of named variables, as an objective. */
#ifndef FL_OPTIMIZE_OBJECTIVES_EXPRESSION_H
#define FL_OPTIMIZE_OBJECTIVES_EXPRESSION_H

#include "expr/derivative.h"
#include "optimize/objectives/objective.h"

struct fl_expression {
    fl_syntax syntax;
    fl_program program;
    fl_names variables;
};

/* Appends an operation on operands that are already spelled. */
void fl_text_add_operation(fl_text *text, fl_op op, const char *a, const char *b);

/* Adds the names of a point that is written NAME=VALUE,... in their order. */
fitline_status fl_point_names(const char *text, fl_names *names, fitline_error *error);

#endif
