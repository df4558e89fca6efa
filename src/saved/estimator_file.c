#include "saved/estimator_file.h"

#include <string.h>

#include "output/estimator_report.h"
#include "saved/document.h"

json_t *fl_estimator_json(const fitline_model *model) {
    const fl_estimator *estimator = model->estimator;
    json_t *list = json_array();
    for (size_t r = 0; r < model->solution.response_count; r++) {
        const fl_estimate *estimate = &estimator->estimates[r];
        json_t *own = json_pack("{so so}", "std_errors", fl_json_numbers(estimate->errors, estimator->count),
                                "total_norm", fl_json_number(estimate->total_norm));
        list = fl_json_append(list, fl_with_estimate(own, estimator->method, &estimate->figures));
    }
    json_t *json = json_pack("{ss ss so}", "method", fl_method_names[estimator->method], "formula",
                             estimator->formula, "responses", list);
    if (estimator->method != FL_CURVE)
        return json;
    json = fl_json_with(json, "names", fl_json_strings(estimator->names, estimator->count));
    json = fl_json_with(json, "parameters", fl_json_numbers(estimator->parameters, estimator->count));
    return fl_json_with(json, "rank", json_integer(estimator->rank));
}

static double number_or_nan(const json_t *json) {
    return json_is_number(json) ? json_number_value(json) : NAN;
}

static bool read_figures(json_t *array, double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = number_or_nan(json_array_get(array, i));
    return json_array_size(array) == count;
}

static fitline_status read_curve(json_t *json, fitline_model *model, fitline_error *error) {
    json_t *list = json_object_get(json, "names");
    size_t count = json_array_size(list);
    const char **names = FL_NEW(&model->arena, const char *, count);
    for (size_t i = 0; i < count && names; i++)
        if (!(names[i] = fl_arena_string(&model->arena, json_string_value(json_array_get(list, i)))))
            return fl_malformed(error, "names");
    FL_TRY(fl_estimator_attach_curve(model, names, count, error));
    json_int_t rank = json_integer_value(json_object_get(json, "rank"));
    if ((size_t)rank > count ||
        !read_figures(json_object_get(json, "parameters"), model->estimator->parameters, count))
        return fl_malformed(error, "parameters");
    model->estimator->rank = rank;
    model->solution.offset_label = NULL;
    return FITLINE_OK;
}

static bool read_estimate(json_t *json, size_t count, fl_estimate *estimate) {
    fitline_estimate *figures = &estimate->figures;
    for (const fl_figure_key *key = fl_estimate_keys; key->key; key++)
        *fl_estimate_figure(figures, key) = number_or_nan(json_object_get(json, key->key));
    figures->converged = json_is_true(json_object_get(json, "converged"));
    figures->iterations = json_integer_value(json_object_get(json, "iterations"));
    figures->nonzero = json_integer_value(json_object_get(json, "nonzero"));
    figures->folds = json_integer_value(json_object_get(json, "folds"));
    estimate->total_norm = number_or_nan(json_object_get(json, "total_norm"));
    return read_figures(json_object_get(json, "std_errors"), estimate->errors, count);
}

fitline_status fl_estimator_read(json_t *json, fitline_model *model, fitline_error *error) {
    const char *name, *formula;
    json_t *list;
    if (json_unpack(json, "{ss ss so}", "method", &name, "formula", &formula, "responses", &list) != 0)
        return fl_malformed(error, "estimator");
    size_t method = 0;
    while (method < FL_METHOD_COUNT && strcmp(name, fl_method_names[method]) != 0)
        method++;
    if (method == FL_METHOD_COUNT)
        return fl_malformed(error, "method");
    FL_TRY(method == FL_CURVE ? read_curve(json, model, error)
                              : fl_estimator_attach(model, (fl_estimator_kind)method, error));
    fl_estimator *estimator = model->estimator;
    estimator->formula = fl_arena_string(&model->arena, formula);
    for (size_t r = 0; r < model->solution.response_count; r++)
        if (!read_estimate(json_array_get(list, r), estimator->count, &estimator->estimates[r]))
            return fl_malformed(error, "estimator");
    fl_label_quantiles(model);
    return fl_arena_status(&model->arena, error);
}
