#include "plot/panels/partial_panels.h"

#include "inference/margins.h"
#include "plot/panels/estimate_marks.h"
#include "plot/panels/scatter.h"
#include "plot/scene/colours.h"

enum { GRID_POINTS = 65, MOST_LEVELS = 24, MOST_USUAL_TERMS = 60 };

/* Each point predicts every row again, so past this many entries of the design only a sample is averaged. */
static const double MOST_ENTRIES = 2e5;

typedef struct {
    fitline_figure *figure;
    fl_margins margins;
    const fl_regressor *shown[FL_MAX_PANELS];
    fl_extent extents[FL_MAX_PANELS]; /* of a number */
    size_t count;
    size_t origin; /* the margin that each is shown less, or FL_NONE */
} drawing;

static const fl_level_list *levels_of(const drawing *d, const fl_regressor *regressor) {
    return regressor->factor == FL_NONE ? NULL
                                        : &d->margins.pass.reading.design.coding.levels[regressor->factor];
}

static void choose_regressors(drawing *d, size_t most) {
    const fl_regressors *all = &d->margins.regressors;
    for (const fl_regressor *r = all->items; r < all->items + all->count && d->count < most; r++)
        if (!levels_of(d, r) || levels_of(d, r)->count <= MOST_LEVELS)
            d->shown[d->count++] = r;
    if (d->count > 0 && d->count < all->count)
        fl_figure_note(d->figure, fl_figure_format(d->figure, "%zu of the %zu predictors are shown.",
                                                   d->count, all->count));
}

static void measure_block(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const drawing *d = pass->context;
    fl_extent *extents = fl_partial_records(partial, sizeof d->extents);
    for (size_t i = 0; i < d->count && extents; i++) {
        extents[i] = FL_NO_EXTENT;
        for (size_t row = 0; row < rows->count && !levels_of(d, d->shown[i]); row++)
            fl_extend(&extents[i], rows->rows->inputs[d->shown[i]->inputs[0]][row]);
    }
}

static fitline_status join_extents(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    (void)error;
    drawing *d = pass->context;
    for (size_t at = 0; at < partial->records.size; at += sizeof d->extents) {
        const fl_extent *extents = (const void *)(partial->records.bytes + at);
        for (size_t i = 0; i < d->count; i++) {
            fl_extend(&d->extents[i], extents[i].low);
            fl_extend(&d->extents[i], extents[i].high);
        }
    }
    return FITLINE_OK;
}

static fitline_status measure_numbers(drawing *d, fitline_error *error) {
    for (size_t i = 0; i < d->count; i++)
        d->extents[i] = FL_NO_EXTENT;
    fl_row_pass pass = {.source = d->margins.pass.source,
                        .commits_in_any_order = true,
                        .context = d,
                        .visit = measure_block,
                        .commit = join_extents};
    FL_TRY(fl_row_pass_run(d->margins.arena, &pass, error));
    d->extents[0] = fl_chosen_range(d->figure, 0, d->extents[0]);
    return FITLINE_OK;
}

static size_t point_count(const drawing *d, size_t panel) {
    const fl_level_list *levels = levels_of(d, d->shown[panel]);
    return levels ? levels->count : GRID_POINTS;
}

static double grid_point(const drawing *d, size_t panel, size_t index) {
    return fl_along(d->extents[panel], (double)index / (GRID_POINTS - 1));
}

static fitline_status ask_for_margins(drawing *d, fitline_error *error) {
    for (size_t panel = 0; panel < d->count; panel++)
        for (size_t i = 0; i < point_count(d, panel); i++)
            FL_TRY(levels_of(d, d->shown[panel])
                       ? fl_add_mean_of_level(&d->margins, d->shown[panel], i, error)
                       : fl_add_mean_at(&d->margins, d->shown[panel], grid_point(d, panel, i), error));
    return FITLINE_OK;
}

static void draw_number(const drawing *d, size_t index, fl_panel *panel, const fitline_coefficient *means) {
    const fl_row_source *source = &d->margins.pass.source;
    size_t column = fl_data_find(source->data, d->shown[index]->name);
    if (column < source->data->column_count && source->data->columns[column].is_date)
        panel->x.scale = FL_DATES;
    fl_style line = fl_series_style(1), shade = line;
    shade.transparency = 0.7;
    const char *name = fl_figure_format(d->figure, "%s%% confidence band",
                                        fl_show_number(100 * source->model->level, 6).text);
    fl_layer *band = isfinite(means[GRID_POINTS / 2].std_error)
                         ? fl_add_layer(d->figure, panel, FL_MARK_BAND, name, shade)
                         : NULL;
    fl_layer *curve = fl_add_layer(d->figure, panel, FL_MARK_LINE, "mean prediction", line);
    for (size_t i = 0; i < GRID_POINTS; i++) {
        fl_add_xy(curve, grid_point(d, index, i), means[i].estimate);
        if (band)
            fl_add_point(band, (fl_point){grid_point(d, index, i), means[i].conf_low, means[i].conf_high});
    }
}

static void draw_levels(const drawing *d, const fl_level_list *levels, fl_panel *panel,
                        fitline_coefficient *means) {
    fl_copy_scale(
        d->figure, &panel->x,
        &(fl_axis){.scale = FL_CATEGORIES, .categories = levels->names, .category_count = levels->count});
    fl_style style = fl_series_style(0);
    style.colour = FL_INK; /* colours stand for levels in the panel of the rows */
    fl_estimate_marks marks = fl_add_estimate_marks(d->figure, panel, NULL, style, false);
    for (size_t i = 0; i < levels->count; i++) {
        means[i].term = levels->names[i];
        fl_mark_estimate(&marks, (double)i, &means[i]);
    }
}

/* `first` is the margin of its first point. */
static fitline_status add_panel(const drawing *d, size_t index, size_t first, fitline_error *error) {
    const fl_row_source *source = &d->margins.pass.source;
    const fl_regressor *regressor = d->shown[index];
    fitline_coefficient means[GRID_POINTS];
    for (size_t i = 0; i < point_count(d, index); i++)
        FL_TRY(fl_estimate_margin(&d->margins, first + i, d->origin, &means[i], error));
    const char *response = fl_figure_text(
        &d->figure->arena, source->model->summaries[source->response].response, FL_NAME_COLUMNS);
    fl_panel *panel = fl_add_panel(
        d->figure, fl_figure_text(&d->figure->arena, regressor->name, FL_NAME_COLUMNS), regressor->name,
        fl_figure_format(d->figure, d->origin == FL_NONE ? "predicted %s" : "change in %s", response), NULL);
    if (levels_of(d, regressor))
        draw_levels(d, levels_of(d, regressor), panel, means);
    else
        draw_number(d, index, panel, means);
    fl_frame_points(panel);
    return FITLINE_OK;
}

/* One scale lets the effects be compared. */
static void share_heights(const drawing *d) {
    fl_panel *end = d->figure->panels + d->figure->panel_count;
    fl_extent heights = FL_NO_EXTENT;
    for (const fl_panel *panel = end - d->count; panel < end; panel++) {
        fl_extend(&heights, panel->y.low);
        fl_extend(&heights, panel->y.high);
    }
    for (fl_panel *panel = end - d->count; panel < end; panel++)
        fl_set_range(&panel->y, fl_chosen_range(d->figure, 1, heights));
}

static fitline_status draw(drawing *d, size_t most, fitline_error *error) {
    const fitline_model *model = d->margins.pass.source.model;
    const fl_schema *schema = &d->margins.pass.reading.schema;
    choose_regressors(d, most);
    if (d->count == 0)
        return FITLINE_OK;
    /* Absorbed effects have no standard errors, and so the level of a prediction has none. */
    d->origin = schema->absorbed_count > 0 ? 0 : FL_NONE;
    d->margins.samples = (double)model->solution.rows * (double)(schema->term_count + 1) > MOST_ENTRIES;
    FL_TRY(measure_numbers(d, error));
    FL_TRY(ask_for_margins(d, error));
    FL_TRY(fl_margins_find(&d->margins, error));
    for (size_t i = 0, first = 1; i < d->count; first += point_count(d, i++))
        FL_TRY(add_panel(d, i, first, error));
    share_heights(d);
    fl_figure_note(
        d->figure,
        fl_figure_format(
            d->figure,
            "Partial effects: the mean prediction over %s, if each had that value and kept its others.",
            d->margins.samples ? "a sample of the rows" : "the rows"));
    return FITLINE_OK;
}

bool fl_suits_partial_panels(const fl_model_rows *rows) {
    return rows->view.scatter.arrangement == FL_ALONG_FITTED &&
           rows->source.schema.term_count <= MOST_USUAL_TERMS &&
           fitline_predict_width(rows->model, NULL) == 1;
}

fitline_status fl_add_partial_panels(fitline_figure *figure, fl_row_source source, size_t most,
                                     fitline_error *error) {
    if (fl_is_multinomial(source.model->solution.family)) /* which has no one predicted response */
        return FITLINE_OK;
    fl_arena arena = {0};
    drawing d = {.figure = figure};
    fitline_status status = fl_margins_open(&d.margins, &arena, source, error);
    if (status == FITLINE_OK)
        status = draw(&d, most, error);
    fl_arena_free(&arena);
    return status;
}
