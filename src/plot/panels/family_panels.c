#include "plot/panels/family_panels.h"

#include "plot/panels/guides.h"
#include "plot/scene/axis.h"
#include "plot/scene/colours.h"

/* Rows are summed in narrow bins of the log of their mean, or of its odds. Neighbours are then joined into
 * groups of about equal weight. */
enum { BINS = 8192, BINS_PER_UNIT = 128, MOST_GROUPS = 30, FEWEST_GROUPS = 4, ROWS_PER_GROUP = 40 };
enum { ROWS, WEIGHT, FITTED, OBSERVED, PEARSON, SUMS };
enum { ROC_STEPS = 400 };

static bool has_classes(const fitline_model *model) {
    return model->solution.family->distribution == FL_BINOMIAL;
}

static void visit(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    bool is_share = has_classes(pass->source.model);
    for (size_t row = 0; row < rows->count; row++) {
        double mean = rows->means[row], weight = rows->prior_weights ? rows->prior_weights[row] : 1;
        double place = BINS / 2.0 + BINS_PER_UNIT * log(is_share ? mean / (1 - mean) : mean);
        double *sums = partial->sums + SUMS * (size_t)fmin(fmax(place, 0), BINS - 1);
        sums[ROWS] += 1;
        sums[WEIGHT] += weight;
        sums[FITTED] += weight * mean;
        sums[OBSERVED] += weight * rows->response[row];
        sums[PEARSON] += rows->pearson[row];
    }
}

typedef struct {
    double sums[MOST_GROUPS][SUMS], totals[SUMS];
    size_t count;
} grouping;

static grouping join_bins(const fl_dd *bins) {
    grouping g = {0};
    for (size_t i = 0; i < (size_t)BINS * SUMS; i++)
        g.totals[i % SUMS] += bins[i].hi;
    double wanted = fmin(fmax(floor(g.totals[ROWS] / ROWS_PER_GROUP), FEWEST_GROUPS), MOST_GROUPS),
           before = 0;
    for (const fl_dd *bin = bins; bin < bins + (size_t)BINS * SUMS; before += bin[ROWS].hi, bin += SUMS) {
        if (bin[ROWS].hi == 0)
            continue;
        g.count += before >= (double)g.count * g.totals[ROWS] / wanted && g.count < MOST_GROUPS;
        for (size_t i = 0; i < SUMS; i++)
            g.sums[g.count - 1][i] += bin[i].hi;
    }
    return g;
}

static fl_layer *add_groups_layer(fitline_figure *figure, fl_panel *panel) {
    const double size = 7;
    fl_style style = fl_series_style(0);
    style.size = size;
    return fl_add_layer(figure, panel, FL_MARK_POINTS, "rows of like fitted value", style);
}

static double mean_of(const grouping *g, size_t group, size_t sum) {
    return g->sums[group][sum] / g->sums[group][WEIGHT];
}

static void add_calibration(fitline_figure *figure, const grouping *g, bool is_share) {
    fl_panel *panel = fl_add_panel(figure, "Calibration", is_share ? "fitted probability" : "fitted mean",
                                   is_share ? "observed share" : "observed mean", NULL);
    double low = mean_of(g, 0, FITTED), high = mean_of(g, g->count - 1, FITTED);
    fl_add_guide(figure, panel, "observed = fitted", (fl_point){low, low, 0}, (fl_point){high, high, 0});
    fl_layer *points = add_groups_layer(figure, panel);
    for (size_t i = 0; i < g->count; i++)
        fl_add_xy(points, mean_of(g, i, FITTED), mean_of(g, i, OBSERVED));
    fl_frame_points(panel);
}

static void add_roc(fitline_figure *figure, const fl_dd *bins, const grouping *g) {
    fl_panel *panel = fl_add_panel(figure, "ROC curve", "false positive rate", "true positive rate", NULL);
    fl_add_guide(figure, panel, "chance", (fl_point){0}, (fl_point){1, 1, 0});
    fl_style style = fl_series_style(1);
    style.width = 2.2;
    fl_layer *curve = fl_add_layer(figure, panel, FL_MARK_LINE, "model", style);
    double successes = g->totals[OBSERVED], failures = g->totals[WEIGHT] - successes;
    fl_point at = {0}, drawn = {0};
    fl_add_point(curve, at);
    for (size_t i = BINS; i-- > 0 && successes > 0 && failures > 0;) {
        const fl_dd *bin = bins + i * SUMS;
        at.x += (bin[WEIGHT].hi - bin[OBSERVED].hi) / failures;
        at.y += bin[OBSERVED].hi / successes;
        if (i == 0 || (at.x - drawn.x + at.y - drawn.y) * ROC_STEPS > 1)
            fl_add_point(curve, drawn = at);
    }
    fl_frame_points(panel);
}

static void add_binned_residuals(fitline_figure *figure, const grouping *g, double dispersion) {
    fl_panel *panel = fl_add_panel(figure, "Binned residuals", "fitted mean", "mean Pearson residual", NULL);
    fl_style style = {.colour = FL_SLATE, .transparency = 0.8};
    fl_layer *band = fl_add_layer(figure, panel, FL_MARK_BAND, "two standard errors", style);
    fl_layer *points = add_groups_layer(figure, panel);
    for (size_t i = 0; i < g->count; i++) {
        double x = mean_of(g, i, FITTED), rows = g->sums[i][ROWS], margin = 2 * sqrt(dispersion / rows);
        fl_add_point(band, (fl_point){x, -margin, margin});
        fl_add_xy(points, x, g->sums[i][PEARSON] / rows);
    }
    fl_frame_points(panel);
}

fitline_status fl_add_family_panels(fitline_figure *figure, fl_row_source source, fitline_error *error) {
    fl_arena arena = {0};
    fl_row_pass pass = {.source = source, .sum_count = (size_t)BINS * SUMS, .visit = visit};
    fitline_status status = fl_row_pass_run(&arena, &pass, error);
    if (status == FITLINE_OK) {
        grouping g = join_bins(pass.totals);
        double dispersion = source.model->solution.responses->statistics.dispersion;
        add_calibration(figure, &g, has_classes(source.model));
        if (has_classes(source.model))
            add_roc(figure, pass.totals, &g);
        else
            add_binned_residuals(figure, &g, isnan(dispersion) ? 1 : dispersion);
    }
    fl_arena_free(&arena);
    return status;
}
