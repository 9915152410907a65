// An HDF5 plugin whose filter inverts every bit.
#include <H5PLextern.h>

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is HDF5's
static size_t invert(unsigned flags, size_t count, const unsigned *parameters, size_t size, size_t *capacity,
                     void **chunk) {
    (void)flags;
    (void)count;
    (void)parameters;
    (void)capacity;
    unsigned char *bytes = *chunk;
    for (size_t i = 0; i < size; i++)
        bytes[i] ^= 0xFF;
    return size;
}

H5PL_type_t H5PLget_plugin_type(void) {
    return H5PL_TYPE_FILTER;
}

const void *H5PLget_plugin_info(void) {
    static const H5Z_class2_t FILTER = {H5Z_CLASS_T_VERS, PLUGIN_FILTER, 1, 1, "invert", NULL, NULL, invert};
    return &FILTER;
}
