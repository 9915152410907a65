// Tuning and testing switches, as given by --set. They are the same on all ranks, and none changes a result.
#pragma once

#include "base/bytes.h"

typedef struct Context Context;

typedef enum { OVERLAP_AUTO, OVERLAP_OFF, OVERLAP_ON } Overlap;
typedef enum { JOIN_METHOD_AUTO, JOIN_METHOD_HASH, JOIN_METHOD_BROADCAST, JOIN_METHOD_SHARES } JoinMethod;

typedef enum { SKEW_AUTO, SKEW_OFF, SKEW_ALWAYS } SkewHandling;
typedef enum { SIEVE_AUTO, SIEVE_OFF, SIEVE_ALWAYS } SieveUse;

typedef struct {
    JoinMethod join;
    Overlap overlap; // whether a round travels while the next is filled
    SkewHandling skew;
    SieveUse sieve;          // of one input of a join by the keys of the other
    uint64_t work_bytes;     // most for one hash table; 0 derives it from the budget
    uint64_t max_iterations; // of a recursion
    bool always_spill;       // every page passes through the scratch file
    uint64_t round_bytes;    // most that a rank sends or receives in a round; 0 derives it from the rank count
    uint64_t bucket_bytes;   // the size of bucket to aim for
    uint64_t text_bytes;     // of a range of text that is counted on its own; 0 gives each rank one
    bool constant_hash;      // every key collides
    bool rewrites;           // move filters and reorder joins
    bool combine;            // fold rows before the shuffle
} Settings;

Settings settings_default(void);

// Applies one NAME=VALUE to ctx->settings.
bool settings_apply(Context *ctx, const char *assignment);

// Reads a size such as 512M. `what` names the option in the error.
bool parse_size(Context *ctx, const char *what, const char *text, uint64_t *size);
