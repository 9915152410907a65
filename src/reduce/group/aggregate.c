// Hash aggregation, one bucket at a time. A group's rows arrive in two forms: raw rows that bypassed a combiner, and
// the partial states that combiners made. Both were routed and bucketed by the same keys, so one bucket of each holds
// all there is of its groups. Raw rows update the groups' states, partial ones are merged into them, and the finished
// groups leave before the next bucket begins. Without keys there is one group, which gives a row even if nothing came.
#include "reduce/group/aggregate.h"

#include "reduce/table/buckets.h"

enum { INPUTS = FORM_PARTIAL + 1 };

// Folds the rows of one form.
typedef struct {
    Sink sink; // takes the batches of `decoder`
    Groups *groups;
    GroupForm form;
    Decoder decoder; // takes the rows of a bucket
} Port;

typedef struct {
    BucketReducer reducer; // first, so that reduce_buckets() leads back here
    KeyTable table;        // the keys of the bucket at hand
    Groups groups;         // their states
    Port ports[INPUTS];    // by GroupForm
    Sink *sink;            // gets the results
} GroupReducer;

static bool fold(Sink *sink, const Batch *batch) {
    const Port *port = (Port *)sink;
    return groups_fold(port->groups, batch, port->form);
}

static uint64_t weigh_bucket(const BucketReducer *reducer, const Partition *inputs, uint32_t bucket) {
    (void)reducer;
    return store_bucket_bytes(inputs[FORM_RAW].store, bucket) + store_bucket_bytes(inputs[FORM_PARTIAL].store, bucket);
}

static bool fold_and_emit(GroupReducer *grouper, const Partition *inputs, uint32_t bucket) {
    for (GroupForm form = FORM_RAW; form <= FORM_PARTIAL; form++)
        if (!partition_push_bucket(&inputs[form], bucket, READ_CONSUME, &grouper->ports[form].decoder.sink))
            return false;
    return groups_emit(&grouper->groups, FORM_RESULT, grouper->sink);
}

static bool reduce_bucket(BucketReducer *reducer, const Partition *inputs, uint32_t bucket) {
    GroupReducer *grouper = (GroupReducer *)reducer;
    const uint64_t rows =
        bucket_expected_rows(&inputs[FORM_RAW], bucket) + bucket_expected_rows(&inputs[FORM_PARTIAL], bucket);
    groups_reset(&grouper->groups);
    return key_table_reset(&grouper->table, grouper->groups.aggregation->keys, rows) &&
           fold_and_emit(grouper, inputs, bucket);
}

bool reduce_groups(const Aggregation *aggregation, const Partition *raw, const Partition *partial, Sink *sink) {
    Context *ctx = raw->store->ctx;
    const Partition inputs[INPUTS] = {[FORM_RAW] = *raw, [FORM_PARTIAL] = *partial};
    GroupReducer grouper = {
        .reducer = {.weigh = weigh_bucket, .reduce = reduce_bucket}, .table = {.ctx = ctx}, .sink = sink};
    bool going = groups_init(&grouper.groups, aggregation, &grouper.table);
    for (GroupForm form = FORM_RAW; going && form <= FORM_PARTIAL; form++) {
        Port *port = &grouper.ports[form];
        const RowLayout *layout = inputs[form].layout;
        *port = (Port){.sink = {fold}, .groups = &grouper.groups, .form = form};
        going = decoder_init(ctx, &port->decoder, &layout->schema, layout, NULL, &port->sink);
    }
    going = going && (aggregation->keys->key_count ? reduce_buckets(&grouper.reducer, inputs, INPUTS)
                                                   : fold_and_emit(&grouper, inputs, 0));
    for (GroupForm form = FORM_RAW; form <= FORM_PARTIAL; form++)
        decoder_free(&grouper.ports[form].decoder);
    groups_free(&grouper.groups);
    key_table_free(&grouper.table);
    return going;
}
