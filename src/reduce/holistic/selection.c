#include "reduce/holistic/selection.h"

#include "data/decoder.h"
#include "reduce/holistic/ordinal.h"

// The keys of `input`, and one more column.
static const RowLayout *keyed_layout(Arena *arena, const Schema *input, uint32_t key_count, Field more) {
    Field *fields = arena_copy(arena, input->fields, ((size_t)key_count + 1) * sizeof *fields);
    if (fields)
        fields[key_count] = more;
    return fields ? row_layout(arena, &(Schema){fields, key_count + 1}, key_count) : NULL;
}

bool selection_init(Arena *arena, Selection *selection, const Schema *input, const Schema *output, uint32_t key_count,
                    const Aggregate *aggregates) {
    const Field *value = &input->fields[aggregates->columns[0]];
    const Type whole = scalar_type(TYPE_INT64);
    // As a time, an ordinal needs no flag for its NULL.
    const Type ordinal = ordinals_spare_one(value->type) ? interval_type(UNIT_SECOND) : whole;
    const uint32_t count = output->count - key_count;
    Quantile *quantiles = ARENA_NEW(arena, Quantile, count);
    *selection = (Selection){
        .keys = row_layout(arena, &(Schema){input->fields, key_count}, key_count),
        .singles = keyed_layout(arena, input, key_count, (Field){value->id, "value", ordinal, value->nullable, NULL}),
        .runs = keyed_layout(arena, input, key_count, (Field){value->id, "run", scalar_type(TYPE_STRING), false, NULL}),
        .tallies = keyed_layout(arena, input, key_count, (Field){value->id, "count", whole, false, NULL}),
        .results = row_layout(arena, output, key_count),
        .column = aggregates->columns[0],
        .argument = value->type,
        .quantiles = quantiles,
        .quantile_count = count};
    for (uint32_t i = 0; quantiles && i < count; i++) {
        quantiles[i] = quantile_for(aggregates[i].function, aggregates[i].options, value->type,
                                    output->fields[key_count + i].type);
        selection->place_count += PLACES_PER_FRACTION * quantiles[i].count;
    }
    return !failed(arena->ctx);
}

void selection_places(const Selection *selection, uint64_t count, uint64_t *places) {
    for (uint32_t i = 0; i < selection->quantile_count; i++) {
        quantile_places(&selection->quantiles[i], count, places);
        places += (size_t)PLACES_PER_FRACTION * selection->quantiles[i].count;
    }
}

typedef struct {
    Context *ctx;
    const Selection *selection;
    Finder *finder;
    BatchBuffer batch;
    Sink *sink;
} Emitter;

// The keys are in the batch already.
static bool emit_groups(const Emitter *emitter, uint32_t first_id, uint32_t rows) {
    const Selection *selection = emitter->selection;
    const Quantile *quantiles = selection->quantiles;
    VectorBuffer *results = emitter->batch.buffers + selection->keys->key_count;
    for (uint32_t i = 0; i < selection->quantile_count; i++)
        if (!vector_buffer_reserve(emitter->ctx, &results[i], quantiles[i].result, rows))
            return false;
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t count = 0;
        const int64_t *found = NULL;
        if (!emitter->finder->find(emitter->finder, first_id + row, &count, &found))
            return false;
        for (uint32_t i = 0; i < selection->quantile_count; found += (size_t)PLACES_PER_FRACTION * quantiles[i++].count)
            if (!quantile_finish(emitter->ctx, &quantiles[i], count, found, &results[i], row))
                return false;
    }
    for (uint32_t i = 0; i < selection->quantile_count; i++)
        emitter->batch.columns[selection->keys->key_count + i] = results_vector(&results[i], quantiles[i].result, rows);
    return emitter->sink->push(emitter->sink, &(Batch){emitter->batch.columns, rows});
}

static bool emit_table(const Emitter *emitter, const KeyTable *table) {
    const RowLayout *layout = emitter->selection->keys;
    const uint32_t most = schema_batch_rows(&emitter->batch.schema);
    KeyTableCursor cursor = {0};
    RowBatch rows;
    Decoder decoder;
    bool going = decoder_init(emitter->ctx, &decoder, &layout->schema, layout, NULL, NULL);
    while (going && key_table_next(table, &cursor, &rows))
        for (uint32_t done = 0; going && done < rows.count; done += most) {
            Batch keys;
            going = decode_pairs(&decoder, rows.rows + done, NULL, (uint32_t)min_u64(most, rows.count - done), &keys) &&
                    memcpy(emitter->batch.columns, keys.columns, layout->key_count * sizeof(Vector)) &&
                    emit_groups(emitter, cursor.first_id + done, keys.rows);
        }
    decoder_free(&decoder);
    return going;
}

bool selection_emit(const Selection *selection, const KeyTable *table, Finder *finder, Sink *sink) {
    Emitter emitter = {.ctx = table->ctx, .selection = selection, .finder = finder, .sink = sink};
    const bool done = batch_buffer_init(emitter.ctx, &emitter.batch, &selection->results->schema) &&
                      (selection->keys->key_count ? emit_table(&emitter, table) : emit_groups(&emitter, 1, 1));
    batch_buffer_free(&emitter.batch);
    return done;
}
