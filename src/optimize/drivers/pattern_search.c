#include "optimize/drivers/pattern_search.h"

#include <inttypes.h>

#include "base/digits.h"
#include "base/spelling.h"
#include "optimize/search/convergence.h"
#include "optimize/search/line_search.h"

typedef struct {
    fl_search *search;
    double step_size;
    /* Points are counted in steps from an origin, so that rounding does not build up along the way. */
    double *origin, *place, *offsets, *best_offsets;
} pattern_search;

static double coordinate(const pattern_search *p, size_t i, double offset) {
    return p->origin[i] + (p->place[i] + offset) * p->step_size;
}

/* Infinite outside the domain, so that such a point is never chosen. */
static double value_at(pattern_search *p, const double *offsets) {
    fl_search *search = p->search;
    for (size_t i = 0; i < search->size; i++)
        search->trial.point[i] = coordinate(p, i, offsets[i]);
    double value = fl_search_value(search, search->trial.point, NULL);
    return isfinite(value) ? value : INFINITY;
}

/* Counts through -1, 0, 1 on each axis, the last fastest. Returns false after the last neighbour. */
static bool next_neighbour(double *offsets, size_t size) {
    for (size_t i = size; i-- > 0;) {
        offsets[i] = offsets[i] < 1 ? offsets[i] + 1 : -1;
        if (offsets[i] > -1)
            return true;
    }
    return false;
}

static void choose_neighbour(pattern_search *p, double lowest) {
    size_t size = p->search->size;
    for (size_t i = 0; i < size; i++)
        p->offsets[i] = -1;
    do {
        double value = fl_largest(p->offsets, size) > 0 ? value_at(p, p->offsets) : lowest;
        if (value < lowest) {
            lowest = value;
            fl_copy(p->best_offsets, p->offsets, size);
        }
    } while (next_neighbour(p->offsets, size));
}

static void choose_on_each_axis(pattern_search *p, double here) {
    fl_clear(p->offsets, p->search->size);
    for (size_t i = 0; i < p->search->size; i++) {
        p->offsets[i] = -1;
        double behind = value_at(p, p->offsets);
        p->offsets[i] = 1;
        double ahead = value_at(p, p->offsets);
        p->offsets[i] = 0;
        if (fmin(behind, ahead) < here)
            p->best_offsets[i] = ahead < behind ? 1 : -1;
    }
}

/* The gradient is only for the record, so it is not counted; the point itself is one of each round. */
static bool poll_and_move(pattern_search *p) {
    fl_search *search = p->search;
    fl_clear(p->best_offsets, search->size);
    if (search->settings->method->family == FL_NEIGHBOURS)
        choose_neighbour(p, search->now.value);
    else
        choose_on_each_axis(p, search->now.value);
    if (fl_largest(p->best_offsets, search->size) == 0)
        return false;
    for (size_t i = 0; i < search->size; i++) {
        search->trial.point[i] = coordinate(p, i, p->best_offsets[i]);
        p->place[i] += p->best_offsets[i];
    }
    fl_search_evaluate(search, &search->trial);
    fl_search_accept(search);
    return true;
}

static void restart(pattern_search *p) {
    fl_copy(p->origin, p->search->now.point, p->search->size);
    fl_clear(p->place, p->search->size);
}

static void end_with_none_better(const fl_convergence_test *test, fl_test_result result) {
    fl_search *search = test->search;
    double step_size = search->settings->options.probe;
    if (result != FL_NOT_CONVERGED && result != FL_AT_SADDLE) {
        fl_end_with_result(test, result, step_size);
        return;
    }
    fl_search_end(
        search, FITLINE_STOPPED,
        "No probe is %s, yet no %s lies within %s: the way on runs between the probes. Try a smaller "
        "%s, or a method that uses the gradient.",
        fl_better(search), fl_goal(search), fl_show_number(step_size, 0).text,
        FL_OPTION(search->settings->options.run.spelling, "probe"));
    /* Running out of better probes is how these methods are meant to end. */
    search->fell_short = false;
}

/* Moving on all axes at once can go uphill, and so come round to the same place (Brent's test). */
static bool has_cycled(const pattern_search *p, double *marked) {
    const fl_search *search = p->search;
    bool is_back = fl_largest_gap(search->now.point, marked, search->size) == 0;
    if ((search->steps & (search->steps - 1)) == 0)
        fl_copy(marked, search->now.point, search->size);
    return is_back && !search->settings->options.fixed_steps;
}

static bool ends_after_step(pattern_search *p, double *marked) {
    fl_search *search = p->search;
    if (!isfinite(search->now.value))
        fl_end_outside_domain(search);
    else if (fl_is_unbounded(search, &search->now))
        fl_end_unbounded(search);
    else if (has_cycled(p, marked))
        fl_search_end(search, FITLINE_OSCILLATING,
                      "The axes move together and overshoot, back and forth. Try %s, or a "
                      "smaller %s.",
                      FL_OPTION_AS(search->settings->options.run.spelling, "method", "neighbours"),
                      FL_OPTION(search->settings->options.run.spelling, "probe"));
    return search->verdict.size > 0;
}

fitline_status fl_run_pattern_search(fl_search *search) {
    const fitline_descent_options *options = &search->settings->options;
    pattern_search p = {.search = search,
                        .step_size = options->probe,
                        .origin = fl_search_vector(search),
                        .place = fl_search_vector(search),
                        .offsets = fl_search_vector(search),
                        .best_offsets = fl_search_vector(search)};
    double *marked = fl_duplicate(&search->arena, search->now.point, search->size);
    fl_convergence_test test = fl_convergence_test_create(search);
    FL_TRY(fl_arena_status(&search->arena, search->error));
    restart(&p);
    while (search->steps < search->settings->step_limit) {
        if (poll_and_move(&p)) {
            FL_TRY(fl_search_count(search, 1));
            if (ends_after_step(&p, marked))
                return FITLINE_OK;
            continue;
        }
        fl_test_result result = fl_test_convergence(&test, p.step_size, true);
        if (result != FL_AT_SADDLE || options->fixed_steps) {
            end_with_none_better(&test, result);
            return FITLINE_OK;
        }
        FL_TRY(fl_leave_saddle(search));
        restart(&p);
    }
    if (options->fixed_steps)
        fl_end_after_fixed_steps(search);
    else
        fl_search_end(search, FITLINE_STOPPED, "It was still moving at the limit of %" PRId64 " steps.",
                      search->steps);
    return FITLINE_OK;
}
