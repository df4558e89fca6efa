#include "output/summary_html.h"

#include "output/findings.h"
#include "output/html.h"
#include "output/summary.h"
#include "output/summary_tables.h"

enum { EXPLAINED_COLUMNS = 3 }; /* a name, a value and its meaning */

/* Frees the text. */
static void add_built_element(fl_text *out, const char *tag, fl_text *text) {
    fl_html_add_element(out, tag, fl_text_string(text));
    out->failed |= text->failed;
    fl_text_free(text);
}

/* `title` may be NULL. */
static void add_table(fl_text *out, const char *title, fl_table table) {
    if (title)
        fl_html_add_element(out, "h2", title);
    table.digits = FL_PAGE_DIGITS;
    fl_table_finish(&table, fl_table_write_html, out);
}

static void add_equation(fl_text *out, const fitline_model *model, const fitline_summary *summary) {
    fl_text equation = {0};
    fl_text_add_equation(&equation, model, summary, FL_PAGE_DIGITS);
    fl_html_add_element(out, "h2", "Equation");
    add_built_element(out, "p class=\"equation\"", &equation);
}

static void add_coefficients(fl_text *out, const fitline_model *model, const fitline_summary *summary) {
    add_table(out, "Coefficients", fl_coefficient_table(model, summary));
    if (summary->errors == FITLINE_CLASSICAL)
        return;
    fl_text errors = {0};
    fl_text_add(&errors, "Standard errors: ");
    fl_text_add_errors(&errors, model, summary);
    add_built_element(out, "p", &errors);
}

/* Each line that an estimator writes of itself is a label, two or more spaces, and the rest. */
static void add_description(fl_text *out, const fitline_model *model, const fitline_summary *summary,
                            const fitline_estimate *estimate) {
    fl_text lines = {0};
    if (model->estimator->describe)
        model->estimator->describe(&lines, &model->solution, estimate);
    fl_table table = {.columns = 2, .name = "estimator"};
    fl_text_string(&lines);
    char *line = lines.failed ? NULL : lines.bytes;
    for (char *gap, *end; line && (gap = strstr(line, "  ")) && (end = strchr(gap, '\n')); line = end + 1) {
        *end = '\0';
        fl_table_format(&table, "%.*s", (int)(gap - line), line);
        fl_table_add_note(&table, gap + strspn(gap, " "));
    }
    if (!estimate->converged) {
        fl_table_add_text(&table, "Status");
        fl_table_add_note(&table, fl_failure_to_converge(summary));
    }
    add_table(out, NULL, table);
    out->failed |= lines.failed;
    fl_text_free(&lines);
}

/* ---- Statistics, and what they mean for the model that was fitted ---- */

typedef struct {
    const fitline_model *model;
    const fitline_summary *summary;
    bool shows_gaps; /* least squares does; another estimator leaves out what it lacks */
    fl_table table;
    fl_arena meanings;
} explainer;

static const char *r_squared_meaning(explainer *e) {
    const fitline_model *model = e->model;
    bool is_about_zero =
        !model->solution.has_intercept && !model->absorbed.label && !model->spec.parameter_count;
    return fl_arena_format(&e->meanings, "the share of the %svariation%s%s that the model explains%s",
                           model->spec.weights ? "weighted " : "",
                           model->solution.offset_label ? " of the response less the offset" : "",
                           is_about_zero ? " about zero" : "",
                           model->absorbed.label ? ", with the absorbed effects" : "");
}

static const char *f_meaning(explainer *e) {
    bool is_classical = e->summary->errors == FITLINE_CLASSICAL;
    const char *others = e->model->solution.has_intercept ? " but the intercept" : "";
    if (e->model->absorbed.label)
        others = is_classical && !e->summary->first_stage ? " and every difference between absorbed effects"
                                                          : " in the table";
    return fl_arena_format(&e->meanings, "tests that every coefficient%s is zero%s", others,
                           is_classical ? "" : ", under the chosen standard errors");
}

static const char *df_meaning(explainer *e) {
    const fitline_summary *s = e->summary;
    const char *meaning = s->absorbed_levels > 0
                              ? "the rows less the coefficients and absorbed effects estimated"
                              : "the rows less the coefficients estimated";
    if (s->df_test == s->df_residual || s->df_test == FITLINE_NORMAL_DF)
        return meaning;
    return fl_arena_format(&e->meanings, "%s; under clusters, tests use %s", meaning,
                           fl_show_count(s->df_test).text);
}

/* An estimator has diagnostics just when its residuals are those of least squares. */
static const char *sse_meaning(const fitline_model *model) {
    if (!fl_estimator_has(model->estimator, FL_DIAGNOSTICS))
        return model->spec.weights ? "each times its row's weight" : "";
    return model->spec.weights ? "each times its row's weight; what the fit makes least"
                               : "what the fit makes least";
}

/* `meaning` is NULL if memory ran out, which the arena has recorded. */
static void explain_count(explainer *e, const char *name, int64_t count, const char *meaning) {
    fl_table_add_text(&e->table, name);
    fl_table_add_count(&e->table, count);
    fl_table_add_note(&e->table, meaning ? meaning : "");
}

static void explain_cell(explainer *e, const char *name, double value, bool is_p_value, const char *meaning) {
    if (!meaning || (!isfinite(value) && !e->shows_gaps))
        return;
    fl_table_add_text(&e->table, name);
    if (is_p_value)
        fl_table_add_p_value(&e->table, value);
    else
        fl_table_add_number(&e->table, value, FL_DIGITS);
    fl_table_add_note(&e->table, isfinite(value) ? meaning : "has no value for this fit");
}

static void explain(explainer *e, const char *name, double value, const char *meaning) {
    explain_cell(e, name, value, false, meaning);
}

static void explain_statistics(explainer *e) {
    const fitline_summary *s = e->summary;
    explain_count(e, "rows used", s->n, "");
    explain_count(e, "rows left out", s->n_dropped, "for a missing value");
    if (fl_estimator_has(e->model->estimator, FL_STANDARD_ERRORS))
        explain_count(e, "residual degrees of freedom", s->df_residual, df_meaning(e));
    if (s->absorbed_levels > 0)
        explain_count(e, "absorbed levels", s->absorbed_levels, "each has an intercept of its own");
    if (s->n_singletons > 0)
        explain_count(e, "singletons", s->n_singletons, "rows left out, which the effects would fit exactly");
    if (s->absorbed_count > 1)
        explain_count(e, "connected components", s->components, "effects compare only within one of them");
    for (const fitline_first_stage *stage = s->first_stage;
         stage && stage < s->first_stage + s->first_stage_count; stage++)
        explain(
            e, "first-stage F", stage->f_value,
            fl_arena_format(&e->meanings, "of the instruments for %s; under 10 they are weak", stage->term));
    if (s->wu_hausman.df > 0)
        explain_cell(e, "p of Wu-Hausman", s->wu_hausman.p_value, true,
                     "small if the terms do need instruments");
    if (s->sargan.df > 0)
        explain_cell(e, "p of Sargan", s->sargan.p_value, true, "small if the instruments disagree");
    explain(e, "residual standard error", s->sigma,
            e->model->spec.weights
                ? "the standard deviation of an error at weight 1; at weight w, divide it by √w"
                : "the typical distance of a row from the fit");
    explain(e, "sum of squared errors", s->sse, sse_meaning(e->model));
    explain(e, "R²", s->r_squared, r_squared_meaning(e));
    explain(e, "adjusted R²", s->adj_r_squared, "R² less what so many terms would explain by chance");
    if (s->absorbed_levels > 0)
        explain(e, "within R²", s->r_squared_within,
                "the share that the terms explain of what the effects leave");
    explain(e, "F", s->f_statistic, f_meaning(e));
    explain_cell(e, "p of F", s->f_p_value, true, "the chance of so large an F if they were all zero");
    explain(e, "log-likelihood", s->log_likelihood, "");
    explain(e, "AIC", s->aic, "of models of the same response on the same rows, lower is better");
    explain(e, "BIC", s->bic, "as AIC, with a penalty for each coefficient that grows with the rows");
}

static void add_statistics(fl_text *out, const fitline_model *model, const fitline_summary *summary,
                           bool shows_gaps) {
    explainer e = {model, summary, shows_gaps, .table = {.columns = EXPLAINED_COLUMNS, .name = "summary"}};
    explain_statistics(&e);
    add_table(out, "Summary", e.table);
    out->failed |= e.meanings.failed;
    fl_arena_free(&e.meanings);
}

void fl_html_add_summary(fl_text *out, const fitline_model *model, size_t response) {
    const fitline_summary *summary = &model->summaries[response];
    const fitline_estimate *estimate = fitline_model_estimate(model, response);
    if (model->estimator->has_equation)
        add_equation(out, model, summary);
    if (estimate)
        add_description(out, model, summary, estimate);
    add_coefficients(out, model, summary);
    fl_titled_table tables[FL_MOST_OPTIONAL_TABLES];
    for (size_t i = 0, count = fl_list_optional_tables(model, summary, tables); i < count; i++)
        add_table(out, tables[i].title, tables[i].table);
    add_statistics(out, model, summary, !estimate);
}

void fl_html_add_diagnostics(fl_text *out, const fitline_model *model, const fitline_summary *summary) {
    fl_finding findings[FL_FINDING_COUNT];
    fl_list_findings(model, summary, findings);
    fl_table table = {.columns = EXPLAINED_COLUMNS, .name = "summary"};
    fl_text note = {0};
    for (const fl_finding *finding = findings; finding < findings + FL_FINDING_COUNT; finding++) {
        note.size = 0;
        fl_text_add(&note, finding->meaning);
        if (*finding->advice)
            fl_text_format(&note, " %s", finding->advice);
        fl_table_add_text(&table, finding->name);
        fl_table_add_text(&table, finding->result);
        fl_table_add_note(&table, fl_text_string(&note));
    }
    out->failed |= note.failed;
    fl_text_free(&note);
    add_table(out, "Diagnostics", table);
}
