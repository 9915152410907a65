// A trie is built in three passes. Loading turns each key value into its dictionary's id, and drops the rows that have
// a value without one, since they can join nothing. A counting sort for each key, from the last to the first, orders
// the rest. Linking then goes down the sorted rows, and starts a node wherever an id differs from that of the row
// before.
//
// So each level is one array, the children of a node are a run of the next level, and ids ascend within a run.
#include "reduce/join/trie.h"

#include <assert.h>

typedef struct {
    RowSink sink; // takes the part's rows
    Arena *arena; // holds the trie
    const RowLayout *layout;
    const uint32_t *attributes; // of each key column
    KeyTable *dictionaries;     // by attribute
    bool *fills;                // for each key column, whether it is the first to use its dictionary
    size_t capacity;            // the rows of the part
    uint32_t count;             // the rows kept so far
    uint32_t *ids;              // `capacity` for each key column
    const char **rows;          // copies, in the order of loading; NULL when the relation gives no columns
    Buffer keys;                // one key column of the batch, as rows of its own
} Loader;

uint64_t trie_bytes(const MultiwayInput *input, const RelationPart *part) {
    // A long key lies in its dictionary, and again in its row if that is kept.
    const RowLayout *layout = input->layout;
    const bool twice = input->columns.count && (layout->key_string_count || layout->key_words > layout->key_count);
    return store_bucket_bytes(part->partition.store, part->bucket) * (twice ? 2 : 1) +
           part->rows * trie_row_overhead(layout->key_count);
}

// Writes the ids of a batch after those of the rows so far. A value that its dictionary lacks gets 0.
static bool identify(Loader *loader, const RowBatch *batch, uint32_t key) {
    KeyTable *dictionary = &loader->dictionaries[loader->attributes[key]];
    uint32_t *ids = loader->ids + key * loader->capacity + loader->count;
    RowBatch keys;
    RowBatch added;
    if (!keys_extract(dictionary->ctx, loader->layout, batch, key, &loader->keys, &keys))
        return false;
    if (loader->fills[key])
        return key_table_intern(dictionary, &keys, ids, &added);
    key_table_find(dictionary, dictionary->layout, &keys, ids);
    return true;
}

// Keeps the rows whose values all have ids, and moves those ids together.
static void keep_identified(Loader *loader, const RowBatch *batch, RowBatch *kept) {
    uint32_t *ids = loader->ids + loader->count;
    const size_t capacity = loader->capacity;
    const size_t keys = loader->layout->key_count;
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        bool identified = true;
        for (size_t key = 0; key < keys; key++) {
            const uint32_t id = ids[key * capacity + count] = ids[key * capacity + i];
            identified &= id != 0;
        }
        kept->rows[count] = batch->rows[i];
        count += identified;
    }
    rows_set_picked(kept, batch, count);
}

static bool load_rows(RowSink *sink, const RowBatch *batch) {
    Loader *loader = (Loader *)sink;
    for (uint32_t key = 0; key < loader->layout->key_count; key++)
        if (!identify(loader, batch, key))
            return false;
    RowBatch kept;
    keep_identified(loader, batch, &kept);
    char *copy = loader->rows ? arena_bytes(loader->arena, rows_bytes(loader->layout, &kept)) : NULL;
    for (uint32_t i = 0; copy && i < kept.count; i++) {
        const size_t size = row_size(loader->layout, kept.rows[i]);
        copy_row(copy, kept.rows[i], size);
        loader->rows[loader->count + i] = copy;
        copy += size;
    }
    loader->count += kept.count;
    return copy || !loader->rows;
}

// Stable, so sorting by each key from the last to the first sorts by all.
static bool sort_by(Context *ctx, const uint32_t *ids, uint32_t largest_id, const uint32_t *order, uint32_t count,
                    uint32_t *sorted) {
    uint32_t *starts = allocate_zeroed(ctx, (size_t)largest_id + 2, sizeof *starts);
    if (!starts)
        return false;
    for (uint32_t i = 0; i < count; i++)
        starts[ids[i] + 1]++;
    for (uint32_t id = 1; id <= largest_id; id++)
        starts[id] += starts[id - 1];
    for (uint32_t i = 0; i < count; i++)
        sorted[starts[ids[order[i]]]++] = order[i];
    free(starts);
    return true;
}

static const uint32_t *sort_rows(const Loader *loader) {
    uint32_t *order = ARENA_NEW(loader->arena, uint32_t, loader->count);
    uint32_t *spare = ARENA_NEW(loader->arena, uint32_t, loader->count);
    if (!order || !spare)
        return NULL;
    for (uint32_t i = 0; i < loader->count; i++)
        order[i] = i;
    for (uint32_t key = loader->layout->key_count; key-- > 0;) {
        if (!sort_by(loader->arena->ctx, loader->ids + key * loader->capacity,
                     loader->dictionaries[loader->attributes[key]].count, order, loader->count, spare))
            return NULL;
        uint32_t *sorted = spare;
        spare = order;
        order = sorted;
    }
    return order;
}

// Each row starts a node at the first level where it differs from the row before, and at all levels below.
static void link_levels(const Loader *loader, const uint32_t *order, Trie *trie) {
    TrieLevel *levels = trie->levels;
    const uint32_t depth = trie->level_count;
    for (uint32_t row = 0; row <= loader->count; row++) {
        bool differs = row == 0 || row == loader->count;
        for (uint32_t i = 0; i < depth; i++) {
            const uint32_t id = row < loader->count ? loader->ids[i * loader->capacity + order[row]] : 0;
            differs = differs || id != levels[i].ids[levels[i].count - 1];
            if (!differs)
                continue;
            levels[i].ids[levels[i].count] = id;
            levels[i].children[levels[i].count] = i + 1 < depth ? levels[i + 1].count : row;
            levels[i].count += row < loader->count;
        }
    }
}

bool trie_build(Arena *arena, const MultiwayInput *input, const RelationPart *part, KeyTable *dictionaries,
                Trie *trie) {
    const uint32_t depth = input->layout->key_count;
    const size_t rows = part->rows;
    const bool keeps_rows = input->columns.count > 0;
    for (uint32_t i = 1; i < depth; i++)
        assert(input->attributes[i - 1] < input->attributes[i]);
    Loader loader = {.sink = {load_rows},
                     .arena = arena,
                     .layout = input->layout,
                     .attributes = input->attributes,
                     .dictionaries = dictionaries,
                     .fills = ARENA_NEW(arena, bool, depth),
                     .capacity = rows,
                     .ids = ARENA_NEW(arena, uint32_t, rows * depth),
                     .rows = keeps_rows ? ARENA_NEW(arena, const char *, rows) : NULL};
    *trie =
        (Trie){ARENA_NEW(arena, TrieLevel, depth), depth, 0, keeps_rows ? ARENA_NEW(arena, const char *, rows) : NULL};
    for (uint32_t i = 0; trie->levels && i < depth; i++)
        trie->levels[i] = (TrieLevel){ARENA_NEW(arena, uint32_t, rows + 1), ARENA_NEW(arena, uint32_t, rows + 1), 0};
    for (uint32_t i = 0; loader.fills && i < depth; i++)
        loader.fills[i] = dictionaries[input->attributes[i]].count == 0;
    const bool loaded =
        !failed(arena->ctx) && partition_push_bucket(&part->partition, part->bucket, READ_KEEP, &loader.sink);
    buffer_free(&loader.keys);
    const uint32_t *order = loaded ? sort_rows(&loader) : NULL;
    if (!order)
        return false;
    trie->row_count = loader.count;
    link_levels(&loader, order, trie);
    for (uint32_t i = 0; trie->rows && loader.rows && i < loader.count; i++)
        trie->rows[i] = loader.rows[order[i]];
    return true;
}
