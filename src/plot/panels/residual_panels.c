/* What a fit leaves over. */
#include "inference/distributions.h"
#include "plot/panels/fit_panels.h"
#include "plot/panels/guides.h"
#include "plot/scene/colours.h"
#include "plot/scene/labels.h"

enum { NAMED_ROWS = 3, FEW_ROWS = 10 };

/* The row with the largest residual that is less than `below` in size; NULL if there is none. */
static const fl_row *next_largest(const fl_sample *sample, double below) {
    const fl_row *largest = NULL;
    double most = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double size = fabs(sample->rows[i].fields[FL_ROW_RESIDUAL]);
        if (size < below && size > most) {
            most = size;
            largest = &sample->rows[i];
        }
    }
    return largest;
}

void fl_name_largest(fitline_figure *figure, fl_panel *panel, const fl_sample *sample, fl_plane plane) {
    fl_label_space space = fl_label_space_of(panel, false);
    for (const fl_layer *layer = panel->first; layer; layer = layer->next)
        fl_keep_clear(&space, layer, FL_STILL);
    fl_layer *labels =
        fl_add_layer(figure, panel, FL_MARK_LABELS, NULL, (fl_style){.colour = FL_SLATE, .size = 11});
    const fl_row *row = next_largest(sample, INFINITY);
    for (int named = 0; row && named < NAMED_ROWS; named++) {
        fl_point place = {.x = row->fields[plane.across], .y = row->fields[plane.up]};
        fl_label_near(&space, labels, place, fl_figure_format(figure, "row %lld", (long long)row->number), 1);
        row = next_largest(sample, fabs(row->fields[FL_ROW_RESIDUAL]));
    }
}

static void add_residuals_against_fitted(fitline_figure *figure, const fl_scatter *scatter,
                                         const char *residual_title) {
    fl_panel *panel = fl_add_panel(figure, "Residuals against fitted", "fitted value", residual_title, NULL);
    fl_add_rows(figure, panel, scatter, FL_RESIDUAL_VIEW);
    /* The line spans the frame, which must hold its height first. */
    fl_layer *zero = fl_add_guide(figure, panel, NULL, (fl_point){.x = NAN}, (fl_point){.x = NAN});
    fl_frame_points(panel);
    zero->count = 0;
    fl_add_xy(zero, panel->x.low, 0);
    fl_add_xy(zero, panel->x.high, 0);
    fl_name_largest(figure, panel, &scatter->sample, (fl_plane){FL_ROW_FITTED, FL_ROW_RESIDUAL});
}

/* Where the residual of that rank would be expected, with the offsets of R's ppoints. */
static double normal_score(int64_t rank, int64_t total) {
    double offset = total <= FEW_ROWS ? 0.375 : 0.5;
    double centred = 2 * ((double)rank - offset) / ((double)total + 1 - 2 * offset) - 1;
    return copysign(fl_t_critical(fabs(centred), INFINITY),
                    centred); /* t with no end to its df is the normal */
}

static void add_quantile_panel(fitline_figure *figure, const fl_scatter *scatter, const char *residual_title,
                               double sigma) {
    const fl_sample *sample = &scatter->sample;
    fl_panel *panel =
        fl_add_panel(figure, "Normal Q-Q", "normal quantile",
                     fl_figure_format(figure, "%s / residual standard error", residual_title), NULL);
    fl_layer *points =
        fl_add_layer(figure, panel, FL_MARK_POINTS, "sorted residuals", fl_level_style(scatter, 0));
    for (size_t i = 0; i < sample->residual_count; i++)
        fl_add_xy(points, normal_score(sample->residuals[i].rank, sample->total),
                  sample->residuals[i].value / sigma);
    double reach = normal_score(sample->total, sample->total);
    fl_add_guide(figure, panel, "if errors were normal", (fl_point){-reach, -reach, 0},
                 (fl_point){reach, reach, 0});
    fl_frame_points(panel);
    if (sample->total > FL_SAMPLE_ROWS)
        fl_figure_note(
            figure,
            "The Q-Q plot shows exact quantiles of all the residuals, out to the least and the greatest.");
}

void fl_add_residual_panels(fitline_figure *figure, const fl_model_rows *rows, size_t response) {
    const fl_scatter *scatter = &rows->scatters[response];
    const char *title = rows->model->spec.weights ? "residual × √weight" : "residual";
    add_residuals_against_fitted(figure, scatter, title);
    if (scatter->sample.residual_count > 0)
        add_quantile_panel(figure, scatter, title, fitline_model_summary(rows->model, response)->sigma);
}
