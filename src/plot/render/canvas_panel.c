#include "plot/render/canvas_panel.h"

#include "plot/scene/colours.h"
#include "plot/scene/text_metrics.h"

enum { TITLE_ROOM = 26, AXIS_TITLE_ROOM = 28, TICK_ROOM = 28, RIGHT_ROOM = 22, TURNED_COLUMNS = 20 };

#define SLANT 0.71 /* the sine, and the cosine, of the angle of labels that do not fit side by side */

static const fl_text_style title_text_style = {"center", 1, FL_INK, .is_bold = true};
static const fl_text_style level_text_style = {"center", 1, FL_INK, .angle = 0};
static const fl_text_style upright_text_style = {"center", 1, FL_INK, .angle = 90};

static double widest_label(const fl_ticks *ticks) {
    double widest = 0;
    for (size_t i = 0; i < ticks->count; i++)
        widest = fmax(widest, fl_text_pixels(ticks->labels[i]));
    return widest;
}

static bool fit_side_by_side(const fl_axis *axis, const fl_ticks *ticks, double length) {
    if (ticks->count < 2)
        return true;
    double spacing = fl_axis_share(axis, ticks->values[1]) - fl_axis_share(axis, ticks->values[0]);
    return widest_label(ticks) + FL_FONT_PIXELS <= spacing * length;
}

/* As many ticks as have room for their labels. */
static fl_ticks level_ticks(fl_canvas *canvas, const fl_axis *axis, double length) {
    size_t wanted = (size_t)(length / 70);
    fl_ticks ticks = fl_axis_ticks(&canvas->arena, axis, wanted);
    while (wanted > 2 && !fit_side_by_side(axis, &ticks, length))
        ticks = fl_axis_ticks(&canvas->arena, axis, --wanted);
    return ticks;
}

static void set_ticks(fl_canvas *canvas, char name, const fl_axis *axis, const fl_ticks *ticks,
                      const char *options) {
    fl_text_format(&canvas->script, "set %ctics out nomirror scale 0.5 textcolor rgb '#444444' %s ", name,
                   options);
    fl_script_add_ticks(&canvas->script, axis, ticks, canvas->is_svg);
    fl_text_add(&canvas->script, "\n");
}

static void set_margins(fl_canvas *canvas, fl_box area) {
    fl_text_format(&canvas->script, "set margins at screen %s, at screen %s, at screen %s, at screen %s\n",
                   fl_script_number(area.left / canvas->width).text,
                   fl_script_number((area.left + area.width) / canvas->width).text,
                   fl_script_number(1 - (area.top + area.height) / canvas->height).text,
                   fl_script_number(1 - area.top / canvas->height).text);
}

/* Makes room in `area` for the labels along it, and returns the options that set them so. Labels that do not
 * fit side by side slant, and if they are still too close they stand upright. */
static const char *make_room_for_ticks(fl_canvas *canvas, const fl_axis *axis, fl_ticks *ticks, fl_box cell,
                                       fl_box *area) {
    if (fit_side_by_side(axis, ticks, area->width)) {
        double last = ticks->count ? fl_axis_share(axis, ticks->values[ticks->count - 1]) : 0;
        area->width -= fmax(0, widest_label(ticks) / 2 + 4 - area->width * (1 - last) - RIGHT_ROOM);
        return "norotate center offset 0, 0";
    }
    for (size_t i = 0; i < ticks->count; i++)
        ticks->labels[i] = fl_figure_text(&canvas->arena, ticks->labels[i], TURNED_COLUMNS);
    double overhang = fmax(0, SLANT * widest_label(ticks) + 4 - (area->left - cell.left));
    if ((area->width - overhang) / (double)(ticks->count + 1) * SLANT < FL_FONT_PIXELS + 2) {
        area->height -= widest_label(ticks) - FL_FONT_PIXELS;
        return "rotate by 90 right offset 0, 0";
    }
    *area = (fl_box){area->left + overhang, area->top, area->width - overhang,
                     area->height - SLANT * widest_label(ticks)};
    return "rotate by 45 right offset 0, 0";
}

/* The largest part of `area`, about its middle, in which a unit is as long up as across. */
static fl_box with_equal_scales(const fl_panel *panel, fl_box area) {
    double shape = (panel->x.high - panel->x.low) / (panel->y.high - panel->y.low);
    double width = fmin(area.width, area.height * shape), height = width / shape;
    return (fl_box){area.left + (area.width - width) / 2, area.top + (area.height - height) / 2, width,
                    height};
}

static fl_box set_flat_axes(fl_canvas *canvas, const fl_panel *panel, fl_box cell) {
    fl_ticks y_ticks = fl_axis_ticks(&canvas->arena, &panel->y, 6);
    double left = AXIS_TITLE_ROOM + widest_label(&y_ticks) + 16;
    double top = panel->title ? TITLE_ROOM : 8;
    fl_box area = {cell.left + left, cell.top + top, cell.width - left - RIGHT_ROOM,
                   cell.height - top - TICK_ROOM - AXIS_TITLE_ROOM};
    double length = panel->has_equal_scales ? with_equal_scales(panel, area).width : area.width;
    fl_ticks x_ticks = level_ticks(canvas, &panel->x, length);
    const char *x_options = make_room_for_ticks(canvas, &panel->x, &x_ticks, cell, &area);
    fl_box room = area;
    if (panel->has_equal_scales)
        area = with_equal_scales(panel, room);
    set_margins(canvas, area);
    fl_text_add(&canvas->script,
                "set border 3 back linecolor rgb '#666666' linewidth 1\n"
                "set grid xtics ytics back linetype 1 linecolor rgb '#e8e8e8' linewidth 0.8\n");
    set_ticks(canvas, 'x', &panel->x, &x_ticks, x_options);
    set_ticks(canvas, 'y', &panel->y, &y_ticks, "norotate right offset 0, 0");
    fl_canvas_write(canvas, area.left + area.width / 2,
                    cell.top + cell.height - AXIS_TITLE_ROOM + 10 - (area.top - room.top), panel->x.title,
                    room.width, level_text_style);
    fl_canvas_write(canvas, cell.left + AXIS_TITLE_ROOM / 2.0 + 4 + (area.left - room.left),
                    area.top + area.height / 2, panel->y.title, room.height, upright_text_style);
    return room;
}

/* With the view below, gnuplot draws a box so much wider and higher than the margins that it is given. */
#define BOX_WIDENING 1.366
#define BOX_HEIGHTENING 1.5
#define CORNER_SHARE 0.09

/* Of the floor's two near edges, the front is the longer on the canvas, and the side is to its right. */
typedef struct {
    char name;
    const fl_axis *axis;
    fl_ticks ticks;
} edge;

static edge edge_along(fl_canvas *canvas, const fl_panel *panel, bool is_x, double length) {
    const fl_axis *axis = is_x ? &panel->x : &panel->y;
    return (edge){is_x ? 'x' : 'y', axis, level_ticks(canvas, axis, length)};
}

/* A label at the corner where the side meets the front would run into the front's. */
static void clear_corner(edge *side, int quarter_turns) {
    double corner = quarter_turns == 1 || quarter_turns == 2;
    for (size_t i = 0; i < side->ticks.count && side->ticks.count > 2; i++)
        if (fabs(fl_axis_share(side->axis, side->ticks.values[i]) - corner) < CORNER_SHARE)
            side->ticks.labels[i] = "";
}

/* The near edges of the floor, in shares of the box: the front runs from its left side down to the corner,
 * and the side from there up to its right. Both follow from the view. */
#define CORNER_ACROSS 0.634
#define FRONT_RISE 0.155
#define SIDE_RISE 0.27
/* In pixels, to clear the ticks' labels. */
#define FRONT_TITLE_GAP 40
#define SIDE_TITLE_GAP 33

static void write_along_edge(fl_canvas *canvas, fl_point from, fl_point to, double gap, const char *title) {
    double length = hypot(to.x - from.x, to.y - from.y);
    fl_point normal = {.x = (from.y - to.y) / length, .y = (to.x - from.x) / length};
    fl_text_style how = level_text_style;
    how.angle = (int)lround(atan2(from.y - to.y, to.x - from.x) * 180 / M_PI);
    fl_canvas_write(canvas, (from.x + to.x) / 2 + gap * normal.x, (from.y + to.y) / 2 + gap * normal.y, title,
                    length + 2 * AXIS_TITLE_ROOM, how);
}

static void write_3d_titles(fl_canvas *canvas, const edge *front, const edge *side, const fl_axis *up,
                            fl_box cell, fl_box box) {
    double bottom = box.top + box.height;
    fl_point corner = {.x = box.left + CORNER_ACROSS * box.width, .y = bottom};
    write_along_edge(canvas, (fl_point){.x = box.left, .y = bottom - FRONT_RISE * box.height}, corner,
                     FRONT_TITLE_GAP, front->axis->title);
    write_along_edge(canvas, corner,
                     (fl_point){.x = box.left + box.width, .y = bottom - SIDE_RISE * box.height},
                     SIDE_TITLE_GAP + SLANT * widest_label(&side->ticks), side->axis->title);
    fl_canvas_write(canvas, cell.left + AXIS_TITLE_ROOM / 2.0 + 4, box.top + box.height / 2, up->title,
                    box.height, upright_text_style);
}

static fl_box set_3d_axes(fl_canvas *canvas, const fl_panel *panel, fl_box cell) {
    int quarter_turns = (int)(panel->azimuth / 90);
    edge front = edge_along(canvas, panel, quarter_turns % 2 == 0, 0.5 * cell.width);
    edge side = edge_along(canvas, panel, quarter_turns % 2 == 1, 0.6 * cell.width);
    fl_ticks heights = fl_axis_ticks(&canvas->arena, &panel->z, 4);
    clear_corner(&side, quarter_turns);
    double left = AXIS_TITLE_ROOM + widest_label(&heights) + 20;
    double right = widest_label(&side.ticks) + 30;
    fl_box box = {cell.left + left, cell.top + TITLE_ROOM + 16, cell.width - left - right,
                  cell.height - TITLE_ROOM - 62};
    double width = box.width / BOX_WIDENING;
    double height = box.height / BOX_HEIGHTENING;
    set_margins(canvas, (fl_box){box.left + (box.width - width) / 2, box.top + (box.height - height) / 2,
                                 width, height});
    fl_text_format(
        &canvas->script,
        "set view 62, %s\nset xyplane at 0\nset border 31 back linecolor rgb '#666666' linewidth 1\n"
        "set grid xtics ytics ztics back linetype 1 linecolor rgb '#e0e0e0' linewidth 0.8\n",
        fl_script_number(panel->azimuth).text);
    set_ticks(canvas, front.name, front.axis, &front.ticks, "norotate right offset 0.8, -0.4");
    set_ticks(canvas, side.name, side.axis, &side.ticks, "norotate left offset -0.2, -0.2");
    set_ticks(canvas, 'z', &panel->z, &heights, "norotate right offset 0.5, 0");
    write_3d_titles(canvas, &front, &side, &panel->z, cell, box);
    return box;
}

static void set_labels(fl_canvas *canvas, const fl_panel *panel, const fl_layer *layer) {
    fl_span shown = fl_shown_points(layer, canvas->frame);
    for (size_t i = shown.from; i < shown.to; i++) {
        fl_point share = fl_panel_share(panel, layer->points[i]);
        if (!fl_share_is_inside(share))
            continue;
        fl_text_add(&canvas->script, "set label ");
        fl_script_add_string(&canvas->script, layer->texts[i], canvas->is_svg);
        fl_text_format(&canvas->script, " at %s, %s center front boxed font ',%s' textcolor rgb '#%06x'\n",
                       fl_script_number(share.x).text, fl_script_number(share.y).text,
                       fl_script_number(layer->style.size).text, layer->style.colour);
    }
}

static void add_band(fl_canvas *canvas, fl_plot *plot, const fl_layer *layer) {
    fl_plot_band(
        plot, layer,
        fl_canvas_format(canvas, "filledcurves fillcolor rgb '#%06x' fillstyle transparent solid %s noborder",
                         layer->style.colour, fl_script_number(1 - layer->style.transparency).text));
}

/* Ends the plot, and with it the labels and the axes, which a plot on top must not repeat. */
static void finish_plot(fl_canvas *canvas, fl_plot *plot) {
    fl_plot_finish(plot, &canvas->script);
    fl_text_add(&canvas->script,
                "unset label\nunset arrow\nunset object\nunset border\nunset grid\nunset tics\n");
}

/* Gnuplot draws a sorted surface last in its plot, so later layers need a plot of their own. */
static void add_surface(fl_canvas *canvas, fl_plot *plot, const fl_layer *layer) {
    fl_text_add(&canvas->script, "set palette defined (");
    for (int i = 0; i < FL_SHADE_STOPS; i++)
        fl_text_format(&canvas->script, "%s%d '#%06x'", i ? ", " : "", i,
                       layer->shades ? fl_shade_colour(i / (FL_SHADE_STOPS - 1.0)) : layer->style.colour);
    fl_text_format(&canvas->script,
                   ")\nset style fill transparent solid %s noborder\n"
                   "set pm3d depthorder border linecolor rgb '#a0ffffff' linewidth 0.4\n",
                   fl_script_number(1 - layer->style.transparency).text);
    fl_plot_surface(plot, layer, "pm3d");
    finish_plot(canvas, plot);
    fl_text_add(&canvas->script, "unset pm3d\n");
}

static void add_layer(fl_canvas *canvas, fl_plot *plot, const fl_layer *layer) {
    const char *line = fl_canvas_line_style(canvas, &layer->style);
    if (layer->mark == FL_MARK_LINE || layer->mark == FL_MARK_PATH)
        fl_plot_lines(plot, layer, fl_canvas_format(canvas, "lines %s", line));
    if (layer->mark == FL_MARK_POINTS || layer->mark == FL_MARK_PATH)
        fl_plot_points(plot, layer,
                       fl_canvas_format(canvas, "points %s", fl_canvas_symbol_style(canvas, &layer->style)));
    if (layer->mark == FL_MARK_ARROWS)
        fl_plot_arrows(plot, layer,
                       fl_canvas_format(canvas, "vectors head filled size screen %d * across, 22 %s",
                                        layer->style.is_backdrop ? 5 : 8, line));
    if (layer->mark == FL_MARK_BAND)
        add_band(canvas, plot, layer);
    if (layer->mark == FL_MARK_LABELS)
        set_labels(canvas, plot->panel, layer);
    if (layer->mark == FL_MARK_SURFACE && plot->panel->is_3d)
        add_surface(canvas, plot, layer);
}

void fl_canvas_draw_panel(fl_canvas *canvas, const fl_panel *panel, fl_box cell) {
    fl_box area = panel->is_3d ? set_3d_axes(canvas, panel, cell) : set_flat_axes(canvas, panel, cell);
    if (panel->title)
        fl_canvas_write(canvas, area.left + area.width / 2, cell.top + TITLE_ROOM / 2.0, panel->title,
                        area.width + RIGHT_ROOM, title_text_style);
    fl_text_add(&canvas->script,
                "set style textbox opaque fillcolor rgb '#30ffffff' noborder margins 0.2, 0.2\n");
    fl_plot plot = {.panel = panel, .frame = canvas->frame};
    if (canvas->part == FL_FOREGROUND)
        fl_text_add(&canvas->script, "unset border\nunset grid\nunset tics\n");
    bool is_above_motion = false;
    for (const fl_layer *layer = panel->first; layer; layer = layer->next) {
        is_above_motion |= layer->frames != NULL;
        bool is_in_front = layer->frames || (is_above_motion && layer->mark == FL_MARK_POINTS);
        if (canvas->part != (is_in_front ? FL_BACKGROUND : FL_FOREGROUND))
            add_layer(canvas, &plot, layer);
    }
    finish_plot(canvas, &plot);
}
