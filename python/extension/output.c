/* The library's results as Python's values. */
#include "binding.h"

#include <errno.h>

static int collect(void *context, const char *bytes, size_t size) {
    py_output *output = context;
    if (size == 0)
        return 0;
    if (size > output->capacity - output->size) {
        size_t capacity = 2 * output->capacity + size;
        char *grown = realloc(output->bytes, capacity);
        if (!grown)
            return ENOMEM;
        output->bytes = grown;
        output->capacity = capacity;
    }
    memcpy(output->bytes + output->size, bytes, size);
    output->size += size;
    return 0;
}

const fitline_writer *py_output_open(py_output *output) {
    *output = (py_output){.writer = {.write = collect, .context = output}};
    return &output->writer;
}

PyObject *py_output_close(py_output *output, py_call *call, fitline_status status) {
    PyObject *written =
        py_end(call, status) ? PyByteArray_FromStringAndSize(output->bytes, (Py_ssize_t)output->size) : NULL;
    free(output->bytes);
    return written;
}

PyObject *py_doubles(const double *values, size_t count) {
    return PyByteArray_FromStringAndSize((const char *)values, (Py_ssize_t)(count * sizeof *values));
}

double *py_copy_coefficient(double *out, const fitline_coefficient *c) {
    const double statistics[PY_COEFFICIENT_STATISTICS] = {c->estimate, c->std_error, c->t_value,
                                                          c->p_value,  c->conf_low,  c->conf_high};
    return mempcpy(out, statistics, sizeof statistics);
}

PyObject *py_append(PyObject *list, PyObject *item) {
    if (list && (!item || PyList_Append(list, item) != 0))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}
