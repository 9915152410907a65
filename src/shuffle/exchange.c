// A rank has one slot of fixed size for each other rank, and starts a round when any slot is full; so a round's size is
// bounded whatever the skew. A rank's own rows are never sent. A round has four steps:
//
//  1. Agree that no rank has failed, and learn whether any has more to send.
//  2. Tell each rank the size of its parcel.
//  3. Move the parcels.
//  4. Push the rows that came to the receiver, which only stores them, so that no round starts within another.
//
// A rank that waits in a round is joined by the others when a slot of theirs fills, or when they finish. One that has
// finished joins rounds until all have. So all ranks run the same number of rounds, and see the end in the same one.
//
// A parcel holds whole rows, or one piece of a row that is larger than a slot. Between nodes there are two sets of
// slots: a round travels by MPI_Ialltoallv while the last one is delivered and the next is filled.
#include "shuffle/exchange.h"

#include "shuffle/world.h"

#include <assert.h>

// Within a node, longer rounds even out the ranks' pace. Between nodes, short ones keep the links busy.
static const uint64_t BYTES_PER_NEAR_PEER = 1 * MIB;
static const uint64_t BYTES_PER_FAR_PEER = 256 * KIB;
static const uint64_t USUAL_ROUND = 16 * MIB;
static const uint64_t FEWEST_BYTES_PER_PEER = 32 * KIB;
static const uint64_t MOST_BUFFER_BYTES = 256 * MIB;
static const uint64_t LARGEST_ROUND = 1024 * MIB;

enum { WIDEST_UNCHECKED = 64, MOST_UNCHECKED_RANKS = 64, MOST_RANK_PASSES = 6, BATCHES_PER_NUDGE = 16 };

// What one rank tells another before a round's payload.
typedef struct {
    uint64_t bytes;     // in the slot
    uint64_t row_bytes; // 0 for whole rows; else the size of the one row that these bytes are a piece of
} Parcel;

// The buffers of one round.
typedef struct {
    char *outgoing, *incoming;         // a slot for each other rank
    Parcel *received;                  // by rank
    int *send_counts, *receive_counts; // by rank, for MPI
} Round;

struct Exchange {
    Context *ctx;
    const RowLayout *layout;
    RowSink *receiver;   // gets this rank's rows, its own too
    size_t slot_bytes;   // the same on all ranks
    Round filling;       // takes the rows that are sent now
    Parcel *sent;        // by rank: what its slot in `filling` holds
    int *offsets;        // by rank: where its slot begins
    Buffer *pieces;      // for each rank, the part of an oversized row that has come so far
    uint64_t rounds;     // so far
    bool overlaps;       // a round travels while the next is filled; the same on all ranks
    Round travelling;    // if it overlaps: the round that MPI has in hand
    MPI_Request request; // of that round, or MPI_REQUEST_NULL
    uint64_t batches;    // sent so far, to nudge MPI now and then
};

// Within a node the ranks' own cores do the copying, so there is nothing to overlap.
static bool should_overlap(const Context *ctx) {
    const Overlap wish = ctx->settings.overlap;
    return ctx->ranks > 1 && (wish == OVERLAP_AUTO ? comm_node(ctx).ranks < ctx->ranks : wish == OVERLAP_ON);
}

static size_t slot_bytes(const Context *ctx) {
    const uint64_t peers = max_u64(1, ctx->ranks - 1);
    const uint64_t per_peer = should_overlap(ctx) ? BYTES_PER_FAR_PEER : BYTES_PER_NEAR_PEER;
    const uint64_t wanted = max_u64(min_u64(peers * per_peer, USUAL_ROUND), peers * FEWEST_BYTES_PER_PEER);
    const uint64_t most = min_u64(MOST_BUFFER_BYTES, ctx->budget / 8) / (should_overlap(ctx) ? 4 : 2);
    const uint64_t round =
        ctx->settings.round_bytes ? min_u64(ctx->settings.round_bytes, LARGEST_ROUND) : min_u64(wanted, most);
    return max_u64(1, round / peers / WORD) * WORD;
}

static Round round_create(Context *ctx) {
    return (Round){allocate(ctx, ctx->ranks - 1, slot_bytes(ctx)), allocate(ctx, ctx->ranks - 1, slot_bytes(ctx)),
                   allocate_zeroed(ctx, ctx->ranks, sizeof(Parcel)), allocate(ctx, ctx->ranks, sizeof(int)),
                   allocate(ctx, ctx->ranks, sizeof(int))};
}

static void round_free(Round *round) {
    free(round->outgoing);
    free(round->incoming);
    free(round->received);
    free(round->send_counts);
    free(round->receive_counts);
}

Exchange *exchange_create(Context *ctx, const RowLayout *layout, RowSink *receiver) {
    Exchange *exchange = allocate_zeroed(ctx, 1, sizeof *exchange);
    if (!exchange)
        return NULL;
    const size_t ranks = ctx->ranks;
    *exchange = (Exchange){
        .ctx = ctx,
        .layout = layout,
        .receiver = receiver,
        .slot_bytes = slot_bytes(ctx),
        .filling = round_create(ctx),
        .sent = allocate_zeroed(ctx, ranks, sizeof(Parcel)),
        .offsets = allocate(ctx, ranks, sizeof(int)),
        .pieces = allocate_zeroed(ctx, ranks, sizeof(Buffer)),
        .overlaps = should_overlap(ctx),
        .travelling = should_overlap(ctx) ? round_create(ctx) : (Round){0},
        .request = MPI_REQUEST_NULL,
    };
    if (failed(ctx)) {
        exchange_free(exchange);
        return NULL;
    }
    for (size_t rank = 0; rank < ranks; rank++)
        exchange->offsets[rank] = (int)((rank - (rank > ctx->rank)) * exchange->slot_bytes);
    return exchange;
}

// Safe after a failure too: all ranks have started the round, and each calls MPI at least to listen for alarms.
static void await_round(Exchange *exchange) {
    if (exchange->request != MPI_REQUEST_NULL)
        MPI_Wait(&exchange->request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): see transfer()
}

// Most MPIs move a message only while they are called.
static void nudge_round(Exchange *exchange) {
    int unused = 0;
    if (exchange->request != MPI_REQUEST_NULL)
        MPI_Test(&exchange->request, &unused, MPI_STATUS_IGNORE);
}

// Rounds carry no name, so those of two exchanges must not mingle.
static void claim_rounds(const Exchange *exchange) {
    assert(!exchange->ctx->exchange || exchange->ctx->exchange == exchange || failed(exchange->ctx));
    exchange->ctx->exchange = exchange;
}

static void release_rounds(const Exchange *exchange) {
    if (exchange->ctx->exchange == exchange)
        exchange->ctx->exchange = NULL;
}

void exchange_free(Exchange *exchange) {
    if (!exchange)
        return;
    release_rounds(exchange);
    await_round(exchange);
    for (uint32_t rank = 0; exchange->pieces && rank < exchange->ctx->ranks; rank++)
        buffer_free(&exchange->pieces[rank]);
    round_free(&exchange->filling);
    round_free(&exchange->travelling);
    free(exchange->sent);
    free(exchange->offsets);
    free(exchange->pieces);
    free(exchange);
}

static bool deliver_parcel(Exchange *exchange, const Round *round, uint32_t source) {
    const Parcel parcel = round->received[source];
    const Bytes payload = {round->incoming + exchange->offsets[source], parcel.bytes};
    if (!parcel.row_bytes)
        return rows_push_span(exchange->layout, payload, exchange->receiver);
    Buffer *row = &exchange->pieces[source];
    if (!buffer_reserve(exchange->ctx, row, parcel.row_bytes) ||
        !buffer_append(exchange->ctx, row, payload.data, payload.size))
        return false;
    if (row->size < parcel.row_bytes)
        return true;
    const bool delivered = rows_push_span(exchange->layout, buffer_bytes(row), exchange->receiver);
    buffer_free(row);
    return delivered;
}

static bool deliver(Exchange *exchange, const Round *round) {
    meter_enter(exchange->ctx, PHASE_PARTITION);
    for (uint32_t source = 0; source < exchange->ctx->ranks; source++) {
        if (source != exchange->ctx->rank && !deliver_parcel(exchange, round, source))
            return false;
        nudge_round(exchange);
    }
    return true;
}

// Leaves in `filling` a round that has arrived: this one or, if they overlap, the one before.
static void transfer(Exchange *exchange) {
    const Context *ctx = exchange->ctx;
    const Round round = exchange->filling;
    MPI_Alltoall(exchange->sent, 2, MPI_UINT64_T, round.received, 2, MPI_UINT64_T, ctx->comm->mpi);
    for (uint32_t rank = 0; rank < ctx->ranks; rank++) {
        assert(exchange->sent[rank].bytes <= exchange->slot_bytes &&
               round.received[rank].bytes <= exchange->slot_bytes);
        round.send_counts[rank] = (int)exchange->sent[rank].bytes;
        round.receive_counts[rank] = (int)round.received[rank].bytes;
        exchange->sent[rank] = (Parcel){0};
    }
    if (!exchange->overlaps) {
        MPI_Alltoallv(round.outgoing, round.send_counts, exchange->offsets, MPI_BYTE, round.incoming,
                      round.receive_counts, exchange->offsets, MPI_BYTE, ctx->comm->mpi);
        return;
    }
    await_round(exchange);
    MPI_Ialltoallv(round.outgoing, round.send_counts, exchange->offsets, MPI_BYTE, round.incoming, round.receive_counts,
                   exchange->offsets, MPI_BYTE, ctx->comm->mpi, &exchange->request);
    exchange->filling = exchange->travelling;
    exchange->travelling = round;
}

// `more` says whether this rank has more to send, and then whether any has.
static bool run_round(Exchange *exchange, bool *more) {
    Context *ctx = exchange->ctx;
    const Phase phase = meter_enter(ctx, PHASE_EXCHANGE);
    bool going = comm_agree_any(ctx, more);
    if (going && ctx->ranks > 1)
        transfer(exchange);
    exchange->rounds++;
    going = going && deliver(exchange, &exchange->filling);
    if (going && exchange->overlaps && !*more) {
        meter_enter(ctx, PHASE_EXCHANGE);
        await_round(exchange);
        going = deliver(exchange, &exchange->travelling);
    }
    meter_enter(ctx, phase);
    return going;
}

static bool make_room(Exchange *exchange) {
    bool more = true;
    return run_round(exchange, &more);
}

// Sends a row that does not fit what is left of its slot, in pieces if it is larger than a whole one.
static bool send_after_round(Exchange *exchange, uint32_t rank, const char *row, size_t size) {
    const bool whole = size <= exchange->slot_bytes;
    for (size_t done = 0; done < size; done += exchange->slot_bytes) {
        if (exchange->sent[rank].bytes && !make_room(exchange))
            return false;
        const size_t piece = min_u64(size - done, exchange->slot_bytes);
        memcpy(exchange->filling.outgoing + exchange->offsets[rank], row + done, piece);
        exchange->sent[rank] = (Parcel){piece, whole ? 0 : size};
    }
    return whole || make_room(exchange);
}

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
static bool send_rows(Exchange *exchange, const RowBatch *batch, const uint32_t *ranks) {
    RowBatch mine;
    uint32_t theirs[ROW_BATCH];
    for (size_t i = 0, count = batch->count, me = exchange->ctx->rank; i < count; i++)
        theirs[i] = ranks[i] ^ (uint32_t)me;
    rows_pick(batch, theirs, MARK_ZERO, &mine);
    const uint32_t leaving = pick_marked(theirs, MARK_NONZERO, NULL, batch->count, theirs);
    for (size_t i = 0; i < leaving; i++) {
        const char *row = batch->rows[theirs[i]];
        const uint32_t rank = ranks[theirs[i]];
        const size_t size = row_size(exchange->layout, row);
        const size_t used = exchange->sent[rank].bytes;
        if (size <= exchange->slot_bytes - used) {
            copy_row(exchange->filling.outgoing + exchange->offsets[rank] + used, row, size);
            exchange->sent[rank].bytes += size;
        } else if (!send_after_round(exchange, rank, row, size)) {
            return false;
        }
    }
    return exchange->receiver->push(exchange->receiver, &mine);
}

// A pass for each rank: its rows are picked, and then copied with no store waiting for another.
ALWAYS_INLINE void copy_by_rank(char **cursors, uint32_t cursor_count, const RowBatch *batch, const uint32_t *ranks,
                                size_t width) {
    for (uint32_t rank = 0; rank < cursor_count; rank++) {
        uint32_t positions[ROW_BATCH];
        for (size_t i = 0, count = batch->count; i < count; i++)
            positions[i] = ranks[i] ^ rank;
        const size_t count = pick_marked(positions, MARK_ZERO, NULL, batch->count, positions);
        char *target = cursors[rank];
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            copy_row(target + i * width, batch->rows[positions[i]], width);
        cursors[rank] += count * width;
    }
}
// NOLINTEND(clang-analyzer-core.*)

ALWAYS_INLINE void copy_to_cursors(char **restrict cursors, uint32_t cursor_count, const RowBatch *batch,
                                   const uint32_t *ranks, size_t width) {
    if (cursor_count <= MOST_RANK_PASSES) {
        copy_by_rank(cursors, cursor_count, batch, ranks, width);
        return;
    }
    for (size_t i = 0, count = batch->count; i < count; i++) {
        char *target = cursors[ranks[i]];
        cursors[ranks[i]] = target + width;
        copy_row(target, batch->rows[i], width);
    }
}

// With few ranks and short rows, every slot can be given room for the whole batch, and then no row needs a test.
VECTORISED static bool send_unchecked(Exchange *exchange, const RowBatch *batch, const uint32_t *ranks, size_t width) {
    const Context *ctx = exchange->ctx;
    const size_t bytes = width * batch->count;
    char own[ROW_BATCH * WIDEST_UNCHECKED];
    char *cursors[MOST_UNCHECKED_RANKS];
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        if (bytes > exchange->slot_bytes - exchange->sent[rank].bytes && !make_room(exchange))
            return false;
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        cursors[rank] =
            rank == ctx->rank ? own : exchange->filling.outgoing + exchange->offsets[rank] + exchange->sent[rank].bytes;
    WITH_ROW_WIDTH(width, copy_to_cursors, cursors, ctx->ranks, batch, ranks);
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        if (rank != ctx->rank)
            exchange->sent[rank].bytes = (size_t)(cursors[rank] - exchange->filling.outgoing - exchange->offsets[rank]);
    return rows_push_span(exchange->layout, (Bytes){own, (size_t)(cursors[ctx->rank] - own)}, exchange->receiver);
}

bool exchange_send(Exchange *exchange, const RowBatch *batch, const uint32_t *ranks) {
    assert(batch->count <= ROW_BATCH);
    claim_rounds(exchange);
    if (++exchange->batches % BATCHES_PER_NUDGE == 0)
        nudge_round(exchange);
    const size_t width = batch_row_width(exchange->layout, batch);
    const bool unchecked = width && width <= WIDEST_UNCHECKED && exchange->ctx->ranks <= MOST_UNCHECKED_RANKS &&
                           4 * width * ROW_BATCH <= exchange->slot_bytes;
    return unchecked ? send_unchecked(exchange, batch, ranks, width) : send_rows(exchange, batch, ranks);
}

bool exchange_finish(Exchange *exchange, uint64_t *rounds) {
    claim_rounds(exchange);
    for (bool more = true; more;) {
        more = false;
        if (!run_round(exchange, &more))
            return false;
    }
    release_rounds(exchange);
    *rounds += exchange->rounds;
    return true;
}
