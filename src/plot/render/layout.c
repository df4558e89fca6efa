#include "plot/render/layout.h"

#include <string.h>

#include "plot/render/canvas_panel.h"
#include "plot/scene/colours.h"
#include "plot/scene/legend.h"
#include "plot/scene/text_metrics.h"

enum { EDGE = 14, LINE = 19, SWATCH = 26, GAP = 8, MOST_LINES = 3, MOST_COLUMNS = 3 };

static const fl_text_style title_text_style = {"center", 1.25, FL_INK, .is_bold = true};
static const fl_text_style caption_text_style = {"center", 1, FL_INK, .is_bold = false};
static const fl_text_style frame_text_style = {"center", 1, FL_INK, .moves = true};
static const fl_text_style note_text_style = {"center", 0.9, FL_SLATE, .is_bold = false};
static const fl_text_style legend_text_style = {"left", 1, FL_INK, .is_bold = false};

/* Writes centred lines from `top` down, and returns where they end. */
static double write_paragraph(fl_canvas *canvas, double top, const char *text, fl_text_style how) {
    double room = canvas->width - 2 * EDGE;
    for (int line = 1; text && *text; line++) {
        size_t size = fl_line_end(text, fl_bytes_within_pixels(text, fl_unscaled_width(room, how)));
        if (line == MOST_LINES)
            size = strlen(text);
        const char *part = fl_canvas_format(canvas, "%.*s", (int)size, text);
        fl_canvas_write(canvas, canvas->width / 2, top + LINE * how.scale / 2, part, room, how);
        top += LINE * how.scale;
        text += size + (text[size] == ' ');
    }
    return top;
}

static void draw_swatch(fl_canvas *canvas, const fl_layer *layer, double left, double y) {
    fl_style style = layer->style;
    fl_mark mark = layer->mark;
    if (mark == FL_MARK_BAND || mark == FL_MARK_SURFACE)
        fl_text_format(&canvas->script,
                       "set object rectangle from %s to %s front fillcolor rgb '#%06x' fillstyle transparent "
                       "solid %s noborder\n",
                       fl_canvas_position(canvas, left, y - 6),
                       fl_canvas_position(canvas, left + SWATCH, y + 6), style.colour,
                       fl_script_number(1 - style.transparency).text);
    if (mark == FL_MARK_LINE || mark == FL_MARK_PATH || mark == FL_MARK_ARROWS)
        fl_text_format(&canvas->script, "set arrow from %s to %s front %s %s\n",
                       fl_canvas_position(canvas, left, y), fl_canvas_position(canvas, left + SWATCH, y),
                       mark == FL_MARK_ARROWS ? "head filled size screen 8 * across, 22 fixed" : "nohead",
                       fl_canvas_line_style(canvas, &style));
    style.size = fmax(style.size, 7);
    style.transparency = fmin(style.transparency, 0.2);
    if (mark == FL_MARK_POINTS || mark == FL_MARK_PATH)
        fl_text_format(
            &canvas->script, "set label '' at %s front point %s\n",
            fl_canvas_position(canvas, left + (mark == FL_MARK_PATH ? SWATCH / 2.0 : SWATCH - 5), y),
            fl_canvas_symbol_style(canvas, &style));
}

static double entry_width(const fl_layer *layer) {
    return SWATCH + 2 * GAP + fl_text_pixels(layer->name);
}

/* Flows the entries into centred rows from `top` down, and returns where they end. */
static double draw_legend(fl_canvas *canvas, double top) {
    fl_legend legend = {0};
    for (size_t i = 0; i < canvas->figure->panel_count; i++)
        fl_legend_add(&legend, &canvas->figure->panels[i],
                      canvas->frame == FL_STILL ? 0 : canvas->figure->frame_count);
    double room = canvas->width - 2 * EDGE;
    for (size_t first = 0, end = 0; first < legend.count; first = end) {
        double width = entry_width(legend.layers[end++]);
        while (end < legend.count && width + entry_width(legend.layers[end]) <= room)
            width += entry_width(legend.layers[end++]);
        double left = fmax((canvas->width - width) / 2, EDGE);
        for (size_t i = first; i < end; i++) {
            if (canvas->part != FL_FOREGROUND)
                draw_swatch(canvas, legend.layers[i], left, top + LINE / 2.0);
            fl_canvas_write(canvas, left + SWATCH + GAP, top + LINE / 2.0, legend.layers[i]->name,
                            room - SWATCH - GAP, legend_text_style);
            left += entry_width(legend.layers[i]);
        }
        top += LINE + 2;
    }
    return top;
}

static size_t panel_columns(const fitline_figure *figure) {
    return figure->panel_count == FL_LARGE_PANELS ? 2 : fl_min(figure->panel_count, MOST_COLUMNS);
}

static fl_box cell_size(const fitline_figure *figure) {
    size_t lines_up = figure->panels[0].y.category_count + 4; /* a line each, and room for the other axis */
    if (figure->panel_count == 1)
        return (fl_box){.width = 760, .height = fmax(460, LINE * (double)lines_up)};
    if (figure->panel_count > FL_LARGE_PANELS)
        return (fl_box){.width = 360, .height = 290};
    return (fl_box){.width = figure->panel_count == 3 ? 440 : 500,
                    .height = figure->panel_count == 2 ? 420 : 380};
}

/* Writes everything but the panels. Returns the canvas's height, and the top of the panels. */
static double draw_surround(fl_canvas *canvas, double *panels_top) {
    const fitline_figure *figure = canvas->figure;
    double y = write_paragraph(canvas, EDGE - 4, figure->title, title_text_style);
    if (canvas->frame == FL_STILL) {
        y = write_paragraph(canvas, y, figure->caption, caption_text_style);
    } else {
        fl_canvas_write(canvas, canvas->width / 2, y + LINE / 2.0, figure->frame_captions[canvas->frame],
                        canvas->width - 2 * EDGE, frame_text_style);
        y += LINE;
    }
    *panels_top = y + 4;
    size_t rows = (figure->panel_count + panel_columns(figure) - 1) / panel_columns(figure);
    y = draw_legend(canvas, *panels_top + (double)rows * cell_size(figure).height);
    for (size_t i = 0; i < figure->note_count; i++)
        y = write_paragraph(canvas, y, figure->notes[i], note_text_style);
    return ceil(y + GAP);
}

fl_canvas fl_canvas_for(const fitline_figure *figure, size_t frame) {
    double width = (double)panel_columns(figure) * cell_size(figure).width;
    fl_canvas trial = {.figure = figure, .frame = frame, .width = width, .height = 1};
    double panels_top = 0;
    double height = draw_surround(&trial, &panels_top);
    fl_canvas_free(&trial);
    return (fl_canvas){.figure = figure, .frame = frame, .width = width, .height = height};
}

void fl_canvas_draw(fl_canvas *canvas) {
    const fitline_figure *figure = canvas->figure;
    fl_text_format(&canvas->script,
                   "across = 1.0 / %s\nset multiplot\nunset key\nunset colorbox\n"
                   "set xrange [0:1]\nset yrange [0:1]\nset zrange [0:1]\nset cbrange [0:1]\n",
                   fl_script_number(canvas->width).text);
    double panels_top = 0;
    draw_surround(canvas, &panels_top);
    for (size_t i = 0; i < figure->panel_count; i++) {
        size_t row = i / panel_columns(figure);
        fl_box cell = cell_size(figure);
        cell.left = (double)(i % panel_columns(figure)) * cell.width;
        cell.top = panels_top + (double)row * cell.height;
        fl_canvas_draw_panel(canvas, &figure->panels[i], cell);
    }
    fl_text_add(&canvas->script, "unset multiplot\n");
    canvas->script.failed |= canvas->arena.failed;
}
