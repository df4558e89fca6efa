#include "plot/render/gnuplot_script.h"

#include <string.h>

/* Gnuplot 6.0.5 loses its place in a script after a line of over 2,047 bytes. */
enum { LONGEST_LINE = 500 };

#define SURFACE_REACH 20 /* gnuplot cuts a surface at the top; it only needs the numbers to be moderate */

fl_number_text fl_script_number(double value) {
    return fl_show_number(round(value * 1e5) / 1e5 + 0.0, 10);
}

#define WORD_JOINER "\u2060" /* has no width and no glyph */
#define REPLACEMENT_CHARACTER "\ufffd"

/* Where gnuplot would not show the start of `text` as it is, gives what to write instead, and the bytes that
 * it replaces. Version 6 reads \U+ as an escape in any string. The SVG terminal passes on "&#x" and ">" as
 * they are, which also lets us write references of our own. */
static const char *substitute(const char *text, bool is_svg, size_t *size) {
    static const struct {
        const char *text, *in_svg, *elsewhere;
    } substitutes[] = {
        {"\\U+", "&#x5c;U+", "\\" WORD_JOINER "U+"},   {"&", "&#x26;", NULL}, {">", "&#x3e;", NULL},
        {"\xef\xbf\xbe", REPLACEMENT_CHARACTER, NULL}, /* XML has no U+FFFE or U+FFFF */
        {"\xef\xbf\xbf", REPLACEMENT_CHARACTER, NULL},
    };
    for (size_t i = 0; i < FL_COUNT(substitutes); i++) {
        const char *instead = is_svg ? substitutes[i].in_svg : substitutes[i].elsewhere;
        if (instead && strncmp(text, substitutes[i].text, strlen(substitutes[i].text)) == 0) {
            *size = strlen(substitutes[i].text);
            return instead;
        }
    }
    *size = 1;
    return NULL;
}

/* Gnuplot runs backquotes and expands @ before it reads a string, and reads octal escapes after, so every
 * ASCII mark is written in octal. */
static void add_literal_bytes(fl_text *script, const char *text, size_t size, bool is_format) {
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
        if (byte >= 0x80 || is_letter || byte == ' ')
            fl_text_add_bytes(script, text + i, 1);
        else
            fl_text_format(script, byte == '%' && is_format ? "\\%03o\\045" : "\\%03o", byte);
    }
}

static void add_string(fl_text *script, const char *text, bool is_svg, bool is_format) {
    fl_text_add(script, "\"");
    for (size_t size = 0; *text; text += size) {
        const char *instead = substitute(text, is_svg, &size);
        add_literal_bytes(script, instead ? instead : text, instead ? strlen(instead) : size, is_format);
    }
    fl_text_add(script, "\"");
}

void fl_script_add_string(fl_text *script, const char *text, bool is_svg) {
    add_string(script, text, is_svg, false);
}

void fl_script_add_ticks(fl_text *script, const fl_axis *axis, const fl_ticks *ticks, bool is_svg) {
    fl_text_add(script, "(");
    for (size_t i = 0; i < ticks->count; i++) {
        add_string(script, ticks->labels[i], is_svg, true);
        fl_text_format(script, " %s, ", fl_script_number(fl_axis_share(axis, ticks->values[i])).text);
    }
    /* An empty list would bring back gnuplot's own ticks. */
    fl_text_add(script, "\"\" -1)");
}

void fl_script_wrap(fl_text *script) {
    fl_text wrapped = {.failed = script->failed};
    for (const char *rest = fl_text_string(script); *rest;) {
        const char *line_end = memchr(rest, '\n', strnlen(rest, LONGEST_LINE + 1));
        size_t size = line_end ? (size_t)(line_end + 1 - rest) : strnlen(rest, LONGEST_LINE);
        while ((rest[size] & 0xc0) == 0x80) /* keeps a character whole */
            size++;
        fl_text_add_bytes(&wrapped, rest, size);
        rest += size;
        if (!line_end && *rest && *rest != '\n')
            fl_text_add(&wrapped, "\\\n");
    }
    fl_text_free(script);
    *script = wrapped;
}

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

static fl_point between(fl_point from, fl_point to, double share) {
    return (fl_point){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y),
                      from.z + share * (to.z - from.z)};
}

static double distance(fl_point from, fl_point to) {
    return hypot(hypot(to.x - from.x, to.y - from.y), to.z - from.z);
}

/* Narrows `part` to the shares of the way for which one coordinate is inside (Liang and Barsky). */
static void narrow(fl_extent *part, double from, double to) {
    if (!isfinite(to - from) || (from == to && !fl_is_unit_share(from))) {
        *part = FL_NO_EXTENT;
    } else if (from != to) {
        double at_low = (-FL_SHARE_SLACK - from) / (to - from);
        double at_high = (1 + FL_SHARE_SLACK - from) / (to - from);
        part->low = fmax(part->low, fmin(at_low, at_high));
        part->high = fmin(part->high, fmax(at_low, at_high));
    }
}

/* Cuts a segment to the panel, and returns whether any of it is left. */
static bool clip(fl_point *from, fl_point *to) {
    /* Measured from an end that is far away, the part that is inside would be lost in rounding. */
    bool is_reversed = distance(*from, (fl_point){0}) > distance(*to, (fl_point){0});
    fl_point *near = is_reversed ? to : from;
    fl_point *far = is_reversed ? from : to;
    fl_extent part = {0, 1};
    narrow(&part, near->x, far->x);
    narrow(&part, near->y, far->y);
    narrow(&part, near->z, far->z);
    if (part.low > part.high)
        return false;
    fl_point start = *near;
    *near = between(start, *far, part.low);
    *far = between(start, *far, part.high);
    return true;
}

static void add_row(fl_plot *plot, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fl_text_add(&plot->rows, isnan(values[i]) ? "NaN" : fl_script_number(values[i]).text);
        fl_text_add(&plot->rows, i + 1 < count ? " " : "\n");
    }
}

static void add_share(fl_plot *plot, fl_point share) {
    const double values[] = {clamp(share.x, 0, 1), clamp(share.y, 0, 1), clamp(share.z, 0, 1)};
    add_row(plot, values, plot->panel->is_3d ? 3 : 2);
}

/* Makes a data block of the rows so far. Gnuplot complains of a clause with no data, so then there is none.
 */
static void end_clause(fl_plot *plot, const char *columns, const char *with) {
    if (plot->rows.size == 0)
        return;
    plot->block_count++;
    fl_text_format(&plot->blocks, "$data%d << END\n%sEND\n", plot->block_count, fl_text_string(&plot->rows));
    fl_text_format(&plot->clauses, ", $data%d using %s with %s", plot->block_count, columns, with);
    plot->rows.size = 0;
}

static const char *point_columns(const fl_plot *plot) {
    return plot->panel->is_3d ? "1:2:3" : "1:2";
}

void fl_plot_points(fl_plot *plot, const fl_layer *layer, const char *with) {
    fl_span shown = fl_shown_points(layer, plot->frame);
    for (size_t i = shown.from; i < shown.to; i++) {
        fl_point share = fl_panel_share(plot->panel, layer->points[i]);
        if (fl_share_is_inside(share))
            add_share(plot, share);
    }
    end_clause(plot, point_columns(plot), with);
}

/* `is_drawing` says whether the last segment ended inside, so that this one goes on from it. */
static void add_segment(fl_plot *plot, fl_point from, fl_point to, bool *is_drawing) {
    from = fl_panel_share(plot->panel, from);
    to = fl_panel_share(plot->panel, to);
    bool goes_on = *is_drawing;
    *is_drawing = fl_share_is_inside(to);
    if (!clip(&from, &to)) {
        *is_drawing = false;
        return;
    }
    if (!goes_on) {
        fl_text_add(&plot->rows, "\n\n"); /* after only one, splot would join the lines into a mesh */
        add_share(plot, from);
    }
    int pieces = plot->spacing > 0 ? (int)ceil(distance(from, to) / plot->spacing) : 1;
    for (int piece = 1; piece < pieces; piece++)
        add_share(plot, between(from, to, (double)piece / pieces));
    add_share(plot, to);
}

static fl_point upper_edge(fl_point point) {
    return (fl_point){.x = point.x, .y = point.z};
}

void fl_plot_lines(fl_plot *plot, const fl_layer *layer, const char *with) {
    fl_span shown = fl_shown_points(layer, plot->frame);
    bool is_drawing = false;
    for (size_t i = shown.from; i + 1 < shown.to; i += layer->mark == FL_MARK_ARROWS ? 2 : 1) {
        is_drawing &= layer->mark != FL_MARK_ARROWS;
        add_segment(plot, layer->points[i], layer->points[i + 1], &is_drawing);
    }
    is_drawing = false;
    for (size_t i = shown.from; i + 1 < shown.to && layer->mark == FL_MARK_BAND; i++)
        add_segment(plot, upper_edge(layer->points[i]), upper_edge(layer->points[i + 1]), &is_drawing);
    end_clause(plot, point_columns(plot), with);
}

void fl_plot_band(fl_plot *plot, const fl_layer *layer, const char *with) {
    fl_span shown = fl_shown_points(layer, plot->frame);
    for (size_t i = shown.from; i < shown.to; i++) {
        fl_point low = fl_panel_share(plot->panel, layer->points[i]);
        fl_point high = fl_panel_share(plot->panel, upper_edge(layer->points[i]));
        if (fl_is_unit_share(low.x) && !isnan(low.y + high.y))
            add_row(plot, (double[]){low.x, clamp(low.y, 0, 1), clamp(high.y, 0, 1)}, 3);
        else if (plot->rows.size > 0)
            fl_text_add(&plot->rows, "\n");
    }
    end_clause(plot, "1:2:3", with);
}

void fl_plot_arrows(fl_plot *plot, const fl_layer *layer, const char *with) {
    fl_span shown = fl_shown_points(layer, plot->frame);
    for (size_t i = shown.from; i + 1 < shown.to; i += 2) {
        fl_point from = fl_panel_share(plot->panel, layer->points[i]);
        fl_point to = fl_panel_share(plot->panel, layer->points[i + 1]);
        if (clip(&from, &to) && distance(from, to) > FL_SHORTEST_ARROW)
            add_row(plot, (double[]){from.x, from.y, to.x, to.y}, 4);
    }
    end_clause(plot, "1:2:($3-$1):($4-$2)", with);
}

void fl_plot_surface(fl_plot *plot, const fl_layer *layer, const char *with) {
    for (size_t i = 0; i < layer->count; i++) {
        fl_point share = fl_panel_share(plot->panel, layer->points[i]);
        double height = isnan(share.z) ? NAN : clamp(share.z, -SURFACE_REACH, SURFACE_REACH);
        add_row(plot, (double[]){share.x, share.y, height, layer->shades ? layer->shades[i] : 0}, 4);
        if ((i + 1) % layer->columns == 0)
            fl_text_add(&plot->rows, "\n");
    }
    end_clause(plot, "1:2:3:4", with);
}

void fl_plot_finish(fl_plot *plot, fl_text *script) {
    /* A first point, out of sight, lets a panel with nothing in it have axes. */
    fl_text_format(script, "$hidden << END\n-1 -1 -1\nEND\n%s%s $hidden with dots%s\n",
                   fl_text_string(&plot->blocks), plot->panel->is_3d ? "splot" : "plot",
                   fl_text_string(&plot->clauses));
    script->failed |= plot->clauses.failed || plot->blocks.failed || plot->rows.failed;
    fl_text_free(&plot->clauses);
    fl_text_free(&plot->blocks);
    fl_text_free(&plot->rows);
}
