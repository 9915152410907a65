// Cuts a plan's graph into trees, so that a node with several readers runs once.
//
// Such a node becomes the root of a SharedPart, and each reader gets a NODE_SHARED in its place. A pass then rewrites
// one tree at a time. Only scans under filters, projections and concatenations are left to run for each reader: they
// give the same rows every time, and reading a table again costs less than storing it.
#pragma once

#include "expr/memo.h"
#include "plan/node.h"

// Maps each node of a graph to a uint32_t: how many inputs of other nodes it is.
bool count_readers(Arena *arena, const Node *node, Memo *readers);

// Accepts a plan that has shared parts already.
const Node *share_parts(Planner *planner, const Node *root);

// Each part comes after all those that it reads.
typedef struct {
    SharedPart **parts;
    uint32_t count;
} PartList;

// Numbers the parts by their places in the list.
bool list_parts(Arena *arena, const Node *root, PartList *list);
