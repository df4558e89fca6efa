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
    fl_finding finding; /* FL_NOT_YET while the search goes on */
    bool is_bottomless;
    uint32_t later_stages_used; /* a bit for each turn */
} descent;

static bool is_over(const descent *d) {
    return d->finding != FL_NOT_YET || d->is_bottomless || d->search->steps >= d->search->plan->step_limit;
}

static int64_t patience_of(const descent *d, const fl_stage *stage) {
    const fl_plan *plan = d->search->plan;
    if (plan->options.batch && plan->options.fixed_steps)
        return INT64_MAX;
    double work = stage == d->first ? plan->step_work : d->search->objective->work;
    double affordable = d->search->convex ? fmax(STAGE_WORK / work, FEWEST_STAGE_STEPS) : INFINITY;
    return (int64_t)fmin((double)stage->patience, affordable);
}

/* Returns with `has_moved` set if there is reason to go on with the same stage. */
static fitline_status examine(descent *d, bool is_stuck) {
    d->finding = fl_examine(&d->stages.examiner, 0, is_stuck);
    if (d->finding != FL_AT_SADDLE)
        return FITLINE_OK;
    d->finding = FL_NOT_YET;
    if (is_over(d))
        return FITLINE_OK;
    fl_stages_forget(&d->stages);
    d->stages.has_moved = true;
    return fl_leave_saddle(d->search);
}

static fitline_status run_stage(descent *d, const fl_stage *stage) {
    fl_search *search = d->search;
    fl_stages_forget(&d->stages);
    for (int64_t left = patience_of(d, stage); left > 0 && !is_over(d); left--) {
        FL_TRY(stage->step(&d->stages));
        if (d->stages.has_moved)
            FL_TRY(fl_search_count(search, 1));
        d->is_bottomless = fl_is_bottomless(search, &search->now);
        if (!d->is_bottomless && (!d->stages.has_moved || fl_is_promising(search)))
            FL_TRY(examine(d, false));
        if (!d->stages.has_moved)
            break;
    }
    return FITLINE_OK;
}

static fitline_status run_later_stages(descent *d) {
    fl_search *search = d->search;
    for (size_t turn = 0; fl_later_stage(search, turn) && !is_over(d); turn++) {
        const fl_stage *stage = fl_later_stage(search, turn);
        int64_t before = search->steps;
        FL_TRY(run_stage(d, stage));
        if (search->steps > before && stage->step != d->first->step && !(d->later_stages_used >> turn & 1)) {
            fl_text_format(&search->how, "; then, from step %" PRId64 ", %s", before + 1, stage->how);
            d->later_stages_used |= 1u << turn;
        }
    }
    return is_over(d) ? FITLINE_OK : examine(d, true);
}

/* Differences cannot lead closer than their own error, so the true gradient takes over. */
static void drop_differences(descent *d) {
    fl_search *search = d->search;
    if (is_over(d) || search->gradient_options.differences == FITLINE_AUTOMATIC)
        return;
    search->gradient_options = (fitline_gradient_options){0};
    fl_search_evaluate(search, &search->now);
    fl_text_add(&search->how, "; then the true gradient in place of differences");
}

static fitline_status descend(descent *d) {
    fl_search *search = d->search;
    FL_TRY(examine(d, false));
    FL_TRY(run_stage(d, d->first));
    drop_differences(d);
    for (int round = 0; round < MOST_ROUNDS && !is_over(d); round++) {
        double before = search->now.value;
        FL_TRY(run_later_stages(d));
        if (before - search->now.value <= 16 * DBL_EPSILON * fabs(before))
            break;
    }
    return FITLINE_OK;
}

/* Steps that were asked for after the minimum is reached go nowhere, but are still shown. */
static fitline_status use_up_steps(fl_search *search) {
    int64_t limit = search->plan->step_limit;
    while (search->steps < limit) {
        int64_t next = search->recorder ? search->recorder->next_step : limit;
        FL_TRY(fl_search_count(search, (next < limit ? next : limit) - search->steps));
    }
    return FITLINE_OK;
}

static fitline_status conclude(const descent *d) {
    fl_search *search = d->search;
    if (d->is_bottomless) {
        fl_end_bottomless(search);
    } else if (search->plan->options.fixed_steps) {
        fl_end_after_fixed_steps(search);
        if (d->finding == FL_AT_MINIMUM)
            fl_text_format(&search->verdict, " It had converged by step %" PRId64 ".", search->steps);
        return use_up_steps(search);
    } else if (d->finding != FL_NOT_YET) {
        fl_end_with_finding(&d->stages.examiner, d->finding, 0);
    } else {
        fl_search_end(search, FITLINE_STOPPED,
                      "It can get no %s, but cannot show that this is a %s: the function may level off for "
                      "ever, or end here at the edge of its domain.",
                      fl_better(search), fl_goal(search));
    }
    return FITLINE_OK;
}

fitline_status fl_descend_unaided(fl_search *search) {
    descent d = {.search = search, .stages = fl_stages_create(search), .first = fl_first_stage(search)};
    FL_TRY(fl_arena_status(&search->arena, search->error));
    fl_text_format(&search->how, "%s, %s", search->convex ? search->convex->preconditioning : "",
                   d.first->how);
    FL_TRY(descend(&d));
    return conclude(&d);
}
