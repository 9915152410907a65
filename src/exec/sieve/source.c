// The source is opened first, and its rows wait on their ranks. The ranks count them, fill a sieve for each key with
// their own, and unite the sieves. Only then is the other input opened, so the stages below it already get fewer rows.
// The count also lets the join choose its routes before any row is sent, and a trial of each sieve corrects the
// estimates of those stages.
#include "base/budget.h"
#include "exec/shuffle.h"
#include "exec/store.h"
#include "optimize/estimate/leaf.h"
#include "shuffle/comm.h"
#include "stages/sieving.h"

#include <math.h>

// Uniting a sieve must not cost a rank more than the keys of its own rows would.
static const double MOST_BYTES_PER_ROW_REACHED = 8;

enum { TRIED_RUNS = 8, TRIED_RUN_ROWS = 1024, FEWEST_ROWS_TO_TRY = 1 << 18 };

// A sieve that passes more is mostly at rest.
static const double RESTING_SHARE = 2.0 / 3;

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
static Sieve *fill_sieve(Run *run, const Partition *rows, const Field *key, uint64_t count, uint64_t room) {
    Context *ctx = run->ctx;
    KeyReader reader = {.sink = {take_keys}, .kind = key->type.kind};
    Sieve *sieve = ARENA_NEW(run->arena, Sieve, 1);
    if (!sieve || !read_keys(rows, key, &reader) || !comm_max(ctx, reader.bounds.words, COUNT_OF(reader.bounds.words)))
        return NULL;
    *sieve = sieve_design(reader.bounds, count, room);
    sieve->words = ARENA_NEW(run->arena, uint32_t, sieve->word_count);
    run->sieve_bytes += sieve->word_count * sizeof *sieve->words;
    reader.sieve = sieve;
    return sieve->words && read_keys(rows, key, &reader) && comm_or(ctx, (void *)sieve->words, sieve->word_count / 2)
               ? sieve
               : NULL;
}

typedef struct {
    Sink sink;
    SieveTest test;
    TypeKind kind;
    uint64_t counts[2]; // the rows that were tried, and those that passed
} Trial;

static bool try_batch(Sink *sink, const Batch *batch) {
    Trial *trial = (Trial *)sink;
    uint32_t selected[BATCH_ROWS];
    trial->counts[0] += batch->rows;
    trial->counts[1] += sieve_select(&trial->test, *batch->columns, trial->kind, batch->rows, selected);
    return true;
}

// Collective. Tries the sieve on a few rows of the largest table that it reaches.
static bool measure_share(Run *run, Sieve *sieve, SieveReach reach) {
    Context *ctx = run->ctx;
    const uint64_t rows = reach.scan ? leaf_rows(reach.scan) : 0;
    if (rows < FEWEST_ROWS_TO_TRY || !scan_can_peek(reach.scan, reach.column))
        return true;
    const Schema *columns = &reach.scan->scan.columns;
    Trial trial = {{try_batch},
                   {.sieve = sieve, .is_strict = true},
                   columns->fields[schema_position(columns, reach.column)].type.kind,
                   {0}};
    RowRange runs[TRIED_RUNS];
    size_t count = 0;
    for (uint64_t i = ctx->rank; i < TRIED_RUNS; i += ctx->ranks) {
        const uint64_t first = share_start(rows, 2 * i + 1, 2 * (uint64_t)TRIED_RUNS);
        runs[count++] = (RowRange){first, first + TRIED_RUN_ROWS};
    }
    if (count > 0)
        (void)scan_peek(run->arena, reach.scan, reach.column, runs, count, &trial.sink);
    if (!comm_sum(ctx, trial.counts, COUNT_OF(trial.counts)))
        return false;
    const double share = ((double)trial.counts[1] + 1) / ((double)trial.counts[0] + 1);
    sieve->share = share < RESTING_SHARE ? share : 1;
    return true;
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
    const Partition *rows = producer_hold_input(join, sieving->source);
    SieveTest *tests = rows ? ARENA_NEW(run->arena, SieveTest, MOST_SIEVES) : NULL;
    if (!tests)
        return false;
    uint32_t count = 0;
    for (uint32_t key = 0; key < source->key_count && count + list->count < MOST_SIEVES; key++) {
        const uint64_t room = room_for_sieve(run, sieving->reach);
        if (!sieve_takes_key(join->stage, key) || (size->rows > (double)room && run->ctx->settings.sieve != USE_ALWAYS))
            continue;
        const Schema *columns = &rows->layout->schema;
        const Field *field = &columns->fields[schema_position(columns, sieve_column(source->keys[key])->column)];
        const ColumnId column = sieve_column(target->keys[key])->column;
        Sieve *sieve = fill_sieve(run, rows, field, (uint64_t)size->rows, room);
        if (!sieve || !measure_share(run, sieve, sieve_reach(target->map, column)))
            return false;
        tests[count++] = (SieveTest){.sieve = sieve, .column = column};
    }
    // The joins that drop most were ordered first, so their sieves come before those from above.
    for (uint32_t i = 0; i < list->count; i++)
        tests[count++] = list->tests[i];
    *list = (SieveList){tests, count};
    return true;
}

bool join_open_inputs(Producer *join) {
    Run *run = join->run;
    SieveList sieves[2];
    Sieving sieving;
    if (!sieves_for_input(join, LEFT, &sieves[LEFT]) || !sieves_for_input(join, RIGHT, &sieves[RIGHT]))
        return false;
    if (!sieving_choose(run->ctx, join->stage,
                        (const double[]){sieves_share(sieves[LEFT]), sieves_share(sieves[RIGHT])}, &sieving))
        return producer_open_input(join, run, LEFT) && producer_open_input(join, run, RIGHT);
    const Side target = other_side(sieving.source);
    return producer_open_input(join, run, sieving.source) && add_own_sieves(join, &sieving, &sieves[target]) &&
           producer_open_sieved_input(join, run, target, sieves[target]);
}
