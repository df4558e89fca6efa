#include "figure/sheet.h"

#include <string.h>

#include "figure/colours.h"
#include "figure/legend.h"
#include "figure/lettering.h"

enum { EDGE = 14, LINE = 19, SWATCH = 26, GAP = 8, MOST_LINES = 3 };

static const fl_lettering title_lettering = {"center", 1.25, FL_INK, .is_bold = true};
static const fl_lettering caption_lettering = {"center", 1, FL_INK, .is_bold = false};
static const fl_lettering note_lettering = {"center", 0.9, FL_SLATE, .is_bold = false};
static const fl_lettering legend_lettering = {"left", 1, FL_INK, .is_bold = false};

static const char *arena_text(const char *text) {
    return text ? text : "";
}

/* A position for `set label`, `set arrow` and `set object`. */
static const char *place(fl_sheet *sheet, double x, double y) {
    return arena_text(fl_arena_format(&sheet->arena, "screen %s, %s", fl_script_number(x / sheet->width).text,
                                      fl_script_number(1 - y / sheet->height).text));
}

/* The pixels of ordinary text that would take as much room. */
static double ordinary_room(double room, fl_lettering how) {
    return room / how.scale / (how.is_bold ? 1.13 : 1);
}

void fl_sheet_write(fl_sheet *sheet, double x, double y, const char *text, double room, fl_lettering how) {
    if (text[fl_bytes_within_pixels(text, ordinary_room(room, how))]) {
        int kept = (int)fl_bytes_within_pixels(text, ordinary_room(room, how) - FL_FONT_PIXELS);
        text = arena_text(fl_arena_format(&sheet->arena, "%.*s…", kept, text));
    }
    fl_text_add(&sheet->script, "set label ");
    fl_script_add_string(&sheet->script, text, strlen(text));
    fl_text_format(&sheet->script,
                   " at %s %s rotate by %d font 'sans-serif%s,%s' textcolor rgb '#%06x' front\n",
                   place(sheet, x, y), how.alignment, how.is_upright ? 90 : 0, how.is_bold ? " Bold" : "",
                   fl_script_number(FL_FONT_PIXELS * how.scale).text, how.colour);
}

static unsigned colour_with_alpha(const fl_style *style) {
    return (unsigned)lround(style->transparency * 255) << 24 | style->colour;
}

const char *fl_sheet_line_style(fl_sheet *sheet, const fl_style *style) {
    return arena_text(fl_arena_format(&sheet->arena, "linecolor rgb '#%08x' linewidth %s dashtype %s",
                                      colour_with_alpha(style), fl_script_number(style->width).text,
                                      style->is_dashed ? "(9, 11)" : "solid"));
}

const char *fl_sheet_symbol_style(fl_sheet *sheet, const fl_style *style) {
    static const struct {
        int type;
        double size; /* that makes it look as large as a circle */
    } symbols[FL_SYMBOL_COUNT] = {
        [FL_CIRCLE] = {7, 1},    [FL_TRIANGLE] = {9, 1.25}, [FL_SQUARE] = {5, 0.9}, [FL_DIAMOND] = {13, 1.25},
        [FL_WEDGE] = {11, 1.25}, [FL_CROSS] = {2, 1},       [FL_RING] = {6, 1},
    };
    return arena_text(fl_arena_format(
        &sheet->arena, "linecolor rgb '#%08x' linewidth %s pointtype %d pointsize %s * pixel",
        colour_with_alpha(style), style->symbol >= FL_CROSS ? "2" : "0.2", symbols[style->symbol].type,
        fl_script_number(style->size * symbols[style->symbol].size).text));
}

/* Writes centred lines from `top` down, and returns where they end. */
static double write_paragraph(fl_sheet *sheet, double top, const char *text, fl_lettering how) {
    double room = sheet->width - 2 * EDGE;
    for (int line = 1; text && *text; line++) {
        size_t size = fl_line_end(text, fl_bytes_within_pixels(text, ordinary_room(room, how)));
        if (line == MOST_LINES)
            size = strlen(text);
        const char *part = arena_text(fl_arena_copy(&sheet->arena, text, size));
        fl_sheet_write(sheet, sheet->width / 2, top + LINE * how.scale / 2, part, room, how);
        top += LINE * how.scale;
        text += size + (text[size] == ' ');
    }
    return top;
}

static void draw_swatch(fl_sheet *sheet, const fl_layer *layer, double left, double y) {
    fl_style style = layer->style;
    fl_mark mark = layer->mark;
    if (mark == FL_MARK_BAND || mark == FL_MARK_SURFACE)
        fl_text_format(&sheet->script,
                       "set object rectangle from %s to %s front fillcolor rgb '#%06x' fillstyle transparent "
                       "solid %s noborder\n",
                       place(sheet, left, y - 6), place(sheet, left + SWATCH, y + 6), style.colour,
                       fl_script_number(1 - style.transparency).text);
    if (mark == FL_MARK_LINE || mark == FL_MARK_PATH || mark == FL_MARK_ARROWS)
        fl_text_format(&sheet->script, "set arrow from %s to %s front %s %s\n", place(sheet, left, y),
                       place(sheet, left + SWATCH, y),
                       mark == FL_MARK_ARROWS ? "head filled size screen 8 * across, 22 fixed" : "nohead",
                       fl_sheet_line_style(sheet, &style));
    style.size = fmax(style.size, 7);
    style.transparency = fmin(style.transparency, 0.2);
    if (mark == FL_MARK_POINTS || mark == FL_MARK_PATH)
        fl_text_format(&sheet->script, "set label '' at %s front point %s\n",
                       place(sheet, left + (mark == FL_MARK_PATH ? SWATCH / 2.0 : SWATCH - 5), y),
                       fl_sheet_symbol_style(sheet, &style));
}

static double entry_width(const fl_layer *layer) {
    return SWATCH + 2 * GAP + fl_text_pixels(layer->name);
}

/* Flows the entries into centred rows from `top` down, and returns where they end. */
static double draw_legend(fl_sheet *sheet, double top) {
    fl_legend legend = {0};
    for (size_t i = 0; i < sheet->figure->panel_count; i++)
        fl_legend_add(&legend, &sheet->figure->panels[i],
                      sheet->frame == FL_STILL ? 0 : sheet->figure->frame_count);
    double room = sheet->width - 2 * EDGE;
    for (size_t first = 0, end = 0; first < legend.count; first = end) {
        double width = entry_width(legend.layers[end++]);
        while (end < legend.count && width + entry_width(legend.layers[end]) <= room)
            width += entry_width(legend.layers[end++]);
        double left = fmax((sheet->width - width) / 2, EDGE);
        for (size_t i = first; i < end; i++) {
            draw_swatch(sheet, legend.layers[i], left, top + LINE / 2.0);
            fl_sheet_write(sheet, left + SWATCH + GAP, top + LINE / 2.0, legend.layers[i]->name,
                           room - SWATCH - GAP, legend_lettering);
            left += entry_width(legend.layers[i]);
        }
        top += LINE + 2;
    }
    return top;
}

static size_t panel_columns(const fitline_figure *figure) {
    return figure->panel_count == FL_MAX_PANELS ? 2 : figure->panel_count;
}

static fl_box cell_size(const fitline_figure *figure) {
    if (figure->panel_count == 1)
        return (fl_box){.width = 760, .height = 460};
    return (fl_box){.width = figure->panel_count == 3 ? 440 : 500,
                    .height = figure->panel_count == 2 ? 420 : 380};
}

/* Writes everything but the panels. Returns the sheet's height, and the top of the panels. */
static double draw_surround(fl_sheet *sheet, double *panels_top) {
    const fitline_figure *figure = sheet->figure;
    double y = write_paragraph(sheet, EDGE - 4, figure->title, title_lettering);
    if (sheet->frame == FL_STILL) {
        y = write_paragraph(sheet, y, figure->caption, caption_lettering);
    } else {
        fl_sheet_write(sheet, sheet->width / 2, y + LINE / 2.0, figure->frame_captions[sheet->frame],
                       sheet->width - 2 * EDGE, caption_lettering);
        y += LINE;
    }
    *panels_top = y + 4;
    size_t rows = figure->panel_count / panel_columns(figure);
    y = draw_legend(sheet, *panels_top + (double)rows * cell_size(figure).height);
    for (size_t i = 0; i < figure->note_count; i++)
        y = write_paragraph(sheet, y, figure->notes[i], note_lettering);
    return ceil(y + GAP);
}

fl_sheet fl_sheet_for(const fitline_figure *figure, size_t frame) {
    double width = (double)panel_columns(figure) * cell_size(figure).width;
    fl_sheet trial = {.figure = figure, .frame = frame, .width = width, .height = 1};
    double panels_top = 0;
    double height = draw_surround(&trial, &panels_top);
    fl_sheet_free(&trial);
    return (fl_sheet){.figure = figure, .frame = frame, .width = width, .height = height};
}

void fl_sheet_draw(fl_sheet *sheet) {
    const fitline_figure *figure = sheet->figure;
    fl_text_format(&sheet->script,
                   "across = 1.0 / %s\nset multiplot\nunset key\nunset colorbox\n"
                   "set xrange [0:1]\nset yrange [0:1]\nset zrange [0:1]\nset cbrange [0:1]\n",
                   fl_script_number(sheet->width).text);
    double panels_top = 0;
    draw_surround(sheet, &panels_top);
    for (size_t i = 0; i < figure->panel_count; i++) {
        size_t row = i / panel_columns(figure);
        fl_box cell = cell_size(figure);
        cell.left = (double)(i % panel_columns(figure)) * cell.width;
        cell.top = panels_top + (double)row * cell.height;
        fl_sheet_draw_panel(sheet, &figure->panels[i], cell);
    }
    fl_text_add(&sheet->script, "unset multiplot\n");
    sheet->script.failed |= sheet->arena.failed;
}

void fl_sheet_free(fl_sheet *sheet) {
    fl_arena_free(&sheet->arena);
    fl_text_free(&sheet->script);
}
