#include "optimize/demand.h"

#include "plan/build.h"

enum { MOST_TERMS = 32, DEEPEST_TERM = 32, LARGEST_COPY = 256 };

void demand_add(Demand *demand, const Conjuncts *conditions) {
    if (demand->count < MOST_READERS)
        demand->readers[demand->count] = *conditions;
    demand->count++;
}

// What every reader asks of `columns` alone, in terms that cannot fail: an OR with a branch for each. NULL when one of
// them asks nothing.
static const Expr *asked_of(Arena *arena, const Demand *demand, const Schema *columns) {
    const Expr *branches[MOST_READERS];
    uint32_t count = 0;
    for (const Conjuncts *reader = demand->readers; reader < demand->readers + demand->count; reader++) {
        Conjuncts own = {0};
        for (uint32_t i = 0; i < min_u64(reader->count, MOST_TERMS); i++)
            if (!expr_can_fail(reader->parts[i]) && reader->parts[i]->depth < DEEPEST_TERM &&
                expr_reads_only(arena->ctx, reader->parts[i], columns))
                conjuncts_add(arena, &own, reader->parts[i]);
        branches[count] = conjuncts_join(arena, &own);
        if (!branches[count])
            return NULL;
        count += count == 0 || !expr_equal(branches[count], branches[0]);
    }
    return count > 1 ? expr_call(arena, OP_OR, branches, count) : count ? branches[0] : NULL;
}

// A condition for each set of columns that the first reader tests, so that each can sink as far as its columns do.
bool demand_implies(Arena *arena, const Demand *demand, const Schema *columns, Conjuncts *implied) {
    const Conjuncts *first = demand->readers;
    for (uint32_t i = 0; demand->count <= MOST_READERS && i < min_u64(first->count, MOST_TERMS); i++) {
        Schema tested;
        if (!columns_read(arena, &first->parts[i], 1, columns, &tested))
            return false;
        const Expr *asked = asked_of(arena, demand, &tested);
        for (uint32_t j = 0; asked && j < implied->count; j++)
            asked = expr_equal(asked, implied->parts[j]) ? NULL : asked;
        if (!conjuncts_add(arena, implied, asked))
            return false;
    }
    return true;
}

// A LIMIT or a window without an order goes by how the rows happen to lie, and ties in a sort by the columns in use.
static bool is_repeatable(const Node *node, bool *has_join) {
    *has_join |= node->kind == NODE_JOIN && join_makes_pairs(node->join.kind) && !node->join.nearest;
    bool repeats = node->kind != NODE_LIMIT && node->kind != NODE_GROUP_LIMIT && node->kind != NODE_SHARED &&
                   node->kind != NODE_RECURSION && node->kind != NODE_WINDOW && node->kind != NODE_SORT;
    for (uint32_t i = 0; repeats && i < node->input_count; i++)
        repeats = is_repeatable(node->inputs[i], has_join);
    return repeats;
}

bool demand_wants_copies(const Demand *demand, const Node *root) {
    bool are_filtered = demand->count <= MOST_READERS;
    for (uint32_t i = 0; are_filtered && i < demand->count; i++)
        are_filtered = demand->readers[i].count > 0;
    bool has_join = false;
    return are_filtered && root->size <= LARGEST_COPY && is_repeatable(root, &has_join) && has_join;
}
