#include "reduce/near/join/records.h"

#include "reduce/sort/group_limit.h"

enum { TICKET, SCORE, FIRST_COLUMN };

// After `order`'s keys: the ties by their values, and then their floats by their bits.
static void add_ties(const Schema *ties, SortKey *keys, SortOrder *order) {
    for (int by_bits = 0; by_bits < 2; by_bits++)
        for (const Field *tie = ties->fields; tie < ties->fields + ties->count; tie++) {
            if (by_bits && !kind_is_float(tie->type.kind))
                continue;
            keys[order->key_count++].column = schema_position(&order->layout->schema, tie->id);
            order->tie_count++;
            order->bit_count += (uint32_t)by_bits;
        }
}

static bool order_right_rows(Arena *arena, NearSpec *spec) {
    const SideGeometry *right = &spec->searched.sides[RIGHT];
    const Expr *operands[MOST_OPERANDS];
    spec->operand_count = nearness_operands(spec->nearness, RIGHT, operands);
    SortKey *keys = ARENA_NEW(arena, SortKey, spec->operand_count + 2 * (size_t)spec->nearness->ties.count);
    if (!keys)
        return false;
    for (uint32_t i = 0; i < spec->operand_count; i++)
        keys[i].column = geometry_column(right, operands[i]);
    spec->ties = sort_order(right->layout, keys, spec->operand_count);
    add_ties(&spec->nearness->ties, keys, &spec->ties);
    return true;
}

bool records_specify(Arena *arena, NearSpec *spec) {
    const Schema *output = &spec->join.output;
    const Schema *ties = &spec->nearness->ties;
    Field *fields = ARENA_NEW(arena, Field, (size_t)FIRST_COLUMN + output->count + ties->count);
    SortKey *keys = ARENA_NEW(arena, SortKey, FIRST_COLUMN + 2 * (size_t)ties->count);
    if (!fields || !keys)
        return false;
    uint32_t count = 0;
    for (; count < FIRST_COLUMN; count++) {
        fields[count] = (Field){.id = NO_COLUMN, .type = scalar_type(TYPE_UINT64)};
        keys[count].column = count;
    }
    for (uint32_t i = 0; i < output->count; i++)
        fields[count++] = output->fields[i];
    const Schema *right = &spec->join.layouts[RIGHT]->schema;
    for (uint32_t i = 0; i < ties->count; i++)
        if (!schema_has(output, ties->fields[i].id))
            fields[count++] = right->fields[schema_position(right, ties->fields[i].id)];
    spec->records = sort_order(row_layout(arena, &(Schema){fields, count}, TICKET + 1), keys, FIRST_COLUMN);
    if (spec->records.layout)
        add_ties(ties, keys, &spec->records);
    return spec->records.layout && order_right_rows(arena, spec);
}

bool recorder_init(Context *ctx, Recorder *recorder, const NearSpec *spec, RowSink *replies) {
    const Schema *all = &spec->records.layout->schema;
    recorder->encoder = encoder_for(ctx, spec->records.layout, replies);
    recorder->columns = allocate(ctx, all->count, sizeof *recorder->columns);
    return recorder->columns &&
           decoder_init(ctx, &recorder->pairs, &(Schema){all->fields + FIRST_COLUMN, all->count - FIRST_COLUMN},
                        spec->join.layouts[LEFT], spec->join.layouts[RIGHT], NULL);
}

void recorder_free(Recorder *recorder) {
    decoder_free(&recorder->pairs);
    encoder_free(&recorder->encoder);
    free(recorder->columns);
}

bool recorder_reply(Recorder *recorder, const Contest *contest) {
    Trial *trial = contest->trial;
    for (uint32_t first = 0, count = 0; first < contest->count; first += count) {
        uint64_t tickets[BATCH_ROWS];
        Batch pairs;
        count = (uint32_t)min_u64(recorder->pairs.batch_rows, contest->count - first);
        trial_pick_rows(trial, contest_queries(contest) + first, contest_items(contest) + first, count);
        if (!decode_pairs(&recorder->pairs, trial->rows[LEFT], trial->rows[RIGHT], count, &pairs))
            return false;
        for (uint32_t i = 0; i < count; i++)
            tickets[i] = tag_of(trial->rows[LEFT][i]).ticket;
        recorder->columns[TICKET] = (Vector){tickets, NULL};
        recorder->columns[SCORE] = (Vector){contest_scores(contest) + first, NULL};
        for (uint32_t i = 0; i < recorder->pairs.buffer.schema.count; i++)
            recorder->columns[FIRST_COLUMN + i] = pairs.columns[i];
        if (!recorder->encoder.sink.push(&recorder->encoder.sink, &(Batch){recorder->columns, count}))
            return false;
    }
    return true;
}

typedef struct {
    RowSink sink;
    Ledger *ledger;
    Decoder output;
} Winners;

static bool give_winners(RowSink *sink, const RowBatch *batch) {
    Winners *winners = (Winners *)sink;
    for (uint32_t i = 0; i < batch->count; i++)
        ledger_mark(winners->ledger, load_word(batch->rows[i]));
    return winners->output.sink.push(&winners->output.sink, batch);
}

bool records_settle(const NearSpec *spec, Partition *records, Ledger *ledger, Sink *sink) {
    Winners winners = {{give_winners}, .ledger = ledger};
    const bool settled = decoder_init(ledger->ctx, &winners.output, &spec->join.output, records->layout, NULL, sink) &&
                         reduce_group_limit(records, &spec->records, 0, spec->nearness->count, &winners.sink);
    decoder_free(&winners.output);
    return settled;
}
