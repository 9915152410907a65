#include "reduce/user/grouper.h"

static bool intern_keys(RowSink *sink, const RowBatch *batch) {
    Grouper *grouper = (Grouper *)sink;
    uint32_t *ids = buffer_extend(grouper->ctx, &grouper->filling->ids, batch->count * sizeof *ids);
    RowBatch added;
    return ids && key_table_intern(grouper->table, batch, ids, &added);
}

static bool keep_values(Grouper *grouper, const Field *field, Vector vector, uint32_t rows, VectorBuffer *kept) {
    const size_t items = rows * type_items(field->type);
    const size_t size = rows * type_size(field->type);
    void *values = buffer_extend(grouper->ctx, &kept->values, size);
    void *nulls = field->nullable ? buffer_extend(grouper->ctx, &kept->nulls, items) : NULL;
    if (failed(grouper->ctx) || !values)
        return false;
    memcpy(values, vector.values, size);
    if (nulls && vector.nulls)
        memcpy(nulls, vector.nulls, items);
    else if (nulls)
        memset(nulls, 0, items);
    grouper->value_bytes += size;
    for (Bytes *text = values; field->type.kind == TYPE_STRING && text < (Bytes *)values + rows; text++) {
        char *copy = arena_bytes(&grouper->texts, text->size);
        if (!copy)
            return false;
        text->data = memcpy(copy, text->data, text->size);
        grouper->value_bytes += text->size;
    }
    return true;
}

static bool add_pairs(Sink *sink, const Batch *batch) {
    GroupedInput *input = (GroupedInput *)sink;
    Grouper *grouper = input->grouper;
    const Vector *values = batch->columns + grouper->job->key.count;
    grouper->filling = input;
    grouper->value_bytes += batch->rows * sizeof(uint32_t);
    for (uint32_t i = 0; batch->rows > 0 && i < input->schema.count; i++)
        if (!keep_values(grouper, &input->schema.fields[i], values[i], batch->rows, &input->arrived.buffers[i]))
            return false;
    return grouper->key_encoder.sink.push(&grouper->key_encoder.sink, batch);
}

bool grouper_init(Context *ctx, Grouper *grouper, const UserJob *job, KeyTable *table) {
    *grouper = (Grouper){.intern = {intern_keys},
                         .ctx = ctx,
                         .job = job,
                         .table = table,
                         .inputs = allocate_zeroed(ctx, job->input_count, sizeof(GroupedInput)),
                         .key_encoder = encoder_for(ctx, table->layout, &grouper->intern),
                         .texts.ctx = ctx,
                         .values = {allocate_zeroed(ctx, job->input_count, sizeof(InputValues)), job->input_count},
                         .key = allocate(ctx, job->key.count, sizeof(Vector))};
    if (!grouper->inputs || !grouper->values.inputs || !grouper->key)
        return false;
    for (uint32_t i = 0; i < job->input_count; i++) {
        GroupedInput *input = &grouper->inputs[i];
        *input = (GroupedInput){.sink = {add_pairs}, .grouper = grouper, .schema = value_schema(job, i)};
        if (!batch_buffer_init(ctx, &input->arrived, &input->schema) ||
            !batch_buffer_init(ctx, &input->grouped, &input->schema))
            return false;
        grouper->values.inputs[i].columns = input->arrived.columns;
    }
    return decoder_init(ctx, &grouper->key_decoder, &job->key, table->layout, NULL, NULL);
}

void grouper_free(Grouper *grouper) {
    for (uint32_t i = 0; grouper->inputs && i < grouper->job->input_count; i++) {
        batch_buffer_free(&grouper->inputs[i].arrived);
        batch_buffer_free(&grouper->inputs[i].grouped);
        buffer_free(&grouper->inputs[i].ids);
        buffer_free(&grouper->inputs[i].ends);
    }
    encoder_free(&grouper->key_encoder);
    decoder_free(&grouper->key_decoder);
    arena_free(&grouper->texts);
    free(grouper->inputs);
    free(grouper->values.inputs);
    free(grouper->key);
}

// Afterwards the values of the key `id` lie from ends[id - 1] to ends[id], and `arrived` is empty.
static bool group_input(Grouper *grouper, GroupedInput *input) {
    const size_t keys = grouper->table->count;
    const uint32_t rows = (uint32_t)(input->ids.size / sizeof(uint32_t));
    if (!buffer_reserve(grouper->ctx, &input->ends, (keys + 2) * sizeof(uint32_t)))
        return false;
    uint32_t *ids = (void *)input->ids.data;
    uint32_t *ends = memset(input->ends.data, 0, (keys + 2) * sizeof *ends);
    for (uint32_t row = 0; row < rows; row++)
        ends[ids[row] + 1]++;
    for (size_t id = 1; id <= keys; id++)
        ends[id + 1] += ends[id];
    uint32_t *places = ids;
    for (uint32_t row = 0; row < rows; row++)
        places[row] = ends[ids[row]]++;
    input->ids.size = 0;
    for (uint32_t i = 0; i < input->schema.count; i++) {
        VectorBuffer *arrived = &input->arrived.buffers[i];
        const Vector vector = {arrived->values.data, arrived->nulls.size ? (const uint8_t *)arrived->nulls.data : NULL};
        arrived->values.size = arrived->nulls.size = 0;
        if (rows > 0 && !vector_scatter(grouper->ctx, vector, input->schema.fields[i].type, places, rows,
                                        &input->grouped.buffers[i], &input->grouped.columns[i]))
            return false;
    }
    return true;
}

static inline void slice_columns(const Schema *schema, const Vector *columns, size_t first, Vector *slices) {
    for (uint32_t i = 0; i < schema->count; i++)
        slices[i] = vector_slice(columns[i], schema->fields[i].type, first);
}

typedef struct {
    RowSink sink;
    Grouper *grouper;
    UserReduce function;
    Emitter *out;
} Visit;

static bool visit_key(const Visit *visit, const Batch *keys, uint32_t row, uint32_t id) {
    Grouper *grouper = visit->grouper;
    for (uint32_t i = 0; i < grouper->values.count; i++) {
        const GroupedInput *input = &grouper->inputs[i];
        const uint32_t *ends = (const void *)input->ends.data;
        InputValues *values = &grouper->values.inputs[i];
        values->rows = ends[id] - ends[id - 1];
        values->is_given = false;
        if (values->rows > 0)
            slice_columns(&input->schema, input->grouped.columns, ends[id - 1], values->columns);
    }
    slice_columns(&grouper->job->key, keys->columns, row, grouper->key);
    return emitter_judge(visit->out,
                         visit->function.call(visit->function.state, grouper->key, &grouper->values, visit->out));
}

// NOLINTBEGIN(clang-analyzer-core.*): decode_pairs() gives as many rows as it is asked for
static bool visit_keys(const Visit *visit, const RowBatch *keys, const uint32_t *ids) {
    Decoder *decoder = &visit->grouper->key_decoder;
    Batch decoded;
    for (uint32_t first = 0; first < keys->count; first += decoded.rows) {
        if (!decode_pairs(decoder, keys->rows + first, NULL,
                          (uint32_t)min_u64(decoder->batch_rows, keys->count - first), &decoded))
            return false;
        for (uint32_t row = 0; row < decoded.rows; row++)
            if (!visit_key(visit, &decoded, row, ids[first + row]))
                return false;
    }
    return progress_advance(decoder->ctx, 0);
}
// NOLINTEND(clang-analyzer-core.*)

static bool visit_sorted(RowSink *sink, const RowBatch *keys) {
    const Visit *visit = (Visit *)sink;
    uint32_t ids[ROW_BATCH];
    key_table_find(visit->grouper->table, visit->grouper->table->layout, keys, ids);
    return visit_keys(visit, keys, ids);
}

bool grouper_visit(Grouper *grouper, Sorter *sorter, UserReduce function, Emitter *out) {
    Visit visit = {{visit_sorted}, grouper, function, out};
    bool going = true;
    for (uint32_t i = 0; going && i < grouper->job->input_count; i++)
        going = group_input(grouper, &grouper->inputs[i]);
    if (sorter)
        sorter_clear(sorter);
    KeyTableCursor cursor = {0};
    for (RowBatch keys; going && key_table_next(grouper->table, &cursor, &keys);) {
        uint32_t ids[ROW_BATCH];
        for (uint32_t i = 0; i < keys.count; i++)
            ids[i] = cursor.first_id + i;
        going = sorter ? sorter->sink.push(&sorter->sink, &keys) : visit_keys(&visit, &keys, ids);
    }
    going = going && (!sorter || (sorter_sort(sorter) && sorter_push(sorter, sorter->count, &visit.sink)));
    arena_reset(&grouper->texts);
    grouper->value_bytes = 0;
    return going;
}
