/* The rows of a cost, with the line that each trail's coefficients give. */
#include "descent/regression.h"
#include "figure/colours.h"
#include "figure/gather.h"
#include "figure/search.h"

enum { LINE_POINTS = 41, EARLIER_LINES = 8 };

/* The design at the places where lines are drawn, so that any coefficients give lines by one product. */
typedef struct {
    fl_search *search;
    fl_model_view view;
    fl_scatter scatter;
    fl_row *places; /* so many for each line */
    size_t line_count, points_a_line;
    size_t width;   /* the design's columns, a spare one for baselines, and the offset */
    double *design; /* a row for each place; its offset is NaN if the model has no value there */

    fl_design_reading reading;
    size_t next_place; /* while a pass fills the design */
} lines;

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    return fl_design_reader_create(arena, &((lines *)context)->reading, block_rows);
}

static void *create_part(void *context, fl_arena *arena) {
    (void)arena;
    return context;
}

static void reset(void *context, void *part) {
    (void)context;
    (void)part;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    (void)context;
    (void)part;
    (void)error;
    return FITLINE_OK;
}

/* The places are arrays that one thread reads in order, so the rows go straight to where they belong. */
static fitline_status store_rows(void *context, void *scratch, void *part, const fl_block *block,
                                 fitline_error *error) {
    (void)part;
    lines *l = context;
    const fl_design_rows *read;
    FL_TRY(fl_read_design_rows(scratch, block, &read, error));
    size_t offset = l->view.design->schema->offset;
    for (size_t i = 0; i < read->rows->count; i++) {
        double *row = l->design + l->next_place++ * l->width;
        for (const fl_entry *entry = read->entries; entry < read->entries + read->entry_count; entry++)
            row[entry->columns ? entry->columns[i] : entry->column] = entry->values.hi[i];
        row[l->width - 1] = offset == FL_NONE ? 0 : read->rows->variables[offset][i];
    }
    return FITLINE_OK;
}

static fitline_status pass_over_places(fl_arena *arena, lines *l, fl_span span, fitline_error *error) {
    const fl_design *design = l->view.design;
    const fitline_run run = {.threads = 1};
    fitline_data *data = NULL;
    fl_reading reading;
    FL_TRY(fl_places_as_data(arena, &l->view, l->places + span.from, span.to - span.from, 1, &data, error));
    FL_TRY(fl_reading_create(arena, design->schema, data, FL_PREDICTS, true, &run, &reading, error));
    FL_TRY(fl_design_reading_create(arena, design, &reading, &l->reading, error));
    fl_pass pass = fl_reading_pass(&reading, &run);
    pass.consumer =
        (fl_consumer){l, create_scratch, create_part, reset, store_rows, commit, .columns = l->width};
    l->next_place = span.from;
    return data->pass(data, &pass, error);
}

static fitline_status fill_design(void *context, fl_span span, fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = pass_over_places(&arena, context, span, error);
    fl_arena_free(&arena);
    return status;
}

/* Whether every term is a straight line in the predictor, which two points then draw. */
static bool is_straight(const fl_schema *schema) {
    for (size_t v = 0; v < schema->variable_count; v++)
        if ((schema->variables[v].uses & FL_PREDICTS) &&
            fl_bare_input(&schema->variables[v].program) == FL_NONE)
            return false;
    for (size_t i = 0; i < schema->part_count; i++) {
        const fl_part *part = &schema->parts[i];
        const fl_factor *factor = part->kind == FL_CONTRASTS ? &schema->factors[part->index] : NULL;
        if (factor ? factor->text_input == FL_NONE && fl_bare_input(&factor->program) == FL_NONE
                   : part->degree > 1)
            return false;
    }
    return true;
}

static void add_places(lines *l, uint32_t group) {
    fl_row *places = l->places + l->line_count++ * l->points_a_line;
    if (l->scatter.arrangement == FL_ALONG_NUMBER) {
        fl_places_along(&l->scatter, group, places, l->points_a_line);
        return;
    }
    for (size_t end = 0; end < 2; end++) {
        places[end] = (fl_row){.group = group};
        places[end].fields[FL_ROW_X] =
            fl_category_place(&l->scatter, group) + (end ? 0.42 : -0.42) * fl_category_room(&l->scatter);
    }
}

static fitline_status lay_out(lines *l, fitline_error *error) {
    fl_arena *arena = &l->search->arena;
    bool is_curved = l->scatter.arrangement == FL_ALONG_NUMBER && !is_straight(l->view.design->schema);
    l->points_a_line = is_curved ? LINE_POINTS : 2;
    l->width = l->view.design->column_count + 2;
    l->places = FL_NEW(arena, fl_row, FL_MAX_GROUPS * l->points_a_line);
    FL_TRY(fl_arena_status(arena, error));
    for (uint32_t group = 0; group < FL_MAX_GROUPS; group++)
        if (fl_has_rows(&l->scatter, group))
            add_places(l, group);
    size_t count = l->line_count * l->points_a_line;
    l->design = FL_NEW(arena, double, count * l->width);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < count; i++)
        l->design[(i + 1) * l->width - 1] = NAN;
    return fl_where_defined(fill_design, l, (fl_span){0, count}, error);
}

static void add_lines(const lines *l, fl_layer *layer, const double *coefficients) {
    for (size_t i = 0; i < l->line_count * l->points_a_line; i++) {
        const double *row = l->design + i * l->width;
        double y = row[l->width - 1];
        for (size_t column = 0; column + 2 < l->width; column++)
            y += row[column] * coefficients[column];
        fl_add_xy(layer, l->places[i].fields[FL_ROW_X], y);
        if ((i + 1) % l->points_a_line == 0)
            fl_add_break(layer);
    }
}

/* A still picture shows the motion by a few earlier lines, which are faint. */
static void add_earlier_lines(const lines *l, fl_panel *panel, const fl_trail *trail) {
    fitline_figure *figure = l->search->figure;
    fl_style style = {.colour = trail->style.colour, .transparency = 0.65, .width = 1, .is_backdrop = true};
    fl_layer *layer = fl_add_layer(figure, panel, FL_MARK_LINE, "earlier lines", style);
    size_t count = fl_min(trail->count, EARLIER_LINES + 1);
    for (size_t i = 0; i + 1 < count; i++)
        add_lines(l, layer, trail->steps[fl_thinned(i, count, trail->count)].point);
    fl_show_in_frame(figure, layer, FL_STILL, 0);
}

static void add_moving_line(const lines *l, fl_panel *panel, const fl_trail *trail) {
    fitline_figure *figure = l->search->figure;
    fl_style style = trail->style;
    style.width = 2.2;
    fl_layer *layer = fl_add_layer(figure, panel, FL_MARK_LINE, trail->name, style);
    for (size_t i = 0; i <= figure->frame_count; i++) {
        size_t frame = fl_nth_frame(figure, i);
        size_t start = layer->count;
        add_lines(l, layer, trail->steps[fl_steps_by(l->search, trail, frame) - 1].point);
        fl_show_in_frame(figure, layer, frame, start);
    }
}

/* Lines that are far from the rows may widen the range only so much, or the rows would be a streak. */
static void frame_rows_and_lines(fl_panel *panel, fl_axis rows_alone) {
    fl_frame_points(panel);
    fl_extent most = fl_padded((fl_extent){rows_alone.low, rows_alone.high}, 0.8);
    fl_set_range(&panel->y, (fl_extent){fmax(panel->y.low, most.low), fmin(panel->y.high, most.high)});
}

static void draw(const lines *l) {
    fl_search *search = l->search;
    fl_panel *panel = fl_add_scatter_panel(search->figure, &l->scatter, "Data");
    fl_add_rows(search->figure, panel, &l->scatter, FL_OWN_VIEW);
    fl_frame_points(panel);
    fl_axis rows_alone = panel->y;
    if (search->trail_count == 1 && l->line_count == 1)
        add_earlier_lines(l, panel, &search->trails[0]);
    for (size_t t = 0; t < search->trail_count; t++)
        add_moving_line(l, panel, &search->trails[t]);
    frame_rows_and_lines(panel, rows_alone);
}

fitline_status fl_add_data_panel(fl_search *search, bool *is_added, fitline_error *error) {
    const fl_regression *regression = search->objective->regression;
    lines l = {.search = search,
               .view = fl_view_design(&search->arena, regression->design, regression->data)};
    fl_arrangement arrangement = l.view.scatter.arrangement;
    *is_added = arrangement == FL_ALONG_NUMBER || arrangement == FL_ALONG_CATEGORY;
    if (!*is_added)
        return FITLINE_OK;
    fl_gather_job job = {
        .view = &l.view, .data = regression->data, .run = &search->figure->options.run, .response_count = 1};
    job.responses[0].plan = fl_scatter_plan(&l.view.scatter, search->figure, false, 0);
    double mean_weight = 0;
    FL_TRY(fl_gather(&search->arena, &job, &l.scatter, &mean_weight, error));
    FL_TRY(lay_out(&l, error));
    draw(&l);
    if (regression->responses > 1)
        fl_figure_note(search->figure, "The data of the first response is shown.");
    return FITLINE_OK;
}
