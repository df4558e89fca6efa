/* The report page of a fit. */
#include <string.h>

#include "base/digits.h"
#include "plot/draw.h"

#include "inference/inference.h"
#include "output/summary.h"
#include "plot/panels/fit_panels.h"
#include "plot/panels/influence_panels.h"
#include "plot/render/page.h"

enum { DIGITS = 6, P_DIGITS = 3 };

/* Diagnostics cost the square of the columns for each row, so a wider model has them only on request. */
enum { MOST_DIAGNOSED_COLUMNS = 300 };

typedef struct {
    fl_text page;
    fitline_figure *frame; /* holds the title, the options and the page's texts; it is not drawn */
    fl_model_rows rows;
} report;

static const char *number_text(report *r, double value, int digits) {
    return isfinite(value) ? fl_figure_format(r->frame, "%s", fl_show_plain(value, digits).text) : "NA";
}

/* A p-value of 0 has only underflowed. */
static const char *p_text(report *r, double p) {
    return p < 1e-300 ? "< 1e-300" : number_text(r, p, P_DIGITS);
}

static void add_warnings(report *r, const fitline_model *model) {
    if (!fitline_model_warning(model, 0))
        return;
    fl_text_add(&r->page, "<h2>Warnings</h2>\n<ul class=\"warnings\">\n");
    for (size_t i = 0; fitline_model_warning(model, i); i++)
        fl_page_add_element(&r->page, "li", fitline_model_warning(model, i));
    fl_text_add(&r->page, "</ul>\n");
}

static void add_equation(report *r, const fitline_summary *summary) {
    fl_text equation = {0};
    fl_text_add_equation(&equation, r->rows.model, summary);
    if (r->rows.model->absorbed.label)
        fl_text_format(&equation, " + an effect for each %s", r->rows.model->absorbed.label);
    fl_page_add_element(&r->page, "p class=\"equation\"", fl_text_string(&equation));
    r->page.failed |= equation.failed;
    fl_text_free(&equation);
}

static void add_row(report *r, const char *tag, const char *heading, const char *const *cells, size_t count) {
    fl_text_add(&r->page, "<tr>");
    fl_page_add_element(&r->page, "th", heading);
    for (size_t i = 0; i < count; i++)
        fl_page_add_element(&r->page, tag, cells[i]);
    fl_text_add(&r->page, "</tr>\n");
}

static void add_coefficients(report *r, const fitline_summary *summary) {
    const char *percent = number_text(r, 100 * r->rows.model->level, DIGITS);
    const char *headings[] = {"estimate",
                              "standard error",
                              "t",
                              "p",
                              fl_figure_format(r->frame, "%s%% low", percent),
                              fl_figure_format(r->frame, "%s%% high", percent)};
    fl_text_add(&r->page,
                "<h2>Coefficients</h2>\n<div class=\"table\"><table class=\"coefficients\">\n<thead>");
    add_row(r, "th", "term", headings, FL_COUNT(headings));
    fl_text_add(&r->page, "</thead>\n<tbody>\n");
    for (size_t i = 0; i < summary->coefficient_count; i++) {
        const fitline_coefficient *c = &summary->coefficients[i];
        const char *cells[] = {number_text(r, c->estimate, DIGITS), number_text(r, c->std_error, DIGITS),
                               number_text(r, c->t_value, 4),       p_text(r, c->p_value),
                               number_text(r, c->conf_low, DIGITS), number_text(r, c->conf_high, DIGITS)};
        add_row(r, "td", c->term, cells, FL_COUNT(cells));
    }
    fl_text_add(&r->page, "</tbody>\n</table></div>\n");
}

static void add_explained(report *r, const char *name, const char *value, const char *meaning) {
    fl_text_add(&r->page, "<tr>");
    fl_page_add_element(&r->page, "th", name);
    fl_page_add_element(&r->page, "td", value);
    fl_page_add_element(&r->page, "td class=\"meaning\"", meaning);
    fl_text_add(&r->page, "</tr>\n");
}

static const char *r_squared_meaning(report *r) {
    const fitline_model *model = r->rows.model;
    bool is_about_zero = !model->solution.has_intercept && !model->absorbed.label;
    return fl_figure_format(r->frame, "the share of the %svariation%s%s that the model explains%s",
                            model->spec.weights ? "weighted " : "",
                            model->solution.offset_label ? " of the response less the offset" : "",
                            is_about_zero ? " about zero" : "",
                            model->absorbed.label ? ", with the absorbed effects" : "");
}

static const char *f_meaning(report *r, const fitline_summary *s) {
    const fitline_model *model = r->rows.model;
    bool is_classical = s->errors == FITLINE_CLASSICAL;
    const char *others = model->solution.has_intercept ? " but the intercept" : "";
    if (model->absorbed.label)
        others = is_classical ? " and every difference between absorbed effects" : " in the table";
    return fl_figure_format(r->frame, "tests that every coefficient%s is zero%s", others,
                            is_classical ? "" : ", under the chosen standard errors");
}

static const char *df_meaning(report *r, const fitline_summary *s) {
    const char *meaning = s->absorbed_levels > 0
                              ? "the rows less the coefficients and absorbed effects estimated"
                              : "the rows less the coefficients estimated";
    if (s->df_test == s->df_residual)
        return meaning;
    return fl_figure_format(r->frame, "%s; under clusters, tests use %s", meaning,
                            fl_grouped_digits(r->frame, s->df_test));
}

static void add_summary(report *r, const fitline_summary *s) {
    bool is_weighted = r->rows.model->spec.weights != NULL;
    const struct {
        const char *name, *value, *meaning;
    } lines[] = {
        {"rows used", fl_grouped_digits(r->frame, s->n), ""},
        {"rows left out", fl_grouped_digits(r->frame, s->n_dropped), "for a missing value"},
        {"residual degrees of freedom", fl_grouped_digits(r->frame, s->df_residual), df_meaning(r, s)},
        {"residual standard error", number_text(r, s->sigma, DIGITS),
         is_weighted ? "the standard deviation of an error at weight 1; at weight w, divide it by √w"
                     : "the typical distance of a row from the fit"},
        {"sum of squared errors", number_text(r, s->sse, DIGITS),
         is_weighted ? "each times its row's weight; what the fit makes least" : "what the fit makes least"},
        {"R²", number_text(r, s->r_squared, DIGITS), r_squared_meaning(r)},
        {"adjusted R²", number_text(r, s->adj_r_squared, DIGITS),
         "R² less what so many terms would explain by chance"},
        {"F", number_text(r, s->f_statistic, DIGITS), f_meaning(r, s)},
        {"p of F", p_text(r, s->f_p_value), "the chance of so large an F if they were all zero"},
        {"log-likelihood", number_text(r, s->log_likelihood, DIGITS), ""},
        {"AIC", number_text(r, s->aic, DIGITS),
         "of models of the same response on the same rows, lower is better"},
        {"BIC", number_text(r, s->bic, DIGITS),
         "as AIC, with a penalty for each coefficient that grows with the rows"},
    };
    fl_text_add(&r->page, "<h2>Summary</h2>\n<div class=\"table\"><table class=\"summary\">\n<tbody>\n");
    for (size_t i = 0; i < FL_COUNT(lines); i++)
        add_explained(r, lines[i].name, lines[i].value,
                      strcmp(lines[i].value, "NA") == 0 ? "has no value for this fit" : lines[i].meaning);
    fl_text_add(&r->page, "</tbody>\n</table></div>\n");
}

static fitline_status add_figure(report *r, size_t response, bool shows_residuals, fitline_error *error) {
    fitline_figure *figure = NULL;
    FL_TRY(fl_figure_create(&r->frame->options, r->frame->title, &figure, error));
    fitline_status status = FITLINE_OK;
    if (shows_residuals)
        fl_add_residual_panels(figure, &r->rows, response);
    else
        status = fl_add_fit_panels(figure, &r->rows, response, true, error);
    FL_TRY(fl_figure_finish(figure, status, &figure, error));
    fl_page_add_figure(&r->page, figure);
    fitline_figure_destroy(figure);
    return FITLINE_OK;
}

static fitline_status add_figures(report *r, size_t response, fitline_error *error) {
    if (response >= r->rows.response_count) {
        fl_text_format(&r->page, "<p class=\"note\">Only the first %d responses are drawn.</p>\n",
                       FL_MAX_DRAWN_RESPONSES);
        return FITLINE_OK;
    }
    fl_text_add(&r->page, "<h2>Fit</h2>\n");
    FL_TRY(add_figure(r, response, false, error));
    fl_text_add(&r->page,
                "<h2>Residuals</h2>\n<p>A bend in the residuals suggests that the model lacks a term, "
                "and a funnel that the errors' variance is not as it assumes.");
    if (r->rows.scatters[response].sample.residual_count > 0)
        fl_text_add(&r->page, " If the errors are normal, the points of the Q-Q plot keep near its line.");
    fl_text_add(&r->page, "</p>\n");
    return add_figure(r, response, true, error);
}

static void add_findings(report *r, const fitline_summary *summary) {
    fl_finding findings[FL_FINDING_COUNT];
    fl_list_findings(r->rows.model, summary, findings);
    fl_text_add(&r->page, "<h2>Diagnostics</h2>\n<div class=\"table\"><table class=\"summary\">\n<tbody>\n");
    for (size_t i = 0; i < FL_FINDING_COUNT; i++)
        add_explained(r, findings[i].name, findings[i].result,
                      findings[i].advice
                          ? fl_figure_format(r->frame, "%s %s", findings[i].meaning, findings[i].advice)
                          : findings[i].meaning);
    fl_text_add(&r->page, "</tbody>\n</table></div>\n");
}

/* The model is shared, so diagnostics that it lacks are found for a copy. */
static fitline_status diagnose(report *r, fl_row_source source, fitline_error *error) {
    fitline_model copy = *source.model;
    copy.arena = (fl_arena){0};
    copy.summaries = FL_NEW(&copy.arena, fitline_summary, source.response + 1);
    if (!copy.summaries)
        return fl_no_memory(error);
    fitline_summary *summary = &copy.summaries[source.response];
    *summary = source.model->summaries[source.response];
    fitline_status status =
        summary->diagnostics ? FITLINE_OK : fl_diagnose(&copy.arena, &copy, source, error);
    if (status == FITLINE_OK)
        add_findings(r, summary);
    fl_arena_free(&copy.arena);
    return status;
}

static fitline_status add_diagnostics(report *r, fl_row_source source, fitline_error *error) {
    const fitline_summary *summary = &source.model->summaries[source.response];
    if (!(summary->sigma > 0) || source.response >= r->rows.response_count ||
        (!summary->diagnostics && summary->coefficient_count > MOST_DIAGNOSED_COLUMNS))
        return FITLINE_OK;
    FL_TRY(diagnose(r, source, error));
    fl_text_add(
        &r->page,
        "<p>A rise or fall in the first plot suggests that the errors' variance is not as the model "
        "assumes. In the second, a row far to the right and far from zero sways the fit. The three rows "
        "of the largest Cook's distance are named where there is room.</p>\n");
    fitline_figure *figure = NULL;
    FL_TRY(fl_figure_create(&r->frame->options, r->frame->title, &figure, error));
    FL_TRY(fl_figure_finish(figure, fl_add_influence_panels(figure, source, error), &figure, error));
    fl_page_add_figure(&r->page, figure);
    fitline_figure_destroy(figure);
    return FITLINE_OK;
}

/* The kind of errors, and whichever tables the options added, as the summary prints them. */
static void add_inference(report *r, const fitline_summary *summary) {
    fl_text text = {0};
    fitline_summary tables = *summary;
    tables.diagnostics = NULL;
    if (summary->errors != FITLINE_CLASSICAL) {
        fl_text_add(&text, "Standard errors: ");
        fl_text_add_errors(&text, r->rows.model, summary);
        fl_text_add(&text, "\n");
    }
    fl_text_add_inference(&text, r->rows.model, &tables);
    if (text.size > 0)
        fl_page_add_lines(&r->page, fl_text_string(&text));
    r->page.failed |= text.failed;
    fl_text_free(&text);
}

static void add_settings(report *r, const fl_spec *spec) {
    if (spec->weights)
        fl_page_add_element(&r->page, "p", fl_figure_format(r->frame, "Weighted by %s.", spec->weights));
    if (spec->where)
        fl_page_add_element(&r->page, "p", fl_figure_format(r->frame, "Rows where %s.", spec->where));
}

/* A fit with an intercept for each absorbed level has no one line to draw. */
static fitline_status read_rows(report *r, const fitline_model *model, fitline_data *data,
                                fitline_error *error) {
    if (model->absorbed.label && data) {
        r->rows.model = model;
        r->rows.response_count = fl_min(fitline_model_response_count(model), FL_MAX_DRAWN_RESPONSES);
        return FITLINE_OK;
    }
    FL_TRY(fl_model_rows_open(&r->rows, model, data, &r->frame->options.run, error));
    r->rows.shown_x = fl_chosen_range(r->frame, 0, r->rows.shown_x);
    return fl_model_rows_read(&r->rows, data, r->frame, FL_MAX_DRAWN_RESPONSES, true, error);
}

static fitline_status write_page(report *r, const fitline_model *model, fitline_data *data,
                                 const char *plotly, fitline_error *error) {
    FL_TRY(fl_page_begin(&r->page, r->frame->title, plotly, error));
    FL_TRY(read_rows(r, model, data, error));
    fl_page_add_element(&r->page, "h1", r->frame->title);
    add_settings(r, &model->spec);
    add_warnings(r, model);
    size_t responses = fitline_model_response_count(model);
    for (size_t response = 0; response < responses; response++) {
        const fitline_summary *summary = fitline_model_summary(model, response);
        if (responses > 1)
            fl_page_add_element(&r->page, "h1 class=\"response\"", summary->response);
        fl_text_add(&r->page, "<h2>Equation</h2>\n");
        add_equation(r, summary);
        add_coefficients(r, summary);
        add_inference(r, summary);
        add_summary(r, summary);
        if (!model->absorbed.label)
            FL_TRY(add_figures(r, response, error));
        FL_TRY(add_diagnostics(
            r,
            (fl_row_source){
                .model = model, .response = response, .data = data, .run = &r->frame->options.run},
            error));
    }
    fl_page_end(&r->page);
    return fl_arena_status(&r->frame->arena, error);
}

fitline_status fitline_report_save(const fitline_model *model, fitline_data *data, const char *path,
                                   const fitline_figure_options *options, const fitline_draw_options *drawing,
                                   fitline_error *error) {
    if (!model || !path)
        return fl_fail(error, FITLINE_BAD_CALL, "a report needs a model and a path");
    report r = {0};
    FL_TRY(fl_figure_create(options, model->spec.formula, &r.frame, error));
    fitline_status status = write_page(&r, model, data, fl_draw_settings(drawing).plotly, error);
    fl_arena_free(&r.rows.arena);
    fitline_figure_destroy(r.frame);
    return fl_save_drawing(&r.page, status, path, error);
}
