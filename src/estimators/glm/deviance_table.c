#include "estimators/glm/deviance_table.h"

#include "inference/terms.h"

typedef struct {
    double deviance;
    int64_t rank;
} nested_fit;

typedef struct {
    const fl_likelihood *likelihood;
    const fl_maximum *whole;
    fl_model_terms terms;
    fitline_anova_type type;
    bool *is_omitted;
} analysis;

/* Separated rows add nothing to the deviance, which is its limit. So the rank is that of all the rows. */
static nested_fit result_of(const fl_maximum *m) {
    nested_fit fit = {m->is_all_separated ? 0 : m->converged ? m->sums.deviances.hi[0] : NAN, 0};
    for (size_t j = 0; j < m->design->size; j++)
        fit.rank += !m->design->is_dropped[j];
    return fit;
}

static bool comes_after(const analysis *a, const fl_term_span *other, const fl_term_span *own) {
    return a->type == FITLINE_ANOVA_TYPE_1 ? other > own : fl_term_contains(other->term, own->term);
}

static fitline_status fit_nested(const analysis *a, const fl_term_span *own, bool has_own, nested_fit *out,
                                 fitline_error *error) {
    const fl_likelihood *l = a->likelihood;
    bool omits_any = false;
    for (const fl_term_span *term = a->terms.spans; term < a->terms.spans + a->terms.count; term++) {
        bool is_omitted = term == own ? !has_own : comes_after(a, term, own);
        omits_any |= is_omitted;
        for (size_t k = 0; k < l->predictors; k++)
            memset(a->is_omitted + k * l->columns + term->first, is_omitted, term->end - term->first);
    }
    fl_maximum *nested = NULL;
    if (omits_any)
        FL_TRY(fl_maximize(l, a->is_omitted, &nested, error));
    *out = result_of(nested ? nested : a->whole);
    fl_owner_destroy(nested);
    return FITLINE_OK;
}

static bool has_interactions(const fl_model_terms *terms) {
    for (size_t i = 0; i < terms->count * terms->count; i++)
        if (fl_term_contains(terms->spans[i / terms->count].term, terms->spans[i % terms->count].term))
            return true;
    return false;
}

fitline_status fl_analyse_deviance(fl_arena *scratch, const fl_likelihood *l, const fl_maximum *whole,
                                   fitline_anova_type type, fitline_model *model, fitline_error *error) {
    analysis a = {l, whole, .type = type, .is_omitted = FL_NEW(scratch, bool, whole->design->size)};
    FL_TRY(fl_list_terms(scratch, model, &a.terms, error));
    if (type == FITLINE_ANOVA_TYPE_3 && has_interactions(&a.terms))
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "the analysis of deviance compares nested models, and a model without a term but with its "
            "interactions depends on the coding; use type 2");
    fl_solution *solution = &model->solution;
    fitline_anova_row *rows = FL_NEW(&model->arena, fitline_anova_row, a.terms.count + 1);
    if (!rows || !a.is_omitted)
        return fl_no_memory(error);
    solution->deviance_rows = rows;
    nested_fit without, with = {0};
    for (const fl_term_span *term = a.terms.spans; term < a.terms.spans + a.terms.count; term++) {
        without = with;
        if (term == a.terms.spans || type != FITLINE_ANOVA_TYPE_1)
            FL_TRY(fit_nested(&a, term, false, &without, error));
        FL_TRY(fit_nested(&a, term, true, &with, error));
        double fall = without.deviance - with.deviance;
        if (with.rank > without.rank)
            rows[solution->deviance_row_count++] =
                (fitline_anova_row){fl_arena_string(&model->arena, term->label), with.rank - without.rank,
                                    .sum_sq = fall < 0 ? 0 : fall};
    }
    return fl_arena_status(&model->arena, error);
}
