/* Figures for each term, all from the inverse factor: sums of squares, and variance inflation. */
#include <string.h>

#include "inference/covariance.h"
#include "inference/distributions.h"
#include "inference/inference.h"
#include "inference/marginal_squares.h"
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

/* The coordinates of an arrowhead are in turn only from its block's term on. This restates those of earlier
 * columns, and leaves what the block's term adds to them in its first place. */
static fitline_status put_in_turn(fl_arena *scratch, const fl_solution *solution, const fl_model_terms *terms,
                                  fl_dd *coordinates, fitline_error *error) {
    const fl_term_span *term = terms->spans;
    size_t count = solution->column_count, in_block = 0, kept = 0;
    while (in_block < count && !fl_is_in_block(solution->layout, in_block))
        in_block++;
    while (in_block < count && term->end <= in_block)
        term++;
    if (in_block == count)
        return FITLINE_OK;
    fl_dd *vectors = FL_NEW(scratch, fl_dd, (term->first + 1) * count);
    FL_TRY(fl_arena_status(scratch, error));
    fl_dd *rest = vectors + term->first * count;
    memcpy(rest, coordinates, term->end * sizeof *rest);
    memset(coordinates, 0, term->end * sizeof *coordinates);
    for (size_t k = 0; k < term->first; k++) {
        if (solution->is_dropped[k])
            continue;
        fl_dd *vector = vectors + kept * count;
        double share;
        vector[k] = fl_dd_of(1);
        fl_to_coordinates(solution, vector);
        fl_orthonormalize(vectors, kept++, count, count, &share);
        coordinates[k] = fl_exact_dot(vector, rest, count);
        fl_project_out(vector, count, count, rest);
    }
    for (size_t k = 0; k < term->end; k++)
        coordinates[term->first].hi = hypot(coordinates[term->first].hi, rest[k].hi);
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
        FL_TRY(put_in_turn(scratch, &model->solution, &terms, coordinates, error));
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

/* Fox and Monette's factor is det(V) det(G), where V and G are the term's blocks of the slopes' covariance
 * and of their centred cross-products. Those are the squared volumes of its columns of M and of M'^-1. The
 * other slopes together have the same factor, so they stand in for a term that has more columns. */
static fitline_status inflation_of(const inflation_work *w, const fl_term_span *term,
                                   fitline_inflation *inflation, fitline_error *error) {
    const fl_solution *solution = w->solution;
    size_t count = solution->column_count;
    bool takes_others = 2 * term->df > w->slopes;
    double log_volumes = 0, share;
    for (int is_inverse = 0; is_inverse <= 1; is_inverse++)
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
