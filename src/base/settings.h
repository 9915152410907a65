// Tuning and testing switches, as given by --set. They are the same on all ranks, and none changes a result.
#pragma once

#include "base/bytes.h"

typedef struct Context Context;

typedef enum { OVERLAP_AUTO, OVERLAP_OFF, OVERLAP_ON } Overlap;
typedef enum { JOIN_METHOD_AUTO, JOIN_METHOD_HASH, JOIN_METHOD_BROADCAST, JOIN_METHOD_SHARES } JoinMethod;

typedef enum { SKEW_AUTO, SKEW_OFF, SKEW_ALWAYS } SkewHandling;

// Of a method that pays only on some inputs.
typedef enum { USE_AUTO, USE_OFF, USE_ALWAYS } Use;

typedef struct {
    JoinMethod join;
    Overlap overlap; // whether a round travels while the next is filled
    SkewHandling skew;
    Use sieve;               // of one input of a join by the keys of the other
    Use order;               // of a table, to keep its rows where they are
    Use eager;               // aggregation below a join
    Use early;               // writing of a result, while it is still being made
    uint64_t work_bytes;     // most for one hash table; 0 derives it from the budget
    uint64_t max_iterations; // of a recursion
    bool always_spill;       // every page passes through the scratch file
    uint64_t round_bytes;    // most that a rank sends or receives in a round; 0 derives it from the rank count
    uint64_t bucket_bytes;   // the size of bucket to aim for
    uint64_t text_bytes;     // of a range of text that is counted on its own; 0 gives each rank one
    bool constant_hash;      // every key collides
    bool rewrites;           // move filters and reorder joins
    bool combine;            // fold rows before the shuffle
    bool shortcuts;          // keys are looked up by column, and a few groups are folded one by one
} Settings;

Settings settings_default(void);

// Applies one NAME=VALUE to ctx->settings.
bool settings_apply(Context *ctx, const char *assignment);

// Reads a size such as 512M. `what` names the option in the error.
bool parse_size(Context *ctx, const char *what, const char *text, uint64_t *size);
