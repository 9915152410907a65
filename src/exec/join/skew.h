// Keeps a join's heavy keys from piling up on one rank, wherever in the inputs they lie.
//
// 1. While it shuffles, each rank samples its rows, and holds back those of any key that looks hot.
// 2. Each rank also looks through its fullest buckets, for keys that make many pairs out of few rows.
// 3. The ranks pool these suspects and count their rows exactly. With no suspect, that is the end.
// 4. Each key gets its plan (stages/heavy_key.h). Rows of heavy keys that were sent already leave their buckets again,
//    and a second shuffle takes them and the held rows to their places. Rows stay where they are if that burdens no
//    rank, and it is cheaper to copy their partners to all.
#pragma once

#include "exec/shuffle.h"
#include "reduce/join/join.h"
#include "reduce/table/hot_keys.h"
#include "stages/heavy_key.h"

typedef struct {
    RowSink sink; // takes one side's rows on their way to the router
    Run *run;
    const JoinSpec *spec;
    HotKeys hot;
    Side side;
    RowSink *router;
    Partition *held[2];
    Buffer held_rows; // two uint64_t for each of this rank's suspects: its rows in `held`
} SkewWatch;

// Free it even when this fails.
bool skew_watch_init(Run *run, SkewWatch *watch, const JoinSpec *spec);
void skew_watch_free(SkewWatch *watch);

// The sink to put before `router` while `side` is shuffled by hash. `most_rows` is over all ranks.
RowSink *skew_watch_side(SkewWatch *watch, Side side, double most_rows, RowSink *router);

// The keys that any rank suspects, with the same ids on all.
typedef struct {
    KeyTable keys;
    Buffer rows;      // two uint64_t for each id: the key's rows on each side, over all ranks
    Buffer most_rows; // the same on the rank that has the most
    Buffer held_rows; // the same in what this rank holds back, with those of other keys at id 0
    JoinLoad load;
} Suspects;

// Collective. Steps 2 and 3. Free them even when this fails.
bool suspects_gather(SkewWatch *watch, Partition *const hashed[2], Suspects *suspects);
void suspects_free(Suspects *suspects);

// Marks the buckets of this rank to which the keys hash; with `plans`, only those that are not FATE_HASHED.
void suspects_mark_buckets(const Suspects *suspects, const KeyPlan *plans, const Partition *hashed, bool *marks);

// All NULL when no key is heavy.
typedef struct {
    Partition *paired[2];
    JoinKind paired_kind;
    Partition *alone[2];
} HeavyRows;

// Collective. Steps 2 to 4.
bool skew_settle(SkewWatch *watch, StageStats *stats, Partition *const hashed[2], HeavyRows *heavy);
