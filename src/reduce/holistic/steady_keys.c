// A perfect hash by displacement. A key's hash names a bucket and a slot, and each bucket has a number that moves its
// keys to slots that no other has. So a lookup is three loads from small arrays, with no chain and no branch.
//
// The index may lack keys: those that came after it was made, and a few that found no slot. Their rows go to the table.
// It is made anew when those rows have cost more than that does.
#include "reduce/holistic/steady_keys.h"

#include "reduce/holistic/by_id.h"

enum { SLOTS_PER_KEY = 2, SLOTS_PER_BUCKET = 8, MOST_KEYS = 1 << 15, MOST_TRIES = 1024, MISSES_PER_KEY = 8 };

void steady_keys_free(SteadyKeys *steady) {
    buffer_free(&steady->keys);
    buffer_free(&steady->slots);
    buffer_free(&steady->displacements);
}

// Its top bits are the bucket, and its bottom ones the slot.
static inline uint32_t hash_of(uint64_t key) {
    return (uint32_t)((key ^ key >> 32) * 0x9e3779b97f4a7c15 >> 32);
}

static size_t slot_mask(const SteadyKeys *steady) {
    return steady->slots.size / sizeof(uint16_t) - 1;
}

// The bucket's ids are a list from `first` on. Returns its displacement.
static uint16_t place_bucket(const SteadyKeys *steady, uint16_t first, const uint16_t *next) {
    const uint64_t *keys = (const uint64_t *)steady->keys.data;
    uint16_t *slots = (uint16_t *)steady->slots.data;
    const size_t mask = slot_mask(steady);
    uint16_t displacement = 0;
    for (uint16_t id = first; id && displacement < MOST_TRIES;) {
        const bool is_taken = slots[(hash_of(keys[id]) ^ displacement) & mask];
        displacement += is_taken;
        id = is_taken ? first : next[id];
    }
    for (uint16_t id = first; id; id = next[id])
        slots[(hash_of(keys[id]) ^ displacement) & mask] = id;
    return displacement;
}

static void *zeroed(Context *ctx, Buffer *buffer, size_t bytes) {
    buffer->size = 0;
    return buffer_cover(ctx, buffer, bytes) ? buffer->data : NULL;
}

static bool make_index(SteadyKeys *steady, const KeyTable *table) {
    const size_t slots = next_power_of_two(SLOTS_PER_KEY * max_u64(table->count, SLOTS_PER_BUCKET));
    const size_t buckets = slots / SLOTS_PER_BUCKET;
    uint64_t *keys = zeroed(table->ctx, &steady->keys, ((size_t)table->count + 1) * sizeof *keys);
    uint16_t *heads = zeroed(table->ctx, &steady->displacements, buckets * sizeof *heads);
    uint16_t *next = keys && heads && zeroed(table->ctx, &steady->slots, slots * sizeof(uint16_t))
                         ? allocate(table->ctx, (size_t)table->count + 1, sizeof *next)
                         : NULL;
    if (!next)
        return false;
    steady->bucket_shift = 32 - (uint32_t)__builtin_ctzll(buckets);
    steady->missed = 0;
    KeyTableCursor cursor = {0};
    RowBatch rows;
    while (key_table_next(table, &cursor, &rows))
        for (uint32_t i = 0, id = cursor.first_id; i < rows.count; i++, id++) {
            keys[id] = load_word(rows.rows[i]);
            uint16_t *head = &heads[hash_of(keys[id]) >> steady->bucket_shift];
            next[id] = *head;
            *head = (uint16_t)id;
        }
    for (size_t bucket = 0; bucket < buckets; bucket++)
        heads[bucket] = place_bucket(steady, heads[bucket], next);
    free(next);
    return true;
}

// Gives 0 for a key that it lacks. The rows lie back to back.
static void look_up(const SteadyKeys *steady, const RowBatch *batch, uint32_t *restrict ids) {
    const uint64_t *keys = (const uint64_t *)steady->keys.data;
    const uint16_t *slots = (const uint16_t *)steady->slots.data;
    const uint16_t *displacements = (const uint16_t *)steady->displacements.data;
    const char *rows = batch->rows[0];
    const size_t mask = slot_mask(steady);
    const uint32_t shift = steady->bucket_shift;
    // A pass for each load keeps more of them in flight.
    const size_t count = batch->count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t hash = hash_of(load_word(rows + i * WORD));
        ids[i] = (uint32_t)((hash ^ displacements[hash >> shift]) & mask);
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = slots[ids[i]];
    for (size_t i = 0; i < count; i++)
        ids[i] &= -(uint32_t)(keys[ids[i]] == load_word(rows + i * WORD));
}

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
static bool intern_missing(SteadyKeys *steady, KeyTable *table, const RowBatch *batch, uint32_t *ids) {
    uint32_t positions[ROW_BATCH];
    uint32_t found[ROW_BATCH];
    RowBatch missing;
    RowBatch added;
    const uint32_t count = pick_marked(ids, MARK_ZERO, NULL, batch->count, positions);
    for (uint32_t i = 0; i < count; i++)
        missing.rows[i] = batch->rows[positions[i]];
    rows_set_picked(&missing, batch, count);
    if (count && !key_table_intern(table, &missing, found, &added))
        return false;
    for (uint32_t i = 0; i < count; i++)
        ids[positions[i]] = found[i];
    steady->missed += count;
    return true;
}
// NOLINTEND(clang-analyzer-core.*)

bool steady_keys_intern(SteadyKeys *steady, KeyTable *table, const RowBatch *batch, uint32_t *ids) {
    RowBatch added;
    if (table->layout->shape != KEY_ONE_WORD || !batch->packed || !batch->count)
        return key_table_intern(table, batch, ids, &added);
    if (steady->missed > (uint64_t)MISSES_PER_KEY * table->count && table->count <= MOST_KEYS &&
        !make_index(steady, table))
        return false;
    if (!steady->keys.size) {
        steady->missed += batch->count;
        return key_table_intern(table, batch, ids, &added);
    }
    look_up(steady, batch, ids);
    return intern_missing(steady, table, batch, ids);
}
