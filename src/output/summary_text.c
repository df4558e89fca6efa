#include <inttypes.h>
#include <string.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "output/estimator_report.h"
#include "output/grid.h"
#include "output/summary.h"

enum { DIGITS = 6, TEST_DIGITS = 4, EQUATION_TERMS = 8 };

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
    bool has_equation = fl_has_equation(model);
    if (has_equation)
        fl_text_add_equation(&line, model, summary);
    else
        fl_text_add(&line, fl_given_formula(model));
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

void fl_text_add_summary(fl_text *out, const fitline_model *model, const fitline_summary *s) {
    add_heading(out, model, s);
    if (model->estimator && fl_is_penalty(model->estimator->method))
        fl_text_add_penalized_table(out, s);
    else
        add_table(out, s, model->level);
    fl_text_format(out, "\nRows        %" PRId64, s->n);
    if (s->n_dropped)
        fl_text_format(out, " (%" PRId64 " left out for missing values)", s->n_dropped);
    if (model->spec.weights)
        fl_text_format(out, ", weighted by %s", fl_show(model->spec.weights).text);
    if (model->spec.where)
        fl_text_format(out, ", where %s", fl_show(model->spec.where).text);
    if (model->estimator) {
        fl_text_add_estimate(out, model, (size_t)(s - model->summaries));
        return;
    }
    if (s->absorbed_levels > 0)
        fl_text_format(out, "\nAbsorbed    %" PRId64 " levels of %s; R squared within them %s",
                       s->absorbed_levels, fl_show(model->absorbed.label).text,
                       r_squared(s->r_squared_within).text);
    if (s->errors != FITLINE_CLASSICAL) {
        fl_text_add(out, "\nErrors      ");
        fl_text_add_errors(out, model, s);
    }
    fl_text_format(out, "\nSigma       %s on %" PRId64 " degrees of freedom\n",
                   fl_show_figure(s->sigma, DIGITS).text, s->df_residual);
    fl_text_format(out, "R squared   %s, adjusted %s%s\n", r_squared(s->r_squared).text,
                   r_squared(s->adj_r_squared).text,
                   model->solution.has_intercept ? "" : " (about zero, as there is no intercept)");
    if (isfinite(s->f_statistic))
        fl_text_format(out, "F           %s on %" PRId64 " and %" PRId64 " degrees of freedom, p %s\n",
                       fl_show_figure(s->f_statistic, TEST_DIGITS).text, s->f_df, s->df_test,
                       fl_show_p_value(s->f_p_value).text);
    if (isfinite(s->aic))
        fl_text_format(out, "AIC         %s, BIC %s\n", fl_show_figure(s->aic, DIGITS).text,
                       fl_show_figure(s->bic, DIGITS).text);
    fl_text_add_inference(out, model, s);
}
