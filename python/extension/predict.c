/* A model applied to rows: predictions, scores and residuals. */
#include "binding.h"

/* Fills `values`; if that is None, returns the doubles instead. Then the counts of inestimable rows
 * and of those whose group has no fit. */
static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    fitline_data *data;
    const fitline_settings *given;
    py_array values;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", py_to_model, &model, py_to_data, &data, py_to_settings,
                          &given, py_to_array, &values))
        return NULL;
    fitline_predict_counts counts = {0};
    py_call call;
    py_output output;
    const fitline_writer *writer = py_output_open(&output);
    py_begin(&call);
    fitline_status status =
        values.items ? fitline_predict(model, data, &given->predict, values.items, fitline_data_rows(data),
                                       &counts, &call.error)
                     : fitline_predict_stream(model, data, &given->predict, writer, &counts, &call.error);
    return Py_BuildValue("NLL", py_output_close(&output, &call, status), (long long)counts.inestimable,
                         (long long)counts.unfitted);
}

static PyObject *prediction_errors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    fitline_data *data;
    fitline_run run;
    py_array errors;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", py_to_model, &model, py_to_data, &data, py_to_run, &run,
                          py_to_array, &errors))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_prediction_errors(model, data, &run, errors.items,
                                                             fitline_data_rows(data), &call.error));
}

static PyObject *written_scores(const fitline_score *scores, size_t count, fitline_format format) {
    py_call call;
    py_output output;
    py_begin(&call);
    fitline_status status = fitline_scores_write(scores, count, format, py_output_open(&output), &call.error);
    return py_output_close(&output, &call, status);
}

/* As text, and as JSON. */
static PyObject *score(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    fitline_data *data;
    fitline_run run;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_model, &model, py_to_data, &data, py_to_run, &run))
        return NULL;
    size_t count = fitline_model_response_count(model);
    fitline_score *scores = PyMem_Calloc(count, sizeof *scores);
    if (!scores)
        return PyErr_NoMemory();
    py_call call;
    py_begin(&call);
    fitline_status status = fitline_model_score(model, data, &run, scores, &call.error);
    PyObject *text = py_end(&call, status) ? written_scores(scores, count, FITLINE_TEXT) : NULL;
    PyObject *json = text ? written_scores(scores, count, FITLINE_JSON) : NULL;
    PyMem_Free(scores);
    return Py_BuildValue("NN", text, json);
}

static PyObject *residuals(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    fitline_data *data;
    fitline_run run;
    Py_ssize_t response;
    py_array records;
    if (!PyArg_ParseTuple(arguments, "O&O&O&nO&", py_to_model, &model, py_to_data, &data, py_to_run, &run,
                          &response, py_to_array, &records))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(
        &call, fitline_residuals(model, (size_t)response, data, &run, records.items, &call.error));
}

static PyObject *residuals_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    fitline_model *model;
    fitline_data *data;
    fitline_run run;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&O&O&y", py_to_model, &model, py_to_data, &data, py_to_run, &run,
                          &path))
        return NULL;
    py_call call;
    py_begin(&call);
    return py_end_with_none(&call, fitline_residuals_save(model, data, &run, path, &call.error));
}

PyMethodDef py_predict_functions[] = {PY_FUNCTION(predict),        PY_FUNCTION(prediction_errors),
                                      PY_FUNCTION(score),          PY_FUNCTION(residuals),
                                      PY_FUNCTION(residuals_save), {0}};
