#include "plot/panels/penalty_panels.h"

#include "plot/panels/guides.h"
#include "plot/scene/axis.h"
#include "plot/scene/colours.h"

enum { NAMED_TERMS = 8, DRAWN_TERMS = 200 };

static void mark_lambda(fitline_figure *figure, fl_panel *panel, double lambda, const char *name,
                        uint32_t colour) {
    fl_point foot = {log10(lambda), panel->y.low, 0}, head = {foot.x, panel->y.high, 0};
    if (lambda > 0)
        fl_add_guide(figure, panel, name, foot, head)->style.colour = colour;
}

static void finish_panel(fitline_figure *figure, fl_panel *panel, const fitline_estimate *statistics) {
    fl_frame_points(panel);
    mark_lambda(figure, panel, statistics->lambda_min, "best lambda", FL_INK);
    mark_lambda(figure, panel, statistics->lambda_1se, "within one standard error", FL_SLATE);
}

/* The terms are drawn largest first. Returns their count if none is left. */
static size_t take_largest(double *sizes, size_t count) {
    size_t largest = 0;
    for (size_t j = 1; j < count; j++)
        largest = sizes[j] > sizes[largest] ? j : largest;
    if (count == 0 || !(sizes[largest] > 0))
        return count;
    sizes[largest] = 0;
    return largest;
}

static void add_path_panel(fitline_figure *figure, const fitline_model *model, const fl_response_fit *fit) {
    const fitline_path_point *path = fit->statistics.path, *end = path + fit->statistics.path_count;
    size_t first = model->solution.has_intercept, count = model->solution.column_count - first, drawn = 0;
    fl_panel *panel = fl_add_panel(figure, "Path", "log10 lambda", "coefficient × standard deviation", NULL);
    double *sizes = FL_NEW(&figure->arena, double, count);
    if (!sizes)
        return;
    for (const fitline_path_point *p = path; p < end; p++)
        for (size_t j = 0; j < count; j++)
            sizes[j] = fmax(sizes[j], fabs(p->estimates[first + j]) * fit->deviations[j]);
    for (size_t j; drawn < DRAWN_TERMS && (j = take_largest(sizes, count)) < count; drawn++) {
        bool is_named = drawn < NAMED_TERMS;
        fl_style style =
            is_named ? fl_series_style(drawn) : (fl_style){.colour = FL_SILVER, .transparency = 0.4};
        style.width = is_named ? 2 : 1;
        const char *name = fl_figure_text(&figure->arena, model->solution.names[first + j], FL_NAME_COLUMNS);
        fl_layer *line = fl_add_layer(figure, panel, FL_MARK_LINE, is_named ? name : "other terms", style);
        for (const fitline_path_point *p = path; p < end && p->lambda > 0; p++)
            fl_add_xy(line, log10(p->lambda), p->estimates[first + j] * fit->deviations[j]);
    }
    if (take_largest(sizes, count) < count)
        fl_figure_note(figure, fl_figure_format(figure, "The path shows the %d largest terms.", DRAWN_TERMS));
    finish_panel(figure, panel, &fit->statistics);
}

static void add_error_panel(fitline_figure *figure, const fitline_estimate *statistics, const char *loss) {
    fl_panel *panel = fl_add_panel(figure, "Cross-validation", "log10 lambda", loss, NULL);
    fl_layer *band = fl_add_layer(figure, panel, FL_MARK_BAND, "± one standard error",
                                  (fl_style){.colour = FL_BLUE, .transparency = 0.8});
    fl_layer *line =
        fl_add_layer(figure, panel, FL_MARK_LINE, "error", (fl_style){.colour = FL_BLUE, .width = 2.2});
    for (size_t i = statistics->path_count; i-- > 0;) {
        const fitline_path_point *p = &statistics->path[i];
        if (!isfinite(p->cv_error + p->cv_std_error))
            continue;
        fl_add_point(
            band, (fl_point){log10(p->lambda), p->cv_error - p->cv_std_error, p->cv_error + p->cv_std_error});
        fl_add_xy(line, log10(p->lambda), p->cv_error);
    }
    finish_panel(figure, panel, statistics);
}

void fl_add_penalty_panels(fitline_figure *figure, const fitline_model *model, size_t response) {
    const fitline_estimate *statistics = fitline_model_estimate(model, response);
    if (!statistics || statistics->path_count < 2 || !(statistics->path[1].lambda > 0))
        return;
    add_path_panel(figure, model, &model->solution.responses[response]);
    if (statistics->folds)
        add_error_panel(figure, statistics, model->solution.family ? "mean deviance" : "mean squared error");
}
