/* The public entry to a descent: checks its options, runs it, and keeps what it found. */
#include "optimize/drivers/driver.h"
#include "optimize/multistart.h"
#include "optimize/objectives/standardized.h"
#include "optimize/search/settings.h"

static void compare_with_exact(fitline_descent *result, const fl_search *search) {
    fitline_descent_summary *summary = &result->summary;
    double *exact = search->has_solution ? fl_vector(&result->arena, search->size) : NULL;
    summary->exact_value = summary->distance = NAN;
    if (!exact)
        return;
    result->objective->finite_sum->solution(result->objective, summary->point, exact, &summary->exact_value);
    summary->exact = exact;
    summary->distance = 0;
    for (size_t i = 0; i < search->size; i++)
        summary->distance = hypot(summary->distance, summary->point[i] - exact[i]);
}

static const fitline_step *best_validated(const fitline_descent_summary *summary) {
    const fitline_step *best = NULL;
    for (const fitline_step *step = summary->path; step < summary->path + summary->path_length; step++)
        if (step->validation < (best ? best->validation : INFINITY))
            best = step;
    return best;
}

static fitline_status summarise(fitline_descent *result, fl_search *search, const fl_recorder *recorder,
                                fitline_error *error) {
    fitline_descent_summary *summary = &result->summary;
    const fitline_step *last = &recorder->path[recorder->path_length - 1];
    summary->size = search->size;
    summary->point = last->point;
    summary->gradient = last->gradient;
    summary->value = last->value;
    summary->steps = search->steps;
    summary->evaluations += search->evaluator.evaluations;
    summary->outcome = search->outcome;
    summary->fell_short = search->fell_short;
    summary->behaviour = search->behaviour;
    summary->how = fl_text_finish(&search->how, &result->arena);
    summary->verdict = fl_text_finish(&search->verdict, &result->arena);
    summary->stable_rate = search->stable_rate;
    summary->path = recorder->path;
    summary->path_length = recorder->path_length;
    summary->best_validated = best_validated(summary);
    compare_with_exact(result, search);
    return fl_arena_status(&result->arena, error);
}

static fitline_status run_recorded(fitline_descent *result, fl_search *search, fitline_error *error) {
    const fl_search_settings *settings = search->settings;
    fl_recorder recorder;
    FL_TRY(fl_recorder_open(&recorder, &result->arena, result->searched, &settings->options,
                            settings->step_work, error));
    search->recorder = &recorder;
    fitline_status status = fl_search_run(search);
    search->recorder = NULL;
    fitline_step last = fl_search_step(search);
    FL_TRY(fl_recorder_close(&recorder, &last, status, error));
    return summarise(result, search, &recorder, error);
}

/* With no rate or stride, a search takes its steps in standard coordinates anyway. */
static fitline_status choose_coordinates(fitline_descent *result, fitline_descent_options *options,
                                         fitline_error *error) {
    const fitline_objective *objective = result->searched = result->objective;
    if (!options->standardize || (options->rule.rate == 0 && options->probe == 0))
        return FITLINE_OK;
    result->searched = fl_standardized_objective(&result->arena, objective);
    double *start = options->start ? fl_duplicate(&result->arena, options->start, objective->size) : NULL;
    if (start)
        objective->finite_sum->to_standard(objective, start);
    options->start = start;
    return fl_arena_status(&result->arena, error);
}

static fitline_status descend(fitline_descent *result, fl_search_settings *settings, fitline_error *error) {
    FL_TRY(choose_coordinates(result, &settings->options, error));
    const double *start = settings->options.start;
    if (settings->options.starts) {
        double *best = fl_vector(&result->arena, result->objective->size);
        FL_TRY(fl_arena_status(&result->arena, error));
        FL_TRY(fl_multistart(result, settings, best, error));
        start = best;
    }
    fl_search search;
    fitline_status status =
        fl_search_begin(&search, result->searched, settings, start, settings->options.run.threads, error);
    if (status == FITLINE_OK)
        status = run_recorded(result, &search, error);
    fl_search_free(&search);
    return status;
}

fitline_status fitline_minimize(fitline_objective *objective, const fitline_descent_options *options,
                                fitline_descent **out, fitline_error *error) {
    *out = NULL;
    fl_search_settings settings;
    FL_TRY(fl_resolve_settings(objective, options, &settings, error));
    fitline_descent *result = fl_owner_create(sizeof *result);
    if (!result)
        return fl_no_memory(error);
    result->objective = objective;
    result->rule = settings.options.rule;
    result->probe = settings.options.probe;
    result->schedule = settings.options.schedule.kind;
    result->is_standardized = settings.options.standardize;
    result->counts_epochs = settings.options.batch != 0;
    return fl_owner_hand_over(descend(result, &settings, error), result, out);
}

const fitline_descent_summary *fitline_descent_result(const fitline_descent *descent) {
    return &descent->summary;
}

void fitline_descent_destroy(fitline_descent *descent) {
    fl_owner_destroy(descent);
}
