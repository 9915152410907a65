// The module relmr._batches: batch files as Python objects and as Arrow streams. It links neither MPI nor HDF5, so it
// loads beside any other library.
#define Py_LIMITED_API 0x03090000
#include <Python.h>

#include "python/batch_file.h"
#include "python/batch_writer.h"

#include <sys/mman.h>

#define FILE_NAME "relmr.batch_file"
#define STREAM_NAME "arrow_array_stream"

// Arrow's C stream interface fixes this declaration.
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

// It needs no Python, so a consumer may use it on any thread, and release it at any time.
typedef struct {
    BatchFile *schema;
    size_t next;
    size_t count;
    struct {
        BatchFile *file;
        size_t index;
    } batches[];
} Stream;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    return batch_file_schema(((Stream *)stream->private_data)->schema, schema) ? 0 : ENOMEM;
}

static int get_next(struct ArrowArrayStream *base, struct ArrowArray *batch) {
    Stream *stream = base->private_data;
    batch->release = NULL;
    if (stream->next == stream->count)
        return 0;
    if (!batch_file_batch(stream->batches[stream->next].file, stream->batches[stream->next].index, batch))
        return ENOMEM;
    stream->next++;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "out of memory";
}

static void release_stream(struct ArrowArrayStream *base) {
    Stream *stream = base->private_data;
    for (size_t i = 0; i < stream->count; i++)
        batch_file_release(stream->batches[i].file);
    batch_file_release(stream->schema);
    free(stream);
    base->release = NULL;
}

static void free_stream(struct ArrowArrayStream *stream) {
    if (stream->release)
        stream->release(stream);
    free(stream);
}

static void destroy_stream(PyObject *capsule) {
    free_stream(PyCapsule_GetPointer(capsule, STREAM_NAME));
}

static bool add_batch(Stream *stream, PyObject *pair) {
    PyObject *capsule = NULL;
    Py_ssize_t index = 0;
    BatchFile *file = PyArg_ParseTuple(pair, "On", &capsule, &index) ? PyCapsule_GetPointer(capsule, FILE_NAME) : NULL;
    if (file && (size_t)index >= batch_file_count(file))
        PyErr_SetString(PyExc_IndexError, "the file has no such batch");
    if (!file || PyErr_Occurred())
        return false;
    stream->batches[stream->count].file = batch_file_hold(file);
    stream->batches[stream->count++].index = (size_t)index;
    return true;
}

static PyObject *make_stream(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL;
    PyObject *batches = NULL;
    BatchFile *schema = PyArg_ParseTuple(arguments, "OO!", &capsule, &PyList_Type, &batches)
                            ? PyCapsule_GetPointer(capsule, FILE_NAME)
                            : NULL;
    if (!schema || !batch_file_has_schema(schema))
        return schema ? PyErr_Format(PyExc_ValueError, "the file has no schema") : NULL;
    const Py_ssize_t count = PyList_Size(batches);
    struct ArrowArrayStream *base = malloc(sizeof *base);
    Stream *stream = base ? calloc(1, sizeof *stream + (size_t)count * sizeof *stream->batches) : NULL;
    if (!stream) {
        free(base);
        return PyErr_NoMemory();
    }
    stream->schema = batch_file_hold(schema);
    *base = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, stream};
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < count; i++)
        ok = add_batch(stream, PyList_GetItem(batches, i));
    PyObject *made = ok ? PyCapsule_New(base, STREAM_NAME, destroy_stream) : NULL;
    if (!made)
        free_stream(base);
    return made;
}

static void destroy_file(PyObject *capsule) {
    batch_file_release(PyCapsule_GetPointer(capsule, FILE_NAME));
}

static PyObject *open_file(PyObject *module, PyObject *argument) {
    (void)module;
    const int descriptor = PyObject_AsFileDescriptor(argument);
    BatchFile *file = descriptor >= 0 ? batch_file_open(descriptor) : NULL;
    if (!file)
        return descriptor >= 0 ? PyErr_SetFromErrno(PyExc_OSError) : NULL;
    PyObject *capsule = PyCapsule_New(file, FILE_NAME, destroy_file);
    if (!capsule)
        batch_file_release(file);
    PyObject *rows = capsule ? PyList_New((Py_ssize_t)batch_file_count(file)) : NULL;
    for (size_t i = 0; rows && i < batch_file_count(file); i++)
        (void)PyList_SetItem(rows, (Py_ssize_t)i, PyLong_FromUnsignedLongLong(batch_file_rows(file, i)));
    if (rows && !PyErr_Occurred())
        return Py_BuildValue("NN", capsule, rows);
    Py_XDECREF(capsule);
    Py_XDECREF(rows);
    return NULL;
}

static PyObject *write_files(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *addresses[2] = {NULL, NULL};
    Py_ssize_t count = 0;
    unsigned long long room = 0;
    const char *scratch = NULL;
    if (!PyArg_ParseTuple(arguments, "OOnKy", &addresses[0], &addresses[1], &count, &room, &scratch))
        return NULL;
    const struct ArrowSchema *schema = PyLong_AsVoidPtr(addresses[0]);
    const struct ArrowArray *batches = PyLong_AsVoidPtr(addresses[1]);
    BatchWriter writer = batch_writer(room, *scratch ? scratch : NULL);
    relmr_error error;
    for (Py_ssize_t i = 0; i <= count && !PyErr_Occurred() && PyErr_CheckSignals() == 0; i++) {
        PyThreadState *thread = PyEval_SaveThread();
        const bool ok = batch_writer_add(&writer, schema, i < count ? &batches[i] : NULL, &error);
        PyEval_RestoreThread(thread);
        if (!ok)
            PyErr_Format(PyExc_OSError, "%s", error.message);
    }
    PyObject *files = PyErr_Occurred() ? NULL : Py_BuildValue("ii", writer.files[IN_MEMORY], writer.files[IN_SCRATCH]);
    if (!files)
        batch_writer_close(&writer);
    return files;
}

// conda's Python has no os.memfd_create.
static PyObject *memory_file(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    const int descriptor = memfd_create("relmr", MFD_CLOEXEC);
    return descriptor >= 0 ? PyLong_FromLong(descriptor) : PyErr_SetFromErrno(PyExc_OSError);
}

static PyMethodDef FUNCTIONS[] = {{"memory_file", memory_file, METH_NOARGS, NULL},
                                  {"open_file", open_file, METH_O, NULL},
                                  {"make_stream", make_stream, METH_VARARGS, NULL},
                                  {"write_files", write_files, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};

static PyModuleDef MODULE = {PyModuleDef_HEAD_INIT, .m_name = "relmr._batches", .m_methods = FUNCTIONS};

// NOLINTNEXTLINE(readability-identifier-naming): Python looks for this name
PyMODINIT_FUNC PyInit__batches(void) {
    return PyModuleDef_Init(&MODULE);
}
