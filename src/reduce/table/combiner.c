// A combiner only saves traffic. The reducer folds again whatever arrives, so a key may leave any number of times,
// folded or not, and no choice made here can change which rows are counted.
//
// Each time the table fills, it is judged and emptied. If it did not halve its rows, rows bypass it for a stretch that
// doubles with each such verdict, so it costs next to nothing on distinct keys and still notices when they change.
// Keys that many of the bypassing rows share are still folded, or one rank would receive them all.
#include "reduce/table/combiner.h"

#include "base/budget.h"

enum { FIRST_BYPASS = 16, LONGEST_BYPASS = 256 };

// The table is sized for at least so many keys, so a few keys lie sparse and nearly all head their chains.
enum { FEWEST_EXPECTED = 8192 };

// A key that is not yet hot adds at most about an eighth of the mean to its rank's load.
enum { SAMPLE_GAP = 128, FEWEST_VOTES = 8, RAREST_PER_RANK = 8 };

static bool start(Combiner *combiner, const RowLayout *layout) {
    const Context *ctx = combiner->table.ctx;
    combiner->rows_seen = 0;
    combiner->next_bypass = FIRST_BYPASS;
    combiner->rows_to_bypass = ctx->settings.combine ? 0 : UINT64_MAX;
    const Suspicion suspicion = {SAMPLE_GAP, FEWEST_VOTES, (uint64_t)RAREST_PER_RANK * ctx->ranks};
    return key_table_reset(&combiner->table, layout, max_u64(FEWEST_EXPECTED, combiner->table.count)) &&
           hot_keys_restart(&combiner->hot, suspicion);
}

bool combiner_init(Context *ctx, Combiner *combiner, const RowLayout *layout, CombinerSize size) {
    *combiner = (Combiner){.table = {.ctx = ctx}, .size = size};
    return hot_keys_init(ctx, &combiner->hot, layout) && start(combiner, layout);
}

bool combiner_start_anew(Combiner *combiner) {
    return start(combiner, combiner->table.layout);
}

void combiner_free(Combiner *combiner) {
    key_table_free(&combiner->table);
    hot_keys_free(&combiner->hot);
}

bool combiner_bypasses(Combiner *combiner, uint32_t rows) {
    if (combiner->rows_to_bypass) {
        combiner->rows_to_bypass -= min_u64(rows, combiner->rows_to_bypass);
        return true;
    }
    combiner->rows_seen += rows;
    return false;
}

bool combiner_pass(Combiner *combiner, const RowLayout *layout, const RowBatch *batch, RowSink *next, RowSink *hot) {
    if (!combiner->table.ctx->settings.combine)
        return next->push(next, batch);
    if (!combiner->hot.suspects.count)
        return next->push(next, batch) && hot_keys_watch(&combiner->hot, layout, batch);
    uint32_t ids[ROW_BATCH];
    RowBatch cold_rows;
    RowBatch hot_rows;
    key_table_find(&combiner->hot.suspects, layout, batch, ids);
    rows_split(batch, ids, &cold_rows, &hot_rows);
    return next->push(next, &cold_rows) && hot_keys_watch(&combiner->hot, layout, &cold_rows) &&
           (!hot || hot->push(hot, &hot_rows));
}

bool combiner_is_full(const Combiner *combiner, uint64_t extra_bytes) {
    const Context *ctx = combiner->table.ctx;
    const uint64_t bytes = combiner->table.nodes.size + extra_bytes;
    return bytes / combiner->size >= ctx->settings.bucket_bytes || bytes >= budget_work_bytes(ctx);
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
        return combiner_pass(combiner, combiner->table.layout, batch, deduplicator->next, NULL);
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    return key_table_intern(&combiner->table, batch, ids, &added) &&
           deduplicator->next->push(deduplicator->next, &added) &&
           (!combiner_is_full(combiner, 0) || combiner_restart(combiner));
}

bool deduplicator_init(Context *ctx, Deduplicator *deduplicator, const RowLayout *layout, RowSink *next) {
    *deduplicator = (Deduplicator){.sink = {deduplicate}, .next = next};
    return combiner_init(ctx, &deduplicator->combiner, layout, COMBINER_IN_CACHE);
}
