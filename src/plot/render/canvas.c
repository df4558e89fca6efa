#include "plot/render/canvas.h"

#include "plot/scene/text_metrics.h"

const char *fl_canvas_position(fl_canvas *canvas, double x, double y) {
    return fl_canvas_format(canvas, "screen %s, %s", fl_script_number(x / canvas->width).text,
                            fl_script_number(1 - y / canvas->height).text);
}

double fl_unscaled_width(double room, fl_text_style how) {
    return room / how.scale / (how.is_bold ? 1.13 : 1);
}

void fl_canvas_write(fl_canvas *canvas, double x, double y, const char *text, double room,
                     fl_text_style how) {
    if (canvas->part == (how.moves ? FL_BACKGROUND : FL_FOREGROUND))
        return;
    if (text[fl_bytes_within_pixels(text, fl_unscaled_width(room, how))]) {
        int kept = (int)fl_bytes_within_pixels(text, fl_unscaled_width(room, how) - FL_FONT_PIXELS);
        text = fl_canvas_format(canvas, "%.*s…", kept, text);
    }
    fl_text_add(&canvas->script, "set label ");
    fl_script_add_string(&canvas->script, text, canvas->is_svg);
    fl_text_format(&canvas->script,
                   " at %s %s rotate by %d font 'sans-serif%s,%s' textcolor rgb '#%06x' front\n",
                   fl_canvas_position(canvas, x, y), how.alignment, how.angle, how.is_bold ? " Bold" : "",
                   fl_script_number(FL_FONT_PIXELS * how.scale).text, how.colour);
}

static unsigned colour_with_alpha(const fl_style *style) {
    return (unsigned)lround(style->transparency * 255) << 24 | style->colour;
}

const char *fl_canvas_line_style(fl_canvas *canvas, const fl_style *style) {
    return fl_canvas_format(canvas, "linecolor rgb '#%08x' linewidth %s dashtype %s",
                            colour_with_alpha(style), fl_script_number(style->width).text,
                            style->is_dashed ? "(9, 11)" : "solid");
}

const char *fl_canvas_symbol_style(fl_canvas *canvas, const fl_style *style) {
    static const struct {
        int type;
        double size; /* that makes it look as large as a circle */
    } symbols[FL_SYMBOL_COUNT] = {
        [FL_CIRCLE] = {7, 1},    [FL_TRIANGLE] = {9, 1.25}, [FL_SQUARE] = {5, 0.9}, [FL_DIAMOND] = {13, 1.25},
        [FL_WEDGE] = {11, 1.25}, [FL_CROSS] = {2, 1},       [FL_RING] = {6, 1},
    };
    return fl_canvas_format(canvas, "linecolor rgb '#%08x' linewidth %s pointtype %d pointsize %s * pixel",
                            colour_with_alpha(style), style->symbol >= FL_CROSS ? "2" : "0.2",
                            symbols[style->symbol].type,
                            fl_script_number(style->size * symbols[style->symbol].size).text);
}

void fl_canvas_free(fl_canvas *canvas) {
    fl_arena_free(&canvas->arena);
    fl_text_free(&canvas->script);
}
