#include "plot/scene/axis.h"

#include <float.h>
#include <string.h>
#include <time.h>

#include "base/calendar.h"
#include "base/digits.h"

#define MARGIN 0.05
#define DAYS_A_MONTH 30.436875
#define LAST_DATE 2.9e6 /* in days: the year 9909 */

void fl_extend(fl_extent *extent, double value) {
    if (!isfinite(value))
        return;
    extent->low = fmin(extent->low, value);
    extent->high = fmax(extent->high, value);
}

fl_extent fl_padded(fl_extent extent, double share) {
    if (extent.low > extent.high)
        return (fl_extent){-1, 1};
    double size = fmax(fabs(extent.low), fabs(extent.high));
    double padding = extent.high * share - extent.low * share;
    if (extent.high - extent.low <= 16 * DBL_EPSILON * size || size < DBL_MIN / DBL_EPSILON)
        padding = size < DBL_MIN / DBL_EPSILON ? 1 : size / 10;
    return (fl_extent){fmax(extent.low - padding, -DBL_MAX), fmin(extent.high + padding, DBL_MAX)};
}

fl_extent fl_chosen_range(const fitline_figure *figure, size_t axis, fl_extent found) {
    fitline_range given = figure->options.ranges[axis];
    return given.low < given.high ? (fl_extent){given.low, given.high} : found;
}

void fl_set_range(fl_axis *axis, fl_extent extent) {
    axis->low = extent.low;
    axis->high = extent.high;
}

void fl_apply_chosen_range(const fitline_figure *figure, size_t place, fl_axis *axis) {
    fl_set_range(axis, fl_chosen_range(figure, place, (fl_extent){axis->low, axis->high}));
}

void fl_frame_axis(fl_axis *axis, fl_extent extent) {
    if (axis->scale == FL_CATEGORIES) {
        fl_set_range(axis, (fl_extent){-0.6, (double)axis->category_count - 0.4});
    } else if (axis->scale == FL_LOGARITHMIC) {
        fl_extent powers = fl_padded((fl_extent){log10(extent.low), log10(extent.high)}, MARGIN);
        fl_set_range(axis,
                     (fl_extent){fmax(pow(10, powers.low), DBL_MIN), fmin(pow(10, powers.high), DBL_MAX)});
    } else {
        fl_set_range(axis, fl_padded(extent, MARGIN));
    }
}

void fl_frame_points(fl_panel *panel) {
    fl_extent x = FL_NO_EXTENT;
    fl_extent y = FL_NO_EXTENT;
    fl_extent z = FL_NO_EXTENT;
    for (const fl_layer *layer = panel->first; layer; layer = layer->next)
        for (size_t i = 0; i < layer->count; i++) {
            fl_extend(&x, layer->points[i].x);
            if (panel->y.scale != FL_LOGARITHMIC || layer->points[i].y > 0)
                fl_extend(&y, layer->points[i].y);
            fl_extend(layer->mark == FL_MARK_BAND ? &y : &z, layer->points[i].z);
        }
    fl_frame_axis(&panel->x, x);
    fl_frame_axis(&panel->y, y);
    fl_frame_axis(&panel->z, z);
}

double fl_axis_share(const fl_axis *axis, double value) {
    if (axis->scale == FL_LOGARITHMIC)
        return (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low));
    return (value / 2 - axis->low / 2) / (axis->high / 2 - axis->low / 2);
}

double fl_axis_value(const fl_axis *axis, double share) {
    if (axis->scale == FL_LOGARITHMIC)
        return exp(fl_along((fl_extent){log(axis->low), log(axis->high)}, share));
    return fl_along((fl_extent){axis->low, axis->high}, share);
}

fl_point fl_panel_share(const fl_panel *panel, fl_point point) {
    return (fl_point){fl_axis_share(&panel->x, point.x), fl_axis_share(&panel->y, point.y),
                      panel->is_3d ? fl_axis_share(&panel->z, point.z) : 0};
}

bool fl_is_unit_share(double share) {
    return share >= -FL_SHARE_SLACK && share <= 1 + FL_SHARE_SLACK;
}

bool fl_share_is_inside(fl_point share) {
    return fl_is_unit_share(share.x) && fl_is_unit_share(share.y) && fl_is_unit_share(share.z);
}

void fl_face_surface(fl_panel *panel, const fl_layer *surface) {
    if (surface->count == 0 || surface->arena->failed)
        return;
    /* The corners that are nearest after 0, 1, 2 and 3 quarter turns. */
    const size_t corners[] = {surface->columns - 1, surface->count - 1, surface->count - surface->columns, 0};
    size_t lowest = 0;
    for (size_t i = 1; i < FL_COUNT(corners); i++) {
        double drop = fl_axis_share(&panel->z, surface->points[corners[lowest]].z) -
                      fl_axis_share(&panel->z, surface->points[corners[i]].z);
        if (drop > 0.01)
            lowest = i;
    }
    panel->azimuth = FL_USUAL_AZIMUTH + 90 * (double)lowest;
}

static void add_tick(fl_arena *arena, fl_ticks *ticks, double value, const char *label) {
    if (ticks->count == FL_MAX_TICKS)
        return;
    ticks->values[ticks->count] = value;
    ticks->labels[ticks->count++] = fl_figure_text(arena, label, FL_NAME_COLUMNS);
}

/* 1, 2 or 5 times a power of ten, near `target`. */
static double round_step(double target) {
    double power = pow(10, floor(log10(target)));
    double lead = target / power;
    return power * (lead < 1.4 ? 1 : lead < 3.2 ? 2 : lead < 7.1 ? 5 : 10);
}

static double target_step(const fl_axis *axis, size_t wanted) {
    return (axis->high / (double)wanted - axis->low / (double)wanted) * (1 - axis->unmarked);
}

static void add_round_ticks(fl_arena *arena, const fl_axis *axis, size_t wanted, fl_ticks *ticks) {
    double step = round_step(target_step(axis, wanted));
    if (axis->scale == FL_WHOLE)
        step = fmax(step, 1);
    double size = fmax(fabs(axis->low), fabs(axis->high));
    double digits = floor(log10(size)) - floor(log10(step) + 1e-9) + 1;
    if (size < 1e6 ||
        (digits > 5 &&
         size < 1e15)) /* with fewer digits than the whole part has, 20000 would be written 2e+04 */
        digits = fmax(digits, floor(log10(size)) + 1);
    double first = ceil(fl_axis_value(axis, axis->unmarked) / step - 1e-9);
    for (int i = 0; i < FL_MAX_TICKS && first + i <= axis->high / step + 1e-9; i++) {
        double value = (first + i) * step + 0.0;
        add_tick(arena, ticks, value, fl_show_number(value, (int)fmin(fmax(digits, 1), 17)).text);
    }
}

static void add_logarithmic_ticks(fl_arena *arena, const fl_axis *axis, size_t wanted, fl_ticks *ticks) {
    static const double leads[] = {1, 2, 5};
    double decades = log10(axis->high) - log10(axis->low);
    int stride = (int)fmax(1, round_step(decades / (double)wanted));
    size_t lead_count = decades < 2.5 ? FL_COUNT(leads) : 1;
    int first = (int)floor(log10(axis->low) / stride) * stride;
    for (int power = first; power <= log10(axis->high); power += stride)
        for (size_t i = 0; i < lead_count; i++) {
            double value = leads[i] * pow(10, power);
            if (value >= axis->low && value <= axis->high)
                add_tick(arena, ticks, value, fl_show_number(value, 6).text);
        }
}

static struct tm calendar_date(double days) {
    time_t seconds = (time_t)llround(days * FL_SECONDS_PER_DAY);
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    return date;
}

double fl_start_of_month(double days) {
    return fabs(days) < LAST_DATE ? floor(days) - (calendar_date(floor(days)).tm_mday - 1) : NAN;
}

/* The label is the start of YYYY-MM-DD HH:MM:SS. */
static void add_date_tick(fl_arena *arena, fl_ticks *ticks, double days, size_t label_bytes) {
    struct tm date = calendar_date(days);
    char label[64] = "";
    strftime(label, sizeof label, "%04Y-%m-%d %H:%M:%S", &date);
    label[label_bytes] = '\0';
    add_tick(arena, ticks, days, label);
}

/* Of a month that is counted from the year 0, in days since 1970. */
static double first_day_of(int month) {

    double middle = floor((month - 1970 * 12 + 0.5) * DAYS_A_MONTH);
    return fl_start_of_month(middle);
}

static void add_month_ticks(fl_arena *arena, const fl_axis *axis, double months, fl_ticks *ticks) {
    int stride = months > 8     ? 12 * (int)fmax(1, round_step(months / 12))
                 : months > 4   ? 6
                 : months > 1.5 ? 3
                                : 1;
    struct tm start = calendar_date(axis->low);
    for (int month = (start.tm_year + 1900) * 12 / stride * stride;; month += stride) {
        double days = first_day_of(month);
        if (days > axis->high)
            return;
        if (days >= axis->low)
            add_date_tick(arena, ticks, days, strlen(stride >= 12 ? "YYYY" : "YYYY-MM"));
    }
}

static void add_date_ticks(fl_arena *arena, const fl_axis *axis, size_t wanted, fl_ticks *ticks) {
    static const double strides[] = {1,     5,     15,    60,    300,    900,    3600,
                                     10800, 21600, 43200, 86400, 172800, 604800, 1209600};
    double target = target_step(axis, wanted) * FL_SECONDS_PER_DAY;
    for (size_t i = 0; i < FL_COUNT(strides); i++) {
        if (strides[i] < target * 0.8)
            continue;
        const char *form = strides[i] >= FL_SECONDS_PER_DAY ? "YYYY-MM-DD"
                           : strides[i] >= 60               ? "YYYY-MM-DD HH:MM"
                                                            : "YYYY-MM-DD HH:MM:SS";
        double step = strides[i] / FL_SECONDS_PER_DAY;
        double first = ceil(axis->low / step);
        for (int k = 0; (first + k) * step <= axis->high; k++)
            add_date_tick(arena, ticks, (first + k) * step, strlen(form));
        return;
    }
    add_month_ticks(arena, axis, target_step(axis, wanted) / DAYS_A_MONTH, ticks);
}

fl_ticks fl_axis_ticks(fl_arena *arena, const fl_axis *axis, size_t wanted) {
    fl_ticks ticks = {0};
    if (axis->scale == FL_CATEGORIES) {
        size_t stride = (axis->category_count + FL_MAX_TICKS - 1) / FL_MAX_TICKS;
        for (size_t i = 0; i < axis->category_count; i += stride)
            add_tick(arena, &ticks, (double)i, axis->categories[i]);
    } else if (axis->scale == FL_LOGARITHMIC && axis->high > 10 * axis->low) {
        add_logarithmic_ticks(arena, axis, wanted, &ticks);
    } else if (axis->scale == FL_DATES && axis->low > -7e5 && axis->high < LAST_DATE) {
        add_date_ticks(arena, axis, wanted, &ticks);
    } else {
        add_round_ticks(arena, axis, wanted, &ticks);
    }
    return ticks;
}
