#include "reduce/near/index/row_list.h"

VECTORISED static void count_up(uint32_t *starts, uint32_t count, uint32_t first, uint32_t step) {
    for (uint32_t i = 0; i < count; i++)
        starts[i] = first + i * step;
}

bool row_list_add(Context *ctx, RowList *list, const RowLayout *layout, const RowBatch *batch, uint32_t skipped) {
    size_t at = list->bytes.size;
    const uint64_t bytes = rows_bytes(layout, batch);
    uint32_t *starts = buffer_extend(ctx, &list->starts, batch->count * sizeof *starts);
    if (!starts || !buffer_extend(ctx, &list->bytes, bytes))
        return false;
    list->count += batch->count;
    if (batch->packed && bytes) {
        memcpy(list->bytes.data + at, batch->rows[0], bytes);
        count_up(starts, batch->count, (uint32_t)((at + skipped) / WORD), (uint32_t)(batch->width / WORD));
        return true;
    }
    for (uint32_t i = 0; i < batch->count; i++) {
        const size_t size = row_size(layout, batch->rows[i]);
        copy_row(list->bytes.data + at, batch->rows[i], size);
        starts[i] = (uint32_t)((at + skipped) / WORD);
        at += size;
    }
    return true;
}

void row_list_free(RowList *list) {
    buffer_free(&list->bytes);
    buffer_free(&list->starts);
}

void row_list_pick(const RowList *list, const uint32_t *restrict numbers, uint32_t count, const char **restrict rows) {
    const char *bytes = list->bytes.data;
    const uint32_t *starts = (const uint32_t *)list->starts.data;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        rows[i] = bytes + (size_t)starts[numbers[i]] * WORD;
}
