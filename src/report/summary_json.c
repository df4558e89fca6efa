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
    return object;
}

json_t *fl_model_json(const fitline_model *model) {
    json_t *object = json_pack("{ss}", "formula", model->spec.formula);
    size_t count = model->solution.response_count;
    if (count == 1) {
        object = with_summary(object, model->summaries);
    } else {
        json_t *list = json_array();
        for (const fitline_summary *summary = model->summaries; summary < model->summaries + count; summary++)
            list =
                fl_json_append(list, with_summary(json_pack("{ss}", "response", summary->response), summary));
        object = fl_json_with(object, "responses", list);
    }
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
