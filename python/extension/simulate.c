/* Data whose truth is known. */
#include "binding.h"

PyObject *py_borrow_simulation(PyObject *dict, fitline_simulation *s) {
    static char *keys[] = {"definitions", "rows", "seed", "digits", "threads", NULL};
    PyObject *definitions;
    if (!py_read_dict(dict, "OLKiO&", keys, &definitions, &s->rows, &s->seed, &s->digits, py_to_run, &s->run))
        return NULL;
    return py_borrow_strings(definitions, &s->definitions, &s->count);
}

/* Fills the columns, and returns their legend. */
static PyObject *simulate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *dict;
    py_array values;
    if (!PyArg_ParseTuple(arguments, "OO&", &dict, py_to_array, &values))
        return NULL;
    fitline_simulation simulation;
    PyObject *held = py_borrow_simulation(dict, &simulation);
    if (!held)
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status =
        fitline_simulate_columns(&simulation, values.items, py_output_open(&output), &call.error);
    PyObject *legend = py_output_close(&output, &call, status);
    Py_DECREF(held);
    return legend;
}

PyMethodDef py_simulate_functions[] = {PY_FUNCTION(simulate), {0}};
