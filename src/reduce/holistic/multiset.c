// A treap: a search tree by the values, and a heap by priorities that are drawn as if at random, which keep its depth
// logarithmic. Each node knows how many values its subtree has, and how often the commonest of them occurs.
#include "reduce/holistic/multiset.h"

#include "base/hash.h"
#include "reduce/sort/key_sample.h"

#include <assert.h>

typedef struct {
    int64_t ordinal;
    uint32_t children[2]; // by Side
    uint64_t count;       // of its own value
    uint64_t total;       // of its subtree's values
    uint64_t most;        // the highest count in its subtree
    struct Copy *copy;    // NULL for a member without a key
} TreeNode;

// Followed by the member's key, and then its row.
typedef struct Copy {
    uint64_t bytes; // with those
} Copy;

static TreeNode *nodes_of(const Multiset *set) {
    return (TreeNode *)set->nodes.data;
}

static const SpelledKey *key_of(const Copy *copy) {
    return (const SpelledKey *)(copy + 1);
}

static const char *row_of(const Copy *copy) {
    return copy ? (const char *)key_of(copy) + spelled_size(key_of(copy)) : NULL;
}

static uint32_t priority_of(uint32_t node) {
    return hash_finish(hash_word(hash_start(SEED_SLOT), hash_finish(hash_word(0, node))));
}

static inline int compare(const Member *member, const TreeNode *node) {
    if (member->ordinal != node->ordinal)
        return (member->ordinal > node->ordinal) - (member->ordinal < node->ordinal);
    return member->key ? spelled_compare(member->key, key_of(node->copy)) : 0;
}

static inline uint32_t refreshed(TreeNode *nodes, uint32_t at) {
    TreeNode *node = &nodes[at];
    const TreeNode *left = &nodes[node->children[LEFT]];
    const TreeNode *right = &nodes[node->children[RIGHT]];
    node->total = left->total + node->count + right->total;
    node->most = max_u64(node->count, max_u64(left->most, right->most));
    return at;
}

// Adds the member below `at`, as the node `spare` if it is new. Returns the subtree's root.
static uint32_t insert(TreeNode *nodes, uint32_t at, const Member *member, uint32_t spare, uint64_t *count) {
    if (!at) {
        nodes[spare] = (TreeNode){.ordinal = member->ordinal, .count = 1, .total = 1, .most = 1};
        *count = 1;
        return spare;
    }
    TreeNode *node = &nodes[at];
    const int order = compare(member, node);
    if (order == 0) {
        *count = ++node->count;
        return refreshed(nodes, at);
    }
    const Side side = order > 0;
    const uint32_t child = node->children[side] = insert(nodes, node->children[side], member, spare, count);
    if (child != spare || priority_of(child) <= priority_of(at))
        return refreshed(nodes, at);
    node->children[side] = nodes[child].children[other_side(side)];
    nodes[child].children[other_side(side)] = refreshed(nodes, at);
    return refreshed(nodes, child);
}

static bool keep_copy(Multiset *set, TreeNode *node, const Member *member) {
    const size_t key_bytes = spelled_size(member->key);
    const size_t bytes = sizeof(Copy) + key_bytes + member->row.size;
    node->copy = allocate(set->ctx, 1, bytes);
    if (!node->copy)
        return false;
    node->copy->bytes = bytes;
    memcpy(mempcpy(node->copy + 1, member->key, key_bytes), member->row.data, member->row.size);
    set->copy_bytes += bytes;
    return true;
}

static void release(Multiset *set, uint32_t at) {
    nodes_of(set)[at] = (TreeNode){.children = {set->first_free}};
    set->first_free = at;
}

static bool have_spare(Multiset *set) {
    while (!set->first_free) {
        const size_t count = set->nodes.size / sizeof(TreeNode);
        if (count > UINT32_MAX)
            return fail(set->ctx, STATUS_FAILED, "a frame is past the limit of 2^32 different values");
        if (!buffer_extend(set->ctx, &set->nodes, sizeof(TreeNode)))
            return false;
        release(set, (uint32_t)count);
    }
    return true;
}

bool multiset_add(Multiset *set, const Member *member, uint64_t *count) {
    if (!have_spare(set))
        return false;
    TreeNode *nodes = nodes_of(set);
    const uint32_t spare = set->first_free;
    const uint32_t next_free = nodes[spare].children[LEFT];
    set->root = insert(nodes, set->root, member, spare, count);
    if (*count > 1)
        return true;
    set->first_free = next_free;
    return !member->key || keep_copy(set, &nodes[spare], member);
}

// All the values of `left` are below those of `right`.
static uint32_t merged(TreeNode *nodes, uint32_t left, uint32_t right) {
    if (!left || !right)
        return left | right;
    if (priority_of(left) > priority_of(right)) {
        nodes[left].children[RIGHT] = merged(nodes, nodes[left].children[RIGHT], right);
        return refreshed(nodes, left);
    }
    nodes[right].children[LEFT] = merged(nodes, left, nodes[right].children[LEFT]);
    return refreshed(nodes, right);
}

// Returns the subtree's root, and gives the member's node in `found`.
static uint32_t withdraw(TreeNode *nodes, uint32_t at, const Member *member, uint32_t *found) {
    assert(at); // the member is there
    TreeNode *node = &nodes[at];
    const int order = compare(member, node);
    if (order != 0) {
        node->children[order > 0] = withdraw(nodes, node->children[order > 0], member, found);
        return refreshed(nodes, at);
    }
    *found = at;
    return --node->count ? refreshed(nodes, at) : merged(nodes, node->children[LEFT], node->children[RIGHT]);
}

static bool drop_copy(Multiset *set, const TreeNode *node) {
    return !node->copy || buffer_append(set->ctx, &set->dropped, &node->copy, sizeof(Copy *));
}

bool multiset_remove(Multiset *set, const Member *member, uint64_t *count) {
    uint32_t found = 0;
    set->root = withdraw(nodes_of(set), set->root, member, &found);
    *count = nodes_of(set)[found].count;
    if (*count)
        return true;
    if (!drop_copy(set, &nodes_of(set)[found]))
        return false;
    release(set, found);
    return true;
}

bool multiset_clear(Multiset *set) {
    set->root = set->first_free = 0;
    for (; set->nodes.size; set->nodes.size -= sizeof(TreeNode))
        if (!drop_copy(set, &nodes_of(set)[set->nodes.size / sizeof(TreeNode) - 1]))
            return false;
    return true;
}

void multiset_sweep(Multiset *set) {
    Copy *const *copies = (Copy *const *)set->dropped.data;
    for (size_t i = 0; i < set->dropped.size / sizeof(Copy *); i++) {
        set->copy_bytes -= copies[i]->bytes;
        free(copies[i]);
    }
    set->dropped.size = 0;
}

void multiset_empty(Multiset *set) {
    multiset_sweep(set);
    for (size_t i = 0; set->copy_bytes && i < set->nodes.size / sizeof(TreeNode); i++)
        free(nodes_of(set)[i].copy);
    set->nodes.size = set->copy_bytes = set->root = set->first_free = 0;
}

void multiset_free(Multiset *set) {
    multiset_empty(set);
    buffer_free(&set->nodes);
    buffer_free(&set->dropped);
}

uint64_t multiset_size(const Multiset *set) {
    return set->root ? nodes_of(set)[set->root].total : 0;
}

uint64_t multiset_bytes(const Multiset *set) {
    return set->nodes.size + set->copy_bytes;
}

static Member member_of(const TreeNode *node) {
    return (Member){.ordinal = node->ordinal, .row.data = row_of(node->copy)};
}

Member multiset_at(const Multiset *set, uint64_t place) {
    const TreeNode *nodes = nodes_of(set);
    assert(place < multiset_size(set));
    for (const TreeNode *node = &nodes[set->root];;) {
        const uint64_t before = nodes[node->children[LEFT]].total;
        if (place - before < node->count)
            return member_of(node);
        const Side side = place > before;
        place -= side == RIGHT ? before + node->count : 0;
        node = &nodes[node->children[side]];
    }
}

Member multiset_commonest(const Multiset *set, bool greatest) {
    const TreeNode *nodes = nodes_of(set);
    const Side first = greatest ? RIGHT : LEFT;
    const uint64_t most = nodes[set->root].most;
    for (const TreeNode *node = &nodes[set->root];;) {
        const bool is_earlier = nodes[node->children[first]].most == most;
        if (!is_earlier && node->count == most)
            return member_of(node);
        node = &nodes[node->children[is_earlier ? first : other_side(first)]];
    }
}

static bool walk(const TreeNode *nodes, uint32_t at, RowVisitor *visit, void *state) {
    for (; at; at = nodes[at].children[RIGHT])
        if (!walk(nodes, nodes[at].children[LEFT], visit, state) ||
            !visit(state, row_of(nodes[at].copy), nodes[at].count))
            return false;
    return true;
}

bool multiset_walk(const Multiset *set, RowVisitor *visit, void *state) {
    return walk(nodes_of(set), set->root, visit, state);
}
