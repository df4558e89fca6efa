/* What a model holds, and its saved form. */
#include "binding.h"

PY_DEFINE_KIND(model)

static PyObject *model_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    fitline_format format;
    if (!PyArg_ParseTuple(arguments, "O&i", py_to_model, &model, &format))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_model_write(model, format, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

/* text_at gives NULL past the last. */
static PyObject *list_texts(PyObject *arguments, const char *(*text_at)(const fitline_model *, size_t)) {
    fitline_model *model;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_model, &model))
        return NULL;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && text_at(model, i); i++)
        list = py_append(list, PyUnicode_FromString(text_at(model, i)));
    return list;
}

static const char *response_at(const fitline_model *model, size_t index) {
    const fitline_summary *summary = fitline_model_summary(model, index);
    return summary ? summary->response : NULL;
}

static PyObject *model_warnings(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return list_texts(arguments, fitline_model_warning);
}

static PyObject *model_responses(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return list_texts(arguments, response_at);
}

static PyObject *model_classes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return list_texts(arguments, fitline_model_class);
}

static PyObject *predict_width(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_model, &model))
        return NULL;
    return PyLong_FromSize_t(fitline_predict_width(model, NULL));
}

static PyObject *model_rows(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_model, &model))
        return NULL;
    return PyLong_FromLongLong(fitline_model_summary(model, 0)->n);
}

static PyObject *model_terms(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_model, &model))
        return NULL;
    const fitline_summary *summary = fitline_model_summary(model, 0);
    PyObject *list = PyList_New(0);
    for (size_t k = 0; list && k < summary->coefficient_count; k++)
        list = py_append(list, PyUnicode_FromString(summary->coefficients[k].term));
    return list;
}

static PyObject *model_coefficients(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_model, &model))
        return NULL;
    size_t responses = fitline_model_response_count(model);
    size_t terms = fitline_model_summary(model, 0)->coefficient_count;
    PyObject *room = py_doubles(NULL, responses * terms * PY_COEFFICIENT_STATISTICS);
    double *next = room ? (double *)PyByteArray_AsString(room) : NULL;
    for (size_t i = 0; room && i < responses * terms; i++)
        next = py_copy_coefficient(next, &fitline_model_summary(model, i / terms)->coefficients[i % terms]);
    return room;
}

static PyObject *model_fixed_effects(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    Py_ssize_t response;
    if (!PyArg_ParseTuple(arguments, "O&n", py_to_model, &model, &response))
        return NULL;
    PyObject *list = PyList_New(0);
    const char *name;
    double effect;
    for (size_t i = 0; list && (name = fitline_model_effect(model, (size_t)response, i, &effect)); i++)
        list = py_append(list, Py_BuildValue("ssd", fitline_model_effect_factor(model, i), name, effect));
    return list;
}

static PyObject *save_with(__typeof__(fitline_model_save) save, PyObject *arguments) {
    fitline_model *model;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&y", py_to_model, &model, &path))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, save(model, path, &call.error));
}

static PyObject *model_save_fixed_effects(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return save_with(fitline_fixed_effects_save, arguments);
}

static PyObject *model_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return save_with(fitline_model_save, arguments);
}

static PyObject *model_load(PyObject *module, PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_model_load(path, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

static PyObject *model_to_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_model, &model))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_model_to_bytes(model, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

static PyObject *model_from_bytes(PyObject *module, PyObject *arguments) {
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &size))
        return NULL;
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_model_from_bytes(bytes, (size_t)size, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

PyMethodDef py_model_functions[] = {PY_FUNCTION(model_write),
                                    PY_FUNCTION(model_warnings),
                                    PY_FUNCTION(model_responses),
                                    PY_FUNCTION(model_classes),
                                    PY_FUNCTION(predict_width),
                                    PY_FUNCTION(model_rows),
                                    PY_FUNCTION(model_terms),
                                    PY_FUNCTION(model_coefficients),
                                    PY_FUNCTION(model_fixed_effects),
                                    PY_FUNCTION(model_save_fixed_effects),
                                    PY_FUNCTION(model_save),
                                    PY_FUNCTION(model_load),
                                    PY_FUNCTION(model_to_bytes),
                                    PY_FUNCTION(model_from_bytes),
                                    {0}};
