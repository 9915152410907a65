// Nodes lie back to back in one buffer, in the order of their ids, and a slot names the newest node of its chain. The
// buffer may move as it grows, so a pointer to a row lasts only until the next rows are added; offsets and ids last
// until the reset. There are never fewer slots than rows. When there would be, the slots grow and all nodes are linked
// again.
//
// A lookup works on a batch in rounds. Each round compares every walking row with one node and moves it on; the rows
// that have reached an end are then squeezed out. No load of a round waits for another, so their cache misses overlap.
//
// Interning is such a lookup, and then one pass that adds the rows that were missing. Two of those may share a key, so
// each is compared with the nodes that the pass has added, which stand at the heads of their chains.
#include "reduce/table/key_table.h"

#include "base/marks.h"

#include <assert.h>

enum { SLOTS_PER_ROW = 2, FEWEST_SLOTS = 16, GROUP = 4, AHEAD = 24, TWICE_AHEAD = 2 * AHEAD, CACHED_BYTES = 192 << 10 };

// Node offsets and slot counts have 32 bits.
static const uint64_t MOST_NODE_BYTES = 16384 * MIB;

static uint32_t *slots_of(const KeyTable *table) {
    return (uint32_t *)table->slots.data;
}

// Left alone, a processor overlaps few of the cache misses of a large table. So the rows before the one returned
// prefetch for later rows. In a small table that would only cost time.
static size_t end_of_prefetching(const KeyTable *table, size_t count) {
    return key_table_bytes(table) > CACHED_BYTES && count > TWICE_AHEAD ? count - TWICE_AHEAD : 0;
}

static bool clear_slots(KeyTable *table, uint64_t rows) {
    const uint64_t count = next_power_of_two(max_u64(FEWEST_SLOTS, rows * SLOTS_PER_ROW));
    if (!buffer_reserve(table->ctx, &table->slots, count * sizeof(uint32_t)))
        return false;
    memset(table->slots.data, 0, count * sizeof(uint32_t));
    table->mask = (uint32_t)(count - 1);
    return true;
}

bool key_table_reset(KeyTable *table, const RowLayout *layout, uint64_t expected) {
    const KeyNode end = {0};
    table->layout = layout;
    table->count = 0;
    table->keys_differ = false;
    table->nodes.size = 0;
    return buffer_append(table->ctx, &table->nodes, &end, sizeof end) && clear_slots(table, expected);
}

void key_table_free(KeyTable *table) {
    buffer_free(&table->nodes);
    buffer_free(&table->slots);
}

bool key_table_next(const KeyTable *table, KeyTableCursor *cursor, RowBatch *batch) {
    const size_t width = row_width(table->layout);
    const size_t count = min_u64(ROW_BATCH, table->count - cursor->given);
    const char *first_row = key_node(table->nodes.data, 1)->row;
    const char *row = first_row + cursor->offset;
    for (size_t i = 0; i < count; i++) {
        batch->rows[i] = row;
        row += sizeof(KeyNode) + (width ? width : row_size(table->layout, row));
    }
    rows_set_count(batch, (uint32_t)count);
    *cursor = (KeyTableCursor){(size_t)(row - first_row), cursor->given + 1, cursor->given + batch->count};
    return count > 0;
}

static bool grow_slots(KeyTable *table, uint64_t rows) {
    if (!clear_slots(table, rows))
        return false;
    KeyTableCursor cursor = {0};
    RowBatch batch;
    uint32_t hashes[ROW_BATCH];
    while (key_table_next(table, &cursor, &batch)) {
        keys_hash(table->ctx, table->layout, &batch, SEED_SLOT, hashes);
        for (uint32_t i = 0; i < batch.count; i++) {
            const size_t offset = (size_t)(batch.rows[i] - table->nodes.data) - sizeof(KeyNode);
            uint32_t *slot = &slots_of(table)[hashes[i] & table->mask];
            ((KeyNode *)(table->nodes.data + offset))->next = *slot;
            *slot = (uint32_t)(offset / WORD);
        }
    }
    return true;
}

// Makes room for the case that every row of the batch is added.
static bool make_room(KeyTable *table, const RowBatch *batch) {
    assert(batch->count <= ROW_BATCH && table->nodes.size >= sizeof(KeyNode)); // it has been reset
    const uint64_t bytes = table->nodes.size + batch->count * sizeof(KeyNode) + rows_bytes(table->layout, batch);
    if (bytes > MOST_NODE_BYTES)
        return fail(table->ctx, STATUS_FAILED, "one bucket of keys takes more than 16 GiB; use more ranks");
    const uint64_t rows = (uint64_t)table->count + batch->count;
    return buffer_reserve(table->ctx, &table->nodes, bytes) &&
           (rows * SLOTS_PER_ROW <= 2 * ((uint64_t)table->mask + 1) || grow_slots(table, rows));
}

// The parts of a table that adding changes, apart from it so that they stay in registers.
typedef struct {
    char *nodes;
    size_t end; // bytes of `nodes` in use
    uint32_t count;
} Tail;

ALWAYS_INLINE void append_node(Tail *tail, uint32_t *slot, const char *row, size_t size) {
    KeyNode *node = (KeyNode *)(tail->nodes + tail->end);
    node->next = *slot;
    node->id = ++tail->count;
    copy_row(node->row, row, size);
    *slot = (uint32_t)(tail->end / WORD);
    tail->end += sizeof(KeyNode) + size;
}

ALWAYS_INLINE Tail add_rows(const KeyTable *table, const RowBatch *batch, const uint32_t *hashes, size_t width) {
    Tail tail = {table->nodes.data, table->nodes.size, table->count};
    uint32_t *slots = slots_of(table);
    const uint32_t mask = table->mask;
    const size_t count = batch->count;
    for (size_t i = 0; i < count; i++) {
        const char *row = batch->rows[i];
        append_node(&tail, &slots[hashes[i] & mask], row, width ? width : row_size(table->layout, row));
    }
    return tail;
}

bool key_table_add(KeyTable *table, const RowBatch *batch) {
    if (!make_room(table, batch))
        return false;
    uint32_t hashes[ROW_BATCH];
    keys_hash(table->ctx, table->layout, batch, SEED_SLOT, hashes);
    const size_t width = batch_row_width(table->layout, batch);
    const Tail tail = WITH_ROW_WIDTH(width, add_rows, table, batch, hashes);
    table->keys_differ = false;
    table->nodes.size = tail.end;
    table->count = tail.count;
    return true;
}

// The `count` nodes follow their rows, unless none are left or none have gone.
static void keep_nodes(ChainWalk *walk, const uint32_t *marks, uint32_t count) {
    if (walk->count && walk->count < count)
        (void)pick_marked(marks, MARK_NONZERO, walk->nodes, count, walk->nodes);
}

void chain_walk_keep(ChainWalk *walk, const uint32_t *marks) {
    const uint32_t count = walk->count;
    walk->count = pick_marked(marks, MARK_NONZERO, walk->rows, count, walk->rows);
    keep_nodes(walk, marks, count);
}

// Starts the rows whose nodes are not 0, out of `count` that stand in the batch's order.
static void start_from_nodes(ChainWalk *walk, uint32_t count) {
    walk->count = pick_marked(walk->nodes, MARK_NONZERO, NULL, count, walk->rows);
    keep_nodes(walk, walk->nodes, count);
}

void key_table_start_walk(const KeyTable *table, const uint32_t *hashes, uint32_t count, ChainWalk *walk) {
    const uint32_t *slots = slots_of(table);
    const uint32_t mask = table->mask;
    const size_t prefetching = end_of_prefetching(table, count);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (i < prefetching)
            __builtin_prefetch(&slots[hashes[i + TWICE_AHEAD] & mask]);
        walk->nodes[i] = slots[hashes[i] & mask];
    }
    start_from_nodes(walk, count);
}

void key_table_unlink(KeyTable *table, uint32_t hash, const uint8_t *flags) {
    for (uint32_t *link = &slots_of(table)[hash & table->mask]; *link;) {
        KeyNode *node = (KeyNode *)key_node(table->nodes.data, *link);
        if (flags[node->id])
            *link = node->next;
        else
            link = &node->next;
    }
}

// What a row notes of a node with its key. After the first, it walks no further.
typedef enum { EVERY_NODE, FIRST_NODE, FIRST_ID } Hit;

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
ALWAYS_INLINE void compare_nodes(const KeyTable *table, const RowLayout *layout, const RowBatch *batch,
                                 ChainWalk *restrict walk, uint32_t *restrict hits, Hit hit, KeyShape shape) {
    const char *nodes = table->nodes.data;
    const size_t last_byte =
        table->layout->fixed_bytes + (shape == KEY_ONE_STRING || shape == KEY_WITH_TEXT ? WORD : 0) - 1;
    const size_t prefetching = end_of_prefetching(table, walk->count);
    const RowLayout theirs = *layout; // copies, which the stores below cannot change
    const RowLayout ours = *table->layout;
    for (size_t i = 0, count = walk->count; i < count; i++) {
        const uint32_t at = walk->nodes[i];
        const KeyNode *node = key_node(nodes, at);
        if (i < prefetching) {
            __builtin_prefetch(key_node(nodes, walk->nodes[i + AHEAD]));
            __builtin_prefetch(key_node(nodes, walk->nodes[i + AHEAD])->row + last_byte);
        }
        const uint32_t equal = -(uint32_t)keys_equal(&theirs, batch->rows[walk->rows[i]], &ours, node->row, shape);
        hits[i] = (hit == FIRST_ID ? node->id : at) & equal;
        walk->nodes[i] = hit == EVERY_NODE ? node->next : node->next & ~equal;
    }
}
// NOLINTEND(clang-analyzer-core.*)

uint32_t key_table_step(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, ChainWalk *walk,
                        uint32_t *rows, uint32_t *nodes) {
    if (table->keys_differ)
        WITH_KEY_SHAPE(layout, compare_nodes, table, layout, batch, walk, nodes, FIRST_NODE);
    else
        WITH_KEY_SHAPE(layout, compare_nodes, table, layout, batch, walk, nodes, EVERY_NODE);
    (void)pick_marked(nodes, MARK_NONZERO, walk->rows, walk->count, rows);
    const uint32_t found = pick_marked(nodes, MARK_NONZERO, nodes, walk->count, nodes);
    chain_walk_keep(walk, walk->nodes);
    return found;
}

// Most keys head their chains, so one lean pass settles them. It may compare with the two words after node 0, which
// any buffer has; the id is 0 either way.
ALWAYS_INLINE void find_at_heads(const KeyTable *table, const RowBatch *batch, const uint32_t *hashes,
                                 uint32_t *restrict ids, uint32_t *restrict next, Hit hit, KeyShape shape) {
    const char *nodes = table->nodes.data;
    const uint32_t *slots = slots_of(table);
    const uint32_t mask = table->mask;
    const size_t prefetching = end_of_prefetching(table, batch->count);
#pragma GCC unroll 4
    for (size_t i = 0, count = batch->count; i < count; i++) {
        if (i < prefetching) {
            __builtin_prefetch(&slots[hashes[i + TWICE_AHEAD] & mask]);
            __builtin_prefetch(key_node(nodes, slots[hashes[i + AHEAD] & mask])->row);
        }
        const uint32_t at = slots[hashes[i] & mask];
        const KeyNode *node = key_node(nodes, at);
        const uint32_t equal = -(uint32_t)keys_equal(table->layout, batch->rows[i], table->layout, node->row, shape);
        ids[i] = (hit == FIRST_ID ? node->id : at) & equal;
        next[i] = node->next & ~equal;
    }
}

ALWAYS_INLINE void find_first(const KeyTable *table, const RowLayout *layout, const RowBatch *batch,
                              const uint32_t *hashes, uint32_t *ids, Hit hit) {
    const uint32_t count = batch->count;
    if (!count)
        return;
    assert(layout->key_words == table->layout->key_words && layout->shape == table->layout->shape);
    ChainWalk walk;
    if (layout->shape == KEY_ONE_WORD || layout->shape == KEY_TWO_WORDS) {
        if (layout->shape == KEY_ONE_WORD)
            find_at_heads(table, batch, hashes, ids, walk.nodes, hit, KEY_ONE_WORD);
        else
            find_at_heads(table, batch, hashes, ids, walk.nodes, hit, KEY_TWO_WORDS);
        start_from_nodes(&walk, count);
    } else {
        memset(ids, 0, count * sizeof *ids);
        key_table_start_walk(table, hashes, count, &walk);
    }
    while (walk.count) {
        uint32_t hits[ROW_BATCH];
        WITH_KEY_SHAPE(layout, compare_nodes, table, layout, batch, &walk, hits, hit);
        for (size_t i = 0, walking = walk.count; i < walking; i++)
            ids[walk.rows[i]] = hits[i];
        chain_walk_keep(&walk, walk.nodes);
    }
}

static void find_hashed(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, const uint32_t *hashes,
                        uint32_t *ids) {
    find_first(table, layout, batch, hashes, ids, FIRST_ID);
}

void key_table_find_nodes(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, uint32_t *nodes) {
    uint32_t hashes[ROW_BATCH];
    keys_hash(table->ctx, layout, batch, SEED_SLOT, hashes);
    find_first(table, layout, batch, hashes, nodes, FIRST_NODE);
}

void key_table_find(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, uint32_t *ids) {
    uint32_t hashes[ROW_BATCH];
    keys_hash(table->ctx, layout, batch, SEED_SLOT, hashes);
    find_hashed(table, layout, batch, hashes, ids);
}

void key_table_study(KeyTable *table) {
    KeyTableCursor cursor = {0};
    RowBatch batch;
    uint32_t ids[ROW_BATCH];
    while (key_table_next(table, &cursor, &batch)) {
        key_table_find(table, table->layout, &batch, ids);
        for (uint32_t i = 0; i < batch.count; i++)
            if (ids[i] != cursor.first_id + i)
                return;
    }
    table->keys_differ = true;
}

// The rows of a batch that have no id yet.
typedef struct {
    uint32_t count;
    uint32_t rows[ROW_BATCH];
} Missing;

// A row that was not found can only equal a node from `first_new` on, and those head their chains. Gives its id, or 0.
ALWAYS_INLINE uint32_t find_among_new(const RowLayout *layout, const char *nodes, uint32_t node, uint32_t first_new,
                                      const char *row) {
    while (__builtin_expect(node >= first_new, 0)) {
        if (keys_equal(layout, row, layout, key_node(nodes, node)->row, layout->shape))
            return key_node(nodes, node)->id;
        node = key_node(nodes, node)->next;
    }
    return 0;
}

// The places of a group of rows are loaded before any is stored; see base/marks.h. The last row fills up the last
// group, and then finds itself.
ALWAYS_INLINE Tail add_missing(const KeyTable *table, const RowBatch *batch, const uint32_t *hashes,
                               const Missing *missing, uint32_t *ids, RowBatch *added, size_t width) {
    const RowLayout *layout = table->layout;
    Tail tail = {table->nodes.data, table->nodes.size, table->count};
    const uint32_t first_new = (uint32_t)(tail.end / WORD);
    uint32_t *slots = slots_of(table);
    const uint32_t mask = table->mask;
    const size_t count = missing->count;
    const size_t prefetching = end_of_prefetching(table, count);
    const char **next_added = added->rows;
    for (size_t first = 0; first < count; first += GROUP) {
        uint32_t positions[GROUP];
        uint32_t *chosen[GROUP];
#pragma GCC unroll GROUP
        for (size_t i = 0; i < GROUP; i++) {
            positions[i] = missing->rows[min_u64(first + i, count - 1)];
            chosen[i] = &slots[hashes[positions[i]] & mask];
            if (first < prefetching)
                __builtin_prefetch(&slots[hashes[missing->rows[first + i + AHEAD]] & mask]);
        }
#pragma GCC unroll GROUP
        for (size_t i = 0; i < GROUP; i++) {
            const char *row = batch->rows[positions[i]];
            uint32_t id = find_among_new(layout, tail.nodes, *chosen[i], first_new, row);
            if (!id) {
                append_node(&tail, chosen[i], row, width ? width : row_size(layout, row));
                id = tail.count;
                *next_added++ = row;
            }
            ids[positions[i]] = id;
        }
    }
    rows_set_picked(added, batch, tail.count - table->count);
    return tail;
}

bool key_table_intern(KeyTable *table, const RowBatch *batch, uint32_t *ids, RowBatch *added) {
    if (!make_room(table, batch))
        return false;
    uint32_t hashes[ROW_BATCH];
    keys_hash(table->ctx, table->layout, batch, SEED_SLOT, hashes);
    find_hashed(table, table->layout, batch, hashes, ids);
    Missing missing;
    missing.count = pick_marked(ids, MARK_ZERO, NULL, batch->count, missing.rows);
    const size_t width = batch_row_width(table->layout, batch);
    const Tail tail = WITH_ROW_WIDTH(width, add_missing, table, batch, hashes, &missing, ids, added);
    table->nodes.size = tail.end;
    table->count = tail.count;
    return true;
}
