// An aggregate whose result is the value of one row of the frame, as with min and arg_max. Such a row can stand for all
// the rows that it was chosen from.
//
// A batch of frames has rows at either end that only some of them hold, and a middle that all do. The ends are read,
// and the middle is replaced by a few rows that stand for it; a monotonic queue then chooses among those candidates.
// The few come from a tree: each row of a tier is the choice among `fan` rows of the tier below. So a frame costs a
// constant whatever its length, and the tree, which is a small part of the rows, can spill.
//
// The lowest tier is the stretch's rows from its first frame on, with one row in place of the lump.
#include "reduce/window/frames.h"

#include <assert.h>

enum { MOST_FAN = 64, MOST_TIERS = 64, MOST_CANDIDATES = 3 * BATCH_ROWS };

typedef struct {
    FrameMethod method; // its arguments are the candidates
    Accumulator accumulator;
    uint32_t fan;
    Tape *tiers[MOST_TIERS]; // those above the lowest, once they are needed
    Pile lump;               // its one row
    Pile below;              // the rows of a tier that the next is made from
    BatchBuffer chosen;
    bool goes_by_item;
    VectorBuffer items;
} Chooser;

// The least or greatest of arrays is chosen item by item. The last of the rows is NULL.
static bool choose_items(Chooser *chooser, const Pile *rows, const uint32_t *begins, const uint32_t *ends,
                         Batch *chosen) {
    Context *ctx = chooser->method.track->ctx;
    const Type type = rows->fields->type;
    const size_t size = kind_size(type.kind);
    const Vector all = *pile_columns(rows);
    VectorBuffer *room = chooser->chosen.buffers;
    uint32_t indices[MOST_CANDIDATES];
    if (!vector_buffer_reserve(ctx, room, type, chosen->rows))
        return false;
    for (uint32_t item = 0; item < type.length; item++) {
        for (uint32_t i = 0; i < rows->rows; i++)
            indices[i] = i * type.length + item;
        Vector items;
        if (!vector_gather(ctx, all, type_of_item(type), indices, rows->rows, &chooser->items, &items) ||
            !accumulator_choose(&chooser->accumulator, &items, begins, ends, chosen->rows, indices))
            return false;
        for (size_t i = 0; i < chosen->rows; i++) {
            const size_t row = min_u64(indices[i], rows->rows - 1);
            memcpy(room->values.data + (i * type.length + item) * size, (const char *)items.values + row * size, size);
            room->nulls.data[i * type.length + item] = (char)items.nulls[row];
        }
    }
    *chooser->chosen.columns = (Vector){room->values.data, (const uint8_t *)room->nulls.data};
    return true;
}

// Gives the row that is chosen in each of `count` frames, or NULLs where none counts.
static bool choose(Chooser *chooser, Pile *rows, const uint32_t *begins, const uint32_t *ends, uint32_t count,
                   Batch *chosen) {
    const uint32_t none = rows->rows;
    assert(none < MOST_CANDIDATES);
    *chosen = (Batch){chooser->chosen.columns, count};
    if (chooser->goes_by_item)
        return pile_add_null(rows) && choose_items(chooser, rows, begins, ends, chosen);
    uint32_t indices[BATCH_ROWS];
    if (!accumulator_choose(&chooser->accumulator, pile_columns(rows), begins, ends, count, indices))
        return false;
    bool any_is_empty = false;
    for (size_t i = 0; i < count; i++) {
        any_is_empty |= indices[i] == NO_ROW_CHOSEN;
        indices[i] = indices[i] == NO_ROW_CHOSEN ? none : indices[i];
    }
    return (!any_is_empty || pile_add_null(rows)) &&
           batch_gather(chooser->method.track->ctx, &(Batch){pile_columns(rows), rows->rows}, indices, count,
                        &chooser->chosen, chosen);
}

static bool choose_in_runs(Chooser *chooser, Pile *rows, uint32_t fan, Batch *chosen) {
    uint32_t bounds[BATCH_ROWS + 1];
    const uint32_t count = rows->rows / fan;
    for (uint32_t i = 0; i <= count; i++)
        bounds[i] = i * fan;
    return choose(chooser, rows, bounds, bounds + 1, count, chosen);
}

// Leaves in `lump` the choice among some rows of the track, or of the pieces.
static bool choose_one(Chooser *chooser, Span rows, bool of_pieces) {
    FrameMethod *method = &chooser->method;
    Pile *candidates = &chooser->below;
    pile_clear(&chooser->lump);
    while (!span_is_empty(rows)) {
        const Span part = track_step(method->track, rows);
        Batch chosen;
        pile_clear(candidates);
        if (!(of_pieces
                  ? pile_add(candidates, pile_columns(&method->pieces), part.first, (uint32_t)(part.end - part.first))
                  : frame_method_read(method, part, candidates)) ||
            !pile_add(candidates, pile_columns(&chooser->lump), 0, chooser->lump.rows) ||
            !choose_in_runs(chooser, candidates, candidates->rows, &chosen))
            return false;
        pile_clear(&chooser->lump);
        if (!pile_add(&chooser->lump, chosen.columns, 0, 1) || !progress_advance(method->track->ctx, 0))
            return false;
        rows.first = part.end;
    }
    return true;
}

static bool sum_up(FrameMethod *method, Span rows, const Vector **piece) {
    Chooser *chooser = (Chooser *)method;
    *piece = pile_columns(&chooser->lump);
    return choose_one(chooser, rows, false);
}

static void free_tiers(Chooser *chooser) {
    for (size_t i = 0; i < MOST_TIERS && chooser->tiers[i]; i++) {
        tape_free(chooser->tiers[i]);
        free(chooser->tiers[i]);
        chooser->tiers[i] = NULL;
    }
}

static bool enter(FrameMethod *method) {
    Chooser *chooser = (Chooser *)method;
    free_tiers(chooser);
    return choose_one(chooser, method->stretch->pieces, true);
}

// What a row's number exceeds its place in the lowest tier by, before the lump or after it.
static uint64_t shift_of(const Chooser *chooser, bool after_lump) {
    const Stretch *stretch = chooser->method.stretch;
    const Span lump = stretch_lump(stretch);
    return stretch->begins.first + (after_lump && chooser->lump.rows ? lump.end - lump.first - 1 : 0);
}

static bool add_lowest(Chooser *chooser, Span places, Pile *pile) {
    const FrameMethod *method = &chooser->method;
    const uint64_t lump = chooser->lump.rows ? method->stretch->begins.end - shift_of(chooser, false) : UINT64_MAX - 1;
    const Span parts[] = {span_overlap(places, (Span){0, lump}), span_overlap(places, (Span){lump + 1, UINT64_MAX})};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const uint64_t shift = shift_of(chooser, i);
        if (i && places.first <= lump && lump < places.end && !pile_add(pile, pile_columns(&chooser->lump), 0, 1))
            return false;
        if (!span_is_empty(parts[i]) && !track_add(method->track, method->call->aggregate.columns,
                                                   (Span){parts[i].first + shift, parts[i].end + shift}, pile))
            return false;
    }
    return true;
}

static bool add_tier(Chooser *chooser, uint32_t tier, Span places, Pile *pile) {
    return tier ? tape_read(chooser->tiers[tier - 1], NULL, places, pile) : add_lowest(chooser, places, pile);
}

// Gives the tier above `tier` at least `rows` rows, which those that are there suffice for.
static bool extend_above(Chooser *chooser, uint32_t tier, uint64_t rows) {
    const Track *track = chooser->method.track;
    Tape *above = chooser->tiers[tier];
    if (!above) {
        above = chooser->tiers[tier] = allocate(track->ctx, 1, sizeof *above);
        if (!above || !tape_init(track->ctx, above, &chooser->below.buffer.schema))
            return false;
    }
    while (above->rows < rows) {
        const uint64_t end = min_u64(rows, above->rows + max_u64(1, track->step / chooser->fan));
        Batch chosen;
        pile_clear(&chooser->below);
        if (!add_tier(chooser, tier, (Span){above->rows * chooser->fan, end * chooser->fan}, &chooser->below) ||
            !choose_in_runs(chooser, &chooser->below, chooser->fan, &chosen) || !tape_append(above, &chosen) ||
            !progress_advance(track->ctx, 0))
            return false;
    }
    return true;
}

// Adds candidates that stand for the places: under 2 * fan for each tier.
static bool add_middle(Chooser *chooser, Span places) {
    Pile *candidates = &chooser->method.arguments;
    const uint64_t fan = chooser->fan;
    uint32_t tier = 0;
    for (; places.end - places.first > 2 * fan; tier++) {
        const Span above = {(places.first + fan - 1) / fan, places.end / fan};
        if (!add_tier(chooser, tier, (Span){places.first, above.first * fan}, candidates) ||
            !add_tier(chooser, tier, (Span){above.end * fan, places.end}, candidates) ||
            !extend_above(chooser, tier, above.end))
            return false;
        places = above;
    }
    return add_tier(chooser, tier, places, candidates);
}

static bool evaluate(FrameMethod *method, Frames *frames, Vector *results) {
    Chooser *chooser = (Chooser *)method;
    Pile *candidates = &method->arguments;
    const uint32_t step = method->track->step;
    frames->count = bounds_up_to(frames->begins, frames->count, frames->begins[0] + step);
    const uint32_t count = frames->count = bounds_up_to(frames->ends, frames->count, frames->ends[0] + step);
    const Span left = {frames->begins[0] - shift_of(chooser, false),
                       frames->begins[count - 1] - shift_of(chooser, false)};
    const Span right = {frames->ends[0] - shift_of(chooser, true), frames->ends[count - 1] - shift_of(chooser, true)};
    pile_clear(candidates);
    if (left.end < right.first
            ? !add_lowest(chooser, left, candidates) || !add_middle(chooser, (Span){left.end, right.first}) ||
                  !add_lowest(chooser, right, candidates)
            : !add_lowest(chooser, (Span){left.first, right.end}, candidates))
        return false;
    uint32_t begins[BATCH_ROWS];
    uint32_t ends[BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        begins[i] = (uint32_t)(frames->begins[i] - frames->begins[0]);
        ends[i] = candidates->rows - (uint32_t)(frames->ends[count - 1] - frames->ends[i]);
    }
    Batch chosen;
    if (!choose(chooser, candidates, begins, ends, count, &chosen))
        return false;
    *results = *chosen.columns;
    return true;
}

static void release(FrameMethod *method) {
    Chooser *chooser = (Chooser *)method;
    free_tiers(chooser);
    accumulator_free(&chooser->accumulator);
    batch_buffer_free(&chooser->chosen);
    vector_buffer_free(&chooser->items);
    pile_free(&chooser->lump);
    pile_free(&chooser->below);
}

bool frames_by_choosing(Arena *arena, Track *track, const WindowCall *call, FrameMethod **method) {
    Chooser *chooser = ARENA_NEW(arena, Chooser, 1);
    if (!chooser)
        return false;
    chooser->method =
        (FrameMethod){.evaluate = evaluate, .enter = enter, .sum_up = sum_up, .release = release, .looks_back = true};
    chooser->fan = (uint32_t)clamp_u64(track->step / (BATCH_ROWS / MOST_FAN), 2, MOST_FAN);
    chooser->accumulator = window_accumulator(track, call);
    chooser->goes_by_item = chooser->accumulator.items > 1;
    if (chooser->goes_by_item) {
        const Type item = *chooser->accumulator.arguments;
        chooser->accumulator = accumulator_for(track->ctx, call->aggregate.function, &item, true);
    }
    *method = &chooser->method;
    if (!frame_method_init(*method, track, call))
        return false;
    // A row of NULLs stands for rows of which none counts.
    const Schema *columns = &chooser->method.arguments.buffer.schema;
    for (uint32_t i = 0; i < columns->count; i++)
        chooser->method.arguments.fields[i].nullable = true;
    return batch_buffer_init(track->ctx, &chooser->chosen, columns) &&
           pile_init(track->ctx, &chooser->lump, columns, NULL, columns->count) &&
           pile_init(track->ctx, &chooser->below, columns, NULL, columns->count) &&
           pile_init(track->ctx, &chooser->method.pieces, columns, NULL, columns->count);
}
