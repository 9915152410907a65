#include "optimize/estimate/sample.h"

#include "expr/evaluator.h"
#include "optimize/estimate/leaf.h"
#include "plan/build.h"
#include "plan/conjuncts.h"

#include <math.h>

// Rows are read in runs of neighbours, since each place costs a seek or a whole chunk.
enum { SAMPLE_ROWS = 4096, GLANCE_RUNS = 16, FEWEST_RUNS = 32, MOST_RUNS = 128, ROWS_PER_RUN = 1 << 16 };

// A shared part is walked once for each reader, so one that would be larger than this as a tree is not sampled.
enum { LARGEST_SHARED_TREE = 1000 };

typedef struct {
    Sink sink;
    Arena *arena;
    SampleEffort effort;
    uint32_t key_count;
    uint32_t expr_count; // each key's hash, whether each key is NULL, each key's number, and then the condition
    double all_rows;     // of the leaves
    Evaluator *evaluator;
    Sink results;
    uint64_t *hashes;    // SAMPLE_ROWS for each key
    size_t *counts;      // of each key's hashes
    double (*bounds)[2]; // of each key's numbers, in all rows that were read
    uint64_t rows_read, rows_kept;
} Sampler;

// Duplicates are taken to be few.
double sample_table_rows(const Node *node) {
    if (node->kind == NODE_SHARED)
        return node->size <= LARGEST_SHARED_TREE ? sample_table_rows(node->shared->root) : NAN;
    if (node->kind == NODE_SCAN && node->scan.projection->table->resists_sampling)
        return NAN;
    if (node->kind == NODE_SCAN || node->kind == NODE_RANGE)
        return (double)leaf_rows(node);
    const bool passes = node->kind == NODE_FILTER || node->kind == NODE_PROJECT || node->kind == NODE_CONCAT ||
                        node->kind == NODE_SORT || (node->kind == NODE_SET && node->set == SET_UNION);
    double rows = passes ? 0 : NAN;
    for (uint32_t i = 0; passes && i < node->input_count; i++)
        rows += sample_table_rows(node->inputs[i]);
    return rows;
}

// A scan of only the columns that the expressions read.
static const Node *narrowed_leaf(const Sampler *sampler, const Node *leaf, const Expr *const *exprs) {
    Arena *arena = sampler->arena;
    if (leaf->kind != NODE_SCAN || leaf->schema.count < 2)
        return leaf;
    const Projection *projection = leaf->scan.projection;
    Schema used;
    Node *scan = node_with_inputs(arena, leaf, NULL);
    if (!scan || !columns_read(arena, exprs, sampler->expr_count, &leaf->schema, &used))
        return NULL;
    uint32_t *columns = ARENA_NEW(arena, uint32_t, used.count);
    for (uint32_t i = 0; columns && i < used.count; i++)
        columns[i] = projection->columns[schema_position(&leaf->schema, used.fields[i].id)];
    scan->schema = scan->scan.columns = used;
    scan->scan.projection = columns ? table_project(arena, projection->table, columns, used.count) : NULL;
    return scan->scan.projection && scan->scan.projection->rows == projection->rows ? scan : NULL;
}

static bool is_true(Vector vector, uint32_t row) {
    return ((const uint8_t *)vector.values)[row] && !(vector.nulls && vector.nulls[row]);
}

static void widen_bounds(double bounds[2], Vector numbers, uint32_t rows) {
    for (uint32_t row = 0; row < rows; row++) {
        const double number = numbers.nulls && numbers.nulls[row] ? NAN : ((const double *)numbers.values)[row];
        bounds[0] = fmin(bounds[0], number);
        bounds[1] = fmax(bounds[1], number);
    }
}

static bool take_results(Sink *sink, const Batch *batch) {
    Sampler *sampler = (Sampler *)((char *)sink - offsetof(Sampler, results));
    const size_t keys = sampler->key_count;
    sampler->rows_read += batch->rows;
    for (size_t key = 0; key < keys; key++)
        widen_bounds(sampler->bounds[key], batch->columns[2 * keys + key], batch->rows);
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (!is_true(batch->columns[3 * keys], row))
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

// Each leaf gives its share of the sample, so that all sampled rows weigh the same. Not inlined, since the walk that
// calls it is as deep as the plan.
__attribute__((noinline)) static bool read_runs(Sampler *sampler, const Node *leaf) {
    Context *ctx = sampler->arena->ctx;
    const uint64_t rows = leaf_rows(leaf);
    if (sampler->all_rows <= SAMPLE_ROWS)
        return leaf_scan(ctx, leaf, &(RowRange){0, rows}, 1, &sampler->sink);
    const double share = (double)rows / sampler->all_rows;
    const uint64_t wanted = (uint64_t)(share * (SAMPLE_ROWS - 1));
    const double all_runs = sampler->effort == SAMPLE_GLANCE
                                ? GLANCE_RUNS
                                : fmin(MOST_RUNS, fmax(FEWEST_RUNS, sampler->all_rows / ROWS_PER_RUN));
    const uint64_t count = min_u64(wanted, (uint64_t)ceil(share * all_runs));
    RowRange runs[MOST_RUNS];
    for (uint64_t run = 0; run < count; run++) {
        const uint64_t first = share_start(rows - wanted / count, run, max_u64(1, count - 1));
        runs[run] = (RowRange){first, first + wanted / count};
    }
    return leaf_scan(ctx, leaf, runs, count, &sampler->sink);
}

static bool has_resisting_column(const Node *leaf) {
    const Projection *projection = leaf->kind == NODE_SCAN ? leaf->scan.projection : NULL;
    for (uint32_t i = 0; projection && i < projection->column_count; i++)
        if (projection->table->columns[projection->columns[i]].resists_sampling)
            return true;
    return false;
}

static bool sample_leaf(Sampler *sampler, const Node *leaf, const Expr *const *exprs) {
    leaf = narrowed_leaf(sampler, leaf, exprs);
    if (leaf && sampler->all_rows > SAMPLE_ROWS && has_resisting_column(leaf))
        return false;
    sampler->evaluator = leaf ? evaluator_create(sampler->arena->ctx, &leaf->schema, exprs, sampler->expr_count) : NULL;
    const bool read = sampler->evaluator && read_runs(sampler, leaf);
    evaluator_free(sampler->evaluator);
    return read;
}

// Restates `exprs` in terms of each input, down to the leaves.
static bool descend(Sampler *sampler, const Node *node, const Expr *const *exprs) {
    Arena *arena = sampler->arena;
    const uint32_t count = sampler->expr_count;
    if (node->kind == NODE_SHARED)
        return descend(sampler, node->shared->root, exprs);
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Expr **restated = arena_copy(arena, exprs, count * sizeof(const Expr *));
        if (!restated)
            return false;
        const Expr *const *columns = node->kind == NODE_PROJECT  ? node->exprs
                                     : node->kind == NODE_CONCAT ? column_exprs(arena, &node->inputs[i]->schema)
                                                                 : NULL;
        for (uint32_t j = 0; columns && j < count; j++)
            restated[j] = expr_substitute(arena, exprs[j], &node->schema, columns);
        if (node->kind == NODE_FILTER)
            restated[count - 1] = expr_binary(arena, OP_AND, node->predicate, exprs[count - 1]);
        if (failed(arena->ctx) || !descend(sampler, node->inputs[i], restated))
            return false;
    }
    return node->input_count || sample_leaf(sampler, node, exprs);
}

static bool draw(Arena *arena, const Node *node, SampleEffort effort, const Expr *const *keys, uint32_t key_count,
                 double *rows, KeyProfile *profiles) {
    const uint32_t count = 3 * key_count + 1;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, count);
    Sampler sampler = {.sink = {take_rows},
                       .arena = arena,
                       .effort = effort,
                       .bounds = arena_allocate(arena, key_count, sizeof *sampler.bounds),
                       .key_count = key_count,
                       .expr_count = count,
                       .all_rows = sample_table_rows(node),
                       .results = {take_results},
                       .hashes = ARENA_NEW(arena, uint64_t, (size_t)key_count * SAMPLE_ROWS),
                       .counts = ARENA_NEW(arena, size_t, key_count)};
    HashTally *tallies = ARENA_NEW(arena, HashTally, key_count ? TALLIES_PER_HASH * SAMPLE_ROWS : 0);
    if (!exprs || failed(arena->ctx) || isnan(sampler.all_rows))
        return false;
    for (uint32_t i = 0; i < key_count; i++) {
        exprs[i] = expr_unary(arena, OP_HASH, keys[i]);
        exprs[key_count + i] = expr_unary(arena, OP_IS_NULL, keys[i]);
        const Type real = scalar_type(TYPE_FLOAT64);
        exprs[2 * key_count + i] =
            kind_is_integer(keys[i]->type.kind) && type_equal(keys[i]->type, scalar_type(keys[i]->type.kind))
                ? expr_convert(arena, keys[i], real, CONVERT_CAST)
                : expr_typed_constant(arena, real, (Value){.real = NAN});
        sampler.bounds[i][0] = sampler.bounds[i][1] = NAN;
    }
    exprs[count - 1] = expr_constant(arena, TYPE_BOOL, (Value){.integer = 1});
    if (failed(arena->ctx) || !descend(&sampler, node, exprs))
        return false;
    // A condition that no sampled row meets may still hold for rows between the runs.
    *rows = fmax(0.5, fmax(0.5, (double)sampler.rows_kept) / fmax(1, (double)sampler.rows_read) * sampler.all_rows);
    for (size_t key = 0; key < key_count; key++) {
        profiles[key] = profile_of_sample(sampler.hashes + key * SAMPLE_ROWS, sampler.counts[key], *rows, tallies);
        // Integers that follow a pattern can all differ in a sample, and yet have few values to take.
        const double *bounds = sampler.bounds[key];
        if (fmax(-bounds[0], bounds[1]) < 0x1p53)
            profiles[key].distinct = fmin(profiles[key].distinct, bounds[1] - bounds[0] + 1);
    }
    return true;
}

bool sample_node(const Node *node, SampleEffort effort, const Expr *const *keys, uint32_t key_count, double *rows,
                 KeyProfile *profiles) {
    Context quiet;
    context_init(&quiet);
    Arena arena = {.ctx = &quiet};
    const bool drawn = draw(&arena, node, effort, keys, key_count, rows, profiles);
    arena_free(&arena);
    context_free(&quiet);
    return drawn;
}
