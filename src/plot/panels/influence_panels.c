#include "plot/panels/influence_panels.h"

#include "plot/panels/fit_panels.h"

/* What the fields of a sampled row hold here. */
static const fl_row_field LEVERAGE = FL_ROW_X, ROOT_SIZE = FL_ROW_X2, STANDARDIZED = FL_ROW_Y,
                          DISTANCE = FL_ROW_RESIDUAL;

static void visit(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const fitline_summary *summary = &pass->source.model->summaries[pass->source.response];
    for (size_t i = 0; i < rows->count; i++) {
        fl_influence influence = fl_influence_of(summary, rows->standardized[i], rows->leverages[i]);
        fl_row *row = isfinite(influence.cooks_distance) ? fl_partial_records(partial, sizeof *row) : NULL;
        if (!row)
            continue;
        *row = (fl_row){.number = partial->rows_read + (int64_t)fl_rows_origin(rows->rows, i) + 1};
        row->fields[FL_ROW_FITTED] = fl_fitted_value(pass, rows, i);
        row->fields[LEVERAGE] = influence.leverage;
        row->fields[STANDARDIZED] = influence.standardized;
        row->fields[ROOT_SIZE] = sqrt(fabs(influence.standardized));
        row->fields[DISTANCE] = influence.cooks_distance;
    }
}

static fitline_status commit(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    fl_row *rows = (void *)partial->records.bytes;
    size_t count = partial->records.size / sizeof *rows;
    (void)error;
    for (size_t i = 0; i < count; i++)
        rows[i].number = fl_original_row(pass->source.data, pass->rows_read + rows[i].number - 1) + 1;
    if (count > 0)
        fl_sampler_add(pass->context, rows, count);
    return FITLINE_OK;
}

/* Draws the rows, and names those of the largest Cook's distance. */
static void add_points(fitline_figure *figure, fl_panel *panel, const fl_sample *sample, fl_plane plane) {
    fl_scatter scatter = {.colour_count = 1, .sample = *sample};
    fl_layer *points = fl_add_layer(figure, panel, FL_MARK_POINTS, NULL, fl_level_style(&scatter, 0));
    for (const fl_row *row = sample->rows; row < sample->rows + sample->count; row++)
        fl_add_xy(points, row->fields[plane.across], row->fields[plane.up]);
    fl_frame_points(panel);
    fl_name_largest(figure, panel, sample, plane);
}

static fitline_status add_panels(fl_arena *arena, fitline_figure *figure, fl_row_source source,
                                 fitline_error *error) {
    fl_sample_plan plan = {.planes = {{FL_ROW_FITTED, ROOT_SIZE}, {LEVERAGE, STANDARDIZED}},
                           .plane_count = 2,
                           .seed = figure->options.seed};
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_LEVERAGES,
                        .context = fl_sampler_create(arena, &plan),
                        .visit = visit,
                        .commit = commit};
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(fl_row_pass_run(arena, &pass, error));
    fl_sample sample = fl_sampler_finish(pass.context, arena);
    FL_TRY(fl_arena_status(arena, error));
    add_points(figure,
               fl_add_panel(figure, "Scale-location", "fitted value", "√|standardized residual|", NULL),
               &sample, plan.planes[0]);
    add_points(figure,
               fl_add_panel(figure, "Residuals against leverage", "leverage", "standardized residual", NULL),
               &sample, plan.planes[1]);
    if (sample.total > FL_SAMPLE_ROWS)
        fl_figure_note(figure, "A sample of the rows is drawn, with the most extreme among them.");
    return FITLINE_OK;
}

fitline_status fl_add_influence_panels(fitline_figure *figure, fl_row_source source, fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = add_panels(&arena, figure, source, error);
    fl_arena_free(&arena);
    return status;
}
