/* Finished descents and grids, for people and as JSON. */
#include <inttypes.h>
#include <math.h>

#include "base/digits.h"
#include "optimize/result.h"
#include "output/objective_report.h"

enum { GAP_DIGITS = 3 };

static const char *const outcome_names[] = {[FITLINE_CONVERGED] = "converged",
                                            [FITLINE_STOPPED] = "stopped",
                                            [FITLINE_OSCILLATING] = "oscillating",
                                            [FITLINE_DIVERGED] = "diverged"};

static void add_comparison(fl_grid *table, double reached, double exact) {
    fl_grid_add_number(table, exact, FL_REPORT_DIGITS);
    fl_grid_add_number(table, reached - exact, GAP_DIGITS);
}

static void add_point_table(fl_text *out, const fitline_objective *objective,
                            const fitline_descent_summary *s) {
    static const char *const titles[] = {"", "reached", "gradient", "exact", "off by"};
    fl_grid table = {.columns = s->exact ? 5 : 3};
    for (size_t i = 0; i < table.columns; i++)
        fl_grid_add(&table, titles[i]);
    for (size_t i = 0; i < s->size; i++) {
        fl_grid_add(&table, objective->names[i]);
        fl_grid_add_number(&table, s->point[i], FL_REPORT_DIGITS);
        fl_grid_add_number(&table, s->gradient[i], GAP_DIGITS);
        if (s->exact)
            add_comparison(&table, s->point[i], s->exact[i]);
    }
    fl_grid_add(&table, objective->value_name);
    fl_grid_add_number(&table, s->value, FL_REPORT_DIGITS);
    fl_grid_add(&table, "");
    if (s->exact)
        add_comparison(&table, s->value, s->exact_value);
    fl_grid_finish(&table, out);
}

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

static void add_minima(fl_text *out, const fitline_descent *descent) {
    const fitline_descent_summary *s = &descent->summary;
    fl_text_format(out, "\n%" PRId64 " start%s reached %zu distinct %s%s.\n", descent->start_count,
                   plural(descent->start_count), s->minimum_count, descent->rule.maximize ? "maxim" : "minim",
                   s->minimum_count == 1 ? "um" : "a");
    if (s->minimum_count) {
        fl_text_add(out, "\n");
        fl_add_found_table(out, descent->objective, s->minima, s->minimum_count, "starts");
    }
}

static void add_descent(fl_text *out, const fitline_descent *descent) {
    const fitline_descent_summary *s = &descent->summary;
    fl_add_objective_heading(out, descent->objective);
    add_point_table(out, descent->objective, s);
    fl_text_format(out, "\n%s\nStatus: %s, after %" PRId64 " %s%s and %" PRId64 " evaluation%s.\n%s\n",
                   s->how, outcome_names[s->outcome], s->steps, descent->counts_epochs ? "epoch" : "step",
                   plural(s->steps), s->evaluations, plural(s->evaluations), s->verdict);
    if (isfinite(s->stable_rate))
        fl_text_format(out, "Largest stable rate: %s\n",
                       fl_show_number(s->stable_rate, FL_REPORT_DIGITS).text);
    if (descent->start_count)
        add_minima(out, descent);
}

static json_t *descent_json(const fitline_descent *descent) {
    const fitline_descent_summary *s = &descent->summary;
    json_t *object =
        fl_json_extend(fl_objective_json(descent->objective),
                       json_pack("{so so so sI ss}", "point", fl_json_numbers(s->point, s->size), "value",
                                 fl_json_number(s->value), "gradient", fl_json_numbers(s->gradient, s->size),
                                 "steps", (json_int_t)s->steps, "status", outcome_names[s->outcome]));
    object = fl_json_extend(object, json_pack("{sI ss ss ss ss? so}", "evaluations",
                                              (json_int_t)s->evaluations, "method", descent->rule.method,
                                              "how", s->how, "verdict", s->verdict, "behaviour", s->behaviour,
                                              "stable_rate", fl_json_number(s->stable_rate)));
    if (s->exact)
        object = fl_json_extend(
            object, json_pack("{s{so so so}}", "exact", "point", fl_json_numbers(s->exact, s->size), "value",
                              fl_json_number(s->exact_value), "distance", fl_json_number(s->distance)));
    if (descent->start_count)
        object = fl_json_extend(
            object,
            json_pack("{so}", "minima", fl_found_list_json(s->minima, s->minimum_count, s->size, "starts")));
    return object;
}

fitline_status fitline_descent_write(const fitline_descent *descent, fitline_format format,
                                     const fitline_writer *writer, fitline_error *error) {
    if (format == FITLINE_JSON)
        return fl_json_write(descent_json(descent), writer, error);
    fl_text out = {0};
    add_descent(&out, descent);
    return fl_send_text(&out, writer, error);
}

static void add_grid(fl_text *out, const fitline_grid *grid) {
    const fitline_grid_summary *s = &grid->summary;
    fl_arena arena = {0};
    fl_add_objective_heading(out, grid->objective);
    fl_text_add(out, "Each point that was better than all before it:\n\n");
    fl_add_found_table(out, grid->objective, s->improvements, s->improvement_count, "evaluation");
    fl_text_format(out, "\nBest of %" PRId64 " point%s: %s, with %s %s.\n", s->evaluations,
                   plural(s->evaluations), fl_show_point(&arena, grid->objective, s->best.point),
                   grid->objective->value_name, fl_show_number(s->best.value, FL_REPORT_DIGITS).text);
    if (grid->best_is_on_edge)
        fl_text_add(out, "It is on the edge of the grid, so a wider grid may hold a better one.\n");
    if (s->outside_domain)
        fl_text_format(out, "Outside the domain: %" PRId64 " point%s.\n", s->outside_domain,
                       plural(s->outside_domain));
    out->failed |= arena.failed;
    fl_arena_free(&arena);
}

static json_t *grid_json(const fitline_grid *grid) {
    const fitline_grid_summary *s = &grid->summary;
    size_t size = grid->objective->size;
    return fl_json_extend(
        fl_objective_json(grid->objective),
        json_pack("{so so sI sI sI sb}", "best", fl_found_json(&s->best, size, "evaluation"), "improvements",
                  fl_found_list_json(s->improvements, s->improvement_count, size, "evaluation"),
                  "evaluations", (json_int_t)s->evaluations, "improvements_left_out",
                  (json_int_t)s->improvements_left_out, "outside_domain", (json_int_t)s->outside_domain,
                  "best_is_on_edge", grid->best_is_on_edge));
}

fitline_status fitline_grid_write(const fitline_grid *grid, fitline_format format,
                                  const fitline_writer *writer, fitline_error *error) {
    if (format == FITLINE_JSON)
        return fl_json_write(grid_json(grid), writer, error);
    fl_text out = {0};
    add_grid(&out, grid);
    return fl_send_text(&out, writer, error);
}
