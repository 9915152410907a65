// What the parts of the query binder share.
//
// A SELECT is bound in two steps. First its clauses become expressions over the columns of FROM, in which each
// aggregate, window function, series and subquery is a placeholder column. Then a Rowset builds the nodes that compute
// the placeholders, and puts their real columns in. The result of any query is a Relation whose scope matches its node
// column by column.
//
// A name that belongs to a query around becomes an outer reference of the subquery just inside that query.
#pragma once

#include "base/stack.h"
#include "expr/memo.h"
#include "front/bind/bind_query.h"
#include "front/bind/binder.h"
#include "front/parse/query_syntax.h"
#include "plan/build.h"
#include "plan/generate_node.h"
#include "plan/grouping_sets.h"
#include "plan/nearest_node.h"
#include "plan/subquery.h"
#include "plan/window_node.h"

// What an expression reads of its own query, also through its subqueries.
typedef struct {
    bool aggregates;
    bool columns;
    bool subqueries;
    bool correlated;  // some of those subqueries are
    uint32_t windows; // the most window functions that stand one within the other
} Reads;

static inline void reads_add(Reads *reads, Reads more) {
    reads->aggregates |= more.aggregates;
    reads->columns |= more.columns;
    reads->subqueries |= more.subqueries;
    reads->correlated |= more.correlated;
    reads->windows = (uint32_t)max_u64(reads->windows, more.windows);
}

// What a placeholder stands for.
typedef struct {
    size_t offset;
    const Expr *placeholder;
    AggregateCall call;       // of an aggregate; of grouping(), the arguments
    const SeriesCall *series; // of unnest(); else NULL
    const Expr *constant;     // of an item that a grouping set can make NULL; else NULL
    const WindowUse *window;  // of a window function; else NULL
    const Node *node;         // the rows of a subquery; else NULL
    Subquery subquery;        // its operand and arguments may hold placeholders
    Reads reads;
} Pending;

// A query of a WITH RECURSIVE, while it is being bound.
typedef struct Recursion {
    const Query *query;
    const NameList *columns;
    Schema shape;            // of its rows; has no fields where it may not use itself
    const Expr **bare_nulls; // for each column that has held nothing else so far, and so has no type
    uint32_t uses;           // by the part that is being bound
    struct Recursion *outer;
} Recursion;

// The state of one statement.
typedef struct {
    Catalog *catalog;
    Planner *planner;
    Arena *arena;
    NameIndex references; // of the open tables
    const Table **tables;
    uint64_t definitions; // as in BoundQuery
    const Pending **pending;
    uint32_t pending_count;
    Memo views;         // the Relation of each that has been used
    uint32_t repeating; // the steps of recursions that are being bound anew, with wider types
    uint64_t repeated;  // the work spent on that
    uint32_t depth;
    Stack stack;
    Recursion *recursion;     // the innermost
    uint64_t self_references; // in the steps that are being bound
} Binding;

// The WITH queries in sight: the first `count` of one query's, and then those around it.
typedef struct WithScope {
    const Query *query;
    const NameIndex *names;
    uint32_t count;
    const struct WithScope *outer;
    const struct OuterScope *columns; // around the query that has this WITH
    Relation *bound;                  // by position; one has no node until it is first used
} WithScope;

// A query around a subquery, or the left side of a join around its right one.
typedef struct OuterScope {
    const Binder *binder;    // of the clause in which the subquery stands
    OuterBindings *bindings; // what the subquery reads of it
    const struct OuterScope *outer;
} OuterScope;

// Where in a statement a query stands.
typedef struct {
    Binding *binding;
    const Source *source;
    const WithScope *with;
    const OuterScope *outer;
    const Query *under_exists; // the nearest query of which only the rows matter, not their values; may be NULL
} Place;

// One SELECT.
typedef struct {
    Place place;
    Relation from;
    Scope items;
    const SelectItem **written; // by item; NULL where the query has no select list
    Scope aliases;
    const Expr **keys;
    uint32_t key_count;
    GroupingSets sets;         // of those keys; has none under a plain GROUP BY
    const Pending **groupings; // the calls of grouping()
    uint32_t grouping_count;
    const Pending **series;
    uint32_t series_count;
    Memo key_columns; // the columns that the keys read
    Memo calls;       // the placeholders of aggregates and subqueries, so that equal ones share one; only in a SELECT
    const Pending **aggregates;
    uint32_t aggregate_count;
    bool grouped;
    const Select *select; // for its named windows; may be NULL
    const Pending **windows;
    uint32_t window_count;
} Block;

// What the expressions of one clause may use.
typedef struct Clause {
    Block *block;
    const char *name; // for messages
    bool aggregates;
    bool windows;
    bool subqueries;
    bool series;
    bool after_groups; // an alias wins over a column that is not grouped
} Clause;

static inline Binder clause_binder(const Clause *clause) {
    const Block *block = clause->block;
    return (Binder){block->place.binding->arena, block->place.source, &block->from.scope, clause};
}

static inline Context *place_context(const Place *place) {
    return place->binding->arena->ctx;
}

// Whether a call has nothing but its arguments.
static inline bool syntax_is_plain_call(const Syntax *call) {
    return !call->distinct && !call->filtered && !call->order_count && !call->ignores_nulls && !call->over;
}

// An error at a place in the query. Always false.
#define fail_in(place, offset, ...) fail_at(place_context(place), (place)->source, (offset), __VA_ARGS__)

// bind_query.c

// Recursion stands between these two, which bound the stack and the work of binding a step again.
bool binding_enter(Binding *binding, uint32_t weight);
void binding_leave(Binding *binding, uint32_t weight);
bool binding_spend(Binding *binding, uint64_t work);

bool bind_relation(const Place *place, const Query *query, Relation *result);
bool relation_check_readable(Context *ctx, const Relation *relation);

// An expression that reads no column, for `clause`.
const Expr *bind_constant(const Place *place, const Syntax *syntax, const char *clause);

// A constant whole number, for `clause`. False with no error recorded for NULL.
bool bind_integer(const Place *place, const Syntax *syntax, const char *clause, int64_t *value);

// bind_catalog.c

// A WITH query, a view, or a stored table.
bool bind_named_table(const Place *place, const From *from, Relation *relation);
const Expr *bind_parameter(const Binder *binder, const Syntax *syntax);

// bind_from.c

bool bind_from(const Place *place, const From *from, Relation *relation);

// Puts all columns under `qualifier`, and gives the first ones new names.
bool relation_rename(const Place *place, Relation *relation, const char *qualifier, const NameList *names);

// bind_join.c

bool bind_join(const Place *place, const From *from, Relation *joined);

// What an expression reads of the two sides of a join, by side.
typedef struct {
    bool columns[2]; // also through its subqueries
    bool straddles;  // one of those reads both
} SidesRead;
SidesRead sides_read(const Binding *binding, const Relation *sides, const Expr *expr);

// bind_nearest.c

// For an ASOF or a NEAREST join, over the columns of `block`. Takes the order of ASOF out of `condition`.
bool bind_nearest(Block *block, const From *join, const Relation *sides, const Expr **condition, Nearest *nearest);

// bind_set.c

bool bind_set_operation(const Place *place, const Query *query, Relation *result);

// Shows the node's columns under the names of `united`, whose expressions stand only for their types. Accepts NULL.
bool set_result(Arena *arena, const Node *node, const ScopeColumn *united, Relation *result);

// bind_values.c

// Whether it reads no column and no query, and makes no rows.
bool syntax_is_constant(const Syntax *syntax);

// Whether bind_values_of_constants() takes the query.
bool values_are_long_and_constant(const Query *query);
bool bind_values_of_constants(const Place *place, const Query *query, Relation *result);

// bind_recursion.c

// For a UNION whose first input is bound. Binds the others, and sets `result` only if one of them uses the query.
bool bind_recursion(const Place *place, Recursion *recursion, Relation *inputs, Relation *result);
bool bind_self_reference(const Place *place, const From *from, Recursion *recursion, Relation *relation);

// bind_select.c

bool bind_select(const Place *place, const Query *query, Relation *result);

// Applies the ORDER BY of `query` to the result of its inputs.
bool bind_outer_order(const Place *place, const Query *query, Relation *result);

// bind_groups.c

// The keys of GROUP BY, and its sets.
bool bind_keys(Block *block, const Select *select);

static inline bool select_has_sets(const Select *select) {
    return select && select->grouping && select->grouping->set_count > 1;
}

bool syntax_is_grouping(const Syntax *syntax);
const Expr *bind_grouping(const Binder *binder, const Syntax *syntax);

// The value of a call of grouping(). `set` is the number of a row's set among `sets`, or NULL under a plain GROUP BY.
const Expr *grouping_value(const Block *block, const Pending *call, const GroupingSets *sets, const Expr *set);

// bind_series.c

// Whether it calls unnest(), range() or generate_series().
bool syntax_is_series(const Syntax *syntax);
const Expr *bind_unnest(const Binder *binder, const Syntax *syntax);

// For a FROM_SERIES.
bool bind_series_table(const Place *place, const From *from, Relation *relation);

// bind_row.c

// Whether it is a row of values, or an operator on one.
bool syntax_has_row(const Syntax *syntax);
const Expr *bind_row_operation(const Binder *binder, const Syntax *syntax);

// A condition that keeps the same rows, without the parts of an IN that only tell NULL from false.
const Expr *condition_for_filter(Arena *arena, const Expr *condition);

// bind_look.c

// DESCRIBE and SUMMARIZE.
bool bind_look(const Place *place, const Query *query, Relation *result);

// bind_items.c

bool bind_items(Block *block, const Select *select);

// NULL for an item that cannot be read.
const Expr *item_at(const Block *block, uint32_t index);

// The item that a number in GROUP BY or ORDER BY stands for.
bool syntax_is_position(const Syntax *syntax);
const Expr *bind_position(const Block *block, const Syntax *syntax, const char *clause);

// Projects `columns` under distinct names. `exprs` are their values over `input`.
bool relation_project(Planner *planner, const Node *input, const Scope *columns, const Expr *const *exprs,
                      Relation *result);

// bind_name.c

// A column, an alias, or either of a query around. NULL, perhaps with no error recorded, when there is no one such.
const Expr *clause_find_name(const Binder *binder, const Syntax *syntax);

// array[index]. A fixed item of an outer array is an outer reference of its own, and so can be a key.
const Expr *bind_item(const Binder *binder, const Expr *array, const Expr *index);

// The nearest query around that `syntax` names a column of, if it names none of its own query and holds no subquery.
const OuterScope *syntax_owner(const Binder *binder, const Syntax *syntax);

// bind_aggregate.c

// Whether it is a call of an aggregate that has no window.
bool syntax_is_aggregate(const Syntax *syntax);
const Expr *bind_aggregate(const Binder *binder, const Syntax *syntax);

// An aggregate's call, with `arguments` to bind what stands in it.
typedef struct {
    AggregateCall call;
    Type type;       // of the call's result
    Type value_type; // of the value that the query sees, of which that is the expr_sort_value() if they differ
} BoundAggregate;
bool bind_aggregate_call(const Binder *arguments, const Syntax *syntax, BoundAggregate *bound);

// One argument, in which a bare NULL becomes an int32.
const Expr *bind_aggregated(const Binder *arguments, const Syntax *syntax);

// The value that the query sees, from the result of the call.
const Expr *aggregate_value(Arena *arena, const BoundAggregate *bound, const Expr *result);

// The key that equal calls share.
uint128 aggregate_call_fingerprint(const AggregateCall *call);

// bind_holistic.c

// Fills in the arguments and options of a call that has its function, which it may change.
bool bind_holistic(const Binder *arguments, const Syntax *syntax, AggregateCall *call);

// bind_window.c

// Whether it has a window, or needs one.
bool syntax_is_window_function(const Syntax *syntax);
const Expr *bind_window_function(const Binder *binder, const Syntax *syntax);

// The placeholder of a row_number() with these keys, of which the first `partition_count` are those of its partition.
const Expr *window_row_number(Block *block, const OrderColumn *keys, uint32_t partition_count, uint32_t key_count);

// missing_functions.c

// Records an error, with what to write in its place, for a function that only other systems have.
bool explain_missing_function(Context *ctx, const char *name);

// bind_frame.c

// `key` is the window's only order key; else NULL.
bool bind_frame(const Place *place, const WindowSyntax *window, const Expr *key, WindowFrame *frame);

// bind_clause.c

const Pending *pending_add(Binding *binding, Pending pending, Type type, const char *name);

// NULL unless `expr` is a placeholder.
const Pending *pending_of(const Binding *binding, const Expr *expr);

// Adds one to a list of a block. Accepts NULL, and then fails.
bool pending_list_add(Arena *arena, const Pending ***list, uint32_t *count, const Pending *pending);

Reads expr_reads(const Binding *binding, const Expr *expr);

// bind_rowset.c

typedef enum { ROWSET_ROWS, ROWSET_GROUPS, ROWSET_DISTINCT } RowsetKind;

// The rows at one point of a SELECT. Its node grows as subqueries are joined to it.
typedef struct {
    const Block *block;
    RowsetKind kind;
    const Node *node;
    const Node *right;       // in an ON condition, the join's other input; else NULL
    const Node *outer;       // in an ON condition that is a lateral filter of `node`, the other input; else NULL
    OuterBindings *bindings; // what that filter reads of `outer`
    Memo computed;           // expressions that are columns by now
    const Expr **lists;      // those of them that are flat lists, such as a || b
    uint32_t list_count;
    const Syntax *syntax; // of what is being expressed, for errors; may be NULL
} Rowset;

Rowset rowset_over(const Block *block, const Node *node);

// The same value over the columns of the rowset.
const Expr *rowset_express(Rowset *rowset, const Expr *expr);
bool rowset_filter(Rowset *rowset, const Expr *condition);
bool rowset_group(Rowset *rowset);
// Computes the block's window functions from number `first` up to `end`.
bool rowset_windows(Rowset *rowset, uint32_t first, uint32_t end);
// Gives a row for each value of the block's series: of those that its keys read, or else of the others.
bool rowset_generate(Rowset *rowset, bool for_keys);
bool rowset_distinct(Rowset *rowset, const Expr **items);

// The operands of an AND, or else the condition itself.
const Expr *const *condition_terms(const Expr *const *condition, uint32_t *count);
const Expr *all_terms(Arena *arena, const Expr *const *terms, uint32_t count);

// bind_subquery.c

const Expr *bind_subquery(const Binder *binder, const Syntax *syntax);

// Binds the query of `syntax` alone, and adds what it reads of the binder's query to `outer`.
bool bind_inner_query(const Binder *binder, const Syntax *syntax, OuterBindings *outer, Relation *result);

// The placeholder of a subquery with the text of `syntax`. `variant` tells apart those that are made from one text.
const Expr *subquery_placeholder(Block *block, const Syntax *syntax, Pending pending, Type type, uint128 variant);

// Joins a subquery to the rowset, and returns its value.
const Expr *subquery_attach(Rowset *rowset, const Pending *pending);

// Whether subquery_filter() takes it: IN, EXISTS and their like.
bool subquery_is_test(const Pending *pending);

// Keeps the rows for which a test is true, or with `negated` false.
bool subquery_filter(Rowset *rowset, const Pending *pending, bool negated);
