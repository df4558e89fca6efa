/* Finding the part of a function that is worth drawing. */
#include "plot/panels/search_view.h"

enum { SCAN_POINTS = 201, DOMAIN_SIDE = 41, DOUBLINGS = 200, FEW_TURNS = 6 };

#define DIVERGENT                                                                                            \
    12.0 /* a diverging trajectory is followed until it is so many times as far off as it began */
#define DIVERGENT_AMONG_OTHERS 0.5 /* or this share beyond what the other trajectories need */
#define ROUNDING 1e-12             /* a relative difference that is too small to draw */
#define SCAN_GROWTH 1.15
#define MARGIN 0.12
#define MOST_STRETCH 8  /* an axis is made at most so many times as wide, to share the other's scale */
#define MAP_SHAPE 1.25  /* about a panel's width over its height */
#define WALL_HEIGHT 1.0 /* walls rise so far above the wells' rim, in units of their depth */
#define HEADROOM 0.15   /* and so far above the trajectories */

static size_t dimensions(const fl_search_view *search) {
    return search->objective->size;
}

static double half_width(fl_extent extent) {
    return extent.high / 2 - extent.low / 2;
}

static fl_extent widened_to(fl_extent extent, double half) {
    double middle = fl_along(extent, 0.5);
    return half > half_width(extent) ? (fl_extent){middle - half, middle + half} : extent;
}

static double distance(const fl_search_view *search, const double *a, const double *b) {
    return hypot(a[0] - b[0], dimensions(search) > 1 ? a[1] - b[1] : 0);
}

/* What the trajectories that do not diverge, and the optimum, span along an axis; empty if there are none. */
static fl_extent steady_extent(const fl_search_view *search, size_t axis) {
    fl_extent extent = FL_NO_EXTENT;
    for (size_t t = 0; t < search->trajectory_count; t++)
        for (size_t i = 0; i < search->trajectories[t].count && !search->trajectories[t].has_diverged; i++)
            fl_extend(&extent, search->trajectories[t].steps[i].point[axis]);
    if (extent.low <= extent.high && search->optimum)
        fl_extend(&extent, search->optimum[axis]);
    return extent;
}

static size_t steps_near_others(const fl_search_view *search, const fl_trajectory *trajectory) {
    size_t count = trajectory->count;
    for (size_t axis = 0; axis < dimensions(search); axis++) {
        fl_extent near = fl_padded(steady_extent(search, axis), DIVERGENT_AMONG_OTHERS);
        for (size_t i = 1; i < count; i++)
            if (!(trajectory->steps[i].point[axis] >= near.low &&
                  trajectory->steps[i].point[axis] <= near.high))
                count = i;
    }
    return count;
}

static size_t steps_to_frame(const fl_search_view *search, const fl_trajectory *trajectory) {
    if (!trajectory->has_diverged)
        return trajectory->count;
    if (isfinite(steady_extent(search, 0).low))
        return steps_near_others(search, trajectory);
    const double *start = trajectory->steps[0].point;
    const double *anchor = search->optimum ? search->optimum : start;
    double scale = distance(search, start, anchor);
    if (scale == 0)
        scale = fmax(1, distance(search, start, (double[2]){0})) / 2;
    size_t count = 1;
    while (count < trajectory->count &&
           distance(search, trajectory->steps[count].point, anchor) <= DIVERGENT * scale)
        count++;
    return count;
}

static void hold_point(fl_search_view *search, const double *point) {
    for (size_t axis = 0; axis < dimensions(search); axis++)
        fl_extend(&search->window[axis], point[axis]);
}

/* Sets the window to hold the trajectories and the optima, and returns the extent of their values. */
static fl_extent hold_trajectories(fl_search_view *search) {
    fl_extent values = FL_NO_EXTENT;
    search->window[0] = search->window[1] = FL_NO_EXTENT;
    const double *goal = search->optimum;
    for (size_t t = 0; t < search->trajectory_count; t++) {
        const fl_trajectory *trajectory = &search->trajectories[t];
        size_t count = steps_to_frame(search, trajectory);
        /* A random start says nothing of the function, and may be far up its walls. */
        for (size_t i = search->local_count ? count - 1 : 0; i < count; i++) {
            hold_point(search, trajectory->steps[i].point);
            fl_extend(&values, trajectory->steps[i].value);
        }
        goal = goal ? goal : trajectory->steps[count - 1].point;
    }
    for (size_t i = 0; i < search->tried_count; i++) {
        hold_point(search, search->tried[i].point);
        fl_extend(&values, search->tried[i].value);
    }
    if (search->trajectory_count == 0) {
        double origin[2] = {0};
        hold_point(search, origin);
        fl_extend(&values, fl_evaluate(&search->evaluator, origin, NULL));
    }
    /* Room on the far side too, or a minimum would look like the end of a slope. */
    double mirrored = dimensions(search) == 1 ? 0.8 : 0.45;
    for (size_t axis = 0; axis < dimensions(search) && goal; axis++) {
        fl_extent held = search->window[axis];
        fl_extend(&search->window[axis], goal[axis] + mirrored * (goal[axis] - held.low));
        fl_extend(&search->window[axis], goal[axis] + mirrored * (goal[axis] - held.high));
    }
    for (size_t i = 0; i < search->local_count; i++)
        hold_point(search, search->local_optima[i].point);
    if (search->optimum)
        fl_extend(&values, fl_evaluate(&search->evaluator, search->optimum, NULL));
    return values;
}

/* The value on the line along `axis` through the optimum, or else through the middle of the window. */
static double height_along(fl_search_view *search, size_t axis, double position) {
    double point[2] = {0};
    for (size_t i = 0; i < dimensions(search); i++)
        point[i] = search->optimum ? search->optimum[i] : fl_along(search->window[i], 0.5);
    point[axis] = position;
    return fl_evaluate(&search->evaluator, point, NULL);
}

/* How far along an axis the value has changed by `rise`; 0 if it never does. */
static double reach_of(fl_search_view *search, size_t axis, double rise) {
    double middle = search->optimum ? search->optimum[axis] : fl_along(search->window[axis], 0.5);
    double base = height_along(search, axis, middle);
    for (int power = -DOUBLINGS; power <= DOUBLINGS && rise > 0; power++) {
        double reach = ldexp(1, power);
        if (fabs(height_along(search, axis, middle + reach) - base) >= rise)
            return reach;
    }
    return 0;
}

/* One wild guess must not stretch the other axis to match its cost, far beyond any value that it takes. */
static double coefficient_reach(fl_search_view *search, size_t axis, fl_extent values) {
    fl_extent window = search->window[axis];
    double reach = reach_of(search, axis, fmax(values.high - values.low, values.low)) / 4;
    double modest = fmax(2 * half_width(window), reach_of(search, axis, values.low) / 4);
    return modest > 0 ? fmin(reach, modest) : reach;
}

/* Gives a width to an axis along which the trajectories hardly move. */
static void widen_idle_axes(fl_search_view *search, fl_extent values) {
    double widest = 0;
    for (size_t axis = 0; axis < dimensions(search); axis++)
        widest = fmax(widest, half_width(search->window[axis]));
    for (size_t axis = 0; axis < dimensions(search); axis++) {
        fl_extent *window = &search->window[axis];
        /* Coefficients have units of their own, and a cost is seen to rise only against its own size. The
         * variables of an expression are taken to share a unit. */
        if (search->objective->finite_sum)
            *window = widened_to(*window, coefficient_reach(search, axis, values));
        else if (dimensions(search) == 2)
            *window = widened_to(*window, fmin(reach_of(search, axis, values.high - values.low) / 2, widest));
        double size = fabs(fl_along(*window, 0.5));
        if (half_width(*window) <= ROUNDING * size || half_width(*window) < 1e-300)
            *window = widened_to(*window, fmax(size / 2, widest > ROUNDING * size ? widest : 1));
    }
}

/* The peaks and troughs along an axis. A reversal that could be rounding does not count. */
static int count_turning_points(fl_search_view *search, size_t axis, fl_extent extent, fl_extent *where) {
    int turns = 0;
    int direction = 0;
    double last = NAN;
    for (int i = 0; i < SCAN_POINTS; i++) {
        double position = fl_along(extent, i / (SCAN_POINTS - 1.0));
        double height = height_along(search, axis, position);
        if (fabs(height - last) <= 1e-9 * fmax(fabs(height), fabs(last)))
            continue;
        int now = isfinite(height - last) ? (height > last ? 1 : -1) : 0;
        if (now * direction < 0) {
            turns++;
            fl_extend(where, position);
        }
        direction = now;
        last = height;
    }
    return turns;
}

/* A path that leaps over many periods would show only a blur, so the view closes in on the optimum. */
static void zoom_to_optimum(fl_search_view *search, size_t axis) {
    int most = dimensions(search) == 1 ? 40 : 16;
    fl_extent turning = FL_NO_EXTENT;
    if (!search->optimum || count_turning_points(search, axis, search->window[axis], &turning) <= most)
        return;
    fl_extent at_optimum = {search->optimum[axis], search->optimum[axis]};
    double widest = half_width(search->window[axis]);
    double half = fmax(widest * 1e-9, ROUNDING * fabs(at_optimum.low));
    while (half < widest &&
           count_turning_points(search, axis, widened_to(at_optimum, half), &turning) < most / 3)
        half *= SCAN_GROWTH;
    search->window[axis] = widened_to(at_optimum, half);
}

/* Widens an axis to a few periods of a function that keeps turning, or else to the turns that are near. */
static void include_turning_points(fl_search_view *search, size_t axis) {
    fl_extent start = search->window[axis];
    double near = 3 * half_width(start);
    if (dimensions(search) == 1)
        near = fmax(near, 4 * fmax(fabs(fl_along(start, 0.5)), 1));
    double far = 64 * fmax(fmax(half_width(start), fabs(fl_along(start, 0.5))), 1);
    int enough = dimensions(search) == 1 ? FEW_TURNS : 4; /* a surface is harder to read than a curve */

    double half = half_width(start);
    for (int trial = 0; trial < DOUBLINGS && half <= far; trial++) {
        fl_extent turning = FL_NO_EXTENT;
        int turns = count_turning_points(search, axis, widened_to(start, half), &turning);
        if (turns >= enough) {
            search->window[axis] = widened_to(start, half);
            return;
        }
        if (turns > 1 && half <= near) {
            fl_extend(&search->window[axis], fl_padded(turning, MARGIN).low);
            fl_extend(&search->window[axis], fl_padded(turning, MARGIN).high);
        }
        half *= SCAN_GROWTH;
    }
}

static fl_extent values_over(fl_search_view *search, fl_extent extent) {
    fl_extent values = FL_NO_EXTENT;
    for (int i = 0; i < SCAN_POINTS; i++)
        fl_extend(&values, height_along(search, 0, fl_along(extent, i / (SCAN_POINTS - 1.0))));
    return values;
}

/* A curve with a few wells is drawn only as far up its walls as leaves the wells easy to see. Returns whether
 * it is such a curve. */
static bool frame_wells(fl_search_view *search, fl_extent held) {
    fl_extent wells = FL_NO_EXTENT;
    int turns = count_turning_points(search, 0, search->window[0], &wells);
    fl_extent shown = fl_padded(values_over(search, wells), WALL_HEIGHT);
    if (turns < 2 || turns >= FEW_TURNS || !isfinite(shown.high - shown.low))
        return false;
    fl_extend(&shown, fl_padded(held, HEADROOM).low);
    fl_extend(&shown, fl_padded(held, HEADROOM).high);
    fl_extent widest = fl_padded(wells, 1), window = wells;
    fl_extend(&widest, search->window[0].low);
    fl_extend(&widest, search->window[0].high);
    for (int i = 0; i < SCAN_POINTS; i++) {
        double position = fl_along(widest, i / (SCAN_POINTS - 1.0));
        double height = height_along(search, 0, position);
        if (height >= shown.low && height <= shown.high)
            fl_extend(&window, position);
    }
    search->window[0] = fl_padded(window, 0.01);
    return true;
}

/* On equal scales, gradients are seen to cross the contours at right angles. */
static void equalise_scales(fl_search_view *search) {
    double across = half_width(search->window[0]), up = half_width(search->window[1]) * MAP_SHAPE;
    double widest = fmax(across, up);
    if (widest > MOST_STRETCH * fmin(across, up) && !search->is_standardized)
        return;
    search->window[0] = widened_to(search->window[0], widest);
    search->window[1] = widened_to(search->window[1], widest / MAP_SHAPE);
}

static void trim_to_domain(fl_search_view *search) {
    fl_extent finite[] = {FL_NO_EXTENT, FL_NO_EXTENT};
    int rows = dimensions(search) == 2 ? DOMAIN_SIDE : 1;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < DOMAIN_SIDE; column++) {
            double shares[] = {column / (DOMAIN_SIDE - 1.0), row / (DOMAIN_SIDE - 1.0)};
            double point[] = {fl_along(search->window[0], shares[0]), fl_along(search->window[1], shares[1])};
            if (isnan(fl_evaluate(&search->evaluator, point, NULL)))
                continue;
            fl_extend(&finite[0], shares[0]);
            fl_extend(&finite[1], shares[1]);
        }
    double cell = 1.0 / (DOMAIN_SIDE - 1);
    for (size_t axis = 0; axis < dimensions(search) && finite[0].low <= finite[0].high; axis++) {
        fl_extent whole = search->window[axis];
        search->window[axis] = (fl_extent){fl_along(whole, fmax(finite[axis].low - cell, 0)),
                                           fl_along(whole, fmin(finite[axis].high + cell, 1))};
    }
}

static void find_automatically(fl_search_view *search) {
    fl_extent values = hold_trajectories(search);
    widen_idle_axes(search, values);
    bool is_bowl = search->objective->is_quadratic || search->objective->finite_sum;
    for (size_t axis = 0; axis < dimensions(search) && !is_bowl; axis++) {
        zoom_to_optimum(search, axis);
        include_turning_points(search, axis);
    }
    if (dimensions(search) == 2)
        equalise_scales(search);
    bool is_framed = dimensions(search) == 1 && !is_bowl && frame_wells(search, values);
    for (size_t axis = 0; axis < dimensions(search) && !is_framed; axis++)
        search->window[axis] = fl_padded(search->window[axis], MARGIN);
    if (!is_bowl)
        trim_to_domain(search);
}

void fl_find_window(fl_search_view *search) {
    if (!search->grid)
        find_automatically(search);
    for (size_t axis = 0; axis < dimensions(search); axis++) {
        if (search->grid)
            search->window[axis] =
                fl_padded((fl_extent){search->grid[axis].low, search->grid[axis].high}, 0.04);
        search->window[axis] = fl_chosen_range(search->figure, axis, search->window[axis]);
    }
}

bool fl_is_in_window(const fl_search_view *search, const double *point) {
    for (size_t axis = 0; axis < dimensions(search); axis++)
        if (!(point[axis] >= search->window[axis].low && point[axis] <= search->window[axis].high))
            return false;
    return true;
}

fl_extent fl_height_range(fl_search_view *search, const double *heights, size_t count) {
    fl_extent held = FL_NO_EXTENT;
    for (size_t t = 0; t < search->trajectory_count; t++)
        for (size_t i = 0; i < (search->trajectories[t].has_diverged ? 1 : search->trajectories[t].count);
             i++)
            if (fl_is_in_window(search, search->trajectories[t].steps[i].point))
                fl_extend(&held, search->trajectories[t].steps[i].value);
    if (search->optimum && fl_is_in_window(search, search->optimum))
        fl_extend(&held, fl_evaluate(&search->evaluator, search->optimum, NULL));
    fl_extent range = held;
    if (count > 0) {
        /* The bulk of the heights and the trajectories are always in view, and up to three times as much
         * beyond. */
        fl_extend(&held, heights[count / 4]);
        fl_extend(&held, heights[count * 3 / 5]);
        double beyond = 3 * (held.high - held.low);
        bool is_bounded = search->objective->is_quadratic || beyond == 0;
        fl_extend(&range, is_bounded ? heights[0] : fmax(heights[0], held.low - beyond));
        fl_extend(&range, is_bounded ? heights[count - 1] : fmin(heights[count - 1], held.high + beyond));
    }
    return fl_padded(range, 0);
}
