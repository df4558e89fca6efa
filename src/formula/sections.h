/* The sections of a formula: y ~ terms | absorbed | instrumented ~ instruments. */
#ifndef FL_FORMULA_SECTIONS_H
#define FL_FORMULA_SECTIONS_H

#include "expr/syntax.h"

/* The last three are NULL where they are absent. */
typedef struct {
    const fl_node *response, *terms, *absorbed, *instrumented, *instruments;
} fl_sections;

/* The right side of a curve is one expression, in which | means "or". */
fitline_status fl_split_formula(const fl_syntax *syntax, bool is_curve, fl_sections *sections,
                                fitline_error *error);

typedef struct {
    bool absorbs, has_instruments;
} fl_formula_outline;

/* A formula that is NULL or malformed has neither. Only a lack of memory is an error. */
fitline_status fl_outline_formula(const char *formula, fl_formula_outline *outline, fitline_error *error);

#endif
