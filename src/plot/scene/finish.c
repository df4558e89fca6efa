/* The options that suit any figure, which are applied once it is built: its panels, labels and scales. */
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "data/cell.h"
#include "plot/scene/axis.h"

enum { AXIS_COUNT = 3 };

/* Under equal scales, a frame that would be wider or narrower than these, for its height, gets more range. */
static const double WIDEST_FRAME = 3, NARROWEST_FRAME = 0.5;

/* ---- Panels ---- */

/* The first of several panels may have no title, and is then that of the data. */
static const char *title_of(const fl_panel *panel) {
    return panel->title ? panel->title : "Data";
}

static bool has_word(const char *title, const char *word) {
    while (*title) {
        size_t size = strcspn(title, " ");
        if (fl_cell_reads((fl_cell){.bytes = title, .size = size}, word))
            return true;
        title += size + (title[size] == ' ');
    }
    return false;
}

/* The first that the word names and that is not yet taken; or the number of panels. */
static size_t find_panel(const fitline_figure *figure, const char *word, const bool *is_taken) {
    size_t i = 0;
    for (; i < figure->panel_count; i++) {
        bool is_its_number = word[0] == (char)('1' + i) && !word[1];
        if (!is_taken[i] && (is_its_number || has_word(title_of(&figure->panels[i]), word)))
            break;
    }
    return i;
}

static fitline_status fail_to_find(fitline_figure *figure, const char *word, fitline_error *error) {
    const char *list = "";
    for (size_t i = 0; i < figure->panel_count; i++)
        list =
            fl_figure_format(figure, "%s%s%zu %s", list, i ? ", " : "", i + 1, title_of(&figure->panels[i]));
    return fl_fail(error, FITLINE_BAD_CALL, "'%s' names no further panel; this figure has %s",
                   fl_show(word).text, list);
}

static fitline_status choose_panels(fitline_figure *figure, fitline_error *error) {
    fl_panel chosen[FL_MAX_PANELS];
    bool is_taken[FL_MAX_PANELS] = {false};
    size_t count = 0;
    for (const char *rest = figure->options.panels; rest; rest = *rest ? rest + 1 : NULL) {
        rest += strspn(rest, " ");
        size_t size = strcspn(rest, ",");
        char *word = fl_arena_copy(&figure->arena, rest, size);
        FL_TRY(fl_arena_status(&figure->arena, error));
        for (char *letter = word; *letter; letter++)
            *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
        size_t found = find_panel(figure, word, is_taken);
        if (found == figure->panel_count)
            return fail_to_find(figure, word, error);
        is_taken[found] = true;
        chosen[count++] = figure->panels[found];
        rest += size;
    }
    memcpy(figure->panels, chosen, count * sizeof *chosen);
    figure->panel_count = count;
    return FITLINE_OK;
}

static void remove_bands(fl_panel *panel) {
    for (fl_layer **link = &panel->first; *link;)
        if ((*link)->mark == FL_MARK_BAND)
            *link = (*link)->next;
        else
            link = &(*link)->next;
}

/* ---- Axes ---- */

static fl_axis *axis_of(fl_panel *panel, size_t which) {
    return (fl_axis *[]){&panel->x, &panel->y, &panel->z}[which];
}

static double coordinate(fl_point point, size_t which) {
    return (double[]){point.x, point.y, point.z}[which];
}

/* Of what is in range and above 0: among the marked points if there are any, since a line or a band may come
 * as near to 0 as it likes. */
static fl_extent positive_extent(fitline_figure *figure, fl_panel *panel, size_t which) {
    const fl_axis *axis = axis_of(panel, which);
    fl_extent marked = FL_NO_EXTENT, all = FL_NO_EXTENT;
    for (const fl_layer *layer = panel->first; layer; layer = layer->next) {
        bool is_marked = layer->mark == FL_MARK_POINTS || layer->mark == FL_MARK_PATH;
        for (size_t i = 0; i < layer->count && layer->mark != FL_MARK_LABELS; i++) {
            double value = coordinate(layer->points[i], which);
            if (value <= 0 && is_marked)
                fl_figure_note(figure, "Values of 0 or less cannot be shown on a logarithmic axis.");
            if (!(value > 0 && value >= axis->low && value <= axis->high))
                continue;
            fl_extend(&all, value);
            if (is_marked)
                fl_extend(&marked, value);
        }
    }
    return marked.low < marked.high ? (fl_extent){marked.low, all.high} : all;
}

static fitline_status make_logarithmic(fitline_figure *figure, fl_panel *panel, size_t which,
                                       fitline_error *error) {
    fl_axis *axis = axis_of(panel, which);
    if (axis->scale == FL_DATES || axis->scale == FL_CATEGORIES)
        return fl_fail(error, FITLINE_BAD_CALL, "'%s' is no amount, and so cannot have a logarithmic axis",
                       fl_show(axis->title).text);
    axis->scale = FL_LOGARITHMIC;
    axis->unmarked = 0;
    if (axis->low > 0 && figure->options.ranges[which].low == axis->low)
        return FITLINE_OK;
    fl_extent extent = positive_extent(figure, panel, which);
    if (extent.low > extent.high)
        return fl_fail(error, FITLINE_BAD_DATA, "'%s' has no value above 0 for a logarithmic axis",
                       fl_show(axis->title).text);
    fl_frame_axis(axis, extent);
    return FITLINE_OK;
}

/* Every axis that has the title of the first panel's shows the same quantity, and changes with it. */
static fitline_status adjust_axis(fitline_figure *figure, size_t which, fitline_error *error) {
    const char *label = figure->options.labels[which], *log_axes = figure->options.log_axes;
    bool is_labelled = label && strcmp(label, "auto") != 0;
    bool is_logarithmic = log_axes && strchr(log_axes, "xyz"[which]);
    if (!is_labelled && !is_logarithmic)
        return FITLINE_OK;
    if (which == 2 && !figure->panels[0].is_3d)
        return fl_fail(error, FITLINE_BAD_CALL, "the first panel has two axes, and no z");
    const char *title = axis_of(&figure->panels[0], which)->title;
    for (fl_panel *panel = figure->panels; panel < figure->panels + figure->panel_count; panel++)
        for (size_t other = 0; other < AXIS_COUNT; other++) {
            fl_axis *axis = axis_of(panel, other);
            bool is_same =
                panel == figure->panels ? other == which : *title && strcmp(axis->title, title) == 0;
            if (is_same && is_logarithmic && axis->scale != FL_LOGARITHMIC) {
                FL_TRY(make_logarithmic(figure, panel, other, error));
                panel->has_equal_scales = false;
            }
            if (is_same && is_labelled)
                axis->title = fl_figure_text(&figure->arena, label, FL_TITLE_COLUMNS);
        }
    return FITLINE_OK;
}

static void widen_to(fl_axis *axis, double width) {
    double more = fmax(0, width - (axis->high - axis->low)) / 2;
    fl_set_range(axis, (fl_extent){axis->low - more, axis->high + more});
}

static fitline_status make_scales_equal(fl_panel *panel, fitline_error *error) {
    bool has_amounts = panel->x.scale != FL_CATEGORIES && panel->y.scale != FL_CATEGORIES &&
                       panel->x.scale != FL_LOGARITHMIC && panel->y.scale != FL_LOGARITHMIC;
    if (panel->is_3d || !has_amounts)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "equal scales need a flat first panel with two linear axes, which '%s' is not",
                       title_of(panel));
    widen_to(&panel->x, NARROWEST_FRAME * (panel->y.high - panel->y.low));
    widen_to(&panel->y, (panel->x.high - panel->x.low) / WIDEST_FRAME);
    panel->has_equal_scales = true;
    return FITLINE_OK;
}

static fitline_status apply_options(fitline_figure *figure, fitline_error *error) {
    FL_TRY(fl_arena_status(&figure->arena, error));
    if (figure->panel_count == 0)
        return FITLINE_OK;
    if (figure->options.panels)
        FL_TRY(choose_panels(figure, error));
    for (size_t i = 0; i < figure->panel_count && figure->options.without_bands; i++)
        remove_bands(&figure->panels[i]);
    for (size_t which = 0; which < AXIS_COUNT; which++)
        FL_TRY(adjust_axis(figure, which, error));
    if (figure->options.equal_axes)
        FL_TRY(make_scales_equal(&figure->panels[0], error));
    return fl_arena_status(&figure->arena, error);
}

fitline_status fl_figure_finish(fitline_figure *figure, fitline_status status, fitline_figure **out,
                                fitline_error *error) {
    if (status == FITLINE_OK)
        status = apply_options(figure, error);
    *out = status == FITLINE_OK ? figure : NULL;
    if (status != FITLINE_OK)
        fitline_figure_destroy(figure);
    return status;
}
