#include "optimize/drivers/fixed_step_size.h"

#include <fenv.h>
#include <inttypes.h>

#include "base/digits.h"
#include "base/spelling.h"
#include "optimize/drivers/iterations.h"
#include "optimize/drivers/step_history.h"
#include "optimize/search/convergence.h"
#include "optimize/search/line_search.h"

enum { STILL_STEPS = 8, FEWEST_TO_DIVERGE = 3, MOST_SIMULATED_STEPS = 100000, RATE_DIGITS = 6 };
static const double DIVERGENCE_FACTOR = 1e12, SLOW_GROWTH = 0.9, STEADY_GROWTH = 0.999, SIMULATION_WORK = 5e7;
static const double RATE_ROUNDING = 1e-12;

typedef struct {
    fl_search *search;
    fl_iterations steps;
    fl_step_history history;
    fl_convergence_test test;
    bool is_over;
} fixed_run;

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

static bool has_diverged(const fl_search *search) {
    return fl_largest(search->now.point, search->size) > DIVERGENCE_FACTOR * search->scale &&
           fabs(search->now.value) > DIVERGENCE_FACTOR * fabs(search->first_value);
}

/* 1 above the stable rate, 0 at it, and -1 below it or if there is none. */
static int compare_with_stable_rate(const fl_search *search) {
    double share = search->settings->options.rule.rate / search->stable_rate;
    return share > 1 + RATE_ROUNDING ? 1 : share >= 1 - RATE_ROUNDING ? 0 : -1;
}

/* Those who bring torch.optim.SGD's settings expect its batch too, which is whatever the loop gives it. */
static void explain_usual_batch(fl_search *search) {
    const fitline_objective *objective = search->objective;
    fitline_spelling spelling = search->settings->options.run.spelling;
    fl_text_format(&search->verdict,
                   " Here sgd updates after every row, whereas a plain PyTorch loop gives SGD all %" PRId64
                   " rows at once; for that, give %s, or set the rows with %s.",
                   objective->finite_sum->sample_count(objective), FL_OPTION_AS(spelling, "method", "gd"),
                   FL_OPTION(spelling, "batch"));
}

static void suggest_scaling(fl_search *search) {
    const fl_finite_sum *table = search->convex;
    if (table && !table->is_scaled(search->objective))
        fl_text_format(&search->verdict, " The predictors are not scaled, which limits the rate; try %s.",
                       FL_OPTION(search->settings->options.run.spelling, "standardize"));
}

static void advise(fl_search *search) {
    if (search->settings->has_usual_batch)
        explain_usual_batch(search);
    if (isfinite(search->stable_rate))
        fl_text_format(&search->verdict, " Rates below %s are stable;",
                       fl_show_number(search->stable_rate, RATE_DIGITS).text);
    else
        fl_text_add(&search->verdict, " Try a smaller rate;");
    fl_text_format(&search->verdict, " without %s, one is found for you.",
                   FL_OPTION(search->settings->options.run.spelling, "rate"));
}

static void end_diverged(fixed_run *run) {
    fl_search *search = run->search;
    search->behaviour = "diverging";
    run->is_over = true;
    if (!is_finite(search) && !has_overflowed(search)) {
        fl_end_outside_domain(search);
    } else if (search->now.value < search->first_value) {
        fl_end_unbounded(search);
        return;
    } else {
        fl_search_end(search, FITLINE_DIVERGED,
                      "The rate is too large: each step overshoots by more than the last.");
    }
    advise(search);
    suggest_scaling(search);
}

static void end_oscillating(fixed_run *run, fitline_outcome outcome) {
    fl_search *search = run->search;
    search->behaviour = "oscillating";
    run->is_over = true;
    fl_search_end(search, outcome, "%s, and the point gets no closer to a %s.",
                  search->settings->options.batch ? "Each batch pulls its own way"
                                                  : "The steps go to and fro",
                  fl_goal(search));
    advise(search);
}

/* For steps that neither cycle nor diverge. */
static void describe_approach(fixed_run *run) {
    fl_search *search = run->search;
    if (fl_history_overshoots(&run->history)) {
        search->behaviour = "overshooting";
        fl_text_format(&search->verdict, " At this rate the steps converge while overshooting the %s.",
                       fl_goal(search));
    } else if (fl_history_growth(&run->history) > SLOW_GROWTH) {
        search->behaviour = "slow";
        fl_text_add(&search->verdict, " At this rate progress is slow.");
    } else {
        search->behaviour = "converging";
        fl_text_add(&search->verdict, " At this rate the steps converge steadily.");
    }
}

static void explain_being_stuck(fl_text *verdict, const fitline_descent_options *options) {
    if (options->schedule.kind != FITLINE_CONSTANT_RATE)
        fl_text_add(verdict, "the schedule has shrunk the rate to nothing; let it fall more slowly.");
    else if (options->gradient.h > 0)
        fl_text_format(verdict, "the differences are too coarse; try a smaller %s.",
                       FL_OPTION(options->run.spelling, "h"));
    else
        fl_text_add(verdict, "the steps are lost in rounding; try a larger rate, or none.");
}

static void end_stuck(fixed_run *run) {
    fl_search *search = run->search;
    const fitline_descent_options *options = &search->settings->options;
    if (options->batch && search->steps > STILL_STEPS && options->schedule.kind == FITLINE_CONSTANT_RATE) {
        end_oscillating(run, FITLINE_OSCILLATING);
        return;
    }
    run->is_over = true;
    search->behaviour = "slow";
    fl_search_end(search, FITLINE_STOPPED, "The point has stopped moving short of a %s: ", fl_goal(search));
    explain_being_stuck(&search->verdict, options);
}

static fitline_status take(fixed_run *run, int64_t count, bool is_in_history) {
    FL_TRY(fl_iterate(&run->steps, &count));
    FL_TRY(fl_search_count(run->search, count));
    if (!is_finite(run->search))
        end_diverged(run);
    else if (is_in_history)
        fl_history_add(&run->history);
    return FITLINE_OK;
}

/* Differences settle where they are zero, which is near the minimum but not at it. */
static fitline_status look_for_minimum(fixed_run *run) {
    fl_search *search = run->search;
    double h = search->settings->options.gradient.h;
    bool is_stuck = run->history.still_steps >= STILL_STEPS;
    if (!is_stuck && !fl_is_test_due(search))
        return FITLINE_OK;
    double resolution = is_stuck ? h : 0;
    fl_test_result result = fl_test_convergence(&run->test, resolution, is_stuck);
    if (result == FL_AT_SADDLE) {
        run->history.still_steps = 0;
        return fl_leave_saddle(search);
    }
    if (result != FL_NOT_CONVERGED) {
        run->is_over = true;
        fl_end_with_result(&run->test, result, resolution);
        if (result == FL_AT_MINIMUM && search->steps > 0)
            describe_approach(run);
    } else if (is_stuck) {
        end_stuck(run);
    }
    return FITLINE_OK;
}

/* Steps of even length take too long to show a slope that has no end, so this looks along it. */
static bool is_unbounded_ahead(fixed_run *run) {
    fl_search *search = run->search;
    fl_state saved = fl_search_state(search);
    if (search->convex || search->arena.failed)
        return false;
    fl_state_copy(&saved, &search->now, search->size);
    double *direction = run->test.direction;
    fl_add_scaled(direction, search->now.point, -1, run->history.window_start, search->size);
    fl_line_search(search, direction, 1, 0);
    bool is_unbounded = fl_is_unbounded(search, &search->now);
    search->now = saved;
    return is_unbounded;
}

static void end_out_of_steps(fixed_run *run) {
    fl_search *search = run->search;
    if ((compare_with_stable_rate(search) > 0 && run->history.rising_steps) || is_unbounded_ahead(run)) {
        end_diverged(run);
        return;
    }
    search->behaviour = "slow";
    fl_search_end(search, FITLINE_STOPPED,
                  "At this rate progress is too slow to reach a %s in the limit of %" PRId64
                  " steps. Leave out %s, or give %s.",
                  fl_goal(search), search->steps, FL_OPTION(search->settings->options.run.spelling, "rate"),
                  FL_OPTION(search->settings->options.run.spelling, "steps"));
}

static fitline_status run_to_tolerance(fixed_run *run) {
    fl_search *search = run->search;
    FL_TRY(look_for_minimum(run));
    while (!run->is_over && search->steps < search->settings->step_limit) {
        FL_TRY(take(run, 1, true));
        if (!run->is_over)
            FL_TRY(look_for_minimum(run));
        if (run->is_over)
            break;
        if (has_diverged(search) && (run->history.rising_steps || fl_history_growth(&run->history) > 1))
            end_diverged(run);
        else if (fl_history_finds_cycle(&run->history) && compare_with_stable_rate(search) <= 0)
            end_oscillating(run, FITLINE_OSCILLATING);
    }
    if (!run->is_over)
        end_out_of_steps(run);
    return FITLINE_OK;
}

/* Whether more steps would diverge, which tells growth without bound from a bounded oscillation.
 * Leaves the search as it was, but not the rule's memory. */
static fitline_status simulate_divergence(fixed_run *run, bool *diverges) {
    fl_search *search = run->search;
    fl_state saved = fl_search_state(search);
    FL_TRY(fl_arena_status(&search->arena, search->error));
    fl_state_copy(&saved, &search->now, search->size);
    int64_t evaluations = search->evaluator.evaluations;
    int64_t left = FEWEST_TO_DIVERGE +
                   (int64_t)fmin(SIMULATION_WORK / search->settings->step_work, MOST_SIMULATED_STEPS);
    for (; left > 0 && is_finite(search) && !has_diverged(search); left--)
        FL_TRY(fl_iterate(&run->steps, &(int64_t){1}));
    *diverges = is_finite(search) ? has_diverged(search) : has_overflowed(search);
    *diverges &= !(search->now.value < search->first_value);
    search->now = saved;
    search->evaluator.evaluations = evaluations;
    return FITLINE_OK;
}

static fitline_status will_diverge(fixed_run *run, bool *diverges) {
    const fl_search *search = run->search;
    bool has_risen = search->now.value > search->first_value;
    *diverges = compare_with_stable_rate(search) > 0 && (has_risen || run->history.rising_steps);
    if (isfinite(search->stable_rate) || !has_risen)
        return FITLINE_OK;
    return simulate_divergence(run, diverges);
}

static fitline_status judge_fixed_steps(fixed_run *run) {
    fl_search *search = run->search;
    bool diverges;
    FL_TRY(will_diverge(run, &diverges));
    if (has_diverged(search) || (diverges && search->steps >= FEWEST_TO_DIVERGE)) {
        end_diverged(run);
        return FITLINE_OK;
    }
    fl_end_after_fixed_steps(search);
    double growth = fl_history_growth(&run->history);
    bool oscillates =
        fl_history_overshoots(&run->history) && growth > STEADY_GROWTH && !isfinite(search->stable_rate);
    if (diverges || compare_with_stable_rate(search) > 0) {
        search->behaviour = "diverging";
        fl_text_add(&search->verdict, " At this rate more steps would diverge.");
        advise(search);
        suggest_scaling(search);
    } else if (oscillates || compare_with_stable_rate(search) == 0) {
        fl_text_add(&search->verdict, " ");
        end_oscillating(run, FITLINE_STOPPED);
    } else if (search->steps > 0) {
        describe_approach(run);
    }
    return FITLINE_OK;
}

/* The first and the last steps go into the history; those between are fused, as far as the recorder allows.
 */
static fitline_status run_fixed_steps(fixed_run *run) {
    fl_search *search = run->search;
    int64_t limit = search->settings->step_limit;
    while (!run->is_over && search->steps < limit) {
        int64_t end = limit - FL_HISTORY_STEPS;
        bool is_in_history = search->steps < FL_HISTORY_STEPS || search->steps >= end;
        if (search->recorder && search->recorder->next_step < end)
            end = search->recorder->next_step;
        FL_TRY(take(run, is_in_history ? 1 : end - search->steps, is_in_history));
    }
    return run->is_over ? FITLINE_OK : judge_fixed_steps(run);
}

fitline_status fl_run_fixed_step_size(fl_search *search) {
    fixed_run run = {
        .search = search, .steps = fl_iterations_create(search), .history = fl_history_create(search)};
    search->stable_rate = fl_stable_rate(search);
    bool is_fixed = search->settings->options.fixed_steps;
    if (!is_fixed)
        run.test = fl_convergence_test_create(search);
    FL_TRY(fl_arena_status(&search->arena, search->error));
    return is_fixed ? run_fixed_steps(&run) : run_to_tolerance(&run);
}
