/* The figures of candidates, grids and descents: which trajectories, which frames and which panels. */
#include <string.h>

#include "base/digits.h"
#include "base/vectors.h"
#include "optimize/objectives/standardized.h"
#include "optimize/result.h"
#include "output/number_text.h"
#include "plot/panels/search_view.h"
#include "plot/scene/colours.h"

enum {
    MOST_FRAMES = 120,
    MOST_LOCAL_OPTIMA = 50,
    FEWEST_DIVERGENT_FRAMES = 6,
    MOST_NAMED_VARIABLES = 3,
    MOST_GRID_STEPS = 400,
    SURVEYING_STARTS = 24 /* that look for the minima of a function that has no search on it */
};

#define DIVERGENT_GROWTH 1e3
#define FARTHEST_OPTIMUM 30.0 /* in units of the start's size; one that is farther is not worth the zoom */

static const char *shown_number(fl_search_view *search, double value, int digits) {
    return fl_figure_format(search->figure, "%s", fl_show_plain(value, digits).text);
}

/* "x = 1, y = 2, value = 5" */
static const char *describe_step(fl_search_view *search, const fitline_step *step) {
    const fitline_objective *objective = search->objective;
    const char *text = "";
    for (size_t i = 0; i < objective->size && objective->size <= MOST_NAMED_VARIABLES; i++)
        text = fl_figure_format(search->figure, "%s%s = %s, ", text,
                                fl_term_text(&search->arena, objective->names[i], FL_NAME_COLUMNS / 2),
                                shown_number(search, step->point[i], 5));
    return fl_figure_format(search->figure, "%s%s = %s", text, objective->value_name,
                            shown_number(search, step->value, 6));
}

static const char *frame_caption(fl_search_view *search, size_t frame) {
    const char *caption = fl_figure_format(search->figure, "%s %lld:", search->step_name,
                                           (long long)search->frame_steps[frame]);
    for (size_t t = 0; t < search->trajectory_count; t++) {
        const fl_trajectory *trajectory = &search->trajectories[t];
        const fitline_step *step = &trajectory->steps[fl_steps_by(search, trajectory, frame) - 1];
        if (search->trajectory_count == 1)
            return fl_figure_format(search->figure, "%s %s", caption, describe_step(search, step));
        caption = fl_figure_format(search->figure, "%s%s %s (%s)", caption, t ? "," : "",
                                   shown_number(search, step->value, 4), trajectory->short_name);
    }
    return caption;
}

/* A diverging trajectory is out of sight long before it ends. */
static size_t steps_to_animate(const fl_trajectory *trajectory) {
    if (!trajectory->has_diverged || trajectory->count <= FEWEST_DIVERGENT_FRAMES)
        return trajectory->count;
    double start = trajectory->steps[0].value;
    double scale = fmax(fabs(start), fabs(trajectory->steps[1].value - start));
    size_t count = FEWEST_DIVERGENT_FRAMES;
    while (count < trajectory->count && fabs(trajectory->steps[count].value) < DIVERGENT_GROWTH * scale)
        count++;
    return count;
}

/* The frames are steps of the trajectory that goes on longest. */
static void choose_frames(fl_search_view *search) {
    if (search->trajectory_count == 0)
        return;
    const fl_trajectory *longest = &search->trajectories[0];
    for (const fl_trajectory *trajectory = search->trajectories;
         trajectory < search->trajectories + search->trajectory_count; trajectory++)
        if (trajectory->steps[steps_to_animate(trajectory) - 1].step >
            longest->steps[steps_to_animate(longest) - 1].step)
            longest = trajectory;
    fitline_figure *figure = search->figure;
    size_t length = steps_to_animate(longest);
    size_t count = fl_min(length, MOST_FRAMES);
    int64_t *steps = FL_NEW(&search->arena, int64_t, count);
    figure->frame_captions = FL_NEW(&figure->arena, const char *, count);
    if (count < 2 || !steps || !figure->frame_captions)
        return;
    figure->frame_count = count;
    search->frame_steps = steps;
    for (size_t frame = 0; frame < count; frame++) {
        steps[frame] = longest->steps[fl_thinned(frame, count, length)].step;
        figure->frame_captions[frame] = frame_caption(search, frame);
    }
}

static const fitline_step *best_step(const fl_search_view *search) {
    const fitline_step *best = &search->trajectories[0].steps[0];
    for (size_t t = 0; t < search->trajectory_count; t++)
        for (size_t i = 0; i < search->trajectories[t].count; i++) {
            const fitline_step *step = &search->trajectories[t].steps[i];
            bool is_better = search->maximize ? step->value > best->value : step->value < best->value;
            if ((is_better || !isfinite(best->value)) && (i == 0 || !search->trajectories[t].has_diverged))
                best = step;
        }
    return best;
}

static void keep_other_optima(fl_search_view *search, const fitline_descent_summary *found) {
    size_t count = found->minimum_count > 1 ? fl_min(found->minimum_count - 1, MOST_LOCAL_OPTIMA) : 0;
    fitline_found *others = count ? FL_NEW(&search->arena, fitline_found, count) : NULL;
    for (size_t i = 0; others && i < count; i++)
        others[i].point = fl_duplicate(&search->arena, found->minima[i + 1].point, found->size);
    if (others && !search->arena.failed) {
        search->local_optima = others;
        search->local_count = count;
    }
}

/* Searches on from the best point so far. If the search finds nothing, the figure only lacks a mark. */
static void find_optimum(fl_search_view *search, fitline_objective *objective) {
    const double *origin = FL_NEW(&search->arena, double, objective->size);
    if (!origin)
        return;
    bool is_only_one = objective->finite_sum || objective->is_quadratic;
    const double *start = search->trajectory_count ? best_step(search)->point : origin;
    fitline_descent_options options = {.rule = {.maximize = search->maximize},
                                       .start = start,
                                       .starts =
                                           search->trajectory_count || is_only_one ? 0 : SURVEYING_STARTS,
                                       .without_path = true};
    fitline_descent *descent = NULL;
    fitline_status status = fitline_minimize(objective, &options, &descent, NULL);
    search->arena.failed |= status == FITLINE_NO_MEMORY;
    if (status != FITLINE_OK)
        return;
    const fitline_descent_summary *found = fitline_descent_result(descent);
    double *optimum = FL_NEW(&search->arena, double, objective->size);
    bool is_wanted = optimum && found->outcome == FITLINE_CONVERGED;
    for (size_t i = 0; i < objective->size && is_wanted; i++) {
        optimum[i] = found->point[i];
        is_wanted = is_only_one || fabs(optimum[i] - start[i]) <= FARTHEST_OPTIMUM * fmax(1, fabs(start[i]));
    }
    search->optimum = is_wanted ? optimum : NULL;
    if (is_wanted)
        keep_other_optima(search, found);
    fitline_descent_destroy(descent);
}

static const double *standardized(fl_search_view *search, const double *vector,
                                  void (*convert)(const fitline_objective *objective, double *vector)) {
    double *copy = vector ? fl_duplicate(&search->arena, vector, search->objective->size) : NULL;
    if (copy)
        convert(search->objective, copy);
    return copy;
}

/* Puts the trajectories and the optimum into the coordinates in which the steps were taken. */
static void standardize_search(fl_search_view *search) {
    const fl_finite_sum *table = search->objective->finite_sum;
    search->optimum = standardized(search, search->optimum, table->to_standard);
    for (size_t t = 0; t < search->trajectory_count; t++) {
        fl_trajectory *trajectory = &search->trajectories[t];
        fitline_step *steps = FL_NEW(&search->arena, fitline_step, trajectory->count);
        for (size_t i = 0; steps && i < trajectory->count; i++) {
            steps[i] = trajectory->steps[i];
            steps[i].point = standardized(search, steps[i].point, table->to_standard);
            steps[i].gradient = standardized(search, steps[i].gradient, table->gradient_to_standard);
        }
        trajectory->steps = steps;
    }
}

static void note_what_is_unseen(fl_search_view *search) {
    for (size_t t = 0; t < search->trajectory_count; t++)
        for (size_t i = 0; i < search->trajectories[t].count; i++)
            if (!fl_is_in_window(search, search->trajectories[t].steps[i].point))
                fl_figure_note(search->figure, "Some points lie outside the range that is drawn.");
}

/* Finds what to draw of an objective of one or two variables. */
static fitline_status choose_view(fl_search_view *search, fitline_error *error) {
    fitline_objective *drawn = fl_subsampled_objective(search);
    if (!drawn)
        return fl_no_memory(error);
    if (!search->optimum)
        find_optimum(search, drawn);
    const fitline_objective *shown = drawn;
    if (search->is_standardized) {
        standardize_search(search);
        shown = fl_standardized_objective(&search->arena, drawn);
    }
    FL_TRY(fl_arena_status(&search->arena, error));
    search->evaluator = fl_evaluator_create(&search->arena, shown);
    FL_TRY(fl_arena_status(&search->arena, error));
    fl_find_window(search);
    note_what_is_unseen(search);
    return FITLINE_OK;
}

static fitline_status add_panels(fl_search_view *search, fitline_error *error) {
    const fitline_objective *objective = search->objective;
    bool has_data = false;
    if (objective->finite_sum)
        FL_TRY(fl_add_data_panel(search, &has_data, error));
    bool has_history = objective->size > 2 ||
                       (search->is_descent && (objective->finite_sum || search->trajectory_count > 1));
    if (objective->size <= 2)
        FL_TRY(choose_view(search, error));
    if (objective->size == 1)
        fl_add_curve_panel(search, !has_data && !has_history);
    else if (objective->size == 2)
        fl_add_surface_panels(search);
    else if (search->step_name && search->trajectory_count == 1)
        fl_add_coordinates_panel(search);
    if (has_history)
        fl_add_history_panel(search);
    return search->evaluator.status == FITLINE_OK ? fl_arena_status(&search->arena, error)
                                                  : fl_no_memory(error);
}

static fitline_status begin(fl_search_view *search, const fitline_objective *objective,
                            size_t trajectory_count, const fitline_figure_options *options,
                            fitline_error *error) {
    *search = (fl_search_view){.objective = objective, .trajectory_count = trajectory_count};
    FL_TRY(
        fl_figure_create(options, objective->title ? objective->title : "Function", &search->figure, error));
    search->trajectories = FL_NEW(&search->arena, fl_trajectory, trajectory_count + 1);
    for (size_t t = 0; search->trajectories && t < trajectory_count; t++)
        search->trajectories[t].style = fl_trajectory_style(t);
    return fl_arena_status(&search->arena, error);
}

static fitline_status finish(fl_search_view *search, fitline_status status, fitline_figure **out,
                             fitline_error *error) {
    if (status == FITLINE_OK) {
        choose_frames(search);
        status = add_panels(search, error);
    }
    fl_arena_free(&search->arena);
    return fl_figure_finish(search->figure, status, out, error);
}

fitline_status fitline_figure_of_objective(fitline_objective *objective, bool maximize,
                                           const fitline_figure_options *options, fitline_figure **out,
                                           fitline_error *error) {
    FL_TRY(fl_require_subject(objective, out, error));
    if (objective->size > 2)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "only a function of one or two variables can be drawn alone, and this has %zu",
                       objective->size);
    fl_search_view search;
    fitline_status status = begin(&search, objective, 0, options, error);
    search.maximize = maximize;
    return finish(&search, status, out, error);
}

/* ---- Candidates and grids ---- */

/* Makes the one trajectory of `count` points that were each better than all before them. */
static fitline_status trace_improvements(fl_search_view *search, const fitline_found *found, size_t count,
                                         long long left_out, long long total, fitline_error *error) {
    size_t drawn = fl_min(count, MOST_GRID_STEPS);
    fitline_step *steps = FL_NEW(&search->arena, fitline_step, drawn);
    FL_TRY(fl_arena_status(&search->arena, error));
    for (size_t i = 0; i < drawn; i++) {
        const fitline_found *next = &found[fl_thinned(i, drawn, count)];
        steps[i] = (fitline_step){.step = next->count, .value = next->value, .point = next->point};
    }
    search->trajectories->name = "improving points";
    search->trajectories->steps = steps;
    search->trajectories->count = drawn;
    search->step_name = "evaluation";
    fitline_figure *figure = search->figure;
    figure->caption =
        fl_figure_format(figure, "best of %lld points: %s", total, describe_step(search, &steps[drawn - 1]));
    if (drawn < count + (size_t)left_out)
        fl_figure_note(figure, fl_figure_format(figure, "%zu of the %lld improvements are drawn.", drawn,
                                                (long long)count + left_out));
    return FITLINE_OK;
}

/* More candidates than there are colours are drawn as a grid is. */
static fitline_status trace_many_candidates(fl_search_view *search, const fitline_step *steps, size_t count,
                                            fitline_error *error) {
    fitline_found *found = FL_NEW(&search->arena, fitline_found, count);
    FL_TRY(fl_arena_status(&search->arena, error));
    size_t improving = 0;
    for (const fitline_step *step = steps; step < steps + count; step++) {
        double gain = improving ? found[improving - 1].value - step->value : NAN;
        if (improving == 0 || (search->maximize ? gain < 0 : gain > 0))
            found[improving++] = (fitline_found){step->point, step->value, step->step};
    }
    search->tried = steps;
    search->tried_count = count;
    return trace_improvements(search, found, improving, 0, (long long)count, error);
}

static fitline_status trace_candidates(fl_search_view *search, const fitline_points *points,
                                       fitline_error *error) {
    size_t size = search->objective->size;
    fitline_step *steps = FL_NEW(&search->arena, fitline_step, points->count);
    double *gradients = fl_vector(&search->arena, points->count * size);
    FL_TRY(fl_arena_status(&search->arena, error));
    FL_TRY(fl_resolve_gradient_options(&points->gradient, &search->gradient, error));
    search->maximize = points->maximize;
    for (size_t t = 0; t < points->count; t++) {
        steps[t] = (fitline_step){
            .step = (int64_t)t + 1, .point = points->values + t * size, .gradient = gradients + t * size};
        FL_TRY(fitline_objective_evaluate(search->objective, steps[t].point, &points->gradient,
                                          &steps[t].value, gradients + t * size, error));
    }
    if (points->count > search->trajectory_count)
        return trace_many_candidates(search, steps, points->count, error);
    for (size_t t = 0; t < points->count; t++) {
        fl_trajectory *trajectory = &search->trajectories[t];
        trajectory->name =
            fl_figure_format(search->figure, "%zu: %s", t + 1, describe_step(search, &steps[t]));
        trajectory->steps = &steps[t];
        trajectory->count = 1;
    }
    return FITLINE_OK;
}

fitline_status fitline_figure_of_points(fitline_objective *objective, const fitline_points *points,
                                        const fitline_figure_options *options, fitline_figure **out,
                                        fitline_error *error) {
    FL_TRY(fl_require_subject(points && points->count && points->values ? objective : NULL, out, error));
    fl_search_view search;
    size_t count = points->count <= FITLINE_MOST_COMPARED ? points->count : 1;
    fitline_status status = begin(&search, objective, count, options, error);
    if (status == FITLINE_OK)
        status = trace_candidates(&search, points, error);
    return finish(&search, status, out, error);
}

static fitline_status list_grid_points(fl_search_view *search, const fitline_grid *grid,
                                       fitline_error *error) {
    size_t count = (size_t)grid->summary.evaluations, size = grid->objective->size;
    fitline_step *steps = FL_NEW(&search->arena, fitline_step, count);
    double *point = fl_vector(&search->arena, count * size);
    FL_TRY(fl_arena_status(&search->arena, error));
    for (size_t k = 0; k < count; k++, point += size) {
        for (size_t i = size, rest = k; i-- > 0; rest /= grid->tick_counts[i])
            point[i] = grid->ticks[i][rest % grid->tick_counts[i]];
        steps[k] = (fitline_step){.step = (int64_t)k + 1, .value = grid->summary.values[k], .point = point};
    }
    search->tried = steps;
    search->tried_count = count;
    return FITLINE_OK;
}

static fitline_status trace_grid(fl_search_view *search, const fitline_grid *grid, fitline_error *error) {
    const fitline_grid_summary *summary = &grid->summary;
    search->grid = grid->axes;
    search->maximize = grid->maximize;
    if (summary->values)
        FL_TRY(list_grid_points(search, grid, error));
    else
        fl_figure_note(search->figure, "The grid has too many points to draw any but the improving ones.");
    return trace_improvements(search, summary->improvements, summary->improvement_count,
                              summary->improvements_left_out, summary->evaluations, error);
}

fitline_status fitline_figure_of_grid(const fitline_grid *grid, const fitline_figure_options *options,
                                      fitline_figure **out, fitline_error *error) {
    FL_TRY(fl_require_subject(grid && grid->summary.improvement_count ? grid : NULL, out, error));
    fl_search_view search;
    fitline_status status = begin(&search, grid->objective, 1, options, error);
    if (status == FITLINE_OK)
        status = trace_grid(&search, grid, error);
    return finish(&search, status, out, error);
}

/* ---- Descents ---- */

static const char *name_of_run(fl_search_view *search, const fitline_descent *descent) {
    static const char *const schedules[] = {[FITLINE_CONSTANT_RATE] = "",
                                            [FITLINE_STEP_SCHEDULE] = ", step schedule",
                                            [FITLINE_EXPONENTIAL_SCHEDULE] = ", exponential schedule",
                                            [FITLINE_COSINE_SCHEDULE] = ", cosine schedule"};
    fitline_figure *figure = search->figure;
    const fitline_rule *rule = &descent->rule;
    const char *pace = "automatic rate";
    if (rule->rate > 0 || descent->probe > 0)
        pace = fl_figure_format(figure, "%s %s", rule->rate > 0 ? "rate" : "stride",
                                shown_number(search, rule->rate + descent->probe, 6));
    const char *name =
        fl_figure_format(figure, "%s, %s%s%s", rule->method, pace, schedules[descent->schedule],
                         descent->is_standardized ? ", scaled" : "");
    if (rule->momentum > 0)
        name = fl_figure_format(figure, "%s, %s %s", name, rule->nesterov ? "Nesterov" : "momentum",
                                shown_number(search, rule->momentum, 6));
    return name;
}

static const char *ending_of(fl_search_view *search, const fitline_descent *descent) {
    static const char *const outcomes[] = {[FITLINE_CONVERGED] = "converged",
                                           [FITLINE_STOPPED] = "stopped",
                                           [FITLINE_OSCILLATING] = "oscillating",
                                           [FITLINE_DIVERGED] = "diverged"};
    long long steps = descent->summary.steps;
    return fl_figure_format(search->figure, "%s after %lld %s%s", outcomes[descent->summary.outcome], steps,
                            search->step_name, fl_plural(steps));
}

static void trace_descent(fl_search_view *search, const fitline_descent *descent, size_t index) {
    fl_trajectory *trajectories = search->trajectories;
    const fitline_descent_summary *summary = &descent->summary;
    fitline_figure *figure = search->figure;
    fl_trajectory *trajectory = &trajectories[index];
    const char *name = name_of_run(search, descent);
    for (size_t t = 0; t < index; t++)
        if (strcmp(trajectories[t].short_name, name) == 0)
            name = fl_figure_format(figure, "%s (run %zu)", name, index + 1);
    trajectory->name = trajectory->short_name = name;
    if (search->trajectory_count > 1 && summary->behaviour)
        trajectory->name = fl_figure_format(figure, "%s: %s", name, summary->behaviour);
    trajectory->steps = summary->path;
    trajectory->count = summary->path_length;
    trajectory->has_diverged = summary->outcome == FITLINE_DIVERGED ||
                               (summary->behaviour && strcmp(summary->behaviour, "diverging") == 0);
    /* Probes lie along the axes that the steps were taken on. */
    trajectory->probe = descent->is_standardized == search->is_standardized ? descent->probe : 0;
    trajectory->probes_diagonals = strcmp(descent->rule.method, "neighbours") == 0;
    if (index == 0 && summary->minimum_count > 1) {
        search->local_optima = summary->minima + 1;
        search->local_count = fl_min(summary->minimum_count - 1, MOST_LOCAL_OPTIMA);
    }
    if (summary->exact && !search->maximize)
        search->optimum = summary->exact;
    if ((int64_t)trajectory->count <= summary->steps)
        fl_figure_note(figure, "A long path is thinned: its first steps are drawn, and then ever fewer.");
    const char *ending = ending_of(search, descent);
    if (search->trajectory_count == 1)
        figure->caption = fl_figure_format(figure, "%s: %s", ending,
                                           describe_step(search, &trajectory->steps[trajectory->count - 1]));
    else if (summary->outcome != FITLINE_STOPPED || !summary->behaviour) /* else the legend says it all */
        figure->caption = fl_figure_format(figure, "%s%s%s: %s", figure->caption ? figure->caption : "",
                                           figure->caption ? "; " : "", name, ending);
}

fitline_status fitline_figure_of_descents(const fitline_descent *const *descents, size_t count,
                                          const fitline_figure_options *options, fitline_figure **out,
                                          fitline_error *error) {
    FL_TRY(fl_require_subject(descents && count ? descents[0] : NULL, out, error));
    if (count > FITLINE_MOST_COMPARED)
        return fl_fail(error, FITLINE_BAD_CALL, "a figure compares at most %d descents, not %zu",
                       FITLINE_MOST_COMPARED, count);
    for (size_t t = 1; t < count; t++)
        if (!descents[t] || descents[t]->objective != descents[0]->objective)
            return fl_fail(error, FITLINE_BAD_CALL, "descents in one figure must be of one objective");
    fl_search_view search;
    fitline_status status = begin(&search, descents[0]->objective, count, options, error);
    search.maximize = descents[0]->rule.maximize;
    search.is_descent = true;
    search.is_standardized = descents[0]->is_standardized;
    search.step_name = "step";
    /* An update without batches reads all the rows, so it is an epoch too. */
    for (size_t t = 0; t < count; t++)
        search.step_name = descents[t]->counts_epochs ? "epoch" : search.step_name;
    for (size_t t = 0; t < count && status == FITLINE_OK; t++)
        trace_descent(&search, descents[t], t);
    return finish(&search, status, out, error);
}
