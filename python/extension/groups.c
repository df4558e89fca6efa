/* One fit for each group. */
#include "binding.h"

PY_DEFINE_KIND(groups)

enum { GROUP_FIGURES = 5 };

static PyObject *fit_groups(PyObject *module, PyObject *arguments) {
    const char *formula;
    fitline_data *data;
    const fitline_settings *given;
    if (!PyArg_ParseTuple(arguments, "zO&O&", &formula, py_to_data, &data, py_to_settings, &given))
        return NULL;
    py_call call;
    fitline_groups *groups;
    py_begin(&call);
    fitline_status status = fitline_fit_groups(formula, given->by, data, &given->fit, &groups, &call.error);
    return py_end_with(&call, status, module, &py_groups_kind, groups, NULL);
}

static PyObject *groups_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_groups *groups;
    fitline_format format;
    fitline_run run;
    if (!PyArg_ParseTuple(arguments, "O&iO&", py_to_groups, &groups, &format, py_to_run, &run))
        return NULL;
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_groups_write(groups, format, &run, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

static PyObject *groups_warnings(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_groups *groups;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_groups, &groups))
        return NULL;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && fitline_groups_warning(groups, i); i++)
        list = py_append(list, PyUnicode_FromString(fitline_groups_warning(groups, i)));
    return list;
}

static PyObject *groups_names(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_groups *groups;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_groups, &groups))
        return NULL;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < fitline_groups_count(groups); i++)
        list = py_append(list, PyUnicode_FromString(fitline_groups_get(groups, i)->name));
    return list;
}

/* Every group's summaries, counted through. */
static const fitline_summary *summary_at(const fitline_groups *groups, size_t index) {
    size_t responses = fitline_groups_response_count(groups);
    const fitline_group *group = fitline_groups_get(groups, index / responses);
    return group ? &group->summaries[index % responses] : NULL;
}

static PyObject *list_responses(const fitline_groups *groups) {
    PyObject *list = PyList_New(0);
    for (size_t r = 0; list && r < fitline_groups_response_count(groups) && summary_at(groups, r); r++)
        list = py_append(list, PyUnicode_FromString(summary_at(groups, r)->response));
    return list;
}

/* The responses; then for each coefficient of each summary, its term and a row of doubles. */
static PyObject *groups_table(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_groups *groups;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_groups, &groups))
        return NULL;
    size_t rows = 0, responses = fitline_groups_response_count(groups);
    const fitline_summary *s;
    for (size_t i = 0; (s = summary_at(groups, i)); i++)
        rows += s->coefficient_count;
    PyObject *room = py_doubles(NULL, rows * (PY_COEFFICIENT_FIGURES + GROUP_FIGURES));
    if (!room)
        return NULL;
    double *next = (double *)PyByteArray_AsString(room);
    PyObject *terms = PyList_New(0);
    for (size_t i = 0; (s = summary_at(groups, i)); i++)
        for (size_t k = 0; terms && k < s->coefficient_count; k++) {
            size_t group = i / responses;
            const double figures[GROUP_FIGURES] = {(double)s->n, s->sigma, s->r_squared, (double)group,
                                                   (double)(i % responses)};
            next = mempcpy(py_copy_coefficient(next, &s->coefficients[k]), figures, sizeof figures);
            terms = py_append(terms, PyUnicode_InternFromString(s->coefficients[k].term));
        }
    return Py_BuildValue("NNN", terms ? list_responses(groups) : NULL, terms, room);
}

PyMethodDef py_group_functions[] = {PY_FUNCTION(fit_groups),      PY_FUNCTION(groups_write),
                                    PY_FUNCTION(groups_warnings), PY_FUNCTION(groups_names),
                                    PY_FUNCTION(groups_table),    {0}};
