#include "plot/panels/fitted_line.h"

#include <stdlib.h>
#include <string.h>

/* No segment spans more than one of so many steps, so that a band stays smooth, and true where it is clipped.
 */
enum { COARSE_STEPS = 120 };

/* As shares of the rows' height: far less than a pixel, and for the many lines of an animation about half
 * one. */
#define STILL_TOLERANCE 1e-4
#define MOVING_TOLERANCE 1e-3

/* ---- Places ---- */

/* Each has its place as x and its zone as z. */
typedef struct {
    fl_point *points;
    size_t count;
} row_list;

static void sort_without_repeats(row_list *list) {
    qsort(list->points, list->count, sizeof *list->points, fl_compare_doubles); /* x is the first member */
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (count == 0 || list->points[i].x > list->points[count - 1].x)
            list->points[count++] = list->points[i];
    list->count = count;
}

/* The rows within the extent: all of a small table's, and else the envelope's. */
static row_list list_rows(fl_arena *arena, const fl_fitted_line *line, size_t colour, fl_extent extent) {
    const fl_sample *sample = &line->rows->scatters[line->response].sample;
    const fl_envelope *envelope = line->rows->envelopes[line->response][colour];
    row_list list = {FL_NEW(arena, fl_point, 2 * fl_envelope_bin_count(envelope) + FL_SAMPLE_ROWS), 0};
    if (!list.points)
        return list;
    list.count = fl_envelope_points(envelope, list.points);
    for (size_t i = 0; line->keeps_rows && i < sample->count; i++) {
        const double *fields = sample->rows[i].fields;
        if (sample->rows[i].group == colour && fields[FL_ROW_X] >= extent.low &&
            fields[FL_ROW_X] <= extent.high)
            list.points[list.count++] = (fl_point){.x = fields[FL_ROW_X], .z = fields[FL_ROW_ZONE]};
    }
    sort_without_repeats(&list);
    return list;
}

/* Between whole days, or whole numbers that are made into levels, there is nothing to show. */
static bool takes_whole_places(const fl_model_view *view, row_list rows, fl_extent extent) {
    for (size_t i = 0; i < rows.count; i++)
        if (rows.points[i].x != floor(rows.points[i].x))
            return false;
    bool has_many_days = view->scatter.axes[0].scale == FL_DATES && extent.high - extent.low >= COARSE_STEPS;
    return rows.count > 1 && (has_many_days || fl_has_levels_of_number(view));
}

/* Nor is there between the first days of months, if each row stands for a month. */
static bool takes_months(const fl_model_view *view, row_list rows, fl_extent data) {
    for (size_t i = 0; i < rows.count; i++)
        if (rows.points[i].x != fl_start_of_month(rows.points[i].x))
            return false;
    return view->scatter.axes[0].scale == FL_DATES && data.low == fl_start_of_month(data.low) &&
           data.high == fl_start_of_month(data.high);
}

static void add_place(fl_fitted_line *line, size_t colour, fl_point at, bool is_row) {
    fl_row *place = &line->places[line->count++];
    *place = (fl_row){.group = (uint32_t)colour, .number = is_row};
    place->fields[FL_ROW_X] = at.x;
    place->fields[FL_ROW_ZONE] = at.z;
}

typedef struct {
    size_t colour;
    fl_axis axis;
    size_t steps; /* over the whole axis */
    bool is_whole, is_monthly;
} grid;

/* Goes on from the last place to a row. The grid is jittered, or it would alias a fast wave as a slow one. */
static void extend_to(fl_fitted_line *line, const grid *fine, fl_point row) {
    const double *last = line->places[line->count - 1].fields;
    fl_extent gap = {last[FL_ROW_X], row.x};
    double share = fl_axis_share(&fine->axis, gap.high) - fl_axis_share(&fine->axis, gap.low);
    size_t steps = share > 0 && share <= 1 ? (size_t)ceil(share * (double)fine->steps) : 1;
    for (size_t i = 1; i < steps; i++) {
        double x = fl_along(gap, ((double)i + fl_jitter((int64_t)line->count)) / (double)steps);
        x = fine->is_whole ? round(x) : x;
        x = fine->is_monthly ? fl_start_of_month(x) : x;
        if (x > line->places[line->count - 1].fields[FL_ROW_X] && x < gap.high)
            add_place(line, fine->colour, (fl_point){.x = x, .z = last[FL_ROW_ZONE]}, false);
    }
    if (gap.high > gap.low)
        add_place(line, fine->colour, row, true);
}

static void place_along_rows(fl_arena *arena, fl_fitted_line *line, size_t colour, fl_extent extent) {
    row_list rows = list_rows(arena, line, colour, extent);
    grid fine = {.colour = colour,
                 .axis = {.low = extent.low, .high = extent.high},
                 .steps = fl_envelope_bin_count(line->rows->envelopes[line->response][colour]) / 2,
                 .is_whole = takes_whole_places(&line->rows->view, rows, extent),
                 .is_monthly = takes_months(&line->rows->view, rows,
                                            line->rows->scatters[line->response].sample.group_x[colour])};
    line->places = FL_NEW(arena, fl_row, rows.count + fine.steps + 2);
    if (!rows.points || !line->places)
        return;
    add_place(line, colour, (fl_point){.x = extent.low, .z = rows.count ? rows.points[0].z : 0}, true);
    for (size_t i = 0; i < rows.count; i++)
        extend_to(line, &fine, rows.points[i]);
    extend_to(line, &fine,
              (fl_point){.x = extent.high, .z = line->places[line->count - 1].fields[FL_ROW_ZONE]});
}

static void place_evenly(fl_arena *arena, fl_fitted_line *line, size_t colour, const fl_axis *axis,
                         size_t steps) {
    line->places = FL_NEW(arena, fl_row, steps + 1);
    for (size_t i = 0; line->places && i <= steps; i++)
        add_place(line, colour, (fl_point){.x = fl_axis_value(axis, (double)i / (double)steps)}, true);
}

/* A level that no row has, such as the weekend of a table of working days, is passed over and leaves no gap.
 */
static fitline_status drop_undefined_places(fl_fitted_line *line, fitline_error *error) {
    FL_TRY(fl_predict_at(line->rows, line->response, line->places, line->count, FITLINE_NO_INTERVAL,
                         line->values, error));
    size_t count = 0;
    for (size_t i = 0; i < line->count; i++)
        if (isfinite(line->values[i].fit))
            line->places[count++] = line->places[i];
    line->count = count;
    return FITLINE_OK;
}

/* Of the fitted values, or of the rows if those are all one. */
static double half_height(const fl_sample *sample) {
    fl_extent fitted = fl_sample_extent(sample, FL_ROW_FITTED);
    fl_extent extent = fitted.low < fitted.high ? fitted : fl_sample_extent(sample, FL_ROW_Y);
    return extent.high / 2 - extent.low / 2;
}

/* Where the figure's range passes all the rows, the line goes on to its end as a forecast. */
static fl_extent drawn_extent(const fl_model_rows *rows, const fl_sample *sample, fl_extent own) {
    fl_extent all = fl_sample_extent(sample, FL_ROW_X), shown = rows->shown_x;
    if (isfinite(shown.low) && shown.low < all.low)
        own.low = shown.low;
    if (isfinite(shown.high) && shown.high > all.high)
        own.high = shown.high;
    return fl_overlap(own, shown);
}

fitline_status fl_fitted_line_create(fl_arena *arena, const fitline_figure *figure, const fl_model_rows *rows,
                                     size_t response, size_t colour, bool has_bands, fl_fitted_line *line,
                                     fitline_error *error) {
    const fl_scatter *scatter = &rows->scatters[response];
    bool moves = figure->frame_count > 0;
    bool is_straight = !rows->envelopes[response][colour];
    *line = (fl_fitted_line){.rows = rows,
                             .response = response,
                             .tolerance = 2 * (moves ? MOVING_TOLERANCE : STILL_TOLERANCE) *
                                          half_height(&scatter->sample),
                             .keeps_rows = is_straight || (!moves && scatter->sample.total <= FL_SAMPLE_ROWS),
                             .at_rows = FL_NO_EXTENT};
    fl_extent extent = scatter->sample.group_x[colour];
    if (extent.low == extent.high && scatter->colour_count == 1)
        extent = fl_padded(extent, 0);
    extent = drawn_extent(rows, &scatter->sample, extent);
    if (extent.low > extent.high)
        return FITLINE_OK;
    const char *log_axes = figure->options.log_axes; /* they bend a straight line */
    bool is_log_x = log_axes && strchr(log_axes, 'x') && extent.low > 0;
    fl_axis axis = {.low = extent.low, .high = extent.high, .scale = is_log_x ? FL_LOGARITHMIC : FL_LINEAR};
    if (is_straight)
        place_evenly(arena, line, colour, &axis, has_bands || log_axes ? COARSE_STEPS : 1);
    else
        place_along_rows(arena, line, colour, extent);
    line->values = FL_NEW(arena, fl_prediction, line->count + 1);
    FL_TRY(fl_arena_status(arena, error));
    return fl_has_levels_of_number(&rows->view) ? drop_undefined_places(line, error) : FITLINE_OK;
}

/* ---- Drawing ---- */

/* A line has its value as both the lower and the upper edge. */
static fl_point point_at(const fl_fitted_line *line, size_t index) {
    return (fl_point){line->places[index].fields[FL_ROW_X], line->values[index].lower,
                      line->values[index].upper};
}

static bool is_defined(fl_point point) {
    return isfinite(point.y) && isfinite(point.z);
}

/* Whether a chord of this rise and run has one of the `slopes`, which then narrow to pass near its end. */
static bool admit_chord(fl_extent *slopes, double rise, double run, double tolerance) {
    double slope = rise / run;
    bool is_admitted = isfinite(slope) && slope >= slopes->low && slope <= slopes->high;
    *slopes = fl_overlap(*slopes, (fl_extent){(rise - tolerance) / run, (rise + tolerance) / run});
    return is_admitted;
}

/* The farthest place that a straight segment from `first` may reach (Sklansky and Gonzalez's cone). */
static size_t segment_end(const fl_fitted_line *line, size_t first) {
    fl_point from = point_at(line, first);
    double longest = point_at(line, line->count - 1).x / COARSE_STEPS - point_at(line, 0).x / COARSE_STEPS;
    fl_extent lower_slopes = {-INFINITY, INFINITY};
    fl_extent upper_slopes = lower_slopes;
    size_t end = first + 1;
    for (size_t next = end; next < line->count; next++) {
        fl_point to = point_at(line, next);
        double run = to.x - from.x;
        if (run > longest || !admit_chord(&lower_slopes, to.y - from.y, run, line->tolerance) ||
            !admit_chord(&upper_slopes, to.z - from.z, run, line->tolerance))
            break;
        end = next;
        if (line->keeps_rows && line->places[next].number)
            break;
    }
    return end;
}

fitline_status fl_fitted_line_draw(fl_fitted_line *line, fitline_interval interval, fl_layer *layer,
                                   fitline_error *error) {
    FL_TRY(
        fl_predict_at(line->rows, line->response, line->places, line->count, interval, line->values, error));
    bool is_drawing = false;
    for (size_t i = 0; i < line->count; i = segment_end(line, i)) {
        fl_point point = point_at(line, i);
        if (is_defined(point))
            fl_add_point(layer, (fl_point){point.x, point.y, interval == FITLINE_NO_INTERVAL ? 0 : point.z});
        else if (is_drawing)
            fl_add_point(layer, (fl_point){point.x, NAN, NAN});
        is_drawing = is_defined(point);
    }
    for (size_t i = 0; i < line->count; i++)
        if (line->places[i].number) {
            fl_extend(&line->at_rows, line->values[i].lower);
            fl_extend(&line->at_rows, line->values[i].upper);
        }
    return FITLINE_OK;
}
