// Each group of a bounded table has room for one run of values, which leaves as one row when it is full. So a key is
// hashed for its rank and its bucket, sent, and looked up by the reducer once for a run, and not for each value.
//
// As for any combiner, reduce/table/combiner.c decides when rows bypass the table, and picks those of hot keys out of
// them. When the table is full, and at the end, all runs leave as they are; that of a group with only NULLs is empty.
// So each value reaches the reducer exactly once, and each group at least once.
#include "reduce/holistic/packer.h"

#include "reduce/holistic/by_id.h"
#include "reduce/holistic/ordinal.h"

// A group is tallied if it has one in this many of a rank's share of the table's values.
enum { RAREST_TALLIED = 128 };

// Runs of fewer values than this cost more than the values would alone.
enum { FEWEST_THAT_PAY = 8 };
enum { RUN = 32, RUN_BYTES = RUN * sizeof(int64_t), GROUP = 4, AHEAD = 24, STAGING_BYTES = 16 << 10 };

#define PACKER_OF(pointer, member) ((Packer *)((char *)(pointer)-offsetof(Packer, member)))

// Adds a row of `layout`, whose one further column has `word` in the fixed part, and perhaps `text`.
ALWAYS_INLINE bool stage_row(Packer *packer, const RowLayout *layout, const char *key, uint64_t word, Bytes text) {
    const size_t key_bytes = packer->selection->keys->fixed_bytes;
    const size_t key_text = row_text_bytes(layout, key, layout->key_string_count);
    const size_t size = layout->fixed_bytes + round_up(key_text + text.size, WORD);
    char *row = buffer_extend(packer->ctx, &packer->staging, size);
    if (!row)
        return false;
    memset(row + size - WORD, 0, WORD);
    copy_row(row, key, key_bytes);
    memcpy(row + key_bytes, &word, WORD);
    if (key_text)
        memcpy(row + layout->fixed_bytes, key + key_bytes, key_text);
    memcpy(row + layout->fixed_bytes + key_text, text.data, text.size);
    return true;
}

static bool pass_staged(Packer *packer, const RowLayout *layout, RowSink *sink) {
    const Bytes rows = buffer_bytes(&packer->staging);
    packer->staging.size = 0;
    return rows_push_span(layout, rows, sink);
}

ALWAYS_INLINE bool stage_run(Packer *packer, const char *key, size_t id, size_t count) {
    const RowLayout *layout = packer->selection->runs;
    const uint32_t length[] = {(uint32_t)(count * sizeof(int64_t)), 0};
    return stage_row(packer, layout, key, load_word((const char *)length),
                     (Bytes){packer->waiting.data + id * RUN_BYTES, length[0]}) &&
           (packer->staging.size < STAGING_BYTES || pass_staged(packer, layout, packer->next.runs));
}

static bool stage_full_run(Packer *packer, const char *key, size_t id) {
    ((uint64_t *)packer->counts.data)[id] += RUN;
    return id == 0 || stage_run(packer, key, id, RUN);
}

// Turns each id into the place of the row's value among those that wait. A group of ids is loaded before any count is
// stored; see base/marks.h.
static void take_places(uint8_t *restrict fills, uint32_t *restrict ids, size_t rows) {
    size_t done = 0;
    for (; done + GROUP <= rows; done += GROUP) {
        uint32_t chosen[GROUP];
#pragma GCC unroll GROUP
        for (size_t i = 0; i < GROUP; i++)
            chosen[i] = ids[done + i];
#pragma GCC unroll GROUP
        for (size_t i = 0; i < GROUP; i++)
            ids[done + i] = chosen[i] * RUN + fills[chosen[i]]++ % RUN;
    }
    for (; done < rows; done++)
        ids[done] = ids[done] * RUN + fills[ids[done]]++ % RUN;
}

static bool place_values(Packer *packer, const RowBatch *keys, const uint32_t *places, const int64_t *values) {
    int64_t *waiting = (int64_t *)packer->waiting.data;
    for (size_t i = 0, rows = keys->count; i < rows; i++) {
        __builtin_prefetch(&waiting[places[i + AHEAD]], 1);
        waiting[places[i]] = values[i];
        if (places[i] % RUN == RUN - 1 && !stage_full_run(packer, keys->rows[i], places[i] / RUN))
            return false;
    }
    return true;
}

static bool cover_groups(Packer *packer) {
    const size_t groups = (size_t)packer->combiner.table.count + 1;
    return buffer_cover(packer->ctx, &packer->fills, groups) &&
           buffer_cover(packer->ctx, &packer->counts, groups * sizeof(uint64_t)) &&
           buffer_reserve(packer->ctx, &packer->waiting, groups * RUN_BYTES);
}

static bool pack_rows(RowSink *sink, const RowBatch *keys) {
    Packer *packer = PACKER_OF(sink, key_sink);
    const Vector values = packer->unpacked;
    packer->unpacked = vector_slice(values, scalar_type(TYPE_INT64), keys->count);
    uint32_t ids[ROW_BATCH + AHEAD];
    memset(ids + keys->count, 0, AHEAD * sizeof *ids);
    if (!steady_keys_intern(&packer->steady, &packer->combiner.table, keys, ids) || !cover_groups(packer))
        return false;
    // NULLs go to group 0, which is never sent.
    for (size_t i = 0, rows = values.nulls ? keys->count : 0; i < rows; i++)
        ids[i] &= (uint32_t)values.nulls[i] - 1;
    take_places((uint8_t *)packer->fills.data, ids, keys->count);
    return place_values(packer, keys, ids, values.values);
}

static bool pass_tallies(Packer *packer) {
    const KeyTable *table = &packer->combiner.table;
    const RowLayout *layout = packer->selection->tallies;
    const uint64_t *counts = (const uint64_t *)packer->counts.data;
    uint64_t total = 0;
    for (uint32_t id = 1; id <= table->count; id++)
        total += counts[id];
    const uint64_t fewest = total / RAREST_TALLIED / packer->ctx->ranks + 1;
    KeyTableCursor cursor = {0};
    RowBatch keys;
    while (key_table_next(table, &cursor, &keys))
        for (uint32_t i = 0, id = cursor.first_id; i < keys.count; i++, id++)
            if (counts[id] >= fewest && !stage_row(packer, layout, keys.rows[i], counts[id], bytes_of("")))
                return false;
    return pass_staged(packer, layout, packer->next.tallies);
}

bool packer_finish(Packer *packer) {
    uint64_t *counts = (uint64_t *)packer->counts.data;
    KeyTableCursor cursor = {0};
    RowBatch keys;
    while (key_table_next(&packer->combiner.table, &cursor, &keys))
        for (uint32_t i = 0, id = cursor.first_id; i < keys.count; i++, id++) {
            const size_t left = (uint8_t)packer->fills.data[id] % RUN;
            counts[id] += left;
            if ((left || !counts[id]) && !stage_run(packer, keys.rows[i], id, left))
                return false;
        }
    return pass_staged(packer, packer->selection->runs, packer->next.runs) && pass_tallies(packer);
}

static bool pack(Packer *packer, const Batch *batch) {
    packer->unpacked = batch->columns[packer->selection->keys->key_count];
    if (!packer->keys.sink.push(&packer->keys.sink, batch))
        return false;
    // The limit keeps the places of the values within 32 bits.
    const uint64_t groups = packer->combiner.table.count;
    if (!combiner_is_full(&packer->combiner, groups * RUN_BYTES) && groups < UINT32_MAX / RUN / 2)
        return true;
    if (!packer_finish(packer))
        return false;
    packer->fills.size = packer->counts.size = 0;
    steady_keys_reset(&packer->steady);
    packer->combiner.rows_seen /= FEWEST_THAT_PAY / 2; // it asks for two rows of each key
    return combiner_restart(&packer->combiner);
}

static bool pack_hot(Sink *sink, const Batch *batch) {
    return pack(PACKER_OF(sink, hot), batch);
}

static bool pass_singles(RowSink *sink, const RowBatch *batch) {
    Packer *packer = PACKER_OF(sink, bypass);
    return combiner_pass(&packer->combiner, packer->selection->singles, batch, packer->next.singles,
                         &packer->hot_rows.sink);
}

static bool pack_or_bypass(Sink *sink, const Batch *batch) {
    Packer *packer = PACKER_OF(sink, slices);
    return combiner_bypasses(&packer->combiner, batch->rows) ? packer->singles.sink.push(&packer->singles.sink, batch)
                                                             : pack(packer, batch);
}

static bool take_batch(Sink *sink, const Batch *batch) {
    Packer *packer = (Packer *)sink;
    const Selection *selection = packer->selection;
    const Schema *schema = &selection->singles->schema;
    const uint32_t keys = selection->keys->key_count;
    const Vector values = batch->columns[selection->column];
    ordinals_of(selection->argument.kind, values.values, batch->rows, packer->ordinals);
    memcpy(packer->columns, batch->columns, keys * sizeof(Vector));
    packer->columns[keys] = (Vector){packer->ordinals, values.nulls};
    packer->rows += batch->rows;
    const Batch converted = {packer->columns, batch->rows};
    return selection->keys->string_count
               ? batch_push_by_text(schema, &converted, packer->columns + schema->count, &packer->slices)
               : pack_or_bypass(&packer->slices, &converted);
}

bool packer_init(Context *ctx, Packer *packer, const Selection *selection, PackerSinks next) {
    const RowLayout *singles = selection->singles;
    *packer = (Packer){.sink = {take_batch},
                       .slices = {pack_or_bypass},
                       .key_sink = {pack_rows},
                       .bypass = {pass_singles},
                       .hot = {pack_hot},
                       .ctx = ctx,
                       .selection = selection,
                       .next = next,
                       .keys = encoder_for(ctx, selection->keys, &packer->key_sink),
                       .singles = encoder_for(ctx, singles, &packer->bypass),
                       .columns = allocate(ctx, singles->schema.count, 2 * sizeof(Vector))};
    return packer->columns && combiner_init(ctx, &packer->combiner, selection->keys, COMBINER_IN_CACHE) &&
           decoder_init(ctx, &packer->hot_rows, &singles->schema, singles, NULL, &packer->hot);
}

void packer_free(Packer *packer) {
    combiner_free(&packer->combiner);
    steady_keys_free(&packer->steady);
    encoder_free(&packer->keys);
    encoder_free(&packer->singles);
    decoder_free(&packer->hot_rows);
    free(packer->columns);
    buffer_free(&packer->fills);
    buffer_free(&packer->counts);
    buffer_free(&packer->waiting);
    buffer_free(&packer->staging);
}
