// An aggregate whose state can give rows back. One state slides along the frames, so each row enters and leaves once.
// The state is exact, so a result is that of its frame's rows alone, whatever has passed through before.
//
// The state holds the rows `held`. A lump is merged into it whole, and never leaves: the next stretch starts afresh. A
// holistic or DISTINCT aggregate has no pieces, and its state keeps the frame's values.
#include "reduce/group/aggregate_function.h"
#include "reduce/holistic/moving.h"
#include "reduce/window/frames.h"

typedef struct {
    FrameMethod method; // its arguments are those that enter
    Accumulator accumulator;
    Moving *moving; // in place of the accumulator, or NULL
    Pile leaving;
    Vector partial;
    Span held;
    bool is_stale; // the state is not that of `held`
    bool has_lump;
} Slider;

static bool keeps_values(const WindowCall *call) {
    return call->distinct || aggregate_info(call->aggregate.function)->is_holistic;
}

bool aggregate_slides(const Track *track, const WindowCall *call) {
    if (keeps_values(call))
        return true;
    const Accumulator accumulator = window_accumulator(track, call);
    return accumulator_slides(&accumulator);
}

static bool clear(Slider *slider, uint64_t row) {
    slider->held = (Span){row, row};
    if (slider->moving) {
        moving_clear(slider->moving);
        return true;
    }
    accumulator_reset(&slider->accumulator);
    return accumulator_cover(&slider->accumulator, SOLE_GROUP);
}

// From an unbounded start rows leave only all together, with their partition.
static bool drops_rows(const Slider *slider) {
    return slider->method.call->frame.start.kind != EDGE_UNBOUNDED;
}

// No edge moves by more than the track's step.
static bool slide(Slider *slider, const Frames *frames, Vector *results) {
    FrameMethod *method = &slider->method;
    const Span from = slider->held;
    const Span to = slider->held = (Span){frames->begins[frames->count - 1], frames->ends[frames->count - 1]};
    if (!frame_method_read(method, (Span){from.end, to.end}, &method->arguments) ||
        !frame_method_read(method, (Span){from.first, drops_rows(slider) ? to.first : from.first}, &slider->leaving))
        return false;
    const Slide steps = {.begin = from.first,
                         .end = from.end,
                         .leaving = drops_rows(slider) ? pile_columns(&slider->leaving) : NULL,
                         .entering = pile_columns(&method->arguments),
                         .leaving_rows = slider->leaving.rows,
                         .entering_rows = method->arguments.rows,
                         .begins = frames->begins,
                         .ends = frames->ends,
                         .steps = frames->count};
    return slider->moving ? moving_slide(slider->moving, &steps, results)
                          : accumulator_slide(&slider->accumulator, &steps, results);
}

// Slides with no results until `frame` is at most `slack` rows away.
static bool approach(Slider *slider, Span frame, uint64_t slack) {
    const Track *track = slider->method.track;
    const Span *held = &slider->held;
    while (frame.first - held->first > slack || frame.end - held->end > slack) {
        const Span next = {min_u64(frame.first, held->first + track->step),
                           min_u64(frame.end, held->end + track->step)};
        if (!slide(slider, &(Frames){&next.first, &next.end, 1}, NULL) || !progress_advance(track->ctx, 0))
            return false;
    }
    return true;
}

static bool restart(Slider *slider, uint64_t row) {
    const FrameMethod *method = &slider->method;
    const Span lump = stretch_lump(method->stretch);
    const Span pieces = method->stretch->pieces;
    slider->is_stale = false;
    slider->has_lump = !span_is_empty(pieces);
    if (!clear(slider, row) || (slider->has_lump && !approach(slider, (Span){row, lump.first}, 0)))
        return false;
    for (uint64_t first = pieces.first; first < pieces.end; first += BATCH_ROWS)
        if (!accumulator_merge(&slider->accumulator, NULL,
                               vector_slice(*pile_columns(&method->pieces), method->pieces.fields->type, first),
                               (uint32_t)min_u64(BATCH_ROWS, pieces.end - first)))
            return false;
    slider->held.end = slider->has_lump ? lump.end : row;
    return true;
}

static bool enter(FrameMethod *method) {
    Slider *slider = (Slider *)method;
    slider->is_stale |= slider->has_lump || !span_is_empty(method->stretch->pieces);
    return true;
}

static bool evaluate(FrameMethod *method, Frames *frames, Vector *results) {
    Slider *slider = (Slider *)method;
    const Span *held = &slider->held;
    const Span first = {frames->begins[0], frames->ends[0]};
    const uint32_t step = method->track->step;
    const bool goes_back = first.first < held->first || first.end < held->end;
    const bool leaves_all = first.first >= held->end && first.first > held->first;
    if (((slider->is_stale || goes_back || leaves_all) && !restart(slider, first.first)) ||
        !approach(slider, first, step))
        return false;
    frames->count = bounds_up_to(frames->ends, frames->count, held->end + step);
    if (drops_rows(slider))
        frames->count = bounds_up_to(frames->begins, frames->count, held->first + step);
    if (slider->moving)
        frames->count = (uint32_t)min_u64(frames->count, moving_most_steps(slider->moving));
    return slide(slider, frames, results);
}

static bool sum_up(FrameMethod *method, Span rows, const Vector **piece) {
    Slider *slider = (Slider *)method;
    if (!clear(slider, 0))
        return false;
    for (; !span_is_empty(rows); rows.first += method->arguments.rows)
        if (!frame_method_read(method, track_step(method->track, rows), &method->arguments) ||
            !accumulator_update(&slider->accumulator, NULL, pile_columns(&method->arguments), method->arguments.rows) ||
            !progress_advance(method->track->ctx, 0))
            return false;
    *piece = &slider->partial;
    return accumulator_partials(&slider->accumulator, SOLE_GROUP, 1, &slider->partial);
}

static void release(FrameMethod *method) {
    Slider *slider = (Slider *)method;
    if (slider->moving)
        moving_free(slider->moving);
    accumulator_free(&slider->accumulator);
    pile_free(&slider->leaving);
}

bool frames_by_sliding(Arena *arena, Track *track, const WindowCall *call, Type result, FrameMethod **method) {
    const Aggregate *aggregate = &call->aggregate;
    Slider *slider = ARENA_NEW(arena, Slider, 1);
    Type *types = ARENA_NEW(arena, Type, aggregate->column_count);
    if (!slider || !types)
        return false;
    *slider = (Slider){.method = {.evaluate = evaluate, .enter = enter, .release = release}, .is_stale = true};
    *method = &slider->method;
    if (!frame_method_init(*method, track, call) ||
        !pile_init(track->ctx, &slider->leaving, &track->own.schema, aggregate->columns, aggregate->column_count))
        return false;
    if (keeps_values(call)) {
        for (uint32_t i = 0; i < aggregate->column_count; i++)
            types[i] = slider->leaving.fields[i].type;
        slider->moving = moving_create(track->ctx, aggregate, call->distinct, types, result);
        return slider->moving != NULL;
    }
    slider->accumulator = window_accumulator(track, call);
    slider->method.sum_up = sum_up;
    const Field partial = accumulator_partial_field(&slider->accumulator);
    return pile_init(track->ctx, &slider->method.pieces, &(Schema){&partial, 1}, NULL, 1);
}
