// Collective operations that cannot hang on a failure.
//
// Each one opens with the same small reduction, which asks whether any rank has failed. So a rank that fails anywhere
// just unwinds to the comm_agree() that ends every statement; that call pairs with whichever collective the others
// reach next. All ranks then hold the lowest failing rank's message, and every later collective returns false at once.
// Ranks in a long stretch of local work get an alarm, which progress_advance() hears.
#pragma once

#include "base/memory.h"

// The name and version of the MPI that is loaded. Needs no MPI_Init.
void comm_library_name(char *text, size_t size);

// Local. Refuses a communicator that cannot be attached.
bool comm_check(Context *ctx, const void *communicator);

// Collective. Makes `ctx` a rank of a duplicate of the MPI_Comm that `communicator` points to.
bool comm_attach(Context *ctx, const void *communicator);

// Collective.
void comm_detach(Context *ctx);

// Collective. True when no rank has failed.
bool comm_agree(Context *ctx);

// Local. This rank's place among those that share its machine.
typedef struct {
    uint32_t rank;
    uint32_t ranks;
} NodePlace;
NodePlace comm_node(const Context *ctx);

// Collective, in place.
bool comm_sum(Context *ctx, uint64_t *values, size_t count);
bool comm_max(Context *ctx, uint64_t *values, size_t count);
bool comm_or(Context *ctx, uint64_t *values, size_t count);

// Collective, in place. Merges each item with the same one of all ranks. The order of merging must not matter.
typedef void Merge(void *into, const void *from);
bool comm_merge(Context *ctx, void *items, size_t count, size_t size, Merge *merge);

// Collective. Replaces each value with its sum over the lower ranks.
bool comm_sum_before(Context *ctx, uint64_t *values, size_t count);

// Collective. Replaces every rank's `buffer` with that of `root`.
bool comm_broadcast(Context *ctx, Buffer *buffer, uint32_t root);

// Collective. Fills `all` with every rank's bytes in rank order.
bool comm_gather_all(Context *ctx, Bytes mine, Buffer *all);

// Collective. The same on rank 0 alone.
bool comm_gather_to_first(Context *ctx, Bytes mine, Buffer *all);

// Collective. Replaces rank 0's `buffer` with that of `source`, and sets `size` to its size on all ranks.
bool comm_send_to_first(Context *ctx, uint32_t source, Buffer *buffer, uint64_t *size);
