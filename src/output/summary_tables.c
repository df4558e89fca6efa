#include "output/summary_tables.h"

#include "output/term_choice.h"

enum { MOST_LISTED_ZEROS = 30, INTERVAL_COLUMNS = 2 };

/* The ends of a confidence interval follow these headings. */
static fl_table table_with_interval(const char *const *headings, size_t count, double level) {
    fl_table table = fl_table_with_headings(headings, count);
    table.columns += INTERVAL_COLUMNS;
    for (int side = -1; side <= 1; side += 2)
        fl_table_format(&table, "%s%%", fl_show_number(50 * (1 + side * level), FL_DIGITS).text);
    return table;
}

/* The coefficients of a summary, or its effects. */
typedef struct {
    const fitline_coefficient *first, *end;
} estimate_list;

static fl_table tested_coefficients(const fitline_summary *s, estimate_list list, double level) {
    const char *const headings[] = {"", "Estimate", "Std. error", s->df_test == FITLINE_NORMAL_DF ? "z" : "t",
                                    "p"};
    fl_table table = table_with_interval(headings, FL_COUNT(headings), level);
    for (const fitline_coefficient *c = list.first; c < list.end; c++) {
        fl_table_add_text(&table, c->term);
        fl_table_add_number(&table, c->estimate, FL_DIGITS);
        fl_table_add_number(&table, c->std_error, FL_DIGITS);
        fl_table_add_number(&table, c->t_value, FL_TEST_DIGITS);
        fl_table_add_p_value(&table, c->p_value);
        fl_table_add_number(&table, c->conf_low, FL_DIGITS);
        fl_table_add_number(&table, c->conf_high, FL_DIGITS);
    }
    return table;
}

static fl_table estimates_alone(estimate_list list, size_t *unlisted) {
    static const char *const headings[] = {"", "Estimate"};
    size_t zeros = 0;
    for (const fitline_coefficient *c = list.first; c < list.end; c++)
        zeros += c->estimate == 0;
    *unlisted = zeros > MOST_LISTED_ZEROS ? zeros : 0;
    fl_table table = fl_table_with_headings(headings, FL_COUNT(headings));
    for (const fitline_coefficient *c = list.first; c < list.end; c++)
        if (*unlisted == 0 || c->estimate != 0) {
            fl_table_add_text(&table, c->term);
            fl_table_add_number(&table, c->estimate, FL_DIGITS);
        }
    return table;
}

static fl_table estimate_table(const fitline_model *model, const fitline_summary *s, estimate_list list,
                               const char *name) {
    size_t unlisted = 0;
    fl_table table = fl_estimator_has(model->estimator, FL_STANDARD_ERRORS)
                         ? tested_coefficients(s, list, model->level)
                         : estimates_alone(list, &unlisted);
    table.name = name;
    if (unlisted)
        fl_text_format(&table.footnotes, "The other %zu terms are 0.\n", unlisted);
    return table;
}

fl_table fl_coefficient_table(const fitline_model *model, const fitline_summary *s) {
    return estimate_table(model, s, (estimate_list){s->coefficients, s->coefficients + s->coefficient_count},
                          "coefficients");
}

fl_table fl_effect_table(const fitline_model *model, const fitline_summary *s) {
    return estimate_table(model, s, (estimate_list){s->effects, s->effects + s->effect_count}, "effects");
}

static fl_table test_table(const fitline_summary *s) {
    static const char *const of_f[] = {"Hypothesis", "F", "df", "Denominator df", "p"};
    static const char *const of_chi_squared[] = {"Hypothesis", "Chi-squared", "df", "p"};
    bool has_f = s->df_test != FITLINE_NORMAL_DF;
    fl_table table = has_f ? fl_table_with_headings(of_f, FL_COUNT(of_f))
                           : fl_table_with_headings(of_chi_squared, FL_COUNT(of_chi_squared));
    table.name = "test";
    fl_table_add_text(&table, s->test->hypothesis);
    fl_table_add_number(&table, s->test->f_value * (has_f ? 1 : (double)s->test->df), FL_TEST_DIGITS);
    fl_table_add_count(&table, s->test->df);
    if (has_f)
        fl_table_add_count(&table, s->df_test);
    fl_table_add_p_value(&table, s->test->p_value);
    return table;
}

fl_table fl_contrast_table(const fitline_test *test, double level) {
    static const char *const headings[] = {"", "Estimate", "Std. error"};
    fl_table table = table_with_interval(headings, FL_COUNT(headings), level);
    table.name = "contrast";
    fl_table_add_text(&table, fl_outer_equals(test->hypothesis) ? "Left less right" : "Value");
    fl_table_add_number(&table, test->estimate, FL_DIGITS);
    fl_table_add_number(&table, test->std_error, FL_DIGITS);
    fl_table_add_number(&table, test->conf_low, FL_DIGITS);
    fl_table_add_number(&table, test->conf_high, FL_DIGITS);
    return table;
}

static void add_squares(fl_table *table, const char *term, int64_t df, double sum_sq) {
    fl_table_add_text(table, term);
    fl_table_add_count(table, df);
    fl_table_add_number(table, sum_sq, FL_DIGITS);
    fl_table_add_number(table, sum_sq / (double)df, FL_DIGITS);
}

static fl_table deviance_table(const fitline_summary *s) {
    bool has_f = s->df_test != FITLINE_NORMAL_DF;
    const char *const headings[] = {"", "df", "Deviance", has_f ? "F" : "p", "p"};
    fl_table table = fl_table_with_headings(headings, FL_COUNT(headings) - !has_f);
    table.name = "anova";
    for (const fitline_anova_row *row = s->anova; row < s->anova + s->anova_count; row++) {
        fl_table_add_text(&table, row->term);
        fl_table_add_count(&table, row->df);
        fl_table_add_number(&table, row->sum_sq, FL_DIGITS);
        if (has_f)
            fl_table_add_number(&table, row->f_value, FL_TEST_DIGITS);
        fl_table_add_p_value(&table, row->p_value);
    }
    return table;
}

fl_table fl_ratio_table(const fitline_model *model, const fitline_summary *s) {
    const char *const headings[] = {"", s->ratio_name};
    bool has_intervals = fl_estimator_has(model->estimator, FL_STANDARD_ERRORS);
    fl_table table = has_intervals ? table_with_interval(headings, FL_COUNT(headings), model->level)
                                   : fl_table_with_headings(headings, FL_COUNT(headings));
    table.name = "ratios";
    for (const fitline_coefficient *c = s->coefficients; c < s->coefficients + s->coefficient_count; c++) {
        const double logs[] = {c->estimate, c->conf_low, c->conf_high};
        fl_table_add_text(&table, c->term);
        for (size_t i = 0; i < (has_intervals ? FL_COUNT(logs) : 1); i++)
            fl_table_add_number(&table, exp(logs[i]), FL_DIGITS);
    }
    return table;
}

fl_table fl_anova_table(const fitline_summary *s) {
    if (s->has_family)
        return deviance_table(s);
    const char *const headings[] = {
        "", "df", "Sum of squares", "Mean square", s->errors == FITLINE_CLASSICAL ? "F" : "Classical F", "p"};
    fl_table table = fl_table_with_headings(headings, FL_COUNT(headings));
    table.name = "anova";
    for (const fitline_anova_row *row = s->anova; row < s->anova + s->anova_count; row++) {
        add_squares(&table, row->term, row->df, row->sum_sq);
        fl_table_add_number(&table, row->f_value, FL_TEST_DIGITS);
        fl_table_add_p_value(&table, row->p_value);
    }
    add_squares(&table, "Residuals", s->df_residual, s->sse);
    fl_table_add_texts(&table, (const char *[]){"", ""}, 2);
    return table;
}

fl_table fl_covariance_table(const fitline_summary *s) {
    size_t count = s->coefficient_count;
    fl_table table = {.columns = count + 1, .has_heading = true, .name = "covariance"};
    fl_table_add_text(&table, "");
    for (size_t i = 0; i < count; i++)
        fl_table_add_text(&table, s->coefficients[i].term);
    for (size_t i = 0; i < count; i++) {
        fl_table_add_text(&table, s->coefficients[i].term);
        for (size_t k = 0; k < count; k++)
            fl_table_add_number(&table, s->covariance[i * count + k], FL_DIGITS);
    }
    return table;
}

fl_table fl_inflation_table(const fitline_diagnostics *d) {
    static const char *const headings[] = {"", "df", "VIF"};
    fl_table table = fl_table_with_headings(headings, FL_COUNT(headings));
    table.name = "inflation";
    for (const fitline_inflation *vif = d->vif; vif < d->vif + d->vif_count; vif++) {
        fl_table_add_text(&table, vif->term);
        fl_table_add_count(&table, vif->df);
        fl_table_add_number(&table, vif->value, FL_TEST_DIGITS);
    }
    return table;
}

const char *fl_anova_title(const fitline_summary *s) {
    static const char *const titles[] = {
        [FITLINE_ANOVA_TYPE_1] = "Analysis of variance, each term after those above it",
        [FITLINE_ANOVA_TYPE_2] = "Analysis of variance, type 2: each term after all that do not contain it",
        [FITLINE_ANOVA_TYPE_3] =
            "Analysis of variance, type 3: each term after all others, with sum-to-zero coding"};
    if (s->has_family)
        return s->anova_type == FITLINE_ANOVA_TYPE_1
                   ? "Analysis of deviance, each term after those above it"
                   : "Analysis of deviance, each term after all that do not contain it";
    return titles[s->anova_type];
}

size_t fl_list_optional_tables(const fitline_model *model, const fitline_summary *s,
                               fl_titled_table tables[FL_MOST_OPTIONAL_TABLES]) {
    size_t count = 0;
    if (s->ratio_name)
        tables[count++] = (fl_titled_table){NULL, fl_ratio_table(model, s)};
    if (s->effects)
        tables[count++] = (fl_titled_table){FL_EFFECTS_TITLE, fl_effect_table(model, s)};
    if (s->test)
        tables[count++] = (fl_titled_table){"Test", test_table(s)};
    if (s->test && s->test->df == 1)
        tables[count++] = (fl_titled_table){NULL, fl_contrast_table(s->test, model->level)};
    if (s->anova)
        tables[count++] = (fl_titled_table){fl_anova_title(s), fl_anova_table(s)};
    if (s->covariance)
        tables[count++] = (fl_titled_table){FL_COVARIANCE_TITLE, fl_covariance_table(s)};
    return count;
}
