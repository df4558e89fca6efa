#include "moments/working.h"

#include <string.h>

/* One numeric part of a column, as a polynomial in its shifted variable. */
typedef struct {
    size_t variable, degree;
    fl_dd coefficients[FL_MAX_DEGREE + 1];
} polynomial;

typedef struct {
    fl_arena *arena;
    fl_working *working;
    const bool *is_dropped; /* may be NULL */
    bool adds_constant;
    fl_share
        *owners; /* for each element, 1 + the working column that is a multiple of it, and the multiple */
    /* The column in hand. */
    size_t column;
    const fl_group *group;
    size_t first_element; /* of its cell */
    polynomial parts[FL_MAX_INTERACTION];
    size_t part_count;
} builder;

static void add_share(fl_arena *arena, fl_share_lists *lists, size_t list, size_t index, fl_dd factor) {
    for (fl_share *share = lists->shares + lists->starts[list]; share && share < lists->shares + lists->count;
         share++)
        if (share->index == index) {
            share->factor = fl_dd_add(share->factor, factor);
            return;
        }
    if (FL_RESERVE(arena, lists->shares, lists->capacity, lists->count + 1))
        lists->shares[lists->count++] = (fl_share){index, factor};
}

static void expand(builder *b, size_t part, fl_monomial monomial, fl_dd factor, bool is_leading) {
    fl_working *w = b->working;
    if (part < b->part_count) {
        const polynomial *p = &b->parts[part];
        for (size_t power = 0; power <= p->degree; power++)
            if (p->coefficients[power].hi != 0)
                expand(b, part + 1, fl_monomial_times(monomial, p->variable, (int)power),
                       fl_dd_multiply(factor, p->coefficients[power]), is_leading && power == p->degree);
        return;
    }
    size_t element = b->first_element + fl_group_find(b->group, fl_basis_find(w->sums->basis, &monomial));
    const fl_share *owner = &b->owners[element];
    if (owner->index && !is_leading)
        add_share(b->arena, &w->links, b->column, owner->index - 1, fl_dd_divide(factor, owner->factor));
    else
        add_share(b->arena, &w->elements, b->column, element, factor);
}

/* x^degree is (t + shift)^degree. */
static void add_power(builder *b, size_t variable, size_t degree) {
    fl_origin origin = b->working->sums->origins[variable];
    fl_dd shift = fl_dd_of(ldexp(origin.shift, -origin.exponent));
    polynomial *p = &b->parts[b->part_count++];
    *p = (polynomial){.variable = variable, .degree = degree, .coefficients = {{1, 0}}};
    for (size_t done = 1; done <= degree; done++)
        for (size_t i = done + 1; i-- > 0;)
            p->coefficients[i] =
                fl_dd_add_product(i ? p->coefficients[i - 1] : fl_dd_of(0), shift, p->coefficients[i]);
    b->working->exponents[b->column] += (int)degree * origin.exponent;
}

static void add_orthogonal(builder *b, const fl_design *design, size_t variable, size_t degree) {
    size_t size = (size_t)design->schema->variables[variable].orthogonal_degree + 1;
    polynomial *p = &b->parts[b->part_count++];
    *p = (polynomial){.variable = variable, .degree = degree};
    for (size_t i = 0; i <= degree; i++)
        p->coefficients[i] =
            fl_dd_get(design->coding.polynomials[variable].coefficients, (degree - 1) * size + i);
}

/* `key` is NULL for a cell that cannot occur. A cell that does not occur gives a column of zeros. */
static void finish_column(builder *b, size_t group, const uint32_t *key) {
    fl_working *w = b->working;
    b->group = &w->sums->basis->groups[group];
    uint32_t record = key ? fl_cell_sums_find(&w->sums->cells[b->group->own_cells], key) : FL_NO_RECORD;
    if (record != FL_NO_RECORD) {
        b->first_element = w->first_elements[group] + record * b->group->monomial_count;
        expand(b, 0, (fl_monomial){0}, fl_dd_of(1), true);
    }
    size_t first = w->elements.starts[b->column];
    if (w->elements.count == first + 1 && !(b->is_dropped && b->is_dropped[b->column]) &&
        !b->owners[w->elements.shares[first].index].index)
        b->owners[w->elements.shares[first].index] =
            (fl_share){b->column + 1, w->elements.shares[first].factor};
    b->part_count = 0;
    b->column++;
    w->elements.starts[b->column] = w->elements.count;
    w->links.starts[b->column] = w->links.count;
}

static void add_design_column(builder *b, const fl_design *design, size_t t, uint32_t *const *codes) {
    const fl_term *term = &design->schema->terms[t];
    size_t group = b->working->sums->basis->group_of_term[t];
    const fl_factor_set *set = &b->working->sums->basis->groups[group].factors;
    size_t choices[FL_MAX_INTERACTION];
    fl_design_choices(design, term, b->column - b->adds_constant - design->first_columns[t], choices);
    uint32_t key[FL_MAX_KEY];
    memset(key, 0xff, sizeof key);
    bool can_occur = true;
    for (size_t place = 0; place < term->count; place++) {
        const fl_part *part = fl_term_part(design->schema, term, place);
        if (part->kind == FL_ORTHOGONAL_POLYNOMIAL)
            add_orthogonal(b, design, part->index, choices[place]);
        else if (part->kind != FL_CONTRASTS)
            add_power(b, fl_part_variable(part, choices[place]), fl_part_degree(part, choices[place]));
        for (size_t i = 0; i < set->count && part->kind == FL_CONTRASTS; i++)
            if (set->factors[i] == part->index) {
                uint32_t code = codes[part->index][choices[place]];
                can_occur &= key[i] == FL_NO_LEVEL || key[i] == code;
                key[i] = code;
            }
    }
    finish_column(b, group, can_occur ? key : NULL);
}

static fitline_status build(builder *b, const fl_sums *sums, const fl_design *design, uint32_t *const *codes,
                            fitline_error *error) {
    fl_arena *arena = b->arena;
    fl_working *w = b->working;
    const fl_basis *basis = sums->basis;
    const fl_schema *schema = basis->schema;
    size_t count = b->adds_constant + design->column_count + schema->response_count;
    *w = (fl_working){.sums = sums,
                      .column_count = count,
                      .first_elements = FL_NEW(arena, size_t, basis->group_count + 1),
                      .elements.starts = FL_NEW(arena, size_t, count + 1),
                      .links.starts = FL_NEW(arena, size_t, count + 1),
                      .exponents = FL_NEW(arena, int, count)};
    FL_RESERVE(arena, w->elements.shares, w->elements.capacity, count);
    FL_RESERVE(arena, w->links.shares, w->links.capacity, count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t g = 0; g < basis->group_count; g++)
        w->first_elements[g + 1] = w->first_elements[g] + sums->cells[basis->groups[g].own_cells].count *
                                                              basis->groups[g].monomial_count;
    if (!(b->owners = FL_NEW(arena, fl_share, w->first_elements[basis->group_count])))
        return fl_no_memory(error);
    if (b->adds_constant)
        finish_column(b, 0, (const uint32_t[]){0});
    for (size_t t = 0; b->column < b->adds_constant + design->column_count; t++)
        while (b->column < b->adds_constant + design->first_columns[t + 1])
            add_design_column(b, design, t, codes);
    for (size_t r = 0; r < schema->response_count; r++) {
        add_power(b, schema->responses[r].variable, 1);
        finish_column(b, 0, (const uint32_t[]){0});
    }
    return fl_arena_status(arena, error);
}

fitline_status fl_working_create(fl_arena *arena, const fl_sums *sums, const fl_design *design,
                                 uint32_t *const *codes, const bool *is_dropped, fl_working *working,
                                 fitline_error *error) {
    builder b = {.arena = arena, .working = working, .is_dropped = is_dropped};
    return build(&b, sums, design, codes, error);
}

fitline_status fl_working_with_constant(fl_arena *arena, const fl_sums *sums, const fl_design *design,
                                        uint32_t *const *codes, fl_working *working, fitline_error *error) {
    builder b = {.arena = arena, .working = working, .adds_constant = !design->schema->has_intercept};
    return build(&b, sums, design, codes, error);
}

void fl_working_to_design(const fl_working *working, fl_dd_array combination, size_t count) {
    const fl_share_lists *links = &working->links;
    if (links->count == 0)
        return;
    for (size_t j = count; j-- > 0;)
        for (size_t at = links->starts[j]; at < links->starts[j + 1]; at++) {
            const fl_share *link = &links->shares[at];
            if (combination.lo)
                fl_dd_set(combination, link->index,
                          fl_dd_add_product(fl_dd_get(combination, link->index), fl_dd_negate(link->factor),
                                            fl_dd_get(combination, j)));
            else
                combination.hi[link->index] -= link->factor.hi * combination.hi[j];
        }
}
