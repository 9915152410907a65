#include "optimize/estimate/leaf.h"

uint64_t leaf_rows(const Node *leaf) {
    return leaf->kind == NODE_RANGE ? leaf->range.rows : leaf->scan.projection->rows;
}

VECTORISED static void count_from(uint64_t *values, size_t count, uint64_t value, uint64_t step) {
    for (size_t i = 0; i < count; i++, value += step)
        values[i] = value;
}

static bool push_numbers(const Node *leaf, uint64_t first, uint64_t end, Sink *sink) {
    // Unsigned, since the steps may wrap on their way though every value fits.
    const uint64_t step = (uint64_t)leaf->range.step;
    uint64_t values[BATCH_ROWS];
    while (first < end) {
        const uint32_t rows = (uint32_t)min_u64(BATCH_ROWS, end - first);
        count_from(values, rows, (uint64_t)leaf->range.first + first * step, step);
        if (!sink->push(sink, &(Batch){&(Vector){values, NULL}, rows}))
            return false;
        first += rows;
    }
    return true;
}

bool leaf_scan(Context *ctx, const Node *leaf, const RowRange *ranges, size_t count, Sink *sink) {
    if (leaf->kind == NODE_SCAN)
        return table_scan_ranges(ctx, &(ScanSpec){leaf->scan.projection, &leaf->scan.columns, .output = &leaf->schema},
                                 ranges, count, sink);
    for (size_t i = 0; i < count; i++)
        if (!push_numbers(leaf, ranges[i].first, ranges[i].end, sink))
            return false;
    return true;
}

bool scan_can_peek(const Node *scan, ColumnId column) {
    const Projection *projection = scan->scan.projection;
    const Table *table = projection->table;
    const TableColumn *stored = &table->columns[projection->columns[schema_position(&scan->scan.columns, column)]];
    return !table->resists_sampling && !table->rank_starts && !stored->resists_sampling && !stored->from_text &&
           stored->role != COLUMN_HIDDEN;
}

bool scan_peek(Arena *arena, const Node *scan, ColumnId column, const RowRange *ranges, size_t count, Sink *sink) {
    Context *ctx = arena->ctx;
    if (failed(ctx))
        return false;
    const Projection *all = scan->scan.projection;
    const uint32_t position = schema_position(&scan->scan.columns, column);
    const Schema one = {&scan->scan.columns.fields[position], 1};
    const Projection *projection = table_project(arena, all->table, &all->columns[position], 1);
    const bool has_rows = projection && projection->rows == all->rows;
    if (has_rows)
        (void)table_scan_ranges(ctx, &(ScanSpec){projection, &one, .output = &one}, ranges, count, sink);
    const bool is_read = has_rows && !failed(ctx);
    if (ctx->status == STATUS_FAILED && !ctx->failure_heard)
        context_forgive(ctx);
    return is_read;
}
