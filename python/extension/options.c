/* Options by name, which the library reads and checks. */
#include "binding.h"

PY_DECLARE_KIND(options);
PY_DEFINE_KIND(options)

int py_to_settings(PyObject *handle, void *settings) {
    fitline_options *options;
    if (!py_to_options(handle, &options))
        return 0;
    *(const fitline_settings **)settings = fitline_options_settings(options);
    return 1;
}

int py_to_fit_options(PyObject *handle, void *options) {
    const fitline_settings *settings;
    if (!py_to_settings(handle, &settings))
        return 0;
    *(fitline_fit_options *)options = settings->fit;
    return 1;
}

/* The fields of _options.Option, for each option that Python takes as a keyword. */
static PyObject *options_table(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *command;
    if (!PyArg_ParseTuple(arguments, "s", &command))
        return NULL;
    PyObject *list = PyList_New(0);
    fitline_option o;
    for (size_t i = 0; list && fitline_option_at(command, i, &o); i++)
        if (!o.is_presentation)
            list = py_append(list, Py_BuildValue("ssizsN", o.name, o.keyword, (int)o.type, o.value, o.help,
                                                 PyBool_FromLong(o.may_repeat)));
    return list;
}

/* A name with bytes, a float, or None for a flag. */
static bool set_option(fitline_options *options, PyObject *pair) {
    const char *name, *text = NULL;
    PyObject *value;
    if (!PyArg_ParseTuple(pair, "sO", &name, &value))
        return false;
    bool is_number = PyFloat_Check(value);
    if (!is_number && value != Py_None && !PyArg_Parse(value, "y", &text))
        return false;
    fitline_error error;
    return py_succeeded(is_number ? fitline_options_set_number(options, name, PyFloat_AsDouble(value), &error)
                                  : fitline_options_set(options, name, text, &error),
                        &error);
}

static PyObject *options_create(PyObject *module, PyObject *arguments) {
    const char *command;
    PyObject *pairs;
    if (!PyArg_ParseTuple(arguments, "sO!", &command, &PyList_Type, &pairs))
        return NULL;
    fitline_options *options;
    fitline_error error;
    fitline_run run = py_run(0);
    bool is_sound = py_succeeded(fitline_options_create(command, run.spelling, &options, &error), &error);
    for (Py_ssize_t i = 0; is_sound && i < PyList_Size(pairs); i++)
        is_sound = set_option(options, PyList_GetItem(pairs, i));
    if (is_sound && py_succeeded(fitline_options_check(options, &run, &error), &error))
        return py_wrap(module, &py_options_kind, options, NULL);
    fitline_options_destroy(options);
    return NULL;
}

static PyObject *options_need_rows(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const fitline_settings *settings;
    return PyArg_ParseTuple(arguments, "O&", py_to_settings, &settings)
               ? PyBool_FromLong(settings->needs_rows)
               : NULL;
}

PyMethodDef py_option_functions[] = {
    PY_FUNCTION(options_table), PY_FUNCTION(options_create), PY_FUNCTION(options_need_rows), {0}};
