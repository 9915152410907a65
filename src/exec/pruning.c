#include "exec/pruning.h"

#include "shuffle/comm.h"
#include "table/format.h"
#include "table/pieces.h"

bool scan_can_prune(const ScanSpec *spec) {
    const Survey *survey = &spec->projection->table->pieces->survey;
    bool can = spec->filter != NULL;
    for (uint32_t p = 0; can && p < survey->piece_count; p++)
        can = survey->pieces[p].format->find_rows != NULL;
    return can;
}

// The ranges become the slice's.
static PrunedSlice *take_share(Arena *arena, RowRange *ranges, size_t count) {
    const Context *ctx = arena->ctx;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += ranges[i].end - ranges[i].first;
    const uint64_t first = share_start(total, ctx->rank, ctx->ranks);
    const uint64_t end = share_start(total, ctx->rank + 1, ctx->ranks);
    PrunedSlice slice = {.rows = end - first};
    for (uint64_t i = 0, before = 0; i < count; i++) {
        const RowRange range = ranges[i];
        const uint64_t after = before + (range.end - range.first);
        if (max_u64(before, first) < min_u64(after, end))
            ranges[slice.count++] = (RowRange){range.first + (max_u64(before, first) - before),
                                               range.first + (min_u64(after, end) - before)};
        before = after;
    }
    slice.ranges = arena_copy(arena, ranges, slice.count * sizeof *ranges);
    return slice.ranges ? arena_copy(arena, &slice, sizeof slice) : NULL;
}

PrunedSlice *prune_slice(Arena *arena, const ScanSpec *spec) {
    Context *ctx = arena->ctx;
    const Survey *survey = &spec->projection->table->pieces->survey;
    const uint64_t *starts = spec->projection->pieces->starts;
    const uint64_t end = share_start(survey->piece_count, ctx->rank + 1, ctx->ranks);
    Buffer own = {0};
    Buffer all = {0};
    bool ok = buffer_reserve(ctx, &all, sizeof(RowRange));
    for (uint64_t p = share_start(survey->piece_count, ctx->rank, ctx->ranks); ok && p < end; p++)
        ok = starts[p] == starts[p + 1] || survey->pieces[p].format->find_rows(ctx, spec, (uint32_t)p, &own);
    PrunedSlice *slice = ok && comm_gather_all(ctx, buffer_bytes(&own), &all)
                             ? take_share(arena, (RowRange *)all.data, all.size / sizeof(RowRange))
                             : NULL;
    buffer_free(&own);
    buffer_free(&all);
    return slice;
}
