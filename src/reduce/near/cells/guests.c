#include "reduce/near/cells/guests.h"

#include <math.h>

// Tagged rows are handed on once they take so much.
enum { STAGED_BYTES = 256 << 10 };

const RowLayout *tagged_layout(Arena *arena, const RowLayout *layout) {
    RowLayout *tagged = ARENA_NEW(arena, RowLayout, 1);
    uint32_t *offsets = ARENA_NEW(arena, uint32_t, layout->string_count);
    if (!tagged || !offsets)
        return NULL;
    for (uint32_t i = 0; i < layout->string_count; i++)
        offsets[i] = layout->length_offsets[i] + (uint32_t)sizeof(Tag);
    *tagged = (RowLayout){.fixed_bytes = layout->fixed_bytes + (uint32_t)sizeof(Tag),
                          .string_count = layout->string_count,
                          .length_offsets = offsets,
                          .first_length_offset = layout->string_count ? offsets[0] : 0};
    return tagged;
}

void rows_skip_tags(const RowBatch *tagged, RowBatch *rows) {
    for (uint32_t i = 0; i < tagged->count; i++)
        rows->rows[i] = tagged->rows[i] + sizeof(Tag);
    rows_set_count(rows, tagged->count);
}

void ledger_free(Ledger *ledger) {
    buffer_free(&ledger->matched);
    buffer_free(&ledger->staging);
}

static bool push_staged(Ledger *ledger, uint32_t count, RowSink *guests) {
    RowBatch tagged;
    const char *next = ledger->staging.data;
    for (uint32_t i = 0; i < count; i++) {
        tagged.rows[i] = next;
        next += sizeof(Tag) + row_size(ledger->layout, next + sizeof(Tag));
    }
    rows_set_count(&tagged, count);
    ledger->staging.size = 0;
    return guests->push(guests, &tagged);
}

bool ledger_issue(Ledger *ledger, const RowBatch *rows, const double *limits, RowSink *guests) {
    Context *ctx = ledger->ctx;
    const size_t more = (ledger->issued + rows->count + 7) / 8 - ledger->matched.size;
    void *bits = buffer_extend(ctx, &ledger->matched, more);
    if (!bits || (ledger->rows && !ledger->rows->sink.push(&ledger->rows->sink, rows)))
        return false;
    memset(bits, 0, more);
    for (uint32_t i = 0, first = 0; i < rows->count; i++) {
        const size_t size = row_size(ledger->layout, rows->rows[i]);
        const Tag tag = {(ledger->issued++ << 1 | ledger->side) << TICKET_RANK_BITS | ctx->rank,
                         limits ? limits[i] : (double)INFINITY};
        char *guest = buffer_extend(ctx, &ledger->staging, sizeof tag + size);
        if (!guest)
            return false;
        memcpy(guest, &tag, sizeof tag);
        copy_row(guest + sizeof tag, rows->rows[i], size);
        if (i + 1 < rows->count && ledger->staging.size < STAGED_BYTES)
            continue;
        if (!push_staged(ledger, i + 1 - first, guests))
            return false;
        first = i + 1;
    }
    return true;
}

void ledger_mark(Ledger *ledger, uint64_t ticket) {
    const uint64_t serial = ticket >> (TICKET_RANK_BITS + 1);
    ((uint8_t *)ledger->matched.data)[serial / 8] |= (uint8_t)(1U << serial % 8);
}

typedef struct {
    RowSink sink;
    const uint8_t *bits;
    uint64_t serial;
    Mark wanted;
    RowSink *next;
} Settler;

static bool push_wanted(RowSink *sink, const RowBatch *batch) {
    Settler *settler = (Settler *)sink;
    uint32_t marks[ROW_BATCH];
    for (uint32_t i = 0; i < batch->count; i++, settler->serial++)
        marks[i] = settler->bits[settler->serial / 8] & 1U << settler->serial % 8;
    RowBatch picked;
    rows_pick(batch, marks, settler->wanted, &picked);
    return settler->next->push(settler->next, &picked);
}

bool ledger_settle(Ledger *ledger, Mark wanted, RowSink *sink) {
    Settler settler = {{push_wanted}, (const uint8_t *)ledger->matched.data, 0, wanted, sink};
    return !ledger->rows || partition_push_all(ledger->rows, READ_CONSUME, &settler.sink);
}
