// For each of many groups, the least digits that it has had, and so a threshold past which a row is not among its
// first.
#pragma once

#include "base/memory.h"

// Rows of this group have no threshold.
enum { NO_GROUP = 0 };

// Start one with thresholds_for().
typedef struct {
    Context *ctx;
    uint64_t kept;       // digits of each group
    bool are_distinct;   // it keeps a digit only once
    uint64_t most_bytes; // of the table
    char *memory;        // holds the next two; NULL until the first rows come
    struct Line *lines;
    uint64_t *heaps; // for each place in the lines, its heap without the top
    uint32_t line_bits;
    uint64_t groups; // in the table
    uint64_t rows;   // that it has learnt from
} Thresholds;

static inline Thresholds thresholds_for(Context *ctx, uint64_t kept, bool are_distinct, uint64_t most_bytes) {
    return (Thresholds){.ctx = ctx, .kept = kept, .are_distinct = are_distinct, .most_bytes = most_bytes};
}

void thresholds_free(Thresholds *thresholds);

// Whether even the smallest table keeps to its bytes. If not, it must get no rows.
bool thresholds_fit(const Thresholds *thresholds);

// Whether it takes no more groups.
bool thresholds_are_full(const Thresholds *thresholds);

// Lists those of at most BATCH_ROWS rows that are not past their group's threshold, and sets `count` to how many. A row
// is past it when `kept` rows of its group have had smaller digits. With `learns` the rows count towards that, so each
// may be given so only once.
bool thresholds_pick(Thresholds *thresholds, const uint64_t *groups, const uint64_t *digits, bool learns,
                     uint32_t *picked, uint32_t *count);
