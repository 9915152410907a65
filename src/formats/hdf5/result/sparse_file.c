// A virtual file driver. HDF5's own drivers would copy each chunk's bytes through rank 0 to learn where it goes.
#include "formats/hdf5/result/sparse_file.h"

#include "base/memory.h"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif
#include <search.h>
#include <stdlib.h>

enum { SPARSE_PAGE_BYTES = 4096 };

const char SPARSE_PLACEHOLDER[1] = {0};

typedef struct {
    uint64_t number;
    char bytes[SPARSE_PAGE_BYTES];
} SparsePage;

typedef struct {
    H5FD_t base;
    SparseFile *file;
} Handle;

static SparseFile *file_of(const H5FD_t *handle) {
    return ((const Handle *)handle)->file;
}

static SparsePage *find_page(const SparseFile *file, uint64_t number) {
    SparsePage *const *found = tfind(&number, &file->pages, compare_u64);
    return found ? *found : NULL;
}

static SparsePage *add_page(SparseFile *file, uint64_t number) {
    SparsePage *page = ARENA_NEW(&file->arena, SparsePage, 1);
    if (page)
        page->number = number;
    if (page && tsearch(page, &file->pages, compare_u64))
        return page;
    record_failure(file->arena.ctx, STATUS_FAILED, "out of memory on rank 0, laying out a result");
    return NULL;
}

void sparse_file_read(const SparseFile *file, uint64_t offset, size_t size, char *target) {
    for (size_t step = 0; size > 0; offset += step, target += step, size -= step) {
        const SparsePage *page = find_page(file, offset / SPARSE_PAGE_BYTES);
        step = min_u64(size, SPARSE_PAGE_BYTES - offset % SPARSE_PAGE_BYTES);
        if (page)
            memcpy(target, page->bytes + offset % SPARSE_PAGE_BYTES, step);
        else
            memset(target, 0, step);
    }
}

static herr_t read_bytes(H5FD_t *handle, H5FD_mem_t type, hid_t transfer, haddr_t offset, size_t size, void *target) {
    (void)type;
    (void)transfer;
    sparse_file_read(file_of(handle), offset, size, target);
    return 0;
}

static herr_t write_bytes(H5FD_t *handle, H5FD_mem_t type, hid_t transfer, haddr_t offset, size_t size,
                          const void *bytes) {
    (void)type;
    (void)transfer;
    SparseFile *file = file_of(handle);
    if (bytes == SPARSE_PLACEHOLDER) {
        file->last_place = offset;
        return 0;
    }
    for (size_t done = 0, step = 0; done < size; offset += step, done += step) {
        SparsePage *page = find_page(file, offset / SPARSE_PAGE_BYTES);
        if (!page && !(page = add_page(file, offset / SPARSE_PAGE_BYTES)))
            return 0; // the context has the failure; a file that HDF5 cannot flush crashes it as the program ends
        step = min_u64(size - done, SPARSE_PAGE_BYTES - offset % SPARSE_PAGE_BYTES);
        memcpy(page->bytes + offset % SPARSE_PAGE_BYTES, (const char *)bytes + done, step);
    }
    return 0;
}

static H5FD_t *open_handle(const char *name, unsigned flags, hid_t access, haddr_t largest) {
    (void)name;
    (void)flags;
    (void)largest;
    SparseFile *const *file = H5Pget_driver_info(access);
    Handle *handle = file ? allocate_zeroed((*file)->arena.ctx, 1, sizeof *handle) : NULL;
    if (handle)
        handle->file = *file;
    return (H5FD_t *)handle;
}

static herr_t close_handle(H5FD_t *handle) {
    free(handle);
    return 0;
}

// Space is given out as in a file on disk.
static herr_t list_features(const H5FD_t *handle, unsigned long *features) {
    (void)handle;
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA | H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
    return 0;
}

static haddr_t get_size(const H5FD_t *handle, H5FD_mem_t type) {
    (void)type;
    return file_of(handle)->size;
}

static herr_t set_size(H5FD_t *handle, H5FD_mem_t type, haddr_t size) {
    (void)type;
    file_of(handle)->size = size;
    return 0;
}

static const H5FD_class_t DRIVER = {
#if H5_VERSION_GE(1, 13, 0)
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED + 117, // among those that need no registration
#endif
    .name = "relmr_sparse",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .fapl_size = sizeof(SparseFile *),
    .open = open_handle,
    .close = close_handle,
    .query = list_features,
    .get_eoa = get_size,
    .set_eoa = set_size,
    .get_eof = get_size,
    .read = read_bytes,
    .write = write_bytes,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

hid_t sparse_file_create(SparseFile *file, hid_t creation, hid_t access, hid_t *driver) {
    *driver = H5FDregister(&DRIVER);
    return *driver < 0 || H5Pset_driver(access, *driver, (const void *)&file) < 0
               ? H5I_INVALID_HID
               : H5Fcreate("/relmr-result", H5F_ACC_TRUNC, creation, access);
}

void sparse_file_free(SparseFile *file) {
    Context *ctx = file->arena.ctx;
    tdestroy(file->pages, leave_to_arena);
    arena_free(&file->arena);
    *file = (SparseFile){.arena.ctx = ctx};
}
