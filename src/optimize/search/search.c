#include "optimize/search/search.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/spelling.h"

double *fl_search_vector(fl_search *search) {
    return fl_vector(&search->arena, fl_round_up(search->size, FL_MAX_LANES));
}

fl_state fl_search_state(fl_search *search) {
    return (fl_state){.point = fl_search_vector(search), .gradient = fl_search_vector(search)};
}

void fl_state_copy(fl_state *to, const fl_state *from, size_t size) {
    fl_copy(to->point, from->point, size);
    fl_copy(to->gradient, from->gradient, size);
    to->value = from->value;
}

static double oriented(const fl_search *search, double value, double *gradient) {
    if (!search->settings->options.rule.maximize)
        return value;
    if (gradient)
        fl_scale(gradient, -1, search->size);
    return -value;
}

bool fl_search_evaluate(fl_search *search, fl_state *state) {
    double value =
        fl_evaluate_with(&search->evaluator, &search->gradient_options, state->point, state->gradient);
    state->value = oriented(search, value, state->gradient);
    return isfinite(value) && fl_all_finite(state->gradient, search->size) &&
           fl_all_finite(state->point, search->size);
}

double fl_search_value(fl_search *search, const double *point, double *gradient) {
    return oriented(search, fl_evaluate(&search->evaluator, point, gradient), gradient);
}

fitline_status fl_search_begin(fl_search *search, const fitline_objective *objective,
                               const fl_search_settings *settings, const double *start, int threads,
                               fitline_error *error) {
    *search = (fl_search){.objective = objective,
                          .settings = settings,
                          .convex = settings->options.rule.maximize ? NULL : objective->finite_sum,
                          .size = objective->size,
                          .gradient_options = settings->options.gradient,
                          .error = error,
                          .stable_rate = NAN,
                          .test_threshold = INFINITY};
    search->has_solution = search->convex && search->convex->has_solution(objective);
    search->evaluator = fl_evaluator_create(&search->arena, objective);
    search->evaluator.threads = threads;
    search->now = fl_search_state(search);
    search->trial = fl_search_state(search);
    FL_TRY(fl_arena_status(&search->arena, error));
    if (start)
        fl_copy(search->now.point, start, search->size);
    bool is_finite = fl_search_evaluate(search, &search->now);
    if (search->evaluator.status != FITLINE_OK)
        return fl_no_memory(error);
    if (!is_finite && !(fl_is_probing(settings->method) && isfinite(search->now.value)))
        return fl_fail(error, FITLINE_BAD_DATA, "at step 0 (%s), %s. Try another %s",
                       fl_show_point(&search->arena, objective, search->now.point),
                       fl_show_fault(&search->arena, objective, search->now.point),
                       FL_OPTION(settings->options.run.spelling, "start"));
    search->first_value = search->now.value;
    search->scale = fl_larger(fl_largest(search->now.point, search->size), 1);
    if (search->convex)
        search->scale = fl_larger(search->convex->solution_size(objective), search->scale);
    return FITLINE_OK;
}

void fl_search_free(fl_search *search) {
    fl_text_free(&search->how);
    fl_text_free(&search->verdict);
    fl_arena_free(&search->arena);
}

fl_epochs fl_search_epochs(fl_search *search, bool is_standard) {
    const fl_search_settings *settings = search->settings;
    return search->objective->finite_sum->create_epochs(&search->arena, search->objective, settings->method,
                                                        &settings->options, is_standard);
}

fitline_status fl_search_run_epoch(fl_search *search, fl_epochs *epochs) {
    fl_copy(search->trial.point, search->now.point, search->size);
    return search->objective->finite_sum->run_epoch(epochs, search->evaluator.threads, search->trial.point,
                                                    search->error);
}

fitline_step fl_search_step(const fl_search *search) {
    const fl_state *now = &search->now;
    return (fitline_step){
        .step = search->steps, .value = now->value, .point = now->point, .gradient = now->gradient};
}

void fl_search_accept(fl_search *search) {
    fl_state former = search->now;
    search->now = search->trial;
    search->trial = former;
}

fitline_status fl_search_count(fl_search *search, int64_t steps) {
    search->steps += steps;
    if (!search->recorder || search->steps < search->recorder->next_step)
        return FITLINE_OK;
    fitline_step step = fl_search_step(search);
    return fl_record(search->recorder, &step, search->error);
}

void fl_search_end(fl_search *search, fitline_outcome outcome, const char *verdict, ...) {
    search->outcome = outcome;
    search->fell_short = outcome == FITLINE_DIVERGED ||
                         (outcome != FITLINE_CONVERGED && !search->settings->options.fixed_steps);
    va_list arguments;
    va_start(arguments, verdict);
    fl_text_format_list(&search->verdict, verdict, arguments);
    va_end(arguments);
}

void fl_end_after_fixed_steps(fl_search *search) {
    fl_search_end(search, FITLINE_STOPPED, "It took the steps that were asked for.");
}

void fl_end_unbounded(fl_search *search) {
    fl_search_end(search, FITLINE_DIVERGED, "The value gets %s without end: there is no %s this way.",
                  fl_better(search), fl_goal(search));
}

void fl_end_outside_domain(fl_search *search) {
    fl_search_end(search, FITLINE_DIVERGED, "Step %" PRId64 " left the domain, at %s: %s.", search->steps,
                  fl_show_point(&search->arena, search->objective, search->now.point),
                  fl_show_fault(&search->arena, search->objective, search->now.point));
}

const char *fl_goal(const fl_search *search) {
    return search->settings->options.rule.maximize ? "maximum" : "minimum";
}

const char *fl_better(const fl_search *search) {
    return search->settings->options.rule.maximize ? "higher" : "lower";
}
