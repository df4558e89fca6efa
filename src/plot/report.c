/* The report page of a fit. */
#include "fit/group_walk.h"
#include "inference/inference.h"
#include "output/html.h"
#include "output/summary_html.h"
#include "plot/draw.h"
#include "plot/panels/coefficient_panel.h"
#include "plot/panels/family_panels.h"
#include "plot/panels/fit_panels.h"
#include "plot/panels/group_panels.h"
#include "plot/panels/influence_panels.h"
#include "plot/panels/partial_panels.h"
#include "plot/panels/penalty_panels.h"
#include "plot/render/page.h"

/* Diagnostics cost the square of the columns for each row, so a wider model has them only on request. */
enum { MOST_DIAGNOSED_COLUMNS = 300 };

/* Fewer are read as quickly from the table. */
enum { FEWEST_PLOTTED_COEFFICIENTS = 4 };

typedef struct {
    fl_text page;
    fitline_figure *frame; /* holds the title, the options and the page's texts; it is not drawn */
    fl_model_rows rows;
} report;

static void add_warnings(report *r, const fitline_model *model) {
    if (!fitline_model_warning(model, 0))
        return;
    fl_text_add(&r->page, "<h2>Warnings</h2>\n<ul class=\"warnings\">\n");
    for (size_t i = 0; fitline_model_warning(model, i); i++)
        fl_html_add_element(&r->page, "li", fitline_model_warning(model, i));
    fl_text_add(&r->page, "</ul>\n");
}

/* Adds panels to a figure. */
typedef fitline_status panel_maker(fitline_figure *figure, const report *r, fl_row_source source,
                                   fitline_error *error);

static fitline_status make_fit_panels(fitline_figure *figure, const report *r, fl_row_source source,
                                      fitline_error *error) {
    fl_add_penalty_panels(figure, source.model, source.response);
    if (fl_suits_partial_panels(&r->rows))
        FL_TRY(fl_add_partial_panels(figure, source, FL_MAX_PANELS - 1 - figure->panel_count, error));
    return fl_add_fit_panels(figure, &r->rows, source.response, true, error);
}

static fitline_status make_coefficient_panel(fitline_figure *figure, const report *r, fl_row_source source,
                                             fitline_error *error) {
    (void)r;
    figure->options.ranges[0] = (fitline_range){0}; /* it is a predictor's */
    return fl_add_coefficient_panel(figure, &source.model, 1, NULL, error);
}

static fitline_status make_residual_panels(fitline_figure *figure, const report *r, fl_row_source source,
                                           fitline_error *error) {
    if (source.model->solution.family)
        return fl_add_family_panels(figure, source, error);
    fl_add_residual_panels(figure, &r->rows, source.response);
    return FITLINE_OK;
}

static fitline_status make_influence_panels(fitline_figure *figure, const report *r, fl_row_source source,
                                            fitline_error *error) {
    (void)r;
    return fl_add_influence_panels(figure, source, error);
}

static fitline_status make_group_panels(fitline_figure *figure, const report *r, fl_row_source source,
                                        fitline_error *error) {
    (void)r;
    return fl_add_group_panels(figure, source.model->groups, source.data, error);
}

static fitline_status add_figure(report *r, panel_maker *make, fl_row_source source, fitline_error *error) {
    fitline_figure *figure = NULL;
    FL_TRY(fl_figure_create(&r->frame->options, r->frame->title, &figure, error));
    FL_TRY(fl_figure_finish(figure, make(figure, r, source, error), &figure, error));
    fl_page_add_figure(&r->page, figure);
    fitline_figure_destroy(figure);
    return FITLINE_OK;
}

static fitline_status add_leading_figures(report *r, fl_row_source source, fitline_error *error) {
    if (source.response >= r->rows.response_count) {
        fl_text_format(&r->page, "<p class=\"note\">Only the first %d responses are drawn.</p>\n",
                       FL_MAX_DRAWN_RESPONSES);
        return FITLINE_OK;
    }
    fl_text_add(&r->page, "<h2>Fit</h2>\n");
    FL_TRY(add_figure(r, make_fit_panels, source, error));
    if (r->rows.response_count > 1 ||
        source.model->summaries->coefficient_count < FEWEST_PLOTTED_COEFFICIENTS)
        return FITLINE_OK;
    fl_text_add(&r->page, "<h2>Coefficient plot</h2>\n");
    return add_figure(r, make_coefficient_panel, source, error);
}

static fitline_status add_residuals(report *r, fl_row_source source, fitline_error *error) {
    if (source.response >= r->rows.response_count)
        return FITLINE_OK;
    if (source.model->solution.family) {
        fl_text_add(
            &r->page,
            "<h2>Checks</h2>\n<p>Rows are grouped by their fitted values. Groups that stray from the "
            "diagonal in a pattern suggest that the model lacks a term, or needs another link.</p>\n");
        return add_figure(r, make_residual_panels, source, error);
    }
    fl_text_add(&r->page,
                "<h2>Residuals</h2>\n<p>A bend in the residuals suggests that the model lacks a term, "
                "and a funnel that the errors' variance is not as it assumes.");
    if (r->rows.scatters[source.response].sample.residual_count > 0)
        fl_text_add(&r->page, " If the errors are normal, the points of the Q-Q plot keep near its line.");
    fl_text_add(&r->page, "</p>\n");
    return add_figure(r, make_residual_panels, source, error);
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
        fl_html_add_diagnostics(&r->page, source.model, summary);
    fl_arena_free(&copy.arena);
    return status;
}

static fitline_status add_diagnostics(report *r, fl_row_source source, fitline_error *error) {
    const fitline_summary *summary = &source.model->summaries[source.response];
    if (!fl_estimator_has(source.model->estimator, FL_DIAGNOSTICS) || !(summary->sigma > 0) ||
        source.response >= r->rows.response_count ||
        (!summary->diagnostics && summary->coefficient_count > MOST_DIAGNOSED_COLUMNS))
        return FITLINE_OK;
    FL_TRY(diagnose(r, source, error));
    fl_text_add(
        &r->page,
        "<p>A rise or fall in the first plot suggests that the errors' variance is not as the model "
        "assumes. In the second, a row far to the right and far from zero sways the fit. The three rows "
        "of the largest Cook's distance are named where there is room.</p>\n");
    return add_figure(r, make_influence_panels, source, error);
}

static void add_settings(report *r, const fl_spec *spec) {
    if (spec->weights)
        fl_html_add_element(&r->page, "p", fl_figure_format(r->frame, "Weighted by %s.", spec->weights));
    if (spec->where)
        fl_html_add_element(&r->page, "p", fl_figure_format(r->frame, "Rows where %s.", spec->where));
}

static fitline_status add_model(report *r, const fitline_model *model, fitline_data *data,
                                fitline_error *error) {
    FL_TRY(fl_model_rows_load(&r->rows, model, data, r->frame, FL_MAX_DRAWN_RESPONSES, true, error));
    add_warnings(r, model);
    size_t responses = fitline_model_response_count(model);
    for (size_t response = 0; response < responses; response++) {
        fl_row_source source = {
            .model = model, .response = response, .data = data, .run = &r->frame->options.run};
        if (responses > 1)
            fl_html_add_element(&r->page, "h1 class=\"response\"", model->summaries[response].response);
        FL_TRY(add_leading_figures(r, source, error));
        fl_html_add_summary(&r->page, model, response);
        FL_TRY(add_residuals(r, source, error));
        FL_TRY(add_diagnostics(r, source, error));
    }
    return FITLINE_OK;
}

static fitline_status add_group(void *context, const fl_visited_group *group, fitline_error *error) {
    report *r = context;
    fl_html_add_element(&r->page, "h1 class=\"response\"",
                        fl_figure_format(r->frame, "%s: %s", group->model->spec.by, group->name));
    fl_arena_free(&r->rows.arena);
    r->rows = (fl_model_rows){0};
    return add_model(r, group->model, group->table, error);
}

/* A figure of them all, and then each group's own report. */
static fitline_status add_groups(report *r, const fitline_model *shared, fitline_data *data,
                                 fitline_error *error) {
    add_warnings(r, shared);
    FL_TRY(add_figure(r, make_group_panels, (fl_row_source){.model = shared, .data = data}, error));
    return fl_walk_groups(shared->groups, data, &r->frame->options.run, add_group, r, error);
}

static fitline_status write_page(report *r, const fitline_model *model, fitline_data *data,
                                 const char *plotly, fitline_error *error) {
    FL_TRY(fl_page_begin(&r->page, r->frame->title, plotly, error));
    fl_html_add_element(&r->page, "h1", r->frame->title);
    add_settings(r, &model->spec);
    FL_TRY((model->groups ? add_groups : add_model)(r, model, data, error));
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
    /* Panels and axes are named for one figure, and a report has many. */
    fitline_figure_options *shared = &r.frame->options;
    shared->panels = shared->log_axes = shared->labels[0] = shared->labels[1] = shared->labels[2] = NULL;
    shared->equal_axes = false;
    fitline_status status = write_page(&r, model, data, fl_draw_settings(drawing).plotly, error);
    fl_arena_free(&r.rows.arena);
    fitline_figure_destroy(r.frame);
    return fl_save_drawing(&r.page, status, path, error);
}
