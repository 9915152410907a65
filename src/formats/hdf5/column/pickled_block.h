// A block of objects as pandas' fixed format keeps it: a dataset of one value, which is the pickle of a NumPy array.
#pragma once

#include "formats/hdf5/pickle/object_array.h"
#include "formats/hdf5/stream/stream.h"

// The columns of a block share it.
typedef struct PickledBlock {
    struct PickledBlock *next; // of the same piece
    Stream *stream;
    uint64_t offset; // of the pickle in its file
    char *bytes;     // room for as much of it as may be read
    uint64_t capacity;
    ObjectArray array;
} PickledBlock;

// What the pickles of one scan may take together.
uint64_t pickle_budget(const Context *ctx);

// The pickle must have `rows`, unless that is NO_LENGTH, and the items of the stream's source in each. It takes its
// memory from `room`. Free it whatever the outcome.
bool pickled_block_open(PickledBlock *block, Stream *stream, uint64_t rows, uint64_t *room);
void pickled_block_free(PickledBlock *block);

// Parses up to the chosen rows, and cuts the window to those that are then at hand.
bool pickled_block_load(PickledBlock *block, RowChoice *rows);

static inline Object pickled_block_item(const PickledBlock *block, uint64_t row, uint32_t column) {
    return *object_array_item(&block->array, row * block->array.columns + column);
}

// What the start of a column holds, apart from missing values.
typedef struct {
    Object usual; // OBJECT_MISSING where it has shown nothing else
    Object odd;   // one that does not go with that; or OBJECT_MISSING
} ObjectSample;

// Reads only the start of the pickle, for its rows and a sample of each column. The objects last until it is freed.
bool pickled_block_peek(PickledBlock *block, Stream *stream, ObjectSample *samples);

// Of a column that holds such objects. It is string for OBJECT_MISSING.
Type type_of_objects(ObjectKind kind);
