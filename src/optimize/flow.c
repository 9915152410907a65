#include "optimize/flow.h"

#include <math.h>

static const double KEPT_BY_EQUALITY = 0.1;
static const double KEPT_OTHERWISE = 0.4;

const PlacedColumn *placement_find(const Placement *placement, uint32_t key, ColumnId column) {
    for (uint32_t i = 0; i < placement->column_count; i++)
        if (placement->columns[i].key == key && placement->columns[i].column == column)
            return &placement->columns[i];
    return NULL;
}

bool placement_groups(const Placement *placement, const Schema *columns) {
    for (uint32_t key = 0; key < placement->key_count; key++) {
        bool covered = false;
        for (uint32_t i = 0; !covered && i < placement->column_count; i++) {
            const PlacedColumn *placed = &placement->columns[i];
            covered = placed->key == key && placed->covers_nulls && schema_has(columns, placed->column);
        }
        if (!covered)
            return false;
    }
    return placement->key_count > 0;
}

bool placement_add(Arena *arena, Placement *placement, PlacedColumn column) {
    PlacedColumn *columns = arena_grow(arena, placement->columns, placement->column_count, sizeof column);
    if (!columns)
        return false;
    columns[placement->column_count++] = column;
    placement->columns = columns;
    return true;
}

bool placement_by(Arena *arena, const Schema *columns, Placement *placement) {
    Type *types = ARENA_NEW(arena, Type, columns->count);
    *placement = (Placement){.key_count = columns->count, .key_types = types};
    for (uint32_t i = 0; types && i < columns->count; i++) {
        types[i] = columns->fields[i].type;
        if (!placement_add(arena, placement, (PlacedColumn){i, columns->fields[i].id, true}))
            return false;
    }
    return types != NULL;
}

static bool place_projection(Arena *arena, const Node *node, const Placement *input, Placement *placement) {
    *placement = (Placement){.key_count = input->key_count, .key_types = input->key_types};
    for (uint32_t i = 0; i < node->schema.count; i++)
        for (uint32_t j = 0; node->exprs[i]->kind == EXPR_COLUMN && j < input->column_count; j++) {
            PlacedColumn placed = input->columns[j];
            if (placed.column != node->exprs[i]->column)
                continue;
            placed.column = node->schema.fields[i].id;
            if (!placement_add(arena, placement, placed))
                return false;
        }
    return true;
}

double kept_share(const Expr *condition) {
    if (condition->kind != EXPR_CALL || condition->op != OP_AND)
        return condition->kind == EXPR_CALL && condition->op == OP_EQUAL ? KEPT_BY_EQUALITY : KEPT_OTHERWISE;
    double share = 1;
    for (uint32_t i = 0; i < condition->operand_count; i++)
        share *= kept_share(condition->operands[i]);
    return share;
}

// Takes the keys of the smaller side to be distinct.
static void size_join(const Node *node, const Flow *inputs, Flow *flow) {
    const Flow *left = &inputs[LEFT];
    const Flow *right = &inputs[RIGHT];
    if (join_makes_pairs(node->join.kind)) {
        flow->rows = node->join.condition ? fmax(left->rows, right->rows) : left->rows * right->rows;
        flow->most_rows = (left->most_rows + 1) * (right->most_rows + 1);
    } else {
        flow->rows = left->rows * KEPT_OTHERWISE;
        flow->most_rows = left->most_rows;
    }
}

static void size_set(const Node *node, const Flow *inputs, Flow *flow) {
    const bool adds = node->set == SET_UNION || node->set == SET_UNION_ALL || node->set == SET_PROVENANCE;
    const bool intersects = node->set == SET_INTERSECT || node->set == SET_INTERSECT_ALL;
    flow->rows = inputs[0].rows;
    flow->most_rows = inputs[0].most_rows;
    for (uint32_t i = 1; i < node->input_count; i++) {
        if (adds) {
            flow->rows += inputs[i].rows;
            flow->most_rows += inputs[i].most_rows;
        } else if (intersects) {
            flow->rows = fmin(flow->rows, inputs[i].rows);
            flow->most_rows = fmin(flow->most_rows, inputs[i].most_rows);
        }
    }
}

// Strings are taken to hold as much text as those of the inputs.
static double estimate_row_bytes(const Node *node, const Flow *inputs) {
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

static bool guess_flow(Arena *arena, const Node *node, const Flow *inputs, Flow *flow) {
    *flow = (Flow){.row_bytes = estimate_row_bytes(node, inputs)};
    switch (node->kind) {
    case NODE_SHARED:
    case NODE_DEPENDENT_JOIN:
    case NODE_OUTER_ROW: abort();
    case NODE_SCAN:
        flow->rows = flow->most_rows = (double)node->scan.projection->rows;
        flow->row_bytes = (double)node->scan.projection->row_bytes;
        return true;
    case NODE_RANGE: flow->rows = flow->most_rows = (double)node->range.rows; return true;
    case NODE_AGGREGATE:
        flow->rows = node->aggregate.key_count ? inputs->rows : 1;
        flow->most_rows = node->aggregate.key_count ? inputs->most_rows : 1;
        return true;
    case NODE_MULTIWAY: flow->most_rows = MOST_ROWS; return true;
    case NODE_USER_JOB:
        for (uint32_t i = 0; i < node->input_count; i++)
            flow->rows += inputs[i].rows;
        flow->most_rows = MOST_ROWS;
        return true;
    case NODE_NEW_ROWS:
    case NODE_RECURSION:
        // Nothing is known before it runs. Taking the new rows to be few starts each cascade from them.
        flow->rows = node->kind == NODE_NEW_ROWS ? 1 : inputs[0].rows + inputs[1].rows;
        flow->most_rows = MOST_ROWS;
        return true;
    case NODE_SORT:
        flow->rows = inputs->rows;
        flow->most_rows = inputs->most_rows;
        return true;
    case NODE_LIMIT:
        flow->rows = fmin(inputs->rows, (double)node->limit.rows);
        flow->most_rows = fmin(inputs->most_rows, (double)node->limit.rows);
        return true;
    case NODE_FILTER:
        flow->rows = inputs->rows * kept_share(node->predicate);
        flow->most_rows = inputs->most_rows;
        flow->placement = inputs->placement;
        return true;
    case NODE_PROJECT:
        flow->rows = inputs->rows;
        flow->most_rows = inputs->most_rows;
        return place_projection(arena, node, &inputs->placement, &flow->placement);
    case NODE_EXPAND:
        flow->rows = inputs->rows * node->expand.count;
        flow->most_rows = inputs->most_rows * node->expand.count;
        return true;
    case NODE_CONCAT:
    case NODE_SET: size_set(node, inputs, flow); return true;
    case NODE_JOIN: size_join(node, inputs, flow); return true;
    }
    return true;
}

bool flow_through(Arena *arena, const Node *node, const Flow *inputs, Flow *flow) {
    if (!guess_flow(arena, node, inputs, flow))
        return false;
    flow->most_rows = fmin(flow->most_rows, MOST_ROWS);
    flow->rows = fmin(node->sampled_rows > 0 ? node->sampled_rows : flow->rows, flow->most_rows);
    return true;
}

static bool flow_of_plan(Arena *arena, const Node *node, Flow *flow) {
    Flow *inputs = ARENA_NEW(arena, Flow, node->input_count);
    for (uint32_t i = 0; inputs && i < node->input_count; i++)
        if (!flow_of_plan(arena, node->inputs[i], &inputs[i]))
            return false;
    return inputs && flow_through(arena, node, inputs, flow);
}

double guess_rows(Arena *arena, const Node *node) {
    Flow flow;
    return flow_of_plan(arena, node, &flow) ? flow.rows : 0;
}
