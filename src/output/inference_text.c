/* The parts of a summary that options add, for people. */
#include <inttypes.h>
#include <stdio.h>

#include "base/unicode.h"
#include "output/grid.h"
#include "output/summary.h"

enum { DIGITS = 6, TEST_DIGITS = 4, HIGH_INFLATION = 10 };

static const double SIGNIFICANT = 0.05;
/* An autocorrelation smaller than this is not worth a remark, however many rows there are. */
static const double NOTABLE_CORRELATION = 0.02;

void fl_text_add_errors(fl_text *out, const fitline_model *model, const fitline_summary *s) {
    if (s->errors == FITLINE_NEWEY_WEST) {
        fl_text_format(out, "Newey-West, %" PRId64 " lag%s", s->lags, s->lags == 1 ? "" : "s");
        return;
    }
    fl_text_format(out, "HC%d", (int)(s->errors - FITLINE_HC0));
    for (size_t i = 0; i < FL_COUNT(s->cluster_counts) && s->cluster_counts[i] > 0; i++)
        fl_text_format(out, "%s %s (%" PRId64 " cluster%s)", i ? " and" : ", clustered by",
                       fl_show(model->spec.clusters[i]).text, s->cluster_counts[i],
                       s->cluster_counts[i] == 1 ? "" : "s");
}

void fl_text_add_test_result(fl_text *out, const fitline_summary *s) {
    fl_text_format(out, "F %s on %" PRId64 " and %" PRId64 " degrees of freedom, p %s",
                   fl_show_figure(s->test->f_value, TEST_DIGITS).text, s->test->df, s->df_test,
                   fl_show_p_value(s->test->p_value).text);
}

static void add_anova(fl_text *out, const fitline_summary *s) {
    fl_text_format(out, "\nAnalysis of variance, each term after those above it%s\n\n",
                   s->errors == FITLINE_CLASSICAL ? "" : " (F assumes classical errors)");
    static const char *const headings[] = {"", "df", "Sum of squares", "F", "p"};
    fl_grid grid = {.columns = FL_COUNT(headings)};
    for (size_t i = 0; i < FL_COUNT(headings); i++)
        fl_grid_add(&grid, headings[i]);
    for (const fitline_anova_row *row = s->anova; row < s->anova + s->anova_count; row++) {
        fl_grid_add(&grid, row->term);
        fl_grid_add_number(&grid, (double)row->df, 0);
        fl_grid_add_number(&grid, row->sum_sq, DIGITS);
        fl_grid_add_number(&grid, row->f_value, TEST_DIGITS);
        fl_grid_add(&grid, fl_show_p_value(row->p_value).text);
    }
    fl_grid_finish(&grid, out);
}

static void add_covariance(fl_text *out, const fitline_summary *s) {
    size_t count = s->coefficient_count;
    fl_text_add(out, "\nCovariance of the estimates\n\n");
    fl_grid grid = {.columns = count + 1};
    fl_grid_add(&grid, "");
    for (size_t i = 0; i < count; i++)
        fl_grid_add(&grid, s->coefficients[i].term);
    for (size_t i = 0; i < count; i++) {
        fl_grid_add(&grid, s->coefficients[i].term);
        for (size_t k = 0; k < count; k++)
            fl_grid_add_number(&grid, s->covariance[i * count + k], DIGITS);
    }
    fl_grid_finish(&grid, out);
}

static const char NO_TEST[] = "The test has no meaning for this fit.";

/* The statistic is near 2(1 - r), and with no autocorrelation r has a standard error near 1 / sqrt(n). */
static fl_finding judge_order(double statistic, int64_t rows) {
    fl_finding finding = {.name = "Durbin-Watson",
                          .meaning = "Neighbouring rows show little sign of related errors."};
    double correlation = 1 - statistic / 2;
    snprintf(finding.result, sizeof finding.result, "%s", fl_show_figure(statistic, TEST_DIGITS).text);
    if (isnan(statistic))
        finding.meaning = NO_TEST;
    else if (fabs(correlation) > fmax(2 / sqrt((double)rows), NOTABLE_CORRELATION))
        finding.meaning =
            correlation > 0
                ? "Neighbouring rows have similar errors; in time order, that calls for --se newey-west."
                : "Neighbouring rows have opposite errors; in time order, that calls for --se newey-west.";
    return finding;
}

static fl_finding judge_test(const char *name, double statistic, double p, const char *if_small,
                             const char *if_large) {
    fl_finding finding = {.name = name, .meaning = p < SIGNIFICANT ? if_small : if_large};
    snprintf(finding.result, sizeof finding.result, "%s, p %s", fl_show_figure(statistic, TEST_DIGITS).text,
             fl_show_p_value(p).text);
    if (isnan(p))
        finding.meaning = NO_TEST;
    return finding;
}

/* A term of several columns is judged by the root of its factor that compares with one column's. */
static fl_finding judge_inflation(const fitline_diagnostics *d) {
    fl_finding finding = {.name = "Largest VIF", .result = "NA", .meaning = NO_TEST};
    double largest = 0;
    for (const fitline_inflation *vif = d->vif; vif < d->vif + d->vif_count; vif++) {
        double each = isnan(vif->value) ? INFINITY : pow(vif->value, 1 / (double)vif->df);
        if (each <= largest)
            continue;
        largest = each;
        snprintf(finding.result, sizeof finding.result, "%s, of %s",
                 fl_show_figure(vif->value, TEST_DIGITS).text, fl_show(vif->term).text);
        finding.meaning = each > HIGH_INFLATION
                              ? "The other terms nearly determine this one, so its own estimate is imprecise."
                              : "No term is close to being determined by the others.";
    }
    return finding;
}

void fl_list_findings(const fitline_summary *summary, fl_finding findings[FL_FINDING_COUNT]) {
    const fitline_diagnostics *d = summary->diagnostics;
    findings[0] = judge_order(d->durbin_watson, summary->n);
    findings[1] = judge_test(
        "Breusch-Pagan", d->breusch_pagan, d->breusch_pagan_p,
        "The errors' spread changes with the predictors, which calls for robust errors, as --se hc3.",
        "There is little sign that the errors' spread changes with the predictors.");
    findings[2] =
        judge_test("Jarque-Bera", d->jarque_bera, d->jarque_bera_p,
                   "The residuals are not normal; look for outliers, and distrust prediction intervals.",
                   "The residuals' skew and tails are consistent with a normal distribution.");
    findings[3] = judge_inflation(d);
}

static void add_diagnostics(fl_text *out, const fitline_summary *s) {
    fl_finding findings[FL_FINDING_COUNT];
    fl_list_findings(s, findings);
    fl_text_add(out, "\n");
    for (size_t i = 0; i < FL_FINDING_COUNT; i++)
        fl_text_format(out, "%-15s%s\n  %s\n", findings[i].name, findings[i].result, findings[i].meaning);
    if (s->diagnostics->vif_count < 2)
        return;
    fl_text_add(out, "\n");
    fl_grid grid = {.columns = 3};
    fl_grid_add(&grid, "");
    fl_grid_add(&grid, "df");
    fl_grid_add(&grid, "VIF");
    for (size_t i = 0; i < s->diagnostics->vif_count; i++) {
        fl_grid_add(&grid, s->diagnostics->vif[i].term);
        fl_grid_add_number(&grid, (double)s->diagnostics->vif[i].df, 0);
        fl_grid_add_number(&grid, s->diagnostics->vif[i].value, TEST_DIGITS);
    }
    fl_grid_finish(&grid, out);
}

void fl_text_add_inference(fl_text *out, const fitline_summary *s) {
    if (s->test) {
        fl_text_format(out, "\nTest        %s\n            ", fl_show(s->test->hypothesis).text);
        fl_text_add_test_result(out, s);
        fl_text_add(out, "\n");
    }
    if (s->anova)
        add_anova(out, s);
    if (s->covariance)
        add_covariance(out, s);
    if (s->diagnostics)
        add_diagnostics(out, s);
}
