#include "moments/coding.h"

#include "base/unicode.h"
#include "linalg/cholesky.h"

static void mark_codes(const fl_sums *sums, size_t factor, bool *is_present) {
    const fl_basis *basis = sums->basis;
    for (const fl_group *group = basis->groups; group < basis->groups + basis->group_count; group++)
        for (size_t i = 0; i < group->factors.count; i++) {
            const fl_cell_sums *cells = &sums->cells[group->own_cells];
            for (size_t record = 0; group->factors.factors[i] == factor && record < cells->count; record++)
                is_present[fl_cell_sums_key(cells, record)[i]] = true;
        }
}

static fitline_status find_levels(fl_arena *arena, const fl_sums *sums, size_t index, fl_level_list *list,
                                  uint32_t **codes, fitline_error *error) {
    const fl_factor *factor = &sums->basis->schema->factors[index];
    size_t known = fl_levels_count(factor->levels);
    bool *is_present = FL_NEW(arena, bool, known);
    list->names = FL_NEW(arena, const char *, fl_min(known, FL_MAX_LEVELS));
    *codes = FL_NEW(arena, uint32_t, fl_min(known, FL_MAX_LEVELS));
    FL_TRY(fl_arena_status(arena, error));
    mark_codes(sums, index, is_present);
    for (uint32_t code = 0; code < known; code++) {
        if (!is_present[code])
            continue;
        if (list->count == FL_MAX_LEVELS)
            return fl_fail_too_many_levels(factor, error);
        (*codes)[list->count] = code;
        list->names[list->count++] = fl_arena_string(arena, fl_levels_name(factor->levels, code));
    }
    FL_TRY(fl_arena_status(arena, error));
    fl_sort_levels(factor, list, *codes, arena);
    return fl_arena_status(arena, error);
}

typedef struct {
    double norms[FL_MAX_DEGREE + 1];
    bool has_run_out;
} power_check;

static bool adds_something(void *context, size_t power, fl_dd left_over, fl_dd_array combination) {
    power_check *check = context;
    double size = fl_size_of_combination(combination.hi, check->norms, power + 1).sum;
    check->has_run_out |= !fl_is_independent(fl_dd_sqrt(left_over).hi, size, 0);
    return !check->has_run_out;
}

/* Gram-Schmidt on 1, t, t^2, ... gives R's polynomials: unit norm, and a positive leading coefficient. */
static fitline_status find_polynomials(fl_arena *arena, const fl_sums *sums, size_t v,
                                       const fl_kernels *kernels, fl_polynomials *family,
                                       fitline_error *error) {
    const fl_variable *variable = &sums->basis->schema->variables[v];
    const fl_cell_sums *powers = &sums->cells[sums->basis->polynomial_cells[v]];
    size_t size = (size_t)variable->orthogonal_degree + 1;
    power_check check = {0};
    fl_cholesky c = {.is_exact = true, .keeps = adds_something, .context = &check, .kernels = kernels};
    *family = (fl_polynomials){sums->origins[v].shift, sums->origins[v].exponent,
                               fl_dd_array_create(arena, size * size)};
    FL_TRY(fl_cholesky_init(&c, size, arena, arena, error));
    for (size_t i = 0; i < size; i++) {
        for (size_t j = i; j < size; j++)
            fl_dd_set(c.gram, i * c.stride + j, fl_dd_get(powers->sums, i * powers->shape->stride + j));
        check.norms[i] = sqrt(c.gram.hi[i * c.stride + i]);
    }
    FL_TRY(fl_cholesky_run(&c, error));
    if (check.has_run_out)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "%s has too few distinct values for a polynomial of degree %d; lower the degree",
                       fl_show(variable->label).text, variable->orthogonal_degree);
    for (size_t k = 1; k < size; k++)
        for (size_t i = 0; i <= k; i++)
            fl_dd_set(family->coefficients, (k - 1) * size + i, fl_dd_get(c.inverse, k * c.stride + i));
    return FITLINE_OK;
}

fitline_status fl_find_coding(fl_arena *arena, const fl_sums *sums, const fl_kernels *kernels,
                              fl_coding *coding, uint32_t ***codes, fl_warnings *warnings,
                              fitline_error *error) {
    const fl_schema *schema = sums->basis->schema;
    coding->levels = FL_NEW(arena, fl_level_list, schema->factor_count);
    coding->polynomials = FL_NEW(arena, fl_polynomials, schema->variable_count);
    *codes = FL_NEW(arena, uint32_t *, schema->factor_count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t f = 0; f < schema->factor_count; f++) {
        FL_TRY(find_levels(arena, sums, f, &coding->levels[f], &(*codes)[f], error));
        FL_TRY(fl_review_levels(&schema->factors[f], &coding->levels[f], sums->rows, warnings, error));
    }
    for (size_t v = 0; v < schema->variable_count; v++)
        if (schema->variables[v].orthogonal_degree)
            FL_TRY(find_polynomials(arena, sums, v, kernels, &coding->polynomials[v], error));
    return FITLINE_OK;
}
