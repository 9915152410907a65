#include "exec/join/join_input.h"

#include "base/budget.h"
#include "data/encoder.h"
#include "data/key.h"
#include "exec/shuffle.h"
#include "plan/conjuncts.h"
#include "shuffle/comm.h"
#include "stages/routing.h"

bool join_input_init(Arena *arena, JoinInput *input, const Schema *columns, const JoinColumns *needs) {
    const JoinExtras *extras = &needs->extras;
    const size_t most = (size_t)needs->key_count + columns->count + extras->operand_count;
    Field *fields = ARENA_NEW(arena, Field, most);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, most);
    if (!fields || !exprs)
        return false;
    uint32_t count = 0;
    for (; count < needs->key_count; count++) {
        // A key stands in for its column, unless it would lose a NULL or the sign of a zero.
        const Expr *key = exprs[count] = needs->keys[count];
        const bool stands_in = key->kind == EXPR_COLUMN && !kind_is_float(key->type.kind) &&
                               !(needs->keeps_keyless && expr_nullable(key, columns));
        fields[count] = (Field){.id = stands_in ? key->column : NO_COLUMN, .type = key->type};
    }
    for (uint32_t i = 0; i < columns->count; i++) {
        const Field *field = &columns->fields[i];
        if ((!schema_has(&needs->output, field->id) && !schema_has(&needs->residual, field->id) &&
             !schema_has(&extras->columns, field->id)) ||
            schema_has(&(Schema){fields, needs->key_count}, field->id))
            continue;
        fields[count] = *field;
        exprs[count++] = expr_column(arena, field);
    }
    for (uint32_t i = 0; i < extras->operand_count && !failed(arena->ctx); i++) {
        const Expr *operand = exprs[count] = extras->operands[i];
        uint32_t same = 0;
        while (!expr_equal(exprs[same], operand))
            same++;
        if (same == count)
            fields[count++] =
                (Field){.id = NO_COLUMN, .type = operand->type, .nullable = expr_nullable(operand, columns)};
    }
    *input = (JoinInput){NULL, row_layout(arena, &(Schema){fields, count}, needs->key_count), exprs, NULL};
    return !failed(arena->ctx);
}

bool join_specify(Arena *arena, const Stage *stage, const JoinExtras *extras, JoinSpec *spec, JoinInput inputs[2]) {
    const Node *join = stage->node;
    const Node *pairs =
        plan_join(&(Planner){.arena = arena}, JOIN_INNER, join->inputs[LEFT], join->inputs[RIGHT], NULL);
    const Expr *residual = stage->residual;
    *spec = (JoinSpec){.kind = join->join.kind, .residual = residual, .output = join->schema};
    if (!pairs || !columns_read(arena, &residual, residual != NULL, &pairs->schema, &spec->residual_columns))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++) {
        const JoinColumns needs = {stage->inputs[side].keys,
                                   stage->inputs[side].key_count,
                                   join->schema,
                                   spec->residual_columns,
                                   join_keeps_unmatched(join->join.kind, side),
                                   extras ? extras[side] : (JoinExtras){0}};
        if (!join_input_init(arena, &inputs[side], &join->inputs[side]->schema, &needs))
            return false;
        spec->layouts[side] = inputs[side].layout;
    }
    return true;
}

bool join_input_keep_keyless(JoinInput *input, JoinKind kind, Side side, Partition **keyless) {
    if (!join_keeps_unmatched(kind, side))
        return true;
    *keyless = run_partition(input->producer->run, input->layout, 1);
    input->keyless = *keyless ? &(*keyless)->sink : NULL;
    return *keyless != NULL;
}

bool join_reconsider(Producer *join, uint64_t rows, uint64_t bytes, bool *changed) {
    uint64_t size[] = {rows, bytes};
    if (!comm_sum(join->run->ctx, size, COUNT_OF(size)) ||
        !reroute_join(join->run->arena, join->stage, join->input_properties, estimate_exact(size[0], size[1]),
                      &join->routing, changed))
        return false;
    if (*changed)
        join->properties = join->routing.gives;
    return true;
}

typedef struct {
    Sink sink;
    Context *ctx;
    const JoinInput *input;
    Encoder keyed, keyless;
    BatchBuffer part;
} KeySplitter;

static bool push_part(KeySplitter *splitter, const Batch *batch, const uint8_t *is_null, uint8_t wanted, Sink *sink) {
    uint32_t rows[BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        rows[count] = row;
        count += is_null[row] == wanted;
    }
    Batch part = *batch;
    return (count == batch->rows || batch_gather(splitter->ctx, batch, rows, count, &splitter->part, &part)) &&
           sink->push(sink, &part);
}

static bool split_by_key(Sink *sink, const Batch *batch) {
    KeySplitter *splitter = (KeySplitter *)sink;
    uint8_t is_null[BATCH_ROWS];
    if (!keys_find_nulls(splitter->input->layout, batch, is_null))
        return splitter->keyed.sink.push(&splitter->keyed.sink, batch);
    return push_part(splitter, batch, is_null, 0, &splitter->keyed.sink) &&
           (!splitter->input->keyless || push_part(splitter, batch, is_null, 1, &splitter->keyless.sink));
}

bool join_input_feed(void *input, RowSink *sink) {
    const JoinInput *side = input;
    Context *ctx = side->producer->run->ctx;
    const RowLayout *layout = side->layout;
    KeySplitter splitter = {.sink = {split_by_key},
                            .ctx = ctx,
                            .input = side,
                            .keyed = encoder_for(ctx, layout, sink),
                            .keyless = encoder_for(ctx, layout, side->keyless)};
    const bool fed = batch_buffer_init(ctx, &splitter.part, &layout->schema) &&
                     produce_exprs(side->producer, side->exprs, layout->schema.count, &splitter.sink);
    batch_buffer_free(&splitter.part);
    encoder_free(&splitter.keyed);
    encoder_free(&splitter.keyless);
    return fed;
}

typedef struct {
    RowSink sink;
    Context *ctx;
    RowSink *prober;
} TimedProber;

static bool probe_timed(RowSink *sink, const RowBatch *batch) {
    TimedProber *timed = (TimedProber *)sink;
    const Phase phase = meter_enter(timed->ctx, PHASE_REDUCE);
    const bool going = timed->prober->push(timed->prober, batch);
    meter_enter(timed->ctx, phase);
    return going;
}

bool join_input_stream(JoinInput *input, RowSink *reducer) {
    TimedProber timed = {{probe_timed}, input->producer->run->ctx, reducer};
    return reducer && join_input_feed(input, &timed.sink);
}

bool run_takes_stream(Run *run, uint64_t rows, uint64_t bytes) {
    if (rows > 1 && run->streaming_bytes + bytes > 2 * budget_work_bytes(run->ctx))
        return false;
    run->streaming_bytes += bytes;
    return true;
}
