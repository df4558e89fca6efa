/* Each group is drawn as a lone fit is, in a spare panel, whose layers then move to the one they share. */
#include "plot/panels/group_panels.h"

#include "base/spelling.h"
#include "fit/group_walk.h"
#include "plot/panels/fit_panels.h"
#include "plot/scene/colours.h"

enum { MOST_RESPONSES = FL_LARGE_PANELS - 1 };

typedef struct {
    fitline_figure *figure;
    size_t drawn; /* groups so far */
} overlay;

static void widen(fl_axis *axis, const fl_axis *other) {
    axis->low = fmin(axis->low, other->low);
    axis->high = fmax(axis->high, other->high);
}

static bool is_diagonal(const fl_layer *layer) {
    return layer->mark == FL_MARK_LINE && layer->style.colour == FL_INK && layer->count == 2;
}

/* Stretches the panel's line of observed = fitted, if it has one, over another. */
static bool join_diagonal(const fl_panel *panel, const fl_layer *other) {
    for (fl_layer *layer = panel->first; layer; layer = layer->next)
        if (is_diagonal(layer)) {
            double low = fmin(layer->points[0].x, other->points[0].x);
            double high = fmax(layer->points[1].x, other->points[1].x);
            layer->points[0] = (fl_point){.x = low, .y = low};
            layer->points[1] = (fl_point){.x = high, .y = high};
            return true;
        }
    return false;
}

/* Bands would hide other groups' lines, so they are left out. */
static void move_layers(fl_layer *layer, fl_panel *to, const char *name, fl_style style) {
    for (fl_layer *next; layer; layer = next) {
        next = layer->next;
        if (layer->mark == FL_MARK_BAND || (is_diagonal(layer) && join_diagonal(to, layer)))
            continue;
        if (!is_diagonal(layer)) {
            layer->name = name;
            layer->style.colour = style.colour;
            layer->style.symbol = style.symbol;
            layer->style.is_dashed = style.is_dashed;
        }
        layer->next = NULL;
        *(to->last ? &to->last->next : &to->first) = layer;
        to->last = layer;
    }
}

static fitline_status add_response(const overlay *o, const fl_visited_group *group, fl_model_rows *rows,
                                   size_t response, fitline_error *error) {
    fitline_figure *figure = o->figure;
    /* Colours stand for the groups, so none are left for the levels of a factor. */
    bool has_levels = rows->source.schema.factor_count > 0 || group->model->absorbed.label;
    if (has_levels || rows->scatters[response].arrangement != FL_ALONG_NUMBER)
        rows->scatters[response].arrangement = FL_ALONG_FITTED;
    FL_TRY(fl_add_fit_panels(figure, rows, response, false, error));
    fl_panel *shared = &figure->panels[response], own = figure->panels[figure->panel_count - 1];
    if (o->drawn == 0)
        shared->first = shared->last = NULL;
    else
        figure->panel_count--;
    widen(&shared->x, &own.x);
    widen(&shared->y, &own.y);
    move_layers(own.first, shared, fl_figure_text(&figure->arena, group->name, FL_NAME_COLUMNS),
                fl_series_style(o->drawn));
    return fl_arena_status(&figure->arena, error);
}

static fitline_status add_group(void *context, const fl_visited_group *group, fitline_error *error) {
    overlay *o = context;
    fl_model_rows rows = {0};
    fitline_status status =
        fl_model_rows_load(&rows, group->model, group->table, o->figure, MOST_RESPONSES, false, error);
    for (size_t r = 0; r < rows.response_count && status == FITLINE_OK; r++)
        status = add_response(o, group, &rows, r, error);
    fl_arena_free(&rows.arena);
    o->drawn++;
    return status;
}

fitline_status fl_add_group_panels(fitline_figure *figure, const fitline_groups *groups, fitline_data *data,
                                   fitline_error *error) {
    const fitline_model *shared = groups->shared;
    if (!data)
        return fl_fail(error, FITLINE_BAD_CALL, "a figure of a fit needs its data");
    if (groups->count > FL_MAX_COLOURS)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "a figure tells at most %d groups apart, and there are %zu; choose some with %s",
                       FL_MAX_COLOURS, groups->count, FL_OPTION(figure->options.run.spelling, "where"));
    overlay o = {.figure = figure};
    FL_TRY(fl_walk_groups(groups, data, &figure->options.run, add_group, &o, error));
    figure->note_count = 0; /* each was about one group */
    if (shared->summaries->n > FL_SAMPLE_ROWS)
        fl_figure_note(figure, "A large group shows a sample of its rows.");
    if (shared->solution.response_count > MOST_RESPONSES)
        fl_figure_note(figure, fl_figure_format(figure, "The first %d of %zu responses are shown.",
                                                MOST_RESPONSES, shared->solution.response_count));
    if (o.drawn < groups->count)
        fl_figure_note(figure, "Groups that have no fit are left out.");
    figure->caption = fl_figure_format(figure, "A fit for each %s, n = %s",
                                       fl_figure_text(&figure->arena, shared->spec.by, FL_NAME_COLUMNS),
                                       fl_grouped_digits(figure, shared->summaries->n));
    return FITLINE_OK;
}
