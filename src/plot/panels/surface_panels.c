/* An objective of two variables: its surface over projected contours, and its map with the gradient field. */
#include <stdlib.h>

#include "base/digits.h"
#include "plot/panels/search_view.h"
#include "plot/scene/colours.h"
#include "plot/scene/contour.h"
#include "plot/scene/labels.h"

enum { SIDE = 161, SURFACE_STRIDE = 4, LEVELS = 10, FIELD_SIDE = 13 };

#define FLOOR_DROP 0.3 /* the floor is so far under the surface, as a share of its height */

/* A map has equal scales if its width over its height is then between these. */
static const double NARROWEST_MAP = 0.5, WIDEST_MAP = 2.5;

typedef struct {
    fl_search_view *search;
    fl_point *grid;
    double *sorted; /* the finite heights */
    size_t finite_count;
    double levels[LEVELS];
    size_t level_count;
} surface_grid;

static fl_point place_on_surface(fl_search_view *search, const fitline_step *step) {
    return (fl_point){step->point[0], step->point[1], fl_evaluate(&search->evaluator, step->point, NULL)};
}

static fl_point place_in_window(fl_search_view *search, double across, double up) {
    double point[] = {fl_along(search->window[0], across), fl_along(search->window[1], up)};
    return place_on_surface(search, &(fitline_step){.point = point});
}

static void evaluate_grid(surface_grid *heights) {
    for (size_t row = 0; row < SIDE; row++)
        for (size_t column = 0; column < SIDE; column++) {
            fl_point point =
                place_in_window(heights->search, (double)column / (SIDE - 1), (double)row / (SIDE - 1));
            heights->grid[row * SIDE + column] = point;
            if (isfinite(point.z))
                heights->sorted[heights->finite_count++] = point.z;
        }
    qsort(heights->sorted, heights->finite_count, sizeof *heights->sorted, fl_compare_doubles);
}

/* The number with the fewest digits that is within `slack` of the value. */
static double rounded_within(double value, double slack) {
    if (fabs(value) <= slack)
        return 0;
    for (int digits = 1; digits < 15; digits++) {
        double unit = pow(10, floor(log10(fabs(value))) + 1 - digits);
        if (fabs(round(value / unit) * unit - value) <= slack)
            return round(value / unit) * unit;
    }
    return value;
}

/* The height of the ring that is so many steps out from the optimum. On a bowl, rings that enclose areas in
 * the ratio of squares are evenly spaced, however fast the heights grow. */
static double ring_height(const surface_grid *heights, size_t ring) {
    double radius = ((double)ring + 1) / (LEVELS + 2);
    double area = heights->search->maximize ? 1 - radius * radius : radius * radius;
    return heights->sorted[(size_t)(area * (double)(heights->finite_count - 1))];
}

static void choose_levels(surface_grid *heights) {
    for (size_t ring = 1; ring <= LEVELS && heights->finite_count > 0; ring++) {
        double height = ring_height(heights, ring);
        double gap = fmin(fabs(height - ring_height(heights, ring - 1)),
                          fabs(ring_height(heights, ring + 1) - height));
        if (gap > 0)
            heights->levels[heights->level_count++] = rounded_within(height, gap / 4);
    }
}

/* Colours follow rank, as the contours do, so that they still vary near the optimum. */
static double shade_of(const surface_grid *heights, double height) {
    size_t below = 0;
    for (size_t above = heights->finite_count; below < above;) {
        size_t middle = (below + above) / 2;
        if (heights->sorted[middle] < height)
            below = middle + 1;
        else
            above = middle;
    }
    return (double)below / (double)fl_max(heights->finite_count, 1);
}

static void add_contours(surface_grid *heights, fl_panel *panel) {
    for (size_t i = 0; i < heights->level_count; i++) {
        fl_style style = {.colour = fl_shade_colour(shade_of(heights, heights->levels[i])),
                          .width = panel->is_3d ? 0.9 : 1.2,
                          .is_backdrop = true};
        fl_layer *line = fl_add_layer(heights->search->figure, panel, FL_MARK_LINE, NULL, style);
        fl_add_contour(line, heights->grid, SIDE, heights->levels[i], panel->z.low);
    }
}

static fl_layer *add_surface(surface_grid *heights, fl_panel *panel) {
    fitline_figure *figure = heights->search->figure;
    fl_layer *surface = fl_add_layer(figure, panel, FL_MARK_SURFACE, NULL, (fl_style){.transparency = 0.25});
    surface->columns = (SIDE - 1) / SURFACE_STRIDE + 1;
    for (size_t row = 0; row < SIDE; row += SURFACE_STRIDE)
        for (size_t column = 0; column < SIDE; column += SURFACE_STRIDE)
            fl_add_point(surface, heights->grid[row * SIDE + column]);
    double *shades = panel->is_3d ? FL_NEW(&figure->arena, double, surface->count) : NULL;
    for (size_t i = 0; shades && i < surface->count; i++)
        shades[i] = shade_of(heights, surface->points[i].z);
    surface->shades = shades;
    return surface;
}

static fl_panel *add_panel(fl_search_view *search, const char *title, bool is_3d) {
    const fitline_objective *objective = search->objective;
    fl_panel *panel = fl_add_panel(search->figure, title, fl_variable_title(search, 0),
                                   fl_variable_title(search, 1), objective->value_name);
    panel->is_3d = is_3d;
    fl_set_range(&panel->x, search->window[0]);
    fl_set_range(&panel->y, search->window[1]);
    return panel;
}

static void add_surface_panel(surface_grid *heights) {
    fl_search_view *search = heights->search;
    fl_panel *panel = add_panel(search, search->objective->finite_sum ? "Cost surface" : "Surface", true);
    fl_extent range = fl_height_range(search, heights->sorted, heights->finite_count);
    fl_extent with_floor = {fl_padded(range, FLOOR_DROP).low, fl_padded(range, 0.001).high};
    fl_set_range(&panel->z, fl_chosen_range(search->figure, 2, with_floor));
    panel->z.unmarked = fmin(fmax(0, fl_axis_share(&panel->z, fl_padded(range, 0.06).low)), FLOOR_DROP);
    add_contours(heights, panel);
    fl_face_surface(panel, add_surface(heights, panel));
    fl_add_tried_points(search, panel, place_on_surface);
    fl_add_trajectories(search, panel, place_on_surface);
    fl_add_optimum(search, panel, place_on_surface);
}

/* Each arrow points as a step of gradient descent would, and is longer where the surface is steeper. */
static void add_field(surface_grid *heights, fl_panel *panel) {
    enum { COUNT = FIELD_SIDE * FIELD_SIDE };
    fl_search_view *search = heights->search;
    fl_point places[COUNT];
    fl_point pulls[COUNT]; /* in shares of the panel; z is the length */
    double steepest = 0;
    double widths[] = {panel->x.high - panel->x.low, panel->y.high - panel->y.low};
    for (size_t i = 0; i < COUNT; i++) {
        size_t row = i / FIELD_SIDE;
        places[i] = place_in_window(search, ((double)(i % FIELD_SIDE) + 0.5) / FIELD_SIDE,
                                    ((double)row + 0.5) / FIELD_SIDE);
        double gradient[2] = {0};
        fl_evaluate_with(&search->evaluator, &search->gradient, (double[]){places[i].x, places[i].y},
                         gradient);
        pulls[i] = (fl_point){.x = gradient[0] / widths[0], .y = gradient[1] / widths[1]};
        pulls[i].z = isfinite(places[i].z) ? hypot(pulls[i].x, pulls[i].y) : NAN;
        steepest = isfinite(pulls[i].z) ? fmax(steepest, pulls[i].z) : steepest;
    }
    const char *name = search->maximize ? "uphill (gradient)" : "downhill (−gradient)";
    fl_style style = {.colour = FL_SILVER, .width = 1, .is_backdrop = true};
    fl_layer *field = fl_add_layer(search->figure, panel, FL_MARK_ARROWS, name, style);
    for (size_t i = 0; i < COUNT; i++) {
        if (!isfinite(pulls[i].z) || pulls[i].z == 0)
            continue;
        double half = (search->maximize ? 1 : -1) * (0.15 + 0.22 * sqrt(pulls[i].z / steepest)) / FIELD_SIDE;
        double across = half * (pulls[i].x / pulls[i].z) * widths[0];
        double up = half * (pulls[i].y / pulls[i].z) * widths[1];
        fl_add_xy(field, places[i].x - across, places[i].y - up);
        fl_add_xy(field, places[i].x + across, places[i].y + up);
    }
}

/* Few digits also give millions an exponent, which is shorter. */
static const char *level_text(fitline_figure *figure, double level) {
    bool is_short = fabs(rounded_within(level, 1e-6 * fabs(level)) - level) <= 1e-12 * fabs(level);
    return fl_figure_format(figure, "%s", fl_show_number(level, is_short ? 6 : 12).text);
}

/* `contours` is the first of the contour lines, and `trajectories` the first layer that labels must not
 * cover. */
static void label_contours(surface_grid *heights, fl_panel *panel, const fl_layer *contours,
                           const fl_layer *trajectories) {
    fitline_figure *figure = heights->search->figure;
    fl_label_space space = fl_label_space_of(panel, false);
    for (const fl_layer *layer = trajectories; layer; layer = layer->next)
        fl_keep_clear(&space, layer, FL_STILL);
    fl_layer *labels =
        fl_add_layer(figure, panel, FL_MARK_LABELS, NULL, (fl_style){.colour = FL_INK, .size = 10});
    for (size_t i = 0; i < heights->level_count; i++, contours = contours->next) {
        const char *text = level_text(figure, heights->levels[i]);
        /* Each search starts further round its ring, so that the labels spread out. */
        size_t start = contours->count * (3 * i + 1) / 8;
        for (size_t k = 0; k < contours->count; k++)
            if (fl_label_at(&space, labels, contours->points[(start + k) % contours->count], text))
                break;
    }
}

static void add_map_panel(surface_grid *heights) {
    fl_search_view *search = heights->search;
    fl_panel *panel = add_panel(search,
                                fl_figure_format(search->figure, "Contours of %s%s",
                                                 search->objective->finite_sum ? "" : "the ",
                                                 search->objective->value_name),
                                false);
    add_surface(heights, panel);
    double shape = (panel->x.high - panel->x.low) / (panel->y.high - panel->y.low);
    panel->has_equal_scales = shape >= NARROWEST_MAP && shape <= WIDEST_MAP;
    if (!search->tried && !fl_only_probes(search))
        add_field(heights, panel);
    const fl_layer *field = panel->last;
    add_contours(heights, panel);
    const fl_layer *last_contour = panel->last;
    fl_add_tried_points(search, panel, place_on_surface);
    fl_add_probes(search, panel, place_on_surface);
    fl_add_trajectories(search, panel, place_on_surface);
    fl_add_optimum(search, panel, place_on_surface);
    if (!search->figure->arena.failed)
        label_contours(heights, panel, field->next, last_contour->next);
}

void fl_add_surface_panels(fl_search_view *search) {
    surface_grid heights = {.search = search,
                            .grid = FL_NEW(&search->arena, fl_point, (size_t)SIDE * SIDE),
                            .sorted = fl_vector(&search->arena, (size_t)SIDE * SIDE)};
    if (!heights.grid || !heights.sorted)
        return;
    evaluate_grid(&heights);
    choose_levels(&heights);
    add_surface_panel(&heights);
    add_map_panel(&heights);
}
