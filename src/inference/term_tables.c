/* Figures for each term, all from the inverse factor: sums of squares, and variance inflation. */
#include <string.h>

#include "inference/covariance.h"
#include "inference/distributions.h"
#include "inference/inference.h"
#include "inference/marginal_squares.h"
#include "inference/span.h"
#include "platform/progress.h"

static fitline_anova_row anova_row(const fitline_summary *summary, const char *term, int64_t df,
                                   double norm) {
    double f = fl_finite_or_nan((norm / summary->sigma) * (norm / summary->sigma) / (double)df);
    return (fitline_anova_row){.term = term,
                               .df = df,
                               .sum_sq = fl_finite_or_nan(norm * norm),
                               .f_value = f,
                               .p_value = fl_f_upper_tail(f, (double)df, (double)summary->df_residual)};
}

static fitline_status find_term_norm(const fl_marginal_squares *squares, const fl_term_span *term,
                                     double *norm, int64_t *df, fitline_error *error) {
    if (squares->type != FITLINE_ANOVA_TYPE_1)
        return fl_find_marginal_norm(squares, term, norm, df, error);
    *df = term->df;
    *norm = 0;
    for (size_t k = term->first; k < term->end; k++)
        *norm = hypot(*norm, squares->coordinates[k].hi);
    return FITLINE_OK;
}

/* The estimator has compared the models. With a known dispersion F is chi-squared over its degrees of
 * freedom. */
static fitline_status test_deviances(fitline_model *model, fitline_summary *summary, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    fitline_anova_row *rows = FL_NEW(&model->arena, fitline_anova_row, solution->deviance_row_count + 1);
    int64_t df = solution->family->estimates_dispersion ? summary->df_residual : FITLINE_NORMAL_DF;
    for (size_t i = 0; i < solution->deviance_row_count && rows; i++) {
        rows[i] = solution->deviance_rows[i];
        rows[i].f_value = rows[i].sum_sq / (double)rows[i].df / solution->responses->statistics.dispersion;
        rows[i].p_value = fl_f_upper_tail(rows[i].f_value, (double)rows[i].df, (double)df);
    }
    summary->anova = rows;
    summary->anova_count = solution->deviance_row_count;
    return fl_arena_status(&model->arena, error);
}

static bool has_block_columns(const fl_solution *solution, const fl_term_span *term) {
    for (size_t k = term->first; k < term->end; k++)
        if (fl_is_in_block(solution->layout, k))
            return true;
    return false;
}

/* Adds the kept columns of a term to a span of those before them. */
static fitline_status widen_span(fl_span *span, bool *is_chosen, const fl_term_span *term,
                                 const fitline_run *run, fitline_error *error) {
    const fl_solution *solution = span->solution;
    bool starts_afresh = has_block_columns(solution, term);
    for (size_t k = term->first; k < term->end; k++)
        if ((is_chosen[k] = !solution->is_dropped[k]) && !starts_afresh)
            FL_TRY(fl_span_add(span, k, error));
    return starts_afresh ? fl_span_create(span->arena, solution, is_chosen, run, span, error) : FITLINE_OK;
}

/* The coordinates of an arrowhead are in turn only after the last term of its block. This leaves what each
 * term up to there adds to the earlier ones in its first place, and zeros in its others. */
static fitline_status put_in_turn(fl_arena *scratch, const fl_solution *solution, const fl_model_terms *terms,
                                  const fitline_run *run, fl_dd *coordinates, fitline_error *error) {
    const fl_term_span *end = terms->spans + terms->count;
    while (end > terms->spans && !has_block_columns(solution, end - 1))
        end--;
    size_t count = solution->column_count;
    fl_dd *rest = FL_NEW(scratch, fl_dd, count);
    bool *is_chosen = FL_NEW(scratch, bool, count);
    FL_TRY(fl_arena_status(scratch, error));
    memcpy(rest, coordinates, count * sizeof *rest);
    is_chosen[0] = solution->has_intercept;
    fl_span span;
    FL_TRY(fl_span_create(scratch, solution, is_chosen, run, &span, error));
    fl_take_span(&span, rest);
    for (const fl_term_span *term = terms->spans; term < end; term++) {
        FL_TRY(widen_span(&span, is_chosen, term, run, error));
        memset(coordinates + term->first, 0, (term->end - term->first) * sizeof *coordinates);
        if (term->df > 0)
            coordinates[term->first].hi = fl_take_span(&span, rest);
    }
    return FITLINE_OK;
}

fitline_status fl_find_anova(fl_arena *scratch, fitline_model *model, fl_row_source source,
                             fitline_anova_type type, fitline_error *error) {
    fitline_summary *summary = &model->summaries[source.response];
    const fl_response_fit *fit = &model->solution.responses[source.response];
    summary->anova_type = type;
    if (model->solution.deviance_rows)
        return test_deviances(model, summary, error);
    fl_model_terms terms;
    FL_TRY(fl_list_terms(scratch, model, &terms, error));
    fl_dd *coordinates = fl_coordinates_of_fit(scratch, &model->solution, source.response);
    fl_marginal_squares squares = {model, &terms, coordinates, type, source.run};
    fitline_anova_row *rows = FL_NEW(&model->arena, fitline_anova_row, terms.count + 1);
    if (!coordinates || !rows)
        return fl_no_memory(error);
    if (model->solution.layout && type == FITLINE_ANOVA_TYPE_1)
        FL_TRY(put_in_turn(scratch, &model->solution, &terms, source.run, coordinates, error));
    summary->anova = rows;
    if (summary->absorbed_levels > 1 && type == FITLINE_ANOVA_TYPE_1)
        rows[summary->anova_count++] =
            anova_row(summary, model->absorbed.label, fl_absorbed_coefficients(&model->absorbed, false) - 1,
                      fit->between_norm);
    for (const fl_term_span *term = terms.spans; term < terms.spans + terms.count; term++) {
        double norm;
        int64_t df;
        FL_TRY(find_term_norm(&squares, term, &norm, &df, error));
        if (term->df > 0)
            rows[summary->anova_count++] = anova_row(summary, fl_arena_string(&model->arena, term->label), df,
                                                     fit->explained_norm > 0 ? norm : 0);
    }
    return fl_arena_status(&model->arena, error);
}

typedef struct {
    const fl_solution *solution;
    const fitline_run *run;
    const fl_dd *intercept;
    int64_t slopes; /* that are kept */
    fl_dd *vectors;
} inflation_work;

/* Column k of M or of M'^-1, less its part along the intercept. */
static void take_column(const inflation_work *w, size_t k, bool is_inverse, fl_dd *vector) {
    size_t count = w->solution->column_count;
    memset(vector, 0, count * sizeof *vector);
    vector[k] = fl_dd_of(1);
    (is_inverse ? fl_to_coordinates : fl_whiten)(w->solution, vector);
    fl_project_out(w->intercept, count, count, vector);
}

static bool has_many_on_both_sides(const inflation_work *w, const fl_term_span *term) {
    return w->solution->layout && term->df >= FL_MANY_COLUMNS && w->slopes - term->df >= FL_MANY_COLUMNS;
}

/* The root of a term's inflation is the volume of its columns times that of the others, over that of
 * them all; each has the intercept, whose own volume divides it too. */
static fitline_status add_span_volumes(const inflation_work *w, const fl_term_span *term, double *log_volumes,
                                       fitline_error *error) {
    const fl_solution *solution = w->solution;
    enum { OWN = 1, OTHERS = 2 };
    fitline_status status = FITLINE_OK;
    for (int parts = 0; parts < (OWN | OTHERS) && status == FITLINE_OK; parts++) {
        fl_arena arena = {0};
        fl_span span = {0};
        bool *is_chosen = FL_NEW(&arena, bool, solution->column_count);
        for (size_t k = 0; k < solution->column_count && is_chosen; k++)
            is_chosen[k] =
                !solution->is_dropped[k] &&
                (k < solution->has_intercept || (parts & (k >= term->first && k < term->end ? OWN : OTHERS)));
        status = is_chosen ? fl_span_create(&arena, solution, is_chosen, w->run, &span, error)
                           : fl_no_memory(error);
        *log_volumes += parts ? span.log_volume : -span.log_volume;
        fl_arena_free(&arena);
    }
    for (size_t k = 0; k < solution->column_count; k++)
        *log_volumes += solution->is_dropped[k] ? 0 : log(fabs(fl_factor_entry(solution, k, k).hi));
    return status;
}

/* Fox and Monette's factor is det(V) det(G), where V and G are the term's blocks of the slopes' covariance
 * and of their centred cross-products. Those are the squared volumes of its columns of M and of M'^-1. The
 * other slopes together have the same factor, so they stand in for a term that has more columns. */
static fitline_status inflation_of(const inflation_work *w, const fl_term_span *term,
                                   fitline_inflation *inflation, fitline_error *error) {
    const fl_solution *solution = w->solution;
    size_t count = solution->column_count;
    bool takes_others = 2 * term->df > w->slopes;
    double log_volumes = 0, share;
    if (has_many_on_both_sides(w, term))
        FL_TRY(add_span_volumes(w, term, &log_volumes, error));
    for (int is_inverse = 0; is_inverse <= 1 && !has_many_on_both_sides(w, term); is_inverse++)
        for (size_t k = solution->has_intercept, kept = 0; k < count; k++) {
            bool is_own = k >= term->first && k < term->end;
            if (solution->is_dropped[k] || is_own == takes_others)
                continue;
            FL_TRY(fl_check_cancelled(w->run, error));
            take_column(w, k, is_inverse, w->vectors + kept * count);
            double norm = fl_orthonormalize(w->vectors, kept++, count, count, &share);
            log_volumes += log(norm) + log(share);
        }
    *inflation = (fitline_inflation){term->label, term->df, fl_finite_or_nan(exp(2 * fmax(log_volumes, 0)))};
    return FITLINE_OK;
}

fitline_status fl_find_inflation(fl_arena *scratch, fitline_model *model, const fitline_run *run,
                                 fitline_diagnostics *diagnostics, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    inflation_work w = {
        .solution = solution, .run = run, .intercept = fl_direction_of_intercept(scratch, solution)};
    fl_model_terms terms;
    size_t most = 0;
    FL_TRY(fl_list_terms(scratch, model, &terms, error));
    for (size_t t = 0; t < terms.count; t++)
        w.slopes += terms.spans[t].df;
    for (size_t t = 0; t < terms.count; t++)
        if (!has_many_on_both_sides(&w, &terms.spans[t]))
            most = fl_max(most, fl_min((size_t)terms.spans[t].df, (size_t)(w.slopes - terms.spans[t].df)));
    w.vectors = FL_NEW(scratch, fl_dd, most * solution->column_count);
    fitline_inflation *factors = FL_NEW(&model->arena, fitline_inflation, terms.count);
    if (scratch->failed || model->arena.failed)
        return fl_no_memory(error);
    diagnostics->vif = factors;
    for (fl_term_span *term = terms.spans; term < terms.spans + terms.count; term++) {
        term->label = fl_arena_string(&model->arena, term->label);
        if (term->df > 0)
            FL_TRY(inflation_of(&w, term, &factors[diagnostics->vif_count++], error));
    }
    return fl_arena_status(&model->arena, error);
}
