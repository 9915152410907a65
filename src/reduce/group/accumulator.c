#include "reduce/group/accumulator.h"

#include "reduce/group/aggregate_function.h"
#include "reduce/group/methods.h"

#include <assert.h>

typedef union {
    int64_t integers[BATCH_ROWS];
    double floats[BATCH_ROWS];
} Widened;

// The arguments of some rows, as the methods want them.
typedef struct {
    Vector vectors[MOST_ARGUMENTS];
    _Alignas(int128) Widened widened[MOST_ARGUMENTS];
    uint8_t nulls[BATCH_ROWS];
} Prepared;

Accumulator accumulator_for(Context *ctx, AggregateFunction function, const Type *arguments, bool may_see_none) {
    const AggregateInfo *info = aggregate_info(function);
    Accumulator accumulator = {.ctx = ctx,
                               .function = function,
                               .argument_count = info->takes_no_argument ? 0 : 1U + info->takes_pair,
                               .items = 1,
                               .values.ctx = ctx,
                               .tails.arena.ctx = ctx};
    for (uint32_t i = 0; i < accumulator.argument_count; i++)
        accumulator.arguments[i] = arguments[i];
    const AggregateOverload *overload = aggregate_overload(function, accumulator.arguments);
    assert(overload); // the plan has checked the types
    aggregate_result_type(function, accumulator.arguments, &accumulator.result);
    if (info->goes_by_item) {
        accumulator.items = (uint32_t)type_items(accumulator.arguments[0]);
        accumulator.arguments[0].length = 0;
    }
    const AccumulatorMethods *methods = accumulator.methods = overload->methods;
    accumulator.state_bytes = methods->state_bytes - (may_see_none || overload->tallies ? 0 : methods->tally_bytes);
    return accumulator;
}

void accumulator_free(Accumulator *accumulator) {
    accumulator_reset(accumulator);
    buffer_free(&accumulator->states);
    tails_free(&accumulator->tails);
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        vector_buffer_free(&accumulator->scratch[i]);
}

static size_t group_bytes(const Accumulator *accumulator) {
    return accumulator->items * accumulator->state_bytes;
}

Field accumulator_partial_field(const Accumulator *accumulator) {
    if (accumulator->methods->pack)
        return (Field){.name = "state", .type = scalar_type(TYPE_STRING)};
    const Type words = plain_type(TYPE_UINT64, (uint32_t)(group_bytes(accumulator) / sizeof(uint64_t)));
    const bool is_result = !accumulator->methods->merge;
    return (Field){.name = "state", .type = is_result ? accumulator->result : words, .nullable = is_result};
}

void accumulator_reset(Accumulator *accumulator) {
    accumulator->states.size = 0;
    arena_free(&accumulator->values);
    tails_clear(&accumulator->tails);
    for (size_t i = 0; i < MOST_SUMS; i++)
        if (accumulator->bins[i].rows)
            bins_free(&accumulator->bins[i]);
}

bool accumulator_cover(Accumulator *accumulator, uint32_t groups) {
    const size_t more = ((size_t)groups + 1) * group_bytes(accumulator) - accumulator->states.size;
    void *added = buffer_extend(accumulator->ctx, &accumulator->states, more);
    return added && memset(added, 0, more);
}

uint64_t accumulator_bytes(const Accumulator *accumulator) {
    uint64_t bytes = accumulator->states.size + accumulator->values.bytes + tails_bytes(&accumulator->tails);
    for (size_t i = 0; i < MOST_SUMS; i++)
        bytes += accumulator->bins[i].cells.capacity;
    return bytes;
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

// The rows in which any argument is NULL.
static const uint8_t *unite_nulls(const Accumulator *accumulator, const Vector *arguments, size_t rows, uint8_t *room) {
    const uint8_t *first = arguments[0].nulls;
    const uint8_t *second = accumulator->argument_count > 1 ? arguments[1].nulls : NULL;
    if (!first || !second)
        return first ? first : second;
    for (size_t i = 0; i < rows; i++)
        room[i] = first[i] | second[i];
    return room;
}

// `arguments` may be the vectors of `prepared`.
static void widen_all(const Accumulator *accumulator, const Vector *arguments, size_t rows, Prepared *prepared) {
    for (uint32_t i = 0; i < accumulator->argument_count; i++)
        prepared->vectors[i] =
            (Vector){widen(accumulator->arguments[i].kind, arguments[i].values, rows, &prepared->widened[i]), NULL};
}

VECTORISED static const uint32_t *divert_nulls(const uint32_t *restrict ids, const uint8_t *restrict nulls, size_t rows,
                                               uint32_t *restrict room) {
    for (size_t i = 0; i < rows; i++)
        room[i] = ids[i] & ((uint32_t)nulls[i] - 1);
    return room;
}

static const uint32_t *same_ids(uint32_t id, size_t rows, uint32_t *room) {
    for (size_t i = 0; i < rows; i++)
        room[i] = id;
    return room;
}

static bool drop_nulls(Accumulator *accumulator, const Vector *arguments, const uint8_t *nulls, uint32_t *rows,
                       Vector *kept) {
    uint32_t present[BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t i = 0, end = *rows; i < end; i++) {
        present[count] = i;
        count += !nulls[i];
    }
    *rows = count;
    for (uint32_t i = 0; i < accumulator->argument_count; i++)
        if (!vector_gather(accumulator->ctx, (Vector){arguments[i].values, NULL}, accumulator->arguments[i], present,
                           count, &accumulator->scratch[i], &kept[i]))
            return false;
    return true;
}

// Without `ids` all rows belong to the group `id`.
static bool update_states(Accumulator *accumulator, const uint32_t *ids, uint32_t id, const Vector *arguments,
                          uint32_t rows) {
    const AccumulatorMethods *methods = accumulator->methods;
    uint32_t id_room[BATCH_ROWS];
    Prepared prepared;
    if (!methods->takes_any) {
        const uint8_t *nulls = unite_nulls(accumulator, arguments, rows, prepared.nulls);
        if (nulls && !ids && !drop_nulls(accumulator, arguments, nulls, &rows, prepared.vectors))
            return false;
        widen_all(accumulator, nulls && !ids ? prepared.vectors : arguments, rows, &prepared);
        arguments = prepared.vectors;
        ids = nulls && ids ? divert_nulls(ids, nulls, rows, id_room) : ids;
    }
    if (ids || !methods->update_one)
        return methods->update(accumulator, ids ? ids : same_ids(id, rows, id_room), arguments, rows);
    return !rows || methods->update_one(accumulator, id, arguments, rows);
}

// Finds the states of up to BATCH_ROWS items, from the item `first` of the rows on, and returns how many.
static uint32_t item_ids(const Accumulator *accumulator, const uint32_t *ids, uint32_t rows, size_t first,
                         uint32_t *found) {
    const uint32_t items = accumulator->items;
    const uint32_t count = (uint32_t)min_u64(BATCH_ROWS, (size_t)rows * items - first);
    size_t row = first / items;
    uint32_t item = (uint32_t)(first % items);
    for (uint32_t i = 0; i < count; i++) {
        found[i] = (ids ? ids[row] : SOLE_GROUP) * items + item;
        if (++item == items) {
            item = 0;
            row++;
        }
    }
    return count;
}

static const Vector *given_arguments(const Accumulator *accumulator, const Vector *arguments) {
    static const Vector none = {0};
    return accumulator->argument_count ? arguments : &none;
}

bool accumulator_update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, uint32_t rows) {
    assert(rows <= BATCH_ROWS);
    if (accumulator->items == 1)
        return update_states(accumulator, ids, SOLE_GROUP, given_arguments(accumulator, arguments), rows);
    uint32_t found[BATCH_ROWS];
    for (size_t first = 0; first < (size_t)rows * accumulator->items; first += BATCH_ROWS) {
        const Vector items[MOST_ARGUMENTS] = {vector_slice(arguments[0], accumulator->arguments[0], first)};
        if (!update_states(accumulator, found, 0, items, item_ids(accumulator, ids, rows, first, found)))
            return false;
    }
    return true;
}

bool accumulator_update_one(Accumulator *accumulator, uint32_t id, const Vector *arguments, uint32_t rows) {
    uint32_t ids[BATCH_ROWS];
    return accumulator->items == 1 ? update_states(accumulator, NULL, id, given_arguments(accumulator, arguments), rows)
                                   : accumulator_update(accumulator, same_ids(id, rows, ids), arguments, rows);
}

bool accumulator_update_range(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, uint32_t rows) {
    if (!accumulator->methods->update_range || accumulator->items > 1)
        return accumulator_update(accumulator, ids, arguments, rows);
    Widened room;
    const Vector widened = {widen(accumulator->arguments[0].kind, arguments->values, rows, &room), arguments->nulls};
    return accumulator->methods->update_range(accumulator, ids[0], widened, rows);
}

// An outer join has padded them.
__attribute__((noinline)) static bool merge_present(Accumulator *accumulator, const uint32_t *ids, Vector partials,
                                                    uint32_t rows) {
    const Type type = accumulator_partial_field(accumulator).type;
    uint32_t present[BATCH_ROWS];
    uint32_t present_ids[BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        present[count] = i;
        present_ids[count] = ids ? ids[i] : SOLE_GROUP;
        count += !partials.nulls[i * type_items(type)];
    }
    return vector_gather(accumulator->ctx, (Vector){partials.values, NULL}, type, present, count, accumulator->scratch,
                         &partials) &&
           accumulator_merge(accumulator, present_ids, partials, count);
}

bool accumulator_merge(Accumulator *accumulator, const uint32_t *ids, Vector partials, uint32_t rows) {
    const AccumulatorMethods *methods = accumulator->methods;
    if (partials.nulls && (methods->merge || methods->merge_packed))
        return merge_present(accumulator, ids, partials, rows);
    uint32_t found[BATCH_ROWS];
    if (methods->merge_packed)
        return methods->merge_packed(accumulator, ids ? ids : same_ids(SOLE_GROUP, rows, found), partials.values, rows);
    if (!methods->merge)
        return accumulator_update(accumulator, ids, (const Vector[MOST_ARGUMENTS]){partials}, rows);
    if (ids && accumulator->items == 1)
        methods->merge(accumulator, ids, partials.values, rows);
    else
        for (size_t first = 0; first < (size_t)rows * accumulator->items; first += BATCH_ROWS)
            methods->merge(accumulator, found, (const char *)partials.values + first * accumulator->state_bytes,
                           item_ids(accumulator, ids, rows, first, found));
    return true;
}

static bool settle(Accumulator *accumulator) {
    return !accumulator->methods->settle || accumulator->methods->settle(accumulator);
}

bool accumulator_partials(Accumulator *accumulator, uint32_t first, uint32_t rows, Vector *partials) {
    const AccumulatorMethods *methods = accumulator->methods;
    if (!methods->pack) {
        *partials = (Vector){state_of(accumulator, (size_t)first * accumulator->items), NULL};
        return methods->merge || accumulator_results(accumulator, first, rows, partials);
    }
    Buffer *room = &accumulator->scratch[0].values;
    if (!settle(accumulator) || !buffer_reserve(accumulator->ctx, room, rows * sizeof(Bytes)))
        return false;
    *partials = (Vector){room->data, NULL};
    return methods->pack(accumulator, first, rows, (Bytes *)room->data);
}

static bool clear_room(Accumulator *accumulator, VectorBuffer *room, Type type, size_t rows) {
    return vector_buffer_reserve(accumulator->ctx, room, type, rows) &&
           memset(room->nulls.data, 0, rows * type_items(type));
}

static Vector results_in_scratch(const Accumulator *accumulator, size_t rows) {
    const VectorBuffer *room = accumulator->scratch;
    const bool has_nulls = memchr(room->nulls.data, 1, rows * type_items(accumulator->result));
    return (Vector){room->values.data, has_nulls ? (const uint8_t *)room->nulls.data : NULL};
}

bool accumulator_results(Accumulator *accumulator, uint32_t first, uint32_t rows, Vector *results) {
    assert(first > 0 && ((size_t)first + rows) * group_bytes(accumulator) <= accumulator->states.size);
    VectorBuffer *room = accumulator->scratch;
    const size_t items = accumulator->items;
    if (!settle(accumulator) || !clear_room(accumulator, room, accumulator->result, rows) ||
        !accumulator->methods->finish(accumulator, first * items, rows * items, room->values.data,
                                      (uint8_t *)room->nulls.data))
        return false;
    *results = results_in_scratch(accumulator, rows);
    return true;
}

bool accumulator_slides(const Accumulator *accumulator) {
    return accumulator->methods->slide != NULL;
}

// `count` values of `size` bytes, each `step` values after the last.
static void copy_spaced(char *target, size_t target_step, const char *source, size_t source_step, size_t size,
                        size_t count) {
    for (size_t i = 0; i < count; i++)
        copy_text(target + i * target_step * size, (Bytes){source + i * source_step * size, size});
}

// One end of a slide, for one item.
static const Vector *prepare_end(const Accumulator *accumulator, const Vector *arguments, uint32_t rows, size_t item,
                                 Prepared *prepared) {
    memset(prepared->vectors, 0, sizeof prepared->vectors);
    if (!arguments || !rows || !accumulator->argument_count)
        return prepared->vectors;
    if (accumulator->methods->takes_any)
        return arguments;
    if (accumulator->items > 1) {
        // The items take the room of a second argument; or all the room, if they are too wide to be widened.
        char *picked =
            (char *)prepared->widened + (accumulator->arguments[0].kind == TYPE_INT128 ? 0 : sizeof(Widened));
        const Vector all = vector_slice(arguments[0], accumulator->arguments[0], item);
        copy_spaced(picked, 1, all.values, accumulator->items, type_size(accumulator->arguments[0]), rows);
        if (all.nulls)
            copy_spaced((char *)prepared->nulls, 1, (const char *)all.nulls, accumulator->items, 1, rows);
        prepared->vectors[0] = (Vector){picked, all.nulls ? prepared->nulls : NULL};
        arguments = prepared->vectors;
    }
    const uint8_t *nulls = unite_nulls(accumulator, arguments, rows, prepared->nulls);
    widen_all(accumulator, arguments, rows, prepared);
    prepared->vectors[0].nulls = nulls;
    return prepared->vectors;
}

// The results go to `room`, if there is one.
static bool slide_item(Accumulator *accumulator, Slide slide, size_t item, VectorBuffer *room) {
    Prepared leaving;
    Prepared entering;
    slide.leaving = prepare_end(accumulator, slide.leaving, slide.leaving_rows, item, &leaving);
    slide.entering = prepare_end(accumulator, slide.entering, slide.entering_rows, item, &entering);
    return accumulator->methods->slide(accumulator, (size_t)SOLE_GROUP * accumulator->items + item, slide,
                                       room ? room->values.data : NULL, room ? (uint8_t *)room->nulls.data : NULL);
}

static bool slide_items(Accumulator *accumulator, const Slide *slide, VectorBuffer *room) {
    const Type type = type_of_item(accumulator->result);
    VectorBuffer *own = room ? &accumulator->scratch[1] : NULL;
    for (size_t item = 0; item < accumulator->items; item++) {
        if ((own && !clear_room(accumulator, own, type, slide->steps)) || !slide_item(accumulator, *slide, item, own))
            return false;
        if (!own)
            continue;
        copy_spaced(room->values.data + item * type_size(type), accumulator->items, own->values.data, 1,
                    type_size(type), slide->steps);
        copy_spaced(room->nulls.data + item, accumulator->items, own->nulls.data, 1, 1, slide->steps);
    }
    return true;
}

bool accumulator_slide(Accumulator *accumulator, const Slide *slide, Vector *results) {
    assert(accumulator_slides(accumulator) && has_tally(accumulator));
    assert(slide->steps <= BATCH_ROWS && slide->leaving_rows <= BATCH_ROWS && slide->entering_rows <= BATCH_ROWS);
    VectorBuffer *room = results ? accumulator->scratch : NULL;
    if (!settle(accumulator) || (room && !clear_room(accumulator, room, accumulator->result, slide->steps)) ||
        !(accumulator->items == 1 ? slide_item(accumulator, *slide, 0, room) : slide_items(accumulator, slide, room)))
        return false;
    if (results)
        *results = results_in_scratch(accumulator, slide->steps);
    return true;
}
