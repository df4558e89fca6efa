#include <inttypes.h>
#include <string.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "output/grid.h"
#include "output/summary.h"

enum { DIGITS = 6, TEST_DIGITS = 4, EQUATION_TERMS = 8, MOST_LISTED_ZEROS = 30 };

/* As many digits as it takes not to show 0.99996 as 1. */
static fl_number_text r_squared(double value) {
    int digits = TEST_DIGITS;
    while (digits < 12 && value < 1 && 1 - value < pow(10, 1 - digits))
        digits++;
    return fl_show_figure(value, digits);
}

void fl_text_add_equation(fl_text *out, const fitline_model *model, const fitline_summary *summary) {
    fl_text_format(out, "%s =", summary->response);
    size_t shown = 0;
    for (const fitline_coefficient *c = summary->coefficients;
         c < summary->coefficients + summary->coefficient_count; c++) {
        if (isnan(c->estimate) || shown++ >= EQUATION_TERMS)
            continue;
        const char *sign = shown == 1 ? (c->estimate < 0 ? " -" : " ") : (c->estimate < 0 ? " - " : " + ");
        fl_text_format(out, "%s%s", sign, fl_show_figure(fabs(c->estimate), DIGITS).text);
        if (c != summary->coefficients || strcmp(c->term, "(Intercept)") != 0)
            fl_text_format(out, " %s", c->term);
    }
    if (shown > EQUATION_TERMS)
        fl_text_format(out, " + ... (%zu more)", shown - EQUATION_TERMS);
    fl_text_add(out, shown ? "" : " 0");
    if (model->solution.offset_label)
        fl_text_format(out, " + %s", model->solution.offset_label);
}

static void add_heading(fl_text *out, const fitline_model *model, const fitline_summary *summary) {
    fl_text line = {0};
    bool has_equation = model->estimator->has_equation;
    if (has_equation)
        fl_text_add_equation(&line, model, summary);
    else
        fl_text_add(&line, model->spec.formula);
    if (!has_equation && model->solution.response_count > 1)
        fl_text_format(&line, ", for %s", summary->response);
    if (model->absorbed.label)
        fl_text_format(&line, " + an effect for each %s", model->absorbed.label);
    out->failed |= line.failed;
    fl_text_add_printable(out, line.bytes, line.size);
    fl_text_free(&line);
    fl_text_add(out, "\n\n");
}

static void add_table(fl_text *out, const fitline_summary *summary, double level) {
    fl_grid grid = {.columns = 7};
    static const char *const headings[] = {"", "Estimate", "Std. error", "t", "p"};
    for (size_t i = 0; i < FL_COUNT(headings); i++)
        fl_grid_add(&grid, headings[i]);
    for (int side = -1; side <= 1; side += 2) {
        fl_number_text percent = fl_show_figure(50 * (1 + side * level), DIGITS);
        percent.text[strlen(percent.text)] = '%';
        fl_grid_add(&grid, percent.text);
    }
    for (const fitline_coefficient *c = summary->coefficients;
         c < summary->coefficients + summary->coefficient_count; c++) {
        fl_grid_add(&grid, c->term);
        fl_grid_add_number(&grid, c->estimate, DIGITS);
        fl_grid_add_number(&grid, c->std_error, DIGITS);
        fl_grid_add_number(&grid, c->t_value, TEST_DIGITS);
        fl_grid_add(&grid, fl_show_p_value(c->p_value).text);
        fl_grid_add_number(&grid, c->conf_low, DIGITS);
        fl_grid_add_number(&grid, c->conf_high, DIGITS);
    }
    fl_grid_finish(&grid, out);
}

/* The estimates alone, and of many zeros only the count. */
static void add_estimates(fl_text *out, const fitline_summary *summary) {
    size_t zeros = 0;
    for (size_t k = 0; k < summary->coefficient_count; k++)
        zeros += summary->coefficients[k].estimate == 0;
    fl_grid grid = {.columns = 2};
    fl_grid_add(&grid, "");
    fl_grid_add(&grid, "Estimate");
    for (size_t k = 0; k < summary->coefficient_count; k++)
        if (zeros <= MOST_LISTED_ZEROS || summary->coefficients[k].estimate != 0) {
            fl_grid_add(&grid, summary->coefficients[k].term);
            fl_grid_add_number(&grid, summary->coefficients[k].estimate, DIGITS);
        }
    fl_grid_finish(&grid, out);
    if (zeros > MOST_LISTED_ZEROS)
        fl_text_format(out, "The other %zu terms are 0.\n", zeros);
}

static void add_rows(fl_text *out, const fitline_model *model, const fitline_summary *s) {
    fl_text_format(out, "\nRows        %" PRId64, s->n);
    if (s->n_dropped)
        fl_text_format(out, " (%" PRId64 " left out for missing values)", s->n_dropped);
    if (model->spec.weights)
        fl_text_format(out, ", weighted by %s", fl_show(model->spec.weights).text);
    if (model->spec.where)
        fl_text_format(out, ", where %s", fl_show(model->spec.where).text);
    if (s->absorbed_levels > 0)
        fl_text_format(out, "\nAbsorbed    %" PRId64 " levels of %s; R squared within them %s",
                       s->absorbed_levels, fl_show(model->absorbed.label).text,
                       r_squared(s->r_squared_within).text);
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
                       fl_show_figure(s->sigma, DIGITS).text, s->df_residual);
    if (shows_gaps)
        fl_text_format(out, "R squared   %s, adjusted %s%s\n", r_squared(s->r_squared).text,
                       r_squared(s->adj_r_squared).text,
                       model->solution.has_intercept ? "" : " (about zero, as there is no intercept)");
    else
        fl_text_add_statistic(out, "R squared   ", s->r_squared, "\n");
    if (isfinite(s->f_statistic))
        fl_text_format(out, "F           %s on %" PRId64 " and %" PRId64 " degrees of freedom, p %s\n",
                       fl_show_figure(s->f_statistic, TEST_DIGITS).text, s->f_df, s->df_test,
                       fl_show_p_value(s->f_p_value).text);
    if (isfinite(s->aic))
        fl_text_format(out, "AIC         %s, BIC %s\n", fl_show_figure(s->aic, DIGITS).text,
                       fl_show_figure(s->bic, DIGITS).text);
}

void fl_text_add_summary(fl_text *out, const fitline_model *model, const fitline_summary *s,
                         const fitline_estimate *estimate) {
    add_heading(out, model, s);
    if (fl_estimator_has(model->estimator, FL_STANDARD_ERRORS))
        add_table(out, s, model->level);
    else
        add_estimates(out, s);
    add_rows(out, model, s);
    if (model->estimator->describe)
        model->estimator->describe(out, &model->solution, estimate);
    add_statistics(out, model, s, !estimate);
    if (estimate && !estimate->converged)
        fl_text_format(out, "Status      %s\n",
                       s->r_squared < 0 ? "worse than the mean" : "stopped short of the minimum");
    fl_text_add_inference(out, model, s);
}
