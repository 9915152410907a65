// The ways to work out a function over frames.
//
// A rank's rows are cut into a few stretches, in each of which the frames' two edges keep to known zones. Where the
// zones do not meet, the rows between them are in every frame of the stretch. These are its lump. Most aggregates need
// only the lump's pieces, each summed up in one row by the rank that has it, so a long frame moves no more than a short
// one.
#pragma once

#include "reduce/group/accumulator.h"
#include "reduce/window/track.h"
#include "reduce/window/window.h"

enum { FRAME_START, FRAME_END, FRAME_EDGES };

typedef struct {
    Span rows;
    Span sought[FRAME_EDGES]; // the zones of the edges as they are written, where an end may lie before its start
    Span begins, ends;        // each edge lies in its zone, or at the zone's end
    Span pieces;              // of the lump, as rows of FrameMethod.pieces
} Stretch;

static inline Span stretch_lump(const Stretch *stretch) {
    return (Span){stretch->begins.end, stretch->ends.first};
}

// The frames of some rows. Neither array descends, and no frame is negative.
typedef struct {
    const uint64_t *begins, *ends;
    uint32_t count;
} Frames;

// How many of the first `count` bounds are at most `most`.
static inline uint32_t bounds_up_to(const uint64_t *bounds, uint32_t count, uint64_t most) {
    uint32_t within = 0;
    for (; count > 1; count -= count / 2)
        within += bounds[within + count / 2 - 1] <= most ? count / 2 : 0;
    return within + (count && bounds[within] <= most);
}

typedef struct FrameMethod FrameMethod;
struct FrameMethod {
    // Gives the results of the first frames, at least one, and lowers `count` to their number.
    bool (*evaluate)(FrameMethod *method, Frames *frames, Vector *results);

    // Comes before the frames of each stretch. May be NULL.
    bool (*enter)(FrameMethod *method);

    // Sums up some of the rank's rows in one row with the columns of `pieces`. NULL where rows are needed as they are.
    bool (*sum_up)(FrameMethod *method, Span rows, const Vector **piece);

    // Frees what it holds beside the members here.
    void (*release)(FrameMethod *method);

    Track *track;
    const WindowCall *call; // whose arguments are columns of the track
    const Stretch *stretch; // the one at hand
    Pile arguments;
    Pile pieces;     // of the lumps, in the order of their rows
    bool looks_back; // at rows that the last frame has left behind
};

// Each makes a method in the arena for the calls that it suits. Free it even when this fails.
bool frames_by_sliding(Arena *arena, Track *track, const WindowCall *call, Type result, FrameMethod **method);
bool frames_by_choosing(Arena *arena, Track *track, const WindowCall *call, FrameMethod **method);
bool frames_by_place(Arena *arena, Track *track, const WindowCall *call, FrameMethod **method);

// Whether an aggregate suits frames_by_sliding(). The others suit frames_by_choosing().
bool aggregate_slides(const Track *track, const WindowCall *call);

// The rows that frames_by_place() reads in a stretch.
Span places_read(const WindowCall *call, const Stretch *stretch);

// Readies the members that all methods have.
static inline bool frame_method_init(FrameMethod *method, Track *track, const WindowCall *call) {
    method->track = track;
    method->call = call;
    return pile_init(track->ctx, &method->arguments, &track->own.schema, call->aggregate.columns,
                     call->aggregate.column_count);
}

static inline bool frame_method_read(FrameMethod *method, Span rows, Pile *pile) {
    return track_read(method->track, method->call->aggregate.columns, rows, pile);
}

// For an aggregate that is not holistic.
static inline Accumulator window_accumulator(const Track *track, const WindowCall *call) {
    Type types[MOST_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < call->aggregate.column_count; i++)
        types[i] = track->own.schema.fields[call->aggregate.columns[i]].type;
    return accumulator_for(track->ctx, call->aggregate.function, types, true);
}
