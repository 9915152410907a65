// Each row is judged by its first digit after the group's keys, against the least that its group has had so far. Most
// rows fail there, and are never encoded. The others wait in a store, and are judged again when the thresholds are
// final. Then a group has only as many rows left as are wanted, and those that tie with the last of them on that digit.
// Rows that tie all pass, so this serves ranks as well as row numbers; for those, a GroupTrimmer then cuts the ties.
//
// While the table of thresholds is full and drops few rows, most go past it.
#include "reduce/sort/first_rows.h"

#include "base/budget.h"
#include "data/decoder.h"

#include <assert.h>

enum { PAYING_SHARE = 8, BYPASS_FACTOR = 32 };

// Any key would do for the one whose word is NO_GROUP, but a common one should not be it.
static const uint64_t WORD_MASK = 0x6a09e667f3bcc908;

static bool name_groups(RowSink *sink, const RowBatch *keys) {
    GroupNamer *namer = (GroupNamer *)sink;
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    if (!namer->adds || key_table_bytes(&namer->table) > budget_work_bytes(namer->table.ctx) / 4)
        key_table_find(&namer->table, namer->table.layout, keys, ids);
    else if (!key_table_intern(&namer->table, keys, ids, &added))
        return false;
    for (uint32_t i = 0; i < keys->count; i++)
        namer->words[i] = ids[i];
    namer->words += keys->count;
    return true;
}

static bool find_groups(FirstRows *first, const Batch *batch, uint64_t *words) {
    const SortOrder *order = first->order;
    GroupNamer *namer = &first->namer;
    if (namer->columns) {
        for (uint32_t i = 0; i < first->cut.group_count; i++)
            namer->columns[i] = batch->columns[order->keys[i].column];
        namer->adds = first->learns;
        namer->words = words;
        return namer->encoder.sink.push(&namer->encoder.sink, &(Batch){namer->columns, batch->rows});
    }
    const SortOrder by_group = sort_order(order->layout, order->keys, first->cut.group_count);
    sort_first_digits(&by_group, batch, words);
    const size_t count = batch->rows;
    for (size_t i = 0; i < count; i++)
        words[i] ^= WORD_MASK;
    if (!first->cut.group_count || !order->layout->schema.fields[order->keys->column].nullable)
        return true;
    // An extreme integer has the digit of NULL, but is not of its group.
    const uint64_t null = (order->keys->nulls_first ? 0 : UINT64_MAX) ^ WORD_MASK;
    const uint8_t *nulls = batch->columns[order->keys->column].nulls;
    for (size_t i = 0; i < count; i++)
        if (words[i] == null && !(nulls && nulls[i]))
            words[i] = NO_GROUP;
    return true;
}

static bool judge_rows(Sink *sink, const Batch *batch) {
    FirstRows *first = (FirstRows *)sink;
    Sink *next = first->learns && !first->rows_to_bypass ? &first->to_candidates.sink : &first->to_next.sink;
    if (first->rows_to_bypass) {
        first->rows_to_bypass -= min_u64(first->rows_to_bypass, batch->rows);
        return next->push(next, batch);
    }
    const SortOrder within = sort_order(first->order->layout, first->order->keys + first->cut.group_count, 1);
    uint64_t groups[BATCH_ROWS];
    uint64_t digits[BATCH_ROWS];
    uint32_t indices[BATCH_ROWS];
    uint32_t count = batch->rows;
    sort_first_digits(&within, batch, digits);
    if (!find_groups(first, batch, groups) ||
        !thresholds_pick(&first->thresholds, groups, digits, first->learns, indices, &count))
        return false;
    if (first->learns && thresholds_are_full(&first->thresholds) && batch->rows - count < batch->rows / PAYING_SHARE)
        first->rows_to_bypass = (uint64_t)BYPASS_FACTOR * batch->rows;
    Batch picked;
    return count == batch->rows
               ? next->push(next, batch)
               : count == 0 || (batch_gather(first->ctx, batch, indices, count, &first->picked, &picked) &&
                                next->push(next, &picked));
}

static bool prepare_namer(Arena *arena, FirstRows *first) {
    const SortOrder *order = first->order;
    const Field *columns = order->layout->schema.fields;
    const uint32_t count = first->cut.group_count;
    const Type type = count ? columns[order->keys->column].type : scalar_type(TYPE_BOOL);
    if (count <= 1 && !type.length && type_size(type) <= WORD)
        return true;
    GroupNamer *namer = &first->namer;
    Field *fields = ARENA_NEW(arena, Field, count);
    for (uint32_t i = 0; fields && i < count; i++)
        fields[i] = columns[order->keys[i].column];
    const RowLayout *layout = fields ? row_layout(arena, &(Schema){fields, count}, count) : NULL;
    namer->encoder = encoder_for(first->ctx, layout, &namer->sink);
    namer->columns = ARENA_NEW(arena, Vector, count);
    return layout && namer->columns && key_table_reset(&namer->table, layout, 0);
}

bool first_rows_init(Arena *arena, FirstRows *first, const SortOrder *order, GroupCut cut, RowSink *next) {
    assert(cut.last > 0);
    Context *ctx = arena->ctx;
    *first = (FirstRows){
        .sink = {judge_rows},
        .ctx = ctx,
        .order = order,
        .cut = cut,
        .namer = {.sink = {name_groups}, .table = {.ctx = ctx}},
        .thresholds = thresholds_for(ctx, cut.last, cut.numbering == NUMBER_DENSE_RANKS, budget_work_bytes(ctx) / 2),
        .learns = true,
        .to_candidates = encoder_for(ctx, order->layout, &first->candidates.sink),
        .to_next = encoder_for(ctx, order->layout, cut.numbering == NUMBER_ROWS ? &first->trimmer.sink : next),
        .trimmer = group_trimmer_for(ctx, order, cut.group_count, cut.last, next)};
    if (order->key_count == cut.group_count || !thresholds_fit(&first->thresholds))
        first->rows_to_bypass = UINT64_MAX;
    return partition_init(ctx, &first->candidates, order->layout, 1, 0) && prepare_namer(arena, first) &&
           batch_buffer_init(ctx, &first->picked, &order->layout->schema);
}

bool first_rows_finish(FirstRows *first) {
    const RowLayout *layout = first->order->layout;
    first->learns = false;
    first->rows_to_bypass = 0;
    Decoder decoder;
    const bool judged = decoder_init(first->ctx, &decoder, &layout->schema, layout, NULL, &first->sink) &&
                        partition_push_all(&first->candidates, READ_CONSUME, &decoder.sink);
    decoder_free(&decoder);
    return judged && group_trimmer_finish(&first->trimmer);
}

void first_rows_free(FirstRows *first) {
    encoder_free(&first->namer.encoder);
    key_table_free(&first->namer.table);
    thresholds_free(&first->thresholds);
    batch_buffer_free(&first->picked);
    partition_free(&first->candidates);
    encoder_free(&first->to_candidates);
    encoder_free(&first->to_next);
    group_trimmer_free(&first->trimmer);
}
