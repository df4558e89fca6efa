#include "saved/estimator_content.h"

#include "base/limits.h"
#include "estimators/table.h"
#include "saved/document.h"

static json_t *with_estimate(json_t *object, const fitline_estimate *estimate) {
    for (const fl_statistic_key *key = fl_estimate_keys; key->key; key++)
        if (!isnan(*fl_estimate_statistic(estimate, key)))
            object = fl_json_with(object, key->key, fl_json_number(*fl_estimate_statistic(estimate, key)));
    object = fl_json_with(object, "nonzero", json_integer(estimate->nonzero));
    object = fl_json_with(object, "folds", json_integer(estimate->folds));
    object = fl_json_with(object, "iterations", json_integer(estimate->iterations));
    return fl_json_with(object, "converged", json_boolean(estimate->converged));
}

static json_t *with_separation(json_t *object, const fl_response_fit *fit, size_t count) {
    if (!fit->separator.hi)
        return object;

    json_t *infinite = json_array();
    for (size_t j = 0; j < count; j++)
        infinite = fl_json_append(infinite, json_boolean(fit->is_infinite[j]));
    object = fl_json_with(object, "n_separated", json_integer(fit->statistics.n_separated));
    return fl_json_with(fl_json_with(object, "separator", fl_packed_array_json(fit->separator, count)),
                        "infinite", infinite);
}

static json_t *with_family(json_t *object, const fl_solution *solution) {
    if (!solution->family)
        return object;
    return fl_json_with(object, "family",
                        json_pack("{ss ss so sI}", "name", solution->family->name, "link",
                                  fl_link_name(solution->link), "log_likelihood",
                                  fl_json_number(solution->log_likelihood), "parameters",
                                  (json_int_t)solution->parameters));
}

json_t *fl_estimator_json(const fitline_model *model) {
    const fl_solution *solution = &model->solution;
    json_t *list = json_array();
    for (size_t r = 0; r < solution->response_count; r++) {
        const fl_response_fit *fit = &solution->responses[r];
        json_t *own = json_pack("{so so}", "error_scale", fl_json_number(fit->error_scale), "total_norm",
                                fl_json_number(fit->total_norm));
        if (fit->std_errors)
            own = fl_json_with(own, "std_errors", fl_json_numbers(fit->std_errors, solution->column_count));
        list = fl_json_append(
            list, with_estimate(with_separation(own, fit, solution->column_count), &fit->statistics));
    }
    return with_family(json_pack("{ss so sI}", "method", model->estimator->name, "responses", list,
                                 "undetermined", (json_int_t)solution->undetermined),
                       solution);
}

static fitline_status read_separation(json_t *json, fitline_model *model, fl_response_fit *fit,
                                      fitline_error *error) {
    size_t count = model->solution.column_count;
    fit->separator = fl_dd_array_create(&model->arena, count + 1);
    fit->is_infinite = FL_NEW(&model->arena, bool, count);
    FL_TRY(fl_arena_status(&model->arena, error));
    fit->statistics.n_separated = json_integer_value(json_object_get(json, "n_separated"));
    for (size_t j = 0; j < count; j++)
        fit->is_infinite[j] = json_is_true(json_array_get(json_object_get(json, "infinite"), j));
    bool is_whole = fl_unpack_array(json_object_get(json, "separator"), fit->separator, count);
    return is_whole ? FITLINE_OK : fl_malformed(error, "separator");
}

static fitline_status read_family(json_t *json, size_t responses, fitline_model *model,
                                  fitline_error *error) {
    fl_solution *solution = &model->solution;
    const fl_glm_family *family = solution->family =
        fl_find_family(json_string_value(json_object_get(json, "name")));
    solution->log_likelihood = fl_number_or_nan(json_object_get(json, "log_likelihood"));
    solution->parameters = json_integer_value(json_object_get(json, "parameters"));
    if (!family || family->form != model->spec.response_form || !fl_is_row_count(solution->parameters) ||
        !fl_find_link(json_string_value(json_object_get(json, "link")), &solution->link) ||
        !fl_family_takes(family, solution->link))
        return fl_malformed(error, "family");
    size_t classes = solution->classes.count;
    bool fits = fl_is_multinomial(family) ? responses + 1 == classes
                                          : responses == 1 && (classes == 0 || classes == 2);
    return fits ? FITLINE_OK : fl_malformed(error, "family");
}

static fitline_status read_estimate(json_t *json, fitline_model *model, fl_response_fit *fit,
                                    fitline_error *error) {
    fitline_estimate *statistics = &fit->statistics;
    for (const fl_statistic_key *key = fl_estimate_keys; key->key; key++)
        *fl_estimate_statistic(statistics, key) = fl_number_or_nan(json_object_get(json, key->key));
    statistics->converged = json_is_true(json_object_get(json, "converged"));
    statistics->iterations = json_integer_value(json_object_get(json, "iterations"));
    statistics->nonzero = json_integer_value(json_object_get(json, "nonzero"));
    statistics->folds = json_integer_value(json_object_get(json, "folds"));
    fit->total_norm = fl_number_or_nan(json_object_get(json, "total_norm"));
    fit->error_scale = fl_number_or_nan(json_object_get(json, "error_scale"));
    json_t *list = json_object_get(json, "std_errors");
    if (!list)
        return FITLINE_OK;
    size_t count = model->solution.column_count;
    double *std_errors = FL_NEW(&model->arena, double, count);
    fit->std_errors = std_errors;
    FL_TRY(fl_arena_status(&model->arena, error));
    return fl_read_statistics(list, std_errors, count) ? FITLINE_OK : fl_malformed(error, "std_errors");
}

fitline_status fl_estimator_read(json_t *json, fitline_model *model, fitline_error *error) {
    fl_solution *solution = &model->solution;
    const char *name;
    json_t *list;
    if (json_unpack(json, "{ss so}", "method", &name, "responses", &list) != 0)
        return fl_malformed(error, "estimator");
    const fl_estimator *estimator = fl_find_estimator(name);
    size_t count = json_array_size(list);
    solution->undetermined = (size_t)json_integer_value(json_object_get(json, "undetermined"));
    if (!estimator || count == 0 || count > FL_MAX_RESPONSES || count % solution->response_count != 0 ||
        solution->undetermined > solution->column_count)
        return fl_malformed(error, "estimator");
    model->estimator = estimator;
    if (estimator->has_family)
        FL_TRY(read_family(json_object_get(json, "family"), count, model, error));
    FL_TRY(fl_solution_repeat(&model->arena, solution, count / solution->response_count, error));
    fl_model_begin_estimates(model);
    bool has_separation = solution->family && json_object_get(json_array_get(list, 0), "separator");
    for (size_t r = 0; r < count; r++) {
        FL_TRY(read_estimate(json_array_get(list, r), model, &solution->responses[r], error));
        if (has_separation)
            FL_TRY(read_separation(json_array_get(list, r), model, &solution->responses[r], error));
    }
    return FITLINE_OK;
}
