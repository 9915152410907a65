// The source is opened first, and its rows wait on their ranks. The ranks count them, fill a sieve for each key with
// their own, and unite the sieves. Only then is the other input opened, so the stages below it already get fewer rows.
// The count also lets the join choose its routes before any row is sent.
#include "exec/join/sieve_source.h"

#include "base/budget.h"
#include "exec/shuffle.h"
#include "exec/store.h"
#include "shuffle/comm.h"
#include "stages/sieving.h"

#include <math.h>

// Uniting a sieve must not cost a rank more than the keys of its own rows would.
static const double MOST_BYTES_PER_ROW_REACHED = 8;

typedef struct {
    Sink sink;
    TypeKind kind;
    KeyBounds bounds;
    Sieve *sieve; // NULL while the bounds are sought
} KeyReader;

static bool take_keys(Sink *sink, const Batch *batch) {
    KeyReader *reader = (KeyReader *)sink;
    if (reader->sieve)
        sieve_add(reader->sieve, *batch->columns, reader->kind, batch->rows);
    else
        key_bounds_add(&reader->bounds, *batch->columns, reader->kind, batch->rows);
    return true;
}

static bool read_keys(const Partition *rows, const Field *key, KeyReader *reader) {
    return partition_decode(rows, &(Schema){key, 1}, READ_KEEP, &reader->sink);
}

// Collective. `count` is that of all ranks' rows.
static const Sieve *fill_sieve(Run *run, const Partition *rows, const Field *key, uint64_t count, uint64_t room) {
    Context *ctx = run->ctx;
    KeyReader reader = {.sink = {take_keys}, .kind = key->type.kind};
    Sieve *sieve = ARENA_NEW(run->arena, Sieve, 1);
    if (!sieve || !read_keys(rows, key, &reader) || !comm_max(ctx, reader.bounds.words, COUNT_OF(reader.bounds.words)))
        return NULL;
    *sieve = sieve_design(reader.bounds, count, room);
    sieve->words = ARENA_NEW(run->arena, uint64_t, sieve->word_count);
    run->sieve_bytes += sieve->word_count * sizeof(uint64_t);
    reader.sieve = sieve;
    return sieve->words && read_keys(rows, key, &reader) && comm_or(ctx, sieve->words, sieve->word_count) ? sieve
                                                                                                          : NULL;
}

typedef struct {
    Producer *producer;
    const RowLayout *layout;
} Source;

static bool feed_source(void *state, RowSink *router) {
    const Source *source = state;
    return produce_rows(source->producer, source->layout, router);
}

// Collective.
static const Partition *hold_source(Producer *join, Side side) {
    Run *run = join->run;
    Producer *producer = join->inputs[side];
    Partition *rows = run_partition(run, row_layout(run->arena, &producer->node->schema, 0), 1);
    if (!rows ||
        !stage_shuffle(run, join->stats, &(Feeder){feed_source, &(Source){producer, rows->layout}, producer->work},
                       ROUTE_NONE, rows))
        return NULL;
    uint64_t size[] = {rows->rows, rows->bytes};
    if (!comm_sum(run->ctx, size, COUNT_OF(size)))
        return NULL;
    produce_from(producer, rows, READ_CONSUME);
    producer->stack_bytes = 0;
    producer->properties.size = join->input_properties[side].size = estimate_exact(size[0], size[1]);
    return rows;
}

// All of a statement's sieves share the room of half a hash table.
static uint64_t room_for_sieve(const Run *run, double reach) {
    const uint64_t all = budget_work_bytes(run->ctx) / 2;
    return (uint64_t)fmin((double)(all - min_u64(all, run->sieve_bytes)) / 2,
                          MOST_BYTES_PER_ROW_REACHED * reach / run->ctx->ranks);
}

// Collective. Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static bool add_own_sieves(Producer *join, const Sieving *sieving, SieveList *list) {
    Run *run = join->run;
    const StageInput *source = &join->stage->inputs[sieving->source];
    const StageInput *target = &join->stage->inputs[other_side(sieving->source)];
    const Estimate *size = &join->input_properties[sieving->source].size;
    if (list->count == MOST_SIEVES || !sieving_pays(run->ctx, size, sieving->reach))
        return true;
    const Partition *rows = hold_source(join, sieving->source);
    SieveTest *tests = rows ? ARENA_NEW(run->arena, SieveTest, MOST_SIEVES) : NULL;
    if (!tests)
        return false;
    uint32_t count = 0;
    for (uint32_t key = 0; key < source->key_count && count + list->count < MOST_SIEVES; key++) {
        const uint64_t room = room_for_sieve(run, sieving->reach);
        if (!sieve_takes_key(join->stage, key) ||
            (size->rows > (double)room && run->ctx->settings.sieve != SIEVE_ALWAYS))
            continue;
        const Schema *columns = &rows->layout->schema;
        const Field *field = &columns->fields[schema_position(columns, sieve_column(source->keys[key])->column)];
        tests[count] = (SieveTest){.sieve = fill_sieve(run, rows, field, (uint64_t)size->rows, room),
                                   .column = sieve_column(target->keys[key])->column};
        if (!tests[count++].sieve)
            return false;
    }
    // The joins that drop most were ordered first, so their sieves come before those from above.
    for (uint32_t i = 0; i < list->count; i++)
        tests[count++] = list->tests[i];
    *list = (SieveList){tests, count};
    return true;
}

bool join_open_inputs(Producer *join) {
    Run *run = join->run;
    Sieving sieving;
    if (!sieving_choose(run->ctx, join->stage, &sieving))
        return producer_open_input(join, run, LEFT) && producer_open_input(join, run, RIGHT);
    const Side target = other_side(sieving.source);
    SieveList sieves;
    return producer_open_input(join, run, sieving.source) && sieves_for_input(join, target, &sieves) &&
           add_own_sieves(join, &sieving, &sieves) && producer_open_sieved_input(join, run, target, sieves);
}
