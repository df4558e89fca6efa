/* Single columns in Arrow's layout: another library's, or built over NumPy arrays without PyArrow. */
#include "binding.h"

enum { MOST_BUFFERS = 3, CHILDREN = 2 };

typedef struct {
    fitline_arrow_column view;
    struct ArrowSchema schema;
    struct ArrowArray *chunks;
    size_t capacity;
    /* Of a column that was built here. It borrows all that these point to, and so has nothing to release. */
    const void *buffers[MOST_BUFFERS];
    struct ArrowSchema *child_schemas[CHILDREN];
    struct ArrowArray *child_arrays[CHILDREN];
} arrow_column;

static void destroy_column(void *pointer) {
    arrow_column *column = pointer;
    for (size_t i = 0; i < column->view.chunk_count; i++)
        if (column->chunks[i].release)
            column->chunks[i].release(&column->chunks[i]);
    if (column->schema.release)
        column->schema.release(&column->schema);
    PyMem_Free(column->chunks);
    PyMem_Free(column);
}

static const py_kind column_kind = {"Arrow column", destroy_column};

const fitline_arrow_column *py_arrow_column(PyObject *object) {
    const arrow_column *column = py_unwrap(object, &column_kind);
    return column ? &column->view : NULL;
}

static PyObject *create_column(PyObject *module, PyObject *borrowed, arrow_column **out) {
    *out = PyMem_Calloc(1, sizeof **out);
    if (!*out)
        return PyErr_NoMemory();
    (*out)->view.schema = &(*out)->schema;
    return py_wrap(module, &column_kind, *out, borrowed);
}

/* An empty one, at the end. */
static struct ArrowArray *add_chunk(arrow_column *column) {
    if (column->view.chunk_count == column->capacity) {
        size_t capacity = 2 * column->capacity + 1;
        struct ArrowArray *chunks = PyMem_Realloc(column->chunks, capacity * sizeof *chunks);
        if (!chunks) {
            PyErr_NoMemory();
            return NULL;
        }
        column->view.chunks = column->chunks = chunks;
        column->capacity = capacity;
    }
    struct ArrowArray *chunk = &column->chunks[column->view.chunk_count++];
    *chunk = (struct ArrowArray){0};
    return chunk;
}

bool py_take_stream(PyObject *producer, struct ArrowArrayStream *out) {
    PyObject *capsule = PyObject_CallMethod(producer, "__arrow_c_stream__", NULL);
    struct ArrowArrayStream *stream = capsule ? PyCapsule_GetPointer(capsule, "arrow_array_stream") : NULL;
    if (stream) {
        *out = *stream;
        stream->release = NULL;
    }
    Py_XDECREF(capsule);
    return stream != NULL;
}

static bool take_chunks(PyObject *producer, arrow_column *column) {
    struct ArrowArrayStream stream;
    if (!py_take_stream(producer, &stream))
        return false;
    int code = stream.get_schema(&stream, &column->schema);
    struct ArrowArray *chunk = NULL;
    while (code == 0 && (!chunk || chunk->release) && (chunk = add_chunk(column)))
        code = stream.get_next(&stream, chunk);
    const char *reason = code ? stream.get_last_error(&stream) : NULL;
    if (code)
        PyErr_Format(PyExc_OSError, "cannot read the Arrow column: %s", reason ? reason : strerror(code));
    stream.release(&stream);
    column->view.chunk_count -= chunk && !chunk->release;
    return code == 0 && chunk;
}

static bool take_array(PyObject *producer, arrow_column *column) {
    PyObject *pair = PyObject_CallMethod(producer, "__arrow_c_array__", NULL), *first, *second;
    bool is_pair = pair && PyArg_ParseTuple(pair, "OO", &first, &second);
    struct ArrowSchema *schema = is_pair ? PyCapsule_GetPointer(first, "arrow_schema") : NULL;
    struct ArrowArray *array = schema ? PyCapsule_GetPointer(second, "arrow_array") : NULL;
    struct ArrowArray *chunk = array ? add_chunk(column) : NULL;
    if (chunk) {
        column->schema = *schema;
        *chunk = *array;
        schema->release = NULL;
        array->release = NULL;
    }
    Py_XDECREF(pair);
    return chunk != NULL;
}

/* Replaces a table's batches by their one column. Arrow lets a child be moved if its parent is then released.
 */
static bool take_only_child(arrow_column *column) {
    bool fits = column->schema.n_children == 1;
    for (size_t i = 0; i < column->view.chunk_count; i++)
        fits &= column->chunks[i].n_children == 1 && column->chunks[i].offset == 0;
    if (!fits) {
        PyErr_SetString(PyExc_ValueError, "the Arrow table is not one whole column");
        return false;
    }
    for (size_t i = 0; i < column->view.chunk_count; i++) {
        struct ArrowArray batch = column->chunks[i];
        column->chunks[i] = *batch.children[0];
        batch.children[0]->release = NULL;
        batch.release(&batch);
    }
    struct ArrowSchema table = column->schema;
    column->schema = *table.children[0];
    table.children[0]->release = NULL;
    table.release(&table);
    return true;
}

static PyObject *arrow_import(PyObject *module, PyObject *arguments) {
    PyObject *producer;
    arrow_column *column;
    bool is_table;
    if (!PyArg_ParseTuple(arguments, "OO&", &producer, py_to_flag, &is_table))
        return NULL;
    PyObject *handle = create_column(module, NULL, &column);
    if (!handle)
        return NULL;
    bool is_chunked = PyObject_HasAttrString(producer, "__arrow_c_stream__");
    bool is_taken = is_chunked ? take_chunks(producer, column) : take_array(producer, column);
    if (!is_taken || (is_table && !take_only_child(column)))
        Py_CLEAR(handle);
    return handle;
}

static int to_built_column(PyObject *object, void *out) {
    return (*(arrow_column **)out = py_unwrap(object, &column_kind)) != NULL;
}

static bool borrow_buffers(PyObject *arrays, arrow_column *column) {
    column->chunks->buffers = column->buffers;
    for (Py_ssize_t i = 0; i < PyTuple_Size(arrays) && i < MOST_BUFFERS; i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        Py_buffer view = {0};
        if (array != Py_None && PyObject_GetBuffer(array, &view, PyBUF_SIMPLE) != 0)
            return false;
        column->buffers[column->chunks->n_buffers++] = view.buf;
        PyBuffer_Release(&view);
    }
    return true;
}

static void adopt(arrow_column *column, arrow_column *dictionary, arrow_column *const *children) {
    column->schema.dictionary = dictionary ? &dictionary->schema : NULL;
    column->chunks->dictionary = dictionary ? dictionary->chunks : NULL;
    column->schema.children = column->child_schemas;
    column->chunks->children = column->child_arrays;
    for (size_t i = 0; i < CHILDREN && children[i]; i++) {
        column->child_schemas[column->schema.n_children++] = &children[i]->schema;
        column->child_arrays[column->chunks->n_children++] = children[i]->chunks;
    }
}

/* The caller answers for the buffers' sizes. A dictionary and children are columns that this function built.
 */
static PyObject *arrow_build(PyObject *module, PyObject *arguments, PyObject *keywords) {
    static char *keys[] = {"", "", "", "dictionary", "is_ordered", "children", "metadata", NULL};
    const char *format, *metadata = NULL;
    Py_ssize_t rows, metadata_size;
    PyObject *buffers;
    arrow_column *column, *dictionary = NULL, *children[CHILDREN] = {0};
    bool is_ordered = false;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "snO!|O&O&(O&O&)y#", keys, &format, &rows,
                                     &PyTuple_Type, &buffers, to_built_column, &dictionary, py_to_flag,
                                     &is_ordered, to_built_column, &children[0], to_built_column,
                                     &children[1], &metadata, &metadata_size))
        return NULL;
    PyObject *borrowed = PyTuple_Pack(2, arguments, keywords ? keywords : Py_None);
    PyObject *handle = borrowed ? create_column(module, borrowed, &column) : NULL;
    Py_XDECREF(borrowed);
    if (!handle || !add_chunk(column) || !borrow_buffers(buffers, column)) {
        Py_XDECREF(handle);
        return NULL;
    }
    column->schema = (struct ArrowSchema){
        .format = format, .metadata = metadata, .flags = is_ordered ? ARROW_FLAG_DICTIONARY_ORDERED : 0};
    column->chunks->length = rows;
    column->chunks->null_count = column->buffers[0] ? -1 : 0;
    adopt(column, dictionary, children);
    return handle;
}

PyMethodDef py_arrow_functions[] = {PY_FUNCTION(arrow_import), PY_KEYWORD_FUNCTION(arrow_build), {0}};
