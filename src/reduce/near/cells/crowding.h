// Estimates how many partners each sampled row has, so that a dense clump, whose pairs are most of the work, is shared
// between ranks. crowding.c has the method.
#pragma once

#include "reduce/near/cells/sample.h"

// Sets the `partners` of each Sampled.
bool sample_find_partners(Context *ctx, const Geometry *geometry, Buffer *sample);
