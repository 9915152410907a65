#include "formats/hdf5/stream/transpose.h"

void reverse_axes(int rank, const hsize_t *source, hsize_t *target) {
    for (int low = 0, high = rank - 1; low <= high; low++, high--) {
        const hsize_t first = source[low];
        target[low] = source[high];
        target[high] = first;
    }
}

bool block_is_vector(int rank, const hsize_t *extents) {
    int long_axes = 0;
    for (int i = 0; i < rank; i++)
        long_axes += extents[i] > 1;
    return long_axes <= 1;
}

ALWAYS_INLINE void spread(const char *restrict column, size_t rows, size_t size, char *restrict target, size_t stride) {
    for (size_t row = 0; row < rows; row++)
        memcpy(target + row * stride, column + row * size, size);
}

void transpose_block(int rank, const hsize_t *extents, size_t size, const char *source, char *target) {
    const size_t rows = extents[0];
    size_t items = 1;
    for (int i = 1; i < rank; i++)
        items *= extents[i];
    for (size_t stored = 0; stored < items; stored++, source += rows * size) {
        size_t item = 0;
        size_t rest = stored;
        for (int i = 1; i < rank; rest /= extents[i++])
            item = item * extents[i] + rest % extents[i];
        if (size == sizeof(uint64_t)) // constant sizes become single moves
            spread(source, rows, sizeof(uint64_t), target + item * size, items * size);
        else if (size == sizeof(uint32_t))
            spread(source, rows, sizeof(uint32_t), target + item * size, items * size);
        else
            spread(source, rows, size, target + item * size, items * size);
    }
}
