#include "reduce/near/cells/sample.h"

#include "base/hash.h"
#include "reduce/near/cells/guests.h"

typedef struct {
    RowSink sink;
    Extents *extents;
    bool takes_homes;
    size_t skipped; // of each row
    uint64_t stride;
    uint64_t seen;
    uint64_t taken;
    Buffer *sample;
} Sampler;

// The number of the row to take from the stride at hand.
static uint64_t next_row(const Sampler *sampler) {
    const uint64_t seed = hash_start(2 * sampler->extents->ctx->rank + sampler->extents->side);
    const uint64_t draw = hash_finish(hash_word(seed, sampler->taken));
    return sampler->taken * sampler->stride + (uint64_t)((uint128)draw * sampler->stride >> 32);
}

static bool take_some(RowSink *sink, const RowBatch *batch) {
    Sampler *sampler = (Sampler *)sink;
    Extents *extents = sampler->extents;
    const Geometry *geometry = extents->geometry;
    RowBatch picked;
    rows_set_count(&picked, 0);
    for (uint64_t row = 0; (row = next_row(sampler) - sampler->seen) < batch->count; sampler->taken++)
        picked.rows[picked.count++] = batch->rows[row] + sampler->skipped;
    sampler->seen += batch->count;
    if (!picked.count || !extents_find(extents, &picked))
        return !picked.count;
    (sampler->takes_homes ? extents_home : extents_reach)(extents, &picked);
    for (uint32_t i = 0; i < picked.count; i++) {
        if (!extents->present[i])
            continue;
        Sampled *sampled = buffer_extend(extents->ctx, sampler->sample, sampled_size(geometry));
        if (!sampled)
            return false;
        *sampled = (Sampled){extents->side, .rows = (float)sampler->stride};
        for (uint32_t axis = 0; axis <= geometry->axes; axis++)
            sampled->reach[axis] = reach_of(extents, axis, i);
    }
    return true;
}

bool sample_reaches(const NearSpec *spec, Side side, const Partition *rows, uint32_t bucket, uint64_t stride,
                    Buffer *sample) {
    Sampler sampler = {{take_some},
                       extents_create(rows->store->ctx, &spec->dealt, side),
                       spec->streams || (spec->wanders && side == LEFT),
                       rows->layout == spec->tagged[side] ? sizeof(Tag) : 0,
                       max_u64(stride, 1),
                       .sample = sample};
    const bool taken = sampler.extents && partition_push_bucket(rows, bucket, READ_KEEP, &sampler.sink);
    extents_free(sampler.extents);
    return taken;
}
