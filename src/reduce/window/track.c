#include "reduce/window/track.h"

#include <assert.h>

// Adds the first of the rows, as far as they lie together, and takes those off `rows`.
static bool add_part(Track *track, const uint32_t *columns, Span *rows, Pile *pile) {
    const bool is_own = rows->first >= track->owned.first && rows->first < track->owned.end;
    const Span *held = is_own ? &track->owned : track->fetched;
    uint64_t before = 0;
    for (; !is_own && held + 1 < track->fetched + track->fetched_count && held->end <= rows->first; held++)
        before += held->end - held->first;
    assert((is_own || track->fetched_count) && held->first <= rows->first && rows->first < held->end);
    const Span part = span_overlap(*rows, *held);
    rows->first = part.end;
    return tape_read(is_own ? &track->own : &track->halo, columns,
                     (Span){before + part.first - held->first, before + part.end - held->first}, pile);
}

bool track_add(Track *track, const uint32_t *columns, Span rows, Pile *pile) {
    while (!span_is_empty(rows))
        if (!add_part(track, columns, &rows, pile))
            return false;
    return true;
}
