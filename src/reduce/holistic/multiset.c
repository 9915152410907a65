// A counted B+ tree. An entry of a leaf is a value with its count. An entry of an inner node stands for a child: it has
// the least value below it, the total of the counts there, and the highest of them.
//
// A full node is split on the way down, before anything is added to it. A node that has shrunk is merged with a
// neighbour if the two fit well in one, so nodes are more than a quarter full on average, and none is empty.
#include "reduce/holistic/multiset.h"

#include "reduce/sort/key_sample.h"

#include <assert.h>

enum { WIDTH = 32, FEW = WIDTH / 4, MOST_MERGED = WIDTH - FEW };

// Followed by the member's key, and then its row.
typedef struct {
    uint64_t bytes; // with those
} Copy;

typedef struct TreeNode TreeNode;

typedef struct {
    TreeNode *child;
    uint64_t most;
} Branch;

struct TreeNode {
    uint32_t size;
    bool is_leaf;
    int64_t ordinals[WIDTH];
    uint64_t counts[WIDTH];
    Copy *copies[WIDTH]; // NULL for members without keys; the leaves own them
    Branch branches[];   // a leaf has none
};

static const SpelledKey *key_of(const Copy *copy) {
    return (const SpelledKey *)(copy + 1);
}

static const char *row_of(const Copy *copy) {
    return copy ? (const char *)key_of(copy) + spelled_size(key_of(copy)) : NULL;
}

static size_t node_bytes(bool is_leaf) {
    return sizeof(TreeNode) + (is_leaf ? 0 : WIDTH * sizeof(Branch));
}

static TreeNode *node_new(Multiset *set, bool is_leaf) {
    TreeNode *node = allocate(set->ctx, 1, node_bytes(is_leaf));
    if (node) {
        node->size = 0;
        node->is_leaf = is_leaf;
        set->bytes += node_bytes(is_leaf);
    }
    return node;
}

static void node_free(Multiset *set, TreeNode *node) {
    set->bytes -= node_bytes(node->is_leaf);
    free(node);
}

static void copy_free(Multiset *set, Copy *copy) {
    set->bytes -= copy ? copy->bytes : 0;
    free(copy);
}

// Moves the entries of `source` from `first` on to the place `at` of `target`, where they become the last.
static void move_entries(TreeNode *target, uint32_t at, TreeNode *source, uint32_t first) {
    const uint32_t count = source->size - first;
    memmove(target->ordinals + at, source->ordinals + first, count * sizeof(int64_t));
    memmove(target->counts + at, source->counts + first, count * sizeof(uint64_t));
    memmove(target->copies + at, source->copies + first, count * sizeof(Copy *));
    if (!source->is_leaf)
        memmove(target->branches + at, source->branches + first, count * sizeof(Branch));
    source->size = first;
    target->size = at + count;
}

static uint64_t most_at(const TreeNode *node, uint32_t at) {
    return node->is_leaf ? node->counts[at] : node->branches[at].most;
}

static void note_least(TreeNode *node, uint32_t at) {
    node->ordinals[at] = node->branches[at].child->ordinals[0];
    node->copies[at] = node->branches[at].child->copies[0];
}

// Works an inner node's entry out anew from its child.
static void describe(TreeNode *node, uint32_t at) {
    const TreeNode *child = node->branches[at].child;
    uint64_t total = 0;
    uint64_t most = 0;
    for (uint32_t i = 0; i < child->size; i++) {
        total += child->counts[i];
        most = max_u64(most, most_at(child, i));
    }
    node->counts[at] = total;
    node->branches[at].most = most;
    note_least(node, at);
}

static int compare(const Member *member, const TreeNode *node, uint32_t at) {
    if (member->ordinal != node->ordinals[at])
        return member->ordinal > node->ordinals[at] ? 1 : -1;
    return member->key ? spelled_compare(member->key, key_of(node->copies[at])) : 0;
}

// How many entries are not above the member.
VECTORISED static uint32_t count_up_to(const TreeNode *node, const Member *member) {
    size_t count = 0;
    if (!member->key) {
        for (size_t i = 0; i < node->size; i++)
            count += node->ordinals[i] <= member->ordinal;
        return (uint32_t)count;
    }
    for (size_t end = node->size; count < end;) {
        const size_t middle = (count + end) / 2;
        if (compare(member, node, (uint32_t)middle) < 0)
            end = middle;
        else
            count = middle + 1;
    }
    return (uint32_t)count;
}

static bool split_child(Multiset *set, TreeNode *node, uint32_t at) {
    TreeNode *child = node->branches[at].child;
    TreeNode *upper = node_new(set, child->is_leaf);
    if (!upper)
        return false;
    move_entries(upper, 0, child, WIDTH / 2);
    move_entries(node, at + 2, node, at + 1);
    node->branches[at + 1].child = upper;
    describe(node, at);
    describe(node, at + 1);
    return true;
}

static bool add_entry(Multiset *set, TreeNode *leaf, uint32_t at, const Member *member) {
    Copy *copy = NULL;
    if (member->key) {
        const size_t bytes = sizeof(Copy) + spelled_size(member->key) + member->row.size;
        copy = allocate(set->ctx, 1, bytes);
        if (!copy)
            return false;
        set->bytes += copy->bytes = bytes;
        memcpy(mempcpy(copy + 1, member->key, spelled_size(member->key)), member->row.data, member->row.size);
    }
    move_entries(leaf, at + 1, leaf, at);
    leaf->ordinals[at] = member->ordinal;
    leaf->counts[at] = 1;
    leaf->copies[at] = copy;
    return true;
}

// The node is not full. Returns the member's count, or 0 after a failure.
static uint64_t insert(Multiset *set, TreeNode *node, const Member *member) {
    const uint32_t after = count_up_to(node, member);
    uint32_t at = after - (after > 0);
    if (node->is_leaf)
        return after && compare(member, node, at) == 0 ? ++node->counts[at] : add_entry(set, node, after, member);
    if (node->branches[at].child->size == WIDTH) {
        if (!split_child(set, node, at))
            return 0;
        at += compare(member, node, at + 1) >= 0;
    }
    const uint64_t count = insert(set, node->branches[at].child, member);
    node->counts[at]++;
    node->branches[at].most = max_u64(node->branches[at].most, count);
    note_least(node, at);
    return count;
}

bool multiset_add(Multiset *set, const Member *member, uint64_t *count) {
    if (!set->root || set->root->size == WIDTH) {
        TreeNode *root = node_new(set, !set->root);
        if (!root)
            return false;
        if (set->root) {
            root->branches[root->size++].child = set->root;
            describe(root, 0);
        }
        set->root = root;
    }
    set->size++;
    *count = insert(set, set->root, member);
    return *count > 0;
}

// Takes the entry of an empty child out, or merges a small one with a neighbour.
static void tidy_child(Multiset *set, TreeNode *node, uint32_t at) {
    TreeNode *gone = node->branches[at].child;
    if (gone->size) {
        const uint32_t lower = at - (at > 0);
        if (node->size == 1 || node->branches[lower].child->size + node->branches[lower + 1].child->size > MOST_MERGED)
            return;
        at = lower + 1;
        gone = node->branches[at].child;
        move_entries(node->branches[lower].child, node->branches[lower].child->size, gone, 0);
        describe(node, lower);
    }
    node_free(set, gone);
    move_entries(node, at, node, at + 1);
}

// Returns the member's count, and gives its copy in `gone` if that is 0.
static uint64_t withdraw(Multiset *set, TreeNode *node, const Member *member, Copy **gone) {
    const uint32_t at = count_up_to(node, member) - 1;
    assert(at < node->size && (!node->is_leaf || compare(member, node, at) == 0)); // the member is there
    const uint64_t left = --node->counts[at];
    if (node->is_leaf && !left) {
        *gone = node->copies[at];
        move_entries(node, at, node, at + 1);
    }
    if (node->is_leaf)
        return left;
    const uint64_t count = withdraw(set, node->branches[at].child, member, gone);
    if (count && count + 1 == node->branches[at].most)
        describe(node, at);
    else if (left)
        note_least(node, at);
    if (node->branches[at].child->size <= FEW)
        tidy_child(set, node, at);
    return count;
}

static bool drop_copy(Multiset *set, Copy *copy) {
    if (!copy || buffer_append(set->ctx, &set->dropped, &copy, sizeof(Copy *)))
        return true;
    copy_free(set, copy);
    return false;
}

bool multiset_remove(Multiset *set, const Member *member, uint64_t *count) {
    Copy *gone = NULL;
    *count = withdraw(set, set->root, member, &gone);
    set->size--;
    while (!set->root->is_leaf && set->root->size == 1) {
        TreeNode *root = set->root;
        set->root = root->branches->child;
        node_free(set, root);
    }
    return drop_copy(set, gone);
}

static void free_tree(Multiset *set, TreeNode *node, bool keeps_rows) {
    for (uint32_t i = 0; i < node->size; i++)
        if (!node->is_leaf)
            free_tree(set, node->branches[i].child, keeps_rows);
        else if (keeps_rows)
            (void)drop_copy(set, node->copies[i]);
        else
            copy_free(set, node->copies[i]);
    node_free(set, node);
}

static void remove_all(Multiset *set, bool keeps_rows) {
    if (set->root)
        free_tree(set, set->root, keeps_rows);
    set->root = NULL;
    set->size = 0;
}

bool multiset_clear(Multiset *set) {
    remove_all(set, true);
    return !failed(set->ctx);
}

void multiset_sweep(Multiset *set) {
    for (size_t i = 0; i < set->dropped.size / sizeof(Copy *); i++)
        copy_free(set, ((Copy **)set->dropped.data)[i]);
    set->dropped.size = 0;
}

void multiset_empty(Multiset *set) {
    remove_all(set, false);
    multiset_sweep(set);
}

void multiset_free(Multiset *set) {
    multiset_empty(set);
    buffer_free(&set->dropped);
}

static Member member_at(const TreeNode *leaf, uint32_t at) {
    return (Member){.ordinal = leaf->ordinals[at], .row.data = row_of(leaf->copies[at])};
}

Member multiset_at(const Multiset *set, uint64_t place) {
    assert(place < set->size);
    for (const TreeNode *node = set->root;;) {
        uint32_t at = 0;
        while (place >= node->counts[at])
            place -= node->counts[at++];
        if (node->is_leaf)
            return member_at(node, at);
        node = node->branches[at].child;
    }
}

Member multiset_commonest(const Multiset *set, bool greatest) {
    for (const TreeNode *node = set->root;;) {
        uint32_t best = 0;
        for (uint32_t at = 1; at < node->size; at++)
            best = most_at(node, at) + greatest > most_at(node, best) ? at : best;
        if (node->is_leaf)
            return member_at(node, best);
        node = node->branches[best].child;
    }
}

static bool walk(const TreeNode *node, RowVisitor *visit, void *state) {
    for (uint32_t at = 0; at < node->size; at++)
        if (!(node->is_leaf ? visit(state, row_of(node->copies[at]), node->counts[at])
                            : walk(node->branches[at].child, visit, state)))
            return false;
    return true;
}

bool multiset_walk(const Multiset *set, RowVisitor *visit, void *state) {
    return !set->root || walk(set->root, visit, state);
}
