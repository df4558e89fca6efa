/* What follows from models without their rows: tests, the covariance and tables. */
#include "binding.h"

static PyObject *model_test(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    const char *hypothesis;
    fitline_fit_options given;
    fitline_format format;
    if (!PyArg_ParseTuple(arguments, "O&sO&i", py_to_model, &model, &hypothesis, py_to_fit_options, &given,
                          &format))
        return NULL;
    fitline_test_options options = {.level = given.level, .run = given.run};
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status =
        fitline_model_write_test(model, hypothesis, &options, format, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

static PyObject *model_covariance(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    Py_ssize_t response;
    py_array room;
    if (!PyArg_ParseTuple(arguments, "O&nO&", py_to_model, &model, &response, py_to_array, &room))
        return NULL;
    fitline_run run = py_run(0);
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call,
                            fitline_model_covariance(model, (size_t)response, &run, room.items, &call.error));
}

static PyObject *model_write_tables(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    const fitline_settings *given;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_to_model, &model, py_to_settings, &given))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status =
        fitline_model_write_tables(model, &given->table, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

const fitline_model **py_list_models(PyObject *handles) {
    Py_ssize_t count = PyTuple_Size(handles);
    const fitline_model **models = PyMem_Calloc((size_t)count + 1, sizeof(fitline_model *));
    if (!models)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; models && i < count; i++)
        if (!(models[i] = py_unwrap(PyTuple_GetItem(handles, i), &py_model_kind))) {
            PyMem_Free(models);
            return NULL;
        }
    return models;
}

static PyObject *models_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *handles;
    const fitline_settings *given;
    if (!PyArg_ParseTuple(arguments, "O!O&", &PyTuple_Type, &handles, py_to_settings, &given))
        return NULL;
    size_t count = (size_t)PyTuple_Size(handles);
    const fitline_model **models = py_list_models(handles);
    if (!models)
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_models_write(models, count, &given->table, FITLINE_TEXT,
                                                 py_output_open(&output), &call.error);
    PyObject *written = py_output_close(&output, &call, status);
    PyMem_Free(models);
    return written;
}

PyMethodDef py_result_functions[] = {PY_FUNCTION(model_test),
                                     PY_FUNCTION(model_covariance),
                                     PY_FUNCTION(model_write_tables),
                                     PY_FUNCTION(models_write),
                                     {0}};
