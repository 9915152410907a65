// One bucket at a time. A first pass gives each key an id, and counts its values. A second copies each group's values
// into its own stretch of one array, where they are selected in cache.
//
// That array is bounded. Where a bucket could not be split to fit it, the second pass is repeated for a wave of ids at
// a time, and a group that is too large by itself goes through a funnel.
#include "reduce/holistic/group_quantiles.h"

#include "base/budget.h"
#include "reduce/holistic/by_id.h"
#include "reduce/holistic/funnel.h"
#include "reduce/holistic/select.h"
#include "reduce/table/buckets.h"

enum { SINGLES, RUNS, INPUTS };

// Values are only read in order, so they may outgrow the cache further than a table may.
enum { ROOM_IN_BUCKETS = 4, LEAST_ROOM = 64 << 10 };

typedef struct {
    BucketReducer reducer; // first, so that reduce_buckets() leads back here
    Finder finder;
    RowSink reader; // takes the rows of a pass
    Context *ctx;
    const Selection *selection;
    Sink *sink;
    uint64_t room; // for the values of a wave, in bytes

    const Partition *inputs;
    uint32_t bucket;
    const RowLayout *layout; // of the rows at hand
    KeyTable table;
    Buffer keys;   // of the rows at hand, where they must be copied
    Buffer counts; // by id: a uint64_t
    bool keeps_ids;
    Buffer ids;      // of all the bucket's rows, if it is one wave
    size_t ids_used; // by the second pass

    uint32_t first_id, end_id; // of the wave
    Buffer ends;               // by id: a uint64_t, where its values end so far
    Buffer values, scratch;
    Funnel *funnel; // of a wave that is one large group; else NULL
    uint64_t *places;
    uint64_t placed_count; // the size of group that those are for
    Wanted wanted;
} QuantileReducer;

#define REDUCER_OF(pointer, member) ((QuantileReducer *)((char *)(pointer)-offsetof(QuantileReducer, member)))

// A row begins with its key's row, but for the text.
static bool keys_of(QuantileReducer *reducer, const RowBatch *batch, RowBatch *keys) {
    const RowLayout *layout = reducer->selection->keys;
    rows_set_count(keys, batch->count);
    if (!layout->string_count)
        return memcpy(keys->rows, batch->rows, batch->count * sizeof *keys->rows);
    size_t bytes = 0;
    for (uint32_t i = 0; i < batch->count; i++)
        bytes += row_size(layout, batch->rows[i]);
    if (!buffer_reserve(reducer->ctx, &reducer->keys, bytes))
        return false;
    char *key = memset(reducer->keys.data, 0, bytes);
    for (uint32_t i = 0; i < batch->count; key += row_size(layout, batch->rows[i++])) {
        const char *row = batch->rows[i];
        keys->rows[i] = memcpy(key, row, layout->fixed_bytes);
        copy_text(key + layout->fixed_bytes,
                  (Bytes){row + reducer->layout->fixed_bytes, row_text_bytes(layout, row, layout->string_count)});
    }
    return true;
}

static bool holds_runs(const QuantileReducer *reducer) {
    return reducer->layout == reducer->selection->runs;
}

static bool are_all_single_values(const QuantileReducer *reducer) {
    return !holds_runs(reducer) && !reducer->layout->schema.fields[reducer->layout->key_count].nullable;
}

static bool count_rows(RowSink *sink, const RowBatch *batch) {
    QuantileReducer *reducer = REDUCER_OF(sink, reader);
    uint32_t ids[ROW_BATCH];
    RowBatch keys;
    RowBatch added;
    if (!keys_of(reducer, batch, &keys) || !key_table_intern(&reducer->table, &keys, ids, &added))
        return false;
    if (!buffer_cover(reducer->ctx, &reducer->counts, ((size_t)reducer->table.count + 1) * sizeof(uint64_t)))
        return false;
    uint64_t *counts = (uint64_t *)reducer->counts.data;
    const RowLayout layout = *reducer->layout;
    const bool is_run = holds_runs(reducer);
    if (are_all_single_values(reducer))
        for (size_t i = 0, count = batch->count; i < count; i++)
            counts[ids[i]]++;
    else
        for (size_t i = 0, count = batch->count; i < count; i++)
            counts[ids[i]] += row_ordinals(&layout, batch->rows[i], is_run).size / sizeof(int64_t);
    return !reducer->keeps_ids || buffer_append(reducer->ctx, &reducer->ids, ids, batch->count * sizeof *ids);
}

static void place_single_values(const QuantileReducer *reducer, const RowBatch *batch, const uint32_t *ids) {
    uint64_t *ends = (uint64_t *)reducer->ends.data;
    uint64_t *values = (uint64_t *)reducer->values.data;
    const size_t offset = reducer->layout->slots[reducer->layout->key_count].offset;
    const size_t count = batch->count;
    uint64_t places[ROW_BATCH];
    for (size_t i = 0; i < count; i++)
        places[i] = ends[ids[i]]++;
    for (size_t i = 0; i < count; i++)
        values[places[i]] = load_word(batch->rows[i] + offset);
}

static bool place_rows(RowSink *sink, const RowBatch *batch) {
    QuantileReducer *reducer = REDUCER_OF(sink, reader);
    const RowLayout layout = *reducer->layout;
    uint32_t found[ROW_BATCH];
    const uint32_t *ids = found;
    if (reducer->keeps_ids) {
        ids = (const uint32_t *)reducer->ids.data + reducer->ids_used;
        reducer->ids_used += batch->count;
    } else {
        key_table_find(&reducer->table, &layout, batch, found);
    }
    if (reducer->keeps_ids && are_all_single_values(reducer)) {
        place_single_values(reducer, batch, ids);
        return true;
    }
    uint64_t *ends = (uint64_t *)reducer->ends.data;
    for (size_t i = 0; i < batch->count; i++) {
        const Bytes ordinals = row_ordinals(&layout, batch->rows[i], holds_runs(reducer));
        if (ids[i] < reducer->first_id || ids[i] >= reducer->end_id)
            continue;
        if (reducer->funnel) {
            if (!funnel_add(reducer->funnel, 0, ordinals))
                return false;
            continue;
        }
        copy_row(reducer->values.data + ends[ids[i]] * sizeof(int64_t), ordinals.data, ordinals.size);
        ends[ids[i]] += ordinals.size / sizeof(int64_t);
    }
    return true;
}

static bool read_bucket(QuantileReducer *reducer, bool (*read)(RowSink *sink, const RowBatch *batch), ReadMode mode) {
    reducer->reader.push = read;
    for (size_t i = 0; i < INPUTS; i++) {
        reducer->layout = reducer->inputs[i].layout;
        if (!partition_push_bucket(&reducer->inputs[i], reducer->bucket, mode, &reducer->reader))
            return false;
    }
    return true;
}

static bool read_wave(QuantileReducer *reducer) {
    return read_bucket(reducer, place_rows, reducer->end_id > reducer->table.count ? READ_CONSUME : READ_KEEP);
}

static bool funnel_group(QuantileReducer *reducer, uint32_t id) {
    Funnel funnel;
    reducer->first_id = id;
    reducer->end_id = id + 1;
    reducer->funnel = &funnel;
    const bool done =
        funnel_init(reducer->ctx, &funnel, reducer->selection, 1) && read_wave(reducer) && funnel_run(&funnel, NULL);
    if (done)
        memcpy(reducer->wanted.found, funnel.found, reducer->wanted.count * sizeof *funnel.found);
    funnel_free(&funnel);
    reducer->funnel = NULL;
    return done;
}

static bool load_wave(QuantileReducer *reducer, uint32_t first) {
    if (!buffer_reserve(reducer->ctx, &reducer->ends, reducer->counts.size))
        return false;
    const uint64_t *counts = (const uint64_t *)reducer->counts.data;
    uint64_t total = 0;
    uint64_t largest = 0;
    uint32_t id = first;
    for (; id <= reducer->table.count && (total + counts[id]) * sizeof(int64_t) <= reducer->room;
         total += counts[id++]) {
        ((uint64_t *)reducer->ends.data)[id] = total;
        largest = max_u64(largest, counts[id]);
    }
    reducer->first_id = first;
    reducer->end_id = id;
    return buffer_reserve(reducer->ctx, &reducer->values, total * sizeof(int64_t)) &&
           buffer_reserve(reducer->ctx, &reducer->scratch, largest * sizeof(int64_t)) && read_wave(reducer);
}

static bool find(Finder *finder, uint32_t id, uint64_t *count, const int64_t **found) {
    QuantileReducer *reducer = REDUCER_OF(finder, finder);
    *count = ((const uint64_t *)reducer->counts.data)[id];
    *found = reducer->wanted.found;
    if (*count * sizeof(int64_t) > reducer->room)
        return funnel_group(reducer, id);
    if (id >= reducer->end_id && !load_wave(reducer, id))
        return false;
    if (!*count)
        return true;
    if (*count != reducer->placed_count)
        selection_places(reducer->selection, reducer->placed_count = *count, reducer->places);
    int64_t *values = (int64_t *)reducer->values.data + ((const uint64_t *)reducer->ends.data)[id] - *count;
    select_places(values, (int64_t *)reducer->scratch.data, *count, &reducer->wanted);
    return true;
}

static uint64_t bucket_bytes(const Partition *inputs, uint32_t bucket) {
    return store_bucket_bytes(inputs[SINGLES].store, bucket) + store_bucket_bytes(inputs[RUNS].store, bucket);
}

// Runs weigh as much as makes a bucket split when it outgrows the room.
static uint64_t weigh_bucket(const BucketReducer *base, const Partition *inputs, uint32_t bucket) {
    const QuantileReducer *reducer = (const QuantileReducer *)base;
    const uint128 scaled = (uint128)bucket_bytes(inputs, bucket) * largest_bucket(reducer->ctx) / reducer->room;
    return max_u64(store_bucket_bytes(inputs[SINGLES].store, bucket), (uint64_t)scaled);
}

static bool reduce_bucket(BucketReducer *base, const Partition *inputs, uint32_t bucket) {
    QuantileReducer *reducer = (QuantileReducer *)base;
    const uint64_t rows = bucket_expected_rows(&inputs[SINGLES], bucket) + bucket_expected_rows(&inputs[RUNS], bucket);
    reducer->inputs = inputs;
    reducer->bucket = bucket;
    reducer->keeps_ids = bucket_bytes(inputs, bucket) <= reducer->room;
    reducer->counts.size = reducer->ids.size = reducer->ids_used = reducer->end_id = 0;
    return key_table_reset(&reducer->table, reducer->selection->keys, rows) &&
           read_bucket(reducer, count_rows, READ_KEEP) &&
           selection_emit(reducer->selection, &reducer->table, &reducer->finder, reducer->sink);
}

bool reduce_quantiles(const Selection *selection, const Partition *singles, const Partition *runs, Sink *sink) {
    Context *ctx = singles->store->ctx;
    const Partition inputs[INPUTS] = {[SINGLES] = *singles, [RUNS] = *runs};
    const uint32_t count = selection->place_count;
    uint64_t *places = allocate(ctx, count, sizeof *places);
    QuantileReducer reducer = {
        .reducer = {.weigh = weigh_bucket, .reduce = reduce_bucket},
        .finder = {find},
        .ctx = ctx,
        .selection = selection,
        .sink = sink,
        .room = min_u64(ROOM_IN_BUCKETS * largest_bucket(ctx), max_u64(budget_work_bytes(ctx) / 2, LEAST_ROOM)),
        .table = {.ctx = ctx},
        .places = places,
        .wanted = {places, count, allocate_zeroed(ctx, count, sizeof(int64_t)),
                   allocate(ctx, count, sizeof(uint32_t))}};
    const bool done = !failed(ctx) && reduce_buckets(&reducer.reducer, inputs, INPUTS);
    Buffer *const buffers[] = {&reducer.keys, &reducer.counts, &reducer.ids,
                               &reducer.ends, &reducer.values, &reducer.scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    key_table_free(&reducer.table);
    free(places);
    free(reducer.wanted.found);
    free(reducer.wanted.scratch);
    return done;
}
