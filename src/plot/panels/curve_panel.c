/* An objective of one variable: its curve, the trajectories along it, and the slope and the shift of each
 * step. */
#include <stdlib.h>

#include "base/digits.h"
#include "plot/panels/search_view.h"
#include "plot/scene/colours.h"
#include "plot/scene/labels.h"

enum { CURVE_POINTS = 601, MOST_STILL_ARROWS = 8, MOST_LISTED_STEPS = 6, MOST_SHRINKINGS = 10 };

#define LONGEST_TANGENT 0.2 /* that of the steepest step, as a share of the width of the panel */
#define SHRINKING 0.9
#define PANEL_SHAPE 0.6  /* about its height over its width */
#define LEAST_APART 0.06 /* a still picture has no arrows for a step that is nearer than this to another */

static fl_point place_on_curve(fl_search_view *search, const fitline_step *step) {
    return (fl_point){.x = step->point[0], .y = fl_evaluate(&search->evaluator, step->point, NULL)};
}

/* A long jump from `at` to the next point, against the direction on both sides of it, is over a pole. */
static bool is_jump(const fl_axis *axis, const fl_point *at) {
    double jump = at[1].y - at[0].y;
    bool is_reversal = (jump > 0) != (at[0].y > at[-1].y) && (jump > 0) != (at[2].y > at[1].y);
    return is_reversal && fabs(jump) > (axis->high - axis->low) / 4;
}

static void add_curve(fl_search_view *search, fl_panel *panel) {
    fl_point points[CURVE_POINTS];
    double heights[CURVE_POINTS];
    size_t finite = 0;
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        double x = fl_along(search->window[0], (double)i / (CURVE_POINTS - 1));
        points[i] = place_on_curve(search, &(fitline_step){.point = &x});
        if (isfinite(points[i].y))
            heights[finite++] = points[i].y;
    }
    qsort(heights, finite, sizeof *heights, fl_compare_doubles);
    if (search->optimum && finite > 0) {
        double value = fl_evaluate(&search->evaluator, search->optimum, NULL);
        double shortfall = search->maximize ? heights[finite - 1] - value : value - heights[0];
        search->is_optimum_local = shortfall > FL_SHORTEST_ARROW * (heights[finite - 1] - heights[0]);
    }
    fl_set_range(&panel->x, search->window[0]);
    fl_set_range(&panel->y, fl_chosen_range(search->figure, 1,
                                            fl_padded(fl_height_range(search, heights, finite), 0.12)));
    fl_layer *curve =
        fl_add_layer(search->figure, panel, FL_MARK_LINE, NULL, (fl_style){.colour = FL_SLATE, .width = 2});
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        if (i > 1 && i + 1 < CURVE_POINTS && is_jump(&panel->y, &points[i - 1]))
            fl_add_break(curve);
        fl_add_point(curve, points[i]);
    }
}

typedef struct {
    fl_search_view *search;
    fl_panel *panel;
    bool is_only_panel;
    double slope_unit; /* the slope whose arrow has the greatest length */
    fl_layer *slopes, *shifts, *slope_labels, *shift_labels;
} annotation;

/* The end of an arrow along the tangent. It points uphill as the gradient does, and its length on the page
 * is in proportion to the slope. */
static fl_point tangent_end(const annotation *notes, fl_point from, double slope) {
    const fl_panel *panel = notes->panel;
    double width = panel->x.high - panel->x.low;
    double steepness = slope * width / (panel->y.high - panel->y.low);
    double length = slope == 0 ? 0 : LONGEST_TANGENT * slope / notes->slope_unit;
    double across = length / hypot(1, steepness * PANEL_SHAPE) * width;
    return (fl_point){.x = from.x + across, .y = from.y + slope * across};
}

/* An arrow that the frame cut short would understate its slope, so all shrink until the steepest fits. */
static void choose_slope_unit(annotation *notes) {
    const fl_trajectory *trajectory = &notes->search->trajectories[0];
    const fitline_step *steepest = NULL;
    for (const fitline_step *step = trajectory->steps; step < trajectory->steps + trajectory->count; step++)
        if (step->gradient && isfinite(step->gradient[0]) && fl_is_in_window(notes->search, step->point) &&
            fabs(step->gradient[0]) >= notes->slope_unit) {
            steepest = step;
            notes->slope_unit = fabs(step->gradient[0]);
        }
    for (int tries = 0; steepest && tries < MOST_SHRINKINGS; tries++) {
        fl_point end = tangent_end(notes, place_on_curve(notes->search, steepest), steepest->gradient[0]);
        if (fl_share_is_inside(fl_panel_share(notes->panel, end)))
            return;
        notes->slope_unit /= SHRINKING;
    }
}

/* A thinned trajectory does not say where a step went if the next one kept is not the next one taken. */
static double shift_of(const fl_trajectory *trajectory, size_t index) {
    const fitline_step *step = &trajectory->steps[index];
    bool is_known = index + 1 < trajectory->count && step[1].step == step->step + 1;
    return is_known ? step[1].point[0] - step->point[0] : NAN;
}

static void add_arrows(annotation *notes, const fl_trajectory *trajectory, size_t index) {
    const fitline_step *step = &trajectory->steps[index];
    fl_point from = place_on_curve(notes->search, step);
    fl_add_point(notes->slopes, from);
    fl_add_point(notes->slopes, tangent_end(notes, from, step->gradient[0]));
    if (isnan(shift_of(trajectory, index)))
        return;
    fl_add_point(notes->shifts, from);
    fl_add_xy(notes->shifts, from.x + shift_of(trajectory, index), from.y);
}

static void add_values(annotation *notes, fl_label_space *space, const fl_trajectory *trajectory,
                       size_t index, int reach) {
    fitline_figure *figure = notes->search->figure;
    const fitline_step *step = &trajectory->steps[index];
    fl_point from = place_on_curve(notes->search, step);
    double shift = shift_of(trajectory, index);
    fl_extent window = notes->search->window[0];
    fl_point halfway = {.x = from.x / 2 + fmin(fmax(from.x + shift, window.low), window.high) / 2,
                        .y = from.y};
    if (!isnan(shift))
        fl_label_near(space, notes->shift_labels, halfway,
                      fl_figure_format(figure, "shift %s", fl_show_number(shift, 3).text), reach);
    fl_point end = tangent_end(notes, from, step->gradient[0]);
    fl_point on_tangent = {.x = from.x / 2 + end.x / 2, .y = from.y / 2 + end.y / 2};
    fl_label_near(space, notes->slope_labels, on_tangent,
                  fl_figure_format(figure, "slope %s", fl_show_number(step->gradient[0], 3).text), reach);
}

/* The steps that get arrows: the current one, or in a still picture the first that are far enough apart. */
static size_t choose_steps(annotation *notes, size_t frame, size_t chosen[static MOST_STILL_ARROWS]) {
    const fl_trajectory *trajectory = &notes->search->trajectories[0];
    size_t count = 0;
    size_t end = fl_steps_by(notes->search, trajectory, frame);
    for (size_t i = frame == FL_STILL ? 0 : end - 1; i < end && count < MOST_STILL_ARROWS; i++) {
        const fitline_step *step = &trajectory->steps[i];
        bool has_room =
            step->gradient && isfinite(step->gradient[0]) && fl_is_in_window(notes->search, step->point);
        for (size_t k = 0; k < count; k++)
            has_room &=
                fabs(fl_axis_share(&notes->panel->x, step->point[0]) -
                     fl_axis_share(&notes->panel->x, trajectory->steps[chosen[k]].point[0])) > LEAST_APART;
        if (has_room)
            chosen[count++] = i;
    }
    return count;
}

static void annotate_frame(annotation *notes, size_t frame) {
    const fl_trajectory *trajectory = &notes->search->trajectories[0];
    fl_layer *layers[] = {notes->slopes, notes->shifts, notes->slope_labels, notes->shift_labels};
    size_t starts[FL_COUNT(layers)];
    for (size_t i = 0; i < FL_COUNT(layers); i++)
        starts[i] = layers[i]->count;
    size_t chosen[MOST_STILL_ARROWS];
    size_t count = choose_steps(notes, frame, chosen);
    for (size_t i = 0; i < count; i++)
        add_arrows(notes, trajectory, chosen[i]);
    for (size_t i = 0; i < FL_COUNT(layers); i++)
        fl_show_in_frame(notes->search->figure, layers[i], frame, starts[i]);
    fl_label_space space = fl_label_space_of(notes->panel, notes->is_only_panel);
    for (const fl_layer *layer = notes->panel->first; layer; layer = layer->next)
        if (layer->mark != FL_MARK_LABELS)
            fl_keep_clear(&space, layer, frame);
    for (size_t i = 0; i < count; i++)
        add_values(notes, &space, trajectory, chosen[i], i == 0 ? 8 : 4);
    for (size_t i = 0; i < FL_COUNT(layers); i++)
        fl_show_in_frame(notes->search->figure, layers[i], frame, starts[i]);
}

/* Steps crowd together near a minimum, where a still picture has no room for their values. */
static void list_first_steps(fl_search_view *search) {
    const fl_trajectory *trajectory = &search->trajectories[0];
    const char *slopes = "";
    const char *shifts = "";
    for (size_t i = 0;
         i < MOST_LISTED_STEPS && trajectory->steps[i].gradient && isfinite(shift_of(trajectory, i)); i++) {
        const char *comma = i ? ", " : "";
        slopes = fl_figure_format(search->figure, "%s%s%s", slopes, comma,
                                  fl_show_number(trajectory->steps[i].gradient[0], 3).text);
        shifts = fl_figure_format(search->figure, "%s%s%s", shifts, comma,
                                  fl_show_number(shift_of(trajectory, i), 3).text);
    }
    if (*slopes)
        fl_figure_note(search->figure, fl_figure_format(search->figure, "First slopes: %s. First shifts: %s.",
                                                        slopes, shifts));
}

static void annotate(fl_search_view *search, fl_panel *panel, bool is_only_panel) {
    fitline_figure *figure = search->figure;
    fl_style slope = {.colour = FL_BLUE, .width = 2, .size = 12};
    fl_style shift = {.colour = FL_GREEN, .width = 2, .size = 12};
    annotation notes = {.search = search, .panel = panel, .is_only_panel = is_only_panel};
    choose_slope_unit(&notes);
    notes.slopes = fl_add_layer(figure, panel, FL_MARK_ARROWS, "slope (points uphill)", slope);
    notes.shifts = fl_add_layer(figure, panel, FL_MARK_ARROWS, "shift to the next step", shift);
    notes.slope_labels = fl_add_layer(figure, panel, FL_MARK_LABELS, NULL, slope);
    notes.shift_labels = fl_add_layer(figure, panel, FL_MARK_LABELS, NULL, shift);
    for (size_t i = 0; i <= figure->frame_count; i++)
        annotate_frame(&notes, fl_nth_frame(figure, i));
    list_first_steps(search);
}

void fl_add_curve_panel(fl_search_view *search, bool is_only_panel) {
    const fitline_objective *objective = search->objective;
    const char *title = is_only_panel ? NULL : objective->finite_sum ? "Cost curve" : "Curve";
    fl_panel *panel =
        fl_add_panel(search->figure, title, fl_variable_title(search, 0), objective->value_name, NULL);
    add_curve(search, panel);
    fl_add_tried_points(search, panel, place_on_curve);
    fl_add_probes(search, panel, place_on_curve);
    fl_add_trajectories(search, panel, place_on_curve);
    fl_add_optimum(search, panel, place_on_curve);
    if (search->trajectory_count == 1 && !fl_only_probes(search))
        annotate(search, panel, is_only_panel);
}
