// The frame's values lie in a multiset, which finds a quantile's places, the commonest value, and the order of texts.
// Texts that keep the frame's order lie in a queue instead, each with a separator after it, so a result is a view.
//
// DISTINCT is a step before that. A second multiset counts each value, and a row is passed on as NULL unless it is the
// first of its value to enter or the last to leave. What follows it may also be an ordinary accumulator.
#include "reduce/holistic/moving.h"

#include "base/budget.h"
#include "reduce/group/accumulator.h"
#include "reduce/group/aggregate_function.h"
#include "reduce/holistic/members.h"
#include "reduce/holistic/ordinal.h"
#include "reduce/holistic/quantile.h"
#include "reduce/holistic/string_agg.h"

enum { LEAVING, ENTERING, ENDS };

typedef enum { KEEPS_QUANTILE, KEEPS_MODE, KEEPS_SORTED_TEXT, KEEPS_QUEUED_TEXT, KEEPS_ACCUMULATOR } Keeping;

struct Moving {
    Context *ctx;
    Arena arena;
    Aggregate aggregate;
    Type result;
    Keeping keeping;
    SortOrder order; // of rows of the arguments
    Members members[ENDS];
    uint64_t borrowed;

    bool distinct;
    Multiset seen;
    Vector *passed[ENDS]; // the arguments, with NULL in the rows that change nothing
    Buffer masks[ENDS];   // those NULLs

    Multiset values;
    Accumulator accumulator;
    Quantile quantile;
    uint64_t *places;
    int64_t *found;
    Buffer text;       // the queue, or else the results
    size_t text_start; // of the queue
    uint64_t text_count;
    uint32_t most_steps;
    bool changed; // since the last result

    VectorBuffer results;
    size_t text_starts[BATCH_ROWS]; // of results in `text`, which may move
};

static bool init_order(Moving *moving, const Type *types) {
    const uint32_t count = moving->aggregate.column_count;
    Field *fields = ARENA_NEW(&moving->arena, Field, count);
    SortKey *keys = ARENA_NEW(&moving->arena, SortKey, (size_t)count + STRING_AGG_TIE_KEYS);
    if (!fields || !keys)
        return false;
    for (uint32_t i = 0; i < count; i++)
        fields[i] = (Field){i, "argument", types[i], true, NULL};
    moving->order = sort_order(row_layout(&moving->arena, &(Schema){fields, count}, 0), keys,
                               moving->keeping == KEEPS_SORTED_TEXT ? string_agg_keys(&moving->aggregate, keys) : 1);
    for (size_t end = 0; moving->order.layout && end < ENDS; end++) {
        members_init(moving->ctx, &moving->members[end], &moving->order,
                     moving->distinct || moving->keeping == KEEPS_MODE);
        moving->passed[end] = ARENA_NEW(&moving->arena, Vector, count);
    }
    return !failed(moving->ctx);
}

static Keeping keeping_for(const Aggregate *aggregate, bool distinct) {
    if (aggregate->function == AGGREGATE_STRING_AGG)
        return distinct || aggregate->options->order_count ? KEEPS_SORTED_TEXT : KEEPS_QUEUED_TEXT;
    return aggregate->function == AGGREGATE_MODE        ? KEEPS_MODE
           : aggregate_is_quantile(aggregate->function) ? KEEPS_QUANTILE
                                                        : KEEPS_ACCUMULATOR;
}

static bool init_function(Moving *moving, const Type *types) {
    const Aggregate *aggregate = &moving->aggregate;
    if (moving->keeping == KEEPS_ACCUMULATOR) {
        moving->accumulator = accumulator_for(moving->ctx, aggregate->function, types, true);
        return true;
    }
    if (moving->keeping != KEEPS_QUANTILE)
        return true;
    moving->quantile = quantile_for(aggregate->function, aggregate->options, types[0], moving->result);
    moving->places = ARENA_NEW(&moving->arena, uint64_t, (size_t)PLACES_PER_FRACTION * moving->quantile.count);
    moving->found = ARENA_NEW(&moving->arena, int64_t, (size_t)PLACES_PER_FRACTION * moving->quantile.count);
    return moving->places && moving->found;
}

Moving *moving_create(Context *ctx, const Aggregate *aggregate, bool distinct, const Type *argument_types,
                      Type result) {
    Moving *moving = allocate_zeroed(ctx, 1, sizeof *moving);
    if (!moving)
        return NULL;
    moving->ctx = moving->arena.ctx = moving->seen.ctx = moving->values.ctx = ctx;
    moving->aggregate = *aggregate;
    moving->result = result;
    moving->keeping = keeping_for(aggregate, distinct);
    moving->distinct = distinct;
    moving->most_steps = moving->keeping == KEEPS_SORTED_TEXT ? 1 : BATCH_ROWS;
    if (init_order(moving, argument_types) && init_function(moving, argument_types))
        return moving;
    moving_free(moving);
    return NULL;
}

void moving_free(Moving *moving) {
    if (!moving)
        return;
    for (size_t end = 0; end < ENDS; end++) {
        members_free(&moving->members[end]);
        buffer_free(&moving->masks[end]);
    }
    store_repay(moving->ctx, &moving->borrowed);
    multiset_free(&moving->seen);
    multiset_free(&moving->values);
    accumulator_free(&moving->accumulator);
    buffer_free(&moving->text);
    vector_buffer_free(&moving->results);
    arena_free(&moving->arena);
    free(moving);
}

void moving_clear(Moving *moving) {
    multiset_empty(&moving->seen);
    multiset_empty(&moving->values);
    moving->text.size = moving->text_start = moving->text_count = 0;
    if (moving->keeping == KEEPS_ACCUMULATOR)
        accumulator_reset(&moving->accumulator);
}

// Beyond the room of one table, it borrows from the pages.
static bool fit_budget(Moving *moving) {
    Context *ctx = moving->ctx;
    const uint64_t bytes = moving->seen.bytes + moving->values.bytes + moving->text.size;
    const uint64_t own = max_u64(budget_work_bytes(ctx), ctx->budget - budget_page_bytes(ctx)) / 2;
    return bytes <= own || store_borrow(ctx, &moving->borrowed, round_up(bytes - own, MIB)) ||
           fail(ctx, STATUS_FAILED,
                "a frame of %s(%s) OVER does not fit in memory on rank %u; give a larger --memory, or a shorter frame",
                aggregate_name(moving->aggregate.function), moving->distinct ? "DISTINCT" : "", ctx->rank);
}

static bool move_member(Multiset *set, const Members *members, size_t end, size_t row, uint64_t *count) {
    return end == ENTERING ? multiset_add(set, &members[end].of[row], count)
                           : multiset_remove(set, &members[end].of[row], count);
}

static bool mask_repeat(Moving *moving, size_t end, size_t row) {
    uint64_t count = 0;
    if (!members_has(&moving->members[end], row))
        return true;
    if (!move_member(&moving->seen, moving->members, end, row, &count))
        return false;
    const size_t items = type_items(moving->order.layout->schema.fields->type);
    if (count > (end == ENTERING))
        memset(moving->masks[end].data + row * items, 1, items);
    return true;
}

static bool begin_mask(Moving *moving, size_t end, const Vector **arguments, uint32_t rows) {
    const Schema *schema = &moving->order.layout->schema;
    const size_t bytes = rows * type_items(schema->fields->type);
    if (!*arguments || !rows)
        return true;
    if (!buffer_reserve(moving->ctx, &moving->masks[end], bytes))
        return false;
    char *mask = moving->masks[end].data;
    Vector *passed = memcpy(moving->passed[end], *arguments, schema->count * sizeof *passed);
    passed->nulls = passed->nulls ? memcpy(mask, passed->nulls, bytes) : memset(mask, 0, bytes);
    moving->members[end].nulls = passed->nulls;
    *arguments = passed;
    return true;
}

#define OR_STOP(step)                                                                                                  \
    if (!(step))                                                                                                       \
    return false

static bool mask_repeats(Moving *moving, Slide *slide) {
    if (!begin_mask(moving, LEAVING, &slide->leaving, slide->leaving_rows) ||
        !begin_mask(moving, ENTERING, &slide->entering, slide->entering_rows))
        return false;
    SLIDE_STEPS(slide, step, row, multiset_empty(&moving->seen), OR_STOP(mask_repeat(moving, LEAVING, row)),
                OR_STOP(mask_repeat(moving, ENTERING, row)), (void)step)
    multiset_sweep(&moving->seen);
    return true;
}

static bool move_value(Moving *moving, size_t end, size_t row) {
    uint64_t count = 0;
    if (!members_has(&moving->members[end], row))
        return true;
    moving->changed = true;
    return move_member(&moving->values, moving->members, end, row, &count);
}

// Sets an item of the results to the string or the int128 in `row`, or to NULL for no row.
static void store_row(const Moving *moving, const char *row, size_t item) {
    const RowLayout *layout = moving->order.layout;
    void *values = moving->results.values.data;
    moving->results.nulls.data[item] = (char)(row == NULL);
    if (moving->result.kind == TYPE_STRING)
        ((Bytes *)values)[item] = row ? row_string(layout, row, layout->slots) : bytes_of("");
    else
        memcpy((int128 *)values + item, row ? row + layout->slots->offset : (const char *)&(int128){0}, sizeof(int128));
}

static bool finish_quantile(Moving *moving, size_t step) {
    const Quantile *quantile = &moving->quantile;
    const uint64_t count = moving->values.size;
    if (count)
        quantile_places(quantile, count, moving->places);
    if (moving->members->by_ordinals) {
        for (size_t i = 0; count && i < (size_t)PLACES_PER_FRACTION * quantile->count; i++)
            moving->found[i] = i && moving->places[i] == moving->places[i - 1]
                                   ? moving->found[i - 1]
                                   : multiset_at(&moving->values, moving->places[i]).ordinal;
        return quantile_finish(moving->ctx, quantile, count, moving->found, &moving->results, step);
    }
    for (size_t i = 0; i < quantile->count; i++)
        store_row(moving, count ? multiset_at(&moving->values, moving->places[PLACES_PER_FRACTION * i]).row.data : NULL,
                  step * quantile->count + i);
    return true;
}

static void finish_mode(Moving *moving, size_t step) {
    const bool is_empty = moving->values.size == 0;
    const Member mode =
        is_empty ? (Member){0} : multiset_commonest(&moving->values, options_descend(moving->aggregate.options));
    if (!moving->members->by_ordinals) {
        store_row(moving, mode.row.data, step);
        return;
    }
    ordinal_store(moving->result.kind, mode.ordinal, moving->results.values.data, step);
    moving->results.nulls.data[step] = (char)is_empty;
}

static bool append_text(Moving *moving, Bytes text) {
    const Bytes separator = moving->aggregate.options->separator;
    char *end = buffer_extend(moving->ctx, &moving->text, text.size + separator.size);
    moving->text_count++;
    return end && memcpy(mempcpy(end, text.data, text.size), separator.data, separator.size);
}

static void forget_texts(Moving *moving) {
    moving->text_start = moving->text.size;
    moving->text_count = 0;
}

// The bytes of the texts from `text_start` on, without the last separator.
static size_t joined_bytes(const Moving *moving) {
    return moving->text_count ? moving->text.size - moving->text_start - moving->aggregate.options->separator.size : 0;
}

static bool finish_text(Moving *moving, size_t step) {
    moving->text_starts[step] = moving->text_start;
    moving->results.nulls.data[step] = (char)(moving->text_count == 0);
    ((Bytes *)moving->results.values.data)[step].size = joined_bytes(moving);
    return string_agg_check_size(moving->ctx, joined_bytes(moving));
}

static bool append_repeats(void *state, const char *row, uint64_t count) {
    Moving *moving = state;
    const Bytes text = row_string(moving->order.layout, row, moving->order.layout->slots);
    for (uint64_t i = 0; i < count; i++)
        if (!append_text(moving, text) || !string_agg_check_size(moving->ctx, joined_bytes(moving)))
            return false;
    return true;
}

static bool finish_sorted_text(Moving *moving, size_t step) {
    if (step && !moving->changed)
        return finish_text(moving, step);
    moving->changed = false;
    forget_texts(moving);
    return multiset_walk(&moving->values, append_repeats, moving) && finish_text(moving, step) && fit_budget(moving) &&
           progress_advance(moving->ctx, 0);
}

static bool finish(Moving *moving, size_t step) {
    if (moving->keeping != KEEPS_MODE)
        return moving->keeping == KEEPS_QUANTILE ? finish_quantile(moving, step) : finish_sorted_text(moving, step);
    finish_mode(moving, step);
    return true;
}

static bool slide_values(Moving *moving, const Slide *slide, bool finishes) {
    multiset_sweep(&moving->values);
    moving->text.size = 0;
    SLIDE_STEPS(slide, step, row, OR_STOP((moving->changed = multiset_clear(&moving->values))),
                OR_STOP(move_value(moving, LEAVING, row)), OR_STOP(move_value(moving, ENTERING, row)),
                OR_STOP(!finishes || finish(moving, step)))
    return true;
}

static bool queue_text(Moving *moving, const Vector *texts, size_t row) {
    return (texts->nulls && texts->nulls[row]) || append_text(moving, ((const Bytes *)texts->values)[row]);
}

static void drop_text(Moving *moving, const Vector *texts, size_t row) {
    if (texts->nulls && texts->nulls[row])
        return;
    moving->text_start += ((const Bytes *)texts->values)[row].size + moving->aggregate.options->separator.size;
    moving->text_count--;
}

static bool slide_queue(Moving *moving, const Slide *slide, bool finishes) {
    Buffer *queue = &moving->text;
    if (moving->text_start > queue->size / 2) {
        queue->size -= moving->text_start;
        memmove(queue->data, queue->data + moving->text_start, queue->size);
        moving->text_start = 0;
    }
    SLIDE_STEPS(slide, step, row, forget_texts(moving), drop_text(moving, slide->leaving, row),
                OR_STOP(queue_text(moving, slide->entering, row)), OR_STOP(!finishes || finish_text(moving, step)))
    return true;
}

uint32_t moving_most_steps(const Moving *moving) {
    return moving->most_steps;
}

bool moving_slide(Moving *moving, const Slide *given, Vector *results) {
    Slide slide = *given;
    const bool is_queued = moving->keeping == KEEPS_QUEUED_TEXT;
    if (!is_queued && (!members_make(&moving->members[LEAVING], slide.leaving, slide.leaving_rows) ||
                       !members_make(&moving->members[ENTERING], slide.entering, slide.entering_rows)))
        return false;
    if (moving->distinct && !mask_repeats(moving, &slide))
        return false;
    if (moving->keeping == KEEPS_ACCUMULATOR)
        return fit_budget(moving) && accumulator_cover(&moving->accumulator, SOLE_GROUP) &&
               accumulator_slide(&moving->accumulator, &slide, results);
    if (!vector_buffer_reserve(moving->ctx, &moving->results, moving->result, slide.steps) ||
        !(is_queued ? slide_queue : slide_values)(moving, &slide, results != NULL) || !fit_budget(moving))
        return false;
    if (!results)
        return true;
    if (moving->keeping == KEEPS_SORTED_TEXT)
        moving->most_steps = (uint32_t)clamp_u64(slide.steps * MIB / (moving->text.size + 1), 1,
                                                 min_u64(2 * (uint64_t)moving->most_steps, BATCH_ROWS));
    for (size_t i = 0; moving->aggregate.function == AGGREGATE_STRING_AGG && i < slide.steps; i++)
        ((Bytes *)moving->results.values.data)[i].data = buffer_bytes(&moving->text).data + moving->text_starts[i];
    *results = results_vector(&moving->results, moving->result, slide.steps);
    return true;
}
