/* Least squares in pieces. The caller keeps threads from using moments while they change. */
#include "binding.h"

PY_DEFINE_KIND(moments)

static PyObject *moments_create(PyObject *module, PyObject *arguments) {
    const char *formula;
    fitline_fit_options options;
    if (!PyArg_ParseTuple(arguments, "zO&", &formula, py_to_fit_options, &options))
        return NULL;
    py_call call;
    fitline_moments *moments;
    py_begin(&call);
    fitline_status status = fitline_moments_create(formula, &options, &moments, &call.error);
    return py_end_with(&call, status, module, &py_moments_kind, moments, NULL);
}

static PyObject *moments_add(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_moments *moments;
    fitline_data *data;
    fitline_run run;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_moments, &moments, py_to_data, &data, py_to_run, &run))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_moments_add(moments, data, &run, &call.error));
}

static PyObject *moments_merge(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_moments *into, *from;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_to_moments, &into, py_to_moments, &from))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_moments_merge(into, from, &call.error));
}

static PyObject *moments_solve(PyObject *module, PyObject *arguments) {
    fitline_moments *moments;
    fitline_fit_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_to_moments, &moments, py_to_fit_options, &options))
        return NULL;
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_moments_solve(moments, &options, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

static PyObject *moments_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_moments *moments;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&y", py_to_moments, &moments, &path))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_moments_save(moments, path, &call.error));
}

static PyObject *moments_load(PyObject *module, PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    py_call call;
    fitline_moments *moments;
    py_begin(&call);
    fitline_status status = fitline_moments_load(path, &moments, &call.error);
    return py_end_with(&call, status, module, &py_moments_kind, moments, NULL);
}

static PyObject *moments_to_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_moments *moments;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_moments, &moments))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_moments_to_bytes(moments, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

static PyObject *moments_from_bytes(PyObject *module, PyObject *arguments) {
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &size))
        return NULL;
    py_call call;
    fitline_moments *moments;
    py_begin(&call);
    fitline_status status = fitline_moments_from_bytes(bytes, (size_t)size, &moments, &call.error);
    return py_end_with(&call, status, module, &py_moments_kind, moments, NULL);
}

PyMethodDef py_moments_functions[] = {
    PY_FUNCTION(moments_create),   PY_FUNCTION(moments_add),        PY_FUNCTION(moments_merge),
    PY_FUNCTION(moments_solve),    PY_FUNCTION(moments_save),       PY_FUNCTION(moments_load),
    PY_FUNCTION(moments_to_bytes), PY_FUNCTION(moments_from_bytes), {0}};
