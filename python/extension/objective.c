/* Objectives, and their values at given points. */
#include "binding.h"

#include <math.h>

PY_DEFINE_KIND(objective)

static PyObject *objective_from_expression(PyObject *module, PyObject *arguments) {
    const char *expression;
    if (!PyArg_ParseTuple(arguments, "s", &expression))
        return NULL;
    py_call call;
    fitline_objective *objective;
    py_begin(&call);
    fitline_status status = fitline_objective_from_expression(expression, &objective, &call.error);
    return py_end_with(&call, status, module, &py_objective_kind, objective, NULL);
}

static PyObject *objective_from_data(PyObject *module, PyObject *arguments) {
    const char *formula;
    fitline_data *data;
    const fitline_settings *given;
    fitline_data *validation = NULL;
    if (!PyArg_ParseTuple(arguments, "zO&O&|O&", &formula, py_to_data, &data, py_to_settings, &given,
                          py_to_data, &validation))
        return NULL;
    fitline_cost_options options = given->cost;
    options.validation = validation;
    py_call call;
    fitline_objective *objective;
    py_begin(&call);
    fitline_status status = fitline_objective_from_data(formula, data, &options, &objective, &call.error);
    return py_end_with(&call, status, module, &py_objective_kind, objective, arguments);
}

/* `arguments` are those of objective_from_function. The function fills the gradient, if it is given one. */
static double call_function(PyObject *arguments, const double *point, double *gradient) {
    size_t size = (size_t)PyTuple_Size(PyTuple_GetItem(arguments, 1));
    PyObject *slopes = gradient ? py_doubles(NULL, size) : Py_NewRef(Py_None);
    if (!slopes)
        return NAN;
    PyObject *result =
        PyObject_CallFunction(PyTuple_GetItem(arguments, 0), "NO", py_doubles(point, size), slopes);
    double value = result ? PyFloat_AsDouble(result) : NAN;
    if (result && gradient)
        memcpy(gradient, PyByteArray_AsString(slopes), size * sizeof *gradient);
    Py_XDECREF(result);
    Py_DECREF(slopes);
    return value;
}

/* Once the function has raised, every point is outside its domain, which ends any search. */
static double evaluate(void *arguments, const double *point, double *gradient) {
    if (!py_enter_callback())
        return NAN;
    double value = call_function(arguments, point, gradient);
    return py_leave_callback() ? value : NAN;
}

static PyObject *objective_from_function(PyObject *module, PyObject *arguments) {
    PyObject *callable, *names;
    fitline_function function = {.evaluate = evaluate, .context = arguments};
    if (!PyArg_ParseTuple(arguments, "OOO&", &callable, &names, py_to_flag, &function.lacks_gradient))
        return NULL;
    PyObject *held = py_borrow_strings(names, &function.names, &function.size);
    if (!held)
        return NULL;
    py_call call;
    fitline_objective *objective;
    py_begin(&call);
    fitline_status status = fitline_objective_from_function(&function, &objective, &call.error);
    PyObject *handle = py_end_with(&call, status, module, &py_objective_kind, objective, arguments);
    Py_DECREF(held);
    return handle;
}

static PyObject *objective_warnings(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_objective *objective;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_objective, &objective))
        return NULL;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && fitline_objective_warning(objective, i); i++)
        list = py_append(list, PyUnicode_FromString(fitline_objective_warning(objective, i)));
    return list;
}

static PyObject *objective_read_point(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_objective *objective;
    const char *text;
    if (!PyArg_ParseTuple(arguments, "O&s", py_to_objective, &objective, &text))
        return NULL;
    PyObject *point = py_doubles(NULL, fitline_objective_size(objective));
    if (!point)
        return NULL;
    double *values = (double *)PyByteArray_AsString(point);
    py_call call;
    py_begin(&call);
    if (!py_end(&call, fitline_objective_read_point(objective, text, values, &call.error)))
        Py_CLEAR(point);
    return point;
}

int py_to_points(PyObject *tuple, void *points) {
    const fitline_settings *given;
    py_array values;
    if (!PyArg_ParseTuple(tuple, "O&O&", py_to_settings, &given, py_to_array, &values))
        return 0;
    *(fitline_points *)points = (fitline_points){.values = values.items,
                                                 .count = given->at.count,
                                                 .gradient = given->descent.gradient,
                                                 .maximize = given->descent.rule.maximize,
                                                 .explain = given->explain};
    return 1;
}

static PyObject *objective_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_objective *objective;
    fitline_points points;
    fitline_format format;
    if (!PyArg_ParseTuple(arguments, "O&O&i", py_to_objective, &objective, py_to_points, &points, &format))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status =
        fitline_objective_write(objective, &points, format, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

PyMethodDef py_objective_functions[] = {PY_FUNCTION(objective_from_expression),
                                        PY_FUNCTION(objective_from_data),
                                        PY_FUNCTION(objective_from_function),
                                        PY_FUNCTION(objective_warnings),
                                        PY_FUNCTION(objective_read_point),
                                        PY_FUNCTION(objective_write),
                                        {0}};
