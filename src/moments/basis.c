#include "moments/basis.h"

#include <stdlib.h>
#include <string.h>

#include "linalg/cholesky.h"

enum { MOST_MONOMIALS = 2 * FL_MAX_TERMS };

typedef struct {
    uint32_t group;
    fl_monomial monomial;
} member;

typedef struct {
    fl_arena *arena;
    fl_arena scratch;
    fl_basis *basis;
    fl_names members, monomials;
    fitline_error *error;
} builder;

uint32_t fl_monomial_power(const fl_monomial *monomial, size_t variable) {
    for (size_t i = 0; i < monomial->count; i++)
        if (monomial->of[i].variable == variable)
            return monomial->of[i].power;
    return 0;
}

fl_monomial fl_monomial_times(fl_monomial monomial, size_t variable, int change) {
    fl_monomial result = {.degree = monomial.degree + (uint32_t)change};
    uint32_t power = fl_monomial_power(&monomial, variable) + (uint32_t)change;
    size_t i = 0;
    for (; i < monomial.count && monomial.of[i].variable < variable; i++)
        result.of[result.count++] = monomial.of[i];
    if (power > 0) {
        result.of[result.count].variable = (uint32_t)variable;
        result.of[result.count++].power = power;
    }
    for (; i < monomial.count; i++)
        if (monomial.of[i].variable != variable)
            result.of[result.count++] = monomial.of[i];
    return result;
}

/* Orders structs that are made of uint32_t alone. */
static int compare_words(const uint32_t *a, const uint32_t *b, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof *a; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int compare_monomials(const void *a, const void *b) {
    return compare_words(a, b, sizeof(fl_monomial));
}

static int compare_factor_sets(const void *a, const void *b) {
    return compare_words(a, b, sizeof(fl_factor_set));
}

static int compare_numbers(const void *a, const void *b) {
    return compare_words(a, b, sizeof(uint32_t));
}

uint32_t fl_basis_find(const fl_basis *basis, const fl_monomial *monomial) {
    const fl_monomial *found =
        bsearch(monomial, basis->monomials, basis->monomial_count, sizeof *monomial, compare_monomials);
    return (uint32_t)(found - basis->monomials);
}

static const uint32_t *search_group(const fl_group *group, uint32_t monomial) {
    return bsearch(&monomial, group->monomials, group->monomial_count, sizeof monomial, compare_numbers);
}

size_t fl_group_find(const fl_group *group, uint32_t monomial) {
    return (size_t)(search_group(group, monomial) - group->monomials);
}

bool fl_group_is_within_first(const fl_basis *basis, const fl_group *group) {
    for (size_t i = 0; i < group->monomial_count; i++)
        if (!search_group(basis->groups, group->monomials[i]))
            return false;
    return true;
}

static void add_factor(fl_factor_set *set, uint32_t factor) {
    for (size_t i = 0; i < set->count; i++)
        if (set->factors[i] == factor)
            return;
    set->factors[set->count++] = factor;
    qsort(set->factors, set->count, sizeof factor, compare_numbers);
}

static fl_factor_set factors_of(const fl_schema *schema, const fl_term *term) {
    fl_factor_set set = {0};
    for (size_t place = 0; place < term->count; place++)
        if (fl_term_part(schema, term, place)->kind == FL_CONTRASTS)
            add_factor(&set, (uint32_t)fl_term_part(schema, term, place)->index);
    return set;
}

static fitline_status find_groups(builder *b) {
    fl_basis *basis = b->basis;
    const fl_schema *schema = basis->schema;
    fl_factor_set *sets = FL_NEW(&b->scratch, fl_factor_set, FL_MAX_FACTOR_SETS + 2);
    basis->group_of_term = FL_NEW(b->arena, size_t, schema->term_count);
    if (!sets || !basis->group_of_term)
        return fl_no_memory(b->error);
    size_t count = 1;
    for (size_t t = 0; t < schema->term_count; t++) {
        sets[count] = factors_of(schema, &schema->terms[t]);
        if (!bsearch(&sets[count], sets, count, sizeof *sets, compare_factor_sets))
            qsort(sets, ++count, sizeof *sets, compare_factor_sets);
        if (count > FL_MAX_FACTOR_SETS + 1)
            return fl_fail(b->error, FITLINE_BAD_CALL,
                           "the terms have more combinations of factors than the limit of %d",
                           FL_MAX_FACTOR_SETS);
    }
    for (size_t t = 0; t < schema->term_count; t++) {
        fl_factor_set set = factors_of(schema, &schema->terms[t]);
        basis->group_of_term[t] =
            (size_t)((fl_factor_set *)bsearch(&set, sets, count, sizeof set, compare_factor_sets) - sets);
    }
    /* After the real groups comes a place for the powers of each variable. */
    basis->group_count = count;
    basis->groups = FL_NEW(b->arena, fl_group, count + schema->variable_count);
    for (size_t g = 0; g < count && basis->groups; g++)
        basis->groups[g].factors = sets[g];
    return fl_arena_status(b->arena, b->error);
}

static fitline_status add_with_divisors(builder *b, size_t group, fl_monomial monomial) {
    member key = {(uint32_t)group, monomial};
    size_t known = b->members.count;
    if (fl_names_add(&b->members, &key, sizeof key) < known)
        return FITLINE_OK;
    fl_names_add(&b->monomials, &monomial, sizeof monomial);
    FL_TRY(fl_arena_status(&b->scratch, b->error));
    if (known >= MOST_MONOMIALS)
        return fl_fail(b->error, FITLINE_BAD_CALL,
                       "the powers and interactions need more products than the limit of %d", MOST_MONOMIALS);
    for (size_t i = 0; i < monomial.count; i++)
        FL_TRY(add_with_divisors(b, group, fl_monomial_times(monomial, monomial.of[i].variable, -1)));
    return FITLINE_OK;
}

/* Multiplies `monomial` by the term's parts from `place` on: by the highest power, or each of a spline's
 * variables. */
static fitline_status add_term_members(builder *b, size_t t, size_t place, fl_monomial monomial) {
    const fl_schema *schema = b->basis->schema;
    if (place == schema->terms[t].count)
        return add_with_divisors(b, b->basis->group_of_term[t], monomial);
    const fl_part *part = fl_term_part(schema, &schema->terms[t], place);
    if (part->kind == FL_CONTRASTS)
        return add_term_members(b, t, place + 1, monomial);
    for (size_t j = 0; j < fl_max(part->width, 1); j++)
        FL_TRY(add_term_members(b, t, place + 1, fl_monomial_times(monomial, part->index + j, part->degree)));
    return FITLINE_OK;
}

static fitline_status collect_members(builder *b) {
    const fl_basis *basis = b->basis;
    const fl_schema *schema = basis->schema;
    const fl_monomial one = {0};
    for (size_t r = 0; r < schema->response_count; r++)
        FL_TRY(add_with_divisors(b, 0, fl_monomial_times(one, schema->responses[r].variable, 1)));
    for (size_t t = 0; t < schema->term_count; t++)
        FL_TRY(add_term_members(b, t, 0, one));
    for (size_t v = 0; v < schema->variable_count; v++)
        if (schema->variables[v].orthogonal_degree)
            FL_TRY(add_with_divisors(b, basis->group_count + v,
                                     fl_monomial_times(one, v, schema->variables[v].orthogonal_degree)));
    return FITLINE_OK;
}

static fitline_status number_monomials(builder *b) {
    fl_basis *basis = b->basis;
    basis->monomial_count = b->monomials.count;
    basis->monomials = FL_NEW(b->arena, fl_monomial, basis->monomial_count);
    basis->highest_degrees = FL_NEW(b->arena, uint32_t, basis->schema->variable_count);
    FL_TRY(fl_arena_status(b->arena, b->error));
    for (size_t m = 0; m < basis->monomial_count; m++)
        memcpy(&basis->monomials[m], b->monomials.entries[m].text, sizeof(fl_monomial));
    qsort(basis->monomials, basis->monomial_count, sizeof(fl_monomial), compare_monomials);
    for (const fl_monomial *m = basis->monomials; m < basis->monomials + basis->monomial_count; m++)
        for (size_t i = 0; i < m->count; i++)
            basis->highest_degrees[m->of[i].variable] = m->degree;
    for (size_t i = 0; i < b->members.count; i++) {
        member key;
        memcpy(&key, b->members.entries[i].text, sizeof key);
        fl_group *group = &basis->groups[key.group];
        if (!FL_RESERVE(b->arena, group->monomials, group->capacity, group->monomial_count + 1))
            return fl_no_memory(b->error);
        group->monomials[group->monomial_count++] = fl_basis_find(basis, &key.monomial);
    }
    for (fl_group *g = basis->groups; g < basis->groups + basis->group_count + basis->schema->variable_count;
         g++)
        if (g->monomials)
            qsort(g->monomials, g->monomial_count, sizeof *g->monomials, compare_numbers);
    return FITLINE_OK;
}

static size_t add_shape(fl_basis *basis, const fl_group *left, const fl_group *right, bool is_weighted) {
    fl_cell_shape shape = {
        .left = left, .right = right, .factors = left->factors, .is_weighted = is_weighted};
    for (size_t i = 0; i < right->factors.count; i++)
        add_factor(&shape.factors, right->factors.factors[i]);
    size_t width = right->monomial_count;
    if (shape.factors.count == 0)
        shape.stride = fl_matrix_stride(width + FL_SUM_MARGIN);
    else
        shape.stride = width == 1 ? 1 : fl_round_up(width, FL_MAX_LANES);
    basis->shapes[basis->shape_count] = shape;
    return basis->shape_count++;
}

static fitline_status list_shapes(builder *b) {
    fl_basis *basis = b->basis;
    const fl_schema *schema = basis->schema;
    size_t groups = basis->group_count;
    basis->shapes =
        fl_arena_scratch(b->arena, groups * (groups + 1) / 2 + schema->variable_count, sizeof(fl_cell_shape));
    basis->polynomial_cells = FL_NEW(b->arena, size_t, schema->variable_count);
    FL_TRY(fl_arena_status(b->arena, b->error));
    for (fl_group *left = basis->groups; left < basis->groups + groups; left++) {
        left->own_cells = add_shape(basis, left, basis->groups, true);
        for (const fl_group *right = basis->groups + 1; right <= left; right++)
            if (right < left || !fl_group_is_within_first(basis, left))
                add_shape(basis, left, right, true);
    }
    for (size_t v = 0; v < schema->variable_count; v++)
        if (schema->variables[v].orthogonal_degree)
            basis->polynomial_cells[v] =
                add_shape(basis, &basis->groups[groups + v], &basis->groups[groups + v], false);
    return FITLINE_OK;
}

/* A factor or another variable can pick out some rows of a variable and silence the rest, and so can weights
 * under a power. */
static fitline_status mark_local_variables(builder *b) {
    fl_basis *basis = b->basis;
    const fl_schema *schema = basis->schema;
    basis->is_local = FL_NEW(b->arena, bool, schema->variable_count);
    FL_TRY(fl_arena_status(b->arena, b->error));
    for (const fl_group *group = basis->groups; group < basis->groups + basis->group_count; group++)
        for (size_t m = 0; m < group->monomial_count; m++) {
            const fl_monomial *monomial = &basis->monomials[group->monomials[m]];
            bool is_local = group->factors.count > 0 || monomial->count > 1 ||
                            (basis->is_weighted && monomial->degree > 1);
            for (size_t i = 0; i < monomial->count; i++)
                basis->is_local[monomial->of[i].variable] |= is_local;
        }
    return FITLINE_OK;
}

static fitline_status build(builder *b) {
    FL_TRY(find_groups(b));
    FL_TRY(collect_members(b));
    FL_TRY(number_monomials(b));
    FL_TRY(mark_local_variables(b));
    return list_shapes(b);
}

fitline_status fl_basis_create(fl_arena *arena, const fl_schema *schema, bool has_working_weights,
                               fl_basis *basis, fitline_error *error) {
    *basis = (fl_basis){.schema = schema,
                        .variable_count = schema->variable_count,
                        .is_weighted = fl_is_weighted(schema) || has_working_weights,
                        .has_log_weights = fl_is_weighted(schema) && !has_working_weights};
    builder b = {.arena = arena, .basis = basis, .error = error};
    b.members.arena = b.monomials.arena = &b.scratch;
    fitline_status status = build(&b);
    fl_arena_free(&b.scratch);
    return status;
}

fitline_status fl_basis_of_variables(fl_arena *arena, size_t count, bool is_weighted, fl_basis *basis,
                                     fitline_error *error) {
    *basis = (fl_basis){.variable_count = count,
                        .is_weighted = is_weighted,
                        .monomials = FL_NEW(arena, fl_monomial, count + 1),
                        .monomial_count = count + 1,
                        .groups = FL_NEW(arena, fl_group, 1),
                        .group_count = 1,
                        .shapes = FL_NEW(arena, fl_cell_shape, 1),
                        .highest_degrees = FL_NEW(arena, uint32_t, count),
                        .is_local = FL_NEW(arena, bool, count)};
    uint32_t *members = FL_NEW(arena, uint32_t, count + 1);
    FL_TRY(fl_arena_status(arena, error));
    for (uint32_t v = 0; v < count; v++) {
        basis->monomials[v + 1] = (fl_monomial){.degree = 1, .count = 1, .of = {{v, 1}}};
        basis->highest_degrees[v] = 1;
        members[v + 1] = v + 1;
    }
    basis->groups[0] = (fl_group){.monomials = members, .monomial_count = count + 1};
    add_shape(basis, basis->groups, basis->groups, true);
    return FITLINE_OK;
}

static bool groups_match(const fl_group *a, const fl_group *b) {
    return compare_factor_sets(&a->factors, &b->factors) == 0 && a->monomial_count == b->monomial_count &&
           compare_words(a->monomials, b->monomials, a->monomial_count * sizeof *a->monomials) == 0;
}

bool fl_basis_matches(const fl_basis *a, const fl_basis *b) {
    const fl_schema *first = a->schema, *second = b->schema;
    bool matches = first->variable_count == second->variable_count &&
                   first->factor_count == second->factor_count && a->monomial_count == b->monomial_count &&
                   a->shape_count == b->shape_count;
    for (size_t v = 0; matches && v < first->variable_count; v++)
        matches = strcmp(first->variables[v].label, second->variables[v].label) == 0 &&
                  first->variables[v].uses == second->variables[v].uses;
    for (size_t f = 0; matches && f < first->factor_count; f++)
        matches = strcmp(first->factors[f].label, second->factors[f].label) == 0;
    for (size_t m = 0; matches && m < a->monomial_count; m++)
        matches = compare_monomials(&a->monomials[m], &b->monomials[m]) == 0;
    for (size_t t = 0; matches && t < a->shape_count; t++)
        matches = groups_match(a->shapes[t].left, b->shapes[t].left) &&
                  groups_match(a->shapes[t].right, b->shapes[t].right);
    return matches;
}
