#include "saved/model_content.h"

#include <string.h>

#include "estimators/least_squares/least_squares.h"
#include "inference/summarize.h"
#include "linalg/cholesky.h"
#include "saved/absorbed_content.h"
#include "saved/arrowhead_content.h"
#include "saved/document.h"
#include "saved/effects_content.h"
#include "saved/estimator_content.h"

static size_t polynomial_size(const fl_variable *variable) {
    size_t degree = (size_t)variable->orthogonal_degree;
    return degree * (degree + 1);
}

json_t *fl_with_coding(json_t *content, const fl_schema *schema, const fl_coding *coding) {
    json_t *factors = json_array(), *polynomials = json_array();
    for (size_t f = 0; f < schema->factor_count; f++)
        factors = fl_json_append(
            factors, json_pack("{ss so}", "label", schema->factors[f].label, "levels",
                               fl_json_strings(coding->levels[f].names, coding->levels[f].count)));
    for (size_t v = 0; v < schema->variable_count; v++) {
        const fl_polynomials *family = &coding->polynomials[v];
        if (schema->variables[v].orthogonal_degree)
            polynomials = fl_json_append(
                polynomials, json_pack("{ss sf si so}", "label", schema->variables[v].label, "shift",
                                       family->shift, "exponent", family->exponent, "coefficients",
                                       fl_packed_array_json(family->coefficients,
                                                            polynomial_size(&schema->variables[v]))));
    }
    return fl_json_with(fl_json_with(content, "factors", factors), "polynomials", polynomials);
}

static json_t *with_solution(json_t *content, const fl_solution *solution) {
    size_t count = solution->column_count;
    json_t *responses = json_array(), *dropped = json_array();
    for (const fl_response_fit *fit = solution->responses;
         fit < solution->responses + solution->response_count; fit++)
        responses = fl_json_append(
            responses, json_pack("{ss so so so sf}", "label", fit->label, "estimates",
                                 fl_json_numbers(fit->coefficients.hi, count), "low_words",
                                 fl_json_numbers(fit->coefficients.lo, count), "residual_norm",
                                 fl_json_number(fit->residual_norm), "explained_norm", fit->explained_norm));
    fl_text factor = {0};
    for (size_t row = 0; row < fl_block_depth(solution->layout); row++)
        fl_pack(&factor, fl_dd_from(solution->inverse_factor, row * solution->stride), count);
    for (size_t j = 0; j < count && solution->inverse_factor.hi; j++) {
        for (size_t k = 0; k < fl_factor_row_length(solution, j) && !fl_is_in_block(solution->layout, j);
             k++) {
            fl_dd entry = fl_factor_entry(solution, j, k);
            fl_pack_doubles(&factor, (double[]){entry.hi, entry.lo}, 2);
        }
        if (solution->is_dropped[j])
            dropped = fl_json_append(
                dropped, json_pack("{sI sf}", "term", (json_int_t)j, "slack", solution->slack[j]));
    }
    if (solution->layout)
        content = fl_with_layout(content, solution->layout, count);
    content = fl_json_with(content, "terms", fl_json_strings(solution->names, count));
    content = fl_json_with(fl_json_with(content, "responses", responses), "dropped", dropped);
    return solution->inverse_factor.hi ? fl_json_with(content, "root", fl_packed_json(&factor)) : content;
}

static json_t *words_json(const fl_meat *meat, const double *matrix, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < fl_stored_row_count(meat->layout, count) * count && matrix; i++)
        list = fl_json_append(list, fl_json_number(matrix[i / count * meat->stride + i % count]));
    return list;
}

static bool has_meats(const fitline_model *model) {
    for (size_t r = 0; r < model->solution.response_count; r++)
        if (model->solution.responses[r].meat.matrix.hi)
            return true;
    return model->errors != FITLINE_CLASSICAL;
}

/* A meat that has no meaning is a list of nulls, and the identity is an empty one. */
static json_t *errors_json(const fitline_model *model) {
    size_t count = model->solution.column_count;
    json_t *meats = json_array();
    for (size_t r = 0; r < model->solution.response_count; r++) {
        const fl_response_fit *fit = &model->solution.responses[r];
        json_t *meat =
            json_pack("{sI sb so so}", "lags", (json_int_t)fit->lags, "arrowhead", fit->meat.layout != NULL,
                      "matrix", words_json(&fit->meat, fit->meat.matrix.hi, count), "low_words",
                      words_json(&fit->meat, fit->meat.matrix.lo, count));
        meats = fl_json_append(meats, fl_with_level_scores(meat, &fit->meat));
    }
    json_t *json =
        json_pack("{ss s[II] so}", "kind", fl_errors_name(model->errors), "clusters",
                  (json_int_t)model->cluster_counts[0], (json_int_t)model->cluster_counts[1], "meats", meats);
    const fl_meat *all = &model->solution.class_meat;
    return all->matrix.hi ? fl_json_with(json, "classes",
                                         words_json(all, all->matrix.hi, fl_joint_columns(&model->solution)))
                          : json;
}

static json_t *learnt_json(fl_learnt learnt) {
    json_t *list = json_array();
    for (size_t i = 0; i < learnt.count; i++)
        list =
            fl_json_append(list, json_pack("{ss so}", "label", learnt.items[i].label, "values",
                                           fl_json_numbers(learnt.items[i].values, learnt.items[i].count)));
    return list;
}

json_t *fl_with_fit(json_t *content, const fitline_model *model, const fl_schema *schema) {
    const fl_solution *solution = &model->solution;
    content = fl_json_with(content, "n", json_integer(solution->rows));
    content = fl_json_with(content, "n_dropped", json_integer(solution->incomplete));
    content = fl_json_with(content, "log_weights", json_real(solution->log_weights));
    content = fl_json_with(content, "level", json_real(model->level));
    content = fl_json_with(content, "warnings", fl_json_names(&model->warnings));
    content = with_solution(fl_with_coding(content, schema, &solution->coding), solution);
    if (model->spec.learnt.count > 0)
        content = fl_json_with(content, "learnt", learnt_json(model->spec.learnt));
    if (model->shows_covariance)
        content = fl_json_with(content, "covariance", json_true());
    if (has_meats(model))
        content = fl_json_with(content, "errors", errors_json(model));
    if (model->absorbed.label)
        content = fl_json_with(content, "absorbed", fl_absorbed_json(model));
    if (fl_has_instruments(model))
        content = fl_json_with(content, "instruments", fl_instruments_json(model));
    if (fitline_model_estimate(model, 0))
        content = fl_json_with(content, "estimator", fl_estimator_json(model));
    return fl_with_effects(content, model);
}

static bool has_label(json_t *object, const char *label) {
    const char *found = json_string_value(json_object_get(object, "label"));
    return found && strcmp(found, label) == 0;
}

static fitline_status read_levels(fl_arena *arena, json_t *json, const fl_factor *factor, size_t most,
                                  fl_level_list *list, fitline_error *error) {
    json_t *names = json_object_get(json, "levels");
    list->count = json_array_size(names);
    if (!has_label(json, factor->label) || list->count == 0 || list->count > most)
        return fl_malformed(error, "factors");
    list->names = FL_NEW(arena, const char *, list->count);
    for (size_t i = 0; i < list->count && !arena->failed; i++) {
        if (json_string_length(json_array_get(names, i)) == 0)
            return fl_malformed(error, "levels");
        list->names[i] = fl_arena_string(arena, json_string_value(json_array_get(names, i)));
    }
    return fl_arena_status(arena, error);
}

static fitline_status read_polynomials(fl_arena *arena, json_t *json, const fl_variable *variable,
                                       fl_polynomials *family, fitline_error *error) {
    size_t size = polynomial_size(variable);
    family->coefficients = fl_dd_array_create(arena, size);
    FL_TRY(fl_arena_status(arena, error));
    if (!fl_unpack_array(json_object_get(json, "coefficients"), family->coefficients, size) ||
        !has_label(json, variable->label) ||
        json_unpack(json, "{sF si}", "shift", &family->shift, "exponent", &family->exponent) != 0 ||
        !fl_is_exponent(family->exponent))
        return fl_malformed(error, "polynomials");
    return FITLINE_OK;
}

fitline_status fl_read_coding(fl_arena *arena, json_t *content, const fl_schema *schema, fl_coding *coding,
                              fitline_error *error) {
    coding->levels = FL_NEW(arena, fl_level_list, schema->factor_count);
    coding->polynomials = FL_NEW(arena, fl_polynomials, schema->variable_count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t f = 0; f < schema->factor_count; f++)
        FL_TRY(read_levels(arena, json_array_get(json_object_get(content, "factors"), f), &schema->factors[f],
                           FL_MAX_LEVELS, &coding->levels[f], error));
    for (size_t v = 0, taken = 0; v < schema->variable_count; v++)
        if (schema->variables[v].orthogonal_degree)
            FL_TRY(read_polynomials(arena, json_array_get(json_object_get(content, "polynomials"), taken++),
                                    &schema->variables[v], &coding->polynomials[v], error));
    return FITLINE_OK;
}

static bool read_numbers(json_t *array, double *values, size_t count) {
    bool are_numbers = json_array_size(array) == count;
    for (size_t i = 0; i < count && are_numbers; i++) {
        are_numbers = json_is_number(json_array_get(array, i));
        values[i] = json_number_value(json_array_get(array, i));
    }
    return are_numbers;
}

/* Only copies of a response, one for each quantile, have labels of their own. */
static fitline_status read_responses(json_t *list, fitline_model *model, bool are_copies,
                                     fitline_error *error) {
    const fl_solution *solution = &model->solution;
    for (size_t r = 0; r < solution->response_count; r++) {
        fl_response_fit *fit = &solution->responses[r];
        json_t *json = json_array_get(list, r);
        const char *label;
        if (json_unpack(json, "{ss sF}", "label", &label, "explained_norm", &fit->explained_norm) != 0 ||
            !(are_copies || strcmp(label, fit->label) == 0) ||
            !read_numbers(json_object_get(json, "estimates"), fit->coefficients.hi, solution->column_count) ||
            !read_numbers(json_object_get(json, "low_words"), fit->coefficients.lo, solution->column_count))
            return fl_malformed(error, "responses");
        fit->label = fl_arena_string(&model->arena, label);
        fit->residual_norm = fl_number_or_nan(json_object_get(json, "residual_norm"));
    }
    return fl_arena_status(&model->arena, error);
}

static fitline_status read_inverse_factor(fl_arena *arena, json_t *content, fl_solution *solution,
                                          fitline_error *error) {
    FL_TRY(fl_read_layout(arena, content, solution, error));
    size_t count = solution->column_count, rows = fl_stored_row_count(solution->layout, count);
    fl_unpacker unpacker = fl_unpacker_of(json_object_get(content, "root"),
                                          solution->layout ? rows * count : count * (count + 1) / 2);
    if (unpacker.failed)
        return fl_malformed(error, "root");
    solution->stride = fl_matrix_stride(count);
    solution->inverse_factor = fl_dd_array_create(arena, rows * solution->stride);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t row = 0; row < fl_block_depth(solution->layout); row++)
        fl_unpack(&unpacker, fl_dd_from(solution->inverse_factor, row * solution->stride), count);
    for (size_t j = 0; j < count; j++) {
        if (!fl_is_in_block(solution->layout, j))
            fl_unpack(&unpacker, fl_factor_row(solution, j), fl_factor_row_length(solution, j));
        if (unpacker.failed || fl_factor_entry(solution, j, j).hi == 0)
            return fl_malformed(error, "root");
    }
    json_t *dropped = json_object_get(content, "dropped");
    for (size_t i = 0; i < json_array_size(dropped); i++) {
        json_int_t term;
        double slack;
        if (json_unpack(json_array_get(dropped, i), "{sI sF}", "term", &term, "slack", &slack) != 0 ||
            (size_t)term >= count || fl_is_in_block(solution->layout, (size_t)term))
            return fl_malformed(error, "dropped");
        solution->is_dropped[term] = true;
        solution->slack[term] = slack;
    }
    return FITLINE_OK;
}

static void read_words(json_t *list, const fl_meat *meat, double *matrix, size_t count) {
    for (size_t i = 0; i < fl_stored_row_count(meat->layout, count) * count && matrix; i++)
        matrix[i / count * meat->stride + i % count] = fl_number_or_nan(json_array_get(list, i));
}

static fitline_status read_meat(fl_arena *arena, json_t *json, const fl_solution *solution,
                                fl_response_fit *fit, fitline_error *error) {
    json_int_t lags;
    json_t *matrix, *low_words = json_object_get(json, "low_words");
    if (json_unpack(json, "{sI so}", "lags", &lags, "matrix", &matrix) != 0 || !fl_is_row_count(lags))
        return fl_malformed(error, "meats");
    fit->lags = lags;
    if (json_array_size(matrix) == 0)
        return FITLINE_OK;
    size_t count = solution->column_count;
    bool is_arrowhead = json_is_true(json_object_get(json, "arrowhead"));
    const fl_arrowhead *layout = is_arrowhead ? solution->layout : NULL;
    if (json_array_size(matrix) != fl_stored_row_count(layout, count) * count)
        return fl_malformed(error, "meats");
    fit->meat = fl_meat_create(arena, layout, count, json_array_size(low_words) > 0);
    read_words(matrix, &fit->meat, fit->meat.matrix.hi, count);
    read_words(low_words, &fit->meat, fit->meat.matrix.lo, count);
    return fl_read_level_scores(arena, json, (size_t)lags, &fit->meat, error);
}

static fitline_status read_class_meat(fl_arena *arena, json_t *matrix, fl_solution *solution,
                                      fitline_error *error) {
    size_t count = fl_joint_columns(solution);
    if (!fl_is_multinomial(solution->family) || json_array_size(matrix) != count * count)
        return fl_malformed(error, "classes");
    solution->class_meat = fl_meat_create(arena, NULL, count, false);
    read_words(matrix, &solution->class_meat, solution->class_meat.matrix.hi, count);
    return fl_arena_status(arena, error);
}

static fitline_status read_errors(json_t *json, fitline_model *model, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    const char *kind;
    json_int_t counts[2];
    json_t *meats;
    if (json_unpack(json, "{ss s[II] so}", "kind", &kind, "clusters", &counts[0], &counts[1], "meats",
                    &meats) != 0)
        return fl_malformed(error, "errors");
    if (strcmp(kind, fl_errors_name(FITLINE_CLASSICAL)) != 0)
        FL_TRY(fl_robust_errors_read(kind, &model->errors, error));
    for (size_t i = 0; i < FL_COUNT(counts); i++) {
        if (!fl_is_row_count(counts[i]) || (counts[i] > 0 && !model->spec.clusters[i]))
            return fl_malformed(error, "clusters");
        model->cluster_counts[i] = counts[i];
    }
    for (size_t r = 0; r < solution->response_count; r++)
        FL_TRY(read_meat(&model->arena, json_array_get(meats, r), solution, &solution->responses[r], error));
    json_t *classes = json_object_get(json, "classes");
    return classes ? read_class_meat(&model->arena, classes, &model->solution, error) : FITLINE_OK;
}

static fitline_status read_learnt(fl_arena *arena, json_t *list, fl_learnt *learnt, fitline_error *error) {
    fl_learnt_values *items = FL_NEW(arena, fl_learnt_values, json_array_size(list));
    *learnt = (fl_learnt){items, json_array_size(list)};
    for (size_t i = 0; i < learnt->count && items; i++) {
        const char *label;
        json_t *numbers;
        if (json_unpack(json_array_get(list, i), "{ss so}", "label", &label, "values", &numbers) != 0)
            return fl_malformed(error, "learnt");
        double *values = FL_NEW(arena, double, json_array_size(numbers));
        items[i] = (fl_learnt_values){fl_arena_string(arena, label), values, json_array_size(numbers)};
        if (values)
            fl_read_statistics(numbers, values, items[i].count);
    }
    return fl_arena_status(arena, error);
}

/* Sizes the model for its formula, levels and estimator. */
static fitline_status read_outline(json_t *content, fitline_model *model, const fl_schema *schema,
                                   fitline_error *error) {
    fl_arena *arena = &model->arena;
    fl_solution *solution = &model->solution;
    json_int_t rows, incomplete;
    if (json_unpack(content, "{sI sI sF sF}", "n", &rows, "n_dropped", &incomplete, "log_weights",
                    &solution->log_weights, "level", &model->level) != 0 ||
        !fl_is_row_count(rows) || !fl_is_row_count(incomplete))
        return fl_malformed(error, "content");
    solution->rows = rows;
    solution->incomplete = incomplete;
    FL_TRY(fl_check_level(&model->level, error));
    fl_design design;
    model->spec = schema->spec;
    FL_TRY(read_learnt(arena, json_object_get(content, "learnt"), &model->spec.learnt, error));
    FL_TRY(fl_read_coding(arena, content, schema, &solution->coding, error));
    FL_TRY(fl_design_create(arena, schema, solution->coding, &design, error));
    if (json_array_size(json_object_get(content, "responses")) < schema->response_count)
        return fl_malformed(error, "responses");
    FL_TRY(fl_solution_init(arena, &design, solution, error));
    if (json_object_get(content, "estimator"))
        FL_TRY(fl_estimator_read(json_object_get(content, "estimator"), model, error));
    bool is_curve = model->estimator->name_parameters != NULL;
    if (model->estimator->has_family != (model->spec.response_form != FL_LINEAR_RESPONSE) ||
        is_curve != (model->spec.parameter_count > 0) || (is_curve && solution->response_count > 1) ||
        (schema->absorbed_count > 0 && !fl_estimator_has(model->estimator, FL_ABSORBING)) ||
        (schema->instrumented_count > 0 && model->estimator != &fl_least_squares))
        return fl_malformed(error, "estimator");
    if (schema->instrumented_count > 0)
        model->estimator = &fl_two_stage;
    return FITLINE_OK;
}

fitline_status fl_read_fit(json_t *content, const fl_schema *schema, fitline_model *model,
                           fitline_error *error) {
    fl_solution *solution = &model->solution;
    FL_TRY(read_outline(content, model, schema, error));
    bool are_copies =
        solution->response_count > schema->response_count || fl_is_multinomial(solution->family);
    FL_TRY(read_responses(json_object_get(content, "responses"), model, are_copies, error));
    /* Robust errors and the tests of slopes rest on the inverse factor. */
    bool needs_factor = model->estimator->fit == fl_least_squares.fit;
    if (needs_factor || json_object_get(content, "root"))
        FL_TRY(read_inverse_factor(&model->arena, content, solution, error));
    FL_TRY(fl_warnings_read(json_object_get(content, "warnings"), &model->warnings, error));
    if (schema->instrumented_count > 0)
        FL_TRY(fl_instruments_read(json_object_get(content, "instruments"), schema, model, error));
    if (schema->absorbed_count > 0)
        FL_TRY(fl_absorbed_read(json_object_get(content, "absorbed"), schema, model, error));
    if (json_object_get(content, "errors"))
        FL_TRY(read_errors(json_object_get(content, "errors"), model, error));
    model->shows_covariance = json_is_true(json_object_get(content, "covariance"));
    FL_TRY(fl_model_summarize(model, NULL, NULL, error));
    return fl_read_effects(content, model, error);
}
