#include "optimize/estimate/profile.h"

#include <math.h>
#include <string.h>

// Fewer sightings than this may be chance.
enum { FEWEST_SIGHTINGS = 4 };

// In sorted data a run of equal neighbours is one sighting.
static void tally_hashes(const uint64_t *hashes, size_t count, HashTally *tallies, size_t slots) {
    memset(tallies, 0, slots * sizeof *tallies);
    for (size_t i = 0; i < count; i++) {
        size_t slot = hashes[i] % slots;
        while (tallies[slot].rows && tallies[slot].hash != hashes[i])
            slot = slot + 1 < slots ? slot + 1 : 0;
        tallies[slot].hash = hashes[i];
        tallies[slot].rows++;
        tallies[slot].runs += i == 0 || hashes[i] != hashes[i - 1];
    }
}

// The estimator Duj1 of Haas and Stokes.
static double estimate_distinct(const HashTally *tallies, size_t slots, double sampled_share) {
    uint64_t runs = 0;
    uint64_t seen = 0;
    uint64_t seen_once = 0;
    for (size_t i = 0; i < slots; i++) {
        runs += tallies[i].runs;
        seen += tallies[i].runs > 0;
        seen_once += tallies[i].runs == 1;
    }
    return (double)seen / (1 - (1 - sampled_share) * (double)seen_once / (double)runs);
}

// Ties go by the hash, so that the samples of two tables choose the same.
static void offer_hub(KeyProfile *profile, Hub hub) {
    for (size_t i = 0; i < PROFILE_HUBS; i++)
        if (hub.share > profile->hubs[i].share ||
            (hub.share == profile->hubs[i].share && hub.hash < profile->hubs[i].hash)) {
            const Hub displaced = profile->hubs[i];
            profile->hubs[i] = hub;
            hub = displaced;
        }
}

KeyProfile profile_of_sample(const uint64_t *hashes, size_t count, double rows, HashTally *tallies) {
    if (count == 0)
        return (KeyProfile){.distinct = rows};
    const size_t slots = TALLIES_PER_HASH * count;
    tally_hashes(hashes, count, tallies, slots);
    KeyProfile profile = {.distinct = estimate_distinct(tallies, slots, fmin(1, (double)count / rows))};
    for (size_t i = 0; i < slots; i++)
        if (tallies[i].rows >= FEWEST_SIGHTINGS)
            offer_hub(&profile, (Hub){tallies[i].hash, (double)tallies[i].rows / (double)count});
    return profile;
}

double profile_match_share(const KeyProfile *a, double a_rows, const KeyProfile *b, double b_rows) {
    double hub_pairs = 0;
    double a_rest = 1;
    double b_rest = 1;
    double shared_hubs = 0;
    for (size_t i = 0; i < PROFILE_HUBS && a->hubs[i].share > 0; i++)
        for (size_t j = 0; j < PROFILE_HUBS && b->hubs[j].share > 0; j++)
            if (a->hubs[i].hash == b->hubs[j].hash) {
                hub_pairs += a->hubs[i].share * b->hubs[j].share;
                a_rest -= a->hubs[i].share;
                b_rest -= b->hubs[j].share;
                shared_hubs++;
            }
    const double values = fmax(fmin(a->distinct, a_rows), fmin(b->distinct, b_rows));
    return hub_pairs + a_rest * b_rest / fmax(1, values - shared_hubs);
}
