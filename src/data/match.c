#include "data/match.h"

enum { BLOCK = 256, FEWEST_UNIFORM = 32 };

static size_t common_bytes(const char *a, const char *b, size_t size) {
    if (memcmp(a, b, size) == 0)
        return size;
    size_t same = 0;
    for (size_t step = BLOCK; step > 0; step /= 16)
        while (same + step <= size && memcmp(a + same, b + same, step) == 0)
            same += step;
    return same;
}

static bool is_same_view(Bytes a, Bytes b) {
    return a.data == b.data && a.size == b.size;
}

// Texts that were spread from one value need no second look.
static size_t common_texts(const Bytes *a, const Bytes *b, size_t count) {
    size_t i = 0;
    while (i < count && ((i > 0 && is_same_view(a[i], a[i - 1]) && is_same_view(b[i], b[i - 1])) ||
                         (a[i].size == b[i].size && bytes_compare(a[i], b[i]) == 0)))
        i++;
    return i;
}

static size_t common_flags(const uint8_t *a, const uint8_t *b, size_t count) {
    if (a && b)
        return common_bytes((const char *)a, (const char *)b, count);
    const uint8_t *flags = a ? a : b;
    const uint8_t *set = flags ? memchr(flags, 1, count) : NULL;
    return set ? (size_t)(set - flags) : count;
}

uint32_t vectors_match(Type type, Vector a, Vector b, uint32_t rows) {
    const size_t items = type_items(type);
    const size_t same = type.kind == TYPE_STRING
                            ? common_texts(a.values, b.values, rows * items) / items
                            : common_bytes(a.values, b.values, rows * type_size(type)) / type_size(type);
    return (uint32_t)(common_flags(a.nulls, b.nulls, same * items) / items);
}

bool vector_is_uniform(Type type, Vector vector, uint32_t rows) {
    return rows >= FEWEST_UNIFORM && vectors_match(type, vector, vector_slice(vector, type, rows - 1), 1) &&
           vector_run(type, vector, rows) == rows;
}
