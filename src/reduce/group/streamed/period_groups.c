// A period is folded by a combiner. If all its groups fit, they are the results. Otherwise what has left the combiner
// waits on this rank, and is reduced like the rows of a shuffle.
#include "reduce/group/streamed/period_groups.h"

#include "data/match.h"
#include "reduce/group/aggregate.h"
#include "reduce/group/group_combiner.h"

struct PeriodGroups {
    Sink sink;
    Sink *next;
    Context *ctx;
    const Aggregation *aggregation;
    uint32_t key;
    KeyTrail period; // its value of that key
    GroupCombiner folder;
    Partition raw;
    Partition partial;
    Vector slice[];
};

static bool open_partitions(PeriodGroups *groups) {
    return partition_init(groups->ctx, &groups->raw, groups->aggregation->raw, 1, 0) &&
           partition_init(groups->ctx, &groups->partial, groups->aggregation->partial, 1, 0);
}

static void free_partitions(PeriodGroups *groups) {
    partition_free(&groups->raw);
    partition_free(&groups->partial);
    groups->raw = groups->partial = (Partition){0};
}

bool period_groups_finish(PeriodGroups *groups) {
    if (!groups->raw.rows && !groups->partial.rows)
        return groups_emit(&groups->folder.groups, FORM_RESULT, groups->next);
    const bool going = group_combiner_finish(&groups->folder) &&
                       reduce_groups(groups->aggregation, &groups->raw, &groups->partial, groups->next);
    free_partitions(groups);
    return going && open_partitions(groups);
}

static bool begin_period(PeriodGroups *groups, const Batch *keys) {
    return (!groups->period.count || (period_groups_finish(groups) && group_combiner_restart(&groups->folder))) &&
           key_trail_begin(&groups->period, keys);
}

static bool fold(Sink *sink, const Batch *batch) {
    PeriodGroups *groups = (PeriodGroups *)sink;
    const Schema *schema = &groups->aggregation->raw->schema;
    const Phase phase = meter_enter(groups->ctx, PHASE_REDUCE);
    bool going = true;
    for (uint32_t first = 0, rows = 0; going && first < batch->rows; first += rows) {
        Batch run = batch_slice(schema, batch, first, batch->rows, groups->slice);
        rows = run.rows = vector_run(schema->fields[groups->key].type, run.columns[groups->key], run.rows);
        const Batch keys = {&run.columns[groups->key], 1};
        going = (key_trail_follow(&groups->period, &keys, 0, 1) || begin_period(groups, &keys)) &&
                groups->folder.sink.push(&groups->folder.sink, &run);
    }
    meter_enter(groups->ctx, phase);
    return going;
}

PeriodGroups *period_groups_create(Context *ctx, const Aggregation *aggregation, uint32_t key, Sink *sink) {
    const Schema *schema = &aggregation->raw->schema;
    PeriodGroups *groups = allocate_zeroed(ctx, 1, sizeof *groups + schema->count * sizeof(Vector));
    if (!groups)
        return NULL;
    *groups = (PeriodGroups){.sink = {fold}, .next = sink, .ctx = ctx, .aggregation = aggregation, .key = key};
    if (group_combiner_init(ctx, &groups->folder, aggregation, KEYS_IN_LAPS, &groups->raw.sink,
                            &groups->partial.sink) &&
        key_trail_init(ctx, &groups->period, &(Schema){schema->fields + key, 1}) && open_partitions(groups))
        return groups;
    period_groups_free(groups);
    return NULL;
}

void period_groups_free(PeriodGroups *groups) {
    if (!groups)
        return;
    key_trail_free(&groups->period);
    group_combiner_free(&groups->folder);
    free_partitions(groups);
    free(groups);
}

Sink *period_groups_sink(PeriodGroups *groups) {
    return &groups->sink;
}
