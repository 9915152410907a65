// `rows` holds each row that was ever admitted, once. While the budget allows, a key table holds them too, and a
// candidate is new if interning adds it. So an iteration costs in proportion to its own rows.
//
// Past that the table goes for good. The rows move to buckets, which may spill, and the table's memory goes to a Bloom
// filter of them. Candidates are then bucketed alike, and taken in blocks that fit a table. The bucket's old rows are
// read to strike out those that are known, unless the filter shows that none of the block can be. A block's new rows
// join the bucket before the next block is tested, so a row that is in two blocks is admitted once.
#include "reduce/set/seen.h"

#include "base/budget.h"

typedef struct {
    RowSink sink; // takes candidates: first all, and then those of `pending`
    Seen *seen;
    RowSink *fresh;    // gets the rows that are new
    Partition pending; // candidates that wait to meet their buckets
    uint32_t bucket;   // of `pending`, and of the old rows
    bool may_be_known; // of any row in the block at hand
    Buffer known;      // a flag for each id of the table
} Admission;

bool seen_init(Context *ctx, Seen *seen, const RowLayout *layout) {
    *seen = (Seen){.ctx = ctx, .table = {.ctx = ctx}, .indexed = true};
    return partition_init(ctx, &seen->rows, layout, 1, 0) && key_table_reset(&seen->table, layout, ROW_BATCH);
}

void seen_finish(Seen *seen) {
    key_table_free(&seen->table);
    key_filter_free(&seen->filter);
    store_repay(seen->ctx, &seen->borrowed);
}

typedef struct {
    RowSink sink;
    Seen *seen;
} Mover;

static bool move_to_buckets(RowSink *sink, const RowBatch *batch) {
    Seen *seen = ((Mover *)sink)->seen;
    (void)key_filter_test_and_add(&seen->filter, batch);
    return seen->rows.sink.push(&seen->rows.sink, batch);
}

static bool drop_index(Seen *seen) {
    Context *ctx = seen->ctx;
    Partition unbucketed = seen->rows;
    Mover mover = {{move_to_buckets}, seen};
    key_table_free(&seen->table);
    seen->indexed = false;
    const bool moved = partition_init(ctx, &seen->rows, unbucketed.layout, buckets_for(ctx, 1e18, 2), 0) &&
                       key_filter_init(ctx, &seen->filter, unbucketed.layout, seen->borrowed) &&
                       partition_push_all(&unbucketed, READ_CONSUME, &mover.sink);
    partition_free(&unbucketed);
    return moved;
}

static bool accept(Admission *admission, const RowBatch *batch) {
    RowSink *rows = &admission->seen->rows.sink;
    return rows->push(rows, batch) && admission->fresh->push(admission->fresh, batch);
}

static bool admit_or_defer(RowSink *sink, const RowBatch *batch) {
    Admission *admission = (Admission *)sink;
    Seen *seen = admission->seen;
    // Twice its size, since it grows by doubling.
    if (seen->indexed && !store_borrow(seen->ctx, &seen->borrowed, 2 * key_table_bytes(&seen->table)) &&
        (failed(seen->ctx) || !drop_index(seen)))
        return false;
    if (!seen->indexed)
        return (admission->pending.store ||
                partition_init(seen->ctx, &admission->pending, seen->rows.layout, seen->rows.store->bucket_count, 0)) &&
               admission->pending.sink.push(&admission->pending.sink, batch);
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    return key_table_intern(&seen->table, batch, ids, &added) && accept(admission, &added);
}

typedef struct {
    RowSink sink;
    Admission *admission;
} Marker;

static bool mark_known(RowSink *sink, const RowBatch *batch) {
    Admission *admission = ((Marker *)sink)->admission;
    const KeyTable *table = &admission->seen->table;
    uint32_t ids[ROW_BATCH];
    key_table_find(table, table->layout, batch, ids);
    for (uint32_t i = 0; i < batch->count; i++)
        ((uint32_t *)admission->known.data)[ids[i]] = 1;
    return true;
}

// The table holds a block of one bucket's candidates.
static bool admit_block(Admission *admission) {
    Seen *seen = admission->seen;
    const size_t bytes = ((size_t)seen->table.count + 1) * sizeof(uint32_t);
    Marker marker = {{mark_known}, admission};
    if (!buffer_reserve(seen->ctx, &admission->known, bytes))
        return false;
    const uint32_t *known = memset(admission->known.data, 0, bytes);
    if (admission->may_be_known && !partition_push_bucket(&seen->rows, admission->bucket, READ_KEEP, &marker.sink))
        return false;
    admission->may_be_known = false;
    KeyTableCursor cursor = {0};
    RowBatch batch;
    while (key_table_next(&seen->table, &cursor, &batch)) {
        RowBatch fresh;
        RowBatch old;
        rows_split(&batch, known + cursor.first_id, &fresh, &old);
        if (!accept(admission, &fresh))
            return false;
    }
    return key_table_reset(&seen->table, seen->rows.layout, ROW_BATCH);
}

static bool gather_block(RowSink *sink, const RowBatch *batch) {
    Admission *admission = (Admission *)sink;
    KeyTable *table = &admission->seen->table;
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    if (!key_table_intern(table, batch, ids, &added))
        return false;
    admission->may_be_known |= key_filter_test_and_add(&admission->seen->filter, &added);
    return key_table_bytes(table) <= budget_work_bytes(table->ctx) || admit_block(admission);
}

bool seen_admit(Seen *seen, const Partition *candidates, RowSink *fresh) {
    Admission admission = {.sink = {admit_or_defer}, .seen = seen, .fresh = fresh};
    bool going = partition_push_all(candidates, READ_CONSUME, &admission.sink);
    const Store *pending = admission.pending.store;
    admission.sink.push = gather_block;
    going = going && (!pending || key_table_reset(&seen->table, seen->rows.layout, ROW_BATCH));
    for (; going && pending && admission.bucket < pending->bucket_count; admission.bucket++)
        going = partition_push_bucket(&admission.pending, admission.bucket, READ_CONSUME, &admission.sink) &&
                (!seen->table.count || admit_block(&admission));
    partition_free(&admission.pending);
    buffer_free(&admission.known);
    return going;
}
