/* A figure as JSON. docs/figures.md describes the fields. */
#include <stdio.h>

#include "plot/render/render.h"
#include "plot/scene/axis.h"
#include "plot/scene/colours.h"

enum { TICKS = 5 };

static void add_colour(fl_json *json, const char *key, uint32_t colour) {
    char text[sizeof "#ffffffff"];
    snprintf(text, sizeof text, "#%06x", colour);
    fl_json_add_string(json, key, text);
}

/* `offset` is that of x, y or z in a point. */
static void add_coordinates(fl_json *json, const char *key, const fl_layer *layer, size_t offset) {
    fl_json_open_array(json, key);
    for (size_t i = 0; i < layer->count; i++)
        fl_json_add_number(json, NULL, *(const double *)((const char *)&layer->points[i] + offset));
    fl_json_close_array(json);
}

static void add_span(fl_json *json, const char *key, fl_span span) {
    fl_json_open_array(json, key);
    fl_json_add_integer(json, NULL, (int64_t)span.from);
    fl_json_add_integer(json, NULL, (int64_t)span.to);
    fl_json_close_array(json);
}

static void add_frames(fl_json *json, const fitline_figure *figure, const fl_layer *layer) {
    if (!layer->frames) {
        fl_json_add_null(json, "frames");
        return;
    }
    fl_json_open_array(json, "frames");
    for (size_t i = 0; i < figure->frame_count; i++)
        add_span(json, NULL, layer->frames[i]);
    fl_json_close_array(json);
}

static void add_style(fl_json *json, const fl_style *style) {
    static const char *const symbols[FL_SYMBOL_COUNT] = {
        [FL_CIRCLE] = "circle", [FL_TRIANGLE] = "triangle", [FL_SQUARE] = "square", [FL_DIAMOND] = "diamond",
        [FL_WEDGE] = "wedge",   [FL_CROSS] = "cross",       [FL_RING] = "ring"};
    fl_json_open_object(json, "style");
    add_colour(json, "colour", style->colour);
    fl_json_add_number(json, "opacity", 1 - style->transparency);
    fl_json_add_number(json, "width", style->width);
    fl_json_add_number(json, "size", style->size);
    fl_json_add_string(json, "symbol", symbols[style->symbol]);
    fl_json_add_boolean(json, "dashed", style->is_dashed);
    fl_json_add_boolean(json, "backdrop", style->is_backdrop);
    fl_json_close_object(json);
}

static void add_layer(fl_json *json, const fitline_figure *figure, const fl_panel *panel,
                      const fl_layer *layer) {
    static const char *const marks[] = {
        [FL_MARK_POINTS] = "points",  [FL_MARK_LINE] = "line",     [FL_MARK_PATH] = "path",
        [FL_MARK_BAND] = "band",      [FL_MARK_ARROWS] = "arrows", [FL_MARK_LABELS] = "labels",
        [FL_MARK_SURFACE] = "surface"};
    fl_json_open_object(json, NULL);
    fl_json_add_string(json, "mark", marks[layer->mark]);
    fl_json_add_string(json, "name", layer->name);
    add_style(json, &layer->style);
    add_coordinates(json, "x", layer, offsetof(fl_point, x));
    add_coordinates(json, "y", layer, offsetof(fl_point, y));
    if (panel->is_3d || layer->mark == FL_MARK_BAND || layer->mark == FL_MARK_SURFACE)
        add_coordinates(json, "z", layer, offsetof(fl_point, z));
    else
        fl_json_add_null(json, "z");
    if (layer->texts)
        fl_json_add_strings(json, "texts", layer->texts, layer->count);
    else
        fl_json_add_null(json, "texts");
    fl_json_add_integer(json, "columns", (int64_t)layer->columns);
    if (layer->shades)
        fl_json_add_numbers(json, "shades", layer->shades, layer->count);
    else
        fl_json_add_null(json, "shades");
    add_span(json, "still", fl_shown_points(layer, FL_STILL));
    add_frames(json, figure, layer);
    fl_json_close_object(json);
}

static void add_axis(fl_json *json, const char *key, const fl_axis *axis) {
    static const char *const scales[] = {[FL_LINEAR] = "linear",
                                         [FL_LOGARITHMIC] = "log",
                                         [FL_WHOLE] = "whole",
                                         [FL_DATES] = "dates",
                                         [FL_CATEGORIES] = "categories"};
    fl_arena labels = {0};
    fl_ticks ticks = fl_axis_ticks(&labels, axis, TICKS);
    fl_arena_free(&labels);
    fl_json_open_object(json, key);
    fl_json_add_string(json, "title", axis->title);
    fl_json_add_numbers(json, "ticks", ticks.values, ticks.count);
    fl_json_add_number(json, "low", axis->low);
    fl_json_add_number(json, "high", axis->high);
    fl_json_add_string(json, "scale", scales[axis->scale]);
    fl_json_add_strings(json, "categories", axis->categories, axis->category_count);
    fl_json_close_object(json);
}

static void add_panel(fl_json *json, const fitline_figure *figure, const fl_panel *panel) {
    fl_json_open_object(json, NULL);
    fl_json_add_string(json, "title", panel->title);
    fl_json_add_boolean(json, "is_3d", panel->is_3d);
    fl_json_add_boolean(json, "equal_scales", panel->has_equal_scales);
    fl_json_add_number(json, "azimuth", panel->azimuth);
    add_axis(json, "x", &panel->x);
    add_axis(json, "y", &panel->y);
    add_axis(json, "z", &panel->z);
    fl_json_open_array(json, "layers");
    for (const fl_layer *layer = panel->first; layer; layer = layer->next)
        if (layer->count > 0)
            add_layer(json, figure, panel, layer);
    fl_json_close_array(json);
    fl_json_close_object(json);
}

void fl_json_add_figure(fl_json *json, const fitline_figure *figure) {
    fl_json_open_object(json, NULL);
    fl_json_add_string(json, "title", figure->title);
    fl_json_add_string(json, "caption", figure->caption);
    fl_json_add_strings(json, "notes", figure->notes, figure->note_count);
    fl_json_add_strings(json, "frames", figure->frame_captions, figure->frame_count);
    fl_json_open_array(json, "shades");
    for (int i = 0; i < FL_SHADE_STOPS; i++)
        add_colour(json, NULL, fl_shade_colour(i / (FL_SHADE_STOPS - 1.0)));
    fl_json_close_array(json);
    fl_json_open_array(json, "panels");
    for (size_t i = 0; i < figure->panel_count; i++)
        add_panel(json, figure, &figure->panels[i]);
    fl_json_close_array(json);
    fl_json_close_object(json);
}
