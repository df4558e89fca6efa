#include "plot/scene/figure.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "data/cell.h"
#include "data/dates.h"
#include "output/number_text.h"
#include "plot/scene/text_metrics.h"

static bool is_valid_range(fitline_range range) {
    return range.low < range.high && isfinite(range.low) && isfinite(range.high);
}

size_t fl_read_signed(const char *text, double *value) {
    size_t sign = *text == '-' || *text == '+';
    size_t size = fl_read_number(text + sign, strlen(text + sign), value);
    *value = *text == '-' ? -*value : *value;
    return size ? sign + size : 0;
}

static bool read_end(const char *text, size_t size, double *value) {
    return (size > 0 && fl_read_signed(text, value) == size) || fl_read_plain_date(text, size, value);
}

fitline_status fitline_range_read(const char *text, fitline_range *range, fitline_error *error) {
    if (!text || !range)
        return fl_fail(error, FITLINE_BAD_CALL, "reading a range needs its text and a place for it");
    *range = (fitline_range){0};
    if (fl_cell_reads((fl_cell){.bytes = text, .size = strlen(text)}, "auto"))
        return FITLINE_OK;
    for (const char *colon = strchr(text, ':'); colon;
         colon = strchr(colon + 1, ':')) /* a time has its own */
        if (read_end(text, (size_t)(colon - text), &range->low) &&
            read_end(colon + 1, strlen(colon + 1), &range->high) && is_valid_range(*range))
            return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_CALL,
                   "'%s' is not a range; write LOW:HIGH with LOW the less, as numbers or as dates such as "
                   "2024-03-09, or auto",
                   fl_show(text).text);
}

fitline_status fl_require_subject(const void *subject, fitline_figure **out, fitline_error *error) {
    if (out)
        *out = NULL;
    return subject && out
               ? FITLINE_OK
               : fl_fail(error, FITLINE_BAD_CALL, "a figure needs something to draw, and a place to go");
}

fitline_status fl_figure_create(const fitline_figure_options *options, const char *usual_title,
                                fitline_figure **figure, fitline_error *error) {
    fitline_figure_options given = options ? *options : (fitline_figure_options){0};
    for (size_t i = 0; i < FL_COUNT(given.ranges); i++)
        if ((given.ranges[i].low != 0 || given.ranges[i].high != 0) && !is_valid_range(given.ranges[i]))
            return fl_fail(error, FITLINE_BAD_CALL, "a range must be finite, and run from low to high");
    if (given.log_axes && (!*given.log_axes || given.log_axes[strspn(given.log_axes, "xyz")]))
        return fl_fail(error, FITLINE_BAD_CALL, "logarithmic axes are named x, y or z, as in xy; not '%s'",
                       fl_show(given.log_axes).text);
    if (given.log_axes && given.equal_axes)
        return fl_fail(error, FITLINE_BAD_CALL, "logarithmic axes cannot have equal scales");
    *figure = fl_owner_create(sizeof **figure);
    if (!*figure)
        return fl_no_memory(error);
    (*figure)->options = given;
    (*figure)->title = given.title ? fl_figure_text(&(*figure)->arena, given.title, FL_TITLE_COLUMNS)
                                   : fl_term_text(&(*figure)->arena, usual_title, FL_TITLE_COLUMNS);
    return FITLINE_OK;
}

void fitline_figure_destroy(fitline_figure *figure) {
    fl_owner_destroy(figure);
}

const char *fl_figure_text(fl_arena *arena, const char *text, size_t columns) {
    fl_text shown = {0};
    fl_text_add_printable(&shown, text, strlen(text));
    if (!shown.failed && fl_display_width(shown.bytes, shown.size) > columns) {
        shown.size = fl_bytes_within(fl_text_string(&shown), columns - 1);
        fl_text_add(&shown, "…");
    }
    const char *copy = fl_text_finish(&shown, arena);
    return copy ? copy : "";
}

const char *fl_term_text(fl_arena *arena, const char *text, size_t columns) {
    char *bare = fl_arena_string(arena, text);
    if (!bare)
        return "";
    char *end = bare;
    for (; *text; text++)
        if (*text != '`')
            *end++ = *text;
    *end = '\0';
    return fl_figure_text(arena, bare, columns);
}

const char *fl_format_in(fl_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = fl_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text ? text : "";
}

const char *fl_grouped_digits(fitline_figure *figure, int64_t count) {
    return fl_figure_format(figure, "%s", fl_show_count(count).text);
}

void fl_figure_note(fitline_figure *figure, const char *note) {
    for (size_t i = 0; i < figure->note_count; i++)
        if (strcmp(figure->notes[i], note) == 0)
            return;
    assert(figure->note_count < FL_MAX_NOTES);
    figure->notes[figure->note_count++] = note;
}

static fl_axis titled_axis(fitline_figure *figure, const char *title) {
    return (fl_axis){.title = fl_term_text(&figure->arena, title ? title : "", FL_TITLE_COLUMNS), .high = 1};
}

fl_panel *fl_add_panel(fitline_figure *figure, const char *title, const char *x_title, const char *y_title,
                       const char *z_title) {
    assert(figure->panel_count < FL_MAX_PANELS);
    fl_panel *panel = &figure->panels[figure->panel_count++];
    *panel = (fl_panel){.title = title,
                        .x = titled_axis(figure, x_title),
                        .y = titled_axis(figure, y_title),
                        .z = titled_axis(figure, z_title),
                        .is_3d = z_title != NULL};
    return panel;
}

fl_layer *fl_add_layer(fitline_figure *figure, fl_panel *panel, fl_mark mark, const char *name,
                       fl_style style) {
    fl_layer *layer = FL_NEW(&figure->arena, fl_layer, 1);
    if (!layer) {
        figure->spare = (fl_layer){.arena = &figure->arena};
        return &figure->spare;
    }
    *layer = (fl_layer){.mark = mark, .name = name, .style = style, .arena = &figure->arena};
    *(panel->last ? &panel->last->next : &panel->first) = layer;
    panel->last = layer;
    return layer;
}

void fl_add_point(fl_layer *layer, fl_point point) {
    if (FL_RESERVE(layer->arena, layer->points, layer->capacity, layer->count + 1))
        layer->points[layer->count++] = point;
}

void fl_add_text(fl_layer *layer, fl_point point, const char *text) {
    if (!FL_RESERVE(layer->arena, layer->texts, layer->text_capacity, layer->count + 1))
        return;
    layer->texts[layer->count] = text;
    fl_add_point(layer, point);
}

void fl_add_break(fl_layer *layer) {
    fl_add_point(layer, (fl_point){NAN, NAN, NAN});
}

void fl_show_in_frame(const fitline_figure *figure, fl_layer *layer, size_t frame, size_t from) {
    if (!layer->frames)
        layer->frames = FL_NEW(layer->arena, fl_span, figure->frame_count + 1);
    if (layer->frames)
        *(frame == FL_STILL ? &layer->still : &layer->frames[frame]) = (fl_span){from, layer->count};
}

fl_span fl_shown_points(const fl_layer *layer, size_t frame) {
    if (!layer->frames)
        return (fl_span){0, layer->count};
    return frame == FL_STILL ? layer->still : layer->frames[frame];
}

size_t fl_thinned(size_t index, size_t kept, size_t count) {
    if (kept < 2)
        return count - 1;
    double share = (double)index / (double)(kept - 1);
    return index + (size_t)lround(share * share * share * (double)(count - kept));
}
