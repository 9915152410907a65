// Interns keys of one word faster than their table can, once it has stopped growing.
#pragma once

#include "reduce/table/key_table.h"

// Start one zeroed.
typedef struct {
    Buffer slots;         // a uint64_t each; empty while there is no index
    Buffer displacements; // a uint16_t for each bucket
    uint32_t slot_bits;
    uint64_t missed; // rows that went to the table, since the index was made
} SteadyKeys;

void steady_keys_free(SteadyKeys *steady);

// Is needed whenever the table is reset.
static inline void steady_keys_reset(SteadyKeys *steady) {
    steady->missed = steady->slots.size = 0;
}

// As key_table_intern(), for keys of any shape.
bool steady_keys_intern(SteadyKeys *steady, KeyTable *table, const RowBatch *batch, uint32_t *ids);
