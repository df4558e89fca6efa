#include "plot/panels/fit_panels.h"

#include "base/digits.h"
#include "plot/panels/binned_means.h"
#include "plot/panels/fitted_line.h"
#include "plot/panels/fitted_surface.h"
#include "plot/panels/guides.h"
#include "plot/scene/colours.h"

enum { MOST_PLANES = 7, MOST_STEMS = 150, MOST_PREDICTION_BANDS = 4, MOST_CONFIDENCE_BANDS = 12 };

typedef struct {
    fitline_figure *figure;
    const fl_model_rows *rows;
    size_t response;
    const fl_scatter *scatter;
    const fl_binned_means *means; /* may be NULL */
    fl_panel *panel;
    fl_arena *scratch;
    fl_fitted_line lines[FL_MAX_COLOURS];    /* along a number */
    fl_fitted_surface surfaces[MOST_PLANES]; /* over a plane */
} drawing;

static const char *interval_name(const drawing *fit, fitline_interval interval, const char *noun) {
    return fl_figure_format(fit->figure, "%s%% %s %s", fl_show_number(100 * fit->rows->model->level, 6).text,
                            interval == FITLINE_CONFIDENCE ? "confidence" : "prediction", noun);
}

static bool has_interval(const drawing *fit, fitline_interval interval) {
    if (fit->figure->options.without_bands)
        return false;
    if (interval == FITLINE_PREDICTION && !fl_places_have_weights(&fit->rows->view))
        return false;
    size_t most = interval == FITLINE_CONFIDENCE ? MOST_CONFIDENCE_BANDS : MOST_PREDICTION_BANDS;
    bool has_room = fit->scatter->arrangement == FL_ALONG_CATEGORY || fit->scatter->colour_count <= most;
    return has_room && fl_model_require_interval(fit->rows->model, interval, NULL) == FITLINE_OK &&
           fitline_model_summary(fit->rows->model, fit->response)->df_residual > 0;
}

/* A lone fit stands out from its points; the fit of a level has that level's colour. */
static fl_style fit_style(const drawing *fit, size_t colour) {
    return fl_series_style(fit->scatter->colour_count == 1 ? 1 : colour);
}

static void add_rows(const drawing *fit, fl_panel *panel, fl_row_view_kind view) {
    if (fit->means)
        fl_add_rows_behind_means(fit->figure, panel, fit->means);
    else
        fl_add_rows(fit->figure, panel, fit->scatter, view);
}

/* ---- One numeric predictor ---- */

static fitline_status add_curve(drawing *fit, size_t colour, fitline_interval interval,
                                fitline_error *error) {
    fl_style style = fit_style(fit, colour);
    fl_layer *layer;
    if (interval == FITLINE_NO_INTERVAL) {
        style.width = 2.2;
        const char *name =
            fit->scatter->colour_count == 1 ? "fitted" : fl_level_name(fit->figure, fit->scatter, colour);
        layer = fl_add_layer(fit->figure, fit->panel, FL_MARK_LINE, name, style);
    } else {
        style.transparency = interval == FITLINE_CONFIDENCE   ? 0.7
                             : fit->scatter->colour_count > 1 ? 0.9
                                                              : 0.86;
        layer =
            fl_add_layer(fit->figure, fit->panel, FL_MARK_BAND, interval_name(fit, interval, "band"), style);
    }
    return fl_fitted_line_draw(&fit->lines[colour], interval, layer, error);
}

static fitline_status add_curves(drawing *fit, fitline_interval interval, fitline_error *error) {
    if (interval != FITLINE_NO_INTERVAL && !has_interval(fit, interval))
        return FITLINE_OK;
    for (size_t colour = 0; colour < fit->scatter->colour_count; colour++)
        if (fl_has_rows(fit->scatter, colour))
            FL_TRY(add_curve(fit, colour, interval, error));
    return FITLINE_OK;
}

/* Between the rows a curve may run off to a pole, which would flatten all else if the panel followed it. */
static void limit_height(const drawing *fit) {
    fl_extent at_rows = fl_sample_extent(&fit->scatter->sample, FL_ROW_Y);
    for (size_t colour = 0; colour < fit->scatter->colour_count; colour++)
        if (fl_has_rows(fit->scatter, colour)) {
            fl_extend(&at_rows, fit->lines[colour].at_rows.low);
            fl_extend(&at_rows, fit->lines[colour].at_rows.high);
        }
    fl_axis *y = &fit->panel->y;
    fl_extent limited = fl_overlap((fl_extent){y->low, y->high}, fl_padded(at_rows, 1));
    fl_set_range(y, fl_chosen_range(fit->figure, 1, limited));
}

/* Once the panel is framed: parts the fit from the forecast. */
static void mark_ends_of_data(const drawing *fit) {
    fl_extent rows = fl_sample_extent(&fit->scatter->sample, FL_ROW_X), shown = fit->rows->shown_x;
    const double ends[] = {shown.low < rows.low ? rows.low : NAN, shown.high > rows.high ? rows.high : NAN};
    for (size_t i = 0; i < FL_COUNT(ends) && isfinite(shown.low); i++)
        if (!isnan(ends[i]))
            fl_add_reference_line(fit->figure, fit->panel, "end of the data",
                                  (fl_point){ends[i], fit->panel->y.low, 0},
                                  (fl_point){ends[i], fit->panel->y.high, 0});
}

static fitline_status draw_along_number(drawing *fit, fitline_error *error) {
    for (size_t colour = 0; colour < fit->scatter->colour_count; colour++)
        if (fl_has_rows(fit->scatter, colour))
            FL_TRY(fl_fitted_line_create(fit->scratch, fit->figure, fit->rows, fit->response, colour, true,
                                         &fit->lines[colour], error));
    bool is_crowded = fit->scatter->sample.total > FL_SAMPLE_ROWS; /* the rows would hide the bands */
    if (is_crowded)
        add_rows(fit, fit->panel, FL_OWN_VIEW);
    FL_TRY(add_curves(fit, FITLINE_PREDICTION, error));
    FL_TRY(add_curves(fit, FITLINE_CONFIDENCE, error));
    if (!is_crowded)
        fl_add_rows(fit->figure, fit->panel, fit->scatter, FL_OWN_VIEW);
    size_t colours = fit->scatter->colour_count;
    if (colours > MOST_PREDICTION_BANDS && !fit->figure->options.without_bands &&
        fl_model_require_interval(fit->rows->model, FITLINE_PREDICTION, NULL) == FITLINE_OK)
        fl_figure_note(fit->figure, colours > MOST_CONFIDENCE_BANDS
                                        ? "With so many levels, the bands are left out."
                                        : "With so many levels, the prediction bands are left out.");
    FL_TRY(add_curves(fit, FITLINE_NO_INTERVAL, error));
    if (fit->means)
        fl_add_binned_means(fit->figure, fit->panel, fit->means);
    return FITLINE_OK;
}

/* ---- Factors alone ---- */

static fitline_status add_level_marks(const drawing *fit, fitline_interval interval, fitline_error *error) {
    const fl_scatter *scatter = fit->scatter;
    if (interval != FITLINE_NO_INTERVAL && !has_interval(fit, interval))
        return FITLINE_OK;
    fl_row places[FL_MAX_GROUPS];
    fl_prediction values[FL_MAX_GROUPS];
    size_t count = 0;
    for (uint32_t group = 0; group < FL_MAX_GROUPS; group++)
        if (fl_has_rows(scatter, group))
            places[count++] = (fl_row){.group = group};
    FL_TRY(fl_predict_at(fit->rows, fit->response, places, count, interval, values, error));
    bool is_line = interval == FITLINE_NO_INTERVAL;
    fl_style style = {.colour = is_line ? FL_INK : FL_SLATE, .width = 2.2};
    style.transparency = is_line ? 0 : interval == FITLINE_CONFIDENCE ? 0.65 : 0.88;
    const char *name = is_line ? "fitted" : interval_name(fit, interval, "interval");
    for (size_t i = 0; i < count; i++) {
        fl_layer *layer =
            fl_add_layer(fit->figure, fit->panel, is_line ? FL_MARK_LINE : FL_MARK_BAND, name, style);
        for (int side = -1; side <= 1; side += 2) {
            double x = fl_category_edge(scatter, places[i].group, side);
            fl_add_point(layer, (fl_point){x, is_line ? values[i].fit : values[i].lower,
                                           is_line ? 0 : values[i].upper});
        }
    }
    return FITLINE_OK;
}

static fitline_status draw_along_category(const drawing *fit, fitline_error *error) {
    FL_TRY(add_level_marks(fit, FITLINE_PREDICTION, error));
    FL_TRY(add_level_marks(fit, FITLINE_CONFIDENCE, error));
    fl_add_rows(fit->figure, fit->panel, fit->scatter, FL_OWN_VIEW);
    return add_level_marks(fit, FITLINE_NO_INTERVAL, error);
}

/* ---- Two numeric predictors ---- */

static void add_plane(const drawing *fit, size_t colour) {
    const fl_fitted_surface *surface = &fit->surfaces[colour];
    fl_style style = fit_style(fit, colour);
    style.transparency = 1 - 0.7 / (1 + (double)fit->scatter->colour_count);
    fl_layer *plane = fl_add_layer(fit->figure, fit->panel, FL_MARK_SURFACE,
                                   fit->scatter->colour_count == 1 ? "fitted" : NULL, style);
    plane->columns = surface->side;
    for (size_t i = 0; i < surface->side * surface->side; i++)
        fl_add_point(plane, surface->points[i]);
}

static fitline_status find_surfaces(drawing *fit, bool *are_faithful, fitline_error *error) {
    *are_faithful = true;
    for (size_t colour = 0; colour < fit->scatter->colour_count && *are_faithful; colour++)
        if (fl_has_rows(fit->scatter, colour)) {
            FL_TRY(fl_fitted_surface_create(fit->scratch, fit->figure, fit->rows, fit->response, colour,
                                            &fit->surfaces[colour], error));
            *are_faithful = fit->surfaces[colour].is_faithful;
        }
    if (!*are_faithful)
        fl_figure_note(fit->figure, "The fitted surface changes too often to be drawn.");
    return FITLINE_OK;
}

/* A stem from each point to the plane shows its depth, which a flat picture otherwise hides. */
static void add_stems(const drawing *fit) {
    const fl_sample *sample = &fit->scatter->sample;
    fl_style style = {.colour = FL_SLATE, .width = 0.8, .is_backdrop = true};
    fl_layer *stems = fl_add_layer(fit->figure, fit->panel, FL_MARK_LINE, "residual", style);
    for (size_t i = 0; i < sample->count && sample->count <= MOST_STEMS; i++) {
        const double *fields = sample->rows[i].fields;
        fl_add_point(stems, (fl_point){fields[FL_ROW_X], fields[FL_ROW_X2], fields[FL_ROW_Y]});
        fl_add_point(stems, (fl_point){fields[FL_ROW_X], fields[FL_ROW_X2], fields[FL_ROW_FITTED]});
        fl_add_break(stems);
    }
}

static void draw_over_plane(const drawing *fit) {
    for (size_t colour = 0; colour < fit->scatter->colour_count; colour++)
        if (fl_has_rows(fit->scatter, colour))
            add_plane(fit, colour);
    add_stems(fit);
    fl_add_rows(fit->figure, fit->panel, fit->scatter, FL_OWN_VIEW);
}

/* ---- Any model ---- */

static void add_fitted_panel(const drawing *fit, const char *title, bool takes_ranges) {
    fitline_figure *figure = fit->figure;
    const fl_scatter *scatter = fit->scatter;
    const char *response = fl_figure_text(&figure->arena, scatter->response, FL_TITLE_COLUMNS);
    fl_panel *panel = fl_add_panel(figure, title, fl_figure_format(figure, "fitted %s", response),
                                   fl_figure_format(figure, "observed %s", response), NULL);
    add_rows(fit, panel, FL_FITTED_VIEW);
    fl_extent fitted = fl_padded(fl_sample_extent(&scatter->sample, FL_ROW_FITTED), 0);
    fl_add_guide(figure, panel, "observed = fitted", (fl_point){fitted.low, fitted.low, 0},
                 (fl_point){fitted.high, fitted.high, 0});
    if (fit->means)
        fl_add_binned_means(figure, panel, fit->means);
    if (takes_ranges)
        fl_frame_as_chosen(figure, panel);
    else
        fl_frame_points(panel);
}

static fitline_status add_panels(drawing *fit, bool has_room, fitline_error *error) {
    const fl_scatter *scatter = fit->scatter;
    bool is_plane = scatter->arrangement == FL_OVER_PLANE;
    bool has_surfaces = false;
    if (is_plane && has_room && scatter->colour_count <= MOST_PLANES)
        FL_TRY(find_surfaces(fit, &has_surfaces, error));
    if (scatter->arrangement == FL_ALONG_FITTED || (is_plane && !has_surfaces)) {
        add_fitted_panel(fit, "Observed against fitted", fit->figure->panel_count == 0 || !has_room);
        return FITLINE_OK;
    }
    fit->panel = fl_add_scatter_panel(fit->figure, scatter, is_plane ? "Fitted surface" : NULL);
    if (is_plane)
        draw_over_plane(fit);
    else if (scatter->arrangement == FL_ALONG_NUMBER)
        FL_TRY(draw_along_number(fit, error));
    else
        FL_TRY(draw_along_category(fit, error));
    fl_frame_as_chosen(fit->figure, fit->panel);
    if (scatter->arrangement == FL_ALONG_NUMBER) {
        limit_height(fit);
        mark_ends_of_data(fit);
    }
    if (is_plane && fit->panel->first) {
        fl_face_surface(fit->panel, fit->panel->first);
        add_fitted_panel(fit, "Observed against fitted", false);
    }
    if (fl_bare_input(&fit->rows->view.design->schema->weights) != FL_NONE && !is_plane &&
        has_interval(fit, FITLINE_PREDICTION))
        fl_figure_note(fit->figure, "Prediction intervals are for a row of the mean weight.");
    return FITLINE_OK;
}

fitline_status fl_add_fit_panels(fitline_figure *figure, const fl_model_rows *rows, size_t response,
                                 bool has_room, fitline_error *error) {
    fl_arena scratch = {0};
    drawing fit = {.figure = figure,
                   .rows = rows,
                   .response = response,
                   .scatter = &rows->scatters[response],
                   .means = rows->means[response],
                   .scratch = &scratch};
    fitline_status status = add_panels(&fit, has_room, error);
    fl_arena_free(&scratch);
    return status;
}
