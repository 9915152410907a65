#include "reduce/near/join/shade.h"

static bool widen_spans(RowSink *sink, const RowBatch *batch) {
    Shade *shade = (Shade *)sink;
    Extents *extents = shade->extents[other_side(shade->side)];
    RowBatch rows;
    rows_skip_tags(batch, &rows);
    if (!extents_find(extents, &rows))
        return false;
    extents_reach(extents, &rows);
    for (size_t axis = 0; axis < extents->geometry->axes; axis++)
        for (size_t i = 0; i < rows.count; i++) {
            const KeyRange reach = reach_within(reach_of(extents, axis, i), shade->cell->region[axis]);
            KeyRange *span = &shade->spans[axis];
            *span = (KeyRange){reach.low < span->low ? reach.low : span->low,
                               reach.high > span->high ? reach.high : span->high};
        }
    return true;
}

VECTORISED static void mark_beyond(const int64_t *restrict keys, size_t count, KeyRange span,
                                   uint32_t *restrict marks) {
    for (size_t i = 0; i < count; i++)
        marks[i] |= (uint32_t)(keys[i] < span.low) | (uint32_t)(keys[i] > span.high);
}

static bool pass_shaded(RowSink *sink, const RowBatch *batch) {
    Shade *shade = (Shade *)sink;
    Extents *extents = shade->extents[shade->side];
    uint32_t marks[ROW_BATCH] = {0};
    RowBatch shaded;
    if (!extents_find(extents, batch))
        return false;
    extents_reach(extents, batch);
    for (size_t axis = 0; axis < extents->geometry->axes; axis++)
        mark_beyond(extents->lows + axis * AXIS_STRIDE, batch->count, shade->spans[axis], marks);
    rows_pick(batch, marks, MARK_ZERO, &shaded);
    return !shaded.count || shade->next->push(shade->next, &shaded);
}

bool shade_cast(Shade *shade, const NearCell *cell, Side side, RowSink *next) {
    const Dealing *dealing = cell->cells->dealing;
    for (Side each = LEFT; each <= RIGHT; each++)
        if (!shade->extents[each] &&
            !(shade->extents[each] = extents_create(dealing->ctx, &dealing->spec->dealt, each)))
            return false;
    for (size_t axis = 0; axis < MOST_AXES; axis++)
        shade->spans[axis] = (KeyRange){INT64_MAX, INT64_MIN};
    shade->cell = cell;
    shade->side = side;
    shade->next = next;
    shade->sink.push = widen_spans;
    const bool is_cast =
        partition_push_bucket(&cell->cells->rows[other_side(side)][FOREIGN], cell->bucket, READ_KEEP, &shade->sink);
    shade->sink.push = pass_shaded;
    return is_cast;
}

void shade_free(Shade *shade) {
    extents_free(shade->extents[LEFT]);
    extents_free(shade->extents[RIGHT]);
}
