#include "optimize/estimate/profile.h"

#include <math.h>
#include <stdlib.h>

// Fewer sightings than this may be chance.
enum { FEWEST_SIGHTINGS = 4 };

static size_t run_end(const uint64_t *values, size_t first, size_t count) {
    size_t end = first + 1;
    while (end < count && values[end] == values[first])
        end++;
    return end;
}

// The estimator Duj1 of Haas and Stokes, over runs of equal neighbours: in sorted data a run is one sighting.
static double estimate_distinct(const uint64_t *hashes, uint64_t *runs, size_t count, double rows) {
    size_t run_count = 0;
    for (size_t i = 0; i < count; i = run_end(hashes, i, count))
        runs[run_count++] = hashes[i];
    qsort(runs, run_count, sizeof *runs, compare_u64);
    double seen = 0;
    double seen_once = 0;
    for (size_t i = 0; i < run_count; i = run_end(runs, i, run_count)) {
        seen++;
        seen_once += run_end(runs, i, run_count) == i + 1;
    }
    const double sampled_share = fmin(1, (double)count / rows);
    return seen / (1 - (1 - sampled_share) * seen_once / (double)run_count);
}

static void offer_hub(KeyProfile *profile, Hub hub) {
    for (size_t i = 0; i < PROFILE_HUBS; i++)
        if (hub.share > profile->hubs[i].share) {
            const Hub displaced = profile->hubs[i];
            profile->hubs[i] = hub;
            hub = displaced;
        }
}

KeyProfile profile_of_sample(uint64_t *hashes, uint64_t *scratch, size_t count, double rows) {
    if (count == 0)
        return (KeyProfile){.distinct = rows};
    KeyProfile profile = {.distinct = estimate_distinct(hashes, scratch, count, rows)};
    qsort(hashes, count, sizeof *hashes, compare_u64);
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = run_end(hashes, first, count);
        if (end - first >= FEWEST_SIGHTINGS)
            offer_hub(&profile, (Hub){hashes[first], (double)(end - first) / (double)count});
    }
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
