// The datasets that hold a column of a result.
#pragma once

#include "types/type.h"

typedef enum {
    PART_VALUES,    // numbers or padded strings; or the offsets of a ragged column, one more than its rows
    PART_ITEMS,     // of a ragged column: the bytes of strings, or the items of lists
    PART_ITEM_MASK, // true for each item that is NULL
    PART_MASK,
    COLUMN_PARTS,
} ResultPart;

typedef struct {
    TypeKind kind; // TYPE_NULL where the column has no such dataset
    uint64_t rows;
    uint64_t row_bytes;
    uint64_t chunk_rows; // 0 unless it is compressed
    uint64_t at;         // its offset in the file, where it is neither compressed nor empty
} DatasetLayout;

// Holds no pointers, so that it can be broadcast.
typedef struct {
    TypeKind kind; // of the column, as it is recorded
    DatasetLayout parts[COLUMN_PARTS];
    uint64_t early_at; // where values have been written already; else 0
} ColumnLayout;

static inline bool layout_has(const ColumnLayout *layout, ResultPart part) {
    return layout->parts[part].kind != TYPE_NULL;
}

static inline bool layout_is_ragged(const ColumnLayout *layout) {
    return layout_has(layout, PART_ITEMS);
}

// The size of the values whose bytes are shuffled before compression. Text gains nothing by that.
static inline size_t shuffled_size(const DatasetLayout *dataset) {
    return dataset->kind == TYPE_STRING ? 1 : kind_size(dataset->kind);
}

// What one rank has of a column, or the lower ranks together.
typedef struct {
    uint64_t rows;
    uint64_t items;
} ColumnShare;

// The bytes of a dataset that belong to such a share. Each row has the offset of its end, and the 0 before them all
// goes with the share that `has_start`.
static inline uint64_t share_bytes(const ColumnLayout *layout, ResultPart part, ColumnShare share, bool has_start) {
    const bool is_of_items = part == PART_ITEMS || part == PART_ITEM_MASK;
    const uint64_t start = has_start && part == PART_VALUES && layout_is_ragged(layout);
    return (is_of_items ? share.items : share.rows + start) * layout->parts[part].row_bytes;
}
