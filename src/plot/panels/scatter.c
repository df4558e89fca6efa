#include "plot/panels/scatter.h"

#include "plot/scene/colours.h"

#define GOLDEN_RATIO 0.6180339887498949 /* its multiples spread evenly, so they serve as jitter */

fl_sample_plan fl_scatter_plan(const fl_scatter *scatter, const fitline_figure *figure, bool is_fitted,
                               double residual_scale) {
    return (fl_sample_plan){.planes = {{fl_is_flat(scatter) ? FL_ROW_X : FL_ROW_FITTED, FL_ROW_Y},
                                       {FL_ROW_FITTED, FL_ROW_RESIDUAL}},
                            .plane_count = is_fitted ? 2 : 1,
                            .residual_scale = residual_scale,
                            .seed = figure->options.seed};
}

void fl_copy_scale(fitline_figure *figure, fl_axis *axis, const fl_axis *from) {
    axis->scale = from->scale;
    const char **categories = FL_NEW(&figure->arena, const char *, from->category_count + 1);
    for (size_t i = 0; categories && i < from->category_count; i++)
        categories[i] = fl_figure_text(&figure->arena, from->categories[i], FL_NAME_COLUMNS);
    axis->categories = categories;
    axis->category_count = categories ? from->category_count : 0;
}

fl_panel *fl_add_scatter_panel(fitline_figure *figure, const fl_scatter *scatter, const char *title) {
    bool is_3d = scatter->arrangement == FL_OVER_PLANE;
    fl_panel *panel =
        fl_add_panel(figure, title, scatter->axes[0].title,
                     is_3d ? scatter->axes[1].title : scatter->response, is_3d ? scatter->response : NULL);
    fl_copy_scale(figure, &panel->x, &scatter->axes[0]);
    if (is_3d)
        fl_copy_scale(figure, &panel->y, &scatter->axes[1]);
    return panel;
}

fl_style fl_level_style(const fl_scatter *scatter, size_t colour) {
    fl_style style = fl_series_style(colour);
    size_t count = scatter->sample.count;
    style.size = count <= 60 ? 7.5 : count <= 600 ? 5.5 : 3.5;
    style.transparency = count <= 60 ? 0.1 : count <= 600 ? 0.3 : 0.45;
    return style;
}

const char *fl_level_name(fitline_figure *figure, const fl_scatter *scatter, size_t colour) {
    const char *name = scatter->colour_names[colour];
    return name ? fl_figure_text(&figure->arena, name, 2 * (size_t)FL_NAME_COLUMNS) : "observed";
}

static size_t colour_of(const fl_scatter *scatter, size_t group) {
    return group % fl_max(scatter->colour_count, 1);
}

double fl_jitter(int64_t index) {
    return fmod((double)index * GOLDEN_RATIO, 1) - 0.5;
}

/* Along a category, the colours of one level stand side by side. */
static double category_room(const fl_scatter *scatter) {
    return 0.8 / (double)scatter->colour_count;
}

static double category_place(const fl_scatter *scatter, size_t group) {
    size_t level = group / fl_max(scatter->colour_count, 1);
    double from_middle = (double)colour_of(scatter, group) - (double)(scatter->colour_count - 1) / 2;
    return (double)level + from_middle * category_room(scatter);
}

double fl_category_edge(const fl_scatter *scatter, size_t group, int side) {
    const double half_dash = 0.42; /* of the group's room */
    return category_place(scatter, group) + side * half_dash * category_room(scatter);
}

static fl_point place_row(const fl_scatter *scatter, const fl_row *row, fl_row_view_kind view) {
    const double *fields = row->fields;
    if (view != FL_OWN_VIEW)
        return (fl_point){.x = fields[FL_ROW_FITTED],
                          .y = fields[view == FL_FITTED_VIEW ? FL_ROW_Y : FL_ROW_RESIDUAL]};
    if (scatter->arrangement == FL_OVER_PLANE)
        return (fl_point){fields[FL_ROW_X], fields[FL_ROW_X2], fields[FL_ROW_Y]};
    if (scatter->arrangement == FL_ALONG_NUMBER)
        return (fl_point){.x = fields[FL_ROW_X], .y = fields[FL_ROW_Y]};
    double jitter = fl_jitter(row->number);
    return (fl_point){.x = category_place(scatter, row->group) + 0.55 * jitter * category_room(scatter),
                      .y = fields[FL_ROW_Y]};
}

/* Rows that stand for a cell show how far the data reaches; they are pale, since they say nothing of density.
 */
static void add_cell_representatives(fitline_figure *figure, fl_panel *panel, const fl_scatter *scatter,
                                     fl_row_view_kind view) {
    const fl_sample *sample = &scatter->sample;
    fl_style style = {.colour = FL_PALE_GREY, .size = 4, .is_backdrop = true};
    fl_layer *layer = fl_add_layer(figure, panel, FL_MARK_POINTS, "other rows", style);
    uint32_t plane = view == FL_RESIDUAL_VIEW ? 2 : 1;
    for (size_t i = 0; i < sample->count && !panel->is_3d; i++)
        if (sample->rows[i].cell_planes & plane)
            fl_add_point(layer, place_row(scatter, &sample->rows[i], view));
    fl_figure_note(
        figure,
        fl_figure_format(
            figure,
            "Drawn: a random sample of %s of the %s rows, with the outliers and the extremes of all of them.",
            fl_grouped_digits(figure, FL_SAMPLE_ROWS), fl_grouped_digits(figure, sample->total)));
}

void fl_add_rows(fitline_figure *figure, fl_panel *panel, const fl_scatter *scatter, fl_row_view_kind view) {
    const fl_sample *sample = &scatter->sample;
    if (sample->total > FL_SAMPLE_ROWS)
        add_cell_representatives(figure, panel, scatter, view);
    fl_layer *layers[FL_MAX_COLOURS] = {0};
    for (size_t colour = 0; colour < scatter->colour_count; colour++)
        layers[colour] = fl_add_layer(figure, panel, FL_MARK_POINTS, fl_level_name(figure, scatter, colour),
                                      fl_level_style(scatter, colour));
    for (size_t i = 0; i < sample->count; i++) {
        const fl_row *row = &sample->rows[i];
        if (!row->cell_planes)
            fl_add_text(layers[colour_of(scatter, row->group)], place_row(scatter, row, view),
                        fl_figure_format(figure, "row %lld", (long long)row->number));
    }
}

bool fl_has_classes(const fl_scatter *scatter) {
    for (size_t i = 0; i < scatter->sample.count; i++) {
        double response = scatter->sample.rows[i].fields[FL_ROW_Y];
        if (response != 0 && response != 1)
            return false;
    }
    return scatter->arrangement == FL_OVER_PLANE && scatter->colour_count == 1;
}

fl_panel *fl_add_class_panel(fitline_figure *figure, const fl_scatter *scatter, const char *title) {
    static const uint32_t colours[] = {FL_BLUE, FL_ORANGE};
    fl_panel *panel = fl_add_panel(figure, title, scatter->axes[0].title, scatter->axes[1].title, NULL);
    panel->x.scale = scatter->axes[0].scale;
    panel->y.scale = scatter->axes[1].scale;
    const char *response = fl_term_text(&figure->arena, scatter->response, FL_NAME_COLUMNS);
    for (size_t outcome = 0; outcome < FL_COUNT(colours); outcome++) {
        fl_style style = fl_level_style(scatter, outcome);
        style.colour = colours[outcome];
        fl_layer *layer = fl_add_layer(figure, panel, FL_MARK_POINTS,
                                       fl_figure_format(figure, "%s = %zu", response, outcome), style);
        for (const fl_row *row = scatter->sample.rows; row < scatter->sample.rows + scatter->sample.count;
             row++)
            if (row->fields[FL_ROW_Y] == (double)outcome)
                fl_add_xy(layer, row->fields[FL_ROW_X], row->fields[FL_ROW_X2]);
    }
    if (scatter->sample.total > FL_SAMPLE_ROWS)
        fl_figure_note(figure, "A sample of the rows is drawn.");
    return panel;
}

void fl_frame_as_chosen(const fitline_figure *figure, fl_panel *panel) {
    fl_frame_points(panel);
    fl_axis *axes[] = {&panel->x, &panel->y, &panel->z};
    for (size_t i = 0; i < FL_COUNT(axes); i++)
        fl_apply_chosen_range(figure, i, axes[i]);
}

void fl_add_rows_panel(fitline_figure *figure, const fl_scatter *scatter) {
    bool has_classes = fl_has_classes(scatter);
    fl_panel *panel =
        has_classes ? fl_add_class_panel(figure, scatter, NULL) : fl_add_scatter_panel(figure, scatter, NULL);
    panel->azimuth = FL_USUAL_AZIMUTH;
    if (!has_classes)
        fl_add_rows(figure, panel, scatter, FL_OWN_VIEW);
    if (!has_classes && scatter->colour_count == 1 && panel->last)
        panel->last->name = scatter->sample.total > FL_SAMPLE_ROWS ? "sampled rows" : NULL;
    if (figure->panel_count == 1)
        fl_frame_as_chosen(figure, panel);
    else
        fl_frame_points(panel);
}
