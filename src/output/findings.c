#include "output/findings.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/spelling.h"
#include "base/unicode.h"
#include "output/number_text.h"

enum { HIGH_INFLATION = 10 };

static const double SIGNIFICANT = 0.05;
/* An autocorrelation smaller than this is not worth a remark, however many rows there are. */
static const double NOTABLE_CORRELATION = 0.02;

static const char NO_TEST[] = "The test has no meaning for this fit.";

/* The order of the rows need not be that of time. A date in the model is the only sign that it is. */
static bool looks_like_time_series(const fitline_model *model) {
    for (size_t i = 0; i < model->spec.column_count; i++)
        if (model->spec.columns[i].is_date)
            return !model->absorbed.label;
    return false;
}

#define advise(finding, ...) snprintf((finding)->advice, sizeof(finding)->advice, __VA_ARGS__)

static void advise_on_autocorrelation(const fitline_model *model, const fitline_summary *s,
                                      fl_finding *finding) {
    if (s->errors == FITLINE_NEWEY_WEST)
        advise(finding, "These standard errors allow for that, as far as their lags reach.");
    else if (s->cluster_counts[0] > 0)
        advise(finding, "These standard errors allow for that within a cluster, but not between clusters.");
    else if (looks_like_time_series(model))
        advise(finding, "If the rows are one series in time order, use %s.",
               FL_OPTION_AS(model->spelling, "se", "newey-west"));
    else
        advise(finding,
               "Their order may follow something that the model lacks. For a time series see %s; for groups, "
               "%s.",
               FL_OPTION(model->spelling, "se"), FL_OPTION(model->spelling, "cluster"));
}

/* The statistic is near 2(1 - r), and with no autocorrelation r has a standard error near 1 / sqrt(n). */
static fl_finding judge_order(const fitline_model *model, const fitline_summary *s) {
    double statistic = s->diagnostics->durbin_watson;
    fl_finding finding = {.name = "Durbin-Watson",
                          .meaning = "Neighbouring rows show little sign of related errors."};
    double correlation = 1 - statistic / 2;
    snprintf(finding.result, sizeof finding.result, "%s", fl_show_statistic(statistic, FL_TEST_DIGITS).text);
    if (isnan(statistic)) {
        finding.meaning = NO_TEST;
    } else if (fabs(correlation) > fmax(2 / sqrt((double)s->n), NOTABLE_CORRELATION)) {
        finding.meaning = correlation > 0 ? "Neighbouring rows have similar errors."
                                          : "Neighbouring rows have opposite errors.";
        advise_on_autocorrelation(model, s, &finding);
    }
    return finding;
}

static fl_finding judge_test(const char *name, double statistic, double p, const char *if_small,
                             const char *if_large) {
    fl_finding finding = {.name = name, .meaning = p < SIGNIFICANT ? if_small : if_large};
    snprintf(finding.result, sizeof finding.result, "%s, p %s",
             fl_show_statistic(statistic, FL_TEST_DIGITS).text, fl_show_p_value(p).text);
    if (isnan(p))
        finding.meaning = NO_TEST;
    return finding;
}

static fl_finding judge_variance(const fitline_model *model, const fitline_summary *s) {
    const fitline_diagnostics *d = s->diagnostics;
    bool is_weighted = model->spec.weights != NULL;
    fl_finding finding = judge_test(
        "Breusch-Pagan", d->breusch_pagan, d->breusch_pagan_p,
        is_weighted ? "Even after weighting, the errors' variance seems to change with the predictors."
                    : "The errors' variance seems to change with the predictors.",
        is_weighted
            ? "After weighting, there is little sign that the errors' variance changes with the predictors."
            : "There is little sign that the errors' variance changes with the predictors.");
    if (d->breusch_pagan_p < SIGNIFICANT && s->errors == FITLINE_CLASSICAL)
        advise(&finding, "Use robust standard errors, as %s.", FL_OPTION_AS(model->spelling, "se", "hc3"));
    else if (d->breusch_pagan_p < SIGNIFICANT)
        advise(&finding, "These standard errors allow for that; prediction intervals do not.");
    return finding;
}

static fl_finding judge_normality(const fitline_diagnostics *d) {
    fl_finding finding =
        judge_test("Jarque-Bera", d->jarque_bera, d->jarque_bera_p,
                   "The residuals' skew or tails are unlike those of a normal distribution.",
                   "The residuals' skew and tails are consistent with a normal distribution.");
    if (d->jarque_bera_p < SIGNIFICANT)
        advise(&finding, "Look for outliers, and distrust prediction intervals.");
    return finding;
}

/* A term's generalised factor is the product of one for each of its columns, whose geometric mean this is. */
static double inflation_per_column(const fitline_inflation *vif) {
    return isnan(vif->value) ? INFINITY : pow(vif->value, 1 / (double)vif->df);
}

static double whole_inflation(const fitline_inflation *vif) {
    return isnan(vif->value) ? INFINITY : vif->value;
}

static const fitline_inflation *largest_by(const fitline_diagnostics *d,
                                           double (*measure)(const fitline_inflation *)) {
    const fitline_inflation *largest = d->vif;
    for (const fitline_inflation *vif = d->vif; vif < d->vif + d->vif_count; vif++)
        largest = measure(vif) > measure(largest) ? vif : largest;
    return largest;
}

static const char *meaning_of_inflation(const fitline_summary *s, const fitline_inflation *vif) {
    if (inflation_per_column(vif) > HIGH_INFLATION)
        return vif->df == 1
                   ? "The other terms nearly determine this one, which widens its standard error."
                   : "The other terms nearly determine part of this one, which widens its standard errors.";
    if (vif->value > HIGH_INFLATION)
        return "It is a product over the term's columns: modest on average, though it may be high for a few.";
    for (size_t k = 0; k < s->coefficient_count; k++)
        if (isnan(s->coefficients[k].estimate))
            return "Some columns are determined by others and were dropped; no VIF of the rest is above 10.";
    return s->diagnostics->vif_count == 1 ? "With one term, there is no other to overlap with."
                                          : "No VIF is above 10, the usual sign that terms overlap too much.";
}

/* Names the term with the largest factor, unless another has a high one for each column. */
static fl_finding judge_inflation(const fitline_summary *s) {
    const fitline_diagnostics *d = s->diagnostics;
    fl_finding finding = {.name = "Largest VIF", .result = "NA", .meaning = NO_TEST};
    if (d->vif_count == 0)
        return finding;
    const fitline_inflation *vif = largest_by(d, whole_inflation);
    const fitline_inflation *worst = largest_by(d, inflation_per_column);
    if (inflation_per_column(vif) <= HIGH_INFLATION && inflation_per_column(worst) > HIGH_INFLATION) {
        finding.name = "High VIF";
        vif = worst;
    }
    char columns[2 * FL_NUMBER_BYTES + sizeof " ( for each of  columns)"] = "";
    if (vif->df > 1)
        snprintf(columns, sizeof columns, " (%s for each of %" PRId64 " columns)",
                 fl_show_statistic(inflation_per_column(vif), FL_TEST_DIGITS).text, vif->df);
    snprintf(finding.result, sizeof finding.result, "%s, of %s%s",
             fl_show_statistic(vif->value, FL_TEST_DIGITS).text, fl_show(vif->term).text, columns);
    finding.meaning = meaning_of_inflation(s, vif);
    return finding;
}

void fl_list_findings(const fitline_model *model, const fitline_summary *summary,
                      fl_finding findings[FL_FINDING_COUNT]) {
    findings[0] = judge_order(model, summary);
    findings[1] = judge_variance(model, summary);
    findings[2] = judge_normality(summary->diagnostics);
    findings[3] = judge_inflation(summary);
}
