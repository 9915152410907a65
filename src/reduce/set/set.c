// Each bucket is reduced in one key table, with a counter for each distinct row. NULLs are equal here.
//
//     UNION         all inputs go into the table, and a row leaves as soon as it is new
//     provenance    likewise, but each row gathers a bit for each input that has it, and leaves at the end
//     the others    the first input goes into the table, and its copies are counted. Each further input is only looked
//                   up, and its tallies lower the counts: to the lesser for INTERSECT, to zero for EXCEPT, and by
//                   subtraction for EXCEPT ALL. A row with a count left then leaves once, or that often under ALL.
//
// Rows that the table lacks are tallied under the id 0, which nobody reads, so those loops have no test.
#include "reduce/set/set.h"

#include "data/decoder.h"
#include "reduce/table/buckets.h"
#include "reduce/table/key_table.h"
#include "types/number_text.h"

#include <assert.h>

typedef struct SetReducer SetReducer;

typedef struct {
    RowSink sink;
    SetReducer *set;
} Port;

struct SetReducer {
    BucketReducer reducer; // first, so that reduce_buckets() leads back here
    Context *ctx;
    SetOperation operation;
    uint32_t input_count;
    uint32_t input; // the one being read
    KeyTable table; // the distinct rows of the bucket at hand
    Buffer copies;  // for each id: how often the row is in the result so far; for provenance, a bit for each input
    Buffer tallies; // for each id: how often the row is in the input being read
    Decoder output; // turns rows into batches for `sink`
    Sink *sink;
    Vector *labelled; // for provenance: the row's columns and its sources
    Arena text;       // for provenance: the lists of sources of one batch
};

static uint64_t *words_of(const Buffer *buffer) {
    return (uint64_t *)buffer->data;
}

static size_t words_per_row(const SetReducer *set) {
    return set->operation == SET_PROVENANCE ? (set->input_count + 63) / 64 : 1;
}

// Adds zeroed words for the ids that `buffer` does not cover yet.
static bool cover_ids(const SetReducer *set, Buffer *buffer) {
    const size_t more = ((size_t)set->table.count + 1) * words_per_row(set) * sizeof(uint64_t) - buffer->size;
    void *added = buffer_extend(set->ctx, buffer, more);
    return added && memset(added, 0, more);
}

static bool take_rows(RowSink *sink, const RowBatch *batch) {
    SetReducer *set = ((Port *)sink)->set;
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    if (!key_table_intern(&set->table, batch, ids, &added))
        return false;
    if (set->operation == SET_UNION)
        return set->output.sink.push(&set->output.sink, &added);
    if (!cover_ids(set, &set->copies))
        return false;
    uint64_t *copies = words_of(&set->copies);
    if (set->operation == SET_PROVENANCE)
        for (uint32_t i = 0; i < batch->count; i++)
            copies[ids[i] * words_per_row(set) + set->input / 64] |= (uint64_t)1 << (set->input % 64);
    else
        for (size_t i = 0, count = batch->count; i < count; i++)
            copies[ids[i]]++;
    return true;
}

static bool tally_rows(RowSink *sink, const RowBatch *batch) {
    SetReducer *set = ((Port *)sink)->set;
    uint32_t ids[ROW_BATCH];
    uint64_t *tallies = words_of(&set->tallies);
    key_table_find(&set->table, set->table.layout, batch, ids);
    for (size_t i = 0, count = batch->count; i < count; i++)
        tallies[ids[i]]++;
    return true;
}

static void apply_tallies(SetReducer *set) {
    uint64_t *restrict copies = words_of(&set->copies);
    const uint64_t *restrict tallies = words_of(&set->tallies);
    const size_t last = set->table.count;
    if (set->operation == SET_EXCEPT)
        for (size_t id = 1; id <= last; id++)
            copies[id] &= -(uint64_t)(tallies[id] == 0);
    else if (set->operation == SET_EXCEPT_ALL)
        for (size_t id = 1; id <= last; id++)
            copies[id] -= min_u64(copies[id], tallies[id]);
    else
        for (size_t id = 1; id <= last; id++)
            copies[id] = min_u64(copies[id], tallies[id]);
}

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
// Each pass emits the rows that have a copy left, so a set takes one pass.
static bool emit_copies(SetReducer *set, RowBatch *batch, uint64_t *copies) {
    const bool bag = set->operation == SET_INTERSECT_ALL || set->operation == SET_EXCEPT_ALL;
    const char *rows[BATCH_ROWS];
    uint32_t pending = 0;
    for (uint32_t left = batch->count; left;) {
        uint32_t positions[ROW_BATCH];
        for (size_t i = 0; i < left; i++)
            positions[i] = copies[i] != 0;
        const uint32_t kept = pick_marked(positions, MARK_NONZERO, NULL, left, positions);
        for (size_t i = 0; i < kept; i++) {
            rows[pending + i] = batch->rows[i] = batch->rows[positions[i]];
            copies[i] = copies[positions[i]] - 1;
        }
        pending += kept;
        left = bag ? kept : 0;
        if (left && pending + left <= BATCH_ROWS)
            continue;
        if (!decoder_push_pairs(&set->output, rows, NULL, pending))
            return false;
        pending = 0;
    }
    return true;
}
// NOLINTEND(clang-analyzer-core.*)

static bool list_sources(SetReducer *set, const uint64_t *bits, Bytes *list) {
    size_t sources = 0;
    for (size_t word = 0; word < words_per_row(set); word++)
        sources += (size_t)__builtin_popcountll(bits[word]);
    char *text = arena_bytes(&set->text, sources * sizeof "4294967296" + NUMBER_TEXT_BYTES);
    if (!text)
        return false;
    size_t size = 0;
    for (size_t word = 0; word < words_per_row(set); word++)
        for (uint64_t rest = bits[word]; rest; rest &= rest - 1) {
            const uint64_t position = word * 64 + (uint64_t)__builtin_ctzll(rest) + 1;
            size += number_text(TYPE_UINT64, &position, 0, text + size);
            text[size++] = ',';
        }
    *list = (Bytes){text, size - 1};
    return true;
}

static bool emit_with_sources(SetReducer *set, const RowBatch *batch, const uint64_t *bits) {
    const uint32_t columns = set->table.layout->schema.count;
    for (uint32_t first = 0; first < batch->count; first += set->output.batch_rows) {
        const uint32_t count = (uint32_t)min_u64(set->output.batch_rows, batch->count - first);
        Bytes lists[ROW_BATCH];
        Batch decoded;
        arena_reset(&set->text);
        for (uint32_t i = 0; i < count; i++)
            if (!list_sources(set, bits + (first + i) * words_per_row(set), &lists[i]))
                return false;
        if (!decode_pairs(&set->output, batch->rows + first, NULL, count, &decoded))
            return false;
        memcpy(set->labelled, decoded.columns, columns * sizeof(Vector));
        set->labelled[columns] = (Vector){lists, NULL};
        if (!set->sink->push(set->sink, &(Batch){set->labelled, count}))
            return false;
    }
    return true;
}

static bool emit_table(SetReducer *set) {
    KeyTableCursor cursor = {0};
    RowBatch batch;
    while (key_table_next(&set->table, &cursor, &batch)) {
        uint64_t *words = words_of(&set->copies) + cursor.first_id * words_per_row(set);
        if (!(set->operation == SET_PROVENANCE ? emit_with_sources(set, &batch, words)
                                               : emit_copies(set, &batch, words)))
            return false;
    }
    return true;
}

// The inputs whose rows go into the table; the others only look theirs up.
static uint32_t stored_inputs(const SetReducer *set) {
    return set->operation == SET_UNION || set->operation == SET_PROVENANCE ? set->input_count : 1;
}

static uint64_t weigh_bucket(const BucketReducer *reducer, const Partition *inputs, uint32_t bucket) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < stored_inputs((const SetReducer *)reducer); i++)
        bytes += store_bucket_bytes(inputs[i].store, bucket);
    return bytes;
}

static bool reduce_bucket(BucketReducer *reducer, const Partition *inputs, uint32_t bucket) {
    SetReducer *set = (SetReducer *)reducer;
    Port taker = {{take_rows}, set};
    Port tallier = {{tally_rows}, set};
    set->copies.size = 0;
    if (!key_table_reset(&set->table, inputs->layout, bucket_expected_rows(inputs, bucket)))
        return false;
    for (set->input = 0; set->input < stored_inputs(set); set->input++)
        if (!partition_push_bucket(&inputs[set->input], bucket, READ_CONSUME, &taker.sink))
            return false;
    for (; set->table.count && set->input < set->input_count; set->input++) {
        set->tallies.size = 0;
        if (!cover_ids(set, &set->tallies) ||
            !partition_push_bucket(&inputs[set->input], bucket, READ_CONSUME, &tallier.sink))
            return false;
        apply_tallies(set);
    }
    return set->operation == SET_UNION || emit_table(set);
}

bool reduce_sets(SetOperation operation, const Partition *inputs, uint32_t count, Sink *sink) {
    Context *ctx = inputs->store->ctx;
    const RowLayout *layout = inputs->layout;
    assert(operation != SET_UNION_ALL && layout->key_count == layout->schema.count);
    SetReducer set = {.reducer = {.weigh = weigh_bucket, .reduce = reduce_bucket},
                      .ctx = ctx,
                      .operation = operation,
                      .input_count = count,
                      .table = {.ctx = ctx},
                      .sink = sink,
                      .text = {.ctx = ctx}};
    set.labelled = allocate(ctx, (size_t)layout->schema.count + 1, sizeof(Vector));
    const bool done = set.labelled && decoder_init(ctx, &set.output, &layout->schema, layout, NULL, sink) &&
                      reduce_buckets(&set.reducer, inputs, count);
    free(set.labelled);
    decoder_free(&set.output);
    key_table_free(&set.table);
    buffer_free(&set.copies);
    buffer_free(&set.tallies);
    arena_free(&set.text);
    return done;
}
