// A correlated node's rows for all outer rows at once, and the domain from which those come.
//
// Each row of a Flat carries tags, which say for which outer rows it is there: those for which every tag's `outer`
// expression equals its column. So the node's rows for one outer row are a selection from the Flat.
//
// Tags have two origins. A filter such as b.k = a.k just becomes one, and no outer row is looked at; the Flat may then
// have rows that no outer row asks for. Any other use of an outer reference needs its value, and so a join with the
// domain: the distinct values that the outer rows have for the references. The domain's columns are then the tags.
#pragma once

#include "optimize/unnest/references.h"
#include "plan/build.h"

typedef struct {
    const Expr *outer;  // reads only outer references
    const Expr *column; // of the Flat's node; flat_project() also takes an expression
    bool nulls_match;
} Tag;

typedef struct Frame Frame;

typedef struct {
    const Node *node; // has all the columns of the node that it stands for, with their ids, and maybe more
    const Tag *tags;
    uint32_t tag_count;
    const Frame *domain;      // the frame whose domain's columns the tags are, or NULL
    const OrderColumn *order; // in which a limit above takes the rows of each outer row
    uint32_t order_count;
} Flat;

// One dependent join while its subquery is flattened; or, with no parent, the statement.
struct Frame {
    Planner *planner;
    References *analysis;
    Frame *parent;
    const OuterBindings *own;
    OuterBindings outer;   // all that the subquery reads, also of the frames around it, bound over `rows`
    const Node *rows;      // has every combination of those values that the join will ask for
    const Expr **identity; // what tells two such combinations apart: the references, and then the signs of zeros
    uint32_t identity_count;
    const Node *domain; // made when it is first needed
    Memo flats;         // by node, for those that depend on `own`
};

// Fills in `identity`, once `outer` is set.
bool frame_identify(Frame *frame);

// The frame's domain alone, in columns of its own.
const Flat *flat_of_domain(Frame *frame);

// The same rows, for just the outer rows of the domain and tagged by it. Accepts NULL.
const Flat *flat_with_domain(Frame *frame, const Flat *flat);

// For a Flat that has the frame's domain: `expr` with the values that the outer references have in each row.
const Expr *flat_express(const Frame *frame, const Flat *flat, const Expr *expr);

// Adds the terms under which a row of `flat` is there for a row of `rows`, over which `outer` binds the references.
bool flat_match(Arena *arena, const Flat *flat, const OuterBindings *outer, const Node *rows, Conjuncts *terms);

// The same, where the rows are those of `driver`, which has the frame's domain.
bool flat_match_domain(const Frame *frame, const Flat *flat, const Flat *driver, Conjuncts *terms);

// The bindings by which the rows of a Flat that has the frame's domain are outer rows themselves.
bool flat_bindings(const Frame *frame, const Flat *flat, OuterBindings *bindings);

// `flat` with another node, which has its tags. Accepts NULL for either.
Flat *flat_with_node(Arena *arena, const Flat *flat, const Node *node);

// The same for a node that keeps no order, such as a join.
const Flat *flat_unordered(Arena *arena, const Flat *flat, const Node *node);

// Projects `exprs` as `columns`, with the tags inserted at position `at`, and the columns of the order at the end.
// Both of those get new ids. For NULL, `exprs` are the columns themselves.
Flat *flat_project(Planner *planner, const Flat *flat, const Schema *columns, const Expr *const *exprs, uint32_t at);

// `columns` with the tags at position `at`, and nothing else. Accepts NULL.
const Flat *flat_arranged(Planner *planner, const Flat *flat, const Schema *columns, uint32_t at);

// Groups by the tags and `keys`. The node has the tags, the keys, and then the calls. With no tag or key it has one
// row.
const Flat *flat_group(Planner *planner, const Flat *flat, const Expr *const *keys, uint32_t key_count,
                       const AggregateCall *calls, uint32_t call_count);
