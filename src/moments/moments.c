#include "moments/moments.h"

#include <string.h>

#include "base/unicode.h"
#include "formula/design.h"
#include "moments/level_merging.h"

fitline_status fitline_moments_create(const char *formula, const fitline_fit_options *options,
                                      fitline_moments **out, fitline_error *error) {
    *out = NULL;
    if (options && options->by)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "moments are not kept by group; cross the terms with the group, as in y ~ g * x");
    fl_spec wanted = {.formula = formula,
                      .weights = options ? options->weights : NULL,
                      .where = options ? options->where : NULL,
                      .panel = options ? options->panel : NULL};
    if (options)
        memcpy(wanted.clusters, options->inference.clusters, sizeof wanted.clusters);
    FL_TRY(fl_spec_check(&wanted, error));
    fitline_moments *moments = fl_owner_create(sizeof *moments);
    if (!moments)
        return fl_no_memory(error);
    moments->wanted = fl_spec_copy(&moments->arena, &wanted);
    return fl_owner_hand_over(fl_arena_status(&moments->arena, error), moments, out);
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
    if (!same_text(first->clusters[0], second->clusters[0]) ||
        !same_text(first->clusters[1], second->clusters[1]))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the moments have different clusters; make them all with the same");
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

static fitline_status merge(fl_bound_moments *into, const fl_bound_moments *from, fitline_error *error) {
    fl_arena arena = {0};
    fl_sums copy;
    const fl_kernels *kernels;
    FL_TRY(fl_arena_status(&from->arena, error)); /* an earlier merge may have stopped halfway */
    FL_TRY(fl_kernels_select(NULL, &kernels, error));
    for (size_t f = 0; f < into->schema.factor_count; f++)
        FL_TRY(fl_reconcile_levels(&into->schema.factors[f], &from->schema.factors[f], error));
    fl_sums_init(&copy, &arena, &into->basis, true);
    fitline_status status = fl_arena_status(&arena, error);
    if (status == FITLINE_OK)
        status = fl_sums_translate(&copy, &from->sums, error);
    if (status == FITLINE_OK)
        status = fl_sums_absorb(&into->sums, &copy, kernels, error);
    fl_arena_free(&arena);
    FL_TRY(status);
    widen_categories(&into->schema.spec, &from->schema.spec);
    if (into != from)
        fl_warnings_add_all(&into->warnings, &from->warnings);
    FL_TRY(fl_arena_status(&into->arena, error));
    return fl_merge_spellings(&into->schema, (fl_sums_list){&into->sums, 1}, (fl_sums_list){0},
                              &into->warnings, error);
}

static bool has_rows(const fitline_moments *moments) {
    return moments->bound && moments->bound->sums.rows > 0;
}

/* Moments of no rows have only guessed the kinds of their columns, so they give way to any others. */
static void replace(fitline_moments *moments, fl_bound_moments *bound) {
    if (moments->bound)
        bound->sums.incomplete += moments->bound->sums.incomplete;
    fl_owner_destroy(moments->bound);
    moments->bound = bound;
}

fitline_status fitline_moments_add(fitline_moments *moments, fitline_data *data, const fitline_run *run,
                                   fitline_error *error) {
    if (!moments || !data)
        return fl_fail(error, FITLINE_BAD_CALL, "adding needs moments and data");
    fl_bound_moments *more;
    const fl_spec *spec = has_rows(moments) ? &moments->bound->schema.spec : &moments->wanted;
    FL_TRY(fl_moments_gather(spec, data, run, false, &more, error));
    if (more->schema.keys[FL_ABSORBED_KEY].label) {
        fl_owner_destroy(more);
        return fl_fail(error, FITLINE_BAD_CALL, "moments cannot absorb a factor with |; add it as a term");
    }
    if (more->schema.has_lags) {
        fl_owner_destroy(more);
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "a lag cannot reach the rows of another piece, so its moments could not be merged; add "
            "it to the data as a column");
    }
    if (!has_rows(moments)) {
        replace(moments, more);
        return FITLINE_OK;
    }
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
    if (into->bound && !has_rows(from)) {
        into->bound->sums.incomplete += from->bound->sums.incomplete;
        return FITLINE_OK;
    }
    if (has_rows(into)) {
        FL_TRY(check_match(into->bound, from->bound, error));
        return merge(into->bound, from->bound, error);
    }
    fl_spec spec = from->bound->schema.spec;
    spec.formula = into->wanted.formula ? into->wanted.formula : spec.formula;
    spec.weights = into->wanted.formula ? into->wanted.weights : spec.weights;
    fl_bound_moments *bound;
    FL_TRY(fl_moments_bind(&spec, NULL, &bound, error));
    fitline_status status = check_match(bound, from->bound, error);
    if (status == FITLINE_OK)
        status = merge(bound, from->bound, error);
    if (status == FITLINE_OK)
        replace(into, bound);
    else
        fl_owner_destroy(bound);
    return status;
}
