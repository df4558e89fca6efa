#include "plot/panels/guides.h"

#include "plot/scene/colours.h"

fl_layer *fl_add_guide(fitline_figure *figure, fl_panel *panel, const char *name, fl_point from,
                       fl_point to) {
    fl_style style = {.colour = FL_INK, .width = 1.5, .is_dashed = true};
    fl_layer *line = fl_add_layer(figure, panel, FL_MARK_LINE, name, style);
    fl_add_point(line, from);
    fl_add_point(line, to);
    return line;
}

void fl_add_reference_line(fitline_figure *figure, fl_panel *panel, const char *name, fl_point from,
                           fl_point to) {
    fl_add_guide(figure, panel, name, from, to)->style =
        (fl_style){.colour = FL_SLATE, .width = 1, .is_dashed = true, .is_backdrop = true};
}
