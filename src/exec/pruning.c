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

PrunedSlice *slice_of_ranges(Arena *arena, Buffer *all, RowRange share) {
    RowRange *ranges = (RowRange *)all->data;
    PrunedSlice slice = {.rows = share.end - share.first};
    for (uint64_t i = 0, before = 0; i < all->size / sizeof *ranges; i++) {
        const RowRange range = ranges[i];
        const uint64_t after = before + (range.end - range.first);
        if (max_u64(before, share.first) < min_u64(after, share.end))
            ranges[slice.count++] = (RowRange){range.first + (max_u64(before, share.first) - before),
                                               range.first + (min_u64(after, share.end) - before)};
        before = after;
    }
    slice.ranges = arena_copy(arena, ranges, slice.count * sizeof *ranges);
    return slice.ranges ? arena_copy(arena, &slice, sizeof slice) : NULL;
}

bool gather_live_ranges(Context *ctx, const ScanSpec *spec, Buffer *all, uint64_t *rows) {
    const Survey *survey = &spec->projection->table->pieces->survey;
    const uint64_t *starts = spec->projection->pieces->starts;
    const uint64_t end = share_start(survey->piece_count, ctx->rank + 1, ctx->ranks);
    Buffer own = {0};
    bool ok = buffer_reserve(ctx, all, sizeof(RowRange));
    for (uint64_t p = share_start(survey->piece_count, ctx->rank, ctx->ranks); ok && p < end; p++)
        ok = starts[p] == starts[p + 1] ||
             (spec->filter ? survey->pieces[p].format->find_rows(ctx, spec, (uint32_t)p, &own)
                           : buffer_append(ctx, &own, &(RowRange){starts[p], starts[p + 1]}, sizeof(RowRange)));
    ok = ok && comm_gather_all(ctx, buffer_bytes(&own), all);
    buffer_free(&own);
    const RowRange *ranges = (const RowRange *)all->data;
    *rows = 0;
    for (size_t i = 0; ok && i < all->size / sizeof *ranges; i++)
        *rows += ranges[i].end - ranges[i].first;
    return ok;
}

PrunedSlice *prune_slice(Arena *arena, const ScanSpec *spec) {
    Context *ctx = arena->ctx;
    Buffer all = {0};
    uint64_t rows = 0;
    PrunedSlice *slice = NULL;
    if (gather_live_ranges(ctx, spec, &all, &rows))
        slice = slice_of_ranges(
            arena, &all,
            (RowRange){share_start(rows, ctx->rank, ctx->ranks), share_start(rows, ctx->rank + 1, ctx->ranks)});
    buffer_free(&all);
    return slice;
}
