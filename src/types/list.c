#include "types/list.h"

#include "types/number_text.h"

#include <math.h>

Bytes list_store(List list, TypeKind item, char *target) {
    if (list.count == 0)
        return (Bytes){"", 0};
    const size_t size = kind_size(item);
    char *end = mempcpy(target, list.items, list.count * size);
    bool has_nulls = false;
    for (size_t i = 0; list.nulls && i < list.count; i++) {
        end[i] = (char)(list.nulls[i] != 0);
        has_nulls |= list.nulls[i] != 0;
        if (list.nulls[i])
            memset(target + i * size, 0, size);
    }
    end += has_nulls ? list.count : 0;
    *end++ = (char)has_nulls;
    return (Bytes){target, (size_t)(end - target)};
}

// Adding zero turns -0.0 into 0.0.
#define NORMALISE(Float)                                                                                               \
    for (size_t i = 0; i < count; i++) {                                                                               \
        Float number = 0;                                                                                              \
        memcpy(&number, value + i * sizeof number, sizeof number);                                                     \
        number = isnan(number) ? (Float)NAN : number + 0;                                                              \
        memcpy(value + i * sizeof number, &number, sizeof number);                                                     \
    }

void list_normalise(char *value, size_t size, TypeKind item) {
    const size_t count = list_view((Bytes){value, size}, item).count;
    if (item == TYPE_FLOAT32)
        NORMALISE(float)
    else
        NORMALISE(double)
}

static size_t item_text(List list, size_t index, TypeKind item, TypeKind spelt, char *text) {
    if (list.nulls && list.nulls[index])
        return (size_t)(stpcpy(text, "NULL") - text);
    union {
        uint64_t bits;
        float narrow;
    } number = {0};
    memcpy(&number, list.items + index * kind_size(item), kind_size(item));
    return item == TYPE_FLOAT32 && spelt == TYPE_FLOAT64 ? number_text(spelt, &(double){number.narrow}, 0, text)
                                                         : number_text(item, &number, 0, text);
}

size_t list_text(List list, TypeKind item, TypeKind spelt, char *target) {
    size_t size = 1;
    for (size_t i = 0; i < list.count; i++) {
        char text[NUMBER_TEXT_BYTES + sizeof ", "];
        char *end = stpcpy(text, i ? ", " : "");
        end += item_text(list, i, item, spelt, end);
        if (target)
            memcpy(target + size, text, (size_t)(end - text));
        size += (size_t)(end - text);
    }
    if (target) {
        target[0] = '[';
        target[size] = ']';
    }
    return size + 1;
}
