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

fitline_status fl_find_anova(fl_arena *scratch, fitline_model *model, fl_row_source source,
                             fitline_anova_type type, fitline_error *error) {
    fitline_summary *summary = &model->summaries[source.response];
    const fl_response_fit *fit = &model->solution.responses[source.response];
    summary->anova_type = type;
    if (model->solution.deviance_rows)
        return test_deviances(model, summary, error);
    fl_model_terms terms;
    FL_TRY(fl_list_terms(scratch, model, &terms, error));
    fl_marginal_squares squares = {
        model, &terms, fl_coordinates_of_fit(scratch, &model->solution, source.response), type, source.run};
    fitline_anova_row *rows = FL_NEW(&model->arena, fitline_anova_row, terms.count + 1);
    if (!squares.coordinates || !rows)
        return fl_no_memory(error);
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

/* Column k of M or of M'^-1, less the intercept's place. */
static void take_column(const fl_solution *solution, size_t k, bool is_inverse, fl_dd *vector) {
    memset(vector, 0, solution->column_count * sizeof *vector);
    vector[k] = fl_dd_of(1);
    if (is_inverse)
        fl_to_coordinates(solution, vector);
    for (size_t j = k; j < solution->column_count && !is_inverse; j++)
        if (!solution->is_dropped[j])
            vector[j] = fl_dd_get(solution->inverse_factor, j * solution->stride + k);
    if (solution->has_intercept)
        vector[0] = fl_dd_of(0);
}

/* Fox and Monette's factor is det(V) det(G), where V and G are the term's blocks of the slopes' covariance
 * and of their centred cross-products. Those are the squared volumes of its columns of M and of M'^-1. */
static fitline_status inflation_of(const fl_solution *solution, const fl_term_span *term, fl_dd *vectors,
                                   const fitline_run *run, fitline_inflation *inflation,
                                   fitline_error *error) {
    size_t count = solution->column_count;
    double log_volumes = 0, share;
    for (int is_inverse = 0; is_inverse <= 1; is_inverse++)
        for (size_t k = term->first, kept = 0; k < term->end; k++) {
            if (solution->is_dropped[k])
                continue;
            FL_TRY(fl_check_cancelled(run, error));
            take_column(solution, k, is_inverse, vectors + kept * count);
            double norm = fl_orthonormalize(vectors, kept++, count, count, &share);
            log_volumes += log(norm) + log(share);
        }
    *inflation = (fitline_inflation){term->label, term->df, fl_finite_or_nan(exp(2 * fmax(log_volumes, 0)))};
    return FITLINE_OK;
}

fitline_status fl_find_inflation(fl_arena *scratch, fitline_model *model, const fitline_run *run,
                                 fitline_diagnostics *diagnostics, fitline_error *error) {
    fl_model_terms terms;
    size_t widest = 0;
    FL_TRY(fl_list_terms(scratch, model, &terms, error));
    for (size_t t = 0; t < terms.count; t++)
        widest = fl_max(widest, (size_t)terms.spans[t].df);
    fl_dd *vectors = FL_NEW(scratch, fl_dd, widest * model->solution.column_count);
    fitline_inflation *factors = FL_NEW(&model->arena, fitline_inflation, terms.count);
    if (scratch->failed || model->arena.failed)
        return fl_no_memory(error);
    diagnostics->vif = factors;
    for (fl_term_span *term = terms.spans; term < terms.spans + terms.count; term++) {
        term->label = fl_arena_string(&model->arena, term->label);
        if (term->df > 0)
            FL_TRY(inflation_of(&model->solution, term, vectors, run, &factors[diagnostics->vif_count++],
                                error));
    }
    return fl_arena_status(&model->arena, error);
}
