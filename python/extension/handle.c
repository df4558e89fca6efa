/* The one Python type, which owns a handle of the library. */
#include "binding.h"

typedef struct {
    PyObject base;
    const py_kind *kind;
    void *pointer;
    PyObject *borrowed;
    bool is_part; /* of what it borrows, which then destroys it */
} handle;

/* There is no `clear`: what a handle borrows must outlive it, so a cycle is broken elsewhere. */
static int visit_handle(PyObject *object, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(object));
    Py_VISIT(((handle *)object)->borrowed);
    return 0;
}

static void free_handle(PyObject *object) {
    handle *self = (handle *)object;
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject_GC_UnTrack(object);
    if (!self->is_part)
        self->kind->destroy(self->pointer);
    Py_XDECREF(self->borrowed);
    PyObject_GC_Del(object);
    Py_DECREF(type);
}

static PyType_Slot slots[] = {{Py_tp_dealloc, free_handle}, {Py_tp_traverse, visit_handle}, {0}};

PyType_Spec py_handle_spec = {.name = "fitline._core.Handle",
                              .basicsize = sizeof(handle),
                              .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE |
                                       Py_TPFLAGS_DISALLOW_INSTANTIATION,
                              .slots = slots};

PyObject *py_wrap(PyObject *module, const py_kind *kind, void *pointer, PyObject *borrowed) {
    const py_module_state *state = PyModule_GetState(module);
    handle *self = (handle *)PyType_GenericAlloc((PyTypeObject *)state->handle_type, 0);
    if (!self) {
        kind->destroy(pointer);
        return NULL;
    }
    self->kind = kind;
    self->pointer = pointer;
    self->borrowed = Py_XNewRef(borrowed);
    return &self->base;
}

static void destroy_nothing(void *pointer) {
    (void)pointer;
}

PyObject *py_wrap_part(PyObject *module, const py_kind *kind, const void *pointer, PyObject *owner) {
    static const py_kind unowned = {"nothing", destroy_nothing};
    handle *self = (handle *)py_wrap(module, &unowned, (void *)pointer, owner);
    if (!self)
        return NULL;
    self->kind = kind;
    self->is_part = true;
    return &self->base;
}

void py_close(PyObject *object) {
    static const py_kind closed = {"nothing", destroy_nothing};
    handle *self = (handle *)object;
    const py_kind *kind = self->kind;
    self->kind = &closed;
    kind->destroy(self->pointer);
}

void *py_unwrap(PyObject *object, const py_kind *kind) {
    if (PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) == free_handle && ((handle *)object)->kind == kind)
        return ((handle *)object)->pointer;
    return PyErr_Format(PyExc_TypeError, "expected a handle of %s", kind->name);
}
