#include "python/batch_file.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// A process may have only 65,530 mappings, so small files are copied.
enum { LARGEST_COPIED_BYTES = 256 << 10 };

// The kernel frees a file a page at a time, which takes about 0.15 s a GiB. The caller need not wait for that.
enum { LEAST_SLOW_BYTES = 64 << 20 };

struct BatchFile {
    atomic_size_t holders;
    char *data;
    size_t size;
    const RecordHeader *schema; // may be NULL
    const RecordHeader **batches;
    size_t count;
};

// Each node has its own, since a consumer may move a child out of its parent. Its children and its dictionary follow
// it, then pointers to those, and then pointers to its buffers.
typedef struct {
    BatchFile *file;
    const RecordHeader *record; // of a whole batch; else NULL
    void *children[];
} Holder;

typedef struct {
    BatchFile *file;
    const int64_t *words; // the next in the record's header
    const char *buffers;
} Walk;

static bool is_mapped(const BatchFile *file) {
    return file->size > LARGEST_COPIED_BYTES;
}

static bool load(BatchFile *file, int descriptor) {
    if (is_mapped(file)) {
        void *data = mmap(NULL, file->size, PROT_READ, MAP_SHARED, descriptor, 0);
        file->data = data == MAP_FAILED ? NULL : data;
        return file->data != NULL;
    }
    file->data = aligned_alloc(RECORD_ALIGNMENT, file->size);
    errno = file->data ? EIO : ENOMEM;
    return file->data && pread(descriptor, file->data, file->size, 0) == (ssize_t)file->size;
}

// The headers are read from the file, since touching each in the mapping would bring in its neighbours too.
static bool find_records(BatchFile *file, int descriptor) {
    RecordHeader header;
    for (size_t start = 0; start < file->size; start += header.bytes) {
        errno = EIO;
        if (pread(descriptor, &header, sizeof header, (off_t)start) != sizeof header || header.bytes == 0 ||
            header.bytes > file->size - start)
            return false;
        if ((file->count & (file->count - 1)) == 0) {
            const RecordHeader **grown =
                (const RecordHeader **)reallocarray((void *)file->batches, 2 * file->count + 1, sizeof(void *));
            if (!grown)
                return false;
            file->batches = grown;
        }
        *(header.is_schema ? &file->schema : &file->batches[file->count++]) = (const void *)(file->data + start);
    }
    return true;
}

static void *destroy(void *argument) {
    BatchFile *file = argument;
    if (!is_mapped(file))
        free(file->data);
    else if (file->data)
        (void)munmap(file->data, file->size);
    free((void *)file->batches);
    free(file);
    return NULL;
}

BatchFile *batch_file_open(int descriptor) {
    struct stat status;
    BatchFile *file = fstat(descriptor, &status) == 0 ? calloc(1, sizeof *file) : NULL;
    if (!file)
        return NULL;
    file->holders = 1;
    file->size = (size_t)status.st_size;
    if (load(file, descriptor) && find_records(file, descriptor))
        return file;
    const int cause = errno;
    (void)destroy(file);
    errno = cause;
    return NULL;
}

BatchFile *batch_file_hold(BatchFile *file) {
    file->holders++;
    return file;
}

void batch_file_release(BatchFile *file) {
    pthread_t thread;
    if (--file->holders > 0)
        return;
    if (file->size >= LEAST_SLOW_BYTES && pthread_create(&thread, NULL, destroy, file) == 0)
        (void)pthread_detach(thread);
    else
        (void)destroy(file);
}

size_t batch_file_count(const BatchFile *file) {
    return file->count;
}

uint64_t batch_file_rows(const BatchFile *file, size_t batch) {
    return (uint64_t)((const NodeHeader *)(file->batches[batch] + 1))->length;
}

bool batch_file_has_schema(const BatchFile *file) {
    return file->schema != NULL;
}

// The pages of a batch that has been read leave this process, so a result may be streamed in little memory. They come
// back if they are read again.
static void let_go(Holder *holder) {
    if (holder->record && is_mapped(holder->file)) {
        const size_t skipped = (uintptr_t)holder->record % (size_t)sysconf(_SC_PAGESIZE);
        (void)madvise((char *)holder->record - skipped, skipped + holder->record->bytes, MADV_DONTNEED);
    }
    batch_file_release(holder->file);
    free(holder);
}

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children + (schema->dictionary != NULL); i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    let_go(schema->private_data);
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children + (array->dictionary != NULL); i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    let_go(array->private_data);
    array->release = NULL;
}

// Takes the next node. Its holder has a pointer to each of its children and its dictionary, of `size` bytes each, and
// after those to each of its buffers.
static Holder *take_node(Walk *walk, size_t size, const NodeHeader **header) {
    const NodeHeader *node = *header = (const NodeHeader *)walk->words;
    const int64_t *places = (const int64_t *)(node + 1);
    const size_t below = (size_t)(node->children + node->has_dictionary);
    const size_t pointers = below + (size_t)node->buffers;
    walk->words = places + node->buffers;
    Holder *holder = calloc(1, sizeof *holder + pointers * sizeof(void *) + below * size);
    if (!holder)
        return NULL;
    holder->file = batch_file_hold(walk->file);
    for (size_t i = 0; i < below; i++)
        holder->children[i] = (char *)(holder->children + pointers) + i * size;
    for (size_t i = 0; i < (size_t)node->buffers;
         i++) // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside the file
        holder->children[below + i] =
            places[i] == NO_BUFFER ? NULL : (void *)((uintptr_t)walk->buffers + (uintptr_t)places[i]);
    return holder;
}

static bool take_schema(Walk *walk, struct ArrowSchema *schema) {
    const NodeHeader *node = NULL;
    Holder *holder = take_node(walk, sizeof *schema, &node);
    if (!holder)
        return false;
    const int64_t below = node->children + node->has_dictionary;
    *schema = (struct ArrowSchema){holder->children[below],
                                   holder->children[below + 1],
                                   holder->children[below + 2],
                                   node->flags,
                                   node->children,
                                   (struct ArrowSchema **)holder->children,
                                   node->has_dictionary ? holder->children[node->children] : NULL,
                                   release_schema,
                                   holder};
    bool ok = true;
    for (int64_t i = 0; ok && i < below; i++)
        ok = take_schema(walk, holder->children[i]);
    if (!ok)
        release_schema(schema);
    return ok;
}

static bool take_array(Walk *walk, struct ArrowArray *array) {
    const NodeHeader *node = NULL;
    Holder *holder = take_node(walk, sizeof *array, &node);
    if (!holder)
        return false;
    const int64_t below = node->children + node->has_dictionary;
    *array = (struct ArrowArray){node->length,
                                 node->null_count,
                                 node->offset,
                                 node->buffers,
                                 node->children,
                                 (const void **)holder->children + below,
                                 (struct ArrowArray **)holder->children,
                                 node->has_dictionary ? holder->children[node->children] : NULL,
                                 release_array,
                                 holder};
    bool ok = true;
    for (int64_t i = 0; ok && i < below; i++)
        ok = take_array(walk, holder->children[i]);
    if (!ok)
        release_array(array);
    return ok;
}

static Walk walk_of(BatchFile *file, const RecordHeader *record) {
    return (Walk){file, (const int64_t *)(record + 1), (const char *)record + record->header_bytes};
}

bool batch_file_schema(BatchFile *file, struct ArrowSchema *schema) {
    Walk walk = walk_of(file, file->schema);
    schema->release = NULL;
    return take_schema(&walk, schema);
}

bool batch_file_batch(BatchFile *file, size_t index, struct ArrowArray *batch) {
    Walk walk = walk_of(file, file->batches[index]);
    batch->release = NULL;
    if (!take_array(&walk, batch))
        return false;
    ((Holder *)batch->private_data)->record = file->batches[index];
    return true;
}
