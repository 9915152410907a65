// Lists that a program holds: as a List for each row, or as Arrow's offsets into a column of items.
#pragma once

#include "data/list_builder.h"
#include "formats/memory/table.h"

// The items of a row, which counts from the start of its chunk. Damaged offsets give a count past any limit.
uint64_t held_list_count(const HeldColumn *held, uint64_t row);

// A zeroed one is empty.
typedef struct {
    ListBuilder lists;
    Buffer items;
    Buffer nulls;
} HeldListRoom;

void held_list_room_free(HeldListRoom *room);

// The stored lists of `rows` rows from `first` on. `owner` is the table, for errors. NULL after a failure.
const Bytes *held_lists_unpack(Context *ctx, const char *owner, const Field *field, const HeldColumn *held,
                               uint64_t first, uint32_t rows, HeldListRoom *room);
