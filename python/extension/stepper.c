/* Steps that the caller drives. It keeps threads apart, and gives points of the stepper's size. */
#include "binding.h"

PY_DEFINE_KIND(stepper)

static PyObject *stepper_create(PyObject *module, PyObject *arguments) {
    Py_ssize_t size;
    const fitline_settings *given;
    if (!PyArg_ParseTuple(arguments, "nO&", &size, py_to_settings, &given))
        return NULL;
    py_call call;
    fitline_stepper *stepper;
    py_begin(&call);
    fitline_status status = fitline_stepper_create((size_t)size, &given->descent.rule, &stepper, &call.error);
    return py_end_with(&call, status, module, &py_stepper_kind, stepper, NULL);
}

static PyObject *stepper_set_rate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_stepper *stepper;
    double rate;
    if (!PyArg_ParseTuple(arguments, "O&d", py_to_stepper, &stepper, &rate))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_stepper_set_rate(stepper, rate, &call.error));
}

static PyObject *stepper_step(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_stepper *stepper;
    py_array point, gradient;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_stepper, &stepper, py_to_array, &point, py_to_array,
                          &gradient))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_stepper_step(stepper, gradient.items, point.items, &call.error));
}

static PyObject *stepper_epoch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_stepper *stepper;
    py_array point;
    PyObject *x, *y;
    const fitline_settings *given;
    if (!PyArg_ParseTuple(arguments, "O&O&OOO&", py_to_stepper, &stepper, py_to_array, &point, &x, &y,
                          py_to_settings, &given))
        return NULL;
    fitline_epoch_options o = {.cost = given->cost.cost,
                               .batch = given->descent.batch,
                               .in_order = given->descent.in_order,
                               .seed = given->seed,
                               .run = given->run};
    fitline_matrix rows;
    PyObject *held = py_borrow_matrix(x, y, &rows);
    if (!held)
        return NULL;
    py_call call;
    double cost = 0;
    py_begin(&call);
    bool is_done = py_end(&call, fitline_stepper_epoch(stepper, &rows, &o, point.items, &cost, &call.error));
    Py_DECREF(held);
    return is_done ? PyFloat_FromDouble(cost) : NULL;
}

PyMethodDef py_stepper_functions[] = {PY_FUNCTION(stepper_create),
                                      PY_FUNCTION(stepper_set_rate),
                                      PY_FUNCTION(stepper_step),
                                      PY_FUNCTION(stepper_epoch),
                                      {0}};
