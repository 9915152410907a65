// Logical plans: immutable graphs of relational operators, the same on all ranks.
//
// A node may be the input of several others, if a plan_project() above each use gives it columns of its own. It runs
// once, and all its readers see the same rows. Given a NULL input or expression, a constructor returns NULL, so a
// caller can nest them and check once.
#pragma once

#include "expr/expr.h"
#include "plan/hypergraph.h"
#include "reduce/kinds.h"
#include "reduce/user/user_job.h"
#include "reduce/window/window.h"
#include "table/table.h"

typedef enum {
    NODE_SCAN,
    NODE_RANGE,
    NODE_FILTER,
    NODE_PROJECT,
    NODE_EXPAND,   // gives a fixed number of copies of each row
    NODE_GENERATE, // gives each row once for each place in its series
    NODE_CONCAT,
    NODE_SET,
    NODE_JOIN,
    NODE_MULTIWAY,
    NODE_AGGREGATE,
    NODE_SORT,
    NODE_LIMIT,
    NODE_GROUP_LIMIT, // ORDER BY and LIMIT within each group
    NODE_WINDOW,
    NODE_USER_JOB,
    NODE_RECURSION,      // its inputs are the base and the step
    NODE_NEW_ROWS,       // in a step: the rows that the last iteration found
    NODE_SHARED,         // the rows of a part of the plan that has several readers; only the optimiser makes these
    NODE_DEPENDENT_JOIN, // a subquery; only the binder makes these, and optimize/unnest removes them
} NodeKind;

static const uint64_t NO_LIMIT = UINT64_MAX;

// How a run of inner joins could go, in one round or as a cascade of two-way joins.
typedef struct {
    Hypergraph graph;      // its attributes are in the order in which a multiway join binds them
    const uint32_t *order; // the number of each in the JoinGraph
    const char *const *names;
    const uint32_t *shares;
    double reread_rows; // in one round, by ranks whose rows exceed the budget
    double cascade_cost;
} JoinChoice;

// The keys of one input of a multiway join.
typedef struct {
    const Expr *const *exprs;
    const uint32_t *attributes; // ascending
    uint32_t count;
} MultiwayKeys;

// In one copy of the rows of a NODE_EXPAND, the column `slot` has the values of the column `source`.
typedef struct {
    uint32_t copy;
    ColumnId source;
    ColumnId slot;
} Alternative;

typedef enum {
    SERIES_ITEMS,        // of an array
    SERIES_RANGE,        // (first, end, step), all stored as int64; the values have the type of the first
    SERIES_CLOSED_RANGE, // likewise, and `end` may be among them
} SeriesKind;

enum { SERIES_ARGUMENTS = 3 };

// The values that one row of a NODE_GENERATE stands for. There are none where an argument is NULL.
typedef struct {
    SeriesKind kind;
    ColumnId arguments[SERIES_ARGUMENTS]; // columns of the input
    ColumnId value;
} Series;

// Of a join that chooses among the partners of each left row: NEAREST, or ASOF.
typedef struct {
    uint64_t count;       // at least 1
    const Expr *distance; // NEAREST: the least wins, and a pair for which it is NULL, NaN or infinite is no candidate
    const Expr *order;    // ASOF: (something of the left) <, <=, > or >= (something of the right); not in the condition
    Schema ties;          // the right columns that settle ties, in their order
} Nearest;

typedef struct Node Node;

// A part of a plan that runs once, into a store. The optimiser rewrites its root in place, for all its readers.
typedef struct {
    const Node *root;
    uint32_t number; // its place in the latest PartList; see optimize/sharing.h
} SharedPart;

struct Node {
    NodeKind kind;
    Schema schema;
    uint32_t input_count;
    const Node *const *inputs;
    double sampled_rows;      // an estimate from samples; 0 when there is none
    const JoinChoice *choice; // on a NODE_MULTIWAY, and on the last join of a cascade
    bool varies;              // reads the new rows of a recursion around it
    uint32_t depth;
    uint32_t size; // nodes in the tree, counting a shared one as often as it is reached; stops at UINT32_MAX
    union {
        struct {
            int64_t first;
            int64_t step;
            uint64_t rows;
        } range; // has one column, or none
        struct {
            const Table *table;
            const Projection *projection; // set by plan_optimize()
            Schema columns; // of the projection: the node's, and perhaps one more that only sets the length
        } scan;
        const Expr *predicate;    // NODE_FILTER
        const Expr *const *exprs; // NODE_PROJECT, one for each column
        const MultiwayKeys *keys; // NODE_MULTIWAY, for each input
        bool keeps_duplicates;    // NODE_RECURSION
        const UserJob *job;
        const struct Subquery *subquery; // NODE_DEPENDENT_JOIN; see plan/subquery.h
        SharedPart *shared;              // NODE_SHARED, which has some of the columns of its root, with their ids
        SetOperation set;
        struct {
            ColumnId tag; // an int32, which takes the number of the copy
            uint32_t copies;
            uint32_t count;
            const Alternative *alternatives; // in the order of the copies
        } expand;                            // has columns of its input, with their ids
        struct {
            const Series *series; // they go in step, and the shorter ones are padded with NULLs
            uint32_t count;
            ColumnId place;   // an int64 that counts from 1
            bool keeps_empty; // a row whose series are all empty comes once, with NULL in the new columns
        } generate;           // has columns of its input, with their ids, and then some of the values and the place
        struct {
            JoinKind kind;
            const Expr *condition;  // NULL joins every pair
            bool is_window;         // gives each row the aggregates of its partition; the query has no join here
            bool is_crowded;        // its keys alone make many more pairs than it has rows
            const Nearest *nearest; // NULL where all partners count
        } join;
        struct {
            uint32_t key_count;          // the first columns of the input, and of this node, with the same ids
            const Aggregate *aggregates; // one for each further column of this node
        } aggregate;
        struct {
            uint32_t key_count;
            const SortKey *keys;
            uint64_t wanted;   // only so many first rows are used, and more may be given; or NO_LIMIT
            bool settles_ties; // rows that tie in the keys are ordered by all their columns
            const Expr *sunk;  // conditions that have passed it, whose columns still settle ties; may be NULL
            GroupCut cut;      // under a window: rows past it may be dropped
        } sort;                // has the columns of its input
        struct {
            uint64_t offset;
            uint64_t rows; // or NO_LIMIT
        } limit;           // has the columns of its input; a second input, if there is one, gives both numbers instead
        struct {
            uint32_t group_count; // its first columns are the groups' keys, and the first sort keys
            uint32_t key_count;
            const SortKey *keys;
            uint64_t offset;
            uint64_t end; // the place in a group from which rows are dropped, or NO_LIMIT
        } group_limit;    // has the columns of its input
        struct {
            uint32_t key_count;
            const SortKey *keys; // by which it sorts its input; each call's are the first of them
            bool keeps_order;    // it has no keys, and takes the rows as they come, since that order is a fixed one
            uint32_t call_count;
            const WindowCall *calls;
            GroupCut cut; // a filter above it drops the rows past this, on which no other row's values depend
        } window;         // has some columns of its input, with their ids, and then one for each call
    };
};

// Start one as `Planner planner = {.arena = arena}`.
typedef struct {
    Arena *arena;
    ColumnId next_id;
    uint32_t outer_references; // made so far; they have ids of their own
    uint32_t ranks;            // to plan for; 0 is the context's
} Planner;

// Has all the table's columns, in its order, hidden and unreadable ones too; plan_optimize() keeps those in use.
const Node *plan_scan(Planner *planner, const Table *table);

// One int64 column `i`, from `first` up to but not including `end`. A SELECT without FROM reads a range of one row.
const Node *plan_range(Planner *planner, int64_t first, int64_t end, int64_t step);

// The same, with `end` among the values if the steps meet it.
const Node *plan_closed_range(Planner *planner, int64_t first, int64_t end, int64_t step);

// Keeps the columns of `input`, with their ids.
const Node *plan_filter(Planner *planner, const Node *input, const Expr *predicate);

// Makes new columns. A bare NULL becomes an int32.
const Node *plan_project(Planner *planner, const Node *input, const Expr *const *exprs, const char *const *names,
                         uint32_t count);

// Matches columns by position, and makes new ones under the first input's names. Unions widen the types; the others
// keep the first input's. SET_PROVENANCE adds a last column, `sources`.
const Node *plan_set(Planner *planner, SetOperation operation, const Node *const *inputs, uint32_t count);

// Keeps the columns of `input`, with their ids.
const Node *plan_distinct(Planner *planner, const Node *input);

// Keeps the columns of `left` and then, but for a semi or anti join, those of `right`, with their ids.
const Node *plan_join(Planner *planner, JoinKind kind, const Node *left, const Node *right, const Expr *condition);

typedef struct {
    AggregateFunction function;
    uint32_t argument_count; // 0 for AGGREGATE_COUNT_ROWS
    const Expr *const *arguments;
    bool distinct;
    const AggregateOptions *options; // NULL for a function that has none
} AggregateCall;

// The call keeps the pointer.
static inline AggregateCall call_of(AggregateFunction function, const Expr *const *argument) {
    return (AggregateCall){.function = function, .argument_count = 1, .arguments = argument};
}

// Fails where the function does not take the call's arguments.
bool aggregate_call_type(Arena *arena, const AggregateCall *call, Type *type);

// Makes new columns: the keys, and then the calls' results. Without keys it gives exactly one row.
const Node *plan_aggregate(Planner *planner, const Node *input, const Expr *const *keys, uint32_t key_count,
                           const AggregateCall *calls, uint32_t call_count);

typedef struct {
    const Expr *column;
    bool descending;
    bool nulls_first;
} OrderColumn;

// Keeps the columns of `input`, with their ids. The order is by rank and then within each rank; filters, projections
// and limits above it keep that order.
const Node *plan_sort(Planner *planner, const Node *input, const SortKey *keys, uint32_t count);

// Whether its rows come in an order that is the same in every run.
bool has_fixed_order(const Node *node);

// Keeps the columns of `input`, with their ids, and its order. `rows` may be NO_LIMIT.
const Node *plan_limit(Planner *planner, const Node *input, uint64_t offset, uint64_t rows);

// The same where a subquery decides: `counts` has one row with two int64, the offset and the rows. NULL means none.
const Node *plan_limit_by(Planner *planner, const Node *input, const Node *counts);

// Both make new columns like those of `shape`. `base` and `step` have its types, and no NULLs where it has none.
const Node *plan_new_rows(Planner *planner, const Schema *shape);
const Node *plan_recursion(Planner *planner, const Schema *shape, const Node *base, const Node *step,
                           bool keeps_duplicates);

// Makes new columns like those of `result`. Each input has the columns that its map takes. `job` outlives the plan.
const Node *plan_user_job(Planner *planner, const UserJob *job, const Node *const *inputs, const Schema *result);

// How many first rows of its input a NODE_LIMIT looks at.
uint64_t limit_end(const Node *limit);
