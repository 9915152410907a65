// Copies of rows, by number. A zeroed one is empty.
#pragma once

#include "data/row.h"

typedef struct {
    Buffer bytes;
    Buffer starts; // a uint32_t for each row: where it begins, in words
    uint32_t count;
} RowList;

// Copies whole rows of `layout`, and takes each to begin after its first `skipped` bytes.
bool row_list_add(Context *ctx, RowList *list, const RowLayout *layout, const RowBatch *batch, uint32_t skipped);
void row_list_free(RowList *list);

static inline void row_list_clear(RowList *list) {
    list->bytes.size = list->starts.size = list->count = 0;
}

static inline const char *row_list_at(const RowList *list, uint32_t number) {
    return list->bytes.data + (size_t)((const uint32_t *)list->starts.data)[number] * WORD;
}

void row_list_pick(const RowList *list, const uint32_t *numbers, uint32_t count, const char **rows);
