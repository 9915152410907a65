// A batch is folded in two steps. Its keys are encoded and interned, which gives each row the id of its group. Then
// each aggregate runs down its own column with those ids, into its own array of states. So the loops over rows know one
// aggregate and one type, and ids are dense: before states are touched, every array is extended to the table's count.
//
// With very few groups, each row would wait for the last one's update of the same state. So the batch is sorted by
// group instead, and each group's rows are folded with vector code. So are long runs of one key, of which only the
// first rows are looked up, and a batch that follows the trail, whose states lie side by side.
#include "reduce/group/groups.h"

#include "data/match.h"
#include "reduce/group/aggregate_function.h"

#include <assert.h>

enum { FEW_GROUPS = 8, FEWEST_ROWS_PER_GROUP = 128, MOST_RUNS = BATCH_ROWS / FEWEST_ROWS_PER_GROUP + 2 };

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
    uint32_t *ids = groups->next_ids;
    RowBatch added;
    groups->next_ids += keys->count;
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
           batch_buffer_init(ctx, &groups->gathered, &aggregation->raw->schema) &&
           decoder_init(ctx, &groups->key_decoder, &keys->schema, keys, NULL, NULL);
}

bool groups_use_cache(Groups *groups) {
    Context *ctx = groups->table->ctx;
    return !ctx->settings.shortcuts || (groups->cache = key_cache_create(ctx, &groups->aggregation->keys->schema));
}

bool groups_use_trail(Groups *groups) {
    Context *ctx = groups->table->ctx;
    groups->expected = 1;
    return !ctx->settings.shortcuts || key_trail_init(ctx, &groups->trail, &groups->aggregation->keys->schema);
}

static void drop_cache(Groups *groups) {
    key_cache_free(groups->cache);
    groups->cache = NULL;
}

void groups_free(Groups *groups) {
    drop_cache(groups);
    key_trail_free(&groups->trail);
    batch_buffer_free(&groups->gathered);
    for (uint32_t i = 0; groups->accumulators && i < groups->aggregation->aggregate_count; i++)
        accumulator_free(&groups->accumulators[i]);
    free(groups->accumulators);
    free(groups->columns);
    encoder_free(&groups->key_encoder);
    decoder_free(&groups->key_decoder);
}

void groups_reset(Groups *groups) {
    drop_cache(groups);
    key_trail_clear(&groups->trail);
    for (uint32_t i = 0; i < groups->aggregation->aggregate_count; i++)
        accumulator_reset(&groups->accumulators[i]);
}

uint64_t groups_state_bytes(const Groups *groups) {
    uint64_t bytes = key_trail_bytes(&groups->trail);
    for (uint32_t i = 0; i < groups->aggregation->aggregate_count; i++)
        bytes += accumulator_bytes(&groups->accumulators[i]);
    return bytes;
}

bool groups_cover(Groups *groups, uint32_t count) {
    for (uint32_t i = 0; i < groups->aggregation->aggregate_count; i++)
        if (!accumulator_cover(&groups->accumulators[i], count))
            return false;
    return true;
}

static bool takes_states(const Aggregate *aggregate) {
    return aggregate->options && aggregate->options->takes_states;
}

static bool update(Groups *groups, const uint32_t *ids, bool are_consecutive, const Batch *batch) {
    bool going = true;
    for (uint32_t i = 0; going && i < groups->aggregation->aggregate_count; i++) {
        const Aggregate *aggregate = &groups->aggregation->aggregates[i];
        Vector arguments[MOST_ARGUMENTS] = {0};
        for (uint32_t j = 0; j < min_u64(aggregate->column_count, MOST_ARGUMENTS); j++)
            arguments[j] = batch->columns[aggregate->columns[j]];
        going = takes_states(aggregate) ? accumulator_merge(&groups->accumulators[i], ids, *arguments, batch->rows)
                : are_consecutive ? accumulator_update_range(&groups->accumulators[i], ids, arguments, batch->rows)
                                  : accumulator_update(&groups->accumulators[i], ids, arguments, batch->rows);
    }
    return going;
}

bool groups_update(Groups *groups, const uint32_t *ids, const Batch *batch) {
    return update(groups, ids, false, batch);
}

bool groups_update_run(Groups *groups, uint32_t id, const Batch *batch, uint32_t first, uint32_t end) {
    const Field *fields = groups->aggregation->raw->schema.fields;
    bool going = true;
    for (uint32_t i = 0; going && first < end && i < groups->aggregation->aggregate_count; i++) {
        const Aggregate *aggregate = &groups->aggregation->aggregates[i];
        Vector arguments[MOST_ARGUMENTS] = {0};
        for (uint32_t j = 0; j < min_u64(aggregate->column_count, MOST_ARGUMENTS); j++)
            arguments[j] =
                vector_slice(batch->columns[aggregate->columns[j]], fields[aggregate->columns[j]].type, first);
        for (uint32_t row = first; takes_states(aggregate) && row < end; row++)
            groups->ids[row] = id;
        going = takes_states(aggregate)
                    ? accumulator_merge(&groups->accumulators[i], groups->ids + first, *arguments, end - first)
                    : accumulator_update_one(&groups->accumulators[i], id, arguments, end - first);
    }
    return going;
}

static bool gather_columns(Groups *groups, const Batch *batch, uint32_t first, uint32_t end, const uint32_t *rows,
                           uint32_t count) {
    BatchBuffer *room = &groups->gathered;
    for (uint32_t i = first; i < end; i++)
        if (!vector_gather(groups->table->ctx, batch->columns[i], room->schema.fields[i].type, rows, count,
                           &room->buffers[i], &room->columns[i]))
            return false;
    return true;
}

// `rows` needs room for all that are looked at.
VECTORISED static uint32_t pick_group(const uint32_t *ids, uint32_t count, uint32_t id, uint32_t *restrict rows) {
    for (size_t i = 0; i < count; i++)
        rows[i] = ids[i] ^ id;
    return pick_marked(rows, MARK_ZERO, NULL, count, rows);
}

static bool update_group_by_group(Groups *groups, const Batch *batch) {
    const uint32_t count = groups->table->count;
    uint32_t order[2 * BATCH_ROWS];
    uint32_t ends[FEW_GROUPS + 1] = {0};
    for (uint32_t id = 1; id <= count; id++)
        ends[id] = ends[id - 1] + pick_group(groups->ids, batch->rows, id, order + ends[id - 1]);
    const RowLayout *raw = groups->aggregation->raw;
    bool going = gather_columns(groups, batch, raw->key_count, raw->schema.count, order, batch->rows);
    for (uint32_t id = 1; going && id <= count; id++)
        going = groups_update_run(groups, id, &(Batch){groups->gathered.columns, batch->rows}, ends[id - 1], ends[id]);
    return going;
}

static bool intern_keys(Groups *groups, const Batch *batch, uint32_t *ids) {
    groups->next_ids = ids;
    const bool interned = groups->key_encoder.sink.push(&groups->key_encoder.sink, batch);
    assert(!interned || groups->next_ids == ids + batch->rows);
    return interned;
}

static bool look_up(Groups *groups, const Batch *batch, uint32_t *ids) {
    if (groups->cache && !key_cache_find(groups->cache, batch, ids))
        drop_cache(groups);
    if (!groups->cache)
        return intern_keys(groups, batch, ids);
    uint32_t missed[BATCH_ROWS];
    uint32_t found[BATCH_ROWS];
    const uint32_t count = pick_marked(ids, MARK_ZERO, NULL, batch->rows, missed);
    if (count == 0)
        return true;
    if (!gather_columns(groups, batch, 0, groups->aggregation->keys->key_count, missed, count) ||
        !intern_keys(groups, &(Batch){groups->gathered.columns, count}, found))
        return false;
    for (uint32_t i = 0; i < count; i++)
        ids[missed[i]] = found[i];
    key_cache_learn(groups->cache, missed, count, ids);
    return true;
}

static bool look_up_rows(Groups *groups, const Batch *batch, uint32_t first, uint32_t end) {
    const Batch keys = batch_slice(&groups->aggregation->keys->schema, batch, first, end, groups->columns);
    return look_up(groups, &keys, groups->ids + first) &&
           (!groups->trail.keys.schema.count || key_trail_extend(&groups->trail, batch, groups->ids, first, end));
}

VECTORISED static void count_from(uint32_t id, size_t rows, uint32_t *ids) {
    for (size_t i = 0; i < rows; i++)
        ids[i] = id + (uint32_t)i;
}

// Where the rows leave the trail, one is looked up to find it again. If that leads nowhere, all the rest are.
static bool follow_trail(Groups *groups, const Batch *batch, bool *are_consecutive) {
    for (uint32_t row = 0, end = 0; row < batch->rows; row = end) {
        const uint32_t followed = key_trail_follow(&groups->trail, batch, row, groups->expected);
        const bool is_lost = row > 0 && followed < FEWEST_ROWS_PER_GROUP;
        count_from(groups->expected, followed, groups->ids + row);
        *are_consecutive = followed == batch->rows;
        row += followed;
        end = is_lost ? batch->rows : (uint32_t)min_u64(row + 1, batch->rows);
        if (row < end && !look_up_rows(groups, batch, row, end))
            return false;
        groups->expected = groups->ids[end - 1] + 1;
    }
    return true;
}

// How many runs of one key the batch consists of, or 0 if one is short that is neither the first nor the last. Each
// ends where the next begins.
static uint32_t find_runs(const Schema *keys, const Batch *batch, uint32_t ends[MOST_RUNS + 1]) {
    uint32_t count = 0;
    for (bool is_long = true; is_long && ends[count] < batch->rows; count++) {
        uint32_t rows = batch->rows - ends[count];
        for (uint32_t i = keys->count; rows > 1 && i-- > 0;)
            rows = vector_run(keys->fields[i].type, vector_slice(batch->columns[i], keys->fields[i].type, ends[count]),
                              rows);
        ends[count + 1] = ends[count] + rows;
        is_long = count == 0 || rows >= FEWEST_ROWS_PER_GROUP;
    }
    return ends[count] == batch->rows && batch->rows >= FEWEST_ROWS_PER_GROUP ? count : 0;
}

static bool fold_runs(Groups *groups, const Batch *batch, const uint32_t *ends, uint32_t count) {
    bool going = true;
    for (uint32_t i = 0; going && i < count; i++)
        going = look_up_rows(groups, batch, ends[i], ends[i] + 1) && groups_cover(groups, groups->table->count) &&
                groups_update_run(groups, groups->ids[ends[i]], batch, ends[i], ends[i + 1]);
    return going;
}

static bool fold_raw(Groups *groups, const Batch *batch) {
    const bool has_shortcuts = groups->table->ctx->settings.shortcuts;
    uint32_t ends[MOST_RUNS + 1] = {0};
    const uint32_t runs = has_shortcuts ? find_runs(&groups->aggregation->keys->schema, batch, ends) : 0;
    if (runs > 0)
        return fold_runs(groups, batch, ends, runs);
    bool are_consecutive = false;
    if (!(groups->trail.keys.schema.count ? follow_trail(groups, batch, &are_consecutive)
                                          : look_up(groups, batch, groups->ids)))
        return false;
    const uint32_t count = groups->table->count;
    return groups_cover(groups, count) &&
           (count <= FEW_GROUPS && batch->rows >= count * FEWEST_ROWS_PER_GROUP && has_shortcuts
                ? update_group_by_group(groups, batch)
                : update(groups, groups->ids, are_consecutive, batch));
}

bool groups_fold(Groups *groups, const Batch *batch, GroupForm form) {
    const Aggregation *aggregation = groups->aggregation;
    const uint32_t key_count = aggregation->keys->key_count;
    assert(form != FORM_RESULT);
    if (form == FORM_RAW)
        return key_count ? fold_raw(groups, batch)
                         : groups_cover(groups, SOLE_GROUP) && groups_update(groups, NULL, batch);
    bool going = (!key_count || look_up(groups, batch, groups->ids)) &&
                 groups_cover(groups, key_count ? groups->table->count : SOLE_GROUP);
    for (uint32_t i = 0; going && i < aggregation->aggregate_count; i++)
        going = accumulator_merge(&groups->accumulators[i], key_count ? groups->ids : NULL,
                                  batch->columns[key_count + i], batch->rows);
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

bool groups_emit_with_keys(Groups *groups, Vector keys, uint32_t count, Sink *sink) {
    const uint32_t most = most_rows(groups);
    for (uint32_t done = 0; done < count; done += most) {
        groups->columns[0] = vector_slice(keys, groups->aggregation->keys->schema.fields->type, done);
        if (!emit_states(groups, FORM_RESULT, done + 1, (uint32_t)min_u64(most, count - done), sink))
            return false;
    }
    return true;
}

bool groups_emit(Groups *groups, GroupForm form, Sink *sink) {
    const uint32_t key_count = groups->aggregation->keys->key_count;
    if (!key_count)
        return groups_cover(groups, SOLE_GROUP) && emit_states(groups, form, SOLE_GROUP, 1, sink);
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
