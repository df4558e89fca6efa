#include "optimize/drivers/stages.h"

#include "optimize/search/line_search.h"

enum { MOST_HALVINGS = 200 };
/* How much of the slope may be left at the end of a line search. */
static const double TIGHT = 0.1, LOOSE = 0.9;
static const double FIRST_SHARE = 0.1, LEAST_EPOCH_GAIN = 1e-3, LONGEST_TRIAL = 3;

fl_stages fl_stages_create(fl_search *search) {
    const fl_search_settings *settings = search->settings;
    size_t width = fl_round_up(search->size, FL_MAX_LANES);
    fl_stages stages = {
        .search = search,
        .test = fl_convergence_test_create(search),
        .update = fl_update_create(&search->arena, settings->method, &settings->options.rule, width),
        .memory = fl_lbfgs_create(&search->arena, search->objective, search->convex != NULL),
        .direction = fl_search_vector(search),
        .gradient = fl_search_vector(search)};
    if (settings->options.batch)
        stages.epochs = fl_search_epochs(search, true);
    return stages;
}

void fl_stages_reset(fl_stages *stages) {
    fl_update_reset(&stages->update);
    stages->memory.added = 0;
    stages->step_size = 0;
    stages->has_rate = false;
}

/* Where there are standard coordinates the search works in them, which is what makes one rate suit all. */
static void find_gradient(fl_stages *s) {
    fl_copy(s->gradient, s->search->now.gradient, s->search->size);
    if (s->search->convex)
        s->search->convex->gradient_to_standard(s->search->objective, s->gradient);
}

static void leave_standard(fl_stages *s) {
    if (s->search->convex)
        s->search->convex->from_standard(s->search->objective, s->direction);
}

static double first_step_size(const fl_stages *s) {
    const fl_search *search = s->search;
    if (search->convex)
        return search->convex->first_step_size(search->objective, search->now.value);
    return fl_cautious_step_size(search, s->direction);
}

/* A function may have many minima, and a long first trial would leap past the nearest. */
static double search_line(fl_stages *s, double first, double slope_share) {
    if (!s->search->convex)
        first = fmin(first, LONGEST_TRIAL * fl_cautious_step_size(s->search, s->direction));
    double step_size = fl_line_search(s->search, s->direction, first, slope_share);
    s->has_moved = step_size > 0;
    return step_size;
}

static fitline_status step_by_steepest_descent(fl_stages *s) {
    find_gradient(s);
    for (size_t i = 0; i < s->search->size; i++)
        s->direction[i] = -s->gradient[i];
    leave_standard(s);
    s->step_size = search_line(s, s->step_size > 0 ? s->step_size : first_step_size(s), TIGHT);
    return FITLINE_OK;
}

static fitline_status step_along_each_axis(fl_stages *s) {
    s->has_moved = false;
    for (size_t i = 0; i < s->search->size && !fl_is_unbounded(s->search, &s->search->now); i++) {
        find_gradient(s);
        fl_clear(s->direction, s->search->size);
        s->direction[i] = -s->gradient[i];
        leave_standard(s);
        s->has_moved |= fl_line_search(s->search, s->direction, first_step_size(s), TIGHT) > 0;
    }
    return FITLINE_OK;
}

static void choose_rate(fl_stages *s) {
    const fl_search *search = s->search;
    fl_copy(s->direction, s->gradient, search->size);
    if (fl_is_linear(search->settings->method))
        s->update.rate = first_step_size(s);
    else if (search->convex)
        s->update.rate = FIRST_SHARE * search->convex->typical_distance(search->objective, search->now.value);
    else
        s->update.rate = FIRST_SHARE * fl_larger(fl_largest(search->now.point, search->size), 1);
    s->has_rate = true;
}

/* An update that goes uphill is taken back. Losing the momentum may cure that; if not, the rate halves. */
static fitline_status step_by_rule(fl_stages *s) {
    fl_search *search = s->search;
    find_gradient(s);
    if (!s->has_rate)
        choose_rate(s);
    s->has_moved = false;
    for (int attempt = 0; attempt < MOST_HALVINGS && !s->has_moved; attempt++) {
        fl_clear(s->direction, search->size);
        search->settings->kernels->update(&s->update, s->gradient, s->direction);
        leave_standard(s);
        fl_add_scaled(search->trial.point, search->now.point, 1, s->direction, search->size);
        s->has_moved = fl_search_evaluate(search, &search->trial) && search->trial.value < search->now.value;
        if (!s->has_moved) {
            fl_update_reset(&s->update);
            s->update.rate /= attempt > 0 || !fl_is_linear(search->settings->method) ? 2 : 1;
        }
    }
    if (s->has_moved)
        fl_search_accept(search);
    return FITLINE_OK;
}

/* The noise of the batches is in proportion to the rate, so the rate halves whenever an epoch gains little.
 * An epoch that loses is taken back, but still counts. */
static fitline_status step_by_epoch(fl_stages *s) {
    fl_search *search = s->search;
    fl_update *update = &s->epochs.update;
    if (!s->has_rate)
        update->rate = search->objective->finite_sum->first_epoch_rate(
            search->objective, search->settings->method, &search->settings->options, search->now.value);
    s->has_rate = s->has_moved = true;
    FL_TRY(fl_search_run_epoch(search, &s->epochs));
    double gain = fl_search_evaluate(search, &search->trial) ? search->now.value - search->trial.value : -1;
    if (gain < LEAST_EPOCH_GAIN * fabs(search->now.value))
        update->rate /= 2;
    if (gain > 0)
        fl_search_accept(search);
    else
        fl_update_reset(update);
    return FITLINE_OK;
}

static fitline_status step_by_lbfgs(fl_stages *s) {
    fl_search *search = s->search;
    fl_lbfgs_direction(&s->memory, search->now.gradient, s->direction);
    if (search_line(s, s->memory.added ? 1 : first_step_size(s), LOOSE) > 0)
        fl_lbfgs_update(&s->memory, &search->trial, &search->now, 0);
    return FITLINE_OK;
}

static fitline_status step_by_newton(fl_stages *s) {
    fl_hessian_measure(&s->test.hessian);
    fl_newton_move(&s->test.hessian, s->direction);
    search_line(s, 1, LOOSE);
    return FITLINE_OK;
}

static fitline_status step_by_gradient_sampling(fl_stages *s) {
    fl_search *search = s->search;
    s->has_moved = fl_test_convergence(&s->test, 0, true) == FL_NOT_CONVERGED &&
                   fl_line_search(search, s->test.move, 1, LOOSE) > 0;
    return FITLINE_OK;
}

static fitline_status step_to_solution(fl_stages *s) {
    fl_search *search = s->search;
    double value;
    search->convex->solution(search->objective, search->now.point, search->trial.point, &value);
    s->has_moved = fl_search_evaluate(search, &search->trial);
    if (s->has_moved)
        fl_search_accept(search);
    return FITLINE_OK;
}

static const fl_stage by_steepest_descent = {"with a line search for each rate", step_by_steepest_descent,
                                             200};
static const fl_stage along_axes = {"with a line search for each rate", step_along_each_axis, 200};
static const fl_stage by_rule = {"halving the rate whenever a step would go the wrong way", step_by_rule,
                                 1000};
static const fl_stage by_epoch = {"halving the rate whenever an epoch gains little", step_by_epoch, 20};
static const fl_stage own_lbfgs = {"with a line search", step_by_lbfgs, 2000};
static const fl_stage by_lbfgs = {"L-BFGS", step_by_lbfgs, 1000};
static const fl_stage by_newton = {"Newton's method", step_by_newton, 100};
static const fl_stage by_gradient_sampling = {"gradient sampling", step_by_gradient_sampling, 20};
static const fl_stage to_solution = {"a last step to the exact solution", step_to_solution, 1};

const fl_stage *fl_first_stage(const fl_search *search) {
    const fl_search_settings *settings = search->settings;
    if (settings->options.batch)
        return &by_epoch;
    if (settings->method->family != FL_RULE)
        return settings->method->family == FL_LBFGS ? &own_lbfgs : &along_axes;
    return fl_is_linear(settings->method) && settings->options.rule.momentum == 0 ? &by_steepest_descent
                                                                                  : &by_rule;
}

const fl_stage *fl_later_stage(const fl_search *search, size_t turn) {
    static const fl_stage *const if_solved[] = {&by_lbfgs, &to_solution, NULL};
    static const fl_stage *const otherwise[] = {&by_lbfgs, &by_newton, &by_gradient_sampling, NULL};
    return search->has_solution ? if_solved[turn] : otherwise[turn];
}
