/* A model's summary, for programs. */
#include "output/summary.h"

static void add_estimates(fl_json *json, const char *key, const fitline_coefficient *estimates, size_t count,
                          bool has_ratios) {
    fl_json_open_array(json, key);
    for (const fitline_coefficient *c = estimates; c < estimates + count; c++) {
        fl_json_open_object(json, NULL);
        fl_json_add_string(json, "term", c->term);
        fl_json_add_number(json, "estimate", c->estimate);
        fl_json_add_number(json, "std_error", c->std_error);
        fl_json_add_number(json, "t_value", c->t_value);
        fl_json_add_number(json, "p_value", c->p_value);
        fl_json_add_number(json, "conf_low", c->conf_low);
        fl_json_add_number(json, "conf_high", c->conf_high);
        if (has_ratios) {
            fl_json_add_number(json, "ratio", exp(c->estimate));
            fl_json_add_number(json, "ratio_low", exp(c->conf_low));
            fl_json_add_number(json, "ratio_high", exp(c->conf_high));
        }
        fl_json_close_object(json);
    }
    fl_json_close_array(json);
}

static void add_df(fl_json *json, const char *key, int64_t df) {
    if (df == FITLINE_NORMAL_DF)
        fl_json_add_null(json, key);
    else
        fl_json_add_integer(json, key, df);
}

static void add_statistics(fl_json *json, const fitline_summary *s) {
    fl_json_add_number(json, "sse", s->sse);
    fl_json_add_number(json, "sigma", s->sigma);
    fl_json_add_number(json, "r_squared", s->r_squared);
    fl_json_add_number(json, "adj_r_squared", s->adj_r_squared);
    fl_json_add_number(json, "f_statistic", s->f_statistic);
    fl_json_add_number(json, "f_p_value", s->f_p_value);
    fl_json_add_number(json, "log_likelihood", s->log_likelihood);
    fl_json_add_number(json, "aic", s->aic);
    fl_json_add_number(json, "bic", s->bic);
}

static void add_errors(fl_json *json, const fitline_summary *s) {
    fl_json_add_string(json, "se", fl_errors_name(s->errors));
    add_df(json, "df_test", s->df_test);
    if (s->errors == FITLINE_NEWEY_WEST)
        fl_json_add_integer(json, "lags", s->lags);
    if (s->cluster_counts[0] == 0)
        return;
    fl_json_open_array(json, "clusters");
    for (size_t i = 0; i < FL_COUNT(s->cluster_counts) && s->cluster_counts[i] > 0; i++)
        fl_json_add_integer(json, NULL, s->cluster_counts[i]);
    fl_json_close_array(json);
}

static void add_covariance(fl_json *json, const fitline_summary *s) {
    fl_json_open_array(json, "covariance");
    for (size_t i = 0; i < s->coefficient_count; i++)
        fl_json_add_numbers(json, NULL, s->covariance + i * s->coefficient_count, s->coefficient_count);
    fl_json_close_array(json);
}

void fl_json_add_test(fl_json *json, const fitline_summary *s) {
    const fitline_test *test = s->test;
    fl_json_open_object(json, "test");
    fl_json_add_string(json, "hypothesis", test->hypothesis);
    fl_json_add_integer(json, "df", test->df);
    add_df(json, "df_denominator", s->df_test);
    fl_json_add_number(json, "f_value", test->f_value);
    fl_json_add_number(json, "p_value", test->p_value);
    if (test->df == 1) {
        fl_json_add_number(json, "estimate", test->estimate);
        fl_json_add_number(json, "std_error", test->std_error);
        fl_json_add_number(json, "conf_low", test->conf_low);
        fl_json_add_number(json, "conf_high", test->conf_high);
    }
    fl_json_close_object(json);
}

static void add_anova(fl_json *json, const fitline_summary *s) {
    fl_json_open_array(json, "anova");
    for (const fitline_anova_row *row = s->anova; row < s->anova + s->anova_count; row++) {
        fl_json_open_object(json, NULL);
        fl_json_add_string(json, "term", row->term);
        fl_json_add_integer(json, "df", row->df);
        fl_json_add_number(json, "sum_sq", row->sum_sq);
        if (s->has_family)
            fl_json_add_number(json, "deviance", row->sum_sq);
        fl_json_add_number(json, "f_value", row->f_value);
        fl_json_add_number(json, "p_value", row->p_value);
        fl_json_close_object(json);
    }
    fl_json_close_array(json);
}

static void add_diagnostics(fl_json *json, const fitline_diagnostics *d) {
    fl_json_open_object(json, "diagnostics");
    fl_json_add_number(json, "durbin_watson", d->durbin_watson);
    fl_json_add_number(json, "breusch_pagan", d->breusch_pagan);
    fl_json_add_number(json, "breusch_pagan_p", d->breusch_pagan_p);
    fl_json_add_number(json, "jarque_bera", d->jarque_bera);
    fl_json_add_number(json, "jarque_bera_p", d->jarque_bera_p);
    fl_json_open_object(json, "vif");
    for (size_t i = 0; i < d->vif_count; i++) {
        fl_json_add_name(json, d->vif[i].term);
        fl_json_add_number(json, NULL, d->vif[i].value);
    }
    fl_json_close_object(json);
    fl_json_close_object(json);
}

static void add_absorbed(fl_json *json, const fitline_summary *s) {
    fl_json_open_array(json, "absorbed");
    for (const fitline_absorbed *factor = s->absorbed; factor < s->absorbed + s->absorbed_count; factor++) {
        fl_json_open_object(json, NULL);
        fl_json_add_string(json, "term", factor->term);
        fl_json_add_integer(json, "levels", factor->levels);
        fl_json_close_object(json);
    }
    fl_json_close_array(json);
    fl_json_add_integer(json, "absorbed_levels", s->absorbed_levels);
    fl_json_add_integer(json, "n_singletons", s->n_singletons);
    if (s->absorbed_count > 1)
        fl_json_add_integer(json, "components", s->components);
    fl_json_add_number(json, "r_squared_within", s->r_squared_within);
}

static void add_instrument_test(fl_json *json, const char *key, const fitline_instrument_test *test) {
    fl_json_open_object(json, key);
    fl_json_add_number(json, "statistic", test->statistic);
    fl_json_add_integer(json, "df", test->df);
    fl_json_add_number(json, "p_value", test->p_value);
    fl_json_close_object(json);
}

static void add_instruments(fl_json *json, const fitline_summary *s) {
    fl_json_open_array(json, "first_stage");
    for (const fitline_first_stage *stage = s->first_stage; stage < s->first_stage + s->first_stage_count;
         stage++) {
        fl_json_open_object(json, NULL);
        fl_json_add_string(json, "term", stage->term);
        fl_json_add_integer(json, "df", stage->df);
        fl_json_add_integer(json, "df_denominator", stage->df_denominator);
        fl_json_add_number(json, "f_value", stage->f_value);
        fl_json_add_number(json, "p_value", stage->p_value);
        fl_json_close_object(json);
    }
    fl_json_close_array(json);
    add_instrument_test(json, "wu_hausman", &s->wu_hausman);
    if (s->sargan.df > 0)
        add_instrument_test(json, "sargan", &s->sargan);
}

/* The members that a summary has only under some options. */
static void add_inference(fl_json *json, const fitline_summary *s) {
    if (s->errors != FITLINE_CLASSICAL)
        add_errors(json, s);
    if (s->absorbed_count > 0)
        add_absorbed(json, s);
    if (s->first_stage)
        add_instruments(json, s);
    if (s->covariance)
        add_covariance(json, s);
    if (s->effects)
        add_estimates(json, "effects", s->effects, s->effect_count, false);
    if (s->test)
        fl_json_add_test(json, s);
    if (s->anova)
        add_anova(json, s);
    if (s->diagnostics)
        add_diagnostics(json, s->diagnostics);
}

static void add_path(fl_json *json, const fitline_estimate *estimate) {
    fl_json_open_array(json, "path");
    for (const fitline_path_point *p = estimate->path; p < estimate->path + estimate->path_count; p++) {
        fl_json_open_object(json, NULL);
        fl_json_add_number(json, "lambda", p->lambda);
        fl_json_add_integer(json, "nonzero", p->nonzero);
        fl_json_add_number(json, "cv_error", p->cv_error);
        fl_json_add_number(json, "cv_std_error", p->cv_std_error);
        fl_json_close_object(json);
    }
    fl_json_close_array(json);
}

static void add_estimate(fl_json *json, const fitline_estimate *estimate) {
    fl_json_add_string(json, "method", estimate->method);
    if (estimate->family) {
        fl_json_add_string(json, "family", estimate->family);
        fl_json_add_string(json, "link", estimate->link);
        fl_json_add_integer(json, "n_separated", estimate->n_separated);
    }
    for (const fl_statistic_key *key = fl_estimate_keys; key->key; key++)
        if (!isnan(*fl_estimate_statistic(estimate, key)))
            fl_json_add_number(json, key->key, *fl_estimate_statistic(estimate, key));
    if (!isnan(estimate->lambda))
        fl_json_add_integer(json, "nonzero", estimate->nonzero);
    if (estimate->folds)
        fl_json_add_integer(json, "folds", estimate->folds);
    fl_json_add_integer(json, "iterations", estimate->iterations);
    fl_json_add_boolean(json, "converged", estimate->converged);
    if (estimate->path)
        add_path(json, estimate);
}

void fl_json_add_summary(fl_json *json, const fitline_model *model, const fitline_summary *s,
                         const fitline_estimate *estimate) {
    fl_json_add_integer(json, "n", s->n);
    fl_json_add_integer(json, "n_dropped", s->n_dropped);
    if (fl_estimator_has(model->estimator, FL_STANDARD_ERRORS)) {
        fl_json_add_integer(json, "rank", s->rank);
        fl_json_add_integer(json, "df_residual", s->df_residual);
    } else {
        fl_json_add_null(json, "rank");
        fl_json_add_null(json, "df_residual");
    }
    add_estimates(json, "coefficients", s->coefficients, s->coefficient_count, s->ratio_name);
    add_statistics(json, s);
    add_inference(json, s);
    if (estimate)
        add_estimate(json, estimate);
    else if (s->absorbed_count > 1)
        fl_json_add_boolean(json, "converged", !s->stopped_short);
}

/* What the classes of a multinomial have in common. */
static void add_shared(fl_json *json, const fitline_summary *s, const fitline_estimate *estimate) {
    fl_json_add_integer(json, "n", s->n);
    fl_json_add_integer(json, "n_dropped", s->n_dropped);
    fl_json_add_number(json, "log_likelihood", s->log_likelihood);
    fl_json_add_number(json, "aic", s->aic);
    fl_json_add_number(json, "bic", s->bic);
    if (s->anova)
        add_anova(json, s);
    if (estimate)
        add_estimate(json, estimate);
}

/* The model that groups share has no fits of its own. */
static const fitline_estimate *estimate_of(const fitline_model *model, const fitline_estimate *estimates,
                                           size_t response) {
    if (estimates)
        return &estimates[response];
    return model->groups ? NULL : fitline_model_estimate(model, response);
}

void fl_json_add_responses(fl_json *json, const fitline_model *model, const fitline_summary *summaries,
                           const fitline_estimate *estimates) {
    bool has_classes = fl_is_multinomial(model->solution.family);
    if (has_classes)
        add_shared(json, summaries, estimate_of(model, estimates, 0));
    if (model->solution.response_count == 1 && !has_classes) {
        fl_json_add_summary(json, model, summaries, estimate_of(model, estimates, 0));
        return;
    }
    fl_json_open_array(json, "responses");
    for (size_t r = 0; r < model->solution.response_count; r++) {
        fl_json_open_object(json, NULL);
        fl_json_add_string(json, "response", summaries[r].response);
        fl_json_add_summary(json, model, &summaries[r], estimate_of(model, estimates, r));
        fl_json_close_object(json);
    }
    fl_json_close_array(json);
}
