/* Which sums of products a schema needs, before its levels are known.
 *
 * Every design column is the indicator of a cell of some factors, times a polynomial in the variables.
 * Terms with the same factors form a group, which lists the monomials that they need and all divisors of
 * those, so that a change of origin maps the list to itself. Each pair of groups has cell sums: a record
 * of sums for each cell that occurs. */
#ifndef FL_BASIS_H
#define FL_BASIS_H

#include "formula/schema.h"

typedef struct {
    uint32_t degree, count;
    struct {
        uint32_t variable, power;
    } of[FL_MAX_INTERACTION]; /* by variable; unused entries are zero */
} fl_monomial;

enum { FL_MAX_KEY = 2 * FL_MAX_INTERACTION };

typedef struct {
    uint32_t count;
    uint32_t factors[FL_MAX_KEY]; /* ascending; unused entries are zero */
} fl_factor_set;

typedef struct {
    fl_factor_set factors;
    uint32_t *monomials; /* ascending, so the constant is first */
    size_t monomial_count, capacity;
    size_t own_cells; /* its cell sums with group 0, which list every cell of this group */
} fl_group;

/* A record has a row for each monomial of the left group and a column for each of the right. */
typedef struct {
    const fl_group *left, *right;
    fl_factor_set factors;
    size_t stride;
    bool is_weighted;
} fl_cell_shape;

typedef struct {
    const fl_schema *schema; /* NULL for bare variables */
    size_t variable_count;
    bool is_weighted;
    bool has_log_weights;   /* their sum is wanted, for a likelihood */
    fl_monomial *monomials; /* by degree */
    size_t monomial_count;
    fl_group *groups; /* group 0 has no factors, and holds the responses */
    size_t group_count;
    size_t *group_of_term;
    fl_cell_shape *shapes;
    size_t shape_count;
    size_t *polynomial_cells;  /* for a variable under poly(): the unweighted sums of its powers */
    uint32_t *highest_degrees; /* for each variable, among the monomials that have it */
    bool *is_local;            /* for each variable: whether a few of its rows can matter by themselves */
} fl_basis;

fitline_status fl_basis_create(fl_arena *arena, const fl_schema *schema, bool has_working_weights,
                               fl_basis *basis, fitline_error *error);

/* A constant and so many variables, in that order, with no formula. */
fitline_status fl_basis_of_variables(fl_arena *arena, size_t count, bool is_weighted, fl_basis *basis,
                                     fitline_error *error);

/* Whether two bases give the same sums the same meaning. */
bool fl_basis_matches(const fl_basis *a, const fl_basis *b);

/* Adds `change`, which may be negative, to the power of a variable. */
fl_monomial fl_monomial_times(fl_monomial monomial, size_t variable, int change);
uint32_t fl_monomial_power(const fl_monomial *monomial, size_t variable);

/* The monomial's number in the basis, and its place in a group. Both must have it. */
uint32_t fl_basis_find(const fl_basis *basis, const fl_monomial *monomial);
size_t fl_group_find(const fl_group *group, uint32_t monomial);

/* Whether group 0 has all this group's monomials, so that their cell sums serve for the group's own products.
 */
bool fl_group_is_within_first(const fl_basis *basis, const fl_group *group);

#endif
