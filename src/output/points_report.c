/* The value and the gradient at given points, side by side. */
#include "base/vectors.h"
#include "estimators/descent/load_samples.h"
#include "output/explain.h"
#include "output/objective_report.h"

enum { MOST_SIDE_BY_SIDE = 12 };

typedef struct {
    fl_arena arena;
    const fitline_objective *objective;
    const fitline_points *points;
    double *values, *gradients;
    size_t best;
} comparison;

static const double *point_at(const comparison *c, size_t k) {
    return c->points->values + k * c->objective->size;
}

static fitline_status evaluate_all(comparison *c, fitline_error *error) {
    const fitline_objective *objective = c->objective;
    c->values = fl_vector(&c->arena, c->points->count);
    c->gradients = fl_vector(&c->arena, c->points->count * objective->size);
    FL_TRY(fl_arena_status(&c->arena, error));
    for (size_t k = 0; k < c->points->count; k++) {
        const double *point = point_at(c, k);
        FL_TRY(fitline_objective_evaluate(objective, point, &c->points->gradient, &c->values[k],
                                          c->gradients + k * objective->size, error));
        if (!isfinite(c->values[k]))
            return fl_fail(error, FITLINE_BAD_DATA, "at %s, %s", fl_show_point(&c->arena, objective, point),
                           fl_show_fault(&c->arena, objective, point));
        if (c->points->maximize ? c->values[k] > c->values[c->best] : c->values[k] < c->values[c->best])
            c->best = k;
    }
    return FITLINE_OK;
}

/* A number for each point. */
static void add_numbers(fl_table *table, const double *first, size_t stride) {
    for (size_t k = 0; k + 1 < table->columns; k++)
        fl_table_add_number(table, first[k * stride], FL_REPORT_DIGITS);
}

static void add_table(fl_text *out, const comparison *c) {
    const fitline_objective *objective = c->objective;
    fl_table table = {.columns = c->points->count + 1, .has_heading = c->points->count > 1};
    if (table.has_heading) {
        fl_table_add_text(&table, "");
        for (size_t k = 1; k < table.columns; k++)
            fl_table_format(&table, "point %zu", k);
    }
    for (size_t i = 0; i < objective->size; i++) {
        fl_table_add_text(&table, objective->names[i]);
        add_numbers(&table, c->points->values + i, objective->size);
    }
    fl_table_add_text(&table, objective->value_name);
    add_numbers(&table, c->values, 1);
    for (size_t i = 0; i < objective->size; i++) {
        fl_table_format(&table, "gradient[%s]", objective->names[i]);
        add_numbers(&table, c->gradients + i, objective->size);
    }
    fl_table_finish(&table, fl_table_write_text, out);
}

static void add_long_table(fl_text *out, const comparison *c) {
    const fitline_objective *objective = c->objective;
    fl_table table = {.columns = 2 + 2 * objective->size, .has_heading = true};
    fl_table_add_text(&table, "point");
    fl_table_add_texts(&table, objective->names, objective->size);
    fl_table_add_text(&table, objective->value_name);
    for (size_t i = 0; i < objective->size; i++)
        fl_table_format(&table, "gradient[%s]", objective->names[i]);
    for (size_t k = 0; k < c->points->count; k++) {
        fl_table_add_count(&table, (int64_t)k + 1);
        for (size_t i = 0; i < objective->size; i++)
            fl_table_add_number(&table, point_at(c, k)[i], FL_REPORT_DIGITS);
        fl_table_add_number(&table, c->values[k], FL_REPORT_DIGITS);
        for (size_t i = 0; i < objective->size; i++)
            fl_table_add_number(&table, c->gradients[k * objective->size + i], FL_REPORT_DIGITS);
    }
    fl_table_finish(&table, fl_table_write_text, out);
}

static void add_explanation(fl_text *out, const comparison *c) {
    for (size_t k = 0; k < c->points->count; k++) {
        if (c->points->count > 1)
            fl_text_format(out, "%sAt point %zu:\n\n", k ? "\n" : "", k + 1);
        fl_add_chain_rule(out, c->objective, point_at(c, k));
    }
    fl_add_quadratic(out, c->objective);
}

static void add_text(fl_text *out, const comparison *c) {
    fl_add_objective_heading(out, c->objective);
    if (c->points->count <= MOST_SIDE_BY_SIDE)
        add_table(out, c);
    else
        add_long_table(out, c);
    if (c->points->count > 1)
        fl_text_format(out, "\nPoint %zu has the %s %s.\n", c->best + 1,
                       c->points->maximize ? "highest" : "lowest", c->objective->value_name);
    if (c->points->explain) {
        fl_text_add(out, "\n");
        add_explanation(out, c);
    }
}

static void add_json(fl_json *json, const comparison *c) {
    size_t size = c->objective->size;
    fl_json_open_objective(json, c->objective);
    fl_json_open_array(json, "points");
    for (size_t k = 0; k < c->points->count; k++) {
        fl_json_open_object(json, NULL);
        fl_json_add_point(json, point_at(c, k), size, c->values[k]);
        fl_json_add_numbers(json, "gradient", c->gradients + k * size, size);
        fl_json_close_object(json);
    }
    fl_json_close_array(json);
    fl_json_add_integer(json, "best_index", (int64_t)c->best);
    if (c->points->explain) {
        fl_text explanation = {0};
        add_explanation(&explanation, c);
        fl_json_add_text(json, "explanation", &explanation);
    }
    fl_json_close_object(json);
}

static fitline_status write_comparison(const comparison *c, fitline_format format,
                                       const fitline_writer *writer, fitline_error *error) {
    fl_text out = {0};
    if (format == FITLINE_JSON)
        add_json(&(fl_json){.out = &out}, c);
    else
        add_text(&out, c);
    return fl_text_send(&out, writer, error);
}

fitline_status fitline_objective_write(fitline_objective *objective, const fitline_points *points,
                                       fitline_format format, const fitline_writer *writer,
                                       fitline_error *error) {
    if (!points || points->count == 0)
        return fl_fail(error, FITLINE_BAD_CALL, "there are no points to evaluate");
    if (points->explain && objective->function.evaluate)
        return fl_fail(error, FITLINE_BAD_CALL, "only an expression or a cost can be explained");
    if (points->explain && objective->finite_sum)
        FL_TRY(fl_regression_need_rows(objective, error));
    comparison c = {.objective = objective, .points = points};
    fitline_status status = evaluate_all(&c, error);
    if (status == FITLINE_OK)
        status = write_comparison(&c, format, writer, error);
    fl_arena_free(&c.arena);
    return status;
}
