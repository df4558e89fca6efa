#include "plot/panels/coefficient_panel.h"

#include "output/comparison.h"
#include "plot/panels/estimate_marks.h"
#include "plot/panels/guides.h"
#include "plot/scene/axis.h"
#include "plot/scene/colours.h"

/* The models of one row share at most this much of its height, and each takes at most the second. */
static const double ROW_SHARE = 0.7, SERIES_SHARE = 0.2;

typedef struct {
    const fl_compared_row *items[FL_MAX_TICKS];
    size_t count;
} shown_rows;

static shown_rows choose_rows(fitline_figure *figure, const fl_comparison *c) {
    shown_rows shown = {0};
    size_t wanted = 0;
    for (const fl_compared_row *row = c->rows; row < c->rows + c->row_count; row++)
        if ((!row->is_intercept || c->options.keep.count > 0 || c->row_count == 1) && wanted++ < FL_MAX_TICKS)
            shown.items[shown.count++] = row;
    if (wanted > shown.count)
        fl_figure_note(
            figure, fl_figure_format(figure, "The first %zu of %zu terms are shown.", shown.count, wanted));
    return shown;
}

/* Names the level if all the models have the same. */
static const char *axis_title(fitline_figure *figure, const fl_comparison *c) {
    const char *quantity = c->options.effects ? "average marginal effect" : "estimate";
    double level = 0;
    for (const fl_compared_column *column = c->columns; column < c->columns + c->column_count; column++)
        if (fl_estimator_has(column->model->estimator, FL_STANDARD_ERRORS))
            level = level == 0 || level == column->model->level ? column->model->level : NAN;
    if (level == 0)
        return quantity;
    if (isnan(level))
        return fl_figure_format(figure, "%s, with each model's confidence interval", quantity);
    return fl_figure_format(figure, "%s, with its %s%% confidence interval", quantity,
                            fl_show_number(100 * level, 6).text);
}

/* The first row, and the first model within each, are at the top. */
static void add_series(fitline_figure *figure, fl_panel *panel, const fl_comparison *c,
                       const shown_rows *rows, size_t column) {
    double spacing = fmin(SERIES_SHARE, ROW_SHARE / (double)c->column_count);
    double shift = spacing * ((double)(c->column_count - 1) / 2 - (double)column);
    const char *name =
        c->column_count > 1 ? fl_figure_text(&figure->arena, c->columns[column].name, FL_NAME_COLUMNS) : NULL;
    fl_estimate_marks marks = fl_add_estimate_marks(figure, panel, name, fl_series_style(column), true);
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i]->cells[column])
            fl_mark_estimate(&marks, (double)(rows->count - 1 - i) + shift, rows->items[i]->cells[column]);
}

static fitline_status draw(fitline_figure *figure, const fl_comparison *c, fitline_error *error) {
    if (c->column_count > FL_SERIES_COUNT)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "a coefficient plot tells at most %d models, groups and responses apart, and there are %zu",
            FL_SERIES_COUNT, c->column_count);
    shown_rows rows = choose_rows(figure, c);
    const char **labels = FL_NEW(&figure->arena, const char *, rows.count);
    FL_TRY(fl_arena_status(&figure->arena, error));
    for (size_t i = 0; i < rows.count; i++)
        labels[rows.count - 1 - i] = fl_figure_text(&figure->arena, rows.items[i]->label, FL_NAME_COLUMNS);
    fl_panel *panel = fl_add_panel(figure, NULL, axis_title(figure, c), "", NULL);
    panel->y =
        (fl_axis){.title = "", .scale = FL_CATEGORIES, .categories = labels, .category_count = rows.count};
    fl_frame_axis(&panel->y, FL_NO_EXTENT);
    fl_add_reference_line(figure, panel, NULL, (fl_point){.y = panel->y.low}, (fl_point){.y = panel->y.high});
    for (size_t column = 0; column < c->column_count; column++)
        add_series(figure, panel, c, &rows, column);
    fl_frame_points(panel);
    fl_apply_chosen_range(figure, 0, &panel->x);
    return FITLINE_OK;
}

fitline_status fl_add_coefficient_panel(fitline_figure *figure, const fitline_model *const *models,
                                        size_t count, const fitline_table_options *terms,
                                        fitline_error *error) {
    fl_arena arena = {0};
    fl_comparison comparison;
    fitline_status status = fl_compare_models(&arena, models, count, terms, &comparison, error);
    if (status == FITLINE_OK)
        status = draw(figure, &comparison, error);
    fl_arena_free(&arena);
    return status;
}
