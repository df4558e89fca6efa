/* The figures of candidates, grids and descents: which trajectories, which frames and which panels. */
#include <string.h>

#include "base/digits.h"
#include "optimize/result.h"
#include "optimize/rules/methods.h"
#include "output/number_text.h"
#include "plot/panels/search.h"
#include "plot/scene/colours.h"

enum {
    MOST_FRAMES = 120,
    MOST_LOCAL_OPTIMA = 50,
    FEWEST_DIVERGENT_FRAMES = 6,
    MOST_NAMED_VARIABLES = 3,
    MOST_GRID_STEPS = 400
};

#define DIVERGENT_GROWTH 1e3
#define FARTHEST_OPTIMUM 30.0 /* in units of the start's size; one that is farther is not worth the zoom */

static const char *shown_number(fl_search *search, double value, int digits) {
    return fl_figure_format(search->figure, "%s", fl_show_plain(value, digits).text);
}

/* "x = 1, y = 2, value = 5" */
static const char *describe_step(fl_search *search, const fitline_step *step) {
    const fitline_objective *objective = search->objective;
    const char *text = "";
    for (size_t i = 0; i < objective->size && objective->size <= MOST_NAMED_VARIABLES; i++)
        text = fl_figure_format(search->figure, "%s%s = %s, ", text,
                                fl_figure_text(&search->arena, objective->names[i], FL_NAME_COLUMNS / 2),
                                shown_number(search, step->point[i], 5));
    return fl_figure_format(search->figure, "%s%s = %s", text, objective->value_name,
                            shown_number(search, step->value, 6));
}

static const char *frame_caption(fl_search *search, size_t frame) {
    const char *caption = fl_figure_format(search->figure, "%s %lld:", search->step_name,
                                           (long long)search->frame_steps[frame]);
    for (size_t t = 0; t < search->trajectory_count; t++) {
        const fl_trajectory *trajectory = &search->trajectories[t];
        const fitline_step *step = &trajectory->steps[fl_steps_by(search, trajectory, frame) - 1];
        if (search->trajectory_count == 1)
            return fl_figure_format(search->figure, "%s %s", caption, describe_step(search, step));
        caption = fl_figure_format(search->figure, "%s%s %s (%s)", caption, t ? "," : "",
                                   shown_number(search, step->value, 4), trajectory->name);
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
static void choose_frames(fl_search *search) {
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

static const fitline_step *best_step(const fl_search *search) {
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

/* Searches on from the best point so far. If the search finds nothing, the figure only lacks a mark. */
static void find_optimum(fl_search *search, fitline_objective *objective) {
    const double *start = best_step(search)->point;
    fitline_descent_options options = {
        .rule = {.maximize = search->maximize}, .start = start, .without_path = true};
    fitline_descent *descent = NULL;
    fitline_status status = fitline_minimize(objective, &options, &descent, NULL);
    search->arena.failed |= status == FITLINE_NO_MEMORY;
    if (status != FITLINE_OK)
        return;
    const fitline_descent_summary *found = fitline_descent_result(descent);
    double *optimum = FL_NEW(&search->arena, double, objective->size);
    bool is_wanted = optimum && found->outcome == FITLINE_CONVERGED;
    bool is_only_one = objective->finite_sum || objective->is_quadratic;
    for (size_t i = 0; i < objective->size && is_wanted; i++) {
        optimum[i] = found->point[i];
        is_wanted = is_only_one || fabs(optimum[i] - start[i]) <= FARTHEST_OPTIMUM * fmax(1, fabs(start[i]));
    }
    search->optimum = is_wanted ? optimum : NULL;
    fitline_descent_destroy(descent);
}

static void note_what_is_unseen(fl_search *search) {
    for (size_t t = 0; t < search->trajectory_count; t++)
        for (size_t i = 0; i < search->trajectories[t].count; i++)
            if (!fl_is_in_window(search, search->trajectories[t].steps[i].point))
                fl_figure_note(search->figure, "Some points lie outside the range that is drawn.");
}

/* Finds what to draw of an objective of one or two variables. */
static fitline_status choose_view(fl_search *search, fitline_error *error) {
    fitline_objective *drawn = fl_subsampled_objective(search);
    if (!drawn)
        return fl_no_memory(error);
    search->evaluator = fl_evaluator_create(&search->arena, drawn);
    FL_TRY(fl_arena_status(&search->arena, error));
    if (!search->optimum)
        find_optimum(search, drawn);
    fl_find_window(search);
    note_what_is_unseen(search);
    return FITLINE_OK;
}

static fitline_status add_panels(fl_search *search, fitline_error *error) {
    const fitline_objective *objective = search->objective;
    bool has_data = false;
    if (objective->finite_sum)
        FL_TRY(fl_add_data_panel(search, &has_data, error));
    bool is_descent = search->step_name && !search->grid;
    bool has_history =
        objective->size > 2 || (is_descent && (objective->finite_sum || search->trajectory_count > 1));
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

static fitline_status begin(fl_search *search, const fitline_objective *objective, size_t trajectory_count,
                            const fitline_figure_options *options, fl_trajectory **trajectories,
                            fitline_error *error) {
    *search = (fl_search){.objective = objective, .trajectory_count = trajectory_count};
    FL_TRY(
        fl_figure_create(options, objective->title ? objective->title : "Function", &search->figure, error));
    search->trajectories = *trajectories = FL_NEW(&search->arena, fl_trajectory, trajectory_count);
    for (size_t t = 0; *trajectories && t < trajectory_count; t++)
        (*trajectories)[t].style = fl_trajectory_style(t);
    return fl_arena_status(&search->arena, error);
}

static fitline_status finish(fl_search *search, fitline_status status, fitline_figure **out,
                             fitline_error *error) {
    if (status == FITLINE_OK) {
        choose_frames(search);
        status = add_panels(search, error);
    }
    fl_arena_free(&search->arena);
    return fl_figure_finish(search->figure, status, out, error);
}

/* ---- Candidates ---- */

static fitline_status trace_candidates(fl_search *search, const fitline_points *points,
                                       fl_trajectory *trajectories, fitline_error *error) {
    size_t size = search->objective->size;
    fitline_step *steps = FL_NEW(&search->arena, fitline_step, search->trajectory_count);
    double *gradients = FL_NEW(&search->arena, double, search->trajectory_count *size);
    FL_TRY(fl_arena_status(&search->arena, error));
    for (size_t t = 0; t < search->trajectory_count; t++) {
        steps[t] = (fitline_step){
            .step = (int64_t)t + 1, .point = points->values + t * size, .gradient = gradients + t * size};
        FL_TRY(fitline_objective_evaluate(search->objective, steps[t].point, &points->gradient,
                                          &steps[t].value, gradients + t * size, error));
        trajectories[t].name =
            fl_figure_format(search->figure, "%zu: %s", t + 1, describe_step(search, &steps[t]));
        trajectories[t].steps = &steps[t];
        trajectories[t].count = 1;
    }
    if (search->trajectory_count < points->count)
        fl_figure_note(search->figure,
                       fl_figure_format(search->figure, "The first %zu of %zu candidates are shown.",
                                        search->trajectory_count, points->count));
    search->maximize = points->maximize;
    return fl_resolve_gradient_options(&points->gradient, &search->gradient, error);
}

fitline_status fitline_figure_of_points(fitline_objective *objective, const fitline_points *points,
                                        const fitline_figure_options *options, fitline_figure **out,
                                        fitline_error *error) {
    FL_TRY(fl_require_subject(points && points->count && points->values ? objective : NULL, out, error));
    fl_search search;
    fl_trajectory *trajectories = NULL;
    fitline_status status = begin(&search, objective, fl_min(points->count, FITLINE_MOST_COMPARED), options,
                                  &trajectories, error);
    if (status == FITLINE_OK)
        status = trace_candidates(&search, points, trajectories, error);
    return finish(&search, status, out, error);
}

/* ---- Grids ---- */

static fitline_status trace_grid(fl_search *search, const fitline_grid *grid, fl_trajectory *trajectory,
                                 fitline_error *error) {
    const fitline_grid_summary *summary = &grid->summary;
    size_t count = fl_min(summary->improvement_count, MOST_GRID_STEPS);
    fitline_step *steps = FL_NEW(&search->arena, fitline_step, count);
    FL_TRY(fl_arena_status(&search->arena, error));
    for (size_t i = 0; i < count; i++) {
        const fitline_found *found = &summary->improvements[fl_thinned(i, count, summary->improvement_count)];
        steps[i] = (fitline_step){.step = found->count, .value = found->value, .point = found->point};
    }
    trajectory->name = "improving points of the grid";
    trajectory->steps = steps;
    trajectory->count = count;
    search->step_name = "evaluation";
    search->grid = grid->axes;
    search->maximize = grid->maximize;
    fitline_figure *figure = search->figure;
    figure->caption = fl_figure_format(figure, "best of %lld points: %s", (long long)summary->evaluations,
                                       describe_step(search, &steps[count - 1]));
    long long improvements = (long long)summary->improvement_count + summary->improvements_left_out;
    if ((long long)count < improvements)
        fl_figure_note(
            figure, fl_figure_format(figure, "%zu of the %lld improvements are drawn.", count, improvements));
    return FITLINE_OK;
}

fitline_status fitline_figure_of_grid(const fitline_grid *grid, const fitline_figure_options *options,
                                      fitline_figure **out, fitline_error *error) {
    FL_TRY(fl_require_subject(grid && grid->summary.improvement_count ? grid : NULL, out, error));
    fl_search search;
    fl_trajectory *trajectory = NULL;
    fitline_status status = begin(&search, grid->objective, 1, options, &trajectory, error);
    if (status == FITLINE_OK)
        status = trace_grid(&search, grid, trajectory, error);
    return finish(&search, status, out, error);
}

/* ---- Descents ---- */

static const char *name_of_rule(fl_search *search, const fitline_rule *rule) {
    const char *name = fl_figure_format(search->figure, "%s", rule->method);
    if (rule->rate > 0)
        name = fl_figure_format(search->figure, "%s, rate %s", name, shown_number(search, rule->rate, 6));
    const fl_method *method = NULL;
    if (rule->rate == 0 && fl_find_method(rule, &method, NULL) == FITLINE_OK && !fl_is_probing(method))
        name = fl_figure_format(search->figure, "%s, automatic rate", name);
    if (rule->momentum > 0)
        name = fl_figure_format(search->figure, "%s, %s %s", name, rule->nesterov ? "Nesterov" : "momentum",
                                shown_number(search, rule->momentum, 6));
    return name;
}

static const char *ending_of(fl_search *search, const fitline_descent *descent) {
    static const char *const outcomes[] = {[FITLINE_CONVERGED] = "converged",
                                           [FITLINE_STOPPED] = "stopped",
                                           [FITLINE_OSCILLATING] = "oscillating",
                                           [FITLINE_DIVERGED] = "diverged"};
    long long steps = descent->summary.steps;
    return fl_figure_format(search->figure, "%s after %lld %s%s", outcomes[descent->summary.outcome], steps,
                            search->step_name, steps == 1 ? "" : "s");
}

static void trace_descent(fl_search *search, const fitline_descent *descent, size_t index,
                          fl_trajectory *trajectories) {
    const fitline_descent_summary *summary = &descent->summary;
    fitline_figure *figure = search->figure;
    fl_trajectory *trajectory = &trajectories[index];
    trajectory->name = name_of_rule(search, &descent->rule);
    for (size_t t = 0; t < index; t++)
        if (strcmp(trajectories[t].name, trajectory->name) == 0)
            trajectory->name = fl_figure_format(figure, "%s (run %zu)", trajectory->name, index + 1);
    trajectory->steps = summary->path;
    trajectory->count = summary->path_length;
    trajectory->has_diverged = summary->outcome == FITLINE_DIVERGED;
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
    else
        figure->caption = fl_figure_format(figure, "%s%s%s: %s", index ? figure->caption : "",
                                           index ? "; " : "", trajectory->name, ending);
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
    fl_search search;
    fl_trajectory *trajectories = NULL;
    fitline_status status = begin(&search, descents[0]->objective, count, options, &trajectories, error);
    search.maximize = descents[0]->rule.maximize;
    /* Every update of a cost without batches reads all the rows, so it is an epoch too. */
    search.step_name = search.objective->finite_sum ? "epoch" : "step";
    for (size_t t = 0; t < count && status == FITLINE_OK; t++)
        trace_descent(&search, descents[t], t, trajectories);
    return finish(&search, status, out, error);
}
