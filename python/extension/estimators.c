/* What the scikit-learn estimators call. Arrays are borrowed from the arguments, which outlive the call. */
#include "binding.h"

static bool describe_array(const Py_buffer *view, fitline_array *array) {
    bool is_double = strcmp(view->format, "d") == 0, is_matrix = view->ndim == 2;
    if ((!is_double && strcmp(view->format, "f") != 0) || (view->ndim != 1 && !is_matrix)) {
        PyErr_SetString(PyExc_ValueError, "expected a vector or a matrix of aligned floats");
        return false;
    }
    *array = (fitline_array){.values = view->buf,
                             .type = is_double ? FITLINE_DOUBLE : FITLINE_FLOAT,
                             .rows = (size_t)view->shape[0],
                             .columns = is_matrix ? (size_t)view->shape[1] : 1,
                             .row_stride = view->strides[0] / view->itemsize,
                             .column_stride = is_matrix ? view->strides[1] / view->itemsize : 0};
    return true;
}

/* The package has made the buffer contiguous. */
static int to_buffer(PyObject *object, void *view) {
    Py_buffer held;
    if (PyObject_GetBuffer(object, &held, PyBUF_CONTIG_RO) != 0)
        return 0;
    *(Py_buffer *)view =
        (Py_buffer){.buf = held.buf, .len = held.len / held.itemsize, .itemsize = held.itemsize};
    PyBuffer_Release(&held);
    return 1;
}

enum { SPARSE_FIELDS = 5 };

/* From estimators._inputs.Sparse. */
static bool describe_sparse(PyObject *tuple, fitline_array *array) {
    Py_buffer values, indices, offsets;
    *array = (fitline_array){0};
    if (!PyArg_ParseTuple(tuple, "O&O&O&(nn)O&", to_buffer, &values, to_buffer, &indices, to_buffer, &offsets,
                          &array->rows, &array->columns, py_to_flag, &array->sparse.is_by_columns))
        return false;
    if ((size_t)offsets.len != (array->sparse.is_by_columns ? array->columns : array->rows) + 1) {
        PyErr_SetString(PyExc_ValueError, "the offsets of the sparse X do not fit its shape");
        return false;
    }
    array->values = values.buf;
    array->type = values.itemsize == sizeof(float) ? FITLINE_FLOAT : FITLINE_DOUBLE;
    array->sparse.offsets = offsets.buf;
    array->sparse.indices = indices.buf;
    array->sparse.count = (size_t)(values.len < indices.len ? values.len : indices.len);
    array->sparse.has_long_indices = indices.itemsize == sizeof(int64_t);
    return true;
}

/* fitline_array, from a NumPy array or from estimators._inputs.Columns or Sparse. */
static int to_matrix(PyObject *object, void *out) {
    fitline_array *array = out;
    if (PyTuple_Check(object) && PyTuple_Size(object) == SPARSE_FIELDS)
        return describe_sparse(object, array);
    py_array starts = {0};
    PyObject *owners;
    if (PyTuple_Check(object) && !PyArg_ParseTuple(object, "OO&O", &object, py_to_array, &starts, &owners))
        return 0;
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) != 0)
        return 0;
    bool is_described = describe_array(&view, array);
    PyBuffer_Release(&view);
    array->starts = starts.items;
    array->columns = starts.items ? starts.count : array->columns;
    return is_described;
}

/* fitline_linear_data, from estimators._inputs.Data. */
static int to_data(PyObject *tuple, void *out) {
    fitline_linear_data *data = out;
    PyObject *given;
    fitline_array weights = {0};
    if (!PyArg_ParseTuple(tuple, "O&O&OO&O&", to_matrix, &data->x, to_matrix, &data->y, &given, py_to_flag,
                          &data->no_intercept, py_to_run, &data->run) ||
        (given != Py_None && !to_matrix(given, &weights)))
        return 0;
    data->weights = weights.values;
    return 1;
}

/* Each split is four integers: the address and the count of its training rows, then of its tested ones. */
static fitline_split *make_splits(py_array numbers) {
    const uintptr_t *at = numbers.items;
    fitline_split *splits = calloc(numbers.count / 4, sizeof *splits);
    for (size_t k = 0; splits && k < numbers.count / 4; k++, at += 4) {
        memcpy(&splits[k].train.indices, &at[0], sizeof *at);
        memcpy(&splits[k].test.indices, &at[2], sizeof *at);
        splits[k].train.count = at[1];
        splits[k].test.count = at[3];
    }
    return splits;
}

static bool read_call(PyObject *arguments, PyObject *keywords, fitline_linear_data *data,
                      fitline_linear_options *o) {
    static char *keys[] = {"",
                           "alphas",
                           "l1_ratios",
                           "positive",
                           "most_steps",
                           "sums_errors",
                           "tolerance",
                           "start",
                           "keeps_moments",
                           "is_partial",
                           "moments",
                           "alpha_count",
                           "depth",
                           "splits",
                           "split_count",
                           "family",
                           "classes",
                           "epsilon",
                           "start_intercepts",
                           "start_scale",
                           "keeps_residuals",
                           NULL};
    py_array alphas = {0}, ratios = {0}, start = {0}, splits = {0}, intercepts = {0};
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "O&|O&O&O&nO&dO&O&O&z#ndO&nzndO&dO&", keys, to_data, data, py_to_array,
            &alphas, py_to_array, &ratios, py_to_flag, &o->positive, &o->most_steps, py_to_flag,
            &o->sums_errors, &o->tolerance, py_to_array, &start, py_to_flag, &o->keeps_moments, py_to_flag,
            &o->is_partial, &o->moments, &o->moments_size, &o->alpha_count, &o->depth, py_to_array, &splits,
            &o->split_count, &o->family, &o->classes, &o->epsilon, py_to_array, &intercepts, &o->start_scale,
            py_to_flag, &o->keeps_residuals))
        return false;
    o->alphas = alphas.items;
    o->alpha_count = alphas.items ? alphas.count : o->alpha_count;
    o->l1_ratios = ratios.items;
    o->l1_ratio_count = ratios.count;
    o->start = start.items;
    o->start_intercepts = intercepts.items;
    if (splits.count && !(o->splits = make_splits(splits)))
        return PyErr_NoMemory();
    return true;
}

/* Ends the call, and gives the fields of estimators._base.Solution. */
static PyObject *end_with_solution(py_call *call, fitline_status status, fitline_linear *s,
                                   const fitline_array *x, const fitline_linear_options *options) {
    PyObject *fields = NULL;
    if (py_end(call, status)) {
        size_t alphas = s->alphas ? options->alpha_count * options->l1_ratio_count : 0;
        size_t errors = s->errors && !s->alphas ? s->count : alphas * options->split_count;
        fields = Py_BuildValue(
            "NNNNdnNNny#Nd", py_doubles(s->coefficients, s->count * x->columns),
            py_doubles(s->intercepts, s->count), py_doubles(s->gaps, s->count),
            PyByteArray_FromStringAndSize((const char *)s->steps, (Py_ssize_t)(s->count * sizeof *s->steps)),
            s->worst_gap, s->rank, py_doubles(s->alphas, alphas), py_doubles(s->errors, errors), s->best,
            s->moments, s->moments_size, py_doubles(s->residuals, s->residuals ? s->count * x->rows : 0),
            s->scale);
    }
    fitline_linear_destroy(s);
    return fields;
}

static PyObject *solve_with(__typeof__(fitline_linear_fit) solve, PyObject *arguments, PyObject *keywords) {
    fitline_linear_data data;
    fitline_linear_options options = {0};
    if (!read_call(arguments, keywords, &data, &options))
        return NULL;
    py_call call;
    fitline_linear *solution;
    py_begin(&call);
    fitline_status status = solve(&data, &options, &solution, &call.error);
    free((void *)options.splits);
    return end_with_solution(&call, status, solution, &data.x, &options);
}

static PyObject *linear_fit(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    return solve_with(fitline_linear_fit, arguments, keywords);
}

static PyObject *linear_path(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    return solve_with(fitline_linear_path, arguments, keywords);
}

static PyObject *linear_validate(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    return solve_with(fitline_linear_validate, arguments, keywords);
}

static PyObject *linear_leave_one_out(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    return solve_with(fitline_linear_leave_one_out, arguments, keywords);
}

static PyObject *linear_glm(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    return solve_with(fitline_linear_glm, arguments, keywords);
}

static PyObject *linear_huber(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    return solve_with(fitline_linear_huber, arguments, keywords);
}

static PyObject *linear_quantile(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_linear_data data;
    double tau, alpha;
    if (!PyArg_ParseTuple(arguments, "O&dd", to_data, &data, &tau, &alpha))
        return NULL;
    py_call call;
    fitline_linear *solution;
    py_begin(&call);
    fitline_status status = fitline_linear_quantile(&data, tau, alpha, &solution, &call.error);
    return end_with_solution(&call, status, solution, &data.x, &(fitline_linear_options){0});
}

static PyObject *linear_predict(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_array x, out;
    py_array coefficients, intercepts;
    fitline_run run;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&", to_matrix, &x, py_to_array, &coefficients, py_to_array,
                          &intercepts, to_matrix, &out, py_to_run, &run))
        return NULL;
    if (coefficients.count != x.columns * out.columns || intercepts.count != out.columns ||
        out.rows != x.rows)
        return PyErr_Format(PyExc_ValueError, "coef_ and intercept_ do not fit %zu features", x.columns);
    fitline_linear linear = {
        .count = out.columns, .coefficients = coefficients.items, .intercepts = intercepts.items};
    py_call call;
    py_begin(&call);
    return py_end_with_none(
        &call, fitline_linear_predict(&linear, &x, &run, out.type, (void *)out.values, &call.error));
}

static PyObject *linear_singular_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *moments;
    Py_ssize_t size;
    py_array out;
    if (!PyArg_ParseTuple(arguments, "y#O&", &moments, &size, py_to_array, &out))
        return NULL;
    py_call call;
    fitline_run run = py_run(0);
    py_begin(&call);
    return py_end_with_none(&call, fitline_linear_singular_values(moments, (size_t)size, &run, out.items,
                                                                  out.count, &call.error));
}

PyMethodDef py_estimator_functions[] = {
    PY_KEYWORD_FUNCTION(linear_fit),      PY_KEYWORD_FUNCTION(linear_path),
    PY_KEYWORD_FUNCTION(linear_validate), PY_KEYWORD_FUNCTION(linear_leave_one_out),
    PY_KEYWORD_FUNCTION(linear_glm),      PY_KEYWORD_FUNCTION(linear_huber),
    PY_FUNCTION(linear_quantile),         PY_FUNCTION(linear_predict),
    PY_FUNCTION(linear_singular_values),  {0}};
