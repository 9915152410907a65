#include "reduce/near/index/index.h"

enum { WIDEST_VECTOR_BITS = 512 };

bool near_index_init(Context *ctx, NearIndex *index, const Geometry *geometry, Side side, const RunOrder *runs) {
    *index = (NearIndex){ctx,
                         geometry,
                         extents_create(ctx, geometry, side),
                         .runs = {&index->rows, runs->order, runs->operand_count},
                         .keys.ctx = ctx,
                         .line.ctx = ctx,
                         .tree = tree_for(ctx, geometry, WIDEST_VECTOR_BITS)};
    return index->extents && near_index_clear(index);
}

void near_index_free(NearIndex *index) {
    extents_free(index->extents);
    row_list_free(&index->rows);
    key_table_free(&index->keys);
    buffer_free(&index->groups);
    line_free(&index->line);
    tree_free(&index->tree);
}

bool near_index_clear(NearIndex *index) {
    row_list_clear(&index->rows);
    line_clear(&index->line);
    tree_clear(&index->tree);
    index->groups.size = 0;
    index->is_built = false;
    // Lookups are quickest in a table that is mostly empty.
    return key_table_reset(&index->keys, index->geometry->sides[index->extents->side].layout,
                           max_u64(ROW_BATCH, index->keys.count));
}

uint64_t near_index_row_overhead(const Geometry *geometry) {
    return WORD * (geometry_is_line(geometry) ? 8 : 8 + 4 * (uint64_t)geometry->axes);
}

VECTORISED static void drop_absent(const uint32_t *restrict present, size_t count, uint32_t *restrict groups) {
    for (size_t i = 0; i < count; i++)
        groups[i] &= -present[i];
}

bool near_index_add(NearIndex *index, const RowBatch *rows, const RowLayout *layout, const RowBatch *whole) {
    const Extents *extents = index->extents;
    const uint32_t skipped = layout->fixed_bytes - index->keys.layout->fixed_bytes;
    uint32_t *groups = buffer_extend(index->ctx, &index->groups, rows->count * sizeof *groups);
    RowBatch added;
    if (!groups || !extents_find(index->extents, rows) ||
        !row_list_add(index->ctx, &index->rows, layout, whole, skipped) ||
        (index->keys.layout->key_count && !key_table_intern(&index->keys, rows, groups, &added)))
        return false;
    if (index->keys.layout->key_count)
        drop_absent(extents->present, rows->count, groups);
    else
        memcpy(groups, extents->present, rows->count * sizeof *groups);
    return geometry_is_line(index->geometry) ? line_add(&index->line, extents) : tree_add(&index->tree, extents);
}

bool near_index_groups(NearIndex *index, const Extents *queries, const RowBatch *rows, uint32_t *groups) {
    const RowLayout *layout = index->geometry->sides[queries->side].layout;
    if (layout->key_count) {
        key_table_find(&index->keys, layout, rows, groups);
        drop_absent(queries->present, rows->count, groups);
    } else {
        memcpy(groups, queries->present, rows->count * sizeof *groups);
    }
    if (index->is_built)
        return true;
    index->is_built = true;
    const uint32_t *own = (const uint32_t *)index->groups.data;
    return geometry_is_line(index->geometry)
               ? line_build(&index->line, own, near_index_group_count(index), &index->runs)
               : tree_build(&index->tree, own, near_index_group_count(index), &index->runs, queries);
}

bool near_index_search(NearIndex *index, const Search *search, Candidates *candidates) {
    return (geometry_is_line(index->geometry) ? line_search(&index->line, search, candidates)
                                              : index->tree.search(&index->tree, search, candidates)) &&
           candidates->flush(candidates);
}
