#include "formats/hdf5/stream/filters.h"

#include "formats/hdf5/stream/codecs.h"

#define LARGEST_CHUNK ((uint64_t)UINT32_MAX)

enum { USUAL_RATIO = 4, LZF_SIZE_PARAMETER = 2 };

static _Thread_local ChunkSizes expected;

void filters_expect(ChunkSizes sizes) {
    expected = sizes;
}

static size_t refuse(const Codec *codec, const char *problem) {
    (void)H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER,
                   "one of its %s chunks %s", codec->name, problem);
    return 0;
}

// Replaces a chunk with its unpacked bytes, and returns their number, or 0 for a failure.
static size_t run_filter(int filter, ChunkSizes sizes, unsigned flags, size_t stored, size_t *capacity, void **chunk) {
    const Codec *codec = codec_of_filter(filter);
    if (!(flags & H5Z_FLAG_REVERSE))
        return refuse(codec, "cannot be written, since relmr's filter only reads");
    const Bytes packed = {*chunk, stored};
    uint64_t room = sizes.least ? sizes.most : clamp_u64(USUAL_RATIO * stored, sizes.most + 1, LARGEST_CHUNK);
    for (;; room = min_u64(2 * room, LARGEST_CHUNK)) {
        char *target = H5allocate_memory(room, false);
        size_t size = room;
        const Unpacked outcome = target ? codec->unpack(packed, target, &size) : UNPACK_NO_MEMORY;
        if (outcome == UNPACK_DONE && size >= sizes.least) {
            if (size < sizes.most)
                memset(target + size, 0, sizes.most - size);
            (void)H5free_memory(*chunk);
            *chunk = target;
            *capacity = room;
            return size;
        }
        (void)H5free_memory(target);
        if (outcome != UNPACK_NO_ROOM || sizes.least || room >= LARGEST_CHUNK)
            return refuse(codec, unpack_problem(outcome));
    }
}

static size_t run_lzf(unsigned flags, size_t count, const unsigned *parameters, size_t stored, size_t *capacity,
                      void **chunk) {
    // LZF's data does not hold its length. Where a virtual dataset's sources differ in it, h5py's note of it decides.
    ChunkSizes sizes = expected;
    if (sizes.least && count > LZF_SIZE_PARAMETER && parameters[LZF_SIZE_PARAMETER] <= sizes.most)
        sizes.least = max_u64(sizes.least, parameters[LZF_SIZE_PARAMETER]);
    return run_filter(FILTER_LZF, sizes, flags, stored, capacity, chunk);
}

static size_t run_blosc(unsigned flags, size_t count, const unsigned *parameters, size_t stored, size_t *capacity,
                        void **chunk) {
    (void)count;
    (void)parameters;
    return run_filter(FILTER_BLOSC, expected, flags, stored, capacity, chunk);
}

static size_t run_zstandard(unsigned flags, size_t count, const unsigned *parameters, size_t stored, size_t *capacity,
                            void **chunk) {
    (void)count;
    (void)parameters;
    return run_filter(FILTER_ZSTANDARD, expected, flags, stored, capacity, chunk);
}

void filter_register(H5Z_filter_t filter) {
    const Codec *codec = codec_of_filter(filter);
    unsigned abilities = 0;
    // Not H5Zfilter_avail, which would go on to load a plugin.
    if (!codec || !codec->unpack || H5Zget_filter_info(filter, &abilities) >= 0)
        return;
    const H5Z_class2_t description = {
        .version = H5Z_CLASS_T_VERS,
        .id = filter,
        .decoder_present = 1,
        .name = codec->name,
        .filter = filter == FILTER_LZF     ? run_lzf
                  : filter == FILTER_BLOSC ? run_blosc
                                           : run_zstandard,
    };
    (void)H5Zregister(&description); // if this fails, so does the read that needs it
}

void filter_register_all(void) {
    for (size_t i = 0; i < CODEC_COUNT; i++)
        filter_register(CODECS[i].filter);
}

const char *filter_problem(Arena *arena, H5Z_filter_t filter, const char *name) {
    filter_register(filter);
    if (H5Zfilter_avail(filter) > 0)
        return NULL;
    const Codec *codec = codec_of_filter(filter);
    if (codec && !codec->unpack)
        return arena_printf(arena,
                            "it is compressed with %s (HDF5 filter %d), and this relmr was built without %s; install "
                            "that (Debian: %s) and build again, or set HDF5_PLUGIN_PATH to a folder with the plugin",
                            codec->name, filter, codec->library, codec->package);
    return arena_printf(arena,
                        "it needs HDF5 filter %d (%s), which is not available; set HDF5_PLUGIN_PATH to a folder with "
                        "its plugin, or rewrite the file with h5repack",
                        filter, name[0] ? name : "unnamed");
}
