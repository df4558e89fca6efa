#include "output/objective_report.h"

#include <inttypes.h>
#include <string.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "estimators/descent/regression.h"
#include "output/number_text.h"

enum { ROWS_AT_EACH_END = 20 };

static void add_cost_options(fl_text *out, const fl_regression *r) {
    if (r->model->spec.weights)
        fl_text_format(out, ", weighted by %s", fl_show(r->model->spec.weights).text);
    if (r->penalty.name)
        fl_text_format(out, ", plus %s %s penalty with lambda %s", r->penalty.name[0] == 'e' ? "an" : "a",
                       r->penalty.name, fl_show_number(r->penalty.lambda, 0).text);
    if (r->validation.rows.all.count)
        fl_text_format(out, "; validated on %zu more", r->validation.rows.all.count);
}

void fl_add_objective_heading(fl_text *out, const fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    if (!objective->title)
        return;
    if (r)
        fl_text_format(out, "%s of ", objective->value_name);
    fl_text_add_printable(out, objective->title, strlen(objective->title));
    if (r)
        fl_text_format(out, ", on %" PRId64 " row%s", r->row_count, fl_plural(r->row_count));
    if (r && r->dropped_count)
        fl_text_format(out, " (%" PRId64 " more left out for missing values)", r->dropped_count);
    if (r)
        add_cost_options(out, r);
    fl_text_add(out, "\n\n");
}

static void add_found_row(fl_table *table, const fitline_found *found, size_t size) {
    fl_table_add_count(table, found->count);
    for (size_t i = 0; i < size; i++)
        fl_table_add_number(table, found->point[i], FL_REPORT_DIGITS);
    fl_table_add_number(table, found->value, FL_REPORT_DIGITS);
}

void fl_add_found_table(fl_text *out, const fitline_objective *objective, const fitline_found *found,
                        size_t count, const char *count_title) {
    fl_table table = {.columns = objective->size + 2, .has_heading = true};
    fl_table_add_text(&table, count_title);
    fl_table_add_texts(&table, objective->names, objective->size);
    fl_table_add_text(&table, objective->value_name);
    for (size_t k = 0; k < count; k++) {
        if (k == ROWS_AT_EACH_END && count - k > ROWS_AT_EACH_END) {
            for (size_t i = 0; i < table.columns; i++)
                fl_table_add_text(&table, "...");
            k = count - ROWS_AT_EACH_END;
        }
        add_found_row(&table, &found[k], objective->size);
    }
    fl_table_finish(&table, fl_table_write_text, out);
}

void fl_json_open_objective(fl_json *json, const fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    fl_json_open_object(json, NULL);
    fl_json_add_strings(json, "names", objective->names, objective->size);
    if (!r)
        return;
    fl_json_add_string(json, "formula", objective->title);
    fl_json_add_string(json, "cost", objective->value_name);
    fl_json_add_integer(json, "n", r->row_count);
    fl_json_add_integer(json, "n_dropped", r->dropped_count);
    if (r->validation.rows.all.count)
        fl_json_add_integer(json, "n_validation", (int64_t)r->validation.rows.all.count);
    if (r->penalty.name) {
        fl_json_add_string(json, "penalty", r->penalty.name);
        fl_json_add_number(json, "lambda", r->penalty.lambda);
        fl_json_add_number(json, "l1_ratio", r->penalty.l1_ratio);
    }
    fl_json_add_names(json, "warnings", &objective->warnings);
}

void fl_json_add_point(fl_json *json, const double *point, size_t size, double value) {
    fl_json_add_numbers(json, "point", point, size);
    fl_json_add_number(json, "value", value);
}
