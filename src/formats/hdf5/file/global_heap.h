// Values of variable length, read from a file's global heap and checked on the way.
//
// HDF5 trusts the sizes in a heap, so one flipped bit there makes it overrun a buffer or loop for ever. A dataset or
// attribute stores an ID for each value: its length, the address of a collection of objects, and an index in that.
// See "Disk Format: Level 1E" in the HDF5 File Format Specification.
#pragma once

#include "base/memory.h"
#include "formats/hdf5/file/library.h"

typedef struct {
    int descriptor;
    uint64_t file_bytes;
    uint64_t base; // from which addresses count
    size_t address_bytes;
    size_t length_bytes;
} GlobalHeap;

// Of the file that holds `object`.
bool global_heap_find(hid_t object, GlobalHeap *heap);

static inline size_t heap_id_bytes(const GlobalHeap *heap) {
    return 2 * sizeof(uint32_t) + heap->address_bytes;
}

// A type that reads a string or a sequence as its ID.
hid_t heap_value_id_type(const GlobalHeap *heap, hid_t variable);

// A type that reads the strings and sequences in `type` as their IDs, end to end. Negative where it has none.
hid_t heap_id_type(const GlobalHeap *heap, hid_t type);

// Of one item of a string or a sequence; 0 for any other type.
size_t heap_item_bytes(hid_t type);
// Appends that, as a size_t, for each ID of heap_id_type().
bool heap_list_item_bytes(Context *ctx, hid_t type, Buffer *sizes);

// In items, which for a string are bytes.
static inline uint64_t heap_id_length(const char *id) {
    return (uint32_t)load_little_endian(id); // an ID has more than eight bytes
}

typedef struct {
    int descriptor;
    uint64_t address; // 0 for none
    Buffer bytes;
    Buffer objects; // of Bytes, by index
} Collection;

enum { COLLECTIONS_KEPT = 4 };

// The collections that were read last. A zeroed one is empty. Clear it before any of their files is closed.
typedef struct {
    Collection kept[COLLECTIONS_KEPT];
    uint32_t next;
} HeapCache;

void heap_cache_clear(HeapCache *cache);

// Finds the value of an ID, which lasts until the next call. Returns why it cannot, or NULL; check the context too.
const char *heap_fetch(Context *ctx, const GlobalHeap *heap, HeapCache *cache, const char *id, size_t item_bytes,
                       Bytes *value);

// Finds where in the file the bytes of an ID start, without reading them. Returns why it cannot, or NULL.
const char *heap_locate(const GlobalHeap *heap, const char *id, uint64_t *offset);

// H5Aread() in the attribute's own type or one like it. Damage to its heap is a failure, and other errors are HDF5's.
// It takes a small dataset too.
herr_t attribute_fetch(Context *ctx, hid_t attribute, hid_t type, void *values);
