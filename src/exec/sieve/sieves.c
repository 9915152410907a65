// Takes each sieve as far down the plan as it can go (stages/sieving.h), and applies it there.
#include "exec/producer.h"
#include "stages/sieving.h"

#include <math.h>

bool sieves_for_input(const Producer *producer, uint32_t input, SieveList *passed) {
    const SieveList *own = &producer->sieves;
    *passed = (SieveList){own->count ? ARENA_NEW(producer->run->arena, SieveTest, own->count) : NULL, 0};
    for (uint32_t i = 0; passed->tests && i < own->count; i++) {
        passed->tests[passed->count] = own->tests[i];
        passed->count += sieve_passes(producer->map, input, &passed->tests[passed->count]);
    }
    return passed->tests || !own->count;
}

typedef struct {
    Sink sink;
    Producer *producer;
    Sink *next;
    uint32_t *selected;
    BatchBuffer kept[2]; // the rows that a sieve keeps go from one to the other
} Sifter;

static bool sift_batch(Sink *sink, const Batch *batch) {
    Sifter *sifter = (Sifter *)sink;
    const Schema *schema = &sifter->producer->node->schema;
    const SieveList *sieves = &sifter->producer->sieves;
    Batch rows = *batch;
    for (uint32_t i = 0, gathered = 0; i < sieves->count; i++) {
        const uint32_t key = schema_position(schema, sieves->tests[i].column);
        const uint32_t count = sieve_select(&sieves->tests[i], rows.columns[key], schema->fields[key].type.kind,
                                            rows.rows, sifter->selected);
        if (count == 0)
            return true;
        const Batch before = rows;
        if (count < rows.rows && !batch_gather(sifter->producer->run->ctx, &before, sifter->selected, count,
                                               &sifter->kept[gathered++ % 2], &rows))
            return false;
    }
    return sifter->next->push(sifter->next, &rows);
}

static bool produce_sieved(Producer *producer, Sink *sink) {
    Context *ctx = producer->run->ctx;
    const Schema *schema = &producer->node->schema;
    Sifter sifter = {{sift_batch}, producer, sink, .selected = allocate_zeroed(ctx, BATCH_ROWS, sizeof(uint32_t))};
    const bool done = sifter.selected && batch_buffer_init(ctx, &sifter.kept[0], schema) &&
                      batch_buffer_init(ctx, &sifter.kept[1], schema) && producer->produce_all(producer, &sifter.sink);
    batch_buffer_free(&sifter.kept[0]);
    batch_buffer_free(&sifter.kept[1]);
    free(sifter.selected);
    return done;
}

static bool passes_on(const Map *map, const SieveTest *test) {
    bool passes = false;
    for (uint32_t i = 0; !passes && i < (map->stage ? map->stage->input_count : map->input_count); i++) {
        SieveTest restated = *test;
        passes = sieve_passes(map, i, &restated);
    }
    return passes;
}

void sieves_apply(Producer *producer) {
    SieveList *sieves = &producer->sieves;
    Estimate *size = &producer->properties.size;
    if (sieves_share(*sieves) < 1)
        size->rows = fmin(size->rows, producer->map->planned.size.rows * sieves_share(*sieves));
    uint32_t left = 0;
    for (uint32_t i = 0; i < sieves->count; i++)
        if (!passes_on(producer->map, &sieves->tests[i]))
            sieves->tests[left++] = sieves->tests[i];
    sieves->count = left;
    if (left && producer->map->kind != MAP_SCAN) {
        producer->produce_all = producer->produce;
        producer->produce = produce_sieved;
    }
}
