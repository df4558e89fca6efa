/* A lone absorbed factor, from the moments of each of its levels. Those of the levels that are kept add up to
 * the moments of the fit, and each level's products with the constant are its column sums. */
#include <string.h>

#include "estimators/absorbed/absorber.h"
#include "moments/grouped.h"
#include "moments/working.h"

static fl_sums *sums_of(const fl_absorber *a, size_t level) {
    return &a->moments->groups[a->graph->factors->codes[level]];
}

static fitline_status create_graph(fl_absorber *a, fitline_error *error) {
    fl_arena *arena = &a->moments->arena;
    uint32_t *codes;
    uint32_t count = (uint32_t)fl_list_groups(arena, a->moments, &codes).count;
    uint32_t *rows = FL_NEW(arena, uint32_t, count);
    a->graph = FL_NEW(arena, fl_level_graph, 1);
    FL_TRY(fl_arena_status(arena, error));
    *a->graph = (fl_level_graph){.arena = arena,
                                 .factor_count = 1,
                                 .level_count = count,
                                 .factors = {{.count = count, .kept = count, .codes = codes, .rows = rows}},
                                 .codes = {{.count = a->moments->group_count}},
                                 .rows = a->moments->grouped_rows};
    for (size_t level = 0; level < count; level++)
        rows[level] = (uint32_t)fl_min((size_t)sums_of(a, level)->rows, UINT32_MAX);
    return FITLINE_OK;
}

static fitline_status add_kept_levels(fl_absorber *a, fitline_error *error) {
    const fl_kernels *kernels;
    FL_TRY(fl_kernels_select(&a->request->options->run, &kernels, error));
    for (size_t level = 0; level < a->graph->level_count; level++)
        if (!a->graph->is_omitted || !a->graph->is_omitted[level])
            FL_TRY(fl_sums_absorb(&a->moments->sums, sums_of(a, level), kernels, error));
    return fl_check_level_counts(&a->moments->sums, error);
}

static bool is_in_design(const fl_absorber *a, size_t factor, uint32_t code) {
    for (size_t place = 0; place < a->design.coding.levels[factor].count; place++)
        if (a->factor_codes[factor][place] == code)
            return true;
    return false;
}

/* A singleton's row may have a level of a term that no other row has. Its effect is then unknown. */
static bool has_known_levels(const fl_absorber *a, const fl_sums *singleton) {
    for (const fl_cell_sums *cells = singleton->cells;
         cells < singleton->cells + singleton->basis->shape_count; cells++)
        for (size_t i = 0; i < cells->shape->factors.count; i++)
            if (!is_in_design(a, cells->shape->factors.factors[i], fl_cell_sums_key(cells, 0)[i]))
                return false;
    return true;
}

/* Its product with the constant, which is the first monomial of the first group. */
static fl_dd sum_of_element(const fl_working *working, size_t element) {
    size_t g = 0;
    while (element >= working->first_elements[g + 1])
        g++;
    const fl_group *group = &working->sums->basis->groups[g];
    const fl_cell_sums *cells = &working->sums->cells[group->own_cells];
    size_t place = element - working->first_elements[g], monomial = place % group->monomial_count;
    return fl_dd_get(fl_cell_sums_record(cells, place / group->monomial_count),
                     g == 0 ? monomial : monomial * cells->shape->stride);
}

/* The working columns have no links, so they are those of the design. */
static void add_column_sums(fl_absorber *a, const fl_working *working, uint32_t level) {
    const fl_share_lists *elements = &working->elements;
    int weight_exponent = working->sums->weight_exponent + a->sums.weight_exponent;
    for (uint32_t j = 0; j < working->column_count; j++) {
        fl_dd sum = fl_dd_of(0);
        for (size_t at = elements->starts[j]; at < elements->starts[j + 1]; at++)
            sum = fl_dd_add_product(sum, elements->shares[at].factor,
                                    sum_of_element(working, elements->shares[at].index));
        sum = fl_dd_scale(sum, working->exponents[j] + weight_exponent);
        if (elements->starts[j] < elements->starts[j + 1])
            fl_add_to_column_sum(&a->sums, (fl_level_entry){level, j, sum});
    }
}

static fitline_status sum_level(fl_absorber *a, uint32_t level, const bool *is_unlinked,
                                fitline_error *error) {
    fl_sums *sums = sums_of(a, level);
    if (sums->rows == 1 && !has_known_levels(a, sums))
        return FITLINE_OK;
    /* Orthogonal polynomials are stated about the origin of the total. */
    fl_sums_move_origin(sums, a->moments->sums.origins, a->moments->sums.weight_exponent);
    fl_arena scratch = {0};
    fl_working working;
    fitline_status status =
        fl_working_create(&scratch, sums, &a->design, a->factor_codes, is_unlinked, &working, error);
    if (status == FITLINE_OK)
        add_column_sums(a, &working, level);
    fl_arena_free(&scratch);
    return status;
}

static fitline_status sum_levels(fl_absorber *a, fitline_error *error) {
    size_t columns = a->sums.table.column_count;
    bool *is_unlinked = FL_NEW(&a->arena, bool, columns);
    FL_TRY(fl_arena_status(&a->arena, error));
    memset(is_unlinked, true, columns * sizeof *is_unlinked);
    for (uint32_t level = 0; level < a->graph->level_count; level++)
        FL_TRY(sum_level(a, level, is_unlinked, error));
    return fl_arena_status(&a->arena, error);
}

fitline_status fl_fit_absorbed_moments(const fl_fit_request *request, const fl_bound_moments *moments,
                                       fitline_model *model, fitline_error *error) {
    fl_absorber *a;
    FL_TRY(fl_absorber_begin(request, model, &a, error));
    FL_TRY(fl_moments_copy(moments, &a->moments, error));
    FL_TRY(fl_absorber_own_moments(a, model, error));
    FL_TRY(create_graph(a, error));
    FL_TRY(fl_peel_levels(a->graph, request->options->keep_singletons, error));
    FL_TRY(add_kept_levels(a, error));
    FL_TRY(fl_absorber_prepare(a, model, error));
    FL_TRY(sum_levels(a, error));
    FL_TRY(
        fl_absorber_solve(a, &a->moments->sums, 0, &model->arena, &model->solution, &model->warnings, error));
    return fl_absorber_finish(a, model, error);
}
