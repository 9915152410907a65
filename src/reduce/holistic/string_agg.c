// Each bucket is sorted by group and then by the aggregate's order, and the texts are joined as they pass.
#include "reduce/holistic/string_agg.h"

#include "base/limits.h"
#include "data/decoder.h"
#include "data/key.h"
#include "reduce/holistic/by_id.h"
#include "reduce/sort/group_limit.h"

enum { BATCH_TEXT = 1 << 20 };

uint32_t string_agg_keys(const Aggregate *aggregate, SortKey *keys) {
    uint32_t count = 0;
    for (; count < aggregate->options->order_count; count++)
        keys[count] = aggregate->options->order[count];
    if (aggregate->column_count > count + 1)
        keys[count++] = (SortKey){.column = aggregate->column_count - 1};
    keys[count++] = (SortKey){.column = 0};
    return count;
}

bool string_agg_check_size(Context *ctx, uint64_t bytes) {
    return bytes <= LIMIT_VALUE_BYTES ||
           fail(ctx, STATUS_FAILED, "a result of string_agg() is past the limit of %d MiB for a string",
                LIMIT_VALUE_BYTES >> 20);
}

static bool has_text(const RowSlot *slot, const char *row) {
    return slot->null_offset == NO_NULLS || !row[slot->null_offset];
}

static bool gauge_rows(RowSink *sink, const RowBatch *batch) {
    TextGauge *gauge = (TextGauge *)sink;
    const KeyTable *suspects = &gauge->hot.suspects;
    const RowLayout *layout = gauge->layout;
    const RowSlot *slot = &layout->slots[gauge->aggregate->columns[0]];
    const size_t gap = gauge->aggregate->options->separator.size;
    if (layout->key_count && !hot_keys_watch(&gauge->hot, layout, batch))
        return false;
    if (!buffer_cover(suspects->ctx, &gauge->sizes, ((size_t)suspects->count + 1) * sizeof(uint64_t)))
        return false;
    uint64_t *sizes = (uint64_t *)gauge->sizes.data;
    uint32_t ids[ROW_BATCH] = {0};
    if (suspects->count)
        key_table_find(suspects, layout, batch, ids);
    for (uint32_t i = 0; i < batch->count; i++) {
        if ((layout->key_count && !ids[i]) || !has_text(slot, batch->rows[i]))
            continue;
        sizes[ids[i]] += load_length(batch->rows[i] + slot->offset) + gap;
        if (!string_agg_check_size(suspects->ctx, sizes[ids[i]] - gap))
            return false;
    }
    return gauge->next->push(gauge->next, batch);
}

bool text_gauge_init(Arena *arena, TextGauge *gauge, const RowLayout *layout, const Aggregate *aggregate,
                     RowSink *next) {
    static const Suspicion suspicion = {.gap = 128, .fewest_votes = 8, .rarest = 256};
    const Schema keys = {layout->schema.fields, layout->key_count};
    *gauge = (TextGauge){.sink = {gauge_rows}, .layout = layout, .aggregate = aggregate, .next = next};
    return hot_keys_init(arena->ctx, &gauge->hot, row_layout(arena, &keys, keys.count)) &&
           hot_keys_restart(&gauge->hot, suspicion);
}

void text_gauge_free(TextGauge *gauge) {
    hot_keys_free(&gauge->hot);
    buffer_free(&gauge->sizes);
}

// Takes sorted rows. It holds a batch of groups, of which the last may still grow.
typedef struct {
    RowSink sink;
    Context *ctx;
    const RowLayout *layout;
    const RowSlot *slot; // of the text
    Bytes separator;
    Decoder keys;
    Vector *columns;
    Sink *next;
    uint32_t count;           // of groups
    Buffer firsts;            // the first row of each
    size_t last_first;        // where that of the last begins
    Buffer text;              // of all
    Bytes results[ROW_BATCH]; // only their sizes, until they leave
    uint8_t nulls[ROW_BATCH];
} Joiner;

static bool pass_groups(Joiner *joiner) {
    const uint32_t key_count = joiner->layout->key_count;
    const char *rows[ROW_BATCH];
    const char *text = buffer_bytes(&joiner->text).data;
    for (uint32_t i = 0; i < joiner->count; text += joiner->results[i++].size) {
        rows[i] = i ? rows[i - 1] + row_size(joiner->layout, rows[i - 1]) : joiner->firsts.data;
        joiner->results[i].data = text;
    }
    Batch keys = {joiner->columns, joiner->count};
    if (key_count && !decode_pairs(&joiner->keys, rows, NULL, joiner->count, &keys))
        return false;
    memmove(joiner->columns, keys.columns, key_count * sizeof(Vector));
    joiner->columns[key_count] = (Vector){joiner->results, memchr(joiner->nulls, 1, keys.rows) ? joiner->nulls : NULL};
    joiner->firsts.size = joiner->text.size = joiner->count = 0;
    return joiner->next->push(joiner->next, &(Batch){joiner->columns, keys.rows});
}

static void add_group(Joiner *joiner) {
    joiner->results[joiner->count].size = 0;
    joiner->nulls[joiner->count++] = 1;
}

static bool begin_group(Joiner *joiner, const char *row) {
    const bool is_full = joiner->count == min_u64(ROW_BATCH, joiner->keys.batch_rows) ||
                         joiner->text.size + joiner->firsts.size > BATCH_TEXT;
    if (is_full && !pass_groups(joiner))
        return false;
    add_group(joiner);
    joiner->last_first = joiner->firsts.size;
    return buffer_append(joiner->ctx, &joiner->firsts, row, row_size(joiner->layout, row));
}

static bool add_text(Joiner *joiner, Bytes text) {
    const uint32_t group = joiner->count - 1;
    const size_t gap = joiner->nulls[group] ? 0 : joiner->separator.size;
    joiner->nulls[group] = 0;
    joiner->results[group].size += gap + text.size;
    char *end = string_agg_check_size(joiner->ctx, joiner->results[group].size)
                    ? buffer_extend(joiner->ctx, &joiner->text, gap + text.size)
                    : NULL;
    return end && memcpy(mempcpy(end, joiner->separator.data, gap), text.data, text.size);
}

static bool join_rows(RowSink *sink, const RowBatch *batch) {
    Joiner *joiner = (Joiner *)sink;
    const RowLayout *layout = joiner->layout;
    const RowSlot *slot = joiner->slot;
    for (uint32_t i = 0; i < batch->count; i++) {
        const char *row = batch->rows[i];
        const bool goes_on =
            joiner->count && keys_equal(layout, joiner->firsts.data + joiner->last_first, layout, row, layout->shape);
        if ((!goes_on && !begin_group(joiner, row)) ||
            (has_text(slot, row) && !add_text(joiner, row_string(layout, row, slot))))
            return false;
    }
    return true;
}

static bool sort_and_join(Joiner *joiner, Partition *rows, const Aggregate *aggregate) {
    const uint32_t groups = rows->layout->key_count;
    SortKey *keys = allocate(joiner->ctx, groups + aggregate->options->order_count + STRING_AGG_TIE_KEYS, sizeof *keys);
    if (!keys)
        return false;
    const uint32_t count = groups + string_agg_keys(aggregate, keys + groups);
    for (uint32_t i = 0; i < count; i++)
        if (i < groups)
            keys[i] = (SortKey){.column = i};
        else
            keys[i].column = aggregate->columns[keys[i].column];
    const SortOrder order = sort_order(rows->layout, keys, count);
    const bool joined = reduce_group_limit(rows, &order, 0, UINT64_MAX, &joiner->sink);
    free(keys);
    if (joined && !groups && !joiner->count)
        add_group(joiner);
    return joined && (!joiner->count || pass_groups(joiner));
}

bool reduce_string_agg(Partition *rows, const Aggregate *aggregate, const Schema *columns, Sink *sink) {
    Context *ctx = rows->store->ctx;
    const RowLayout *layout = rows->layout;
    Joiner joiner = {.sink = {join_rows},
                     .ctx = ctx,
                     .layout = layout,
                     .slot = &layout->slots[aggregate->columns[0]],
                     .separator = aggregate->options->separator,
                     .columns = allocate(ctx, columns->count, sizeof(Vector)),
                     .next = sink};
    const bool done =
        joiner.columns &&
        decoder_init(ctx, &joiner.keys, &(Schema){columns->fields, layout->key_count}, layout, NULL, NULL) &&
        sort_and_join(&joiner, rows, aggregate);
    decoder_free(&joiner.keys);
    free(joiner.columns);
    buffer_free(&joiner.firsts);
    buffer_free(&joiner.text);
    return done;
}
