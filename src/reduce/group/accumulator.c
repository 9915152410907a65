#include "reduce/group/accumulator.h"

#include "reduce/group/aggregate_function.h"
#include "reduce/group/methods.h"

#include <assert.h>

typedef union {
    int64_t integers[BATCH_ROWS];
    double floats[BATCH_ROWS];
} Widened;

Accumulator accumulator_for(Context *ctx, AggregateFunction function, Type argument, bool may_see_none) {
    const AggregateOverload *overload = aggregate_overload(function, argument);
    assert(overload); // the plan has checked the type
    const AccumulatorMethods *methods = overload->methods;
    const bool tallies = may_see_none || overload->tallies;
    Accumulator accumulator = {.ctx = ctx,
                               .methods = methods,
                               .function = function,
                               .argument = argument,
                               .state_bytes = methods->state_bytes - (tallies ? 0 : methods->tally_bytes),
                               .values = {.ctx = ctx}};
    aggregate_result_type(function, &argument, &accumulator.result);
    return accumulator;
}

void accumulator_free(Accumulator *accumulator) {
    buffer_free(&accumulator->states);
    arena_free(&accumulator->values);
    vector_buffer_free(&accumulator->scratch);
}

Field accumulator_partial_field(const Accumulator *accumulator) {
    const Type words = plain_type(TYPE_UINT64, (uint32_t)(accumulator->state_bytes / sizeof(uint64_t)));
    const bool is_result = !accumulator->methods->merge;
    return (Field){.name = "state", .type = is_result ? accumulator->result : words, .nullable = is_result};
}

void accumulator_reset(Accumulator *accumulator) {
    accumulator->states.size = 0;
    arena_free(&accumulator->values);
}

bool accumulator_cover(Accumulator *accumulator, uint32_t groups) {
    const size_t more = ((size_t)groups + 1) * accumulator->state_bytes - accumulator->states.size;
    void *added = buffer_extend(accumulator->ctx, &accumulator->states, more);
    return added && memset(added, 0, more);
}

uint64_t accumulator_bytes(const Accumulator *accumulator) {
    return accumulator->states.size + accumulator->values.bytes;
}

#define WIDEN(Narrow, Wide, target)                                                                                    \
    for (size_t i = 0; i < rows; i++)                                                                                  \
        (target)[i] = (Wide)((const Narrow *)values)[i];                                                               \
    return target

VECTORISED static const void *widen(TypeKind kind, const void *restrict values, size_t rows, Widened *restrict room) {
    switch (kind) {
    case TYPE_INT8: WIDEN(int8_t, int64_t, room->integers);
    case TYPE_INT16: WIDEN(int16_t, int64_t, room->integers);
    case TYPE_INT32: WIDEN(int32_t, int64_t, room->integers);
    case TYPE_BOOL:
    case TYPE_UINT8: WIDEN(uint8_t, int64_t, room->integers);
    case TYPE_UINT16: WIDEN(uint16_t, int64_t, room->integers);
    case TYPE_UINT32: WIDEN(uint32_t, int64_t, room->integers);
    case TYPE_FLOAT32: WIDEN(float, double, room->floats);
    default: return values;
    }
}

VECTORISED static const uint32_t *divert_nulls(const uint32_t *restrict ids, const uint8_t *restrict nulls, size_t rows,
                                               uint32_t *restrict room) {
    for (size_t i = 0; i < rows; i++)
        room[i] = ids[i] & ((uint32_t)nulls[i] - 1);
    return room;
}

static const uint32_t *sole_ids(size_t rows, uint32_t *room) {
    for (size_t i = 0; i < rows; i++)
        room[i] = SOLE_GROUP;
    return room;
}

static bool drop_nulls(Accumulator *accumulator, Vector *arguments, uint32_t *rows) {
    uint32_t present[BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t i = 0, end = *rows; i < end; i++) {
        present[count] = i;
        count += !arguments->nulls[i];
    }
    *rows = count;
    return vector_gather(accumulator->ctx, (Vector){arguments->values, NULL}, accumulator->argument, present, count,
                         &accumulator->scratch, arguments);
}

bool accumulator_update(Accumulator *accumulator, const uint32_t *ids, Vector arguments, uint32_t rows) {
    const AccumulatorMethods *methods = accumulator->methods;
    assert(rows <= BATCH_ROWS);
    uint32_t id_room[BATCH_ROWS];
    Widened widened;
    if (!methods->takes_any) {
        if (arguments.nulls && ids)
            ids = divert_nulls(ids, arguments.nulls, rows, id_room);
        else if (arguments.nulls && !drop_nulls(accumulator, &arguments, &rows))
            return false;
        arguments = (Vector){widen(accumulator->argument.kind, arguments.values, rows, &widened), NULL};
    }
    if (ids || !methods->update_sole)
        return methods->update(accumulator, ids ? ids : sole_ids(rows, id_room), arguments, rows);
    if (rows)
        methods->update_sole(accumulator, arguments, rows);
    return true;
}

bool accumulator_merge(Accumulator *accumulator, const uint32_t *ids, Vector partials, uint32_t rows) {
    if (!accumulator->methods->merge)
        return accumulator_update(accumulator, ids, partials, rows);
    uint32_t id_room[BATCH_ROWS];
    accumulator->methods->merge(accumulator, ids ? ids : sole_ids(rows, id_room), partials.values, rows);
    return true;
}

bool accumulator_partials(Accumulator *accumulator, uint32_t first, uint32_t rows, Vector *partials) {
    *partials = (Vector){state_of(accumulator, first), NULL};
    return accumulator->methods->merge || accumulator_results(accumulator, first, rows, partials);
}

bool accumulator_results(Accumulator *accumulator, uint32_t first, uint32_t rows, Vector *results) {
    assert(first > 0 && ((size_t)first + rows) * accumulator->state_bytes <= accumulator->states.size);
    VectorBuffer *room = &accumulator->scratch;
    if (!vector_buffer_reserve(accumulator->ctx, room, accumulator->result, rows))
        return false;
    const size_t items = rows * type_items(accumulator->result);
    uint8_t *nulls = memset(room->nulls.data, 0, items);
    if (!accumulator->methods->finish(accumulator, state_of(accumulator, first), rows, room->values.data, nulls))
        return false;
    *results = (Vector){room->values.data, memchr(nulls, 1, items) ? nulls : NULL};
    return true;
}
