/* A figure as JSON. docs/figures.md describes the fields. */

#include "base/json.h"
#include "plot/render/render.h"
#include "plot/scene/axis.h"
#include "plot/scene/colours.h"

enum { TICKS = 5 };

static json_t *colour_json(uint32_t colour) {
    return json_sprintf("#%06x", colour);
}

/* `offset` is that of x, y or z in a point. */
static json_t *coordinates_json(const fl_layer *layer, size_t offset) {
    json_t *array = json_array();
    for (size_t i = 0; i < layer->count; i++)
        array = fl_json_append(array,
                               fl_json_number(*(const double *)((const char *)&layer->points[i] + offset)));
    return array;
}

static json_t *span_json(fl_span span) {
    return json_pack("[I,I]", (json_int_t)span.from, (json_int_t)span.to);
}

static json_t *frames_json(const fitline_figure *figure, const fl_layer *layer) {
    if (!layer->frames)
        return json_null();
    json_t *array = json_array();
    for (size_t i = 0; i < figure->frame_count; i++)
        array = fl_json_append(array, span_json(layer->frames[i]));
    return array;
}

static json_t *style_json(const fl_style *style) {
    static const char *const symbols[FL_SYMBOL_COUNT] = {
        [FL_CIRCLE] = "circle", [FL_TRIANGLE] = "triangle", [FL_SQUARE] = "square", [FL_DIAMOND] = "diamond",
        [FL_WEDGE] = "wedge",   [FL_CROSS] = "cross",       [FL_RING] = "ring"};
    return json_pack("{s:o,s:f,s:f,s:f,s:s,s:b,s:b}", "colour", colour_json(style->colour), "opacity",
                     1 - style->transparency, "width", style->width, "size", style->size, "symbol",
                     symbols[style->symbol], "dashed", style->is_dashed, "backdrop", style->is_backdrop);
}

static json_t *layer_json(const fitline_figure *figure, const fl_panel *panel, const fl_layer *layer) {
    static const char *const marks[] = {
        [FL_MARK_POINTS] = "points",  [FL_MARK_LINE] = "line",     [FL_MARK_PATH] = "path",
        [FL_MARK_BAND] = "band",      [FL_MARK_ARROWS] = "arrows", [FL_MARK_LABELS] = "labels",
        [FL_MARK_SURFACE] = "surface"};
    bool has_z = panel->is_3d || layer->mark == FL_MARK_BAND || layer->mark == FL_MARK_SURFACE;
    return json_pack("{s:s,s:s?,s:o,s:o,s:o,s:o,s:o,s:I,s:o,s:o,s:o}", "mark", marks[layer->mark], "name",
                     layer->name, "style", style_json(&layer->style), "x",
                     coordinates_json(layer, offsetof(fl_point, x)), "y",
                     coordinates_json(layer, offsetof(fl_point, y)), "z",
                     has_z ? coordinates_json(layer, offsetof(fl_point, z)) : json_null(), "texts",
                     layer->texts ? fl_json_strings(layer->texts, layer->count) : json_null(), "columns",
                     (json_int_t)layer->columns, "shades",
                     layer->shades ? fl_json_numbers(layer->shades, layer->count) : json_null(), "still",
                     span_json(fl_shown_points(layer, FL_STILL)), "frames", frames_json(figure, layer));
}

static json_t *axis_json(const fl_axis *axis) {
    static const char *const scales[] = {[FL_LINEAR] = "linear",
                                         [FL_LOGARITHMIC] = "log",
                                         [FL_WHOLE] = "whole",
                                         [FL_DATES] = "dates",
                                         [FL_CATEGORIES] = "categories"};
    fl_arena labels = {0};
    fl_ticks ticks = fl_axis_ticks(&labels, axis, TICKS);
    fl_arena_free(&labels);
    return json_pack("{s:s,s:o,s:f,s:f,s:s,s:o}", "title", axis->title, "ticks",
                     fl_json_numbers(ticks.values, ticks.count), "low", axis->low, "high", axis->high,
                     "scale", scales[axis->scale], "categories",
                     fl_json_strings(axis->categories, axis->category_count));
}

static json_t *panel_json(const fitline_figure *figure, const fl_panel *panel) {
    json_t *layers = json_array();
    for (const fl_layer *layer = panel->first; layer; layer = layer->next)
        if (layer->count > 0)
            layers = fl_json_append(layers, layer_json(figure, panel, layer));
    return json_pack("{s:s?,s:b,s:f,s:o,s:o,s:o,s:o}", "title", panel->title, "is_3d", panel->is_3d,
                     "azimuth", panel->azimuth, "x", axis_json(&panel->x), "y", axis_json(&panel->y), "z",
                     axis_json(&panel->z), "layers", layers);
}

json_t *fl_figure_json(const fitline_figure *figure) {
    json_t *panels = json_array();
    for (size_t i = 0; i < figure->panel_count; i++)
        panels = fl_json_append(panels, panel_json(figure, &figure->panels[i]));
    json_t *shades = json_array();
    for (int i = 0; i < FL_SHADE_STOPS; i++)
        shades = fl_json_append(shades, colour_json(fl_shade_colour(i / (FL_SHADE_STOPS - 1.0))));
    return json_pack("{s:s?,s:s?,s:o,s:o,s:o,s:o}", "title", figure->title, "caption", figure->caption,
                     "notes", fl_json_strings(figure->notes, figure->note_count), "frames",
                     fl_json_strings(figure->frame_captions, figure->frame_count), "shades", shades, "panels",
                     panels);
}
