#include "optimize/drivers/automatic_step_size.h"

#include <float.h>
#include <inttypes.h>

#include "optimize/drivers/stages.h"
#include "optimize/search/line_search.h"

enum { FEWEST_STAGE_STEPS = 10, MOST_ROUNDS = 50 };
static const double STAGE_WORK = 5e7;

typedef struct {
    fl_search *search;
    fl_stages stages;
    const fl_stage *first;
    fl_test_result result; /* FL_NOT_CONVERGED while the search goes on */
    bool is_unbounded;
    uint32_t later_stages_used; /* a bit for each turn */
} automatic_run;

static bool is_over(const automatic_run *run) {
    return run->result != FL_NOT_CONVERGED || run->is_unbounded ||
           run->search->steps >= run->search->settings->step_limit;
}

static int64_t patience_of(const automatic_run *run, const fl_stage *stage) {
    const fl_search_settings *settings = run->search->settings;
    if (settings->options.batch && settings->options.fixed_steps)
        return INT64_MAX;
    double work = stage == run->first ? settings->step_work : run->search->objective->work;
    double affordable = run->search->convex ? fmax(STAGE_WORK / work, FEWEST_STAGE_STEPS) : INFINITY;
    return (int64_t)fmin((double)stage->patience, affordable);
}

/* Returns with `has_moved` set if there is reason to go on with the same stage. */
static fitline_status test_convergence(automatic_run *run, bool is_stuck) {
    run->result = fl_test_convergence(&run->stages.test, 0, is_stuck);
    if (run->result != FL_AT_SADDLE)
        return FITLINE_OK;
    run->result = FL_NOT_CONVERGED;
    if (is_over(run))
        return FITLINE_OK;
    fl_stages_reset(&run->stages);
    run->stages.has_moved = true;
    return fl_leave_saddle(run->search);
}

static fitline_status run_stage(automatic_run *run, const fl_stage *stage) {
    fl_search *search = run->search;
    fl_stages_reset(&run->stages);
    for (int64_t left = patience_of(run, stage); left > 0 && !is_over(run); left--) {
        FL_TRY(stage->step(&run->stages));
        if (run->stages.has_moved)
            FL_TRY(fl_search_count(search, 1));
        run->is_unbounded = fl_is_unbounded(search, &search->now);
        if (!run->is_unbounded && (!run->stages.has_moved || fl_is_test_due(search)))
            FL_TRY(test_convergence(run, false));
        if (!run->stages.has_moved)
            break;
    }
    return FITLINE_OK;
}

static fitline_status run_later_stages(automatic_run *run) {
    fl_search *search = run->search;
    for (size_t turn = 0; fl_later_stage(search, turn) && !is_over(run); turn++) {
        const fl_stage *stage = fl_later_stage(search, turn);
        int64_t before = search->steps;
        FL_TRY(run_stage(run, stage));
        if (search->steps > before && stage->step != run->first->step &&
            !(run->later_stages_used >> turn & 1)) {
            fl_text_format(&search->how, "; then, from step %" PRId64 ", %s", before + 1, stage->how);
            run->later_stages_used |= 1u << turn;
        }
    }
    return is_over(run) ? FITLINE_OK : test_convergence(run, true);
}

/* Differences cannot lead closer than their own error, so the true gradient takes over. */
static void drop_differences(automatic_run *run) {
    fl_search *search = run->search;
    if (is_over(run) || search->gradient_options.differences == FITLINE_AUTOMATIC)
        return;
    search->gradient_options = (fitline_gradient_options){0};
    fl_search_evaluate(search, &search->now);
    fl_text_add(&search->how, "; then the true gradient in place of differences");
}

static fitline_status descend(automatic_run *run) {
    fl_search *search = run->search;
    FL_TRY(test_convergence(run, false));
    FL_TRY(run_stage(run, run->first));
    drop_differences(run);
    for (int round = 0; round < MOST_ROUNDS && !is_over(run); round++) {
        double before = search->now.value;
        FL_TRY(run_later_stages(run));
        if (before - search->now.value <= 16 * DBL_EPSILON * fabs(before))
            break;
    }
    return FITLINE_OK;
}

/* Steps that were asked for after the minimum is reached go nowhere, but are still shown. */
static fitline_status use_up_steps(fl_search *search) {
    int64_t limit = search->settings->step_limit;
    while (search->steps < limit) {
        int64_t next = search->recorder ? search->recorder->next_step : limit;
        FL_TRY(fl_search_count(search, (next < limit ? next : limit) - search->steps));
    }
    return FITLINE_OK;
}

static fitline_status conclude(const automatic_run *run) {
    fl_search *search = run->search;
    if (run->is_unbounded) {
        fl_end_unbounded(search);
    } else if (search->settings->options.fixed_steps) {
        fl_end_after_fixed_steps(search);
        if (run->result == FL_AT_MINIMUM)
            fl_text_format(&search->verdict, " It had converged by step %" PRId64 ".", search->steps);
        return use_up_steps(search);
    } else if (run->result != FL_NOT_CONVERGED) {
        fl_end_with_result(&run->stages.test, run->result, 0);
    } else {
        fl_search_end(search, FITLINE_STOPPED,
                      "It can get no %s, but cannot show that this is a %s: the function may level off for "
                      "ever, or end here at the edge of its domain.",
                      fl_better(search), fl_goal(search));
    }
    return FITLINE_OK;
}

fitline_status fl_run_automatic_step_size(fl_search *search) {
    automatic_run run = {
        .search = search, .stages = fl_stages_create(search), .first = fl_first_stage(search)};
    FL_TRY(fl_arena_status(&search->arena, search->error));
    fl_text_format(&search->how, "%s, %s", search->convex ? search->convex->preconditioning : "",
                   run.first->how);
    FL_TRY(descend(&run));
    return conclude(&run);
}
