#include "optimize/sharing.h"

#include "expr/memo.h"
#include "plan/build.h"

// Maps that read each other can double at each level. So a tree is copied for its readers only if it is this small,
// or if all the copies together are.
enum { SMALL_TREE = 8, MOST_COPIED_NODES = 4096 };

// What is known of one node of the graph.
typedef struct {
    uint32_t readers;   // first, as count_readers() promises
    const Node *cut;    // what stands for it in the trees; NULL until it is made
    uint64_t size;      // of the tree under `cut`, in which a NODE_SHARED is one node
    bool is_rereadable; // `cut` only scans and maps
} Vertex;

typedef struct {
    Arena *arena;
    Memo vertices; // by node
    Memo parts;    // those that were there before, and have been cut
} Cutter;

static Vertex *vertex_of(const Cutter *cutter, const Node *node) {
    return memo_find(&cutter->vertices, (uintptr_t)node);
}

bool count_readers(Arena *arena, const Node *node, Memo *readers) {
    Vertex *vertex = memo_find(readers, (uintptr_t)node);
    if (vertex) {
        vertex->readers++;
        return true;
    }
    vertex = ARENA_NEW(arena, Vertex, 1);
    if (!vertex || !memo_add(readers, (uintptr_t)node, vertex))
        return false;
    vertex->readers = 1;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!count_readers(arena, node->inputs[i], readers))
            return false;
    return node->kind != NODE_SHARED || memo_find(readers, (uintptr_t)node->shared->root) ||
           count_readers(arena, node->shared->root, readers);
}

// Whether a projection at the top of `node` can fail. It is then left to the readers, whose filters may guard it.
static bool computes_what_can_fail(const Node *node) {
    for (uint32_t depth = 0; depth < SMALL_TREE / 2 && node->kind == NODE_PROJECT; depth++, node = node->inputs[0])
        for (uint32_t i = 0; i < node->schema.count; i++)
            if (expr_can_fail(node->exprs[i]))
                return true;
    return false;
}

static bool only_maps(NodeKind kind) {
    return kind == NODE_SCAN || kind == NODE_RANGE || kind == NODE_NEW_ROWS || kind == NODE_SHARED ||
           kind == NODE_FILTER || kind == NODE_PROJECT || kind == NODE_CONCAT || kind == NODE_GENERATE;
}

static const Node *reader_of(Arena *arena, const Node *root) {
    SharedPart *part = arena_copy(arena, &(SharedPart){.root = root}, sizeof *part);
    Node *reader = part ? node_create(arena, NODE_SHARED, &root->schema, NULL, 0) : NULL;
    if (!reader)
        return NULL;
    reader->shared = part;
    reader->varies = root->varies;
    reader->depth = root->depth;
    reader->size = root->size;
    return reader;
}

static const Vertex *cut(Cutter *cutter, const Node *node);

static bool cut_part(Cutter *cutter, SharedPart *part) {
    if (memo_find(&cutter->parts, (uintptr_t)part))
        return true;
    const Vertex *root = memo_add(&cutter->parts, (uintptr_t)part, part) ? cut(cutter, part->root) : NULL;
    if (root)
        part->root = root->cut;
    return root != NULL;
}

static const Vertex *cut(Cutter *cutter, const Node *node) {
    Vertex *vertex = vertex_of(cutter, node);
    if (vertex->cut)
        return vertex;
    const Node **inputs = ARENA_NEW(cutter->arena, const Node *, node->input_count);
    if (!inputs || (node->kind == NODE_SHARED && !cut_part(cutter, node->shared)))
        return NULL;
    if (vertex->readers > 1 && computes_what_can_fail(node))
        vertex_of(cutter, node->inputs[0])->readers += vertex->readers - 1;
    vertex->size = 1;
    vertex->is_rereadable = only_maps(node->kind);
    bool changed = false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Vertex *input = cut(cutter, node->inputs[i]);
        if (!input)
            return NULL;
        inputs[i] = input->cut;
        changed |= inputs[i] != node->inputs[i];
        vertex->size += input->size;
        vertex->is_rereadable &= input->is_rereadable;
    }
    vertex->cut = changed ? node_with_inputs(cutter->arena, node, inputs) : node;
    const bool is_small = vertex->size <= SMALL_TREE || vertex->size * vertex->readers <= MOST_COPIED_NODES;
    if (vertex->cut && vertex->readers > 1 && !(vertex->is_rereadable && is_small))
        *vertex = (Vertex){vertex->readers, reader_of(cutter->arena, vertex->cut), 1, true};
    return vertex->cut ? vertex : NULL;
}

const Node *share_parts(Planner *planner, const Node *root) {
    Context *ctx = planner->arena->ctx;
    Cutter cutter = {planner->arena, {.ctx = ctx}, {.ctx = ctx}};
    const Vertex *top = count_readers(planner->arena, root, &cutter.vertices) ? cut(&cutter, root) : NULL;
    memo_free(&cutter.vertices);
    memo_free(&cutter.parts);
    return top ? top->cut : NULL;
}

static bool is_listed(const PartList *list, const SharedPart *part) {
    return part->number < list->count && list->parts[part->number] == part;
}

static bool add_parts(Arena *arena, const Node *node, PartList *list) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!add_parts(arena, node->inputs[i], list))
            return false;
    if (node->kind != NODE_SHARED || is_listed(list, node->shared))
        return true;
    if (!add_parts(arena, node->shared->root, list))
        return false;
    list->parts = arena_grow(arena, list->parts, list->count, sizeof(SharedPart *));
    if (!list->parts)
        return false;
    node->shared->number = list->count;
    list->parts[list->count++] = node->shared;
    return true;
}

bool list_parts(Arena *arena, const Node *root, PartList *list) {
    *list = (PartList){0};
    return add_parts(arena, root, list);
}
