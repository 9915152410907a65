// Drops the columns that nothing reads.
//
// No two inputs of a node have an id in common, so one array of counts serves every level: going down counts a use,
// and coming back takes it away. A shared part keeps what any reader uses, and is visited after all of them.
#include "optimize/rewrite.h"
#include "optimize/sharing.h"
#include "plan/generate_node.h"
#include "plan/nearest_node.h"
#include "plan/window_node.h"

typedef struct {
    Arena *arena;
    int32_t *uses; // by id: the expressions above the node at hand that read the column
    bool *named;   // by id: any expression on the way down reads it, even one that is pruned
    int32_t step;  // what count_use() adds
    bool **wanted; // by the number of a shared part, and then by column: a reader uses it
} Pruner;

static const Node *prune(Pruner *pruner, const Node *node);

static void count_column(Pruner *pruner, ColumnId id, int32_t step) {
    pruner->uses[id] += step;
    pruner->named[id] = true;
}

static bool count_use(void *state, const Expr *column) {
    Pruner *pruner = state;
    count_column(pruner, column->column, pruner->step);
    return true;
}

static bool count_uses(Pruner *pruner, const Expr *const *exprs, uint32_t count, int32_t step) {
    pruner->step = step;
    for (uint32_t i = 0; i < count; i++)
        if (exprs[i] && !expr_visit_columns(pruner->arena->ctx, exprs[i], count_use, pruner))
            return false;
    return true;
}

// Prunes an input for a node that also reads `exprs`.
static const Node *prune_for(Pruner *pruner, const Node *input, const Expr *const *exprs, uint32_t count) {
    if (!exprs || !count_uses(pruner, exprs, count, 1))
        return NULL;
    const Node *pruned = prune(pruner, input);
    return count_uses(pruner, exprs, count, -1) ? pruned : NULL;
}

// The used columns of a schema, and their positions in it.
typedef struct {
    Schema schema;
    uint32_t *positions;
} Kept;

static bool keep_used(const Pruner *pruner, const Schema *schema, Kept *kept) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < schema->count; i++)
        count += pruner->uses[schema->fields[i].id] > 0;
    Field *fields = ARENA_NEW(pruner->arena, Field, count);
    *kept = (Kept){{fields, 0}, ARENA_NEW(pruner->arena, uint32_t, (size_t)count + 1)};
    if (!fields || !kept->positions)
        return false;
    for (uint32_t i = 0; i < schema->count; i++)
        if (pruner->uses[schema->fields[i].id] > 0) {
            kept->positions[kept->schema.count] = i;
            fields[kept->schema.count++] = schema->fields[i];
        }
    return true;
}

static const Expr **pick(Arena *arena, const Expr *const *exprs, const Kept *kept) {
    const Expr **picked = exprs ? ARENA_NEW(arena, const Expr *, kept->schema.count) : NULL;
    for (uint32_t i = 0; picked && i < kept->schema.count; i++)
        picked[i] = exprs[kept->positions[i]];
    return picked;
}

static Node *rebuilt(Arena *arena, const Node *node, const Node *const *inputs, const Schema *schema) {
    Node *copy = inputs ? node_with_inputs(arena, node, inputs) : NULL;
    if (copy)
        copy->schema = *schema;
    return copy;
}

// A scan's length is that of its columns. So one that would read none still reads a column that the query names.
static uint32_t with_length_column(const Pruner *pruner, const Node *scan, const Kept *kept) {
    const TableColumn *columns = scan->scan.table->columns;
    uint32_t count = kept->schema.count;
    for (uint32_t i = 0; i < count; i++)
        if (columns[kept->positions[i]].role != COLUMN_HIDDEN)
            return count;
    size_t narrowest = SIZE_MAX;
    for (uint32_t i = 0; i < scan->schema.count; i++) {
        const size_t size = type_size(columns[i].field.type);
        if (pruner->named[scan->schema.fields[i].id] && columns[i].role != COLUMN_HIDDEN && !columns[i].problem &&
            size < narrowest) {
            narrowest = size;
            kept->positions[count] = i;
        }
    }
    return count + (narrowest != SIZE_MAX);
}

static const Node *prune_scan(Pruner *pruner, const Node *node, const Kept *kept) {
    Node *scan = rebuilt(pruner->arena, node, node->inputs, &kept->schema);
    if (!scan)
        return NULL;
    const uint32_t count = with_length_column(pruner, node, kept);
    Field *fields = ARENA_NEW(pruner->arena, Field, count);
    if (!fields)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        fields[i] = node->schema.fields[kept->positions[i]];
    scan->scan.columns = (Schema){fields, count};
    scan->scan.projection = table_project(pruner->arena, node->scan.table, kept->positions, count);
    return scan->scan.projection ? scan : NULL;
}

static const Node *prune_project(Pruner *pruner, const Node *node, const Kept *kept) {
    const Expr **exprs = pick(pruner->arena, node->exprs, kept);
    const Schema *below = &node->inputs[0]->schema;
    int32_t *outer_uses = ARENA_NEW(pruner->arena, int32_t, below->count);
    if (!outer_uses || !count_uses(pruner, node->exprs, node->schema.count, 0))
        return NULL;
    // The input may also be read in another branch, and the uses of its columns there say nothing here.
    for (uint32_t i = 0; i < below->count; i++) {
        outer_uses[i] = pruner->uses[below->fields[i].id];
        pruner->uses[below->fields[i].id] = 0;
    }
    const Node *input = prune_for(pruner, node->inputs[0], exprs, kept->schema.count);
    for (uint32_t i = 0; i < below->count; i++)
        pruner->uses[below->fields[i].id] = outer_uses[i];
    Node *project = rebuilt(pruner->arena, node, &input, &kept->schema);
    if (project)
        project->exprs = exprs;
    return project;
}

static const Node *narrowed(Arena *arena, const Node *node, const Schema *schema) {
    if (!node || node->schema.count == schema->count)
        return node;
    return node_with_columns(arena, node, schema);
}

static bool check_united(Context *ctx, const Schema *needed) {
    for (const Field *field = needed->fields; field < needed->fields + needed->count; field++)
        if (field->origin && field->origin->problem)
            return fail(ctx, STATUS_FAILED, "%s", field->origin->problem);
    return true;
}

// A concatenation needs only the used positions of its inputs; the other nodes need them all.
static const Node *prune_by_position(Pruner *pruner, const Node *node, const Kept *kept) {
    Arena *arena = pruner->arena;
    const bool whole = node->kind != NODE_CONCAT;
    const bool is_sound = check_united(arena->ctx, whole ? &node->schema : &kept->schema);
    const Node **inputs = is_sound ? ARENA_NEW(arena, const Node *, node->input_count) : NULL;
    for (uint32_t i = 0; inputs && i < node->input_count; i++) {
        const Schema *schema = &node->inputs[i]->schema;
        const Expr **columns = column_exprs(arena, schema);
        if (!columns || !count_uses(pruner, columns, schema->count, 0))
            return NULL;
        inputs[i] = whole ? prune_for(pruner, node->inputs[i], columns, schema->count)
                          : prune_for(pruner, node->inputs[i], pick(arena, columns, kept), kept->schema.count);
    }
    return narrowed(arena, rebuilt(arena, node, inputs, whole ? &node->schema : &kept->schema), &kept->schema);
}

// Counts the columns of `before` that an aggregate reads.
static void count_arguments(Pruner *pruner, const Aggregate *aggregate, const Schema *before, int32_t step) {
    for (uint32_t i = 0; i < aggregate->column_count; i++)
        count_column(pruner, before->fields[aggregate->columns[i]].id, step);
}

// Finds them again in the pruned input.
static bool move_arguments(Arena *arena, Aggregate *aggregate, const Schema *before, const Schema *after) {
    uint32_t *columns = ARENA_NEW(arena, uint32_t, aggregate->column_count);
    for (uint32_t i = 0; columns && i < aggregate->column_count; i++)
        columns[i] = schema_position(after, before->fields[aggregate->columns[i]].id);
    aggregate->columns = columns;
    return columns != NULL;
}

static const Node *prune_aggregate(Pruner *pruner, const Node *node, const Kept *kept) {
    Arena *arena = pruner->arena;
    const Schema *before = &node->inputs[0]->schema;
    const uint32_t keys = node->aggregate.key_count;
    Field *fields = arena_copy(arena, node->schema.fields, node->schema.count * sizeof *fields);
    Aggregate *aggregates = ARENA_NEW(arena, Aggregate, node->schema.count);
    if (!fields || !aggregates)
        return NULL;
    uint32_t count = 0;
    for (uint32_t i = keys; i < node->schema.count; i++) {
        if (pruner->uses[node->schema.fields[i].id] <= 0)
            continue;
        fields[keys + count] = node->schema.fields[i];
        aggregates[count] = node->aggregate.aggregates[i - keys];
        count_arguments(pruner, &aggregates[count++], before, 1);
    }
    const Node *input = prune_for(pruner, node->inputs[0], column_exprs(arena, &(Schema){before->fields, keys}), keys);
    Node *pruned = rebuilt(arena, node, &input, &(Schema){fields, keys + count});
    for (uint32_t i = 0; pruned && i < count; i++) {
        count_arguments(pruner, &aggregates[i], before, -1);
        if (!move_arguments(arena, &aggregates[i], before, &input->schema))
            return NULL;
    }
    if (!pruned)
        return NULL;
    pruned->aggregate.aggregates = aggregates;
    if (keys && !count) {
        pruned->kind = NODE_SET;
        pruned->set = SET_UNION;
    }
    return narrowed(arena, pruned, &kept->schema);
}

// Prunes the input of a node that sorts it, and gives its keys over the pruned input.
static const Node *prune_sorted(Pruner *pruner, const Node *input, const SortKey **keys, uint32_t count) {
    SortKey *moved = arena_copy(pruner->arena, *keys, count * sizeof *moved);
    for (uint32_t i = 0; moved && i < count; i++)
        count_column(pruner, input->schema.fields[moved[i].column].id, 1);
    const Node *pruned = moved ? prune(pruner, input) : NULL;
    for (uint32_t i = 0; pruned && i < count; i++) {
        const ColumnId id = input->schema.fields[moved[i].column].id;
        count_column(pruner, id, -1);
        moved[i].column = schema_position(&pruned->schema, id);
    }
    *keys = moved;
    return pruned;
}

static const Node *prune_window(Pruner *pruner, const Node *node, const Kept *kept) {
    const Schema *before = &node->inputs[0]->schema;
    WindowCall *calls = ARENA_NEW(pruner->arena, WindowCall, node->window.call_count);
    uint32_t count = 0;
    uint32_t key_count = 0;
    for (uint32_t i = 0; calls && i < kept->schema.count; i++) {
        if (kept->positions[i] < window_passed_count(node))
            continue;
        calls[count] = node->window.calls[kept->positions[i] - window_passed_count(node)];
        key_count = (uint32_t)max_u64(key_count, calls[count].key_count);
        count_arguments(pruner, &calls[count++].aggregate, before, 1);
    }
    const SortKey *keys = node->window.keys;
    const Node *input = prune_sorted(pruner, node->inputs[0], &keys, key_count);
    Node *window = count ? rebuilt(pruner->arena, node, &input, &kept->schema) : NULL;
    if (!window)
        return count ? NULL : input;
    for (uint32_t i = 0; i < count; i++) {
        count_arguments(pruner, &calls[i].aggregate, before, -1);
        if (!move_arguments(pruner->arena, &calls[i].aggregate, before, &input->schema))
            return NULL;
    }
    window->window.key_count = key_count;
    window->window.keys = keys;
    window->window.call_count = count;
    window->window.calls = calls;
    return window;
}

// For a NODE_SORT or a NODE_GROUP_LIMIT.
static const Node *prune_sort(Pruner *pruner, const Node *node, const Kept *kept) {
    Arena *arena = pruner->arena;
    const bool is_sort = node->kind == NODE_SORT;
    const uint32_t count = is_sort ? node->sort.key_count : node->group_limit.key_count;
    const SortKey *keys = is_sort ? node->sort.keys : node->group_limit.keys;
    const Expr *sunk = is_sort ? node->sort.sunk : NULL;
    const Node *input = count_uses(pruner, &sunk, 1, 1) ? prune_sorted(pruner, node->inputs[0], &keys, count) : NULL;
    Node *sort = input ? rebuilt(arena, node, &input, &input->schema) : NULL;
    if (!sort || !count_uses(pruner, &sunk, 1, -1))
        return NULL;
    *(is_sort ? &sort->sort.keys : &sort->group_limit.keys) = keys;
    return narrowed(arena, sort, &kept->schema);
}

static void want_of_part(const Pruner *pruner, const SharedPart *part, const Schema *columns) {
    for (uint32_t i = 0; i < columns->count; i++)
        pruner->wanted[part->number][schema_position(&part->root->schema, columns->fields[i].id)] = true;
}

static void count_sources(Pruner *pruner, const Node *expand, int32_t step) {
    for (uint32_t i = 0; i < expand->expand.count; i++)
        if (pruner->uses[expand->expand.alternatives[i].slot] > 0)
            count_column(pruner, expand->expand.alternatives[i].source, step);
}

static const Node *prune_expand(Pruner *pruner, const Node *node, const Kept *kept) {
    count_sources(pruner, node, 1);
    const Node *input = prune(pruner, node->inputs[0]);
    count_sources(pruner, node, -1);
    return rebuilt(pruner->arena, node, &input, &kept->schema);
}

// A series whose values are not used still decides how many rows there are.
static void count_bounds(Pruner *pruner, const Node *generate, int32_t step) {
    for (uint32_t i = 0; i < generate->generate.count; i++) {
        const Series *series = &generate->generate.series[i];
        for (uint32_t j = 0; j < series_argument_count(series->kind); j++)
            count_column(pruner, series->arguments[j], step);
    }
}

static const Node *prune_generate(Pruner *pruner, const Node *node, const Kept *kept) {
    count_bounds(pruner, node, 1);
    const Node *input = prune(pruner, node->inputs[0]);
    count_bounds(pruner, node, -1);
    return rebuilt(pruner->arena, node, &input, &kept->schema);
}

static const Node *prune_multiway(Pruner *pruner, const Node *node, const Kept *kept) {
    const Node **inputs = ARENA_NEW(pruner->arena, const Node *, node->input_count);
    for (uint32_t i = 0; inputs && i < node->input_count; i++)
        inputs[i] = node->keys[i].count ? prune_for(pruner, node->inputs[i], node->keys[i].exprs, node->keys[i].count)
                                        : prune(pruner, node->inputs[i]);
    return rebuilt(pruner->arena, node, inputs, &kept->schema);
}

// Ties after the last column that is read above the join cannot change what is seen there. Columns that are read there
// and are not among the ties, such as rowid, follow them all.
static bool settle_ties(const Pruner *pruner, const Schema *right, Schema *ties) {
    Field *fields = ARENA_NEW(pruner->arena, Field, (size_t)ties->count + right->count);
    uint32_t count = 0;
    uint32_t needed = 0;
    for (uint32_t i = 0; fields && i < ties->count + right->count; i++) {
        const Field *field = i < ties->count ? &ties->fields[i] : &right->fields[i - ties->count];
        const bool is_read = pruner->uses[field->id] > 0;
        if (i < ties->count || (is_read && !schema_has(ties, field->id))) {
            fields[count++] = right->fields[schema_position(right, field->id)];
            needed = is_read ? count : needed;
        }
    }
    *ties = (Schema){fields, needed};
    return fields != NULL;
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static const Node *prune_nearest(Pruner *pruner, const Node *node, const Kept *kept) {
    Arena *arena = pruner->arena;
    Nearest nearest = *node->join.nearest;
    const Expr *const read[] = {node->join.condition, nearest.distance, nearest.order};
    if (!settle_ties(pruner, &node->inputs[RIGHT]->schema, &nearest.ties) ||
        !count_uses(pruner, read, COUNT_OF(read), 1))
        return NULL;
    const Node *const inputs[] = {
        prune(pruner, node->inputs[LEFT]),
        prune_for(pruner, node->inputs[RIGHT], column_exprs(arena, &nearest.ties), nearest.ties.count)};
    return count_uses(pruner, read, COUNT_OF(read), -1)
               ? as_nearest_join(arena, rebuilt(arena, node, inputs, &kept->schema), &nearest)
               : NULL;
}

// The result has exactly the used columns, in their old order.
static const Node *prune(Pruner *pruner, const Node *node) {
    Kept kept;
    if (failed(pruner->arena->ctx) || !keep_used(pruner, &node->schema, &kept))
        return NULL;
    const Node *inputs[2] = {NULL, NULL};
    switch (node->kind) {
    case NODE_SHARED: want_of_part(pruner, node->shared, &kept.schema); break;
    case NODE_SCAN:
        return node->scan.projection ? narrowed(pruner->arena, node, &kept.schema) : prune_scan(pruner, node, &kept);
    case NODE_PROJECT: return prune_project(pruner, node, &kept);
    case NODE_NEW_ROWS: return narrowed(pruner->arena, node, &kept.schema);
    case NODE_RECURSION:
    case NODE_USER_JOB:
    case NODE_CONCAT:
    case NODE_SET: return prune_by_position(pruner, node, &kept);
    case NODE_AGGREGATE: return prune_aggregate(pruner, node, &kept);
    case NODE_EXPAND: return prune_expand(pruner, node, &kept);
    case NODE_GENERATE: return prune_generate(pruner, node, &kept);
    case NODE_MULTIWAY: return prune_multiway(pruner, node, &kept);
    case NODE_WINDOW: return prune_window(pruner, node, &kept);
    case NODE_GROUP_LIMIT:
    case NODE_SORT: return prune_sort(pruner, node, &kept);
    case NODE_DEPENDENT_JOIN: // removed before this pass
    case NODE_RANGE: break;
    case NODE_LIMIT:
        inputs[0] = prune(pruner, node->inputs[0]);
        if (node->input_count > 1)
            inputs[1] = prune_for(pruner, node->inputs[1], column_exprs(pruner->arena, &node->inputs[1]->schema), 2);
        break;
    case NODE_FILTER: inputs[0] = prune_for(pruner, node->inputs[0], &node->predicate, 1); break;
    case NODE_JOIN:
        if (node->join.nearest)
            return prune_nearest(pruner, node, &kept);
        for (Side side = LEFT; side <= RIGHT; side++)
            inputs[side] = prune_for(pruner, node->inputs[side], &node->join.condition, 1);
        break;
    }
    return rebuilt(pruner->arena, node, inputs, &kept.schema);
}

static bool prune_part(Pruner *pruner, SharedPart *part) {
    const Schema *columns = &part->root->schema;
    const Expr **wanted = column_exprs(pruner->arena, columns);
    for (uint32_t i = 0; wanted && i < columns->count; i++)
        if (!pruner->wanted[part->number][i])
            wanted[i] = NULL;
    part->root = prune_for(pruner, part->root, wanted, columns->count);
    return part->root != NULL;
}

const Node *prune_columns(Planner *planner, const Node *root) {
    Arena *arena = planner->arena;
    PartList list;
    if (!list_parts(arena, root, &list))
        return NULL;
    Pruner pruner = {arena, ARENA_NEW(arena, int32_t, planner->next_id), ARENA_NEW(arena, bool, planner->next_id), 0,
                     ARENA_NEW(arena, bool *, list.count)};
    for (uint32_t i = 0; pruner.wanted && i < list.count; i++)
        pruner.wanted[i] = ARENA_NEW(arena, bool, list.parts[i]->root->schema.count);
    if (!pruner.wanted || failed(arena->ctx))
        return NULL;
    root = prune_for(&pruner, root, column_exprs(arena, &root->schema), root->schema.count);
    for (uint32_t i = list.count; root && i > 0; i--)
        if (!prune_part(&pruner, list.parts[i - 1]))
            return NULL;
    return root;
}
