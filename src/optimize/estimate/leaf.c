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
