#include "optimize/drivers/fixed_step_size.h"

#include <fenv.h>
#include <inttypes.h>

#include "base/digits.h"
#include "optimize/drivers/iterations.h"
#include "optimize/drivers/step_history.h"
#include "optimize/search/convergence.h"
#include "optimize/search/line_search.h"

enum { STILL_STEPS = 8, FEWEST_TO_DIVERGE = 3, MOST_FORESEEN_STEPS = 100000, RATE_DIGITS = 6 };
static const double RUNAWAY = 1e12, SLOW_GROWTH = 0.9, STEADY_GROWTH = 0.999, FORESIGHT_WORK = 5e7;
static const double RATE_ROUNDING = 1e-12;

typedef struct {
    fl_search *search;
    fl_rated_steps steps;
    fl_watch watch;
    fl_examiner examiner;
    bool is_over;
} follower;

static bool is_finite(const fl_search *search) {
    return isfinite(search->now.value) && fl_all_finite(search->now.gradient, search->size) &&
           fl_all_finite(search->now.point, search->size);
}

/* Tells a value that is too large from one that does not exist. */
static bool has_overflowed(fl_search *search) {
    if (search->objective->finite_sum || !fl_all_finite(search->now.point, search->size))
        return true;
    feclearexcept(FE_OVERFLOW);
    fl_search_value(search, search->now.point, search->trial.gradient);
    search->evaluator.evaluations--;
    return fetestexcept(FE_OVERFLOW) != 0;
}

static bool has_run_away(const fl_search *search) {
    return fl_largest(search->now.point, search->size) > RUNAWAY * search->reach &&
           fabs(search->now.value) > RUNAWAY * fabs(search->first_value);
}

/* 1 above the stable rate, 0 at it, and -1 below it or if there is none. */
static int compare_with_stable_rate(const fl_search *search) {
    double share = search->plan->options.rule.rate / search->stable_rate;
    return share > 1 + RATE_ROUNDING ? 1 : share >= 1 - RATE_ROUNDING ? 0 : -1;
}

static void advise(fl_search *search) {
    if (isfinite(search->stable_rate))
        fl_text_format(&search->verdict, " Rates below %s are stable;",
                       fl_show_number(search->stable_rate, RATE_DIGITS).text);
    else
        fl_text_add(&search->verdict, " Try a smaller rate;");
    fl_text_add(&search->verdict, " without --rate, one is found for you.");
}

static void end_diverged(follower *f) {
    fl_search *search = f->search;
    search->behaviour = "diverging";
    f->is_over = true;
    if (!is_finite(search) && !has_overflowed(search)) {
        fl_end_outside_domain(search);
    } else if (search->now.value < search->first_value) {
        fl_end_bottomless(search);
        return;
    } else {
        fl_search_end(search, FITLINE_DIVERGED,
                      "The rate is too large: each step overshoots by more than the last.");
    }
    advise(search);
}

static void end_oscillating(follower *f, fitline_outcome outcome) {
    fl_search *search = f->search;
    search->behaviour = "oscillating";
    f->is_over = true;
    fl_search_end(search, outcome, "%s, and the point gets no closer to a %s.",
                  search->plan->options.batch ? "Each batch pulls its own way" : "The steps go to and fro",
                  fl_goal(search));
    advise(search);
}

/* For steps that neither cycle nor run away. */
static void describe_approach(follower *f) {
    fl_search *search = f->search;
    if (fl_watch_overshoots(&f->watch)) {
        search->behaviour = "overshooting";
        fl_text_format(&search->verdict, " At this rate the steps converge while overshooting the %s.",
                       fl_goal(search));
    } else if (fl_watch_growth(&f->watch) > SLOW_GROWTH) {
        search->behaviour = "slow";
        fl_text_add(&search->verdict, " At this rate progress is slow.");
    } else {
        search->behaviour = "converging";
        fl_text_add(&search->verdict, " At this rate the steps converge steadily.");
    }
}

static void end_stuck(follower *f) {
    fl_search *search = f->search;
    const fitline_descent_options *options = &search->plan->options;
    if (options->batch && search->steps > STILL_STEPS) {
        end_oscillating(f, FITLINE_OSCILLATING);
        return;
    }
    f->is_over = true;
    search->behaviour = "slow";
    fl_search_end(search, FITLINE_STOPPED, "The point has stopped moving short of a %s: %s.", fl_goal(search),
                  options->gradient.h > 0 ? "the differences are too coarse; try a smaller --h"
                                          : "the steps are lost in rounding; try a larger rate, or none");
}

static fitline_status take(follower *f, int64_t count, bool is_watched) {
    FL_TRY(f->steps.take(&f->steps, &count));
    FL_TRY(fl_search_count(f->search, count));
    if (!is_finite(f->search))
        end_diverged(f);
    else if (is_watched)
        fl_watch_step(&f->watch);
    return FITLINE_OK;
}

/* Differences settle where they are zero, which is near the minimum but not at it. */
static fitline_status look_for_minimum(follower *f) {
    fl_search *search = f->search;
    double h = search->plan->options.gradient.h;
    bool is_stuck = f->watch.still_steps >= STILL_STEPS;
    if (!is_stuck && !fl_is_promising(search))
        return FITLINE_OK;
    double resolution = is_stuck ? h : 0;
    fl_finding finding = fl_examine(&f->examiner, resolution, is_stuck);
    if (finding == FL_AT_SADDLE) {
        f->watch.still_steps = 0;
        return fl_leave_saddle(search);
    }
    if (finding != FL_NOT_YET) {
        f->is_over = true;
        fl_end_with_finding(&f->examiner, finding, resolution);
        if (finding == FL_AT_MINIMUM && search->steps > 0)
            describe_approach(f);
    } else if (is_stuck) {
        end_stuck(f);
    }
    return FITLINE_OK;
}

/* Steps of even length take too long to show a slope that has no end, so this looks along it. */
static bool falls_for_ever(follower *f) {
    fl_search *search = f->search;
    fl_state kept = fl_search_state(search);
    if (search->convex || search->arena.failed)
        return false;
    fl_state_copy(&kept, &search->now, search->size);
    double *direction = f->examiner.direction;
    fl_add_scaled(direction, search->now.point, -1, f->watch.window_start, search->size);
    fl_line_search(search, direction, 1, 0);
    bool is_bottomless = fl_is_bottomless(search, &search->now);
    search->now = kept;
    return is_bottomless;
}

static void end_out_of_steps(follower *f) {
    fl_search *search = f->search;
    if ((compare_with_stable_rate(search) > 0 && f->watch.rising_steps) || falls_for_ever(f)) {
        end_diverged(f);
        return;
    }
    search->behaviour = "slow";
    fl_search_end(search, FITLINE_STOPPED,
                  "At this rate progress is too slow to reach a %s in the limit of %" PRId64
                  " steps. Leave out --rate, or give --steps.",
                  fl_goal(search), search->steps);
}

static fitline_status run_to_tolerance(follower *f) {
    fl_search *search = f->search;
    FL_TRY(look_for_minimum(f));
    while (!f->is_over && search->steps < search->plan->step_limit) {
        FL_TRY(take(f, 1, true));
        if (!f->is_over)
            FL_TRY(look_for_minimum(f));
        if (f->is_over)
            break;
        if (has_run_away(search) && (f->watch.rising_steps || fl_watch_growth(&f->watch) > 1))
            end_diverged(f);
        else if (fl_watch_finds_cycle(&f->watch) && compare_with_stable_rate(search) <= 0)
            end_oscillating(f, FITLINE_OSCILLATING);
    }
    if (!f->is_over)
        end_out_of_steps(f);
    return FITLINE_OK;
}

/* Whether more steps would run away, which tells growth without bound from a swing that levels off.
 * Leaves the search as it was, but not the rule's memory. */
static fitline_status foresee_runaway(follower *f, bool *runs_away) {
    fl_search *search = f->search;
    fl_state kept = fl_search_state(search);
    FL_TRY(fl_arena_status(&search->arena, search->error));
    fl_state_copy(&kept, &search->now, search->size);
    int64_t evaluations = search->evaluator.evaluations;
    int64_t left =
        FEWEST_TO_DIVERGE + (int64_t)fmin(FORESIGHT_WORK / search->plan->step_work, MOST_FORESEEN_STEPS);
    for (; left > 0 && is_finite(search) && !has_run_away(search); left--)
        FL_TRY(f->steps.take(&f->steps, &(int64_t){1}));
    *runs_away = is_finite(search) ? has_run_away(search) : has_overflowed(search);
    *runs_away &= !(search->now.value < search->first_value);
    search->now = kept;
    search->evaluator.evaluations = evaluations;
    return FITLINE_OK;
}

static fitline_status will_run_away(follower *f, bool *runs_away) {
    const fl_search *search = f->search;
    bool has_risen = search->now.value > search->first_value;
    *runs_away = compare_with_stable_rate(search) > 0 && (has_risen || f->watch.rising_steps);
    if (isfinite(search->stable_rate) || !has_risen)
        return FITLINE_OK;
    return foresee_runaway(f, runs_away);
}

static fitline_status judge_fixed_steps(follower *f) {
    fl_search *search = f->search;
    bool runs_away;
    FL_TRY(will_run_away(f, &runs_away));
    if (has_run_away(search) || (runs_away && search->steps >= FEWEST_TO_DIVERGE)) {
        end_diverged(f);
        return FITLINE_OK;
    }
    fl_end_after_fixed_steps(search);
    double growth = fl_watch_growth(&f->watch);
    bool swings = fl_watch_overshoots(&f->watch) && growth > STEADY_GROWTH && !isfinite(search->stable_rate);
    if (runs_away || compare_with_stable_rate(search) > 0) {
        search->behaviour = "diverging";
        fl_text_add(&search->verdict, " At this rate more steps would diverge.");
        advise(search);
    } else if (swings || compare_with_stable_rate(search) == 0) {
        fl_text_add(&search->verdict, " ");
        end_oscillating(f, FITLINE_STOPPED);
    } else if (search->steps > 0) {
        describe_approach(f);
    }
    return FITLINE_OK;
}

/* The first and the last steps are watched; those between run in stretches, as far as the recorder allows. */
static fitline_status run_fixed_steps(follower *f) {
    fl_search *search = f->search;
    int64_t limit = search->plan->step_limit;
    while (!f->is_over && search->steps < limit) {
        int64_t end = limit - FL_WATCHED_STEPS;
        bool is_watched = search->steps < FL_WATCHED_STEPS || search->steps >= end;
        if (search->recorder && search->recorder->next_step < end)
            end = search->recorder->next_step;
        FL_TRY(take(f, is_watched ? 1 : end - search->steps, is_watched));
    }
    return f->is_over ? FITLINE_OK : judge_fixed_steps(f);
}

fitline_status fl_follow_rate(fl_search *search) {
    follower f = {.search = search, .steps = fl_rated_steps_create(search), .watch = fl_watch_create(search)};
    search->stable_rate = fl_stable_rate(search);
    bool is_fixed = search->plan->options.fixed_steps;
    if (!is_fixed)
        f.examiner = fl_examiner_create(search);
    FL_TRY(fl_arena_status(&search->arena, search->error));
    return is_fixed ? run_fixed_steps(&f) : run_to_tolerance(&f);
}
