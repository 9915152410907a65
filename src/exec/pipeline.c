#include "exec/pipeline.h"

#include "exec/shuffle.h"
#include "exec/store.h"

// What one step may take, with room for other compilers and for sanitizers.
enum { STREAM_STACK_BYTES = 96 << 10, FILTER_STACK_BYTES = 12 << 10, MAP_STACK_BYTES = 2 << 10 };

// For a pipeline's two ends: a scan or reducer, the kernels, a shuffle or writer, and the libraries below them.
enum { RESERVED_STACK_BYTES = 512 << 10 };

// This much is assumed without asking; and no more is taken of a stack that is unlimited or unknown.
enum { ALWAYS_FITTING_BYTES = 256 << 10, MOST_STACK_BYTES = 6 << 20 };

static uint64_t stack_need(const Producer *producer) {
    const MapKind kind = producer->map->kind;
    if (producer->streamed)
        return producer->streamed->stack_bytes + STREAM_STACK_BYTES;
    if (kind == MAP_SCAN)
        return FILTER_STACK_BYTES;
    if (kind != MAP_FILTER && kind != MAP_PROJECT && kind != MAP_EXPAND && kind != MAP_GENERATE && kind != MAP_CONCAT)
        return 0;
    uint64_t below = 0;
    for (uint32_t i = 0; i < producer->map->input_count; i++)
        below = max_u64(below, producer->inputs[i]->stack_bytes);
    return below + (kind == MAP_FILTER ? FILTER_STACK_BYTES : MAP_STACK_BYTES);
}

bool pipeline_fit_stack(Producer *producer) {
    Run *run = producer->run;
    producer->stack_bytes = stack_need(producer);
    if (producer->stack_bytes <= ALWAYS_FITTING_BYTES ||
        producer->stack_bytes + RESERVED_STACK_BYTES <= min_u64(stack_left(&run->stack), MOST_STACK_BYTES))
        return true;
    Partition *rows = run_partition(run, row_layout(run->arena, &producer->node->schema, 0), 1);
    if (!rows || !produce_rows(producer, rows->layout, &rows->sink))
        return false;
    produce_from(producer, rows, READ_CONSUME);
    producer->stack_bytes = 0;
    return true;
}
