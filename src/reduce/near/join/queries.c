#include "reduce/near/join/queries.h"

#include "base/budget.h"

enum { NEIGHBOURS = 16, FEWEST_IN_CHUNK = 16 << 10, MOST_IN_CHUNK = 512 << 10, CHUNK_OVERHEAD_WORDS = 3 };

static const RowLayout *own_layout(const Queries *queries) {
    return queries->extents->geometry->sides[queries->extents->side].layout;
}

static bool chunk_is_full(const Queries *queries) {
    const uint64_t count = queries->chunk.count;
    const uint64_t overhead = WORD * (CHUNK_OVERHEAD_WORDS + 2 * (uint64_t)queries->index->geometry->axes);
    return count >=
               clamp_u64(QUERIES_PER_ITEM * (uint64_t)queries->index->rows.count, FEWEST_IN_CHUNK, MOST_IN_CHUNK) ||
           queries->chunk.bytes.size + count * overhead > budget_work_bytes(queries->index->ctx) / 2;
}

static bool take_queries(RowSink *sink, const RowBatch *batch) {
    Queries *queries = (Queries *)sink;
    NearIndex *index = queries->index;
    const uint32_t tag_bytes = queries->layout->fixed_bytes - own_layout(queries)->fixed_bytes;
    RowBatch untagged;
    if (tag_bytes)
        rows_skip_tags(batch, &untagged);
    const RowBatch *rows = tag_bytes ? &untagged : batch;
    uint32_t groups[ROW_BATCH];
    if (!batch->count || !extents_find(queries->extents, rows) ||
        !near_index_groups(index, queries->extents, rows, groups))
        return !batch->count;
    if (geometry_is_line(index->geometry))
        return queries->search(queries->state, &(Slice){rows, queries->extents, groups});
    return row_list_add(index->ctx, &queries->chunk, queries->layout, batch, tag_bytes) &&
           buffer_append(index->ctx, &queries->groups, groups, batch->count * sizeof *groups) &&
           arranger_add(&queries->arranger, queries->extents) && (!chunk_is_full(queries) || queries_flush(queries));
}

bool queries_flush(Queries *queries) {
    const NearIndex *index = queries->index;
    const uint32_t *all_groups = (const uint32_t *)queries->groups.data;
    const uint32_t count = queries->chunk.count;
    bool going =
        !count || arranger_run(&queries->arranger, all_groups, near_index_group_count(index), index->tree.weights);
    for (uint32_t first = 0; going && first < count; first += ROW_BATCH) {
        const uint32_t *order = (const uint32_t *)queries->arranger.order.data + first;
        RowBatch rows;
        uint32_t groups[ROW_BATCH];
        rows_set_count(&rows, (uint32_t)min_u64(ROW_BATCH, count - first));
        row_list_pick(&queries->chunk, order, rows.count, rows.rows);
        for (size_t i = 0; i < rows.count; i++)
            groups[i] = all_groups[order[i]];
        going = extents_find(queries->extents, &rows) &&
                queries->search(queries->state, &(Slice){&rows, queries->extents, groups}) &&
                progress_advance(index->ctx, 0);
    }
    row_list_clear(&queries->chunk);
    arranger_clear(&queries->arranger);
    queries->groups.size = 0;
    return going;
}

bool queries_init(Queries *queries) {
    const NearIndex *index = queries->index;
    queries->sink.push = take_queries;
    queries->arranger = (Arranger){index->ctx, index->geometry, .leaf_size = NEIGHBOURS};
    queries->extents = extents_create(index->ctx, index->geometry, other_side(index->extents->side));
    queries->layout = queries->extents ? own_layout(queries) : NULL;
    return queries->extents != NULL;
}

void queries_free(Queries *queries) {
    extents_free(queries->extents);
    row_list_free(&queries->chunk);
    buffer_free(&queries->groups);
    arranger_free(&queries->arranger);
}
