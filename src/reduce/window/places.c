// The value at one place of each frame: its n-th row, or its last.
#include "reduce/window/frames.h"

typedef struct {
    FrameMethod method;
    VectorBuffer results;
} Placer;

// The places of the frames from the first bounds to the last.
static Span places_between(const WindowCall *call, Span first, Span last) {
    const uint64_t number = (uint64_t)call->number;
    return call->function == WINDOW_LAST_VALUE
               ? (Span){max_u64(first.end, first.first + 1) - 1, last.end}
               : (Span){first.first + number - 1, min_u64(last.first + number, last.end)};
}

Span places_read(const WindowCall *call, const Stretch *stretch) {
    return places_between(call, (Span){stretch->begins.first, stretch->ends.first},
                          (Span){stretch->begins.end, stretch->ends.end});
}

// Each place is a bound plus `shift`, and counts if the frame has over `skipped` rows.
VECTORISED static void index_places(const Frames *frames, const uint64_t *bounds, uint64_t shift, uint64_t skipped,
                                    uint32_t none, uint32_t *restrict indices) {
    const uint64_t *begins = frames->begins;
    const uint64_t *ends = frames->ends;
    for (size_t i = 0, count = frames->count; i < count; i++)
        indices[i] = (int64_t)(ends[i] - begins[i]) > (int64_t)skipped ? (uint32_t)(bounds[i] + shift) : none;
}

static bool evaluate(FrameMethod *method, Frames *frames, Vector *results) {
    const WindowCall *call = method->call;
    const bool is_last = call->function == WINDOW_LAST_VALUE;
    const uint64_t *bounds = is_last ? frames->ends : frames->begins;
    const uint32_t count = frames->count = bounds_up_to(bounds, frames->count, bounds[0] + method->track->step - 1);
    const Span rows = places_between(call, (Span){frames->begins[0], frames->ends[0]},
                                     (Span){frames->begins[count - 1], frames->ends[count - 1]});
    Pile *values = &method->arguments;
    if (!frame_method_read(method, rows, values))
        return false;
    uint32_t indices[BATCH_ROWS];
    const uint64_t skipped = is_last ? 0 : (uint64_t)call->number - 1;
    index_places(frames, bounds, skipped - is_last - rows.first, skipped, values->rows, indices);
    return pile_add_null(values) && vector_gather(method->track->ctx, *pile_columns(values), values->fields->type,
                                                  indices, count, &((Placer *)method)->results, results);
}

static void release(FrameMethod *method) {
    vector_buffer_free(&((Placer *)method)->results);
}

bool frames_by_place(Arena *arena, Track *track, const WindowCall *call, FrameMethod **method) {
    Placer *placer = ARENA_NEW(arena, Placer, 1);
    if (!placer)
        return false;
    placer->method = (FrameMethod){.evaluate = evaluate, .release = release};
    *method = &placer->method;
    return frame_method_init(*method, track, call);
}
