/* The value and the gradient at given points, side by side. */
#include "base/vectors.h"
#include "estimators/descent/regression.h"
#include "output/explain.h"
#include "output/objective_report.h"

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

static void add_table_row(fl_grid *table, const char *title, const double *first, size_t stride) {
    fl_grid_add(table, title ? title : "");
    for (size_t k = 0; k + 1 < table->columns; k++)
        fl_grid_add_number(table, first[k * stride], FL_REPORT_DIGITS);
}

static void add_table(fl_text *out, comparison *c) {
    const fitline_objective *objective = c->objective;
    fl_grid table = {.columns = c->points->count + 1};
    for (size_t k = 0; c->points->count > 1 && k < table.columns; k++) {
        const char *title = k ? fl_arena_format(&c->arena, "point %zu", k) : NULL;
        fl_grid_add(&table, title ? title : "");
    }
    for (size_t i = 0; i < objective->size; i++)
        add_table_row(&table, objective->names[i], c->points->values + i, objective->size);
    add_table_row(&table, objective->value_name, c->values, 1);
    for (size_t i = 0; i < objective->size; i++)
        add_table_row(&table, fl_arena_format(&c->arena, "gradient[%s]", objective->names[i]),
                      c->gradients + i, objective->size);
    fl_grid_finish(&table, out);
    out->failed |= c->arena.failed;
}

static void add_explanation(fl_text *out, const comparison *c) {
    for (size_t k = 0; k < c->points->count; k++) {
        if (c->points->count > 1)
            fl_text_format(out, "%sAt point %zu:\n\n", k ? "\n" : "", k + 1);
        fl_add_chain_rule(out, c->objective, point_at(c, k));
    }
    fl_add_quadratic(out, c->objective);
}

static fitline_status write_text(comparison *c, const fitline_writer *writer, fitline_error *error) {
    fl_text out = {0};
    fl_add_objective_heading(&out, c->objective);
    add_table(&out, c);
    if (c->points->count > 1)
        fl_text_format(&out, "\nPoint %zu has the %s %s.\n", c->best + 1,
                       c->points->maximize ? "highest" : "lowest", c->objective->value_name);
    if (c->points->explain) {
        fl_text_add(&out, "\n");
        add_explanation(&out, c);
    }
    return fl_send_text(&out, writer, error);
}

static json_t *comparison_json(const comparison *c) {
    size_t size = c->objective->size;
    json_t *list = json_array();
    for (size_t k = 0; k < c->points->count; k++)
        list = fl_json_append(list, json_pack("{so so so}", "point", fl_json_numbers(point_at(c, k), size),
                                              "value", fl_json_number(c->values[k]), "gradient",
                                              fl_json_numbers(c->gradients + k * size, size)));
    json_t *object = fl_json_extend(fl_objective_json(c->objective),
                                    json_pack("{so sI}", "points", list, "best_index", (json_int_t)c->best));
    if (!c->points->explain)
        return object;
    fl_text explanation = {0};
    add_explanation(&explanation, c);
    const char *text = fl_text_string(&explanation);
    object = fl_json_extend(object, explanation.failed ? NULL : json_pack("{ss}", "explanation", text));
    fl_text_free(&explanation);
    return object;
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
        status = format == FITLINE_JSON ? fl_json_write(comparison_json(&c), writer, error)
                                        : write_text(&c, writer, error);
    fl_arena_free(&c.arena);
    return status;
}
