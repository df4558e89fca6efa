#include "moments/moments.h"

#include <string.h>

#include "base/unicode.h"
#include "formula/crossing.h"
#include "formula/design.h"
#include "formula/sections.h"
#include "moments/grouped.h"
#include "moments/level_merging.h"

fitline_status fl_moments_create(const fl_spec *wanted, fitline_moments **out, fitline_error *error) {
    FL_TRY(fl_spec_check(wanted, error));
    fitline_moments *moments = fl_owner_create(sizeof *moments);
    if (!moments)
        return fl_no_memory(error);
    moments->wanted = fl_spec_copy(&moments->arena, wanted);
    return fl_owner_hand_over(fl_arena_status(&moments->arena, error), moments, out);
}

fitline_status fitline_moments_create(const char *formula, const fitline_fit_options *options,
                                      fitline_moments **out, fitline_error *error) {
    *out = NULL;
    fl_spec wanted = {.formula = formula,
                      .weights = options ? options->weights : NULL,
                      .where = options ? options->where : NULL,
                      .by = options ? options->by : NULL,
                      .panel = options ? options->panel : NULL};
    if (options)
        memcpy(wanted.clusters, options->inference.clusters, sizeof wanted.clusters);
    return fl_moments_create(&wanted, out, error);
}

void fitline_moments_destroy(fitline_moments *moments) {
    if (moments)
        fl_owner_destroy(moments->bound);
    fl_owner_destroy(moments);
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static fitline_status check_match(const fl_bound_moments *a, const fl_bound_moments *b,
                                  fitline_error *error) {
    const fl_spec *first = &a->schema.spec, *second = &b->schema.spec;
    if (!same_text(first->weights, second->weights))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the moments have different weights; make them all with the same");
    if (!same_text(first->by, second->by))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the moments are not by the same groups; make them all with the same");
    if (!same_text(first->clusters[0], second->clusters[0]) ||
        !same_text(first->clusters[1], second->clusters[1]))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the moments have different clusters; make them all with the same");
    if (a->schema.absorbed_count != b->schema.absorbed_count ||
        !same_text(a->schema.keys[FL_ABSORBED_KEY].label, b->schema.keys[FL_ABSORBED_KEY].label))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the moments do not absorb the same factor; make them all with the same formula");
    if (a->schema.has_intercept == b->schema.has_intercept && fl_basis_matches(&a->basis, &b->basis))
        return FITLINE_OK;
    for (const fl_column *one = first->columns; one < first->columns + first->column_count; one++)
        for (const fl_column *other = second->columns; other < second->columns + second->column_count;
             other++)
            if (one->kind != other->kind && strcmp(one->name, other->name) == 0)
                return fl_fail(error, FITLINE_BAD_DATA,
                               "column '%s' is numbers in some moments and text in others; if it holds "
                               "categories, make them all with factor(%s)",
                               fl_show(one->name).text, fl_show_name(one->name).text);
    return fl_fail(error, FITLINE_BAD_DATA,
                   "the moments are of different models or columns ('%s' and '%s'); make them all alike",
                   fl_show(first->formula).text, fl_show(second->formula).text);
}

/* Under factor(), codes may be all numbers in one shard and not in another. Text reads both. */
static void widen_categories(fl_spec *into, const fl_spec *from) {
    for (const fl_column *other = from->columns; other < from->columns + from->column_count; other++)
        for (size_t i = 0; i < into->column_count && other->category_kind == FL_TEXT; i++)
            if (strcmp(into->columns[i].name, other->name) == 0)
                ((fl_column *)into->columns)[i].category_kind = FL_TEXT;
}

static const fl_factor *key_of(const fl_bound_moments *moments) {
    return &moments->schema.keys[fl_grouping_key(&moments->schema)];
}

fitline_status fl_moments_of_group(fl_bound_moments *moments, const char *name, fl_sums **sums,
                                   fitline_error *error) {
    uint32_t code;
    FL_TRY(fl_add_key_level(key_of(moments), name, &code, error));
    if (!FL_RESERVE(&moments->arena, moments->groups, moments->group_capacity, (size_t)code + 1))
        return fl_no_memory(error);
    moments->group_count = fl_max(moments->group_count, (size_t)code + 1);
    *sums = &moments->groups[code];
    if (!(*sums)->basis)
        fl_sums_init(*sums, &moments->arena, &moments->basis, true);
    return fl_arena_status(&moments->arena, error);
}

static fitline_status add_sums(fl_sums *into, const fl_sums *from, fitline_error *error) {
    fl_arena arena = {0};
    fl_sums copy;
    const fl_kernels *kernels;
    FL_TRY(fl_kernels_select(NULL, &kernels, error));
    fl_sums_init(&copy, &arena, into->basis, true);
    fitline_status status = fl_arena_status(&arena, error);
    if (status == FITLINE_OK)
        status = fl_sums_translate(&copy, from, error);
    if (status == FITLINE_OK)
        status = fl_sums_absorb(into, &copy, kernels, error);
    fl_arena_free(&arena);
    return status;
}

/* Of a group with no complete row, `from` may have nothing but its counts. */
static fitline_status add_group(fl_bound_moments *into, const char *name, const fl_sums *from,
                                fitline_error *error) {
    if (from->rows + from->incomplete == 0)
        return FITLINE_OK;
    fl_sums *sums;
    FL_TRY(fl_moments_of_group(into, name, &sums, error));
    into->grouped_rows += from->rows;
    if (from->rows > 0)
        return add_sums(sums, from, error);
    sums->incomplete += from->incomplete;
    return FITLINE_OK;
}

static const char *group_name(const fl_bound_moments *moments, uint32_t code) {
    return fl_levels_name(key_of(moments)->levels, code);
}

fl_level_list fl_list_groups(fl_arena *arena, const fl_bound_moments *moments, uint32_t **codes) {
    fl_level_list list = {.names = FL_NEW(arena, const char *, moments->group_count)};
    *codes = FL_NEW(arena, uint32_t, moments->group_count);
    for (uint32_t code = 0; code < moments->group_count && !arena->failed; code++)
        if (moments->groups[code].basis) {
            list.names[list.count] = group_name(moments, code);
            (*codes)[list.count++] = code;
        }
    if (!arena->failed)
        fl_sort_levels(key_of(moments), &list, *codes, arena);
    return list;
}

/* The counts of moments that have no complete row, and so match any others. */
static fitline_status add_incomplete(fl_bound_moments *into, const fl_bound_moments *from,
                                     fitline_error *error) {
    into->sums.incomplete += from->sums.incomplete;
    for (uint32_t code = 0; code < from->group_count; code++)
        if (into->schema.spec.by && same_text(into->schema.spec.by, from->schema.spec.by))
            FL_TRY(add_group(into, group_name(from, code), &from->groups[code], error));
        else
            into->sums.incomplete += from->groups[code].incomplete;
    return FITLINE_OK;
}

static fitline_status add_moments(fl_bound_moments *into, const fl_bound_moments *from,
                                  fitline_error *error) {
    for (size_t f = 0; f < into->schema.factor_count; f++)
        FL_TRY(fl_reconcile_levels(&into->schema.factors[f], &from->schema.factors[f], error));
    if (fl_has_grouped_sums(&into->schema))
        FL_TRY(fl_reconcile_levels(key_of(into), key_of(from), error));
    FL_TRY(add_sums(&into->sums, &from->sums, error));
    for (uint32_t code = 0; code < from->group_count; code++)
        FL_TRY(add_group(into, group_name(from, code), &from->groups[code], error));
    widen_categories(&into->schema.spec, &from->schema.spec);
    if (into != from)
        fl_warnings_add_all(&into->warnings, &from->warnings);
    FL_TRY(fl_arena_status(&into->arena, error));
    fl_sums_list parts = fl_has_grouped_sums(&into->schema) ? (fl_sums_list){into->groups, into->group_count}
                                                            : (fl_sums_list){&into->sums, 1};
    return fl_merge_spellings(&into->schema, parts, (fl_sums_list){0}, &into->warnings, error);
}

/* Moments that ran out of memory halfway through a merge refuse every later use. */
static fitline_status merge(fl_bound_moments *into, const fl_bound_moments *from, fitline_error *error) {
    FL_TRY(fl_arena_status(&from->arena, error));
    FL_TRY(fl_arena_status(&into->arena, error));
    fitline_status status = add_moments(into, from, error);
    into->arena.failed |= status == FITLINE_NO_MEMORY;
    return status;
}

fitline_status fl_moments_copy(const fl_bound_moments *from, fl_bound_moments **out, fitline_error *error) {
    fl_bound_moments *copy;
    FL_TRY(fl_moments_bind(&from->schema.spec, NULL, &copy, error));
    return fl_owner_hand_over(merge(copy, from, error), copy, out);
}

static fitline_status add_gathered_group(fl_bound_moments *into, const fl_grouped_moments *from,
                                         uint32_t code, fitline_error *error) {
    fl_arena arena = {0};
    fl_sums sums;
    fitline_status status = fl_sums_of_group(&arena, from, code, &sums, error);
    if (status == FITLINE_OK)
        status = add_group(into, group_name(from->shared, code), &sums, error);
    fl_arena_free(&arena);
    return status;
}

static fitline_status require_one_grouping(const fl_schema *schema, fitline_error *error) {
    if (!fl_has_several_groupings(schema))
        return FITLINE_OK;
    if (schema->spec.by)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "moments by group cannot also absorb a factor with |; add it as a term");
    return fl_fail(error, FITLINE_BAD_CALL,
                   "moments can absorb only one factor: the effects of several depend on which levels "
                   "occur together, and those combinations can be as many as the rows; absorb the largest, "
                   "and add the others as terms with factor()");
}

static fitline_status gather_by_group(const fl_spec *spec, fitline_data *data, const fitline_run *run,
                                      fl_bound_moments **out, fitline_error *error) {
    fl_grouped_moments *gathered;
    FL_TRY(fl_gather_groups(spec, data, run, false, &gathered, error));
    fl_bound_moments *moments = NULL;
    const fl_schema *schema = &gathered->shared->schema;
    fitline_status status = fl_require_learnt(schema, error);
    if (status == FITLINE_OK)
        status = require_one_grouping(schema, error);
    if (status == FITLINE_OK)
        status = fl_moments_copy(gathered->shared, &moments, error);
    for (uint32_t code = 0; code < gathered->count && status == FITLINE_OK; code++)
        status = add_gathered_group(moments, gathered, code, error);
    fl_owner_destroy(gathered);
    return fl_owner_hand_over(status, moments, out);
}

static bool has_rows(const fitline_moments *moments) {
    return moments->bound && moments->bound->sums.rows + moments->bound->grouped_rows > 0;
}

/* Moments of no rows have only guessed the kinds of their columns, so they give way to any others. */
static fitline_status replace(fitline_moments *moments, fl_bound_moments *bound, fitline_error *error) {
    fitline_status status = moments->bound ? add_incomplete(bound, moments->bound, error) : FITLINE_OK;
    fl_owner_destroy(status == FITLINE_OK ? moments->bound : bound);
    if (status == FITLINE_OK)
        moments->bound = bound;
    return status;
}

fitline_status fitline_moments_add(fitline_moments *moments, fitline_data *data, const fitline_run *run,
                                   fitline_error *error) {
    if (!moments || !data)
        return fl_fail(error, FITLINE_BAD_CALL, "adding needs moments and data");
    fl_bound_moments *more;
    const fl_spec *spec = has_rows(moments) ? &moments->bound->schema.spec : &moments->wanted;
    fl_formula_outline outline;
    FL_TRY(fl_outline_formula(spec->formula, &outline, error));
    bool is_grouped = spec->by || outline.absorbs;
    FL_TRY(is_grouped ? gather_by_group(spec, data, run, &more, error)
                      : fl_moments_gather(spec, data, run, false, &more, error));
    if (more->schema.has_lags) {
        fl_owner_destroy(more);
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "a lag cannot reach the rows of another piece, so its moments could not be merged; add "
            "it to the data as a column");
    }
    if (!has_rows(moments))
        return replace(moments, more, error);
    fitline_status status = merge(moments->bound, more, error);
    fl_owner_destroy(more);
    return status;
}

fitline_status fitline_moments_merge(fitline_moments *into, const fitline_moments *from,
                                     fitline_error *error) {
    if (!into || !from)
        return fl_fail(error, FITLINE_BAD_CALL, "merging needs two moments");
    if (!from->bound)
        return FITLINE_OK;
    if (into->bound && !has_rows(from))
        return add_incomplete(into->bound, from->bound, error);
    if (has_rows(into)) {
        FL_TRY(check_match(into->bound, from->bound, error));
        return merge(into->bound, from->bound, error);
    }
    fl_spec spec = from->bound->schema.spec;
    spec.formula = into->wanted.formula ? into->wanted.formula : spec.formula;
    spec.weights = into->wanted.formula ? into->wanted.weights : spec.weights;
    fl_bound_moments *bound;
    if (into->wanted.formula && !into->wanted.by != !spec.by)
        return fl_fail(error, FITLINE_BAD_DATA, "only one of the moments is by group; make them alike");
    FL_TRY(fl_moments_bind(&spec, NULL, &bound, error));
    fitline_status status = check_match(bound, from->bound, error);
    if (status == FITLINE_OK)
        status = merge(bound, from->bound, error);
    if (status == FITLINE_OK)
        return replace(into, bound, error);
    fl_owner_destroy(bound);
    return status;
}
