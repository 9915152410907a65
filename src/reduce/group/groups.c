// A batch is folded in two steps. Its keys are encoded and interned, which gives each row the id of its group. Then
// each aggregate runs down its own column with those ids, into its own array of states. So the loops over rows know one
// aggregate and one type, and ids are dense: before states are touched, every array is extended to the table's count.
#include "reduce/group/groups.h"

#include "reduce/group/aggregate_function.h"

#include <assert.h>

static Accumulator make_accumulator(Context *ctx, const Aggregation *aggregation, uint32_t index) {
    const Aggregate *aggregate = &aggregation->aggregates[index];
    if (aggregate->options && aggregate->options->stepped)
        return accumulator_for(ctx, aggregate->function, aggregate->options->stepped, true);
    Type types[MOST_ARGUMENTS] = {0};
    bool may_see_none = !aggregation->raw->key_count;
    for (uint32_t i = 0; i < min_u64(aggregate->column_count, MOST_ARGUMENTS); i++) {
        const Field *argument = &aggregation->raw->schema.fields[aggregate->columns[i]];
        types[i] = argument->type;
        may_see_none |= argument->nullable;
    }
    return accumulator_for(ctx, aggregate->function, types, may_see_none);
}

bool aggregation_init(Arena *arena, Aggregation *aggregation, const Schema *input, uint32_t key_count,
                      const Aggregate *aggregates, uint32_t aggregate_count) {
    // Decoders find columns by id, so these rows number theirs by position.
    Field *raw = ARENA_NEW(arena, Field, input->count);
    Field *partial = ARENA_NEW(arena, Field, (size_t)key_count + aggregate_count);
    if (!raw || !partial)
        return false;
    for (uint32_t i = 0; i < input->count; i++) {
        raw[i] = input->fields[i];
        raw[i].id = i;
    }
    *aggregation =
        (Aggregation){row_layout(arena, &(Schema){raw, key_count}, key_count),
                      row_layout(arena, &(Schema){raw, input->count}, key_count), NULL, aggregates, aggregate_count};
    if (!aggregation->keys || !aggregation->raw)
        return false;
    memcpy(partial, raw, key_count * sizeof *partial);
    for (uint32_t i = 0; i < aggregate_count; i++) {
        const Accumulator accumulator = make_accumulator(arena->ctx, aggregation, i);
        partial[key_count + i] = accumulator_partial_field(&accumulator);
        partial[key_count + i].id = key_count + i;
    }
    aggregation->partial = row_layout(arena, &(Schema){partial, key_count + aggregate_count}, key_count);
    return aggregation->partial != NULL;
}

static bool find_ids(RowSink *sink, const RowBatch *keys) {
    Groups *groups = (Groups *)sink;
    uint32_t *ids = groups->ids + groups->rows_with_ids;
    RowBatch added;
    groups->rows_with_ids += keys->count;
    return key_table_intern(groups->table, keys, ids, &added);
}

bool groups_init(Groups *groups, const Aggregation *aggregation, KeyTable *table) {
    Context *ctx = table->ctx;
    const RowLayout *keys = aggregation->keys;
    *groups = (Groups){.key_sink = {find_ids},
                       .aggregation = aggregation,
                       .table = table,
                       .accumulators = allocate(ctx, aggregation->aggregate_count, sizeof(Accumulator)),
                       .key_encoder = encoder_for(ctx, keys, &groups->key_sink),
                       .columns = allocate(ctx, aggregation->partial->schema.count, sizeof(Vector))};
    for (uint32_t i = 0; groups->accumulators && i < aggregation->aggregate_count; i++)
        groups->accumulators[i] = make_accumulator(ctx, aggregation, i);
    return groups->accumulators && groups->columns &&
           decoder_init(ctx, &groups->key_decoder, &keys->schema, keys, NULL, NULL);
}

void groups_free(Groups *groups) {
    for (uint32_t i = 0; groups->accumulators && i < groups->aggregation->aggregate_count; i++)
        accumulator_free(&groups->accumulators[i]);
    free(groups->accumulators);
    free(groups->columns);
    encoder_free(&groups->key_encoder);
    decoder_free(&groups->key_decoder);
}

void groups_reset(Groups *groups) {
    for (uint32_t i = 0; i < groups->aggregation->aggregate_count; i++)
        accumulator_reset(&groups->accumulators[i]);
}

uint64_t groups_state_bytes(const Groups *groups) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < groups->aggregation->aggregate_count; i++)
        bytes += accumulator_bytes(&groups->accumulators[i]);
    return bytes;
}

static bool cover_groups(Groups *groups) {
    const uint32_t count = groups->aggregation->keys->key_count ? groups->table->count : SOLE_GROUP;
    for (uint32_t i = 0; i < groups->aggregation->aggregate_count; i++)
        if (!accumulator_cover(&groups->accumulators[i], count))
            return false;
    return true;
}

static bool update_from(Accumulator *accumulator, const Aggregate *aggregate, const uint32_t *ids, const Batch *batch) {
    if (aggregate->options && aggregate->options->takes_states)
        return accumulator_merge(accumulator, ids, batch->columns[aggregate->columns[0]], batch->rows);
    Vector arguments[MOST_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < accumulator->argument_count; i++)
        arguments[i] = batch->columns[aggregate->columns[i]];
    return accumulator_update(accumulator, ids, arguments, batch->rows);
}

bool groups_fold(Groups *groups, const Batch *batch, GroupForm form) {
    const Aggregation *aggregation = groups->aggregation;
    const uint32_t key_count = aggregation->keys->key_count;
    const uint32_t *ids = key_count ? groups->ids : NULL;
    groups->rows_with_ids = 0;
    bool going =
        (!key_count || groups->key_encoder.sink.push(&groups->key_encoder.sink, batch)) && cover_groups(groups);
    assert(form != FORM_RESULT && (!going || !key_count || groups->rows_with_ids == batch->rows));
    for (uint32_t i = 0; going && i < aggregation->aggregate_count; i++) {
        Accumulator *accumulator = &groups->accumulators[i];
        going = form == FORM_RAW ? update_from(accumulator, &aggregation->aggregates[i], ids, batch)
                                 : accumulator_merge(accumulator, ids, batch->columns[key_count + i], batch->rows);
    }
    return going;
}

// The keys are in `columns` already.
static bool emit_states(Groups *groups, GroupForm form, uint32_t first, uint32_t rows, Sink *sink) {
    Vector *states = groups->columns + groups->aggregation->keys->key_count;
    for (uint32_t i = 0; i < groups->aggregation->aggregate_count; i++) {
        const AggregateOptions *options = groups->aggregation->aggregates[i].options;
        const bool unfinished = form == FORM_PARTIAL || (options && options->gives_states);
        if (!(unfinished ? accumulator_partials : accumulator_results)(&groups->accumulators[i], first, rows,
                                                                       &states[i]))
            return false;
    }
    return sink->push(sink, &(Batch){groups->columns, rows});
}

// The schema of the partials does not show how wide those are that are strings.
static uint32_t most_rows(const Groups *groups) {
    uint64_t bytes = groups->aggregation->partial->fixed_bytes;
    for (uint32_t i = 0; i < groups->aggregation->aggregate_count; i++) {
        const Accumulator *accumulator = &groups->accumulators[i];
        bytes += accumulator->items * accumulator->state_bytes + type_size(accumulator->result);
    }
    return (uint32_t)min_u64(batch_rows_for(bytes), schema_batch_rows(&groups->aggregation->partial->schema));
}

bool groups_emit(Groups *groups, GroupForm form, Sink *sink) {
    const uint32_t key_count = groups->aggregation->keys->key_count;
    if (!key_count)
        return cover_groups(groups) && emit_states(groups, form, SOLE_GROUP, 1, sink);
    const uint32_t most = most_rows(groups);
    KeyTableCursor cursor = {0};
    RowBatch rows;
    while (key_table_next(groups->table, &cursor, &rows))
        for (uint32_t done = 0; done < rows.count; done += most) {
            Batch keys;
            if (!decode_pairs(&groups->key_decoder, rows.rows + done, NULL, (uint32_t)min_u64(most, rows.count - done),
                              &keys))
                return false;
            memcpy(groups->columns, keys.columns, key_count * sizeof(Vector));
            if (!emit_states(groups, form, cursor.first_id + done, keys.rows, sink))
                return false;
        }
    return true;
}
