#include "plan/sample.h"

#include "expr/evaluator.h"
#include "plan/conjuncts.h"
#include "plan/flow.h"
#include "plan/leaf.h"
#include "plan/rewrite.h"

#include <math.h>

// Runs of neighbours, since each place that is read costs a seek or a whole chunk.
enum { RUNS = 32, RUN_ROWS = 128, SAMPLE_ROWS = RUNS * RUN_ROWS };

// The node in terms of its leaf.
typedef struct {
    Sink sink;
    Arena *arena;
    const Expr **exprs; // each key's hash, whether each key is NULL, and then the condition
    uint32_t key_count;
    double scale; // the rows that a row of the leaf stands for
    Evaluator *evaluator;
    Sink results;
    uint64_t *hashes; // SAMPLE_ROWS for each key
    size_t *counts;   // of each key's hashes
    uint64_t rows_read, rows_kept;
} Sampler;

static bool restate(Sampler *sampler, const Schema *columns, const Expr *const *exprs) {
    for (uint32_t i = 0; exprs && i < 2 * sampler->key_count + 1; i++)
        sampler->exprs[i] =
            sampler->exprs[i] ? expr_substitute(sampler->arena, sampler->exprs[i], columns, exprs) : NULL;
    return !failed(sampler->arena->ctx);
}

// The first input of a concatenation stands for them all, and duplicates are taken to be few.
static const Node *descend(Sampler *sampler, const Node *node) {
    Arena *arena = sampler->arena;
    const Expr **condition = &sampler->exprs[2 * (size_t)sampler->key_count];
    for (; node->input_count && !failed(arena->ctx); node = node->inputs[0]) {
        if (node->kind == NODE_FILTER) {
            *condition = expr_binary(arena, OP_AND, node->predicate, *condition);
        } else if (node->kind == NODE_PROJECT) {
            restate(sampler, &node->schema, node->exprs);
        } else if (node->kind == NODE_CONCAT) {
            sampler->scale *= guess_rows(arena, node) / fmax(1, guess_rows(arena, node->inputs[0]));
            restate(sampler, &node->schema, column_exprs(arena, &node->inputs[0]->schema));
        } else if (node->kind != NODE_SORT && !(node->kind == NODE_SET && node->set == SET_UNION)) {
            return NULL;
        }
    }
    return failed(arena->ctx) || node->varies ? NULL : node;
}

// A scan of only the columns that the expressions read.
static const Node *narrowed_leaf(const Sampler *sampler, const Node *leaf) {
    Arena *arena = sampler->arena;
    if (leaf->kind != NODE_SCAN || leaf->schema.count < 2)
        return leaf;
    const Selection *selection = leaf->scan.selection;
    Schema used;
    Node *scan = node_with_inputs(arena, leaf, NULL);
    if (!scan || !columns_read(arena, sampler->exprs, 2 * sampler->key_count + 1, &leaf->schema, &used))
        return NULL;
    uint32_t *columns = ARENA_NEW(arena, uint32_t, used.count);
    for (uint32_t i = 0; columns && i < used.count; i++)
        columns[i] = selection->columns[schema_position(&leaf->schema, used.fields[i].id)];
    scan->schema = used;
    scan->scan.selection = columns ? table_select(arena, selection->table, columns, used.count) : NULL;
    return scan->scan.selection && scan->scan.selection->rows == selection->rows ? scan : NULL;
}

static bool is_true(Vector vector, uint32_t row) {
    return ((const uint8_t *)vector.values)[row] && !(vector.nulls && vector.nulls[row]);
}

static bool take_results(Sink *sink, const Batch *batch) {
    Sampler *sampler = (Sampler *)((char *)sink - offsetof(Sampler, results));
    const size_t keys = sampler->key_count;
    sampler->rows_read += batch->rows;
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (!is_true(batch->columns[2 * keys], row))
            continue;
        sampler->rows_kept++;
        for (size_t key = 0; key < keys; key++)
            if (!is_true(batch->columns[keys + key], row))
                sampler->hashes[key * SAMPLE_ROWS + sampler->counts[key]++] =
                    ((const uint64_t *)batch->columns[key].values)[row];
    }
    return true;
}

static bool take_rows(Sink *sink, const Batch *batch) {
    Sampler *sampler = (Sampler *)sink;
    return evaluator_push(sampler->evaluator, batch, &sampler->results);
}

static bool read_runs(Sampler *sampler, const Node *leaf) {
    Context *ctx = sampler->arena->ctx;
    const uint64_t rows = leaf_rows(leaf);
    if (rows <= SAMPLE_ROWS)
        return leaf_scan(ctx, leaf, 0, rows, &sampler->sink);
    for (uint64_t run = 0; run < RUNS; run++) {
        const uint64_t first = share_start(rows - RUN_ROWS, run, RUNS - 1);
        if (!leaf_scan(ctx, leaf, first, first + RUN_ROWS, &sampler->sink))
            return false;
    }
    return true;
}

static bool draw(Arena *arena, const Node *node, const Expr *const *keys, uint32_t key_count, double *rows,
                 KeyProfile *profiles) {
    const uint32_t count = 2 * key_count + 1;
    Sampler sampler = {.sink = {take_rows},
                       .arena = arena,
                       .exprs = ARENA_NEW(arena, const Expr *, count),
                       .key_count = key_count,
                       .scale = 1,
                       .results = {take_results},
                       .hashes =
                           (uint64_t *)allocate(arena->ctx, (size_t)key_count + 1, SAMPLE_ROWS * sizeof(uint64_t)),
                       .counts = ARENA_NEW(arena, size_t, key_count)};
    const Node *leaf = NULL;
    if (!failed(arena->ctx)) {
        for (uint32_t i = 0; i < key_count; i++) {
            sampler.exprs[i] = expr_unary(arena, OP_HASH, keys[i]);
            sampler.exprs[key_count + i] = expr_unary(arena, OP_IS_NULL, keys[i]);
        }
        sampler.exprs[count - 1] = expr_constant(arena, TYPE_BOOL, (Value){.integer = 1});
        leaf = descend(&sampler, node);
    }
    leaf = leaf ? narrowed_leaf(&sampler, leaf) : NULL;
    sampler.evaluator = leaf ? evaluator_create(arena->ctx, &leaf->schema, sampler.exprs, count) : NULL;
    const bool drawn = sampler.evaluator && read_runs(&sampler, leaf);
    if (drawn) {
        // A condition that no sampled row meets may still hold for rows between the runs.
        const double kept = fmax(0.5, (double)sampler.rows_kept) / fmax(1, (double)sampler.rows_read);
        *rows = fmax(0.5, kept * (double)leaf_rows(leaf) * sampler.scale);
        for (size_t key = 0; key < key_count; key++)
            profiles[key] =
                profile_of_sample(sampler.hashes + key * SAMPLE_ROWS, sampler.hashes + (size_t)key_count * SAMPLE_ROWS,
                                  sampler.counts[key], *rows);
    }
    evaluator_free(sampler.evaluator);
    free(sampler.hashes);
    return drawn;
}

bool sample_node(const Node *node, const Expr *const *keys, uint32_t key_count, double *rows, KeyProfile *profiles) {
    Context quiet;
    context_init(&quiet);
    Arena arena = {.ctx = &quiet};
    const bool drawn = draw(&arena, node, keys, key_count, rows, profiles);
    arena_free(&arena);
    context_free(&quiet);
    return drawn;
}
