#include "optimize/estimate/estimate.h"

#include "base/budget.h"
#include "expr/memo.h"
#include "plan/generate_node.h"

#include <math.h>

static const double KEPT_BY_EQUALITY = 0.1;
static const double KEPT_OTHERWISE = 0.4;
static const double VALUES_IN_A_RANGE = 10;

// A broadcast table of the first size stays in cache. One of the second is worth its cache misses only when it spares
// a much larger shuffle.
static const double CACHED_BROADCAST_BYTES = 4 << 20;
static const double LARGEST_BROADCAST_BYTES = 64 << 20;
static const double LARGE_SAVING = 8;

double kept_share(const Expr *condition) {
    if (condition->kind != EXPR_CALL || condition->op != OP_AND)
        return condition->kind == EXPR_CALL && condition->op == OP_EQUAL ? KEPT_BY_EQUALITY : KEPT_OTHERWISE;
    double share = 1;
    for (uint32_t i = 0; i < condition->operand_count; i++)
        share *= kept_share(condition->operands[i]);
    return share;
}

// Takes the keys of the smaller side to be distinct.
static void size_join(const Node *node, const Estimate *inputs, Estimate *size) {
    const Estimate *left = &inputs[LEFT];
    const Estimate *right = &inputs[RIGHT];
    if (node->join.nearest) {
        const double count = (double)node->join.nearest->count;
        size->rows = left->rows * fmin(count, fmax(right->rows, 1));
        size->most_rows = left->most_rows * fmin(count, fmax(right->most_rows, 1));
    } else if (join_makes_pairs(node->join.kind)) {
        size->rows = node->join.condition ? fmax(left->rows, right->rows) : left->rows * right->rows;
        const double padding = node->join.kind != JOIN_INNER;
        size->most_rows = (left->most_rows + padding) * (right->most_rows + padding);
    } else {
        size->rows = left->rows * KEPT_OTHERWISE;
        size->most_rows = left->most_rows;
    }
}

static void size_set(const Node *node, const Estimate *inputs, Estimate *size) {
    const bool adds = node->set == SET_UNION || node->set == SET_UNION_ALL || node->set == SET_PROVENANCE;
    const bool intersects = node->set == SET_INTERSECT || node->set == SET_INTERSECT_ALL;
    size->rows = inputs[0].rows;
    size->most_rows = inputs[0].most_rows;
    for (uint32_t i = 1; i < node->input_count; i++) {
        if (adds) {
            size->rows += inputs[i].rows;
            size->most_rows += inputs[i].most_rows;
        } else if (intersects) {
            size->rows = fmin(size->rows, inputs[i].rows);
            size->most_rows = fmin(size->most_rows, inputs[i].most_rows);
        }
    }
}

static void size_generated(const Node *node, const Estimate *input, Estimate *size) {
    size->most_rows = 0;
    for (uint32_t i = 0; i < node->generate.count; i++) {
        const double items = generate_argument(node, &node->generate.series[i], 0)->type.length;
        size->rows = fmax(size->rows, input->rows * (items > 0 ? items : VALUES_IN_A_RANGE));
        size->most_rows = fmax(size->most_rows, items > 0 ? input->most_rows * items : MOST_ROWS);
    }
}

// Strings are taken to hold as much text as those of the inputs.
static double estimate_row_bytes(const Node *node, const Estimate *inputs) {
    double text = 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const double more = fmax(0, inputs[i].row_bytes - (double)schema_row_bytes(&node->inputs[i]->schema));
        text = node->kind == NODE_JOIN || node->kind == NODE_MULTIWAY ? text + more : fmax(text, more);
    }
    bool has_strings = false;
    for (uint32_t i = 0; i < node->schema.count; i++)
        has_strings |= node->schema.fields[i].type.kind == TYPE_STRING;
    return (double)schema_row_bytes(&node->schema) + (has_strings ? text : 0);
}

static Estimate guess(const Node *node, const Estimate *inputs) {
    Estimate size = {.most_rows = MOST_ROWS, .row_bytes = estimate_row_bytes(node, inputs)};
    const double bytes = size.row_bytes;
    switch (node->kind) {
    case NODE_SCAN: {
        const double rows = (double)node->scan.projection->rows;
        return (Estimate){rows, rows, (double)node->scan.projection->row_bytes};
    }
    case NODE_RANGE: return (Estimate){(double)node->range.rows, (double)node->range.rows, bytes};
    case NODE_SHARED: return *inputs;
    case NODE_FILTER: return (Estimate){inputs->rows * kept_share(node->predicate), inputs->most_rows, bytes};
    case NODE_PROJECT:
    case NODE_SORT:
    case NODE_WINDOW:
    case NODE_GROUP_LIMIT: return (Estimate){inputs->rows, inputs->most_rows, bytes};
    case NODE_EXPAND:
        return (Estimate){inputs->rows * node->expand.copies, inputs->most_rows * node->expand.copies, bytes};
    case NODE_GENERATE: size_generated(node, inputs, &size); break;
    case NODE_LIMIT: return (Estimate){inputs->rows, fmin(inputs->most_rows, (double)node->limit.rows), bytes};
    case NODE_AGGREGATE:
        return node->aggregate.key_count ? (Estimate){inputs->rows, inputs->most_rows, bytes} : (Estimate){1, 1, bytes};
    case NODE_CONCAT:
    case NODE_SET: size_set(node, inputs, &size); break;
    case NODE_JOIN: size_join(node, inputs, &size); break;
    case NODE_USER_JOB:
    case NODE_RECURSION:
        for (uint32_t i = 0; i < node->input_count; i++)
            size.rows += inputs[i].rows;
        break;
    case NODE_NEW_ROWS: size.rows = 1; break; // taking them to be few starts each cascade from them
    case NODE_MULTIWAY:                       // has been sampled
    case NODE_DEPENDENT_JOIN: break;
    }
    return size;
}

Estimate estimate_node(const Node *node, const Estimate *inputs) {
    Estimate size = guess(node, inputs);
    size.most_rows = fmin(size.most_rows, MOST_ROWS);
    size.rows = fmin(node->sampled_rows > 0 ? node->sampled_rows : size.rows, size.most_rows);
    return size;
}

// `parts` holds the estimates of the shared parts that have been met.
static bool estimate_tree(Arena *arena, Memo *parts, const Node *node, Estimate *size) {
    const bool is_shared = node->kind == NODE_SHARED;
    const Estimate *known = is_shared ? memo_find(parts, (uintptr_t)node->shared) : NULL;
    if (!known) {
        const uint32_t count = is_shared ? 1 : node->input_count;
        Estimate *inputs = ARENA_NEW(arena, Estimate, count);
        for (uint32_t i = 0; inputs && i < count; i++)
            if (!estimate_tree(arena, parts, is_shared ? node->shared->root : node->inputs[i], &inputs[i]))
                return false;
        if (!inputs || (is_shared && !memo_add(parts, (uintptr_t)node->shared, inputs)))
            return false;
        known = inputs;
    }
    *size = estimate_node(node, known);
    return true;
}

Estimate estimate_plan(Arena *arena, const Node *node) {
    Memo parts = {.ctx = arena->ctx};
    Estimate size = {0};
    (void)estimate_tree(arena, &parts, node, &size);
    memo_free(&parts);
    return size;
}

bool broadcast_pays(const Context *ctx, double bytes, double saved, uint32_t ranks) {
    return bytes <= (double)budget_work_bytes(ctx) &&
           ((bytes <= CACHED_BROADCAST_BYTES && bytes * ranks < saved) ||
            (bytes <= LARGEST_BROADCAST_BYTES && bytes * ranks * LARGE_SAVING < saved));
}
