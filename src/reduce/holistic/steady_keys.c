// A perfect hash by displacement. A key's hash names a bucket and a slot, and each bucket has a number that moves its
// keys to slots that no other has. No two keys have one hash, and a slot's place implies the hash's top bits, so the
// slot holds the other bits and the id in one word. A lookup is two loads from small arrays, with no chain or branch.
//
// The index may lack keys: those that came after it was made, and a few that found no slot. Their rows go to the table.
// It is made anew when those rows have cost more than that does.
#include "reduce/holistic/steady_keys.h"

#include "reduce/holistic/by_id.h"

enum { SLOTS_PER_BUCKET = 4, MOST_KEYS = 1 << 15, MOST_TRIES = 1024, MISSES_PER_KEY = 8 };

void steady_keys_free(SteadyKeys *steady) {
    buffer_free(&steady->slots);
    buffer_free(&steady->displacements);
}

// Both steps can be undone.
static inline uint64_t hash_of(uint64_t key) {
    return (key ^ key >> 32) * 0x9e3779b97f4a7c15;
}

// From bits that the slot keeps.
static inline size_t bucket_of(uint64_t hash, uint32_t slot_bits) {
    return hash >> 32 & (((size_t)1 << slot_bits) / SLOTS_PER_BUCKET - 1);
}

static inline size_t slot_of(uint64_t hash, uint32_t slot_bits, uint16_t displacement) {
    return hash >> (64 - slot_bits) ^ displacement;
}

// The keys of a bucket are a list.
typedef struct {
    uint64_t hash;
    uint16_t next;
} Member;

// Returns the displacement of the bucket whose first id is `first`.
static uint16_t place_bucket(const SteadyKeys *steady, uint16_t first, const Member *members) {
    uint64_t *slots = (uint64_t *)steady->slots.data;
    const uint32_t bits = steady->slot_bits;
    const uint64_t last_try = min_u64(MOST_TRIES, ((uint64_t)1 << bits) - 1);
    uint16_t displacement = 0;
    for (uint16_t id = first; id && displacement < last_try;) {
        const bool is_taken = slots[slot_of(members[id].hash, bits, displacement)];
        displacement += is_taken;
        id = is_taken ? first : members[id].next;
    }
    for (uint16_t id = first; id; id = members[id].next)
        slots[slot_of(members[id].hash, bits, displacement)] = members[id].hash << bits | id;
    return displacement;
}

static void *zeroed(Context *ctx, Buffer *buffer, size_t bytes) {
    buffer->size = 0;
    return buffer_cover(ctx, buffer, bytes) ? buffer->data : NULL;
}

static bool make_index(SteadyKeys *steady, const KeyTable *table) {
    const size_t slots = next_power_of_two(max_u64(table->count, SLOTS_PER_BUCKET) * 3 / 2);
    const size_t buckets = slots / SLOTS_PER_BUCKET;
    uint16_t *heads = zeroed(table->ctx, &steady->displacements, buckets * sizeof *heads);
    Member *members = heads && zeroed(table->ctx, &steady->slots, slots * sizeof(uint64_t))
                          ? allocate(table->ctx, (size_t)table->count + 1, sizeof *members)
                          : NULL;
    if (!members)
        return false;
    steady->slot_bits = (uint32_t)__builtin_ctzll(slots);
    steady->missed = 0;
    KeyTableCursor cursor = {0};
    RowBatch rows;
    while (key_table_next(table, &cursor, &rows))
        for (uint32_t i = 0, id = cursor.first_id; i < rows.count; i++, id++) {
            const uint64_t hash = hash_of(load_word(rows.rows[i]));
            uint16_t *head = &heads[bucket_of(hash, steady->slot_bits)];
            members[id] = (Member){hash, *head};
            *head = (uint16_t)id;
        }
    for (size_t bucket = 0; bucket < buckets; bucket++)
        heads[bucket] = place_bucket(steady, heads[bucket], members);
    free(members);
    return true;
}

// Gives 0 for a key that it lacks. The rows lie back to back.
VECTORISED static void look_up(const SteadyKeys *steady, const RowBatch *batch, uint32_t *restrict ids) {
    const uint64_t *slots = (const uint64_t *)steady->slots.data;
    const uint16_t *displacements = (const uint16_t *)steady->displacements.data;
    const char *rows = batch->rows[0];
    const uint32_t bits = steady->slot_bits;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const uint64_t hash = hash_of(load_word(rows + i * WORD));
        const uint64_t id = slots[slot_of(hash, bits, displacements[bucket_of(hash, bits)])] ^ hash << bits;
        ids[i] = (uint32_t)id & -(uint32_t)(id >> bits == 0);
    }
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
    if (!steady->slots.size) {
        steady->missed += batch->count;
        return key_table_intern(table, batch, ids, &added);
    }
    look_up(steady, batch, ids);
    return intern_missing(steady, table, batch, ids);
}
