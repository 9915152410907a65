// Finds the windows of which a filter keeps only each partition's first rows:
//
//     SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY x) <= 2
//
// Their sort may then drop any row past that cut before it sends it. The window and the filter stay as they are. Every
// row before the cut still has all rows before it, so it gets the same values from functions that look only backwards.
// A row past the cut that was not dropped still has enough rows before it to fail the filter.
#include "optimize/rewrite.h"
#include "plan/window_node.h"

#include <math.h>

enum { DEEPEST_CONDITION = 8 };

// The greatest count that is at most `constant`, or with `strictly` below it.
static uint64_t count_up_to(const Expr *constant, bool strictly) {
    const TypeKind kind = constant->type.kind;
    if (!expr_is_value(constant) || !type_is(constant->type, CLASS_INTEGER | CLASS_FLOAT))
        return NO_LIMIT;
    const double value = kind_is_float(kind) ? constant->value.real : (double)constant->value.integer;
    const double count = strictly ? ceil(value) - 1 : floor(value);
    return count < UINT32_MAX ? (uint64_t)fmax(count, 0) : NO_LIMIT;
}

static bool is_column(const Expr *expr, ColumnId id) {
    return expr->kind == EXPR_COLUMN && expr->column == id;
}

// A number that the column cannot exceed where the condition holds, or NO_LIMIT.
static uint64_t greatest_passing(const Expr *condition, ColumnId id, uint32_t depth_left) {
    if (condition->kind != EXPR_CALL || condition->operand_count < 2 || depth_left == 0)
        return NO_LIMIT;
    const Operator op = condition->op;
    const Expr *const *operands = condition->operands;
    uint64_t bound = op == OP_AND ? NO_LIMIT : 0;
    if (op == OP_AND || op == OP_OR) {
        for (uint32_t i = 0; i < condition->operand_count; i++)
            bound = (op == OP_AND ? min_u64 : max_u64)(bound, greatest_passing(operands[i], id, depth_left - 1));
        return bound;
    }
    if (is_column(operands[1], id) && (op == OP_GREATER || op == OP_GREATER_EQUAL || expr_is_equality(condition)))
        return count_up_to(operands[0], op == OP_GREATER);
    if (!is_column(operands[0], id))
        return NO_LIMIT;
    if (op == OP_BETWEEN)
        return count_up_to(operands[2], false);
    if (op != OP_LESS && op != OP_LESS_EQUAL && op != OP_IN && !expr_is_equality(condition))
        return NO_LIMIT;
    for (uint32_t i = 1; i < condition->operand_count; i++)
        bound = max_u64(bound, count_up_to(operands[i], op == OP_LESS));
    return bound;
}

static bool find_numbering(const WindowCall *call, Numbering *numbering) {
    *numbering = call->function == WINDOW_RANK         ? NUMBER_RANKS
                 : call->function == WINDOW_DENSE_RANK ? NUMBER_DENSE_RANKS
                                                       : NUMBER_ROWS;
    return *numbering != NUMBER_ROWS || call->function == WINDOW_ROW_NUMBER;
}

static bool looks_backwards(const WindowCall *call) {
    Numbering unused = NUMBER_ROWS;
    return find_numbering(call, &unused) ||
           (window_has_frame(call->function) && call->frame.end.kind == EDGE_ROWS && call->frame.end.offset <= 0);
}

static GroupCut find_cut(const Node *window, const Expr *condition) {
    const WindowCall *calls = window->window.calls;
    GroupCut best = {0};
    for (uint32_t i = 0; i < window->window.call_count; i++) {
        if (!looks_backwards(&calls[i]) || calls[i].partition_count != calls->partition_count)
            return (GroupCut){0};
        GroupCut cut = {.group_count = calls->partition_count};
        // Without an order all rows have the first rank.
        if (!find_numbering(&calls[i], &cut.numbering) ||
            (cut.numbering != NUMBER_ROWS && calls[i].key_count == cut.group_count))
            continue;
        const ColumnId id = window->schema.fields[window_passed_count(window) + i].id;
        cut.last = max_u64(greatest_passing(condition, id, DEEPEST_CONDITION), 1);
        if (cut.last < (best.last ? best.last : NO_LIMIT))
            best = cut;
    }
    return best;
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static const Node *with_cut(Arena *arena, const Node *window, const Expr *condition) {
    const GroupCut cut = find_cut(window, condition);
    if (!cut.last)
        return window;
    Node *copy = node_with_inputs(arena, window, window->inputs);
    if (copy)
        copy->window.cut = cut;
    return copy;
}

const Node *cut_windows(Planner *planner, const Node *root) {
    const Node **inputs = NULL;
    for (uint32_t i = 0; i < root->input_count; i++) {
        const Node *input = cut_windows(planner, root->inputs[i]);
        if (input && root->kind == NODE_FILTER && input->kind == NODE_WINDOW)
            input = with_cut(planner->arena, input, root->predicate);
        if (input == root->inputs[i])
            continue;
        if (!inputs)
            inputs = arena_copy(planner->arena, root->inputs, root->input_count * sizeof(const Node *));
        if (!input || !inputs)
            return NULL;
        inputs[i] = input;
    }
    return inputs ? node_with_inputs(planner->arena, root, inputs) : root;
}
