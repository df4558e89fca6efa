#include "report/estimator_report.h"
#include "report/summary.h"

static json_t *coefficients_json(const fitline_summary *summary) {
    json_t *list = json_array();
    for (const fitline_coefficient *c = summary->coefficients;
         c < summary->coefficients + summary->coefficient_count; c++)
        list = fl_json_append(
            list, json_pack("{ss so so so so so so}", "term", c->term, "estimate",
                            fl_json_number(c->estimate), "std_error", fl_json_number(c->std_error), "t_value",
                            fl_json_number(c->t_value), "p_value", fl_json_number(c->p_value), "conf_low",
                            fl_json_number(c->conf_low), "conf_high", fl_json_number(c->conf_high)));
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

static json_t *with_inference(json_t *object, const fitline_summary *s) {
    if (s->errors != FITLINE_CLASSICAL)
        object = with_errors(object, s);
    if (s->absorbed_levels > 0) {
        object = fl_json_with(object, "absorbed_levels", json_integer(s->absorbed_levels));
        object = fl_json_with(object, "r_squared_within", fl_json_number(s->r_squared_within));
    }
    if (s->covariance)
        object = fl_json_with(object, "covariance", covariance_json(s));
    if (s->test)
        object = fl_json_with(object, "test",
                              json_pack("{ss sI sI so so}", "hypothesis", s->test->hypothesis, "df",
                                        (json_int_t)s->test->df, "df_denominator", (json_int_t)s->df_test,
                                        "f_value", fl_json_number(s->test->f_value), "p_value",
                                        fl_json_number(s->test->p_value)));
    if (s->anova)
        object = fl_json_with(object, "anova", anova_json(s));
    return s->diagnostics ? fl_json_with(object, "diagnostics", diagnostics_json(s)) : object;
}

static json_t *with_summary(json_t *object, const fitline_summary *s) {
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"n", json_integer(s->n)},
        {"n_dropped", json_integer(s->n_dropped)},
        {"rank", json_integer(s->rank)},
        {"df_residual", json_integer(s->df_residual)},
        {"coefficients", coefficients_json(s)},
        {"sse", fl_json_number(s->sse)},
        {"sigma", fl_json_number(s->sigma)},
        {"r_squared", fl_json_number(s->r_squared)},
        {"adj_r_squared", fl_json_number(s->adj_r_squared)},
        {"f_statistic", fl_json_number(s->f_statistic)},
        {"f_p_value", fl_json_number(s->f_p_value)},
        {"log_likelihood", fl_json_number(s->log_likelihood)},
        {"aic", fl_json_number(s->aic)},
        {"bic", fl_json_number(s->bic)},
    };
    for (size_t i = 0; i < FL_COUNT(members); i++)
        object = fl_json_with(object, members[i].key, members[i].value);
    return with_inference(object, s);
}

json_t *fl_json_with_summaries(json_t *object, const fitline_summary *summaries, size_t count) {
    if (count == 1)
        return with_summary(object, summaries);
    json_t *list = json_array();
    for (const fitline_summary *summary = summaries; summary < summaries + count; summary++)
        list = fl_json_append(list, with_summary(json_pack("{ss}", "response", summary->response), summary));
    return fl_json_with(object, "responses", list);
}

json_t *fl_model_json(const fitline_model *model) {
    json_t *object = fl_json_with_summaries(json_pack("{ss}", "formula", fl_given_formula(model)),
                                            model->summaries, model->solution.response_count);
    if (model->estimator)
        object = fl_with_estimator(object, model);
    return fl_json_with(object, "warnings", fl_json_names(&model->warnings));
}

fitline_status fitline_model_write(const fitline_model *model, fitline_format format,
                                   const fitline_writer *writer, fitline_error *error) {
    if (format == FITLINE_JSON)
        return fl_json_write(fl_model_json(model), writer, error);
    fl_text text = {0};
    for (size_t r = 0; r < model->solution.response_count; r++) {
        fl_text_add(&text, r ? "\n\n" : "");
        fl_text_add_summary(&text, model, &model->summaries[r]);
    }
    fitline_status status = fl_text_flush(&text, writer, error);
    fl_text_free(&text);
    return status;
}
