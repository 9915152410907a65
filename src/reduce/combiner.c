#include "reduce/combiner.h"

// The table's size, in buckets: beyond the cache, folding a row costs more than sending it.
enum { TABLE_BUCKETS = 16, FIRST_BYPASS = 16, LONGEST_BYPASS = 256 };

// The table is sized for at least so many keys, so a few keys lie sparse and nearly all head their chains.
enum { FEWEST_EXPECTED = 8192 };

bool combiner_init(Context *ctx, Combiner *combiner, const RowLayout *layout) {
    *combiner = (Combiner){.table = {.ctx = ctx}, .next_bypass = FIRST_BYPASS};
    combiner->rows_to_bypass = ctx->settings.combine ? 0 : UINT64_MAX;
    return key_table_reset(&combiner->table, layout, FEWEST_EXPECTED);
}

void combiner_free(Combiner *combiner) {
    key_table_free(&combiner->table);
}

bool combiner_bypasses(Combiner *combiner, uint32_t rows) {
    if (combiner->rows_to_bypass) {
        combiner->rows_to_bypass -= min_u64(rows, combiner->rows_to_bypass);
        return true;
    }
    combiner->rows_seen += rows;
    return false;
}

bool combiner_is_full(const Combiner *combiner, uint64_t extra_bytes) {
    return (combiner->table.nodes.size + extra_bytes) / TABLE_BUCKETS >= combiner->table.ctx->settings.bucket_bytes;
}

bool combiner_restart(Combiner *combiner) {
    KeyTable *table = &combiner->table;
    if (combiner->rows_seen < 2 * (uint64_t)table->count) {
        combiner->rows_to_bypass = combiner->next_bypass * combiner->rows_seen;
        combiner->next_bypass = min_u64(2 * combiner->next_bypass, LONGEST_BYPASS);
    } else {
        combiner->next_bypass = FIRST_BYPASS;
    }
    combiner->rows_seen = 0;
    return key_table_reset(table, table->layout, table->count);
}

static bool deduplicate(RowSink *sink, const RowBatch *batch) {
    Deduplicator *deduplicator = (Deduplicator *)sink;
    Combiner *combiner = &deduplicator->combiner;
    if (combiner_bypasses(combiner, batch->count))
        return deduplicator->next->push(deduplicator->next, batch);
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    return key_table_intern(&combiner->table, batch, ids, &added) &&
           deduplicator->next->push(deduplicator->next, &added) &&
           (!combiner_is_full(combiner, 0) || combiner_restart(combiner));
}

bool deduplicator_init(Context *ctx, Deduplicator *deduplicator, const RowLayout *layout, RowSink *next) {
    *deduplicator = (Deduplicator){.sink = {deduplicate}, .next = next};
    return combiner_init(ctx, &deduplicator->combiner, layout);
}
