// Values in order, with how often each occurs. Adding one, removing one and finding one by its place each take a time
// that is logarithmic in the number of different values.
#pragma once

#include "reduce/sort/sort_key.h"

// A value that has an ordinal is just that. Any other has its sort key, and the row that holds it.
typedef struct {
    int64_t ordinal;       // or else one for the key's first digit
    const SpelledKey *key; // NULL for none
    Bytes row;
} Member;

// Start one as `Multiset set = {.ctx = ctx}`.
typedef struct {
    Context *ctx;
    struct TreeNode *root; // may be NULL when it is empty
    uint64_t size;         // with the repeats
    uint64_t bytes;        // of its nodes and its copies of members
    Buffer dropped;        // pointers to the copies of members that have gone
} Multiset;

void multiset_free(Multiset *set);

// Both remove all members. The second sweeps too.
bool multiset_clear(Multiset *set);
void multiset_empty(Multiset *set);

// The row of a member that has gone stays valid until this call.
void multiset_sweep(Multiset *set);

// The first copies a new member, and the second needs one that is there. Each gives how often it occurs afterwards.
bool multiset_add(Multiset *set, const Member *member, uint64_t *count);
bool multiset_remove(Multiset *set, const Member *member, uint64_t *count);

// These two give no key, and no size of the row. Places count from 0, with the repeats.
Member multiset_at(const Multiset *set, uint64_t place);

// The least, or else the greatest, of those that occur most often in a set that is not empty.
Member multiset_commonest(const Multiset *set, bool greatest);

// Calls `visit` for the members' rows in order, until it returns false.
typedef bool RowVisitor(void *state, const char *row, uint64_t count);
bool multiset_walk(const Multiset *set, RowVisitor *visit, void *state);
