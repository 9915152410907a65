#include "formats/hdf5/file/global_heap.h"

#include "formats/hdf5/file/file.h"
#include "table/files/read_at.h"

#define ID_TAG "relmr: global heap ID"
#define SIGNATURE "GCOL\1"
#define DAMAGED "the heap of its variable-length values is damaged"

// A collection and an object both begin with this many bytes and then their size.
enum { PREFIX_BYTES = 8, ALIGNMENT = 8, SMALLEST_COLLECTION = 4096 };

bool global_heap_find(hid_t object, GlobalHeap *heap) {
    const hid_t file = H5Iget_file_id(object);
    const hid_t creation = H5Fget_create_plist(file);
    hsize_t user_block = 0;
    struct stat status = {0};
    *heap = (GlobalHeap){.descriptor = file_descriptor(object)};
    const bool ok = H5Pget_sizes(creation, &heap->address_bytes, &heap->length_bytes) >= 0 &&
                    H5Pget_userblock(creation, &user_block) >= 0 && fstat(heap->descriptor, &status) == 0;
    heap->base = user_block;
    heap->file_bytes = (uint64_t)status.st_size;
    hdf5_release(creation);
    hdf5_release(file);
    return ok;
}

// HDF5 hands a conversion the stored bytes, so one that does nothing gives the IDs.
static herr_t keep_ids(hid_t source, hid_t target, H5T_cdata_t *data, size_t count, size_t stride,
                       size_t background_stride, void *values, void *background, hid_t transfer) {
    (void)count, (void)stride, (void)background_stride, (void)values, (void)background, (void)transfer;
    if (data->command != H5T_CONV_INIT)
        return data->command == H5T_CONV_FREE || H5Tget_size(source) == H5Tget_size(target) ? 0 : -1;
    char *tag = H5Tget_tag(target);
    const bool is_ours = tag && strcmp(tag, ID_TAG) == 0;
    (void)H5free_memory(tag);
    data->need_bkg = H5T_BKG_NO;
    return is_ours ? 0 : -1;
}

hid_t heap_value_id_type(const GlobalHeap *heap, hid_t variable) {
    const hid_t type = H5Tcreate(H5T_OPAQUE, heap_id_bytes(heap));
    H5T_cdata_t *unused = NULL;
    if (H5Tset_tag(type, ID_TAG) >= 0 && !H5Tfind(variable, type, &unused))
        (void)H5Tregister(H5T_PERS_SOFT, ID_TAG, variable, type, keep_ids); // if this fails, so does the read
    return type;
}

static bool is_variable(hid_t type) {
    return H5Tget_class(type) == H5T_VLEN || H5Tis_variable_str(type) > 0;
}

size_t heap_item_bytes(hid_t type) {
    const hid_t item = H5Tget_class(type) == H5T_VLEN ? H5Tget_super(type) : H5I_INVALID_HID;
    const size_t bytes = item >= 0 ? H5Tget_size(item) : H5Tis_variable_str(type) > 0;
    hdf5_release(item);
    return bytes;
}

bool heap_list_item_bytes(Context *ctx, hid_t type, Buffer *sizes) {
    if (H5Tget_class(type) != H5T_COMPOUND)
        return !is_variable(type) || buffer_append(ctx, sizes, &(size_t){heap_item_bytes(type)}, sizeof(size_t));
    for (int i = 0; !failed(ctx) && i < H5Tget_nmembers(type); i++) {
        const hid_t member = H5Tget_member_type(type, (unsigned)i);
        (void)heap_list_item_bytes(ctx, member, sizes);
        hdf5_release(member);
    }
    return !failed(ctx);
}

hid_t heap_id_type(const GlobalHeap *heap, hid_t type) {
    if (H5Tget_class(type) != H5T_COMPOUND)
        return is_variable(type) ? heap_value_id_type(heap, type) : H5I_INVALID_HID;
    hid_t ids = H5I_INVALID_HID;
    for (int i = 0; i < H5Tget_nmembers(type); i++) {
        const hid_t member = H5Tget_member_type(type, (unsigned)i);
        const hid_t inner = heap_id_type(heap, member);
        char *name = inner < 0 ? NULL : H5Tget_member_name(type, (unsigned)i);
        if (name) {
            const size_t offset = ids < 0 ? 0 : H5Tget_size(ids);
            ids = ids < 0 ? H5Tcreate(H5T_COMPOUND, 1) : ids;
            (void)H5Tset_size(ids, offset + H5Tget_size(inner));
            (void)H5Tinsert(ids, name, offset, inner);
        }
        (void)H5free_memory(name);
        hdf5_release(inner);
        hdf5_release(member);
    }
    return ids;
}

static uint64_t load_number(const char *bytes, size_t size) {
    char word[sizeof(uint64_t)] = {0};
    if (size >= sizeof word)
        return load_little_endian(bytes);
    return load_little_endian(memcpy(word, bytes, size));
}

void heap_cache_clear(HeapCache *cache) {
    for (size_t i = 0; i < COLLECTIONS_KEPT; i++) {
        buffer_free(&cache->kept[i].bytes);
        buffer_free(&cache->kept[i].objects);
    }
    *cache = (HeapCache){0};
}

// Extends `bytes`, which start at `offset`, to `size`.
static const char *read_up_to(Context *ctx, const GlobalHeap *heap, uint64_t offset, uint64_t size, Buffer *bytes) {
    if (offset > heap->file_bytes || size > heap->file_bytes - offset || !buffer_reserve(ctx, bytes, size))
        return DAMAGED;
    const int error = read_at(heap->descriptor, offset + bytes->size, bytes->data + bytes->size, size - bytes->size);
    if (error == 0)
        bytes->size = size;
    return error == 0 ? NULL : read_problem(error);
}

static bool list_objects(Context *ctx, const GlobalHeap *heap, Collection *collection) {
    const Buffer *bytes = &collection->bytes;
    Buffer *objects = &collection->objects;
    const size_t header = round_up(PREFIX_BYTES + heap->length_bytes, ALIGNMENT);
    objects->size = 0;
    for (size_t at = header; bytes->size - at >= header;) {
        const uint64_t index = load_number(bytes->data + at, sizeof(uint16_t));
        const uint64_t size = load_number(bytes->data + at + PREFIX_BYTES, heap->length_bytes);
        if (index == 0) // the free space, whose size counts its header
            return size == bytes->size - at;
        if (size > bytes->size || header + round_up(size, ALIGNMENT) > bytes->size - at)
            return false;
        while (objects->size <= index * sizeof(Bytes))
            if (!buffer_append(ctx, objects, &(Bytes){0}, sizeof(Bytes)))
                return false;
        Bytes *object = (Bytes *)(void *)objects->data + index;
        if (object->data)
            return false;
        *object = (Bytes){bytes->data + at + header, size};
        at += header + round_up(size, ALIGNMENT);
    }
    return true;
}

static const char *load_collection(Context *ctx, const GlobalHeap *heap, uint64_t address, Collection *collection) {
    Buffer *bytes = &collection->bytes;
    collection->address = bytes->size = 0;
    const char *problem = read_up_to(ctx, heap, heap->base + address, SMALLEST_COLLECTION, bytes);
    if (problem || memcmp(bytes->data, SIGNATURE, strlen(SIGNATURE)) != 0)
        return problem ? problem : DAMAGED;
    const uint64_t size = load_number(bytes->data + PREFIX_BYTES, heap->length_bytes);
    problem = size < SMALLEST_COLLECTION ? DAMAGED : read_up_to(ctx, heap, heap->base + address, size, bytes);
    if (problem || !list_objects(ctx, heap, collection))
        return problem ? problem : DAMAGED;
    collection->descriptor = heap->descriptor;
    collection->address = address;
    return NULL;
}

const char *heap_fetch(Context *ctx, const GlobalHeap *heap, HeapCache *cache, const char *id, size_t item_bytes,
                       Bytes *value) {
    const uint64_t size = heap_id_length(id) * item_bytes;
    const uint64_t address = load_number(id + sizeof(uint32_t), heap->address_bytes);
    const uint64_t index = load_number(id + sizeof(uint32_t) + heap->address_bytes, sizeof(uint32_t));
    *value = bytes_of("");
    if (address == 0) // a value that was never written
        return size == 0 ? NULL : DAMAGED;
    Collection *collection = cache->kept;
    while (collection < cache->kept + COLLECTIONS_KEPT &&
           (collection->address != address || collection->descriptor != heap->descriptor))
        collection++;
    if (collection == cache->kept + COLLECTIONS_KEPT) {
        collection = &cache->kept[cache->next++ % COLLECTIONS_KEPT];
        const char *problem = load_collection(ctx, heap, address, collection);
        if (problem)
            return problem;
    }
    const Bytes *objects = (const Bytes *)(void *)collection->objects.data;
    if (index >= collection->objects.size / sizeof *objects || !objects[index].data || objects[index].size != size)
        return DAMAGED;
    *value = objects[index];
    return NULL;
}

const char *heap_locate(const GlobalHeap *heap, const char *id, uint64_t *offset) {
    const uint64_t start = heap->base + load_number(id + sizeof(uint32_t), heap->address_bytes);
    const uint64_t wanted = load_number(id + sizeof(uint32_t) + heap->address_bytes, sizeof(uint32_t));
    const size_t header = round_up(PREFIX_BYTES + heap->length_bytes, ALIGNMENT);
    char prefix[PREFIX_BYTES + sizeof(uint64_t)];
    int error = start < heap->file_bytes ? read_at(heap->descriptor, start, prefix, sizeof prefix) : READ_CUT_SHORT;
    if (error != 0)
        return read_problem(error);
    const uint64_t total = load_number(prefix + PREFIX_BYTES, heap->length_bytes);
    if (memcmp(prefix, SIGNATURE, strlen(SIGNATURE)) != 0 || total > heap->file_bytes - start)
        return DAMAGED;
    for (uint64_t at = header, seen = 0; at + header <= total && seen < UINT16_MAX; seen++) {
        if ((error = read_at(heap->descriptor, start + at, prefix, sizeof prefix)) != 0)
            return read_problem(error);
        const uint64_t index = load_number(prefix, sizeof(uint16_t));
        const uint64_t size = load_number(prefix + PREFIX_BYTES, heap->length_bytes);
        if (index == 0 || size > total - at - header)
            break;
        *offset = start + at + header;
        if (index == wanted)
            return size == heap_id_length(id) ? NULL : DAMAGED;
        at += header + round_up(size, ALIGNMENT);
    }
    return DAMAGED;
}

static herr_t read_whole(hid_t holder, hid_t type, void *values) {
    return H5Iget_type(holder) == H5I_DATASET ? H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)
                                              : H5Aread(holder, type, values);
}

static const char *check_attribute(Context *ctx, hid_t attribute, hid_t type, size_t item_bytes) {
    GlobalHeap heap;
    if (!global_heap_find(attribute, &heap))
        return DAMAGED;
    const hid_t space = H5Iget_type(attribute) == H5I_DATASET ? H5Dget_space(attribute) : H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const hid_t id_type = heap_value_id_type(&heap, type);
    char *ids = count < 0 ? NULL : allocate_zeroed(ctx, (size_t)count, heap_id_bytes(&heap));
    const char *problem = ids && read_whole(attribute, id_type, ids) >= 0 ? NULL : DAMAGED;
    HeapCache cache = {0};
    Bytes value;
    for (size_t i = 0; !problem && i < (size_t)count; i++)
        problem = heap_fetch(ctx, &heap, &cache, ids + i * heap_id_bytes(&heap), item_bytes, &value);
    heap_cache_clear(&cache);
    free(ids);
    hdf5_release(id_type);
    hdf5_release(space);
    return problem;
}

herr_t attribute_fetch(Context *ctx, hid_t attribute, hid_t type, void *values) {
    const char *problem = is_variable(type) ? check_attribute(ctx, attribute, type, heap_item_bytes(type)) : NULL;
    if (!problem)
        return read_whole(attribute, type, values);
    Arena arena = {.ctx = ctx};
    const char *file = object_file_name(&arena, attribute);
    record_failure(ctx, STATUS_FAILED, "cannot read an attribute in %s: %s", file ? file : "", problem);
    arena_free(&arena);
    return -1;
}
