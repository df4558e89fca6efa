/* One fit for each group. */
#include "binding.h"

enum { GROUP_STATISTICS = 5 };

/* From the handle of a model that was fitted by group. */
static int py_to_groups(PyObject *object, void *out) {
    fitline_model *model;
    if (!py_to_model(object, &model))
        return 0;
    const fitline_groups *groups = *(const fitline_groups **)out = fitline_model_groups(model);
    if (!groups)
        PyErr_SetString(PyExc_TypeError, "expected a model that was fitted by group");
    return groups != NULL;
}

static PyObject *model_has_groups(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_model, &model))
        return NULL;
    return PyBool_FromLong(fitline_model_groups(model) != NULL);
}

static PyObject *groups_model(PyObject *module, PyObject *arguments) {
    PyObject *owner;
    const fitline_groups *groups;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "On", &owner, &index) || !py_to_groups(owner, &groups))
        return NULL;
    py_call call;
    const fitline_model *model;
    py_begin(&call);
    fitline_status status = fitline_groups_model(groups, (size_t)index, &model, &call.error);
    return py_end(&call, status) ? py_wrap_part(module, &py_model_kind, model, owner) : NULL;
}

static PyObject *groups_names(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const fitline_groups *groups;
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
    const fitline_groups *groups;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_groups, &groups))
        return NULL;
    size_t rows = 0, responses = fitline_groups_response_count(groups);
    const fitline_summary *s;
    for (size_t i = 0; (s = summary_at(groups, i)); i++)
        rows += s->coefficient_count;
    PyObject *room = py_doubles(NULL, rows * (PY_COEFFICIENT_STATISTICS + GROUP_STATISTICS));
    if (!room)
        return NULL;
    double *next = (double *)PyByteArray_AsString(room);
    PyObject *terms = PyList_New(0);
    for (size_t i = 0; (s = summary_at(groups, i)); i++)
        for (size_t k = 0; terms && k < s->coefficient_count; k++) {
            size_t group = i / responses;
            const double statistics[GROUP_STATISTICS] = {(double)s->n, s->sigma, s->r_squared, (double)group,
                                                         (double)(i % responses)};
            next = mempcpy(py_copy_coefficient(next, &s->coefficients[k]), statistics, sizeof statistics);
            terms = py_append(terms, PyUnicode_InternFromString(s->coefficients[k].term));
        }
    return Py_BuildValue("NNN", terms ? list_responses(groups) : NULL, terms, room);
}

PyMethodDef py_group_functions[] = {PY_FUNCTION(model_has_groups),
                                    PY_FUNCTION(groups_model),
                                    PY_FUNCTION(groups_names),
                                    PY_FUNCTION(groups_table),
                                    {0}};
