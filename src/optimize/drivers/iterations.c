#include "optimize/drivers/iterations.h"

#include "optimize/rules/schedule.h"
#include "optimize/search/hessian.h"

static const double LBFGS_LEAST_CURVATURE = 1e-10; /* as in torch.optim */

static fitline_status move_to_trial(fl_search *search, int64_t *count) {
    fl_search_evaluate(search, &search->trial);
    fl_search_accept(search);
    *count = 1;
    return FITLINE_OK;
}

static fitline_status take_update(fl_iterations *s, int64_t *count) {
    fl_search *search = s->search;
    fl_copy(search->trial.point, search->now.point, search->size);
    search->settings->kernels->update(&s->update, search->now.gradient, search->trial.point);
    return move_to_trial(search, count);
}

static fitline_status take_fused_updates(fl_iterations *s, int64_t *count) {
    fl_search *search = s->search;
    *count = search->convex->fused_steps(search->objective, &s->update, *count, &search->now, &search->trial,
                                         s->scratch);
    search->evaluator.evaluations += *count;
    fl_search_accept(search);
    return FITLINE_OK;
}

static fitline_status take_epoch(fl_iterations *s, int64_t *count) {
    FL_TRY(fl_search_run_epoch(s->search, &s->epochs));
    return move_to_trial(s->search, count);
}

static fitline_status take_sweep(fl_iterations *s, int64_t *count) {
    fl_search *search = s->search;
    fl_state *next = &search->trial;
    fl_state_copy(next, &search->now, search->size);
    for (size_t i = 0; i < search->size; i++) {
        next->point[i] -= s->update.rate * next->gradient[i];
        if (!fl_search_evaluate(search, next))
            break;
    }
    fl_search_accept(search);
    *count = 1;
    return FITLINE_OK;
}

/* One iteration of torch.optim.LBFGS without a line search, which shortens the first step. */
static fitline_status take_lbfgs(fl_iterations *s, int64_t *count) {
    fl_search *search = s->search;
    double total_slope = 0;
    for (size_t i = 0; i < search->size && !s->has_stepped; i++)
        total_slope += fabs(search->now.gradient[i]);
    s->has_stepped = true;
    double step_size = s->update.rate / fl_larger(total_slope, 1);
    fl_lbfgs_direction(&s->memory, search->now.gradient, s->scratch);
    fl_add_scaled(search->trial.point, search->now.point, step_size, s->scratch, search->size);
    FL_TRY(move_to_trial(search, count));
    fl_lbfgs_update(&s->memory, &search->trial, &search->now, LBFGS_LEAST_CURVATURE);
    return FITLINE_OK;
}

fl_iterations fl_iterations_create(fl_search *search) {
    const fl_search_settings *settings = search->settings;
    fl_iterations s = {.search = search, .take = take_update};
    size_t width = fl_round_up(search->size, FL_MAX_LANES);
    if (settings->options.batch) {
        s.take = take_epoch;
        s.epochs = fl_search_epochs(search, false);
    } else if (settings->method->family == FL_COORDINATE) {
        s.take = take_sweep;
    } else if (settings->method->family == FL_LBFGS) {
        s.take = take_lbfgs;
        s.memory = fl_lbfgs_create(&search->arena, search->objective, false);
        s.scratch = fl_search_vector(search);
    } else if (search->convex && search->convex->fused_width(search->objective) > 0 &&
               settings->options.gradient.differences == FITLINE_AUTOMATIC) {
        s.take = take_fused_updates;
        width = search->convex->fused_width(search->objective);
        s.scratch = fl_vector(&search->arena, 3 * width);
    }
    s.update = fl_update_create(&search->arena, settings->method, &settings->options.rule, width);
    return s;
}

fitline_status fl_iterate(fl_iterations *s, int64_t *count) {
    const fitline_descent_options *options = &s->search->settings->options;
    if (options->schedule.kind != FITLINE_CONSTANT_RATE) {
        s->update.rate = s->epochs.update.rate = fl_scheduled_rate(options, s->scheduled_steps++);
        *count = 1;
    }
    return s->take(s, count);
}

/* Along curvature c, momentum m makes the error obey z^2 - (1 + m - rate c) z + m = 0, whose roots leave
 * the unit circle at z = -1. Nesterov's has rate c (1 + m) and m (1 - rate c) in place of rate c and m. */
double fl_stable_rate(fl_search *search) {
    const fl_search_settings *settings = search->settings;

    if (!search->objective->is_quadratic || settings->options.batch || !fl_is_linear(settings->method) ||
        settings->options.rule.momentum >= 1 || settings->options.schedule.kind != FITLINE_CONSTANT_RATE)
        return NAN;
    int64_t evaluations = search->evaluator.evaluations;
    double curvature = fl_largest_curvature(search);
    search->evaluator.evaluations = evaluations;
    double momentum = settings->options.rule.momentum;
    double limit = 2 * (1 + momentum) / (settings->options.rule.nesterov ? 1 + 2 * momentum : 1);
    return curvature > 0 ? limit / curvature : NAN;
}
