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

PyMethodDef py_fit_functions[] = {PY_FUNCTION(fit), {0}};
