/* The figure of a fit. */
#include "base/digits.h"
#include "base/spelling.h"
#include "output/summary.h"
#include "output/summary_tables.h"
#include "plot/panels/coefficient_panel.h"
#include "plot/panels/event_study.h"
#include "plot/panels/fit_panels.h"
#include "plot/panels/group_panels.h"
#include "plot/panels/partial_panels.h"
#include "plot/panels/penalty_panels.h"

enum { CAPTION_TERMS = 4 };

static void add_caption(fitline_figure *figure, const fitline_model *model) {
    const fitline_summary *summary = fitline_model_summary(model, 0);
    fl_text caption = {0};
    bool is_curve = model->spec.parameter_count > 0;
    for (size_t k = 0; is_curve && k < summary->coefficient_count; k++)
        fl_text_format(&caption, "%s = %s, ", summary->coefficients[k].term,
                       fl_show_number(summary->coefficients[k].estimate, 4).text);
    if (!is_curve && !model->solution.family && summary->coefficient_count <= CAPTION_TERMS) {
        fl_text_add_equation(&caption, model, summary, FL_PAGE_DIGITS);
        fl_text_add(&caption, ";  ");
    }
    if (isfinite(summary->r_squared))
        fl_text_format(&caption, "R² = %s, ", fl_show_number(summary->r_squared, 4).text);
    fl_text_format(&caption, "n = %s", fl_grouped_digits(figure, summary->n));
    figure->caption = fl_term_text(&figure->arena, fl_text_string(&caption), FL_TITLE_COLUMNS);
    figure->arena.failed |= caption.failed;
    fl_text_free(&caption);
}

static fitline_status draw(fitline_figure *figure, const fl_model_rows *rows, fitline_data *data,
                           fitline_error *error) {
    size_t responses = fitline_model_response_count(rows->model);
    if (responses == 1)
        fl_add_penalty_panels(figure, rows->model, 0);
    if (figure->panel_count == 0 && fl_suits_partial_panels(rows))
        FL_TRY(fl_add_partial_panels(figure,
                                     (fl_row_source){rows->model, 0, data, &figure->options.run, false},
                                     FL_MAX_PANELS - 1, error));
    for (size_t r = 0; r < rows->response_count; r++)
        FL_TRY(fl_add_fit_panels(figure, rows, r, responses == 1, error));
    if (responses == 1)
        add_caption(figure, rows->model);
    if (rows->response_count < responses)
        fl_figure_note(figure, fl_figure_format(figure, "The first %zu of %zu responses are shown.",
                                                rows->response_count, responses));
    return FITLINE_OK;
}

static fitline_status draw_partial_effects(fitline_figure *figure, const fitline_model *model,
                                           fitline_data *data, fitline_error *error) {
    if (!data)
        return fl_fail(error, FITLINE_BAD_CALL, "a figure of a fit needs its data");
    if (model->groups)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "partial effects are drawn for one model; in place of %s, choose a group with %s",
                       FL_OPTION(figure->options.run.spelling, "by"),
                       FL_OPTION(figure->options.run.spelling, "where"));
    size_t responses = fl_min(fitline_model_response_count(model), FL_MAX_PANELS);
    for (fl_row_source source = {model, 0, data, &figure->options.run, false}; source.response < responses;
         source.response++)
        FL_TRY(fl_add_partial_panels(figure, source, FL_MAX_PANELS / responses, error));
    if (figure->panel_count == 0)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the model has no predictor whose partial effect can be drawn");
    if (responses == 1)
        add_caption(figure, model);
    return FITLINE_OK;
}

fitline_status fitline_figure_of_fit(const fitline_model *model, fitline_data *data,
                                     const fitline_figure_options *options, fitline_figure **out,
                                     fitline_error *error) {
    FL_TRY(fl_require_subject(model, out, error));
    fitline_plot_kind kind = options ? options->kind : FITLINE_PLOT_USUAL;
    if (kind == FITLINE_PLOT_COEFFICIENTS || kind == FITLINE_PLOT_EFFECTS) {
        fitline_table_options terms = {.effects = kind == FITLINE_PLOT_EFFECTS, .run = options->run};
        return fitline_figure_of_models(&model, 1, &terms, options, out, error);
    }
    FL_TRY(fl_data_keep(data, options ? &options->run : NULL, error));
    fitline_figure *figure = NULL;
    FL_TRY(fl_figure_create(options, model->spec.formula, &figure, error));
    if (kind == FITLINE_PLOT_PARTIAL)
        return fl_figure_finish(figure, draw_partial_effects(figure, model, data, error), out, error);
    if (model->groups)
        return fl_figure_finish(figure, fl_add_group_panels(figure, model->groups, data, error), out, error);
    fitline_status status = fl_add_event_studies(figure, model, error);
    if (status != FITLINE_OK || figure->panel_count > 0)
        return fl_figure_finish(figure, status, out, error);
    fl_model_rows rows = {0};
    status = fl_model_rows_load(&rows, model, data, figure, FL_LARGE_PANELS, false, error);
    if (status == FITLINE_OK)
        status = draw(figure, &rows, data, error);
    fl_arena_free(&rows.arena);
    return fl_figure_finish(figure, status, out, error);
}

fitline_status fitline_figure_of_models(const fitline_model *const *models, size_t count,
                                        const fitline_table_options *terms,
                                        const fitline_figure_options *options, fitline_figure **out,
                                        fitline_error *error) {
    FL_TRY(fl_require_subject(models && count ? models[0] : NULL, out, error));
    const char *title = terms && terms->effects ? FL_EFFECTS_TITLE : "Coefficients";
    fitline_figure *figure = NULL;
    FL_TRY(fl_figure_create(options, count == 1 ? models[0]->spec.formula : title, &figure, error));
    return fl_figure_finish(figure, fl_add_coefficient_panel(figure, models, count, terms, error), out,
                            error);
}
