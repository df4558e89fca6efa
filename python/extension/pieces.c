/* Later passes over the pieces of a table. The caller keeps threads from using a sandwich while it changes.
 */
#include "binding.h"

PY_DECLARE_KIND(sandwich);
PY_DEFINE_KIND(sandwich)

static PyObject *fit_columns(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *formula;
    fitline_data *data;
    Py_ssize_t count;
    fitline_fit_options options;
    if (!PyArg_ParseTuple(arguments, "zO&nO&", &formula, py_to_data, &data, &count, py_to_fit_options,
                          &options))
        return NULL;
    PyObject *flags = PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(bool));
    if (!flags)
        return NULL;
    bool *is_named = (bool *)PyByteArray_AsString(flags);
    py_call call;
    py_begin(&call);
    if (!py_end(&call, fitline_fit_columns(formula, data, &options, is_named, &call.error)))
        Py_CLEAR(flags);
    return flags;
}

static PyObject *sandwich_create(PyObject *module, PyObject *arguments) {
    fitline_model *model;
    fitline_data *data;
    fitline_fit_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_model, &model, py_to_data, &data, py_to_fit_options,
                          &options))
        return NULL;
    py_call call;
    fitline_sandwich *sandwich;
    py_begin(&call);
    fitline_status status = fitline_sandwich_create(model, data, &options, &sandwich, &call.error);
    return py_end_with(&call, status, module, &py_sandwich_kind, sandwich, NULL);
}

static PyObject *sandwich_merge(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_sandwich *into, *from;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_to_sandwich, &into, py_to_sandwich, &from))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_sandwich_merge(into, from, &call.error));
}

static PyObject *sandwich_solve(PyObject *module, PyObject *arguments) {
    fitline_sandwich *sandwich;
    fitline_moments *moments;
    fitline_fit_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_sandwich, &sandwich, py_to_moments, &moments,
                          py_to_fit_options, &options))
        return NULL;
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_sandwich_solve(sandwich, moments, &options, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

static PyObject *sandwich_to_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_sandwich *sandwich;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_sandwich, &sandwich))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_sandwich_to_bytes(sandwich, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

static PyObject *sandwich_from_bytes(PyObject *module, PyObject *arguments) {
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &size))
        return NULL;
    py_call call;
    fitline_sandwich *sandwich;
    py_begin(&call);
    fitline_status status = fitline_sandwich_from_bytes(bytes, (size_t)size, &sandwich, &call.error);
    return py_end_with(&call, status, module, &py_sandwich_kind, sandwich, NULL);
}

PyMethodDef py_piece_functions[] = {PY_FUNCTION(fit_columns),
                                    PY_FUNCTION(sandwich_create),
                                    PY_FUNCTION(sandwich_merge),
                                    PY_FUNCTION(sandwich_solve),
                                    PY_FUNCTION(sandwich_to_bytes),
                                    PY_FUNCTION(sandwich_from_bytes),
                                    {0}};
