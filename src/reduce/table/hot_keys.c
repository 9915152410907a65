#include "reduce/table/hot_keys.h"

enum { SLOTS_PER_SUSPECT = 4, FEWEST_SLOTS = 1024, MOST_SLOTS = 1 << 17, MOST_SUSPECT_BYTES = 2 << 20 };

typedef struct {
    uint32_t hash;
    uint32_t votes;
} Slot;

bool hot_keys_init(Context *ctx, HotKeys *hot, const RowLayout *key_layout) {
    *hot = (HotKeys){.suspects = {.ctx = ctx}};
    return key_layout && key_table_reset(&hot->suspects, key_layout, ROW_BATCH);
}

void hot_keys_free(HotKeys *hot) {
    key_table_free(&hot->suspects);
    buffer_free(&hot->votes);
    buffer_free(&hot->key);
}

bool hot_keys_restart(HotKeys *hot, Suspicion suspicion) {
    const uint64_t wanted = min_u64(suspicion.rarest, MOST_SLOTS) * SLOTS_PER_SUSPECT;
    const size_t bytes = next_power_of_two(clamp_u64(wanted, FEWEST_SLOTS, MOST_SLOTS)) * sizeof(Slot);
    hot->suspicion = suspicion;
    hot->rows_seen = hot->rows_to_skip = hot->votes.size = 0;
    void *slots = buffer_extend(hot->suspects.ctx, &hot->votes, bytes);
    return slots && memset(slots, 0, bytes);
}

static bool suspect(HotKeys *hot, const RowLayout *layout, const char *row) {
    const size_t fixed = hot->suspects.layout->fixed_bytes;
    const size_t text = row_text_bytes(layout, row, layout->key_string_count);
    const size_t size = fixed + round_up(text, WORD);
    if (hot->suspects.nodes.size + size > MOST_SUSPECT_BYTES)
        return true;
    if (!buffer_reserve(hot->suspects.ctx, &hot->key, size))
        return false;
    memset(hot->key.data + size - WORD, 0, WORD);
    memcpy(hot->key.data, row, fixed);
    memcpy(hot->key.data + fixed, row + layout->fixed_bytes, text);
    RowBatch key;
    RowBatch added;
    uint32_t id = 0;
    rows_pack(&key, hot->key.data, size, 1);
    return key_table_intern(&hot->suspects, &key, &id, &added);
}

// The gaps are random, so that no period in the data can hide a key.
static void draw_sample(HotKeys *hot, const RowBatch *batch, RowBatch *sample) {
    const uint32_t choices = (uint32_t)min_u64(2 * hot->suspicion.gap - 1, UINT32_MAX);
    uint32_t count = 0;
    uint64_t next = hot->rows_to_skip;
    for (; next < batch->count; next += 1 + (uint64_t)hash_choose(hash_finish(hash_word(0, ++hot->draws)), choices))
        sample->rows[count++] = batch->rows[next];
    rows_set_picked(sample, batch, count);
    hot->rows_to_skip = next - batch->count;
    hot->rows_seen += batch->count;
}

bool hot_keys_watch(HotKeys *hot, const RowLayout *layout, const RowBatch *batch) {
    RowBatch sample;
    uint32_t hashes[ROW_BATCH];
    draw_sample(hot, batch, &sample);
    keys_hash(hot->suspects.ctx, layout, &sample, SEED_SLOT, hashes);
    const Suspicion *rule = &hot->suspicion;
    const uint64_t enough = max_u64(rule->fewest_votes, hot->rows_seen / rule->gap / rule->rarest);
    Slot *slots = (Slot *)hot->votes.data;
    const size_t mask = hot->votes.size / sizeof(Slot) - 1;
    for (uint32_t i = 0; i < sample.count; i++) {
        Slot *slot = &slots[hashes[i] & mask];
        const uint32_t wins = (slot->votes == 0) | (slot->hash == hashes[i]);
        slot->hash ^= (slot->hash ^ hashes[i]) & -wins;
        slot->votes += 2 * wins - 1;
        if (slot->votes < enough)
            continue;
        slot->votes = 0;
        if (!suspect(hot, layout, sample.rows[i]))
            return false;
    }
    return true;
}
