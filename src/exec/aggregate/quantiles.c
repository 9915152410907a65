// The quantiles of one column. Values that bypass the packer are shuffled as they come. Its runs for other ranks wait
// until the large groups are known, and those of the other groups are shuffled second. The large groups are selected by
// all ranks together while the stage is opened, and the others bucket by bucket as it produces.
//
// Without keys there is one group, which counts as large, so nothing is shuffled.
#include "exec/aggregate/holistic.h"
#include "exec/aggregate/large_groups.h"
#include "exec/shuffle.h"
#include "reduce/holistic/group_quantiles.h"
#include "reduce/holistic/ordinal.h"
#include "reduce/holistic/packer.h"
#include "shuffle/comm.h"

#include <math.h>

typedef struct {
    Selection selection;
    Producer *input;
    Route route;
    LargeGroups *large; // while the stage is opened
    uint64_t rows;      // of the input, on this rank
    Partition *parked;  // the runs for other ranks, until they are sent
    Partition *tallies; // likewise
    Partition *singles; // those that have arrived
    Partition *runs;    // likewise
    Partition *results; // of the large groups
} QuantileState;

static bool feed_packer(void *state, RowSink *router) {
    QuantileState *quantiles = state;
    Partition *own = quantiles->runs;
    HomeSplitter runs = home_splitter_for(own, &quantiles->parked->sink);
    Packer packer;
    const bool fed = packer_init(quantiles->input->run->ctx, &packer, &quantiles->selection,
                                 (PackerSinks){router, quantiles->route == ROUTE_NONE ? &own->sink : &runs.sink,
                                               &quantiles->tallies->sink}) &&
                     quantiles->input->produce(quantiles->input, &packer.sink) && packer_finish(&packer);
    quantiles->rows = packer.rows;
    packer_free(&packer);
    return fed;
}

static bool feed_parked(void *state, RowSink *router) {
    const QuantileState *quantiles = state;
    Diverter diverter = diverter_for(quantiles->large, quantiles->selection.runs, router);
    return partition_push_all(quantiles->parked, READ_CONSUME, &diverter.sink) &&
           large_groups_reclaim(quantiles->large, quantiles->singles) &&
           large_groups_reclaim(quantiles->large, quantiles->runs);
}

static bool shuffle_groups(Producer *producer) {
    Run *run = producer->run;
    QuantileState *quantiles = producer->state;
    const Selection *selection = &quantiles->selection;
    const Route route = quantiles->route = producer->routing.routes[0];
    const uint32_t buckets = run_buckets(run, estimate_bytes(&producer->input_properties->size), 2);
    quantiles->parked = run_partition(run, selection->runs, 1);
    quantiles->tallies = run_partition(run, selection->tallies, 1);
    quantiles->singles = run_partition(run, selection->singles, buckets);
    quantiles->runs = run_partition(run, selection->runs, buckets);
    if (failed(run->ctx) || !stage_shuffle(run, producer->stats, &(Feeder){feed_packer, quantiles, producer->work},
                                           route, quantiles->singles))
        return false;
    uint64_t totals[] = {quantiles->rows, quantiles->parked->rows + quantiles->singles->rows + quantiles->runs->rows};
    // Groups that lie together already must stay there, since the stages that follow rely on it.
    const bool spreads = route == ROUTE_HASH && run->ctx->settings.skew != SKEW_OFF;
    if (!comm_sum(run->ctx, totals, COUNT_OF(totals)) ||
        !large_groups_choose(quantiles->large, spreads ? quantiles->tallies : NULL, totals[0]))
        return false;
    Estimate *size = &producer->properties.size;
    size->most_rows = (double)totals[1];
    size->rows = fmin(size->rows, size->most_rows);
    const bool sent = stage_shuffle(run, producer->stats, &(Feeder){feed_parked, quantiles, quantiles->parked->rows},
                                    route, quantiles->runs);
    partition_free(quantiles->parked);
    partition_free(quantiles->tallies);
    return sent;
}

typedef struct {
    Sink sink;
    Funnel *funnel;
} SoleGroup;

static bool add_to_sole_group(Sink *sink, const Batch *batch) {
    Funnel *funnel = ((SoleGroup *)sink)->funnel;
    const Vector values = batch->columns[funnel->selection->column];
    int64_t ordinals[BATCH_ROWS];
    ordinals_of(funnel->selection->argument.kind, values.values, batch->rows, ordinals);
    const size_t count = values.nulls ? ordinals_drop_nulls(ordinals, values.nulls, batch->rows) : batch->rows;
    return funnel_add(funnel, 0, (Bytes){(const char *)ordinals, count * sizeof *ordinals});
}

static bool feed_sole_group(void *state, RowSink *router) {
    (void)router;
    const QuantileState *quantiles = state;
    SoleGroup sole = {{add_to_sole_group}, &quantiles->large->funnel};
    return quantiles->input->produce(quantiles->input, &sole.sink);
}

static bool read_sole_group(Producer *producer) {
    QuantileState *quantiles = producer->state;
    return large_groups_choose(quantiles->large, NULL, 0) &&
           stage_shuffle(producer->run, producer->stats, &(Feeder){feed_sole_group, quantiles, producer->work},
                         ROUTE_NONE, quantiles->results);
}

static bool select_groups(Producer *producer, Sink *sink) {
    const QuantileState *quantiles = producer->state;
    return partition_decode(quantiles->results, &producer->node->schema, READ_CONSUME, sink) &&
           (!quantiles->runs || reduce_quantiles(&quantiles->selection, quantiles->singles, quantiles->runs, sink));
}

static bool produce_quantiles(Producer *producer, Sink *sink) {
    return stage_reduce(producer, select_groups, sink);
}

bool open_quantiles(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    const uint32_t keys = node->aggregate.key_count;
    QuantileState *quantiles = ARENA_NEW(run->arena, QuantileState, 1);
    if (!quantiles || !selection_init(run->arena, &quantiles->selection, &node->inputs[0]->schema, &node->schema, keys,
                                      node->aggregate.aggregates))
        return false;
    LargeGroups large = {run, producer->stats, &quantiles->selection, .keys = {.ctx = run->ctx}};
    quantiles->input = producer->inputs[0];
    quantiles->large = &large;
    quantiles->results = run_partition(run, quantiles->selection.results, 1);
    producer->state = quantiles;
    producer->produce = produce_quantiles;
    const bool opened = quantiles->results && (keys ? shuffle_groups(producer) : read_sole_group(producer)) &&
                        large_groups_finish(&large, quantiles->results);
    large_groups_free(&large);
    quantiles->large = NULL;
    producer->work = opened && keys ? quantiles->singles->rows + quantiles->runs->rows : 0;
    return opened;
}
