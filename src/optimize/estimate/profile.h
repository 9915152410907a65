// What a sample says about the values of a join key.
#pragma once

#include "base/bytes.h"

enum { PROFILE_HUBS = 32 };

// A value that many rows share. Averages hide these, and they decide the size of a join.
typedef struct {
    uint64_t hash;
    double share; // of the rows; 0 for an unused entry
} Hub;

typedef struct {
    double distinct;
    Hub hubs[PROFILE_HUBS]; // the commonest first
} KeyProfile;

typedef struct {
    uint64_t hash;
    uint32_t rows, runs;
} HashTally;

enum { TALLIES_PER_HASH = 2 };

// From the hashes of the key in `count` rows out of about `rows`, read in runs of neighbours. `tallies` is its room.
KeyProfile profile_of_sample(const uint64_t *hashes, size_t count, double rows, HashTally *tallies);

// The share of all pairs of rows whose keys are equal. Each side has at most as many values as rows.
double profile_match_share(const KeyProfile *a, double a_rows, const KeyProfile *b, double b_rows);
