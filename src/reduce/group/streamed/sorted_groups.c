// A group is a run of rows, so no table is needed. The states are those of the groups that began in the last batch that
// had a new key. The rows at the head of the next batch may still belong to the last of them. Once another key comes,
// they all leave.
#include "reduce/group/streamed/sorted_groups.h"

// Runs that are this long on average are folded one at a time, with vector code.
enum { LONG_RUN = 128 };

struct SortedGroups {
    Sink sink;
    Sink *next;
    KeyTable table; // stays empty
    Groups groups;
    uint32_t count; // of the groups that have states
    Vector keys;    // theirs
    VectorBuffer key_room;
    int64_t last_key;
    uint32_t starts[BATCH_ROWS + 1]; // the rows of the batch at hand at which groups begin, and then its end
    uint32_t ids[BATCH_ROWS];
};

VECTORISED static void mark_changes(const int64_t *keys, size_t rows, uint32_t *restrict marks) {
    for (size_t i = 1; i < rows; i++)
        marks[i] = keys[i] != keys[i - 1];
}

// Returns how many groups begin. Leaves in `ids` a 1 for their first rows, and a 0 for the others.
__attribute__((noinline)) static uint32_t find_starts(SortedGroups *sorted, const Batch *batch, TypeKind kind) {
    int64_t room[BATCH_ROWS];
    const int64_t *keys = keys_widen(batch->columns->values, kind, batch->rows, room);
    mark_changes(keys, batch->rows, sorted->ids);
    sorted->ids[0] = sorted->count == 0 || keys[0] != sorted->last_key;
    sorted->last_key = keys[batch->rows - 1];
    const uint32_t count = pick_marked(sorted->ids, MARK_NONZERO, NULL, batch->rows, sorted->starts);
    sorted->starts[count] = batch->rows;
    return count;
}

bool sorted_groups_finish(SortedGroups *sorted) {
    const bool emitted = groups_emit_with_keys(&sorted->groups, sorted->keys, sorted->count, sorted->next);
    groups_reset(&sorted->groups);
    sorted->count = 0;
    return emitted;
}

static bool fold_new_groups(SortedGroups *sorted, const Batch *batch) {
    Groups *groups = &sorted->groups;
    if (batch->rows >= sorted->count * LONG_RUN) {
        bool going = true;
        for (uint32_t i = 0; going && i < sorted->count; i++)
            going = groups_update_run(groups, i + 1, batch, sorted->starts[i], sorted->starts[i + 1]);
        return going;
    }
    const uint32_t head = sorted->starts[0];
    for (uint32_t i = head, id = 0, rows = batch->rows; i < rows; i++)
        sorted->ids[i] = id += sorted->ids[i];
    const Batch rest = batch_slice(&groups->gathered.schema, batch, head, batch->rows, groups->gathered.columns);
    return groups_update(groups, sorted->ids + head, &rest);
}

static bool fold(SortedGroups *sorted, const Batch *batch) {
    Groups *groups = &sorted->groups;
    const Type type = groups->aggregation->keys->schema.fields->type;
    const uint32_t count = find_starts(sorted, batch, type.kind);
    if (!groups_update_run(groups, sorted->count, batch, 0, sorted->starts[0]))
        return false;
    if (count == 0)
        return true;
    if (!sorted_groups_finish(sorted))
        return false;
    sorted->count = count;
    return vector_gather(sorted->table.ctx, (Vector){batch->columns->values, NULL}, type, sorted->starts, count,
                         &sorted->key_room, &sorted->keys) &&
           groups_cover(groups, count) && fold_new_groups(sorted, batch);
}

static bool fold_timed(Sink *sink, const Batch *batch) {
    SortedGroups *sorted = (SortedGroups *)sink;
    const Phase phase = meter_enter(sorted->table.ctx, PHASE_REDUCE);
    const bool going = batch->rows == 0 || fold(sorted, batch);
    meter_enter(sorted->table.ctx, phase);
    return going;
}

SortedGroups *sorted_groups_create(Context *ctx, const Aggregation *aggregation, Sink *sink) {
    SortedGroups *sorted = allocate(ctx, 1, sizeof *sorted);
    if (!sorted)
        return NULL;
    *sorted = (SortedGroups){.sink = {fold_timed}, .next = sink, .table = {.ctx = ctx}};
    if (groups_init(&sorted->groups, aggregation, &sorted->table))
        return sorted;
    sorted_groups_free(sorted);
    return NULL;
}

void sorted_groups_free(SortedGroups *sorted) {
    if (!sorted)
        return;
    groups_free(&sorted->groups);
    vector_buffer_free(&sorted->key_room);
    free(sorted);
}

Sink *sorted_groups_sink(SortedGroups *sorted) {
    return &sorted->sink;
}
