// The reaches of an even sample of rows, from which cells are cut.
#pragma once

#include "reduce/near/cells/cuts.h"
#include "reduce/near/spec.h"

typedef struct {
    uint32_t side;
    float rows;       // that it stands for
    float partners;   // that each of them may have; 0 if that is not known
    KeyRange reach[]; // for each axis, and the hash
} Sampled;

static inline size_t sampled_size(const Geometry *geometry) {
    return sizeof(Sampled) + (geometry->axes + 1) * sizeof(KeyRange);
}

// Appends a Sampled for one row at random of every `stride` in a bucket. The rows may be tagged.
bool sample_reaches(const NearSpec *spec, Side side, const Partition *rows, uint32_t bucket, uint64_t stride,
                    Buffer *sample);
