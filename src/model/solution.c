#include "model/solution.h"

#include "base/unicode.h"
#include "base/vectors.h"

enum { NAMED_IN_A_WARNING = 30 };

#define KEY(name)                                                                                            \
    { #name, offsetof(fitline_estimate, name) }
const fl_statistic_key fl_estimate_keys[] = {
    KEY(lambda),    KEY(l1_ratio), KEY(lambda_min), KEY(lambda_1se),    KEY(duality_gap), KEY(tau),
    KEY(objective), KEY(scale),    KEY(deviance),   KEY(null_deviance), KEY(dispersion),  {0}};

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
    solution->classes = fl_list_classes(arena, design);
    solution->slack = FL_NEW(arena, double, count);
    solution->responses = FL_NEW(arena, fl_response_fit, schema->response_count);
    for (size_t r = 0; r < schema->response_count && !arena->failed; r++)
        solution->responses[r] =
            (fl_response_fit){.label = fl_arena_string(arena, schema->responses[r].label),
                              .variable = schema->responses[r].variable,
                              .coefficients = fl_dd_array_create(arena, count + 1),
                              .total_norm = NAN,
                              .error_scale = NAN};
    return fl_arena_status(arena, error);
}

fitline_status fl_solution_repeat(fl_arena *arena, fl_solution *solution, size_t copies,
                                  fitline_error *error) {
    size_t count = solution->response_count * copies, size = solution->column_count + 1;
    fl_response_fit *responses = FL_NEW(arena, fl_response_fit, count);
    for (size_t r = 0; r < count && responses; r++) {
        responses[r] = solution->responses[r / copies];
        responses[r].coefficients = (fl_dd_array){fl_duplicate(arena, responses[r].coefficients.hi, size),
                                                  fl_duplicate(arena, responses[r].coefficients.lo, size)};
    }
    FL_TRY(fl_arena_status(arena, error));
    solution->responses = responses;
    solution->response_count = count;
    return FITLINE_OK;
}

size_t fl_count_kept(const fl_solution *solution) {
    size_t count = 0;
    for (size_t j = 0; j < solution->column_count; j++)
        count += !solution->is_dropped[j];
    return count;
}

size_t fl_count_kept_in_border(const fl_solution *solution) {
    size_t count = solution->column_count;
    return fl_count_kept(solution) - (count - fl_border_count(solution->layout, count));
}

fl_meat fl_meat_create(fl_arena *arena, const fl_arrowhead *layout, size_t columns, bool has_low_words) {
    size_t stride = fl_round_up(columns, FL_MAX_LANES), count = fl_stored_row_count(layout, columns) * stride;
    return (fl_meat){.matrix = {fl_vector(arena, count), has_low_words ? fl_vector(arena, count) : NULL},
                     .stride = stride,
                     .layout = layout};
}

fitline_status fl_share_class_meat(fl_arena *arena, fl_solution *solution, fitline_error *error) {
    const fl_meat all = solution->class_meat = solution->responses->meat;
    size_t count = solution->column_count;
    for (size_t r = 0; r < solution->response_count; r++) {
        fl_response_fit *fit = &solution->responses[r];
        fit->lags = solution->responses->lags;
        fit->meat = fl_meat_create(arena, NULL, count, all.matrix.lo != NULL);
        FL_TRY(fl_arena_status(arena, error));
        for (size_t j = 0; j < count; j++) {
            size_t from = (r * count + j) * all.stride + r * count;
            fl_copy(fit->meat.matrix.hi + j * fit->meat.stride, all.matrix.hi + from, count);
            if (all.matrix.lo)
                fl_copy(fit->meat.matrix.lo + j * fit->meat.stride, all.matrix.lo + from, count);
        }
    }
    return FITLINE_OK;
}

fitline_status fl_fail_out_of_range(const fl_solution *solution, size_t column, fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA,
                   "the estimates for %s are too large or too small for a double; rescale it",
                   fl_show(solution->names[column]).text);
}

fitline_status fl_check_coefficients(const fl_solution *solution, size_t response, fitline_error *error) {
    const fl_response_fit *fit = &solution->responses[response];
    for (size_t k = solution->column_count; k-- > 0;)
        if (!isfinite(fit->coefficients.hi[k]) || !isfinite(fit->residual_norm))
            return fl_fail_out_of_range(solution, k, error);
    return FITLINE_OK;
}
