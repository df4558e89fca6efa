#include "output/estimator_report.h"

#include <inttypes.h>

#include "base/digits.h"
#include "output/grid.h"

enum { DIGITS = 6, MOST_LISTED_ZEROS = 30 };

json_t *fl_with_estimate(json_t *object, fl_estimator_kind method, const fitline_estimate *figures) {
    for (const fl_figure_key *key = fl_estimate_keys; key->key; key++)
        if (!isnan(*fl_estimate_figure(figures, key)))
            object = fl_json_with(object, key->key, fl_json_number(*fl_estimate_figure(figures, key)));
    if (fl_is_penalty(method))
        object = fl_json_with(object, "nonzero", json_integer(figures->nonzero));
    if (figures->folds)
        object = fl_json_with(object, "folds", json_integer(figures->folds));
    object = fl_json_with(object, "iterations", json_integer(figures->iterations));
    return fl_json_with(object, "converged", json_boolean(figures->converged));
}

static json_t *with_response(json_t *object, const fitline_model *model, size_t response) {
    const fitline_estimate *figures = fitline_model_estimate(model, response);
    if (fl_is_penalty(model->estimator->method))
        object = fl_json_with(fl_json_with(object, "rank", json_null()), "df_residual", json_null());
    object = fl_json_with(object, "method", json_string(figures->method));
    object = fl_with_estimate(object, model->estimator->method, figures);
    if (!figures->path)
        return object;
    json_t *path = json_array();
    for (const fitline_path_point *p = figures->path; p < figures->path + figures->path_count; p++)
        path = fl_json_append(path, json_pack("{so sI so so}", "lambda", fl_json_number(p->lambda), "nonzero",
                                              (json_int_t)p->nonzero, "cv_error", fl_json_number(p->cv_error),
                                              "cv_std_error", fl_json_number(p->cv_std_error)));
    return fl_json_with(object, "path", path);
}

json_t *fl_with_estimator(json_t *object, const fitline_model *model) {
    if (model->solution.response_count == 1)
        return with_response(object, model, 0);
    for (size_t r = 0; r < model->solution.response_count && object; r++) {
        json_t *own =
            with_response(json_incref(json_array_get(json_object_get(object, "responses"), r)), model, r);
        json_decref(own ? own : object);
        object = own ? object : NULL;
    }
    return object;
}

void fl_text_add_penalized_table(fl_text *out, const fitline_summary *summary) {
    size_t zeros = 0;
    for (size_t k = 0; k < summary->coefficient_count; k++)
        zeros += summary->coefficients[k].estimate == 0;
    fl_grid grid = {.columns = 2};
    fl_grid_add(&grid, "");
    fl_grid_add(&grid, "Estimate");
    for (size_t k = 0; k < summary->coefficient_count; k++)
        if (zeros <= MOST_LISTED_ZEROS || summary->coefficients[k].estimate != 0) {
            fl_grid_add(&grid, summary->coefficients[k].term);
            fl_grid_add_number(&grid, summary->coefficients[k].estimate, DIGITS);
        }
    fl_grid_finish(&grid, out);
    if (zeros > MOST_LISTED_ZEROS)
        fl_text_format(out, "The other %zu terms are 0.\n", zeros);
}

static void add_figure(fl_text *out, const char *before, double value, const char *after) {
    if (isfinite(value))
        fl_text_format(out, "%s%s%s", before, fl_show_number(value, DIGITS).text, after);
}

static void add_penalty(fl_text *out, const fitline_model *model, const fitline_estimate *figures) {
    fl_text_format(out, "Penalty     %s", figures->method);
    add_figure(out, ", lambda ", figures->lambda, "");
    if (model->estimator->method == FL_ELASTIC_NET)
        add_figure(out, ", l1 ratio ", figures->l1_ratio, "");
    fl_text_format(out, "; %" PRId64 " of %zu predictors are not 0\n", figures->nonzero,
                   model->solution.column_count - model->solution.has_intercept);
    if (figures->folds)
        fl_text_format(out, "Folds       %" PRId64, figures->folds);
    add_figure(out, "; best lambda ", figures->lambda_min, "");
    add_figure(out, ", largest within one standard error ", figures->lambda_1se, "\n");
    for (size_t i = 0; i < figures->path_count; i++)
        if (figures->path[i].lambda == figures->lambda) {
            add_figure(out, "CV error    ", figures->path[i].cv_error, " (mean squared)");
            add_figure(out, ", standard error ", figures->path[i].cv_std_error, "\n");
        }
}

void fl_text_add_estimate(fl_text *out, const fitline_model *model, size_t response) {
    const fitline_estimate *figures = fitline_model_estimate(model, response);
    const fitline_summary *summary = fitline_model_summary(model, response);
    fl_estimator_kind method = model->estimator->method;
    fl_text_add(out, "\n");
    if (fl_is_penalty(method)) {
        add_penalty(out, model, figures);
    } else if (method != FL_CURVE) {
        fl_text_format(out, "Loss        %s", figures->method);
        add_figure(out, ", tau ", method == FL_QUANTILE ? figures->tau : NAN, "");
        add_figure(out, ", scale ", figures->scale, "");
        add_figure(out, "; its sum is ", figures->objective, "");
        fl_text_add(out, "\n");
    }
    add_figure(out, "Sigma       ", summary->sigma, "");
    if (isfinite(summary->sigma))
        fl_text_format(out, " on %" PRId64 " degrees of freedom\n", summary->df_residual);
    add_figure(out, "R squared   ", summary->r_squared, "\n");
    add_figure(out, "AIC         ", summary->aic, "");
    add_figure(out, ", BIC ", summary->bic, "\n");
    if (!figures->converged && model->estimator->method == FL_CURVE && summary->r_squared < 0)
        fl_text_add(out, "Status      worse than the mean\n");
    else if (!figures->converged)
        fl_text_add(out, "Status      stopped short of the minimum\n");
}
