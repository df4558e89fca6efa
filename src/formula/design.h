/* The columns of the design matrix, once the levels and polynomials are known. */
#ifndef FL_DESIGN_H
#define FL_DESIGN_H

#include "formula/rows.h"

typedef struct {
    const char **names; /* in order; relevel() is applied later */
    size_t count;
} fl_level_list;

/* Polynomial k, from 1, is the sum over i of coefficients[(k - 1) * (degree + 1) + i] t^i,
 * where t = (x - shift) / 2^exponent. */
typedef struct {
    double shift;
    int exponent;
    fl_dd_array coefficients;
} fl_polynomials;

/* What the data adds to a schema. */
typedef struct {
    fl_level_list *levels;       /* for each factor */
    fl_polynomials *polynomials; /* for each variable; unused unless it has an orthogonal degree */
    /* The absorbed levels, which are empty until the effects are fitted: all of them, and the stretch of each
     * factor, in order of first appearance. */
    fl_level_list absorbed;
    const fl_level_list *absorbed_factors;
    const bool *is_omitted; /* for each of them, whether the fit left its rows out; NULL if it left none */
} fl_coding;

static inline size_t fl_first_level(const fl_coding *coding, size_t absorbed_factor) {
    return (size_t)(coding->absorbed_factors[absorbed_factor].names - coding->absorbed.names);
}

/* A term's columns run through the choices of its parts, the first part's fastest. A curve has a column for
 * each parameter: the derivative by it. */
typedef struct {
    const fl_schema *schema;
    fl_coding coding;
    size_t column_count;
    size_t *first_columns; /* for each term, and one more */
    size_t *baselines;     /* for each part of contrasts, a place among its factor's levels */
    const char **names;
    const fl_absorbed_codes *absorbed_codes; /* may be NULL; those of the schema, if they are known already */
} fl_design;

fitline_status fl_design_create(fl_arena *arena, const fl_schema *schema, fl_coding coding, fl_design *design,
                                fitline_error *error);

/* How many columns the part at `place` gives within the term. */
size_t fl_design_width(const fl_design *design, const fl_term *term, size_t place);

/* For each part of the term, what its `column`th column takes from it: a level's place, a degree, or
 * a column of a spline. */
void fl_design_choices(const fl_design *design, const fl_term *term, size_t column, size_t *choices);

/* Puts levels in order: first those of a declared order; then numeric under factor() of numbers, else by code
 * point. `codes` moves with them. */
void fl_sort_levels(const fl_factor *factor, fl_level_list *list, uint32_t *codes, fl_arena *arena);

/* Lets any spelling of TRUE and FALSE find its level, if the levels of `factor` are just those two. */
void fl_accept_any_truths(const fl_factor *factor);

/* Before levels are matched by name: takes over the declared order, and agrees on how truths are spelt. */
fitline_status fl_reconcile_levels(const fl_factor *into, const fl_factor *from, fitline_error *error);

/* Refuses what looks like an identifier, and warns of a lone level and of levels that look alike. */
fitline_status fl_review_levels(const fl_factor *factor, const fl_level_list *list, int64_t rows,
                                fl_warnings *warnings, fitline_error *error);
fitline_status fl_fail_too_many_levels(const fl_factor *factor, fitline_error *error);

#endif
