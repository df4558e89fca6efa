/* A call into the library: the GIL, signals, and a status as an exception. */
#include "binding.h"

#include <math.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const double CHECK_SECONDS = 0.05;
enum { WORK_PER_WAIT = 50 };

/* An objective keeps its callbacks from one call to the next, so they cannot carry the call themselves. */
static _Thread_local py_call *current;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void py_begin(py_call *call) {
    call->outer = current;
    call->next_check = now() + CHECK_SECONDS;
    call->has_raised = false;
    call->thread = PyEval_SaveThread();
    current = call;
}

static void raise_failure(fitline_status status, const fitline_error *error) {
    PyObject *messages = PyImport_ImportModule("fitline._errors");
    if (!messages)
        return;
    PyObject *exception =
        PyObject_CallMethod(messages, "exception", "iyi", (int)status, error->message, error->system_code);
    Py_DECREF(messages);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
}

bool py_succeeded(fitline_status status, const fitline_error *error) {
    if (status != FITLINE_OK)
        raise_failure(status, error);
    return status == FITLINE_OK;
}

bool py_end(py_call *call, fitline_status status) {
    current = call->outer;
    PyEval_RestoreThread(call->thread);
    /* A signal that broke off a read is the cause, and the failed read only its effect. */
    if (status != FITLINE_OK && !call->has_raised && PyErr_CheckSignals() == 0)
        raise_failure(status, &call->error);
    return status == FITLINE_OK && !call->has_raised;
}

PyObject *py_end_with_none(py_call *call, fitline_status status) {
    return py_end(call, status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *py_end_with(py_call *call, fitline_status status, PyObject *module, const py_kind *kind,
                      void *pointer, PyObject *borrowed) {
    if (py_end(call, status))
        return py_wrap(module, kind, pointer, borrowed);
    kind->destroy(pointer); /* a callback may have raised too late to stop the call */
    return NULL;
}

bool py_enter_callback(void) {
    if (current->has_raised)
        return false;
    PyEval_RestoreThread(current->thread);
    return true;
}

bool py_leave_callback(void) {
    current->has_raised = PyErr_Occurred() != NULL;
    PyEval_SaveThread();
    return !current->has_raised;
}

/* Only the main thread handles signals. It may have to wait for the GIL, and then asks less often. */
static bool is_not_interrupted(void *context, int64_t done, int64_t total) {
    (void)context, (void)done, (void)total;
    double asked = now();
    if (asked < current->next_check)
        return !current->has_raised;
    if (syscall(SYS_gettid) == getpid() && py_enter_callback()) {
        PyErr_CheckSignals();
        py_leave_callback();
    }
    current->next_check = asked + fmin(CHECK_SECONDS + WORK_PER_WAIT * (now() - asked), 1);
    return !current->has_raised;
}

fitline_run py_run(int threads) {
    return (fitline_run){.threads = threads,
                         .instructions = getenv("FITLINE_INSTRUCTIONS"),
                         .progress = is_not_interrupted,
                         .spelling = FITLINE_AS_KEYWORDS};
}
