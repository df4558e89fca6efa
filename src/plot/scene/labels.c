#include "plot/scene/labels.h"

#include "plot/scene/text_metrics.h"

enum { GAP_PIXELS = 8, STEPS_A_SEGMENT = 2 * FL_SPACE_CELLS };

fl_label_space fl_label_space_of(const fl_panel *panel, bool is_only_panel) {
    return (fl_label_space){
        .panel = panel, .width = is_only_panel ? 660 : 350, .height = is_only_panel ? 380 : 290};
}

static size_t cell_of(double share) {
    return (size_t)fmin(fmax(share * FL_SPACE_CELLS, 0), FL_SPACE_CELLS - 1);
}

/* Whether any of a box, centred on a share of the panel, was taken. Takes it if `takes` is set. */
static bool visit_box(fl_label_space *space, fl_point centre, double width, double height, bool takes) {
    double half_across = width / space->width / 2;
    double half_up = height / space->height / 2;
    bool was_taken = false;
    for (size_t row = cell_of(centre.y - half_up); row <= cell_of(centre.y + half_up); row++)
        for (size_t column = cell_of(centre.x - half_across); column <= cell_of(centre.x + half_across);
             column++) {
            was_taken |= space->is_taken[row][column];
            space->is_taken[row][column] |= takes;
        }
    return was_taken;
}

static void take_segment(fl_label_space *space, fl_point from, fl_point to) {
    int steps = (int)fmin(ceil(hypot(to.x - from.x, to.y - from.y) * STEPS_A_SEGMENT), 16 * STEPS_A_SEGMENT);
    for (int i = 0; i < steps; i++) {
        double share = (double)i / steps;
        fl_point on = {.x = from.x + share * (to.x - from.x), .y = from.y + share * (to.y - from.y)};
        if (fl_share_is_inside(on))
            visit_box(space, on, 0, 0, true);
    }
}

void fl_keep_clear(fl_label_space *space, const fl_layer *layer, size_t frame) {
    fl_span shown = fl_shown_points(layer, frame);
    for (size_t i = shown.from; i < shown.to; i++) {
        fl_point share = fl_panel_share(space->panel, layer->points[i]);
        if (layer->mark != FL_MARK_LINE && fl_share_is_inside(share))
            visit_box(space, share, layer->style.size, layer->style.size, true);
        bool ends_arrow = layer->mark == FL_MARK_ARROWS && (i - shown.from) % 2 == 1;
        if (layer->mark != FL_MARK_POINTS && !ends_arrow && i + 1 < shown.to)
            take_segment(space, share, fl_panel_share(space->panel, layer->points[i + 1]));
    }
}

static double label_width(const fl_layer *labels, const char *text) {
    return fl_text_pixels(text) * labels->style.size / FL_FONT_PIXELS + 2;
}

static bool place(fl_label_space *space, fl_layer *labels, fl_point centre, const char *text) {
    double width = label_width(labels, text);
    double height = labels->style.size + 2;
    bool is_inside = fabs(centre.x - 0.5) + width / space->width / 2 < 0.495 &&
                     fabs(centre.y - 0.5) + height / space->height / 2 < 0.495;
    if (!is_inside || visit_box(space, centre, width, height, false))
        return false;
    visit_box(space, centre, width, height, true);
    const fl_panel *panel = space->panel;
    fl_add_text(labels,
                (fl_point){.x = fl_axis_value(&panel->x, centre.x), .y = fl_axis_value(&panel->y, centre.y)},
                text);
    return true;
}

bool fl_label_at(fl_label_space *space, fl_layer *labels, fl_point point, const char *text) {
    return place(space, labels, fl_panel_share(space->panel, point), text);
}

bool fl_label_near(fl_label_space *space, fl_layer *labels, fl_point point, const char *text, int reach) {
    static const int sides[][2] = {{0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    fl_point share = fl_panel_share(space->panel, point);
    for (int gap = GAP_PIXELS; gap <= reach * GAP_PIXELS; gap += GAP_PIXELS)
        for (size_t i = 0; i < FL_COUNT(sides); i++) {
            fl_point centre = {.x = share.x +
                                    sides[i][0] * (label_width(labels, text) / 2 + gap) / space->width,
                               .y = share.y + sides[i][1] * (labels->style.size / 2 + gap) / space->height};
            if (place(space, labels, centre, text))
                return true;
        }
    return false;
}
