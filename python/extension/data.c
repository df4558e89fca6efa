/* Tables over files, arrays and Arrow streams. */
#include "binding.h"

PY_DEFINE_KIND(data)

static PyObject *data_from_files(PyObject *module, PyObject *arguments) {
    PyObject *names;
    const fitline_settings *given;
    bool reread;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &names, py_to_settings, &given, py_to_flag, &reread))
        return NULL;
    fitline_csv_options options = given->reading;
    options.reread = reread;
    const char *const *paths;
    size_t count;
    PyObject *held = py_borrow_strings(names, &paths, &count);
    if (!held)
        return NULL;
    py_call call;
    fitline_data *data;
    py_begin(&call);
    fitline_status status = fitline_data_from_files(paths, count, &options, &data, &call.error);
    PyObject *handle = py_end_with(&call, status, module, &py_data_kind, data, NULL);
    Py_DECREF(held);
    return handle;
}

static PyObject *data_from_matrix(PyObject *module, PyObject *arguments) {
    PyObject *x, *y;
    fitline_matrix matrix;
    PyObject *held = PyArg_ParseTuple(arguments, "OO", &x, &y) ? py_borrow_matrix(x, y, &matrix) : NULL;
    if (!held)
        return NULL;
    py_call call;
    fitline_data *data;
    py_begin(&call);
    fitline_status status = fitline_data_from_matrix(&matrix, &data, &call.error);
    PyObject *handle = py_end_with(&call, status, module, &py_data_kind, data, held);
    Py_DECREF(held);
    return handle;
}

static bool borrow_values(PyObject *array, Py_ssize_t rows, fitline_column *column) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES) != 0)
        return false;
    bool fits = view.ndim == 1 && view.shape[0] == rows;
    column->values = view.buf;
    column->stride = fits ? view.strides[0] / view.itemsize : 0;
    PyBuffer_Release(&view);
    if (!fits)
        PyErr_Format(PyExc_ValueError, "column '%s' does not have %zd rows", column->name, rows);
    return fits;
}

static bool borrow_column(PyObject *description, Py_ssize_t rows, fitline_column *column) {
    PyObject *values, *owner;
    if (!PyArg_ParseTuple(description, "siOO", &column->name, &column->type, &values, &owner))
        return false;
    if (column->type != FITLINE_ARROW)
        return values == Py_None || borrow_values(values, rows, column);
    column->values = py_arrow_column(values);
    return column->values != NULL;
}

static PyObject *data_from_columns(PyObject *module, PyObject *arguments) {
    PyObject *descriptions;
    Py_ssize_t rows;
    if (!PyArg_ParseTuple(arguments, "O!n", &PyTuple_Type, &descriptions, &rows))
        return NULL;
    Py_ssize_t count = PyTuple_Size(descriptions), ready = 0;
    fitline_column *columns = PyMem_Calloc((size_t)count, sizeof *columns);
    if (!columns)
        return PyErr_NoMemory();
    while (ready < count && borrow_column(PyTuple_GetItem(descriptions, ready), rows, &columns[ready]))
        ready++;
    PyObject *handle = NULL;
    if (ready == count) {
        py_call call;
        fitline_data *data;
        py_begin(&call);
        fitline_status status = fitline_data_from_columns(columns, (size_t)count, rows, &data, &call.error);
        handle = py_end_with(&call, status, module, &py_data_kind, data, arguments);
    }
    PyMem_Free(columns);
    return handle;
}

static int reopen_stream(void *producer, struct ArrowArrayStream *out) {
    if (!py_enter_callback())
        return -1;
    py_take_stream(producer, out);
    return py_leave_callback() ? 0 : -1;
}

static PyObject *data_from_arrow(PyObject *module, PyObject *arguments) {
    PyObject *producer;
    bool reopens;
    fitline_arrow_options options = {.run = py_run(0)};
    struct ArrowArrayStream stream;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &producer, py_to_flag, &options.reread, py_to_flag, &reopens) ||
        !py_take_stream(producer, &stream))
        return NULL;
    options.reopen = reopens ? reopen_stream : NULL;
    options.context = producer;
    py_call call;
    fitline_data *data;
    py_begin(&call);
    fitline_status status = fitline_data_from_arrow(&stream, &options, &data, &call.error);
    return py_end_with(&call, status, module, &py_data_kind, data, producer);
}

static PyObject *data_rows(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_data *data;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_data, &data))
        return NULL;
    return PyLong_FromLongLong(fitline_data_rows(data));
}

static PyObject *data_fingerprint(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_data *data;
    fitline_run run;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_to_data, &data, py_to_run, &run))
        return NULL;
    py_call call;
    uint64_t fingerprint = 0;
    py_begin(&call);
    fitline_status status = fitline_data_fingerprint(data, &run, &fingerprint, &call.error);
    return py_end(&call, status) ? PyLong_FromUnsignedLongLong(fingerprint) : NULL;
}

static PyObject *data_close(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *handle;
    if (!PyArg_ParseTuple(arguments, "O", &handle) || !py_unwrap(handle, &py_data_kind))
        return NULL;
    py_close(handle);
    Py_RETURN_NONE;
}

/* The address of each string's UTF-8, which the string owns. None is empty, and so missing. */
static PyObject *text_addresses(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *texts;
    if (!PyArg_ParseTuple(arguments, "O!", &PyList_Type, &texts))
        return NULL;
    Py_ssize_t count = PyList_Size(texts);
    PyObject *room = PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(char *));
    const char **addresses = room ? (const char **)PyByteArray_AsString(room) : NULL;
    for (Py_ssize_t i = 0; room && i < count; i++) {
        PyObject *text = PyList_GetItem(texts, i);
        Py_ssize_t size = 0;
        addresses[i] = text == Py_None ? "" : PyUnicode_AsUTF8AndSize(text, &size);
        if (addresses[i] && strlen(addresses[i]) == (size_t)size)
            continue;
        if (addresses[i])
            PyErr_SetString(PyExc_ValueError, "text with a zero byte");
        Py_CLEAR(room);
    }
    return room;
}

PyMethodDef py_data_functions[] = {
    PY_FUNCTION(data_from_files), PY_FUNCTION(data_from_matrix), PY_FUNCTION(data_from_columns),
    PY_FUNCTION(data_from_arrow), PY_FUNCTION(data_rows),        PY_FUNCTION(data_fingerprint),
    PY_FUNCTION(data_close),      PY_FUNCTION(text_addresses),   {0}};
