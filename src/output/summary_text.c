/* A model's summary, for a terminal. */
#include <inttypes.h>
#include <string.h>

#include "base/unicode.h"
#include "output/findings.h"
#include "output/number_text.h"
#include "output/summary.h"
#include "output/summary_tables.h"

enum { EQUATION_TERMS = 8 };

/* As many digits as it takes not to show 0.99996 as 1. */
static fl_number_text r_squared(double value) {
    int digits = FL_TEST_DIGITS;
    while (digits < 12 && value < 1 && 1 - value < pow(10, 1 - digits))
        digits++;
    return fl_show_statistic(value, digits);
}

void fl_text_add_equation(fl_text *out, const fitline_model *model, const fitline_summary *summary,
                          int digits) {
    fl_text_format(out, "%s =", summary->response);
    size_t shown = 0;
    for (const fitline_coefficient *c = summary->coefficients;
         c < summary->coefficients + summary->coefficient_count; c++) {
        if (isnan(c->estimate) || shown++ >= EQUATION_TERMS)
            continue;
        const char *sign = shown == 1 ? (c->estimate < 0 ? " -" : " ") : (c->estimate < 0 ? " - " : " + ");
        fl_text_format(
            out, "%s%s", sign,
            (digits < FL_DIGITS ? fl_show_plain : fl_show_statistic)(fabs(c->estimate), digits).text);
        if (c != summary->coefficients || strcmp(c->term, "(Intercept)") != 0)
            fl_text_format(out, " %s", c->term);
    }
    if (shown > EQUATION_TERMS)
        fl_text_format(out, " + ... (%zu more)", shown - EQUATION_TERMS);
    fl_text_add(out, shown ? "" : " 0");
    if (model->solution.offset_label)
        fl_text_format(out, " + %s", model->solution.offset_label);
    if (model->absorbed.label)
        fl_text_format(out, " + an effect for each %s", model->absorbed.label);
}

void fl_text_add_errors(fl_text *out, const fitline_model *model, const fitline_summary *s) {
    if (s->errors == FITLINE_NEWEY_WEST) {
        fl_text_format(out, "Newey-West, %" PRId64 " lag%s", s->lags, fl_plural(s->lags));
        return;
    }
    fl_text_format(out, "HC%d", (int)(s->errors - FITLINE_HC0));
    for (size_t i = 0; i < FL_COUNT(s->cluster_counts) && s->cluster_counts[i] > 0; i++)
        fl_text_format(out, "%s %s (%" PRId64 " cluster%s)", i ? " and" : ", clustered by",
                       fl_show(model->spec.clusters[i]).text, s->cluster_counts[i],
                       fl_plural(s->cluster_counts[i]));
}

static void add_test_result(fl_text *out, const fitline_summary *s) {
    if (s->df_test == FITLINE_NORMAL_DF) {
        fl_text_format(out, "Chi-squared %s on %" PRId64 " degree%s of freedom, p %s",
                       fl_show_statistic(s->test->f_value * (double)s->test->df, FL_TEST_DIGITS).text,
                       s->test->df, fl_plural(s->test->df), fl_show_p_value(s->test->p_value).text);
        return;
    }
    fl_text_format(out, "F %s on %" PRId64 " and %" PRId64 " degrees of freedom, p %s",
                   fl_show_statistic(s->test->f_value, FL_TEST_DIGITS).text, s->test->df, s->df_test,
                   fl_show_p_value(s->test->p_value).text);
}

const char *fl_failure_to_converge(const fitline_summary *s) {
    return s->r_squared < 0 ? "worse than the mean" : "stopped short of the minimum";
}

static void add_heading(fl_text *out, const fitline_model *model, const fitline_summary *summary) {
    fl_text line = {0};
    bool has_equation = model->estimator->has_equation;
    if (has_equation)
        fl_text_add_equation(&line, model, summary, FL_DIGITS);
    else
        fl_text_add(&line, model->spec.formula);
    if (!has_equation && (model->solution.response_count > 1 || fl_is_multinomial(model->solution.family)))
        fl_text_format(&line, ", for %s", summary->response);
    out->failed |= line.failed;
    fl_text_add_printable(out, line.bytes, line.size);
    fl_text_free(&line);
    fl_text_add(out, "\n\n");
}

static void add_coefficients(fl_text *out, const fitline_model *model, const fitline_summary *summary) {
    fl_table table = fl_coefficient_table(model, summary);
    fl_table_finish(&table, fl_table_write_text, out);
}

/* "60 levels of firm and 8 of year, in 1 connected component" */
static void add_levels(fl_text *out, const fitline_summary *s) {
    for (size_t f = 0; f < s->absorbed_count; f++)
        fl_text_format(out, "%s%" PRId64 "%s of %s",
                       f == 0                      ? ""
                       : f + 1 < s->absorbed_count ? ", "
                                                   : " and ",
                       s->absorbed[f].levels,
                       f                            ? ""
                       : s->absorbed[f].levels == 1 ? " level"
                                                    : " levels",
                       fl_show(s->absorbed[f].term).text);
    if (s->absorbed_count > 1)
        fl_text_format(out, "%s in %" PRId64 " connected component%s",
                       s->absorbed_count > 2 ? ", the largest two" : ",", s->components,
                       fl_plural(s->components));
}

static void add_absorbed(fl_text *out, const fitline_summary *s) {
    fl_text_add(out, "\nAbsorbed    ");
    add_levels(out, s);
    if (isfinite(s->r_squared_within))
        fl_text_format(out, "; R squared within them %s", r_squared(s->r_squared_within).text);
    if (s->n_singletons > 0)
        fl_text_format(out, "\nSingletons  %" PRId64 " row%s left out, which the effects would fit exactly",
                       s->n_singletons, fl_plural(s->n_singletons));
    if (s->stopped_short)
        fl_text_add(out, "\nStatus      stopped short of the absorbed effects");
}

static void add_instrument_tests(fl_text *out, const fitline_summary *s) {
    for (const fitline_first_stage *stage = s->first_stage; stage < s->first_stage + s->first_stage_count;
         stage++)
        fl_text_format(out, "%-12s%s: F %s on %" PRId64 " and %" PRId64 " degrees of freedom, p %s\n",
                       stage == s->first_stage ? "First stage" : "", fl_show(stage->term).text,
                       fl_show_statistic(stage->f_value, FL_TEST_DIGITS).text, stage->df,
                       stage->df_denominator, fl_show_p_value(stage->p_value).text);
    if (s->wu_hausman.df > 0)
        fl_text_format(out, "Wu-Hausman  F %s, p %s (small: the terms do need instruments)\n",
                       fl_show_statistic(s->wu_hausman.statistic, FL_TEST_DIGITS).text,
                       fl_show_p_value(s->wu_hausman.p_value).text);
    if (s->sargan.df > 0)
        fl_text_format(out, "Sargan      %s, p %s (small: the instruments disagree)\n",
                       fl_show_statistic(s->sargan.statistic, FL_TEST_DIGITS).text,
                       fl_show_p_value(s->sargan.p_value).text);
}

static void add_rows(fl_text *out, const fitline_model *model, const fitline_summary *s) {
    fl_text_format(out, "\nRows        %" PRId64, s->n);
    if (s->n_dropped)
        fl_text_format(out, " (%" PRId64 " left out for missing values)", s->n_dropped);
    if (model->spec.weights)
        fl_text_format(out, ", weighted by %s", fl_show(model->spec.weights).text);
    if (model->spec.where)
        fl_text_format(out, ", where %s", fl_show(model->spec.where).text);
    if (s->absorbed_count > 0)
        add_absorbed(out, s);
    if (s->errors != FITLINE_CLASSICAL) {
        fl_text_add(out, "\nErrors      ");
        fl_text_add_errors(out, model, s);
    }
    fl_text_add(out, "\n");
}

/* Least squares shows a gap in its own statistics; another estimator leaves out those that it lacks. */
static void add_statistics(fl_text *out, const fitline_model *model, const fitline_summary *s,
                           bool shows_gaps) {
    if (shows_gaps || isfinite(s->sigma))
        fl_text_format(out, "Sigma       %s on %" PRId64 " degrees of freedom\n",
                       fl_show_statistic(s->sigma, FL_DIGITS).text, s->df_residual);
    if (shows_gaps)
        fl_text_format(out, "R squared   %s, adjusted %s%s\n", r_squared(s->r_squared).text,
                       r_squared(s->adj_r_squared).text,
                       model->solution.has_intercept ? "" : " (about zero, as there is no intercept)");
    else
        fl_text_add_statistic(out, "R squared   ", s->r_squared, "\n");
    if (isfinite(s->f_statistic))
        fl_text_format(out, "F           %s on %" PRId64 " and %" PRId64 " degrees of freedom, p %s\n",
                       fl_show_statistic(s->f_statistic, FL_TEST_DIGITS).text, s->f_df, s->df_test,
                       fl_show_p_value(s->f_p_value).text);
    if (isfinite(s->aic))
        fl_text_format(out, "AIC         %s, BIC %s\n", fl_show_statistic(s->aic, FL_DIGITS).text,
                       fl_show_statistic(s->bic, FL_DIGITS).text);
}

/* After a blank line. `title` may be NULL. */
static void add_table(fl_text *out, const char *title, fl_table table) {
    if (title)
        fl_text_format(out, "\n%s\n", title);
    fl_text_add(out, "\n");
    fl_table_finish(&table, fl_table_write_text, out);
}

void fl_text_add_test(fl_text *out, const fitline_summary *s, double level) {
    fl_text_format(out, "Test        %s\n            ", fl_show(s->test->hypothesis).text);
    add_test_result(out, s);
    fl_text_add(out, "\n");
    if (s->test->df == 1)
        add_table(out, NULL, fl_contrast_table(s->test, level));
}

static void add_diagnostics(fl_text *out, const fitline_model *model, const fitline_summary *s) {
    fl_finding findings[FL_FINDING_COUNT];
    fl_list_findings(model, s, findings);
    fl_text_add(out, "\n");
    for (size_t i = 0; i < FL_FINDING_COUNT; i++) {
        fl_text_format(out, "%-15s%s\n  %s\n", findings[i].name, findings[i].result, findings[i].meaning);
        if (*findings[i].advice)
            fl_text_format(out, "  %s\n", findings[i].advice);
    }
    if (s->diagnostics->vif_count > 1)
        add_table(out, NULL, fl_inflation_table(s->diagnostics));
}

static void add_fit(fl_text *out, const fitline_model *model, const fitline_summary *s,
                    const fitline_estimate *estimate) {
    add_rows(out, model, s);
    if (model->estimator->describe)
        model->estimator->describe(out, &model->solution, estimate);
    add_statistics(out, model, s, !estimate);
    if (s->first_stage)
        add_instrument_tests(out, s);
    if (estimate && !estimate->converged)
        fl_text_format(out, "Status      %s\n", fl_failure_to_converge(s));
}

void fl_text_add_summary(fl_text *out, const fitline_model *model, const fitline_summary *s,
                         const fitline_estimate *estimate) {
    add_heading(out, model, s);
    add_coefficients(out, model, s);
    if (s->ratio_name)
        add_table(out, NULL, fl_ratio_table(model, s));
    /* The classes of a multinomial share one fit, which is described after the last. */
    const fl_solution *solution = &model->solution;
    bool ends_fit = !fl_is_multinomial(solution->family) ||
                    strcmp(s->response, solution->responses[solution->response_count - 1].label) == 0;
    if (ends_fit)
        add_fit(out, model, s, estimate);
    if (s->effects)
        add_table(out, FL_EFFECTS_TITLE, fl_effect_table(model, s));
    if (s->test) {
        fl_text_add(out, "\n");
        fl_text_add_test(out, s, model->level);
    }
    if (s->anova && ends_fit)
        add_table(out, fl_anova_title(s), fl_anova_table(s));
    if (s->covariance)
        add_table(out, FL_COVARIANCE_TITLE, fl_covariance_table(s));
    if (s->diagnostics)
        add_diagnostics(out, model, s);
}
