/* Version 1 differs only where there is an estimator. That held the formula as it was given, and the model
 * held a linear one that predicted the same: a cbind for several quantiles, and an offset for a curve. */
#include "saved/version_1.h"

#include <string.h>

#include "saved/document.h"

static bool copy_member(json_t *to, const char *to_key, const json_t *from, const char *from_key) {
    return json_object_set(to, to_key, json_object_get(from, from_key)) == 0;
}

static bool migrate_curve(json_t *content, json_t *estimator) {
    json_t *response = json_array_get(json_object_get(content, "responses"), 0), *zeros = json_array();
    size_t count = json_array_size(json_object_get(estimator, "names"));
    for (size_t j = 0; j < count; j++)
        zeros = fl_json_append(zeros, json_integer(0));
    json_int_t rank = json_integer_value(json_object_get(estimator, "rank"));
    return json_object_set_new(response, "low_words", zeros) == 0 &&
           copy_member(response, "estimates", estimator, "parameters") &&
           copy_member(json_object_get(content, "model"), "parameters", estimator, "names") && rank >= 0 &&
           json_object_set_new(estimator, "undetermined", json_integer((json_int_t)count - rank)) == 0;
}

/* Under a robust loss it held the residual norm of least squares, from which the fit's own cannot be had. */
static bool forget_residual_norms(json_t *responses) {
    bool is_done = true;
    for (size_t r = 0; r < json_array_size(responses) && is_done; r++)
        is_done = json_object_set_new(json_array_get(responses, r), "residual_norm", json_null()) == 0;
    return is_done;
}

fitline_status fl_migrate_model(json_t *content, fitline_error *error) {
    json_t *estimator = json_object_get(content, "estimator");
    if (!json_object_get(estimator, "formula"))
        return FITLINE_OK;
    bool is_done = copy_member(json_object_get(content, "model"), "formula", estimator, "formula");
    if (json_object_get(estimator, "parameters"))
        is_done = is_done && migrate_curve(content, estimator);
    else if (json_object_get(content, "root"))
        is_done = is_done && forget_residual_norms(json_object_get(content, "responses"));
    return is_done ? FITLINE_OK : fl_malformed(error, "estimator");
}
