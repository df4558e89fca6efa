/* The rows of a cost, with the line that each trajectory's coefficients give. */
#include <string.h>

#include "estimators/descent/regression.h"
#include "plot/panels/fitted_line.h"
#include "plot/panels/search_view.h"
#include "plot/scene/colours.h"
#include "plot/scene/contour.h"

enum { EARLIER_LINES = 8, MOST_TRIED_LINES = 150, BOUNDARY_SIDE = 41 };

typedef struct {
    fl_search_view *search;
    fitline_model trial; /* the cost's model, with the first response's coefficients replaced */
    fl_model_rows rows;
    const fl_scatter *scatter;
    fl_fitted_line *lines; /* one for each group that has rows */
    uint32_t *groups;
    size_t line_count;
    fl_row *grid; /* over the plane of two predictors, on which a decision boundary is found; or NULL */
} lines;

/* Along a category, a line is a dash across its group's rows. */
static fitline_status create_dash(lines *l, uint32_t group, fl_fitted_line *line, fitline_error *error) {
    fl_arena *arena = &l->rows.arena;
    *line = (fl_fitted_line){.rows = &l->rows,
                             .places = FL_NEW(arena, fl_row, 2),
                             .values = FL_NEW(arena, fl_prediction, 2),
                             .count = 2};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t end = 0; end < 2; end++) {
        line->places[end].group = group;
        line->places[end].fields[FL_ROW_X] = fl_category_edge(l->scatter, group, end ? 1 : -1);
    }
    return FITLINE_OK;
}

static fitline_status create_line(lines *l, uint32_t group, fitline_error *error) {
    l->groups[l->line_count] = group;
    fl_fitted_line *line = &l->lines[l->line_count++];
    if (l->scatter->arrangement == FL_ALONG_CATEGORY)
        return create_dash(l, group, line, error);
    return fl_fitted_line_create(&l->rows.arena, l->search->figure, &l->rows, 0, group, false, line, error);
}

static fitline_status lay_out(lines *l, fitline_error *error) {
    fl_arena *arena = &l->rows.arena;
    l->lines = FL_NEW(arena, fl_fitted_line, FL_MAX_GROUPS);
    l->groups = FL_NEW(arena, uint32_t, FL_MAX_GROUPS);
    fl_solution *solution = &l->trial.solution;
    fl_response_fit *responses = FL_NEW(arena, fl_response_fit, solution->response_count);
    fl_dd_array coefficients = fl_dd_array_create(arena, solution->column_count + 1);
    FL_TRY(fl_arena_status(arena, error));
    memcpy(responses, solution->responses, solution->response_count * sizeof *responses);
    responses[0].coefficients = coefficients;
    solution->responses = responses;
    for (uint32_t group = 0; group < FL_MAX_GROUPS && fl_is_flat(l->scatter); group++)
        if (fl_has_rows(l->scatter, group))
            FL_TRY(create_line(l, group, error));
    return FITLINE_OK;
}

static void lay_out_grid(lines *l, const fl_panel *panel) {
    l->grid = FL_NEW(&l->rows.arena, fl_row, (size_t)BOUNDARY_SIDE * BOUNDARY_SIDE);
    for (size_t row = 0; l->grid && row < BOUNDARY_SIDE; row++)
        for (size_t column = 0; column < BOUNDARY_SIDE; column++) {
            double *fields = l->grid[row * BOUNDARY_SIDE + column].fields;
            fields[FL_ROW_X] = fl_axis_value(&panel->x, (double)column / (BOUNDARY_SIDE - 1));
            fields[FL_ROW_X2] = fl_axis_value(&panel->y, (double)row / (BOUNDARY_SIDE - 1));
        }
}

/* Where the two classes are equally likely. The contour is that of the log odds, which do not saturate. */
static fitline_status add_boundary(lines *l, fl_layer *layer, fitline_error *error) {
    enum { COUNT = BOUNDARY_SIDE * BOUNDARY_SIDE };
    fl_prediction values[COUNT];
    fl_point heights[COUNT];
    FL_TRY(fl_predict_at(&l->rows, 0, l->grid, COUNT, FITLINE_NO_INTERVAL, values, error));
    for (size_t i = 0; i < COUNT; i++)
        heights[i] = (fl_point){l->grid[i].fields[FL_ROW_X], l->grid[i].fields[FL_ROW_X2], values[i].fit};
    fl_add_contour(layer, heights, BOUNDARY_SIDE, 0, 0);
    fl_add_break(layer);
    return FITLINE_OK;
}

/* The lines of colour i go to layers[i % layer_count]. */
static fitline_status add_lines(lines *l, fl_layer *const *layers, size_t layer_count,
                                const double *coefficients, fitline_error *error) {
    const fl_solution *solution = &l->trial.solution;
    memcpy(solution->responses[0].coefficients.hi, coefficients,
           solution->column_count * sizeof *coefficients);
    if (l->grid)
        return add_boundary(l, layers[0], error);
    for (size_t i = 0; i < l->line_count; i++) {
        fl_layer *layer = layers[layer_count > 1 ? l->groups[i] % layer_count : 0];
        FL_TRY(fl_fitted_line_draw(&l->lines[i], FITLINE_NO_INTERVAL, layer, error));
        fl_add_break(layer);
    }
    return FITLINE_OK;
}

/* A still picture shows the motion by a few earlier lines, which are faint. */
static fitline_status add_earlier_lines(lines *l, fl_panel *panel, const fl_trajectory *trajectory,
                                        fitline_error *error) {
    fitline_figure *figure = l->search->figure;
    fl_style style = {
        .colour = trajectory->style.colour, .transparency = 0.65, .width = 1, .is_backdrop = true};
    fl_layer *layer = fl_add_layer(figure, panel, FL_MARK_LINE, "earlier lines", style);
    size_t count = fl_min(trajectory->count, EARLIER_LINES + 1);
    for (size_t i = 0; i + 1 < count; i++)
        FL_TRY(
            add_lines(l, &layer, 1, trajectory->steps[fl_thinned(i, count, trajectory->count)].point, error));
    fl_show_in_frame(figure, layer, FL_STILL, 0);
    return FITLINE_OK;
}

static fitline_status add_tried_lines(lines *l, fl_panel *panel, fitline_error *error) {
    const fl_search_view *search = l->search;
    fl_style style = {.colour = FL_SILVER, .transparency = 0.4, .width = 0.8, .is_backdrop = true};
    fl_layer *layer = fl_add_layer(search->figure, panel, FL_MARK_LINE, "lines tried", style);
    for (size_t i = 0; i < search->tried_count && search->tried_count <= MOST_TRIED_LINES; i++)
        FL_TRY(add_lines(l, &layer, 1, search->tried[i].point, error));
    return FITLINE_OK;
}

/* Colour tells trajectories apart if there are several, and else levels. */
static fitline_status add_moving_lines(lines *l, fl_panel *panel, const fl_trajectory *trajectory,
                                       fitline_error *error) {
    fitline_figure *figure = l->search->figure;
    size_t count = l->search->trajectory_count == 1 ? l->scatter->colour_count : 1;
    fl_layer *layers[FL_MAX_COLOURS] = {0};
    fl_style style = trajectory->style;
    style.width *= fl_thickness(l->search, trajectory);
    for (size_t c = 0; c < count; c++) {
        const char *name = count > 1 ? fl_level_name(figure, l->scatter, c) : trajectory->name;
        layers[c] = fl_add_layer(figure, panel, FL_MARK_LINE, name, count > 1 ? fl_series_style(c) : style);
    }
    for (size_t i = 0; i <= figure->frame_count; i++) {
        size_t frame = fl_nth_frame(figure, i);
        size_t starts[FL_MAX_COLOURS];
        for (size_t c = 0; c < count; c++)
            starts[c] = layers[c]->count;
        FL_TRY(add_lines(l, layers, count,
                         trajectory->steps[fl_steps_by(l->search, trajectory, frame) - 1].point, error));
        for (size_t c = 0; c < count; c++)
            fl_show_in_frame(figure, layers[c], frame, starts[c]);
    }
    return FITLINE_OK;
}

/* Lines that are far from the rows may widen the range only so much, or the rows would be a streak. */
static void frame_rows_and_lines(fl_panel *panel, fl_axis rows_alone) {
    fl_frame_points(panel);
    fl_extent most = fl_padded((fl_extent){rows_alone.low, rows_alone.high}, 0.8);
    fl_set_range(&panel->y, (fl_extent){fmax(panel->y.low, most.low), fmin(panel->y.high, most.high)});
}

static const fl_style validation_style = {.colour = FL_GREEN, .symbol = FL_RING, .size = 7};

/* Moves the rows that were held out to a layer of their own, if every row is drawn and has one colour. */
static void mark_held_out_rows(lines *l, fl_panel *panel, const bool *is_held_out) {
    fl_layer *training = panel->last;
    if (!training || (int64_t)training->count != l->trial.solution.rows)
        return;
    fl_layer *held =
        fl_add_layer(l->search->figure, panel, FL_MARK_POINTS, "validation rows", validation_style);
    size_t kept = 0;
    for (size_t i = 0; i < training->count; i++) {
        if (is_held_out[i]) {
            fl_add_text(held, training->points[i], training->texts[i]);
            continue;
        }
        training->points[kept] = training->points[i];
        training->texts[kept++] = training->texts[i];
    }
    training->count = kept;
}

static fitline_status add_validation_rows(lines *l, fl_panel *panel, fitline_data *data,
                                          fitline_error *error) {
    fitline_figure *figure = l->search->figure;
    fl_model_rows rows = {0};
    fitline_status status = fl_model_rows_load(&rows, &l->trial, data, figure, 1, false, error);
    fl_layer *layer = fl_add_layer(figure, panel, FL_MARK_POINTS, "validation rows", validation_style);
    const fl_sample *sample = &rows.scatters[0].sample;
    for (size_t i = 0; i < sample->count && rows.scatters[0].arrangement == FL_ALONG_NUMBER; i++)
        fl_add_xy(layer, sample->rows[i].fields[FL_ROW_X], sample->rows[i].fields[FL_ROW_Y]);
    fl_arena_free(&rows.arena);
    return status;
}

static fitline_status add_rows(lines *l, const fl_regression *regression, fl_panel **out,
                               fitline_error *error) {
    fitline_figure *figure = l->search->figure;
    if (!fl_is_flat(l->scatter)) {
        *out = fl_add_class_panel(figure, l->scatter, "Data and decision boundary");
        fl_frame_points(*out);
        lay_out_grid(l, *out);
        return fl_arena_status(&l->rows.arena, error);
    }
    fl_panel *panel = *out = fl_add_scatter_panel(figure, l->scatter, "Data");
    fl_add_rows(figure, panel, l->scatter, FL_OWN_VIEW);
    if (regression->validation.is_held_out)
        mark_held_out_rows(l, panel, regression->validation.is_held_out);
    else if (regression->validation.data)
        FL_TRY(add_validation_rows(l, panel, regression->validation.data, error));
    fl_frame_points(panel);
    return FITLINE_OK;
}

/* The lines of a run that diverges do not widen the range that the other runs are seen in. */
static bool is_left_unframed(const fl_search_view *search, size_t trajectory) {
    return search->trajectory_count > 1 && search->trajectories[trajectory].has_diverged;
}

static fitline_status draw(lines *l, const fl_regression *regression, fitline_error *error) {
    fl_search_view *search = l->search;
    fl_panel *panel;
    FL_TRY(add_rows(l, regression, &panel, error));
    FL_TRY(lay_out(l, error));
    fl_axis rows_alone = panel->y;
    if (search->tried && l->line_count <= 1)
        FL_TRY(add_tried_lines(l, panel, error));
    if (search->trajectory_count == 1 && l->line_count <= 1)
        FL_TRY(add_earlier_lines(l, panel, &search->trajectories[0], error));
    for (size_t t = 0; t < search->trajectory_count; t++)
        if (!is_left_unframed(search, t))
            FL_TRY(add_moving_lines(l, panel, &search->trajectories[t], error));
    if (!l->grid)
        frame_rows_and_lines(panel, rows_alone);
    for (size_t t = 0; t < search->trajectory_count; t++)
        if (is_left_unframed(search, t))
            FL_TRY(add_moving_lines(l, panel, &search->trajectories[t], error));
    if (l->trial.solution.response_count > 1)
        fl_figure_note(search->figure, "The data of the first response is shown.");
    return FITLINE_OK;
}

static fitline_status read_and_draw(lines *l, const fl_regression *regression, bool *is_added,
                                    fitline_error *error) {
    const fitline_figure *figure = l->search->figure;
    FL_TRY(fl_model_rows_open(&l->rows, &l->trial, regression->data, &figure->options.run, error));
    if (l->rows.view.scatter.arrangement == FL_ALONG_FITTED)
        return FITLINE_OK;
    FL_TRY(fl_model_rows_read(&l->rows, regression->data, figure, 1, false, error));
    l->scatter = &l->rows.scatters[0];
    *is_added =
        fl_is_flat(l->scatter) || (regression->cost == FITLINE_LOG_LOSS && fl_has_classes(l->scatter));
    l->rows.scale = fl_is_flat(l->scatter) ? FITLINE_RESPONSE_SCALE : FITLINE_LINK_SCALE;
    return *is_added ? draw(l, regression, error) : FITLINE_OK;
}

fitline_status fl_add_data_panel(fl_search_view *search, bool *is_added, fitline_error *error) {
    const fl_regression *regression = fl_regression_of(search->objective);
    lines l = {.search = search, .trial = *regression->model};
    *is_added = false;
    fitline_status status = read_and_draw(&l, regression, is_added, error);
    fl_arena_free(&l.rows.arena);
    return status;
}
