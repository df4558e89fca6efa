#include "plot/panels/event_study.h"

#include <string.h>

#include "model/estimator.h"
#include "plot/panels/estimate_marks.h"
#include "plot/panels/guides.h"
#include "plot/scene/axis.h"
#include "plot/scene/colours.h"

/* The room round the marks, as a share of their range. */
static const double MARGIN = 0.06;
static const double MARK_SIZE = 7, LINE_WIDTH = 1.8;

typedef struct {
    fitline_figure *figure;
    const fitline_model *model;
    const fl_design *design;
    size_t term;
    const fl_level_list *periods;
    double *places; /* of the periods along the axis */
} study;

static bool is_event_study(const fl_schema *schema, const fl_term *term) {
    return term->count > 0 && term->count <= 2 && fl_term_part(schema, term, 0)->is_period &&
           (term->count == 1 || fl_term_part(schema, term, 1)->kind == FL_POWER);
}

/* Periods that are numbers lie at their values, and others in their order. */
static void place_periods(const study *s, fl_axis *axis) {
    const fl_level_list *periods = s->periods;
    bool are_numbers = true, are_whole = true;
    for (size_t i = 0; i < periods->count; i++) {
        are_numbers &= fl_read_signed(periods->names[i], &s->places[i]) == strlen(periods->names[i]);
        are_whole &= s->places[i] == floor(s->places[i]);
    }
    axis->scale = !are_numbers ? FL_CATEGORIES : are_whole ? FL_WHOLE : FL_LINEAR;
    const char **names = are_numbers ? NULL : FL_NEW(&s->figure->arena, const char *, periods->count);
    for (size_t i = 0; names && i < periods->count; i++) {
        s->places[i] = (double)i;
        names[i] = fl_figure_text(&s->figure->arena, periods->names[i], FL_NAME_COLUMNS);
    }
    axis->categories = names;
    axis->category_count = names ? periods->count : 0;
    fl_extent extent = {s->places[0], s->places[0]};
    for (size_t i = 1; i < periods->count; i++)
        fl_extend(&extent, s->places[i]);
    fl_set_range(axis, fl_chosen_range(s->figure, 0, fl_padded(extent, MARGIN)));
}

static fl_panel *add_panel(const study *s, size_t response) {
    const fl_schema *schema = s->design->schema;
    const fl_term *term = &schema->terms[s->term];
    fl_arena *arena = &s->figure->arena;
    const char *outcome = fl_term_text(arena, s->model->summaries[response].response, FL_NAME_COLUMNS);
    const char *effect =
        term->count == 1
            ? fl_figure_format(s->figure, "effect on %s", outcome)
            : fl_figure_format(s->figure, "effect of %s on %s",
                               fl_term_text(arena, fl_term_part(schema, term, 1)->label, FL_NAME_COLUMNS),
                               outcome);
    return fl_add_panel(s->figure, NULL, fl_term_part(schema, term, 0)->label, effect, NULL);
}

static void draw(const study *s, size_t response) {
    fitline_figure *figure = s->figure;
    const fl_term *term = &s->design->schema->terms[s->term];
    fl_panel *panel = add_panel(s, response);
    place_periods(s, &panel->x);
    fl_add_reference_line(figure, panel, NULL, (fl_point){.x = panel->x.low}, (fl_point){.x = panel->x.high});
    fl_style style = {.colour = fl_series_style(0).colour, .width = LINE_WIDTH, .size = MARK_SIZE};
    const char *name = "estimate";
    if (fl_estimator_has(s->model->estimator, FL_STANDARD_ERRORS))
        name = fl_figure_format(figure, "estimate, with its %s%% interval",
                                fl_show_number(100 * s->model->level, 6).text);
    fl_estimate_marks marks = fl_add_estimate_marks(figure, panel, name, style, false);
    fl_extent heights = {0, 0};
    size_t first = s->design->first_columns[s->term], choices[FL_MAX_INTERACTION];
    for (size_t j = first; j < s->design->first_columns[s->term + 1]; j++) {
        const fitline_coefficient *c =
            &s->model->summaries[response].coefficients[j - fl_first_listed(s->model)];
        fl_design_choices(s->design, term, j - first, choices);
        fl_mark_estimate(&marks, s->places[choices[0]], c);
        const double ends[] = {c->estimate, c->conf_low, c->conf_high};
        for (size_t i = 0; i < FL_COUNT(ends); i++)
            fl_extend(&heights, isfinite(ends[i]) ? ends[i] : 0);
    }
    style.symbol = FL_RING;
    if (!(term->every_level & 1))
        fl_add_xy(fl_add_layer(figure, panel, FL_MARK_POINTS, "reference", style),
                  s->places[s->design->baselines[term->parts[0]]], 0);
    fl_set_range(&panel->y, fl_chosen_range(figure, 1, fl_padded(heights, MARGIN)));
}

static fitline_status add_studies(fl_arena *scratch, fitline_figure *figure, const fitline_model *model,
                                  fitline_error *error) {
    fl_schema schema;
    fl_design design;
    FL_TRY(fl_schema_create(scratch, &model->spec, NULL, &schema, error));
    FL_TRY(fl_design_create(scratch, &schema, model->solution.coding, &design, error));
    for (size_t t = 0; t < schema.term_count; t++) {
        if (!is_event_study(&schema, &schema.terms[t]))
            continue;
        study s = {figure,
                   model,
                   &design,
                   t,
                   &design.coding.levels[fl_term_part(&schema, &schema.terms[t], 0)->index],
                   NULL};
        if (!(s.places = FL_NEW(scratch, double, s.periods->count)))
            return fl_no_memory(error);
        for (size_t r = 0; r < model->solution.response_count && figure->panel_count < FL_MAX_PANELS; r++)
            draw(&s, r);
    }
    return FITLINE_OK;
}

fitline_status fl_add_event_studies(fitline_figure *figure, const fitline_model *model,
                                    fitline_error *error) {
    fl_arena scratch = {0};
    fitline_status status = add_studies(&scratch, figure, model, error);
    fl_arena_free(&scratch);
    return status;
}
