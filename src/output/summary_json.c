#include "output/summary.h"

#define LEAD(name) ", \"" #name "\": "
#define MEMBER(type, name, is_count)                                                                         \
    { #name, LEAD(name), sizeof LEAD(name) - 1, offsetof(type, name), is_count }
#define COUNT(name) MEMBER(fitline_summary, name, true)
#define FIGURE(name) MEMBER(fitline_summary, name, false)
#define OF_TEST(name) MEMBER(fitline_test, name, false)
#define OF_COEFFICIENT(name) MEMBER(fitline_coefficient, name, false)

const fl_member fl_summary_counts[] = {COUNT(n), COUNT(n_dropped), COUNT(rank), COUNT(df_residual), {0}};
const fl_member fl_coefficient_figures[] = {OF_COEFFICIENT(estimate),
                                            OF_COEFFICIENT(std_error),
                                            OF_COEFFICIENT(t_value),
                                            OF_COEFFICIENT(p_value),
                                            OF_COEFFICIENT(conf_low),
                                            OF_COEFFICIENT(conf_high),
                                            {0}};
const fl_member fl_summary_figures[] = {
    FIGURE(sse),       FIGURE(sigma),          FIGURE(r_squared), FIGURE(adj_r_squared), FIGURE(f_statistic),
    FIGURE(f_p_value), FIGURE(log_likelihood), FIGURE(aic),       FIGURE(bic),           {0}};

static json_t *with_members(json_t *object, const fl_member *members, const void *source) {
    for (const fl_member *member = members; member->key; member++) {
        double value = fl_member_value(member, source);
        object = fl_json_with(object, member->key,
                              member->is_count ? json_integer((json_int_t)value) : fl_json_number(value));
    }
    return object;
}

static json_t *coefficients_json(const fitline_summary *s) {
    json_t *list = json_array();
    for (const fitline_coefficient *c = s->coefficients; c < s->coefficients + s->coefficient_count; c++)
        list =
            fl_json_append(list, with_members(json_pack("{ss}", "term", c->term), fl_coefficient_figures, c));
    return list;
}

static json_t *covariance_json(const fitline_summary *s) {
    json_t *rows = json_array();
    for (size_t i = 0; i < s->coefficient_count; i++)
        rows = fl_json_append(
            rows, fl_json_numbers(s->covariance + i * s->coefficient_count, s->coefficient_count));
    return rows;
}

static json_t *anova_json(const fitline_summary *s) {
    json_t *rows = json_array();
    for (const fitline_anova_row *row = s->anova; row < s->anova + s->anova_count; row++)
        rows = fl_json_append(rows, json_pack("{ss sI so so so}", "term", row->term, "df",
                                              (json_int_t)row->df, "sum_sq", fl_json_number(row->sum_sq),
                                              "f_value", fl_json_number(row->f_value), "p_value",
                                              fl_json_number(row->p_value)));
    return rows;
}

static json_t *diagnostics_json(const fitline_summary *s) {
    const fitline_diagnostics *d = s->diagnostics;
    json_t *vif = json_object();
    for (size_t i = 0; i < d->vif_count; i++)
        vif = fl_json_with(vif, d->vif[i].term, fl_json_number(d->vif[i].value));
    return json_pack("{so so so so so so}", "durbin_watson", fl_json_number(d->durbin_watson),
                     "breusch_pagan", fl_json_number(d->breusch_pagan), "breusch_pagan_p",
                     fl_json_number(d->breusch_pagan_p), "jarque_bera", fl_json_number(d->jarque_bera),
                     "jarque_bera_p", fl_json_number(d->jarque_bera_p), "vif", vif);
}

static json_t *test_json(const fitline_test *test, int64_t df_test) {
    static const fl_member of_one_equation[] = {
        OF_TEST(estimate), OF_TEST(std_error), OF_TEST(conf_low), OF_TEST(conf_high), {0}};
    json_t *object = json_pack("{ss sI sI so so}", "hypothesis", test->hypothesis, "df", (json_int_t)test->df,
                               "df_denominator", (json_int_t)df_test, "f_value",
                               fl_json_number(test->f_value), "p_value", fl_json_number(test->p_value));
    return test->df == 1 ? with_members(object, of_one_equation, test) : object;
}

static json_t *with_errors(json_t *object, const fitline_summary *s) {
    object = fl_json_with(object, "se", json_string(fl_errors_name(s->errors)));
    object = fl_json_with(object, "df_test", json_integer(s->df_test));
    if (s->errors == FITLINE_NEWEY_WEST)
        object = fl_json_with(object, "lags", json_integer(s->lags));
    if (s->cluster_counts[0] == 0)
        return object;
    json_t *counts = fl_json_append(json_array(), json_integer(s->cluster_counts[0]));
    if (s->cluster_counts[1] > 0)
        counts = fl_json_append(counts, json_integer(s->cluster_counts[1]));
    return fl_json_with(object, "clusters", counts);
}

bool fl_has_inference(const fitline_summary *s) {
    return s->errors != FITLINE_CLASSICAL || s->absorbed_levels > 0 || s->covariance || s->test || s->anova ||
           s->diagnostics;
}

json_t *fl_json_with_inference(json_t *object, const fitline_summary *s) {
    if (s->errors != FITLINE_CLASSICAL)
        object = with_errors(object, s);
    if (s->absorbed_levels > 0) {
        object = fl_json_with(object, "absorbed_levels", json_integer(s->absorbed_levels));
        object = fl_json_with(object, "r_squared_within", fl_json_number(s->r_squared_within));
    }
    if (s->covariance)
        object = fl_json_with(object, "covariance", covariance_json(s));
    if (s->test)
        object = fl_json_with(object, "test", test_json(s->test, s->df_test));
    if (s->anova)
        object = fl_json_with(object, "anova", anova_json(s));
    return s->diagnostics ? fl_json_with(object, "diagnostics", diagnostics_json(s)) : object;
}

json_t *fl_json_with_estimate(json_t *object, const fitline_estimate *estimate) {
    for (const fl_statistic_key *key = fl_estimate_keys; key->key; key++)
        if (!isnan(*fl_estimate_statistic(estimate, key)))
            object = fl_json_with(object, key->key, fl_json_number(*fl_estimate_statistic(estimate, key)));
    if (!isnan(estimate->lambda))
        object = fl_json_with(object, "nonzero", json_integer(estimate->nonzero));
    if (estimate->folds)
        object = fl_json_with(object, "folds", json_integer(estimate->folds));
    object = fl_json_with(object, "iterations", json_integer(estimate->iterations));
    return fl_json_with(object, "converged", json_boolean(estimate->converged));
}

static json_t *path_json(const fitline_estimate *estimate) {
    json_t *path = json_array();
    for (const fitline_path_point *p = estimate->path; p < estimate->path + estimate->path_count; p++)
        path = fl_json_append(path, json_pack("{so sI so so}", "lambda", fl_json_number(p->lambda), "nonzero",
                                              (json_int_t)p->nonzero, "cv_error", fl_json_number(p->cv_error),
                                              "cv_std_error", fl_json_number(p->cv_std_error)));
    return path;
}

static json_t *with_response(json_t *object, const fitline_model *model, size_t response) {
    const fitline_summary *s = &model->summaries[response];
    const fitline_estimate *estimate = fitline_model_estimate(model, response);
    object = with_members(object, fl_summary_counts, s);
    object = fl_json_with(object, "coefficients", coefficients_json(s));
    object = fl_json_with_inference(with_members(object, fl_summary_figures, s), s);
    if (!fl_estimator_has(model->estimator, FL_STANDARD_ERRORS))
        object = fl_json_with(fl_json_with(object, "rank", json_null()), "df_residual", json_null());
    if (!estimate)
        return object;
    object = fl_json_with_estimate(fl_json_with(object, "method", json_string(estimate->method)), estimate);
    return estimate->path ? fl_json_with(object, "path", path_json(estimate)) : object;
}

static json_t *with_responses(json_t *object, const fitline_model *model) {
    if (model->solution.response_count == 1)
        return with_response(object, model, 0);
    json_t *list = json_array();
    for (size_t r = 0; r < model->solution.response_count; r++)
        list = fl_json_append(
            list, with_response(json_pack("{ss}", "response", model->summaries[r].response), model, r));
    return fl_json_with(object, "responses", list);
}

json_t *fl_model_json(const fitline_model *model) {
    json_t *object = with_responses(json_pack("{ss}", "formula", model->spec.formula), model);
    return fl_json_with(object, "warnings", fl_json_names(&model->warnings));
}

fitline_status fitline_model_write(const fitline_model *model, fitline_format format,
                                   const fitline_writer *writer, fitline_error *error) {
    if (format == FITLINE_JSON)
        return fl_json_write(fl_model_json(model), writer, error);
    fl_text text = {0};
    for (size_t r = 0; r < model->solution.response_count; r++) {
        fl_text_add(&text, r ? "\n\n" : "");
        fl_text_add_summary(&text, model, &model->summaries[r], fitline_model_estimate(model, r));
    }
    fitline_status status = fl_text_flush(&text, writer, error);
    fl_text_free(&text);
    return status;
}
