#include "plot/panels/estimate_marks.h"

#include <math.h>

fl_estimate_marks fl_add_estimate_marks(fitline_figure *figure, fl_panel *panel, const char *name,
                                        fl_style style, bool is_across) {
    fl_style line = {.colour = style.colour, .width = style.width};
    fl_estimate_marks marks = {.figure = figure, .is_across = is_across};
    marks.intervals = fl_add_layer(figure, panel, FL_MARK_LINE, NULL, line);
    marks.points = fl_add_layer(figure, panel, FL_MARK_POINTS, name, style);
    return marks;
}

static fl_point point_at(const fl_estimate_marks *marks, double place, double value) {
    return marks->is_across ? (fl_point){.x = value, .y = place} : (fl_point){.x = place, .y = value};
}

void fl_mark_estimate(const fl_estimate_marks *marks, double place, const fitline_coefficient *estimate) {
    if (isfinite(estimate->estimate))
        fl_add_text(marks->points, point_at(marks, place, estimate->estimate),
                    fl_figure_text(&marks->figure->arena, estimate->term, FL_NAME_COLUMNS));
    if (!isfinite(estimate->conf_low) || !isfinite(estimate->conf_high))
        return;
    fl_add_point(marks->intervals, point_at(marks, place, estimate->conf_low));
    fl_add_point(marks->intervals, point_at(marks, place, estimate->conf_high));
    fl_add_break(marks->intervals);
}
