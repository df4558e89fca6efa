/* Trajectories in any panel, and the panels that plot them against the step. */
#include "plot/panels/search_view.h"
#include "plot/scene/colours.h"
#include <string.h>

enum { MOST_MARKED_STEPS = 60, MOST_COORDINATES = 7, MOST_STILL_PROBED_STEPS = 40, FEW_TRIED_POINTS = 400 };

/* The first of several runs is up to so many times as thick as the last. */
static const double THICKEST = 2.6, THICKENING = 0.8;

#define LOGARITHMIC_RATIO 100 /* values that span more than this factor get a logarithmic axis */

const char *fl_variable_title(fl_search_view *search, size_t variable) {
    const char *name = search->objective->names[variable];
    if (!search->objective->finite_sum)
        return name;
    if (strcmp(name, "(Intercept)") == 0)
        return search->is_standardized ? "intercept at the mean" : "intercept";
    return fl_figure_format(search->figure, "%s%s coefficient", search->is_standardized ? "scaled " : "",
                            name);
}

size_t fl_steps_by(const fl_search_view *search, const fl_trajectory *trajectory, size_t frame) {
    if (frame == FL_STILL)
        return trajectory->count;
    size_t count = 1;
    while (count < trajectory->count && trajectory->steps[count].step <= search->frame_steps[frame])
        count++;
    return count;
}

/* Makes a layer that has a point for each step show the steps taken, or only the last of them. */
static void reveal(fl_search_view *search, const fl_trajectory *trajectory, fl_layer *layer, bool only_head) {
    size_t added = layer->count;
    for (size_t i = 0; i <= search->figure->frame_count && added == trajectory->count; i++) {
        size_t frame = fl_nth_frame(search->figure, i);
        layer->count = fl_steps_by(search, trajectory, frame);
        fl_show_in_frame(search->figure, layer, frame, only_head ? layer->count - 1 : 0);
    }
    layer->count = added;
}

static fl_point place_in_history(fl_search_view *search, const fitline_step *step) {
    (void)search;
    return (fl_point){.x = (double)step->step, .y = step->value};
}

/* Once a diverging trajectory has left for good, its ever wider swings would only scribble across the window.
 */
static size_t visible_steps(const fl_search_view *search, const fl_trajectory *trajectory) {
    size_t count = trajectory->count;
    while (trajectory->has_diverged && count > 2 &&
           !fl_is_in_window(search, trajectory->steps[count - 2].point))
        count--;
    return count;
}

static void add_steps(fl_search_view *search, const fl_trajectory *trajectory, fl_layer *layer,
                      fl_step_place *place) {
    size_t drawn = place == place_in_history ? trajectory->count : visible_steps(search, trajectory);
    for (size_t i = 0; i < trajectory->count; i++) {
        const fitline_step *step = &trajectory->steps[i];
        const char *value = fl_figure_format(search->figure, "%s %s", search->objective->value_name,
                                             fl_show_number(step->value, 7).text);
        const char *text = search->step_name
                               ? fl_figure_format(search->figure, "%s %lld, %s", search->step_name,
                                                  (long long)step->step, value)
                               : value;
        fl_add_text(layer, i < drawn ? place(search, step) : (fl_point){NAN, NAN, NAN}, text);
    }
}

double fl_thickness(const fl_search_view *search, const fl_trajectory *trajectory) {
    double last = (double)search->trajectory_count - 1;
    double above = last - (double)(trajectory - search->trajectories);
    return search->is_descent && last > 0 ? 1 + above * fmin(THICKENING, (THICKEST - 1) / last) : 1;
}

bool fl_only_probes(const fl_search_view *search) {
    for (size_t t = 0; t < search->trajectory_count; t++)
        if (search->trajectories[t].probe == 0)
            return false;
    return search->trajectory_count > 0;
}

void fl_add_tried_points(fl_search_view *search, fl_panel *panel, fl_step_place *place) {
    bool are_few = search->tried_count <= FEW_TRIED_POINTS;
    if (panel->is_3d && !are_few)
        return;
    fl_style style = {.colour = FL_SLATE, .size = are_few ? 5 : 2};
    fl_layer *layer = fl_add_layer(search->figure, panel, FL_MARK_POINTS, "points tried", style);
    for (const fitline_step *step = search->tried; step < search->tried + search->tried_count; step++)
        fl_add_text(layer, place(search, step),
                    fl_figure_format(search->figure, "%s %s", search->objective->value_name,
                                     fl_show_number(step->value, 7).text));
}

static void add_probes_round(fl_search_view *search, const fl_trajectory *trajectory, const double *centre,
                             fl_layer *layer, fl_step_place *place) {
    int reach_up = search->objective->size > 1;
    for (int across = -1; across <= 1; across++)
        for (int up = -reach_up; up <= reach_up; up++) {
            double point[] = {centre[0] + across * trajectory->probe,
                              reach_up ? centre[1] + up * trajectory->probe : 0};
            if ((across || up) && (trajectory->probes_diagonals || !across || !up))
                fl_add_point(layer, place(search, &(fitline_step){.point = point}));
        }
}

void fl_add_probes(fl_search_view *search, fl_panel *panel, fl_step_place *place) {
    fitline_figure *figure = search->figure;
    for (size_t t = 0; t < search->trajectory_count; t++) {
        const fl_trajectory *trajectory = &search->trajectories[t];
        if (trajectory->probe == 0)
            continue;
        fl_style style = {
            .colour = FL_GREEN, .symbol = FL_RING, .size = search->objective->size > 1 ? 6 : 12};
        fl_layer *layer = fl_add_layer(figure, panel, FL_MARK_POINTS, "probes", style);
        for (size_t i = 0; i <= figure->frame_count; i++) {
            size_t frame = fl_nth_frame(figure, i), from = layer->count;
            size_t end = fl_steps_by(search, trajectory, frame);
            size_t first = frame == FL_STILL ? 0 : end - 1;
            for (size_t k = first; k < fl_min(end, first + MOST_STILL_PROBED_STEPS); k++)
                add_probes_round(search, trajectory, trajectory->steps[k].point, layer, place);
            fl_show_in_frame(figure, layer, frame, from);
        }
    }
}

void fl_add_trajectories(fl_search_view *search, fl_panel *panel, fl_step_place *place) {
    for (size_t t = 0; t < search->trajectory_count; t++) {
        const fl_trajectory *trajectory = &search->trajectories[t];
        fl_style style = trajectory->style;
        double thickness = fl_thickness(search, trajectory);
        if (trajectory->count > 1) {
            style.width = 1.3 * thickness;
            style.size = (trajectory->count > MOST_MARKED_STEPS ? 3.5 : 6) * sqrt(thickness);
            fl_layer *path = fl_add_layer(search->figure, panel, FL_MARK_PATH, trajectory->name, style);
            add_steps(search, trajectory, path, place);
            reveal(search, trajectory, path, false);
        }
        style.size = 11 * sqrt(thickness);
        fl_layer *head = fl_add_layer(search->figure, panel, FL_MARK_POINTS, trajectory->name, style);
        add_steps(search, trajectory, head, place);
        reveal(search, trajectory, head, true);
    }
}

void fl_add_optimum(fl_search_view *search, fl_panel *panel, fl_step_place *place) {
    if (search->figure->options.without_best)
        return;
    fl_style ring = {.colour = FL_INK, .symbol = FL_RING, .size = 8};
    fl_layer *others = fl_add_layer(search->figure, panel, FL_MARK_POINTS,
                                    search->maximize ? "other maxima" : "other minima", ring);
    for (size_t i = 0; i < search->local_count; i++)
        fl_add_point(others, place(search, &(fitline_step){.point = search->local_optima[i].point}));
    if (!search->optimum || !fl_is_in_window(search, search->optimum))
        return;
    fitline_step step = {.point = search->optimum,
                         .value = fl_evaluate(&search->evaluator, search->optimum, NULL)};
    const char *name = search->objective->finite_sum ? "best fit" : search->maximize ? "maximum" : "minimum";
    if (search->is_optimum_local)
        name = fl_figure_format(search->figure, "local %s", name);
    fl_style style = {.colour = FL_INK, .symbol = FL_CROSS, .size = 14};
    fl_add_point(fl_add_layer(search->figure, panel, FL_MARK_POINTS, name, style), place(search, &step));
}

static bool has_validation(const fl_search_view *search) {
    return search->is_descent && search->objective->validate;
}

/* Dashed, beside the training cost of the same run, with a ring where it is lowest. */
static void add_validation(fl_search_view *search, fl_panel *panel, const fl_trajectory *trajectory) {
    bool is_alone = search->trajectory_count == 1;
    fl_style style = {
        .colour = is_alone ? FL_GREEN : trajectory->style.colour, .width = 2, .is_dashed = true};
    fl_layer *line = fl_add_layer(search->figure, panel, FL_MARK_LINE, "validation cost", style);
    const fitline_step *best = trajectory->steps;
    for (const fitline_step *step = trajectory->steps; step < trajectory->steps + trajectory->count; step++) {
        fl_add_xy(line, (double)step->step, step->validation);
        best = step->validation < best->validation ? step : best;
    }
    reveal(search, trajectory, line, false);
    style = (fl_style){.colour = style.colour, .symbol = FL_RING, .size = 11};
    fl_layer *lowest = fl_add_layer(search->figure, panel, FL_MARK_POINTS, "lowest validation cost", style);
    fl_add_xy(lowest, (double)best->step, best->validation);
}

/* A trajectory that diverges leaves by the top if there are others, which it would otherwise flatten. */
static fl_extent history_values(const fl_search_view *search) {
    fl_extent all = FL_NO_EXTENT;
    fl_extent steady = FL_NO_EXTENT;
    for (size_t t = 0; t < search->trajectory_count; t++)
        for (size_t i = 0; i < search->trajectories[t].count; i++) {
            fl_extend(&all, search->trajectories[t].steps[i].value);
            if (search->trajectories[t].has_diverged)
                continue;
            fl_extend(&steady, search->trajectories[t].steps[i].value);
            if (has_validation(search)) {
                fl_extend(&all, search->trajectories[t].steps[i].validation);
                fl_extend(&steady, search->trajectories[t].steps[i].validation);
            }
        }
    for (size_t i = 0; i < search->tried_count; i++) {
        fl_extend(&all, search->tried[i].value);
        fl_extend(&steady, search->tried[i].value);
    }
    if (steady.low >= steady.high)
        return all;
    double beyond = (steady.high - steady.low) *
                    (steady.low >= 0 && steady.high > LOGARITHMIC_RATIO * steady.low ? 30 : 0.5);
    return (fl_extent){fmax(all.low, steady.low - beyond), fmin(all.high, steady.high + beyond)};
}

static double least_positive_value(const fl_search_view *search) {
    double least = INFINITY;
    for (size_t t = 0; t < search->trajectory_count; t++)
        for (size_t i = 0; i < search->trajectories[t].count; i++)
            if (search->trajectories[t].steps[i].value > 0)
                least = fmin(least, search->trajectories[t].steps[i].value);
    return least;
}

void fl_add_history_panel(fl_search_view *search) {
    const char *value_name = search->objective->value_name;
    const char *title =
        fl_figure_format(search->figure, "%s against %s", search->objective->finite_sum ? "Cost" : "Value",
                         search->step_name ? search->step_name : "candidate");
    fl_panel *panel = fl_add_panel(search->figure, title, search->step_name ? search->step_name : "candidate",
                                   value_name, NULL);
    bool takes_ranges = search->objective->size > 2; /* else they are those of the variables */
    fitline_range chosen = search->figure->options.ranges[1];
    bool has_chosen_values = takes_ranges && chosen.low < chosen.high;
    fl_extent values = has_chosen_values ? (fl_extent){chosen.low, chosen.high} : history_values(search);
    panel->x.scale = FL_WHOLE;
    if (values.low == 0 && !has_chosen_values &&
        values.high > LOGARITHMIC_RATIO * LOGARITHMIC_RATIO * least_positive_value(search)) {
        values.low = least_positive_value(search);
        fl_figure_note(search->figure, "Values of exactly 0 lie below the log scale.");
    }
    if (values.low > 0 && values.high > LOGARITHMIC_RATIO * values.low) {
        panel->y.scale = FL_LOGARITHMIC;
        panel->y.title = fl_figure_format(search->figure, "%s (log scale)", value_name);
    }
    if (search->tried)
        fl_add_tried_points(search, panel, place_in_history);
    fl_add_trajectories(search, panel, place_in_history);
    for (size_t t = 0; t < search->trajectory_count && has_validation(search); t++)
        add_validation(search, panel, &search->trajectories[t]);
    fl_frame_points(panel);
    fl_frame_axis(&panel->y, values);
    if (takes_ranges) {
        fl_apply_chosen_range(search->figure, 0, &panel->x);
        fl_apply_chosen_range(search->figure, 1, &panel->y);
    }
}

void fl_add_coordinates_panel(fl_search_view *search) {
    const fitline_objective *objective = search->objective;
    fitline_figure *figure = search->figure;
    const fl_trajectory *trajectory = &search->trajectories[0];
    const char *noun = objective->finite_sum ? "Coefficients" : "Variables";
    fl_panel *panel =
        fl_add_panel(figure, fl_figure_format(figure, "%s against %s", noun, search->step_name),
                     search->step_name, objective->finite_sum ? "coefficient" : "coordinate", NULL);
    panel->x.scale = FL_WHOLE;
    size_t count = fl_min(objective->size, MOST_COORDINATES);
    for (size_t variable = 0; variable < count; variable++) {
        fl_style style = fl_trajectory_style(variable + 1); /* the trajectory itself has the first */
        const char *name = fl_term_text(&figure->arena, objective->names[variable], FL_NAME_COLUMNS);
        style.is_dashed = variable >= MOST_COORDINATES / 2;
        fl_layer *line = fl_add_layer(figure, panel, FL_MARK_LINE, name, style);
        for (size_t i = 0; i < trajectory->count; i++)
            fl_add_xy(line, (double)trajectory->steps[i].step, trajectory->steps[i].point[variable]);
        reveal(search, trajectory, line, false);
    }
    fl_frame_points(panel);
    fl_apply_chosen_range(figure, 0, &panel->x);
    if (count < objective->size)
        panel->title = fl_figure_format(figure, "%s: the first %zu of %zu", noun, count, objective->size);
}
