/* Figures for each term, all from the root: sequential sums of squares, and variance inflation. */
#include <string.h>

#include "inference/covariance.h"
#include "inference/distributions.h"
#include "inference/inference.h"
#include "platform/progress.h"

typedef struct {
    const char *label;
    size_t first, end; /* its columns */
    int64_t df;
} term_span;

/* The terms other than the intercept that have a column that is kept. */
static fitline_status list_terms(fl_arena *scratch, fitline_model *model, term_span **terms, size_t *count,
                                 fitline_error *error) {
    fl_schema schema;
    fl_design design;
    FL_TRY(fl_schema_create(scratch, &model->spec, NULL, &schema, error));
    FL_TRY(fl_design_create(scratch, &schema, model->solution.coding, &design, error));
    *terms = FL_NEW(scratch, term_span, schema.term_count);
    FL_TRY(fl_arena_status(scratch, error));
    *count = 0;
    for (size_t t = schema.has_intercept; t < schema.term_count; t++) {
        fl_text label = {0};
        for (size_t place = 0; place < schema.terms[t].count; place++)
            fl_text_format(&label, "%s%s", place ? ":" : "",
                           fl_term_part(&schema, &schema.terms[t], place)->label);
        term_span term = {fl_text_finish(&label, &model->arena), design.first_columns[t],
                          design.first_columns[t + 1], 0};
        for (size_t k = term.first; k < term.end; k++)
            term.df += !model->solution.is_dropped[k];
        if (term.df > 0)
            (*terms)[(*count)++] = term;
    }
    return fl_arena_status(&model->arena, error);
}

static fitline_anova_row anova_row(const fitline_summary *summary, const char *term, int64_t df,
                                   double norm) {
    double f = fl_finite_or_nan((norm / summary->sigma) * (norm / summary->sigma) / (double)df);
    return (fitline_anova_row){.term = term,
                               .df = df,
                               .sum_sq = fl_finite_or_nan(norm * norm),
                               .f_value = f,
                               .p_value = fl_f_upper_tail(f, (double)df, (double)summary->df_residual)};
}

fitline_status fl_find_anova(fl_arena *scratch, fitline_model *model, size_t response, fitline_error *error) {
    fitline_summary *summary = &model->summaries[response];
    const fl_response_fit *fit = &model->solution.responses[response];
    term_span *terms;
    size_t count;
    FL_TRY(list_terms(scratch, model, &terms, &count, error));
    const fl_dd *coordinates = fl_coordinates_of_fit(scratch, &model->solution, response);
    fitline_anova_row *rows = FL_NEW(&model->arena, fitline_anova_row, count + 1);
    if (!coordinates || !rows)
        return fl_no_memory(error);
    summary->anova = rows;
    if (summary->absorbed_levels > 1)
        rows[summary->anova_count++] =
            anova_row(summary, model->absorbed.label, summary->absorbed_levels - 1, fit->between_norm);
    for (const term_span *term = terms; term < terms + count; term++) {
        double norm = 0;
        for (size_t k = term->first; k < term->end && fit->explained_norm > 0; k++)
            norm = hypot(norm, coordinates[k].hi);
        rows[summary->anova_count++] = anova_row(summary, term->label, term->df, norm);
    }
    return FITLINE_OK;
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
static fitline_status inflation_of(const fl_solution *solution, const term_span *term, fl_dd *vectors,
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
    term_span *terms;
    size_t count, widest = 0;
    FL_TRY(list_terms(scratch, model, &terms, &count, error));
    for (size_t t = 0; t < count; t++)
        widest = fl_max(widest, (size_t)terms[t].df);
    fl_dd *vectors = FL_NEW(scratch, fl_dd, widest * model->solution.column_count);
    fitline_inflation *factors = FL_NEW(&model->arena, fitline_inflation, count);
    if (scratch->failed || model->arena.failed)
        return fl_no_memory(error);
    for (size_t t = 0; t < count; t++)
        FL_TRY(inflation_of(&model->solution, &terms[t], vectors, run, &factors[t], error));
    diagnostics->vif = factors;
    diagnostics->vif_count = count;
    return FITLINE_OK;
}
