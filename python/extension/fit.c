/* The ways to fit a formula. */
#include "binding.h"

int py_to_fit_options(PyObject *dict, void *options) {
    static char *keys[] = {"threads", "weights",        "where", "level", "errors",
                           "cluster", "second_cluster", "lags",  "test",  "covariance",
                           "anova",   "diagnostics",    NULL};
    fitline_fit_options *o = options;
    *o = (fitline_fit_options){.run = py_run(0)};
    fitline_inference_options *i = &o->inference;
    long long lags = -1;
    int is_read =
        py_read_dict(dict, "|izzdizzLzO&O&O&", keys, &o->run.threads, &o->weights, &o->where, &o->level,
                     &i->errors, &i->clusters[0], &i->clusters[1], &lags, &i->test, py_to_flag,
                     &i->covariance, py_to_flag, &i->anova, py_to_flag, &i->diagnostics);
    i->fixed_lags = lags >= 0;
    i->lags = i->fixed_lags ? lags : 0;
    return is_read;
}

static PyObject *fit(PyObject *module, PyObject *arguments) {
    const char *formula;
    fitline_data *data;
    fitline_fit_options options;
    if (!PyArg_ParseTuple(arguments, "zO&O&", &formula, py_to_data, &data, py_to_fit_options, &options))
        return NULL;
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_fit(formula, data, &options, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

static PyObject *fit_penalized(PyObject *module, PyObject *arguments, PyObject *keywords) {
    static char *keys[] = {
        "",     "",       "",      "penalty",     "fixed_lambda", "strength", "l1_ratio", "no_standardize",
        "path", "one_se", "folds", "fold_column", "seed",         NULL};
    const char *formula;
    fitline_data *data;
    fitline_fit_options common;
    fitline_penalty_options o = {0};
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "zO&O&iO&ddO&O&O&izK", keys, &formula, py_to_data, &data, py_to_fit_options,
            &common, &o.penalty, py_to_flag, &o.fixed_lambda, &o.lambda, &o.l1_ratio, py_to_flag,
            &o.no_standardize, py_to_flag, &o.path, py_to_flag, &o.one_se, &o.folds, &o.fold_column, &o.seed))
        return NULL;
    o.weights = common.weights;
    o.where = common.where;
    o.run = common.run;
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_fit_penalized(formula, data, &o, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

static PyObject *fit_robust(PyObject *module, PyObject *arguments) {
    const char *formula;
    fitline_data *data;
    fitline_fit_options common;
    fitline_loss loss;
    py_array taus;
    if (!PyArg_ParseTuple(arguments, "zO&O&iO&", &formula, py_to_data, &data, py_to_fit_options, &common,
                          &loss, py_to_array, &taus))
        return NULL;
    fitline_robust_options options = {.loss = loss,
                                      .taus = taus.items,
                                      .tau_count = taus.count,
                                      .weights = common.weights,
                                      .where = common.where,
                                      .level = common.level,
                                      .run = common.run};
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_fit_robust(formula, data, &options, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

static PyObject *fit_curve(PyObject *module, PyObject *arguments) {
    const char *formula, *start;
    fitline_data *data;
    fitline_fit_options common;
    if (!PyArg_ParseTuple(arguments, "sO&O&z", &formula, py_to_data, &data, py_to_fit_options, &common,
                          &start))
        return NULL;
    fitline_curve_options options = {.start = start,
                                     .weights = common.weights,
                                     .where = common.where,
                                     .level = common.level,
                                     .run = common.run};
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_fit_curve(formula, data, &options, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

PyMethodDef py_fit_functions[] = {PY_FUNCTION(fit),
                                  PY_KEYWORD_FUNCTION(fit_penalized),
                                  PY_FUNCTION(fit_robust),
                                  PY_FUNCTION(fit_curve),
                                  {0}};
