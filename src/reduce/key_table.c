#include "reduce/key_table.h"

enum { SLOTS_PER_ROW = 2, FEWEST_SLOTS = 16 };

// Node offsets and slot counts have 32 bits.
static const uint64_t MOST_NODE_BYTES = 16384 * MIB;

static uint32_t *slots_of(const KeyTable *table) {
    return (uint32_t *)table->slots.data;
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
    batch->count = (uint32_t)count;
    batch->packed = false;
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
    size_t end;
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
    const Tail tail = WITH_ROW_WIDTH(table->layout, add_rows, table, batch, hashes);
    table->nodes.size = tail.end;
    table->count = tail.count;
    return true;
}

void key_table_start_walk(const KeyTable *table, const uint32_t *hashes, uint32_t count, ChainWalk *walk) {
    const uint32_t *slots = slots_of(table);
    const uint32_t mask = table->mask;
    size_t walking = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t node = slots[hashes[i] & mask];
        walk->rows[walking] = i;
        walk->nodes[walking] = node;
        walking += node != 0;
    }
    walk->count = (uint32_t)walking;
}

ALWAYS_INLINE void find_rows(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, ChainWalk *walk,
                             uint32_t *restrict ids, KeyShape shape) {
    const char *nodes = table->nodes.data;
    for (size_t count = walk->count; count;) {
        size_t walking = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t row = walk->rows[i];
            const KeyNode *node = key_node(nodes, walk->nodes[i]);
            const uint32_t equal = -(uint32_t)keys_equal(layout, batch->rows[row], table->layout, node->row, shape);
            const uint32_t next = node->next & ~equal;
            ids[row] = node->id & equal;
            walk->rows[walking] = row;
            walk->nodes[walking] = next;
            walking += next != 0;
        }
        count = walking;
    }
}

void key_table_find(const KeyTable *table, const RowLayout *layout, const RowBatch *batch, uint32_t *ids) {
    uint32_t hashes[ROW_BATCH];
    ChainWalk walk;
    keys_hash(table->ctx, layout, batch, SEED_SLOT, hashes);
    memset(ids, 0, batch->count * sizeof *ids);
    key_table_start_walk(table, hashes, batch->count, &walk);
    WITH_KEY_SHAPE(layout, find_rows, table, layout, batch, &walk, ids);
}

// The rows of a batch that have no id yet.
typedef struct {
    size_t count;
    uint32_t rows[ROW_BATCH];
} Missing;

// Most keys head their chains, so one lean pass settles them. It may compare with what follows node 0, which
// make_room() has reserved; the id is 0 either way.
ALWAYS_INLINE void find_at_heads(const KeyTable *table, const RowBatch *batch, const uint32_t *hashes,
                                 uint32_t *restrict ids, KeyShape shape) {
    const char *nodes = table->nodes.data;
    const uint32_t *slots = slots_of(table);
    const uint32_t mask = table->mask;
#pragma GCC unroll 4
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const KeyNode *node = key_node(nodes, slots[hashes[i] & mask]);
        ids[i] = node->id & -(uint32_t)keys_equal(table->layout, batch->rows[i], table->layout, node->row, shape);
    }
}

// Goes by a bit for each row, so that rows with ids cost next to nothing.
VECTORISED static void list_missing(const uint32_t *ids, uint32_t count, Missing *missing) {
    size_t missed = 0;
    for (uint32_t first = 0; first < count; first += 64) {
        const uint32_t *run = ids + first;
        uint64_t bits = 0;
        for (uint64_t i = 0, end = min_u64(64, count - first); i < end; i++)
            bits |= (uint64_t)(run[i] == 0) << i;
        for (; bits; bits &= bits - 1)
            missing->rows[missed++] = first + (uint32_t)__builtin_ctzll(bits);
    }
    missing->count = missed;
}

static void find_past_heads(const KeyTable *table, const RowBatch *batch, const uint32_t *hashes, uint32_t *ids,
                            Missing *missing) {
    const uint32_t *slots = slots_of(table);
    const size_t count = missing->count;
    ChainWalk walk;
    size_t walking = 0;
    for (size_t m = 0; m < count; m++) {
        const uint32_t row = missing->rows[m];
        const uint32_t next = key_node(table->nodes.data, slots[hashes[row] & table->mask])->next;
        walk.rows[walking] = row;
        walk.nodes[walking] = next;
        walking += next != 0;
    }
    walk.count = (uint32_t)walking;
    WITH_KEY_SHAPE(table->layout, find_rows, table, table->layout, batch, &walk, ids);
    size_t missed = 0;
    for (size_t m = 0; m < count; m++) {
        const uint32_t row = missing->rows[m];
        missing->rows[missed] = row;
        missed += ids[row] == 0;
    }
    missing->count = missed;
}

// A row that was not found can only equal a node that this batch added, and those head their chains.
ALWAYS_INLINE Tail add_missing(const KeyTable *table, const RowBatch *batch, const uint32_t *hashes,
                               const Missing *missing, uint32_t *ids, RowBatch *added, size_t width) {
    const RowLayout *layout = table->layout;
    Tail tail = {table->nodes.data, table->nodes.size, table->count};
    const uint32_t first_new = (uint32_t)(tail.end / WORD);
    uint32_t *slots = slots_of(table);
    const uint32_t mask = table->mask;
    size_t added_count = 0;
    for (size_t m = 0; m < missing->count; m++) {
        const uint32_t i = missing->rows[m];
        const char *row = batch->rows[i];
        uint32_t *slot = &slots[hashes[i] & mask];
        uint32_t node = *slot;
        while (node >= first_new && !keys_equal(layout, row, layout, key_node(tail.nodes, node)->row, layout->shape))
            node = key_node(tail.nodes, node)->next;
        if (node >= first_new) {
            ids[i] = key_node(tail.nodes, node)->id;
            continue;
        }
        append_node(&tail, slot, row, width ? width : row_size(layout, row));
        ids[i] = tail.count;
        added->rows[added_count++] = row;
    }
    added->count = (uint32_t)added_count;
    added->packed = batch->packed && added_count == batch->count;
    return tail;
}

bool key_table_intern(KeyTable *table, const RowBatch *batch, uint32_t *ids, RowBatch *added) {
    if (!make_room(table, batch))
        return false;
    uint32_t hashes[ROW_BATCH];
    keys_hash(table->ctx, table->layout, batch, SEED_SLOT, hashes);
    Missing missing = {0};
    WITH_KEY_SHAPE(table->layout, find_at_heads, table, batch, hashes, ids);
    list_missing(ids, batch->count, &missing);
    find_past_heads(table, batch, hashes, ids, &missing);
    const Tail tail = WITH_ROW_WIDTH(table->layout, add_missing, table, batch, hashes, &missing, ids, added);
    table->nodes.size = tail.end;
    table->count = tail.count;
    return true;
}
