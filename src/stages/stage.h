// The physical plan: a graph of stages, which --explain prints and exec runs.
//
// A stage maps each of its inputs, sends the rows along a route, and reduces what arrives. A map is a tree of steps
// that need no shuffle, whose leaves are tables and earlier stages. Only a STAGE_STORE has more than one reader. The
// graph is immutable, and the same on all ranks.
#pragma once

#include "optimize/estimate/estimate.h"
#include "reduce/near/nearness.h"
#include "shuffle/route.h"
#include "stages/clustering.h"
#include "stages/distribution.h"

// What is known of some rows: estimated in the plan, and as far as it has been counted in a run.
typedef struct {
    Estimate size;
    Distribution distribution;
    Clustering clustering;
} Properties;

typedef struct Stage Stage;

typedef enum {
    MAP_SCAN, // with the filter above it, if there is one
    MAP_RANGE,
    MAP_STAGE,    // the rows that an earlier stage gives
    MAP_NEW_ROWS, // those that the last iteration of a recursion found
    MAP_FILTER,
    MAP_PROJECT,
    MAP_EXPAND,
    MAP_GENERATE,
    MAP_CONCAT,
    MAP_LIMIT, // the ranks add up their counts, but no row moves
} MapKind;

typedef struct Map Map;
struct Map {
    MapKind kind;
    const Node *node; // has the step's columns and expressions
    const Map *const *inputs;
    uint32_t input_count;
    const Node *scan;   // MAP_SCAN: `node` itself, or the input of the filter that `node` is
    const Stage *stage; // MAP_STAGE
    Properties planned;
};

// How a reducer needs the rows of an input to lie.
typedef enum {
    NEED_NOTHING,
    NEED_GROUPS,   // rows with equal keys on one rank, whichever it is
    NEED_HASH,     // each row on the rank that its keys hash to, to meet those of the other inputs
    NEED_PARTNERS, // the same but for rows with a NULL key; or else one side of the join copied to every rank
    NEED_RANGES,   // in the order of the keys, from rank to rank
    NEED_GRID,     // in every cell of a grid that agrees with its keys
    NEED_CELLS,    // in the cells of space that it reaches; or else one side of the join copied to every rank
} Need;

// What a rank does to an input's rows before it sends them.
typedef enum {
    COMBINE_NOTHING,
    COMBINE_DUPLICATES,
    COMBINE_GROUPS,     // folds them into partial aggregates
    COMBINE_RUNS,       // packs the values of each group, for its quantiles
    COMBINE_FIRST_ROWS, // keeps those that can be among the first
    COMBINE_USER,
} Combining;

typedef struct {
    const Map *map;
    const Expr *const *keys; // over the map's columns
    uint32_t key_count;
    Need need;
    Combining combining;
} StageInput;

// The choices that depend on how many rows there are, and where they lie.
typedef struct {
    Route *routes; // by input
    Side first;    // of a join: the side to send first, so that its real size can settle the other's route
    Properties gives;
} Routing;

typedef enum {
    STAGE_JOIN,
    STAGE_INVARIANT_JOIN, // in a recursion's step, with one side that does not vary and is kept as a table
    STAGE_NEAR,           // a join by nearness
    STAGE_MULTIWAY,
    STAGE_SET,
    STAGE_AGGREGATE,
    STAGE_SORT,
    STAGE_GROUP_LIMIT,
    STAGE_WINDOW, // reads rows that are in order, and fetches from other ranks what its frames need
    STAGE_USER_JOB,
    STAGE_RECURSION, // runs its second input, and the stages that vary below it, once for each iteration
    STAGE_STORE,     // keeps rows where they are: for several readers, or for each iteration of a recursion
    STAGE_OUTPUT,
} StageKind;

struct Stage {
    StageKind kind;
    uint32_t number;  // from 1, and higher than those of the stages that it reads
    const char *name; // of its reducer, such as "left join"
    const Node *node; // has the stage's columns, and what its reducer does
    const StageInput *inputs;
    uint32_t input_count;
    const Expr *residual;     // of a join: what a pair must meet besides equal keys; may be NULL
    const Nearness *nearness; // STAGE_NEAR
    bool spreads_hot_keys;    // of a join: a key with too many rows for one rank gets a grid of ranks
    uint32_t readers;         // STAGE_STORE: the maps that read it
    bool is_read_in_a_loop;   // STAGE_STORE: by one of them in each iteration, while it does not vary
    Routing planned;
};

typedef struct {
    const Stage *const *stages; // by number; the last is the output
    uint32_t count;
    uint32_t ranks; // that the routes were chosen for
} StagePlan;

// For an optimised plan.
bool stages_lower(Planner *planner, const Node *root, StagePlan *plan);
