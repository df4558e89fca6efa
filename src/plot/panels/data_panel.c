/* The rows of a cost, with the line that each trajectory's coefficients give. */
#include <string.h>

#include "estimators/descent/regression.h"
#include "plot/panels/fitted_line.h"
#include "plot/panels/search.h"
#include "plot/scene/colours.h"

enum { EARLIER_LINES = 8 };

typedef struct {
    fl_search *search;
    fitline_model trial; /* the cost's model, with the first response's coefficients replaced */
    fl_model_rows rows;
    const fl_scatter *scatter;
    fl_fitted_line *lines; /* one for each group that has rows */
    uint32_t *groups;
    size_t line_count;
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
        line->places[end].fields[FL_ROW_X] =
            fl_category_place(l->scatter, group) + (end ? 0.42 : -0.42) * fl_category_room(l->scatter);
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
    for (uint32_t group = 0; group < FL_MAX_GROUPS; group++)
        if (fl_has_rows(l->scatter, group))
            FL_TRY(create_line(l, group, error));
    return FITLINE_OK;
}

/* The lines of colour i go to layers[i % layer_count]. */
static fitline_status add_lines(lines *l, fl_layer *const *layers, size_t layer_count,
                                const double *coefficients, fitline_error *error) {
    const fl_solution *solution = &l->trial.solution;
    memcpy(solution->responses[0].coefficients.hi, coefficients,
           solution->column_count * sizeof *coefficients);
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

/* Colour tells trajectories apart if there are several, and else levels. */
static fitline_status add_moving_lines(lines *l, fl_panel *panel, const fl_trajectory *trajectory,
                                       fitline_error *error) {
    fitline_figure *figure = l->search->figure;
    size_t count = l->search->trajectory_count == 1 ? l->scatter->colour_count : 1;
    fl_layer *layers[FL_MAX_COLOURS] = {0};
    for (size_t c = 0; c < count; c++) {
        const char *name = count > 1 ? fl_level_name(figure, l->scatter, c) : trajectory->name;
        layers[c] = fl_add_layer(figure, panel, FL_MARK_LINE, name,
                                 count > 1 ? fl_series_style(c) : trajectory->style);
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

static fitline_status draw(lines *l, fitline_data *data, fitline_error *error) {
    fl_search *search = l->search;
    FL_TRY(fl_model_rows_read(&l->rows, data, search->figure, 1, false, error));
    l->scatter = &l->rows.scatters[0];
    FL_TRY(lay_out(l, error));
    fl_panel *panel = fl_add_scatter_panel(search->figure, l->scatter, "Data");
    fl_add_rows(search->figure, panel, l->scatter, FL_OWN_VIEW);
    fl_frame_points(panel);
    fl_axis rows_alone = panel->y;
    if (search->trajectory_count == 1 && l->line_count == 1)
        FL_TRY(add_earlier_lines(l, panel, &search->trajectories[0], error));
    for (size_t t = 0; t < search->trajectory_count; t++)
        FL_TRY(add_moving_lines(l, panel, &search->trajectories[t], error));
    frame_rows_and_lines(panel, rows_alone);
    if (l->trial.solution.response_count > 1)
        fl_figure_note(search->figure, "The data of the first response is shown.");
    return FITLINE_OK;
}

fitline_status fl_add_data_panel(fl_search *search, bool *is_added, fitline_error *error) {
    const fl_regression *regression = fl_regression_of(search->objective);
    lines l = {.search = search, .trial = *regression->model};
    fitline_status status =
        fl_model_rows_open(&l.rows, &l.trial, regression->data, &search->figure->options.run, error);
    fl_arrangement arrangement = l.rows.view.scatter.arrangement;
    *is_added = arrangement == FL_ALONG_NUMBER || arrangement == FL_ALONG_CATEGORY;
    if (status == FITLINE_OK && *is_added)
        status = draw(&l, regression->data, error);
    fl_arena_free(&l.rows.arena);
    return status;
}
