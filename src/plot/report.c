/* The report page of a fit. */
#include "base/digits.h"
#include "plot/draw.h"

#include "inference/estimator.h"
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

static void add_summary(report *r, const fitline_summary *s) {
    const struct {
        const char *name, *value, *meaning;
    } lines[] = {
        {"rows used", fl_grouped_digits(r->frame, s->n), ""},
        {"rows left out", fl_grouped_digits(r->frame, s->n_dropped), "for a missing value"},
        {"residual degrees of freedom", fl_grouped_digits(r->frame, s->df_residual),
         "the rows less the coefficients estimated"},
        {"residual standard error", number_text(r, s->sigma, DIGITS),
         "the typical distance of a row from the fit"},
        {"sum of squared errors", number_text(r, s->sse, DIGITS), "what the fit makes least"},
        {"R²", number_text(r, s->r_squared, DIGITS), "the share of the variation that the model explains"},
        {"adjusted R²", number_text(r, s->adj_r_squared, DIGITS),
         "the same, less what so many terms would explain by chance"},
        {"F", number_text(r, s->f_statistic, DIGITS), "tests the model against one with no predictors"},
        {"p of F", p_text(r, s->f_p_value), "the chance of so large an F if no predictor mattered"},
        {"log-likelihood", number_text(r, s->log_likelihood, DIGITS), ""},
        {"AIC", number_text(r, s->aic, DIGITS), "of models on the same rows, lower is better"},
        {"BIC", number_text(r, s->bic, DIGITS), "the same, with a heavier charge for each term"},
    };
    fl_text_add(&r->page, "<h2>Summary</h2>\n<div class=\"table\"><table class=\"summary\">\n<tbody>\n");
    for (size_t i = 0; i < FL_COUNT(lines); i++)
        add_explained(r, lines[i].name, lines[i].value, lines[i].meaning);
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
    fl_text_add(
        &r->page,
        "<h2>Residuals</h2>\n<p>If the model suits the data, the residuals form a level cloud of even "
        "height, with no bend and no funnel, and the points of the Q-Q plot keep to its line.</p>\n");
    return add_figure(r, response, true, error);
}

static void add_findings(report *r, const fitline_summary *summary) {
    fl_finding findings[FL_FINDING_COUNT];
    fl_list_findings(summary, findings);
    fl_text_add(&r->page, "<h2>Diagnostics</h2>\n<div class=\"table\"><table class=\"summary\">\n<tbody>\n");
    for (size_t i = 0; i < FL_FINDING_COUNT; i++)
        add_explained(r, findings[i].name, findings[i].result, findings[i].meaning);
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
    fl_text_add(&r->page,
                "<p>A rise or fall in the first plot means that the errors' spread changes. In the second, a "
                "row far to the right and far from zero sways the fit; the rows named sway it most.</p>\n");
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
    fl_text_add_inference(&text, &tables);
    if (text.size > 0)
        fl_page_add_element(&r->page, "pre class=\"table\"", fl_text_string(&text));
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
    FL_TRY(fl_require_least_squares(model, "a report", error));
    report r = {0};
    FL_TRY(fl_figure_create(options, model->spec.formula, &r.frame, error));
    fitline_status status = write_page(&r, model, data, fl_draw_settings(drawing).plotly, error);
    fl_arena_free(&r.rows.arena);
    fitline_figure_destroy(r.frame);
    return fl_save_drawing(&r.page, status, path, error);
}
