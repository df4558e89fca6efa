/* Searches of an objective: by grid, and by descent. */
#include "binding.h"

#include <errno.h>

PY_DEFINE_KIND(grid)
PY_DEFINE_KIND(descent)

static PyObject *axis_read(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text;
    if (!PyArg_ParseTuple(arguments, "s", &text))
        return NULL;
    py_call call;
    fitline_axis axis;
    py_begin(&call);
    fitline_status status = fitline_axis_read(text, &axis, &call.error);
    return py_end(&call, status) ? Py_BuildValue("ddd", axis.low, axis.high, axis.step) : NULL;
}

static PyObject *grid_search(PyObject *module, PyObject *arguments) {
    fitline_objective *objective;
    const fitline_settings *given;
    py_array axes;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_objective, &objective, py_to_settings, &given,
                          py_to_array, &axes))
        return NULL;
    fitline_grid_options options = {.maximize = given->descent.rule.maximize, .run = given->run};
    options.axes = axes.items;
    options.axis_count = axes.count * sizeof(double) / sizeof *options.axes;
    py_call call;
    fitline_grid *grid;
    py_begin(&call);
    fitline_status status = fitline_grid_search(objective, &options, &grid, &call.error);
    return py_end_with(&call, status, module, &py_grid_kind, grid, arguments);
}

static PyObject *grid_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_grid *grid;
    fitline_format format;
    if (!PyArg_ParseTuple(arguments, "O&i", py_to_grid, &grid, &format))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_grid_write(grid, format, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

/* To sys.stdout, which a notebook shows. */
static int print_line(void *context, const char *bytes, size_t size) {
    (void)context;
    if (!py_enter_callback())
        return ECANCELED;
    PyObject *line = PyUnicode_FromStringAndSize(bytes, (Py_ssize_t)size);
    if (line)
        PyFile_WriteObject(line, PySys_GetObject("stdout"), Py_PRINT_RAW);
    Py_XDECREF(line);
    return py_leave_callback() ? 0 : ECANCELED;
}

static PyObject *minimize(PyObject *module, PyObject *arguments) {
    static const fitline_writer log = {.write = print_line};
    fitline_objective *objective;
    const fitline_settings *given;
    py_array start;
    bool keeps_path;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", py_to_objective, &objective, py_to_settings, &given,
                          py_to_array, &start, py_to_flag, &keeps_path))
        return NULL;
    fitline_descent_options options = given->descent;
    options.start = start.items;
    options.without_path = !keeps_path;
    options.log = options.log_every ? &log : NULL;
    py_call call;
    fitline_descent *descent;
    py_begin(&call);
    fitline_status status = fitline_minimize(objective, &options, &descent, &call.error);
    return py_end_with(&call, status, module, &py_descent_kind, descent, arguments);
}

static PyObject *descent_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_descent *descent;
    fitline_format format;
    if (!PyArg_ParseTuple(arguments, "O&i", py_to_descent, &descent, &format))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_descent_write(descent, format, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

/* The verdict if the descent fell short; the variables; and for each step, its number, value, point and
 * gradient; and the steps' validation costs. */
static PyObject *descent_result(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_descent *descent;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_descent, &descent))
        return NULL;
    const fitline_descent_summary *s = fitline_descent_result(descent);
    PyObject *path = py_doubles(NULL, s->path_length * (2 + 2 * s->size));
    double *next = path ? (double *)PyByteArray_AsString(path) : NULL;
    for (const fitline_step *step = s->path; path && step < s->path + s->path_length; step++) {
        *next++ = (double)step->step;
        *next++ = step->value;
        next = mempcpy(next, step->point, s->size * sizeof *next);
        next = mempcpy(next, step->gradient, s->size * sizeof *next);
    }
    PyObject *validation = py_doubles(NULL, s->path_length);
    for (size_t i = 0; validation && i < s->path_length; i++)
        ((double *)PyByteArray_AsString(validation))[i] = s->path[i].validation;
    return Py_BuildValue("znNN", s->fell_short ? s->verdict : NULL, (Py_ssize_t)s->size, path, validation);
}

static PyObject *descent_model(PyObject *module, PyObject *arguments) {
    fitline_descent *descent;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_descent, &descent))
        return NULL;
    py_call call;
    fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_descent_model(descent, &model, &call.error);
    return py_end_with(&call, status, module, &py_model_kind, model, NULL);
}

PyMethodDef py_search_functions[] = {PY_FUNCTION(axis_read),     PY_FUNCTION(grid_search),
                                     PY_FUNCTION(grid_write),    PY_FUNCTION(minimize),
                                     PY_FUNCTION(descent_write), PY_FUNCTION(descent_result),
                                     PY_FUNCTION(descent_model), {0}};
