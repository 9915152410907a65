#include "reduce/user/user_map.h"

#include "data/intake.h"

#include <stdio.h>

enum { NAME_INPUT, NAME_MAP, NAME_COMBINE };

#define MAPPER_OF(pointer, member) ((UserMapper *)((char *)(pointer)-offsetof(UserMapper, member)))

static bool map_rows(Sink *sink, const Batch *batch) {
    UserMapper *mapper = (UserMapper *)sink;
    const UserInput *input = &mapper->job->inputs[mapper->input];
    for (uint32_t i = 0; i < input->columns.count; i++) {
        const Field *field = &input->columns.fields[i];
        const uint8_t *nulls = batch->columns[i].nulls;
        if (nulls && !field->nullable && memchr(nulls, 1, batch->rows * type_items(field->type)))
            return refuse_null(mapper->ctx, mapper->names[NAME_INPUT], field);
    }
    if (!input->map.call || batch->rows == 0)
        return batch->rows == 0 || mapper->mapped.next->push(mapper->mapped.next, batch);
    return emitter_judge(&mapper->mapped, input->map.call(input->map.state, batch, &mapper->mapped));
}

static bool combine_all(UserMapper *mapper) {
    return grouper_visit(&mapper->grouper, NULL, mapper->job->inputs[mapper->input].combine, &mapper->combined);
}

static bool hold(UserMapper *mapper, const Batch *batch) {
    Sink *grouper = &mapper->grouper.inputs[mapper->input].sink;
    return grouper->push(grouper, batch) && (!combiner_is_full(&mapper->combiner, mapper->grouper.value_bytes) ||
                                             (combine_all(mapper) && combiner_restart(&mapper->combiner)));
}

static bool hold_hot(Sink *sink, const Batch *batch) {
    return hold(MAPPER_OF(sink, hot), batch);
}

static bool pass_pairs(RowSink *sink, const RowBatch *batch) {
    UserMapper *mapper = MAPPER_OF(sink, bypass);
    return combiner_pass(&mapper->combiner, mapper->encoder.layout, batch, mapper->next, &mapper->hot_rows.sink);
}

static bool hold_or_bypass(Sink *sink, const Batch *batch) {
    UserMapper *mapper = MAPPER_OF(sink, slices);
    return combiner_bypasses(&mapper->combiner, batch->rows) ? mapper->encoder.sink.push(&mapper->encoder.sink, batch)
                                                             : hold(mapper, batch);
}

static bool fold_in_slices(Sink *sink, const Batch *batch) {
    UserMapper *mapper = MAPPER_OF(sink, fold);
    return batch_push_by_text(&mapper->encoder.layout->schema, batch, mapper->slice, &mapper->slices);
}

static bool init_combiner(UserMapper *mapper, const RowLayout *keys, const RowLayout *pairs) {
    Context *ctx = mapper->ctx;
    mapper->combined_encoder = encoder_for(ctx, pairs, &mapper->parked.sink);
    mapper->slice = allocate(ctx, pairs->schema.count, sizeof(Vector));
    return mapper->slice && partition_init(ctx, &mapper->parked, pairs, 1, 0) &&
           combiner_init(ctx, &mapper->combiner, keys, COMBINER_FOR_CALLS) &&
           grouper_init(ctx, &mapper->grouper, mapper->job, &mapper->combiner.table) &&
           decoder_init(ctx, &mapper->hot_rows, &pairs->schema, pairs, NULL, &mapper->hot) &&
           emitter_init(ctx, &mapper->combined, mapper->names[NAME_COMBINE], &pairs->schema,
                        &mapper->combined_encoder.sink);
}

bool user_mapper_init(Context *ctx, UserMapper *mapper, const UserJob *job, uint32_t input, const RowLayout *keys,
                      const RowLayout *pairs, RowSink *next) {
    static const char *const parts[] = {
        [NAME_INPUT] = "", [NAME_MAP] = "the map of ", [NAME_COMBINE] = "the combiner of "};
    const bool combines = job->inputs[input].combine.call != NULL;
    *mapper = (UserMapper){.sink = {map_rows},
                           .ctx = ctx,
                           .job = job,
                           .input = input,
                           .next = next,
                           .encoder = encoder_for(ctx, pairs, combines ? &mapper->bypass : next),
                           .fold = {fold_in_slices},
                           .slices = {hold_or_bypass},
                           .hot = {hold_hot},
                           .bypass = {pass_pairs}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        (void)snprintf(mapper->names[i], sizeof mapper->names[i], "%sinput %u", parts[i], input);
    return emitter_init(ctx, &mapper->mapped, mapper->names[NAME_MAP], &pairs->schema,
                        combines ? &mapper->fold : &mapper->encoder.sink) &&
           (!combines || init_combiner(mapper, keys, pairs));
}

bool user_mapper_finish(UserMapper *mapper) {
    return emitter_flush(&mapper->mapped) && (!mapper->job->inputs[mapper->input].combine.call ||
                                              (combine_all(mapper) && emitter_flush(&mapper->combined) &&
                                               partition_push_all(&mapper->parked, READ_CONSUME, mapper->next)));
}

void user_mapper_free(UserMapper *mapper) {
    emitter_free(&mapper->mapped);
    emitter_free(&mapper->combined);
    encoder_free(&mapper->encoder);
    encoder_free(&mapper->combined_encoder);
    decoder_free(&mapper->hot_rows);
    grouper_free(&mapper->grouper);
    combiner_free(&mapper->combiner);
    partition_free(&mapper->parked);
    free(mapper->slice);
}
