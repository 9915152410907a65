// A NumPy array of objects, from a pickle of protocol 2 to 5, a few items at a time.
#pragma once

#include "base/memory.h"
#include "formats/hdf5/pickle/objects.h"

// Why object_array_parse() came back.
typedef enum {
    PARSED_ENOUGH,
    PARSED_ALL_AT_HAND, // it needs more of the pickle
    PARSED_NO_ROOM,
    PARSED_DAMAGED, // or it is no such array; check the context too
} Parsed;

// Set the first three members, and the context of `texts`.
typedef struct {
    Bytes bytes;    // the start of the pickle. It may grow between calls, and must not move, since items point into it
    uint64_t size;  // of the whole pickle, which is less than 4 GiB
    uint64_t *room; // the memory that it may still take, which it lowers
    Arena texts;    // those that the pickle does not hold as they are
    bool has_shape; // the next two are known
    uint64_t rows;
    uint64_t columns; // 1 for a vector
    Buffer items;     // of Object, row by row, from `first_item` on
    uint64_t first_item;
    uint64_t item_count; // all that were parsed
    bool is_whole;       // the pickle has ended, as it should
    size_t at;           // the next step
    Buffer stack;        // these three are of Object
    Buffer memo;
    Buffer members; // of tuples
    bool has_no_room;
} ObjectArray;

// Goes on until the shape is known and the items before `end` are parsed; for the last item, to the pickle's end.
// Drops those before `first`, which must not be less than it was.
Parsed object_array_parse(ObjectArray *array, uint64_t first, uint64_t end);

static inline const Object *object_array_item(const ObjectArray *array, uint64_t index) {
    return (const Object *)(const void *)array->items.data + (index - array->first_item);
}

void object_array_free(ObjectArray *array);
