/* A fit of a formula, by any estimator. */
#include "binding.h"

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
