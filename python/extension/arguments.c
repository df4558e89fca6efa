/* Python's values as the library's. */
#include "binding.h"

int py_to_flag(PyObject *object, void *flag) {
    int truth = PyObject_IsTrue(object);
    *(bool *)flag = truth > 0;
    return truth >= 0;
}

int py_to_run(PyObject *threads, void *run) {
    int count;
    if (!PyArg_Parse(threads, "i", &count))
        return 0;
    *(fitline_run *)run = py_run(count);
    return 1;
}

int py_to_array(PyObject *object, void *array) {
    Py_buffer view = {.itemsize = 1};
    if (object != Py_None && PyObject_GetBuffer(object, &view, PyBUF_CONTIG) != 0)
        return 0;
    *(py_array *)array = (py_array){view.buf, (size_t)(view.len / view.itemsize)};
    PyBuffer_Release(&view);
    return 1;
}

int py_read_dict(PyObject *dict, const char *format, char **keys, ...) {
    PyObject *no_arguments = PyTuple_New(0);
    va_list targets;
    va_start(targets, keys);
    int is_read = PyArg_VaParseTupleAndKeywords(no_arguments, dict, format, keys, targets);
    va_end(targets);
    Py_XDECREF(no_arguments);
    return is_read;
}

PyObject *py_borrow_strings(PyObject *tuple, const char *const **strings, size_t *count) {
    Py_ssize_t size = PyTuple_Size(tuple);
    PyObject *room = size < 0 ? NULL : PyByteArray_FromStringAndSize(NULL, size * (Py_ssize_t)sizeof(char *));
    if (!room)
        return NULL;
    const char **items = (const char **)PyByteArray_AsString(room);
    for (Py_ssize_t i = 0; i < size; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &items[i])) {
            Py_DECREF(room);
            return NULL;
        }
    *strings = items;
    *count = (size_t)size;
    return room;
}

static bool describe_matrix(const Py_buffer *x, const Py_buffer *y, fitline_matrix *matrix) {
    bool is_double = strchr(x->format, 'd');
    if (x->ndim != 2 || (!is_double && !strchr(x->format, 'f')) ||
        (y->obj && (y->ndim != 1 || y->shape[0] != x->shape[0] || y->itemsize != x->itemsize))) {
        PyErr_SetString(PyExc_ValueError,
                        "expected a matrix of floats, and one of the same type for each row");
        return false;
    }
    *matrix = (fitline_matrix){.x = x->buf,
                               .y = y->buf,
                               .rows = x->shape[0],
                               .columns = (size_t)x->shape[1],
                               .type = is_double ? FITLINE_DOUBLE : FITLINE_FLOAT,
                               .column_major = !PyBuffer_IsContiguous(x, 'C')};
    return true;
}

PyObject *py_borrow_matrix(PyObject *x, PyObject *y, fitline_matrix *matrix) {
    Py_buffer rows = {0}, responses = {0};
    PyObject *held = NULL;
    if (PyObject_GetBuffer(x, &rows, PyBUF_ANY_CONTIGUOUS | PyBUF_FORMAT) == 0 &&
        (y == Py_None || PyObject_GetBuffer(y, &responses, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) == 0) &&
        describe_matrix(&rows, &responses, matrix))
        held = PyTuple_Pack(2, x, y); /* NumPy does not move an array that has another owner */
    PyBuffer_Release(&rows);
    PyBuffer_Release(&responses);
    return held;
}
