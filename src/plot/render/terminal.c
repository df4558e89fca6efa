/* A figure in characters. Gnuplot draws the flat panels; titles and legends are written here, since gnuplot
 * takes every character to be one column wide. */
#include <string.h>

#include "base/unicode.h"
#include "plot/render/gnuplot_run.h"
#include "plot/render/gnuplot_script.h"
#include "plot/render/render.h"
#include "plot/scene/legend.h"
#include "plot/scene/text_metrics.h"

enum { USUAL_COLUMNS = 80, COLUMNS_A_TICK = 14 };
enum { BACKDROP_STRIDE = 3, MOST_BANDS = 2 }; /* characters are too coarse for all the contours and bands */

typedef struct {
    const fitline_draw_options *options;
    size_t columns;
    fl_arena arena;
    fl_text *out;
} terminal;

static void add_paragraph(terminal *view, const char *text) {
    while (text && *text) {
        size_t size = fl_line_end(text, fl_bytes_within(text, view->columns));
        fl_text_add_bytes(view->out, text, size);
        fl_text_add(view->out, "\n");
        text += size + (text[size] == ' ');
    }
}

static bool is_drawn(const fl_panel *panel, const fl_layer *layer) {
    bool is_band = layer->mark == FL_MARK_BAND;
    size_t bands = 0;
    for (const fl_layer *other = panel->first; is_band && other; other = other->next)
        bands += other->mark == FL_MARK_BAND;
    bool is_clutter = bands > MOST_BANDS || (layer->mark == FL_MARK_ARROWS && layer->style.is_backdrop);
    fl_span shown = fl_shown_points(layer, FL_STILL);
    return shown.to > shown.from && layer->mark != FL_MARK_LABELS && layer->mark != FL_MARK_SURFACE &&
           !is_clutter;
}

typedef enum { SYMBOLS, STROKES, EDGES, BACKDROP } glyph_kind;

static glyph_kind kind_of(const fl_layer *layer) {
    if (layer->mark == FL_MARK_BAND)
        return EDGES;
    if (layer->style.is_backdrop)
        return BACKDROP;
    return layer->mark == FL_MARK_POINTS || layer->mark == FL_MARK_PATH ? SYMBOLS : STROKES;
}

/* Layers of one kind take its characters in turn; neighbours of one name share one. */
static char glyph_of(const fl_panel *panel, const fl_layer *layer) {
    static const char *const glyphs[] = {
        [SYMBOLS] = "ox#vsn@%&az0", [STROKES] = "*=~^$", [EDGES] = ".:", [BACKDROP] = "."};
    size_t earlier = 0;
    const fl_layer *last = NULL;
    for (const fl_layer *other = panel->first; other != layer->next; other = other->next) {
        if (!is_drawn(panel, other) || kind_of(other) != kind_of(layer))
            continue;
        earlier += last && !(last->name && other->name && strcmp(last->name, other->name) == 0);
        last = other;
    }
    const char *choices = glyphs[kind_of(layer)];
    return choices[earlier % strlen(choices)];
}

static void add_layer(terminal *view, fl_plot *plot, const fl_layer *layer) {
    const char *with = fl_arena_format(&view->arena, "points pointtype '%c' textcolor rgb '#%06x'",
                                       glyph_of(plot->panel, layer), layer->style.colour);
    if (!with)
        return;
    if (layer->mark == FL_MARK_POINTS || layer->mark == FL_MARK_PATH)
        fl_plot_points(plot, layer, with);
    else
        fl_plot_lines(plot, layer, with);
}

static void add_ticks(fl_text *script, char name, const fl_axis *axis, const fl_ticks *ticks) {
    fl_text_format(script, "set %ctics nomirror scale 0 ", name);
    fl_script_add_ticks(script, axis, ticks, false);
    fl_text_add(script, "\n");
}

/* Categories are numbered along the axis, and named under it. */
static fl_ticks ticks_across(terminal *view, const fl_axis *axis) {
    size_t wanted = view->columns / COLUMNS_A_TICK;
    fl_ticks ticks = fl_axis_ticks(&view->arena, axis, wanted);
    while (axis->scale != FL_CATEGORIES && wanted > 1 && ticks.count > 0 &&
           ticks.count * (strlen(ticks.labels[ticks.count - 1]) + 4) > view->columns - COLUMNS_A_TICK)
        ticks = fl_axis_ticks(&view->arena, axis, --wanted);
    for (size_t i = 0; i < ticks.count && axis->scale == FL_CATEGORIES; i++)
        ticks.labels[i] =
            fl_figure_text(&view->arena, fl_show_number(ticks.values[i] + 1, 0).text, FL_NAME_COLUMNS);
    return ticks;
}

/* Appends gnuplot's lines without their trailing spaces, and without those that are empty. */
static void add_trimmed(fl_text *out, const char *drawing) {
    while (*drawing) {
        size_t size = strcspn(drawing, "\n");
        size_t kept = size;
        while (kept > 0 && drawing[kept - 1] == ' ')
            kept--;
        fl_text_add_bytes(out, drawing, kept);
        fl_text_repeat(out, '\n', kept > 0);
        drawing += size + (drawing[size] == '\n');
    }
}

static fitline_status add_drawing(terminal *view, const fl_panel *panel, fitline_error *error) {
    fl_text script = {0};
    fl_text_format(&script,
                   "set terminal dumb nofeed noenhanced size %zu, %zu %s\nunset key\nset border 3\n"
                   "set xrange [0:1]\nset yrange [0:1]\n",
                   view->columns, fl_min(view->columns * 3 / 10, 32),
                   view->options->colour ? "ansi256" : "mono");
    fl_ticks x_ticks = ticks_across(view, &panel->x);
    fl_ticks y_ticks = fl_axis_ticks(&view->arena, &panel->y, 5);
    add_ticks(&script, 'x', &panel->x, &x_ticks);
    add_ticks(&script, 'y', &panel->y, &y_ticks);
    fl_plot plot = {.panel = panel, .frame = FL_STILL, .spacing = 1.0 / (double)view->columns};
    /* A character hides what is under it, so lines go under points. */
    size_t backdrops = 0;
    for (int kind = BACKDROP; kind >= SYMBOLS; kind--)
        for (const fl_layer *layer = panel->first; layer; layer = layer->next)
            if (is_drawn(panel, layer) && (int)kind_of(layer) == kind &&
                (kind != BACKDROP || backdrops++ % BACKDROP_STRIDE == 0))
                add_layer(view, &plot, layer);
    fl_plot_finish(&plot, &script);
    fl_script_wrap(&script);
    fl_text drawing = {0};
    fitline_status status =
        fl_gnuplot_draw(&(fl_gnuplot_job){.options = view->options, .script = &script}, &drawing, error);
    add_trimmed(view->out, fl_text_string(&drawing));
    fl_text_free(&drawing);
    fl_text_free(&script);
    return status;
}

static void add_axis_titles(terminal *view, const fl_panel *panel) {
    fl_text key = {0};
    fl_text_format(&key, "across: %s", panel->x.title);
    for (size_t i = 0; i < fl_min(panel->x.category_count, FL_MAX_TICKS); i++)
        fl_text_format(&key, "%s%zu = %s", i ? ", " : "; ", i + 1, panel->x.categories[i]);
    fl_text_format(&key, "   up: %s", panel->y.title);
    add_paragraph(view, fl_text_finish(&key, &view->arena));
}

static void add_legend(terminal *view, const fl_panel *panel) {
    fl_legend legend = {0};
    fl_legend_add(&legend, panel, 0);
    size_t used = 0;
    for (size_t i = 0; i < legend.count; i++) {
        const fl_layer *layer = legend.layers[i];
        if (!is_drawn(panel, layer))
            continue;
        char glyphs[3] = {glyph_of(panel, layer)};
        for (const fl_layer *other = layer->next; other; other = other->next)
            if (other->name && strcmp(other->name, layer->name) == 0 && kind_of(other) != kind_of(layer))
                glyphs[1] = glyph_of(panel, other);
        size_t width = fl_display_width(layer->name, strlen(layer->name)) + strlen("   xx ");
        bool wraps = used > 0 && used + width > view->columns;
        fl_text_format(view->out, "%s%s %s", wraps ? "\n" : used ? "   " : "", glyphs, layer->name);
        used = (wraps ? 0 : used) + width;
    }
    fl_text_repeat(view->out, '\n', used > 0);
}

fitline_status fl_render_terminal(const fitline_figure *figure, const fitline_draw_options *options,
                                  fl_text *out, fitline_error *error) {
    size_t columns = options->width > 0 ? (size_t)options->width : USUAL_COLUMNS;
    terminal view = {.options = options,
                     .columns = fl_min(fl_max(columns, FITLINE_FEWEST_COLUMNS), FITLINE_MOST_COLUMNS),
                     .out = out};
    add_paragraph(&view, figure->title);
    add_paragraph(&view, figure->caption);
    fitline_status status = FITLINE_OK;
    for (size_t i = 0; i < figure->panel_count && status == FITLINE_OK; i++) {
        const fl_panel *panel = &figure->panels[i];
        if (panel->is_3d)
            continue;
        fl_text_add(out, "\n");
        add_paragraph(&view, panel->title);
        status = add_drawing(&view, panel, error);
        add_axis_titles(&view, panel);
        add_legend(&view, panel);
    }
    for (size_t i = 0; i < figure->note_count; i++)
        add_paragraph(&view, figure->notes[i]);
    out->failed |= view.arena.failed;
    fl_arena_free(&view.arena);
    return status;
}
