/* Figures and reports. The library finds plotly.js beside this extension. */
#include "binding.h"

PY_DEFINE_KIND(figure)

static int to_range(PyObject *object, void *range) {
    const char *text;
    if (!PyArg_Parse(object, "s", &text))
        return 0;
    py_call call;
    py_begin(&call);
    return py_end(&call, fitline_range_read(text, range, &call.error));
}

/* From the tuple of _figures.figure_options. */
static int to_figure_options(PyObject *tuple, void *options) {
    fitline_figure_options *o = options;
    return PyArg_ParseTuple(tuple, "(O&O&O&)z(zzz)zzO&O&O&iKO&", to_range, &o->ranges[0], to_range,
                            &o->ranges[1], to_range, &o->ranges[2], &o->title, &o->labels[0], &o->labels[1],
                            &o->labels[2], &o->panels, &o->log_axes, py_to_flag, &o->equal_axes, py_to_flag,
                            &o->without_bands, py_to_flag, &o->without_best, &o->kind, &o->seed, py_to_run,
                            &o->run);
}

static PyObject *figure_of_fit(PyObject *module, PyObject *arguments) {
    fitline_model *model;
    fitline_data *data;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_model, &model, py_to_data, &data, to_figure_options,
                          &options))
        return NULL;
    py_call call;
    fitline_figure *figure;
    py_begin(&call);
    fitline_status status = fitline_figure_of_fit(model, data, &options, &figure, &call.error);
    return py_end_with(&call, status, module, &py_figure_kind, figure, NULL);
}

static PyObject *figure_of_models(PyObject *module, PyObject *arguments) {
    PyObject *handles;
    const fitline_settings *given;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "O!O&O&", &PyTuple_Type, &handles, py_to_settings, &given,
                          to_figure_options, &options))
        return NULL;
    size_t count = (size_t)PyTuple_Size(handles);
    const fitline_model **models = py_list_models(handles);
    if (!models)
        return NULL;
    py_call call;
    fitline_figure *figure;
    py_begin(&call);
    fitline_status status =
        fitline_figure_of_models(models, count, &given->table, &options, &figure, &call.error);
    PyObject *handle = py_end_with(&call, status, module, &py_figure_kind, figure, NULL);
    PyMem_Free(models);
    return handle;
}

static PyObject *figure_of_simulation(PyObject *module, PyObject *arguments) {
    PyObject *dict;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "OO&", &dict, to_figure_options, &options))
        return NULL;
    fitline_simulation simulation;
    PyObject *held = py_borrow_simulation(dict, &simulation);
    if (!held)
        return NULL;
    py_call call;
    fitline_figure *figure;
    py_begin(&call);
    fitline_status status = fitline_figure_of_simulation(&simulation, &options, &figure, &call.error);
    PyObject *handle = py_end_with(&call, status, module, &py_figure_kind, figure, NULL);
    Py_DECREF(held);
    return handle;
}

static PyObject *figure_of_data(PyObject *module, PyObject *arguments) {
    const char *formula;
    fitline_data *data;
    const fitline_settings *given;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "zO&O&O&", &formula, py_to_data, &data, py_to_settings, &given,
                          to_figure_options, &options))
        return NULL;
    py_call call;
    fitline_figure *figure;
    py_begin(&call);
    fitline_status status =
        fitline_figure_of_data(formula, data, given->fit.where, &options, &figure, &call.error);
    return py_end_with(&call, status, module, &py_figure_kind, figure, NULL);
}

static PyObject *figure_of_objective(PyObject *module, PyObject *arguments) {
    fitline_objective *objective;
    bool maximize;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_objective, &objective, py_to_flag, &maximize,
                          to_figure_options, &options))
        return NULL;
    py_call call;
    fitline_figure *figure;
    py_begin(&call);
    fitline_status status = fitline_figure_of_objective(objective, maximize, &options, &figure, &call.error);
    return py_end_with(&call, status, module, &py_figure_kind, figure, NULL);
}

static PyObject *figure_of_points(PyObject *module, PyObject *arguments) {
    fitline_objective *objective;
    fitline_points points;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_objective, &objective, py_to_points, &points,
                          to_figure_options, &options))
        return NULL;
    py_call call;
    fitline_figure *figure;
    py_begin(&call);
    fitline_status status = fitline_figure_of_points(objective, &points, &options, &figure, &call.error);
    return py_end_with(&call, status, module, &py_figure_kind, figure, NULL);
}

static PyObject *figure_of_grid(PyObject *module, PyObject *arguments) {
    fitline_grid *grid;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_to_grid, &grid, to_figure_options, &options))
        return NULL;
    py_call call;
    fitline_figure *figure;
    py_begin(&call);
    fitline_status status = fitline_figure_of_grid(grid, &options, &figure, &call.error);
    return py_end_with(&call, status, module, &py_figure_kind, figure, NULL);
}

static PyObject *figure_of_descents(PyObject *module, PyObject *arguments) {
    PyObject *handles;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "O!O&", &PyTuple_Type, &handles, to_figure_options, &options))
        return NULL;
    Py_ssize_t count = PyTuple_Size(handles);
    if (count > FITLINE_MOST_COMPARED)
        return PyErr_Format(PyExc_ValueError, "a figure holds at most %d descents", FITLINE_MOST_COMPARED);
    const fitline_descent *descents[FITLINE_MOST_COMPARED];
    for (Py_ssize_t i = 0; i < count; i++)
        if (!(descents[i] = py_unwrap(PyTuple_GetItem(handles, i), &py_descent_kind)))
            return NULL;
    py_call call;
    fitline_figure *figure;
    py_begin(&call);
    fitline_status status =
        fitline_figure_of_descents(descents, (size_t)count, &options, &figure, &call.error);
    return py_end_with(&call, status, module, &py_figure_kind, figure, NULL);
}

static PyObject *figure_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_figure *figure;
    fitline_picture_format format;
    fitline_draw_options options = {.progress = py_run(0).progress};
    if (!PyArg_ParseTuple(arguments, "O&iii", py_to_figure, &figure, &format, &options.width,
                          &options.threads))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status =
        fitline_figure_write(figure, format, &options, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

static PyObject *figure_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_figure *figure;
    const char *path;
    fitline_draw_options options = {.progress = py_run(0).progress};
    if (!PyArg_ParseTuple(arguments, "O&yii", py_to_figure, &figure, &path, &options.width, &options.threads))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_figure_save(figure, path, &options, &call.error));
}

static PyObject *report_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    fitline_data *data;
    const char *path;
    fitline_figure_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&yO&", py_to_model, &model, py_to_data, &data, &path,
                          to_figure_options, &options))
        return NULL;
    fitline_draw_options drawing = {.progress = options.run.progress};
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_report_save(model, data, path, &options, &drawing, &call.error));
}

PyMethodDef py_figure_functions[] = {
    PY_FUNCTION(figure_of_data),   PY_FUNCTION(figure_of_objective),  PY_FUNCTION(figure_of_fit),
    PY_FUNCTION(figure_of_models), PY_FUNCTION(figure_of_simulation), PY_FUNCTION(figure_of_points),
    PY_FUNCTION(figure_of_grid),   PY_FUNCTION(figure_of_descents),   PY_FUNCTION(figure_write),
    PY_FUNCTION(figure_save),      PY_FUNCTION(report_save),          {0}};
