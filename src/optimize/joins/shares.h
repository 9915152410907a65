// The shares of a one-round multiway join, after Afrati and Ullman, "Optimizing Joins in a Map-Reduce Environment".
//
// Ranks form a grid with one dimension for each attribute, whose length is the attribute's share. A row fixes the
// coordinates of the attributes that it has, and is copied along the others, so each result arises in one cell.
#pragma once

#include "base/arena.h"
#include "plan/hypergraph.h"

// The shares with a product of at most `ranks` that put the fewest rows in a cell; among equals, those whose largest
// share is least. Of attributes that the same relations hold, the first gets the share. The search is exact up to
// about ten attributes on thousands of ranks, and bounded beyond.
const uint32_t *choose_shares(Arena *arena, const Hypergraph *graph, uint32_t ranks);

// How often each row of a relation is sent.
uint64_t shares_copies(const Hypergraph *graph, const uint32_t *shares, uint32_t relation);

// The rows that are sent in all.
double shares_cost(const Hypergraph *graph, const uint32_t *shares);

// Whether no order of two-way joins is sure to keep its intermediate results within the inputs and the answer.
bool hypergraph_is_cyclic(const Hypergraph *graph);
