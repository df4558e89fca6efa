#include "model/solution.h"

#include "base/unicode.h"

enum { NAMED_IN_A_WARNING = 30 };

void fl_warn_of_columns(const fl_solution *solution, const bool *is_marked, const char *message,
                        fl_warnings *warnings) {
    fl_text names = {0};
    size_t count = 0;
    for (size_t j = 0; j < solution->column_count; j++)
        if (is_marked[j] && count++ < NAMED_IN_A_WARNING)
            fl_text_format(&names, "%s%s", count > 1 ? ", " : "", fl_show(solution->names[j]).text);
    if (count > NAMED_IN_A_WARNING)
        fl_text_format(&names, " and %zu more", count - NAMED_IN_A_WARNING);
    if (count > 0)
        fl_warn(warnings, "%s: %s", message, fl_text_string(&names));
    warnings->arena->failed |= names.failed;
    fl_text_free(&names);
}

fitline_status fl_solution_init(fl_arena *arena, const fl_design *design, fl_solution *solution,
                                fitline_error *error) {
    const fl_schema *schema = design->schema;
    size_t count = solution->column_count = design->column_count;
    solution->response_count = schema->response_count;
    solution->names = design->names;
    solution->has_intercept = schema->has_intercept;
    if (schema->offset != FL_NONE)
        solution->offset_label = fl_arena_string(arena, schema->variables[schema->offset].label);
    solution->is_dropped = FL_NEW(arena, bool, count + schema->response_count);
    solution->slack = FL_NEW(arena, double, count);
    solution->responses = FL_NEW(arena, fl_response_fit, schema->response_count);
    for (size_t r = 0; r < schema->response_count && !arena->failed; r++)
        solution->responses[r] =
            (fl_response_fit){.label = fl_arena_string(arena, schema->responses[r].label),
                              .coefficients = fl_dd_array_create(arena, count + 1)};
    return fl_arena_status(arena, error);
}
