/* Finished descents and grids, for people and as JSON. */
#include <inttypes.h>
#include <math.h>

#include "base/digits.h"
#include "optimize/result.h"
#include "output/objective_report.h"

enum { GAP_DIGITS = 3, MOST_GRID_ROWS = 40, MOST_GRID_COLUMNS = 12 };
/* A validation cost that ends this much above its lowest has risen by more than chance usually explains. */
static const double OVERFITTING_RISE = 1.05;

static const char *const outcome_names[] = {[FITLINE_CONVERGED] = "converged",
                                            [FITLINE_STOPPED] = "stopped",
                                            [FITLINE_OSCILLATING] = "oscillating",
                                            [FITLINE_DIVERGED] = "diverged"};

static void add_comparison(fl_table *table, double reached, double exact) {
    fl_table_add_number(table, exact, FL_REPORT_DIGITS);
    fl_table_add_number(table, reached - exact, GAP_DIGITS);
}

static void add_point_table(fl_text *out, const fitline_objective *objective,
                            const fitline_descent_summary *s) {
    static const char *const titles[] = {"", "reached", "gradient", "exact", "off by"};
    fl_table table = fl_table_with_headings(titles, s->exact ? 5 : 3);
    for (size_t i = 0; i < s->size; i++) {
        fl_table_add_text(&table, objective->names[i]);
        fl_table_add_number(&table, s->point[i], FL_REPORT_DIGITS);
        fl_table_add_number(&table, s->gradient[i], GAP_DIGITS);
        if (s->exact)
            add_comparison(&table, s->point[i], s->exact[i]);
    }
    fl_table_add_text(&table, objective->value_name);
    fl_table_add_number(&table, s->value, FL_REPORT_DIGITS);
    fl_table_add_text(&table, "");
    if (s->exact)
        add_comparison(&table, s->value, s->exact_value);
    fl_table_finish(&table, fl_table_write_text, out);
}

static void add_minima(fl_text *out, const fitline_descent *descent) {
    const fitline_descent_summary *s = &descent->summary;
    fl_text_format(out, "\n%" PRId64 " start%s reached %zu distinct %s%s.\n", descent->start_count,
                   fl_plural(descent->start_count), s->minimum_count,
                   descent->rule.maximize ? "maxim" : "minim", s->minimum_count == 1 ? "um" : "a");
    if (s->minimum_count) {
        fl_text_add(out, "\n");
        fl_add_found_table(out, descent->objective, s->minima, s->minimum_count, "starts");
    }
}

static void add_validation(fl_text *out, const fitline_descent *descent) {
    const fitline_descent_summary *s = &descent->summary;
    const fitline_step *last = &s->path[s->path_length - 1], *best = s->best_validated;
    fl_text_format(out, "Validation %s: %s", descent->objective->value_name,
                   fl_show_statistic(last->validation, FL_REPORT_DIGITS).text);
    if (best->validation < last->validation)
        fl_text_format(out, "; it was %s at %s %" PRId64,
                       fl_show_number(best->validation, FL_REPORT_DIGITS).text,
                       descent->counts_epochs ? "epoch" : "step", best->step);
    bool overfits = last->validation > OVERFITTING_RISE * best->validation && last->value < best->value;
    fl_text_add(out, overfits ? ", and has risen while the training cost fell: overfitting.\n" : ".\n");
}

static void add_descent(fl_text *out, const fitline_descent *descent) {
    const fitline_descent_summary *s = &descent->summary;
    fl_add_objective_heading(out, descent->objective);
    add_point_table(out, descent->objective, s);
    fl_text_format(out, "\n%s\nStatus: %s, after %" PRId64 " %s%s and %" PRId64 " evaluation%s.\n%s\n",
                   s->how, outcome_names[s->outcome], s->steps, descent->counts_epochs ? "epoch" : "step",
                   fl_plural(s->steps), s->evaluations, fl_plural(s->evaluations), s->verdict);
    if (isfinite(s->stable_rate))
        fl_text_format(out, "Largest stable rate: %s\n",
                       fl_show_number(s->stable_rate, FL_REPORT_DIGITS).text);
    if (s->best_validated)
        add_validation(out, descent);
    if (descent->start_count)
        add_minima(out, descent);
}

static void add_found_json(fl_json *json, const char *key, const fitline_found *found, size_t size,
                           const char *count_key) {
    fl_json_open_object(json, key);
    fl_json_add_point(json, found->point, size, found->value);
    fl_json_add_integer(json, count_key, found->count);
    fl_json_close_object(json);
}

static void add_descent_json(fl_json *json, const fitline_descent *descent) {
    const fitline_descent_summary *s = &descent->summary;
    fl_json_open_objective(json, descent->objective);
    fl_json_add_point(json, s->point, s->size, s->value);
    fl_json_add_numbers(json, "gradient", s->gradient, s->size);
    fl_json_add_integer(json, "steps", s->steps);
    fl_json_add_string(json, "status", outcome_names[s->outcome]);
    fl_json_add_integer(json, "evaluations", s->evaluations);
    fl_json_add_string(json, "method", descent->rule.method);
    fl_json_add_string(json, "how", s->how);
    fl_json_add_string(json, "verdict", s->verdict);
    fl_json_add_string(json, "behaviour", s->behaviour);
    fl_json_add_number(json, "stable_rate", s->stable_rate);
    if (s->exact) {
        fl_json_open_object(json, "exact");
        fl_json_add_point(json, s->exact, s->size, s->exact_value);
        fl_json_add_number(json, "distance", s->distance);
        fl_json_close_object(json);
    }
    if (s->best_validated) {
        fl_json_open_object(json, "validation");
        fl_json_add_number(json, "value", s->path[s->path_length - 1].validation);
        fl_json_add_number(json, "best_value", s->best_validated->validation);
        fl_json_add_integer(json, "best_step", s->best_validated->step);
        fl_json_close_object(json);
    }
    if (descent->start_count) {
        fl_json_open_array(json, "minima");
        for (size_t k = 0; k < s->minimum_count; k++)
            add_found_json(json, NULL, &s->minima[k], s->size, "starts");
        fl_json_close_array(json);
    }
    fl_json_close_object(json);
}

fitline_status fitline_descent_write(const fitline_descent *descent, fitline_format format,
                                     const fitline_writer *writer, fitline_error *error) {
    fl_text out = {0};
    if (format == FITLINE_JSON)
        add_descent_json(&(fl_json){.out = &out}, descent);
    else
        add_descent(&out, descent);
    return fl_text_send(&out, writer, error);
}

static bool fits_a_table(const fitline_grid *grid) {
    size_t size = grid->objective->size;
    return grid->summary.values && size <= 2 && grid->tick_counts[0] <= MOST_GRID_ROWS &&
           (size == 1 || grid->tick_counts[1] <= MOST_GRID_COLUMNS);
}

/* The first variable goes down, and the second across. */
static void add_every_value(fl_text *out, const fitline_grid *grid) {
    const fitline_objective *objective = grid->objective;
    const fitline_grid_summary *s = &grid->summary;
    size_t across = objective->size == 2 ? grid->tick_counts[1] : 1;
    fl_table table = {.columns = 1 + across, .has_heading = true};
    if (objective->size == 2)
        fl_table_format(&table, "%s \\ %s", objective->names[0], objective->names[1]);
    else
        fl_table_add_text(&table, objective->names[0]);
    for (size_t column = 0; column < across; column++)
        fl_table_format(&table, "%s ",
                        objective->size == 2 ? fl_show_number(grid->ticks[1][column], FL_REPORT_DIGITS).text
                                             : objective->value_name);
    size_t next = 0; /* among the improvements */
    for (size_t i = 0, row = 0; i < (size_t)s->evaluations; i++) {
        if (i == row * across)
            fl_table_add_number(&table, grid->ticks[0][row++], FL_REPORT_DIGITS);
        bool improves = next < s->improvement_count && s->improvements[next].count == (int64_t)i + 1;
        next += improves;
        fl_table_format(&table, "%s%s", fl_show_statistic(s->values[i], FL_REPORT_DIGITS).text,
                        improves ? "*" : " ");
    }
    fl_text_add(out, "Every point, row by row; * marks each that was better than all before it:\n\n");
    fl_table_finish(&table, fl_table_write_text, out);
}

static void add_grid(fl_text *out, const fitline_grid *grid) {
    const fitline_grid_summary *s = &grid->summary;
    fl_arena arena = {0};
    fl_add_objective_heading(out, grid->objective);
    if (fits_a_table(grid)) {
        add_every_value(out, grid);
    } else {
        fl_text_add(out, "Each point that was better than all before it:\n\n");
        fl_add_found_table(out, grid->objective, s->improvements, s->improvement_count, "evaluation");
    }
    fl_text_format(out, "\nBest of %" PRId64 " point%s: %s, with %s %s.\n", s->evaluations,
                   fl_plural(s->evaluations), fl_show_point(&arena, grid->objective, s->best.point),
                   grid->objective->value_name, fl_show_number(s->best.value, FL_REPORT_DIGITS).text);
    if (grid->best_is_on_edge)
        fl_text_add(out, "It is on the edge of the grid, so a wider grid may hold a better one.\n");
    if (s->outside_domain)
        fl_text_format(out, "Outside the domain: %" PRId64 " point%s.\n", s->outside_domain,
                       fl_plural(s->outside_domain));
    out->failed |= arena.failed;
    fl_arena_free(&arena);
}

static void add_grid_json(fl_json *json, const fitline_grid *grid) {
    const fitline_grid_summary *s = &grid->summary;
    size_t size = grid->objective->size;
    fl_json_open_objective(json, grid->objective);
    add_found_json(json, "best", &s->best, size, "evaluation");
    fl_json_open_array(json, "improvements");
    for (size_t k = 0; k < s->improvement_count; k++)
        add_found_json(json, NULL, &s->improvements[k], size, "evaluation");
    fl_json_close_array(json);
    fl_json_add_integer(json, "evaluations", s->evaluations);
    if (s->values)
        fl_json_add_numbers(json, "values", s->values, (size_t)s->evaluations);
    fl_json_add_integer(json, "improvements_left_out", s->improvements_left_out);
    fl_json_add_integer(json, "outside_domain", s->outside_domain);
    fl_json_add_boolean(json, "best_is_on_edge", grid->best_is_on_edge);
    fl_json_close_object(json);
}

fitline_status fitline_grid_write(const fitline_grid *grid, fitline_format format,
                                  const fitline_writer *writer, fitline_error *error) {
    fl_text out = {0};
    if (format == FITLINE_JSON)
        add_grid_json(&(fl_json){.out = &out}, grid);
    else
        add_grid(&out, grid);
    return fl_text_send(&out, writer, error);
}
