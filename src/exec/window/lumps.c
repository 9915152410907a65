// The ranks list their lumps to each other. The ends of all of them, and the borders between ranks, cut the rows into
// pieces, so that every lump is a run of whole pieces. Each rank sums up its own pieces, which reads a row once however
// many lumps hold it, and all ranks get all pieces. There are a few for each rank.
#include "exec/window/across.h"
#include "shuffle/comm.h"

// Adds the rank's pieces to `pieces`, and their first rows to `firsts`. `bounds` has room for two for each lump.
static bool sum_up_pieces(FrameMethod *method, const Span *lumps, size_t count, uint64_t *bounds, Pile *pieces,
                          Buffer *firsts) {
    uint64_t *begins = bounds;
    uint64_t *ends = bounds + count;
    size_t own = 0;
    for (size_t i = 0; i < count; i++) {
        const Span part = span_overlap(lumps[i], method->track->owned);
        begins[own] = part.first;
        ends[own] = part.end;
        own += !span_is_empty(part);
    }
    qsort(begins, own, sizeof *begins, compare_u64);
    qsort(ends, own, sizeof *ends, compare_u64);
    for (size_t begun = 0, ended = 0, row = 0; ended < own;) {
        const bool begins_next = begun < own && begins[begun] <= ends[ended];
        const Span rows = {row, begins_next ? begins[begun] : ends[ended]};
        const Vector *piece = NULL;
        if (begun > ended && !span_is_empty(rows) &&
            (!method->sum_up(method, rows, &piece) || !pile_add(pieces, piece, 0, 1) ||
             !buffer_append(method->track->ctx, firsts, &rows.first, sizeof rows.first)))
            return false;
        row = rows.end;
        begun += begins_next;
        ended += !begins_next;
    }
    return true;
}

static bool share_pieces(Arena *arena, WindowState *state, const Span *lumps, size_t count) {
    Context *ctx = arena->ctx;
    FrameMethod *method = state->method;
    const Schema *columns = &method->pieces.buffer.schema;
    uint64_t *bounds = allocate(ctx, 2 * count, sizeof *bounds);
    Pile mine;
    Buffer my_firsts = {0};
    Buffer firsts = {0};
    const bool shared = pile_init(ctx, &mine, columns, NULL, columns->count) && bounds &&
                        sum_up_pieces(method, lumps, count, bounds, &mine, &my_firsts) &&
                        comm_gather_all(ctx, buffer_bytes(&my_firsts), &firsts) &&
                        piles_gather(arena, &mine, &method->pieces);
    for (Stretch *stretch = state->stretches; shared && stretch < state->stretches + state->stretch_count; stretch++) {
        const Span lump = stretch_lump(stretch);
        for (uint32_t i = 0; !span_is_empty(lump) && i < method->pieces.rows; i++) {
            stretch->pieces.first += ((const uint64_t *)firsts.data)[i] < lump.first;
            stretch->pieces.end += ((const uint64_t *)firsts.data)[i] < lump.end;
        }
    }
    pile_free(&mine);
    buffer_free(&my_firsts);
    buffer_free(&firsts);
    free(bounds);
    return shared;
}

bool window_share_lumps(Arena *arena, WindowState *state) {
    if (!state->method || !state->method->sum_up)
        return true;
    Span mine[MOST_STRETCHES];
    size_t count = 0;
    for (uint32_t i = 0; i < state->stretch_count; i++) {
        mine[count] = stretch_lump(&state->stretches[i]);
        count += !span_is_empty(mine[count]);
    }
    Buffer all = {0};
    const bool shared = comm_gather_all(arena->ctx, (Bytes){(const char *)mine, count * sizeof *mine}, &all) &&
                        (!all.size || share_pieces(arena, state, (const Span *)all.data, all.size / sizeof(Span)));
    buffer_free(&all);
    return shared;
}
