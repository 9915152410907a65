#include "exec/order/run_watch.h"

#include "data/key.h"

VECTORISED static bool ascends(const int64_t *keys, size_t rows) {
    uint64_t descents = 0;
    for (size_t i = 1; i < rows; i++)
        descents |= keys[i] < keys[i - 1];
    return !descents;
}

static bool watch_batch(Sink *sink, const Batch *batch) {
    RunWatch *watch = (RunWatch *)sink;
    if (batch->rows == 0)
        return true;
    int64_t room[BATCH_ROWS];
    const int64_t *keys = keys_widen(batch->columns->values, watch->kind, batch->rows, room);
    const uint8_t *nulls = batch->columns->nulls;
    RunWatch next = *watch;
    next.is_broken |= (nulls && memchr(nulls, 1, batch->rows)) || keys[0] < next.last || !ascends(keys, batch->rows);
    next.first = next.rows ? next.first : keys[0];
    next.last = keys[batch->rows - 1];
    next.rows += batch->rows;
    for (uint32_t i = 0; i < batch->rows; i += RUN_STRIDE) {
        next.streak = (next.streak & -(uint64_t)(keys[i] == next.sampled)) + 1;
        next.sampled = keys[i];
        next.longest_streak = max_u64(next.longest_streak, next.streak);
    }
    *watch = next;
    return !watch->is_broken;
}

RunWatch run_watch_for(TypeKind kind) {
    return (RunWatch){.sink = {watch_batch}, .kind = kind, .last = INT64_MIN};
}
