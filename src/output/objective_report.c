#include "output/objective_report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/unicode.h"
#include "estimators/descent/regression.h"

enum { ROWS_AT_EACH_END = 20 };

void fl_add_objective_heading(fl_text *out, const fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    if (!objective->title)
        return;
    if (r)
        fl_text_format(out, "%s of ", objective->value_name);
    fl_text_add_printable(out, objective->title, strlen(objective->title));
    if (r)
        fl_text_format(out, ", on %" PRId64 " row%s", r->row_count, r->row_count == 1 ? "" : "s");
    if (r && r->dropped_count)
        fl_text_format(out, " (%" PRId64 " more left out for missing values)", r->dropped_count);
    fl_text_add(out, "\n\n");
}

static void add_found_row(fl_grid *table, const fitline_found *found, size_t size) {
    char count[24];
    snprintf(count, sizeof count, "%" PRId64, found->count);
    fl_grid_add(table, count);
    for (size_t i = 0; i < size; i++)
        fl_grid_add_number(table, found->point[i], FL_REPORT_DIGITS);
    fl_grid_add_number(table, found->value, FL_REPORT_DIGITS);
}

void fl_add_found_table(fl_text *out, const fitline_objective *objective, const fitline_found *found,
                        size_t count, const char *count_title) {
    fl_grid table = {.columns = objective->size + 2};
    fl_grid_add(&table, count_title);
    for (size_t i = 0; i < objective->size; i++)
        fl_grid_add(&table, objective->names[i]);
    fl_grid_add(&table, objective->value_name);
    for (size_t k = 0; k < count; k++) {
        if (k == ROWS_AT_EACH_END && count - k > ROWS_AT_EACH_END) {
            for (size_t i = 0; i < table.columns; i++)
                fl_grid_add(&table, "...");
            k = count - ROWS_AT_EACH_END;
        }
        add_found_row(&table, &found[k], objective->size);
    }
    fl_grid_finish(&table, out);
}

json_t *fl_json_extend(json_t *object, json_t *more) {
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *fl_objective_json(const fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    json_t *object = json_pack("{so}", "names", fl_json_strings(objective->names, objective->size));
    if (!r)
        return object;
    return fl_json_extend(object, json_pack("{ss ss sI sI so}", "formula", objective->title, "cost",
                                            objective->value_name, "n", (json_int_t)r->row_count, "n_dropped",
                                            (json_int_t)r->dropped_count, "warnings",
                                            fl_json_names(&objective->warnings)));
}

json_t *fl_found_json(const fitline_found *found, size_t size, const char *count_key) {
    return json_pack("{so so sI}", "point", fl_json_numbers(found->point, size), "value",
                     fl_json_number(found->value), count_key, (json_int_t)found->count);
}

json_t *fl_found_list_json(const fitline_found *found, size_t count, size_t size, const char *count_key) {
    json_t *list = json_array();
    for (size_t k = 0; k < count; k++)
        list = fl_json_append(list, fl_found_json(&found[k], size, count_key));
    return list;
}

fitline_status fl_send_text(fl_text *text, const fitline_writer *writer, fitline_error *error) {
    fitline_status status = fl_text_flush(text, writer, error);
    fl_text_free(text);
    return status;
}
