/* What the files of the extension share. A function that can fail leaves an exception set. */
#ifndef PY_BINDING_H
#define PY_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdlib.h>
#include <string.h>

#include "fitline.h"

/* ---- The module ----------------------------------------------------------------------------- */

/* Each file ends with a table of its functions, which module.c adds. _core.pyi describes them. */
extern PyMethodDef py_data_functions[], py_fit_functions[], py_group_functions[], py_model_functions[],
    py_moments_functions[], py_predict_functions[], py_objective_functions[], py_search_functions[],
    py_stepper_functions[], py_simulate_functions[], py_figure_functions[], py_estimator_functions[],
    py_piece_functions[], py_arrow_functions[], py_option_functions[], py_result_functions[];

/* Rows of such a table: for (module, arguments), and for (module, arguments, keywords). */
/* clang-format off */
#define PY_FUNCTION(name) {#name, name, METH_VARARGS, NULL}
#define PY_KEYWORD_FUNCTION(name) {#name, (PyCFunction)(void (*)(void))(name), METH_VARARGS | METH_KEYWORDS, NULL}
/* clang-format on */

typedef struct {
    PyObject *handle_type;
} py_module_state;

/* ---- Handles -------------------------------------------------------------------------------- */

typedef struct {
    const char *name;
    void (*destroy)(void *pointer);
} py_kind;

extern PyType_Spec py_handle_spec;

/* An object that owns `pointer`, even if this fails, and keeps `borrowed` alive. That may be NULL. */
PyObject *py_wrap(PyObject *module, const py_kind *kind, void *pointer, PyObject *borrowed);
/* An object for a `pointer` that lives as long as `owner`, which it keeps alive. */
PyObject *py_wrap_part(PyObject *module, const py_kind *kind, const void *pointer, PyObject *owner);
/* NULL unless `object` is a handle of this kind. */
void *py_unwrap(PyObject *object, const py_kind *kind);

/* Destroys what a handle owns now. It is then of no kind. */
void py_close(PyObject *object);

/* For the library's type fitline_NAME, defines py_NAME_kind and the "O&" converter py_to_NAME. */
#define PY_DEFINE_KIND(name)                                                                                 \
    static void destroy_##name(void *pointer) {                                                              \
        fitline_##name##_destroy(pointer);                                                                   \
    }                                                                                                        \
    const py_kind py_##name##_kind = {#name, destroy_##name};                                                \
    int py_to_##name(PyObject *object, void *out) {                                                          \
        return (*(fitline_##name **)out = py_unwrap(object, &py_##name##_kind)) != NULL;                     \
    }
#define PY_DECLARE_KIND(name)                                                                                \
    extern const py_kind py_##name##_kind;                                                                   \
    int py_to_##name(PyObject *object, void *out)

PY_DECLARE_KIND(data);
PY_DECLARE_KIND(model);
PY_DECLARE_KIND(moments);
PY_DECLARE_KIND(objective);
PY_DECLARE_KIND(grid);
PY_DECLARE_KIND(descent);

/* ---- Calls into the library ----------------------------------------------------------------- */

typedef struct py_call py_call;

struct py_call {
    fitline_error error;
    PyThreadState *thread;
    py_call *outer; /* a callback may call the library in turn */
    double next_check;
    bool has_raised; /* a signal handler or a callback did, and its exception is waiting */
};

/* For a call that is too short to release the GIL. False, with the exception that fits, if it failed. */
bool py_succeeded(fitline_status status, const fitline_error *error);

/* Releases the GIL. */
void py_begin(py_call *call);
/* Takes it back. False, with the exception that fits, unless the call succeeded. */
bool py_end(py_call *call, fitline_status status);
/* The same for a call that gives nothing, and for one that gives a handle, as py_wrap takes it. */
PyObject *py_end_with_none(py_call *call, fitline_status status);
PyObject *py_end_with(py_call *call, fitline_status status, PyObject *module, const py_kind *kind,
                      void *pointer, PyObject *borrowed);

/* A run that Ctrl-C cancels, in whichever call it is used. */
fitline_run py_run(int threads);

/* For a callback on the calling thread: takes the GIL, unless an exception is already waiting. */
bool py_enter_callback(void);
/* Releases it again. False if the callback raised. */
bool py_leave_callback(void);

/* ---- Arguments: converters for "O&" --------------------------------------------------------- */

int py_to_flag(PyObject *object, void *flag); /* bool */
int py_to_run(PyObject *threads, void *run);  /* fitline_run */
/* From a handle of options.c, which they borrow: `const fitline_settings *`, and fitline_fit_options. */
int py_to_settings(PyObject *handle, void *settings);
int py_to_fit_options(PyObject *handle, void *options);

/* fitline_points, from the tuple of _search.Points, whose array it borrows. */
int py_to_points(PyObject *tuple, void *points);

typedef struct {
    void *items;
    size_t count;
} py_array;

/* py_array, borrowed from an array that the package made for this call. None gives {0}. */
int py_to_array(PyObject *object, void *array);

/* Reads a dict as PyArg_ParseTupleAndKeywords reads keywords. */
int py_read_dict(PyObject *dict, const char *format, char **keys, ...);

/* Borrows native floats as a matrix; `y` may be None. Returns an object to hold while the matrix is in use.
 */
PyObject *py_borrow_matrix(PyObject *x, PyObject *y, fitline_matrix *matrix);
/* The same for a tuple of bytes, as C strings. */
PyObject *py_borrow_strings(PyObject *tuple, const char *const **strings, size_t *count);
/* The same for the dict of _simulate.Simulation. */
PyObject *py_borrow_simulation(PyObject *dict, fitline_simulation *simulation);

/* The models of a tuple of handles, in a list for PyMem_Free. */
const fitline_model **py_list_models(PyObject *handles);

/* Moves out the stream that __arrow_c_stream__ gives. */
bool py_take_stream(PyObject *producer, struct ArrowArrayStream *out);
/* Borrows the column from a handle of arrow.c. */
const fitline_arrow_column *py_arrow_column(PyObject *object);

/* ---- Results -------------------------------------------------------------------------------- */

/* Collects what the library writes, on any thread and without the GIL. */
typedef struct {
    fitline_writer writer;
    char *bytes;
    size_t size, capacity;
} py_output;

const fitline_writer *py_output_open(py_output *output);
/* Ends the call too. Returns what was written, as a bytearray. */
PyObject *py_output_close(py_output *output, py_call *call, fitline_status status);

PyObject *py_doubles(const double *values, size_t count); /* a bytearray; NULL leaves it to be filled */

enum { PY_COEFFICIENT_STATISTICS = 6 };
/* Copies the statistics, from the estimate to conf_high, and returns their end. */
double *py_copy_coefficient(double *out, const fitline_coefficient *coefficient);

/* Appends `item`, whose reference it takes. If that fails, it releases the list and gives NULL. */
PyObject *py_append(PyObject *list, PyObject *item);

#endif
