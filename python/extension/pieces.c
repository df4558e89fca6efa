/* A fit of rows that lie in pieces. Its messages are bytes. */
#include "binding.h"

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

static bool to_message(PyObject *bytes, fitline_message *message) {
    char *start;
    Py_ssize_t size;
    if (!bytes || PyBytes_AsStringAndSize(bytes, &start, &size) != 0)
        return false;
    *message = (fitline_message){start, (size_t)size};
    return true;
}

static bool ask(void *callable, fitline_message question, const fitline_writer *writer) {
    if (!py_enter_callback())
        return false;
    PyObject *bytes = PyObject_CallFunction(callable, "y#", question.bytes, (Py_ssize_t)question.size);
    fitline_message answer;
    bool is_written =
        to_message(bytes, &answer) && writer->write(writer->context, answer.bytes, answer.size) == 0;
    Py_XDECREF(bytes);
    return py_leave_callback() && is_written;
}

static PyObject *fit_pieces(PyObject *module, PyObject *arguments) {
    const char *formula;
    PyObject *callable;
    fitline_fit_options options;
    if (!PyArg_ParseTuple(arguments, "zOO&", &formula, &callable, py_to_fit_options, &options))
        return NULL;
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status =
        fitline_fit_pieces(formula, &(fitline_pieces){ask, callable}, &options, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

static PyObject *piece_answer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *bytes;
    fitline_message question;
    fitline_data *data;
    fitline_run run;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &bytes, py_to_data, &data, py_to_run, &run) ||
        !to_message(bytes, &question))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_piece_answer(question, data, &run, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

/* Each argument is an answer. */
static PyObject *answers_merge(PyObject *Py_UNUSED(module), PyObject *arguments) {
    size_t count = (size_t)PyTuple_Size(arguments);
    fitline_message *answers = PyMem_Calloc(count, sizeof *answers);
    if (!answers)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++)
        if (!to_message(PyTuple_GetItem(arguments, (Py_ssize_t)i), &answers[i])) {
            PyMem_Free(answers);
            return NULL;
        }
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_answers_merge(answers, count, py_output_open(&output), &call.error);
    PyObject *merged = py_output_close(&output, &call, status);
    PyMem_Free(answers);
    return merged;
}

PyMethodDef py_piece_functions[] = {PY_FUNCTION(fit_columns),
                                    PY_FUNCTION(fit_pieces),
                                    PY_FUNCTION(piece_answer),
                                    PY_FUNCTION(answers_merge),
                                    {0}};
