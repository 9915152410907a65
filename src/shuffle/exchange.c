#include "shuffle/exchange.h"

#include "shuffle/world.h"

// A round stays in cache on few ranks, and keeps its messages large enough for a network on many.
static const uint64_t BYTES_PER_PEER = 256 * KIB;
static const uint64_t USUAL_ROUND = 16 * MIB;
static const uint64_t FEWEST_BYTES_PER_PEER = 32 * KIB;
static const uint64_t LARGEST_DEFAULT_ROUND = 128 * MIB;
static const uint64_t LARGEST_ROUND = 1024 * MIB;

enum { WIDEST_UNCHECKED = 64, MOST_UNCHECKED_RANKS = 64, MOST_RANK_PASSES = 6 };

// What one rank tells another before a round's payload.
typedef struct {
    uint64_t bytes;
    uint64_t row_bytes; // 0 for whole rows; else the size of the one row that these bytes are a piece of
} Parcel;

struct Exchange {
    Context *ctx;
    const RowLayout *layout;
    RowSink *receiver;
    size_t slot_bytes;
    char *outgoing, *incoming;
    Parcel *sent, *received;
    int *send_counts, *receive_counts, *offsets;
    Buffer *pieces; // for each rank, the part of an oversized row that has come so far
    uint64_t rounds;
};

static size_t slot_bytes(const Context *ctx) {
    const uint64_t peers = max_u64(1, ctx->ranks - 1);
    const uint64_t wanted = max_u64(min_u64(peers * BYTES_PER_PEER, USUAL_ROUND), peers * FEWEST_BYTES_PER_PEER);
    const uint64_t round = ctx->settings.round_bytes
                               ? min_u64(ctx->settings.round_bytes, LARGEST_ROUND)
                               : min_u64(wanted, min_u64(LARGEST_DEFAULT_ROUND, ctx->budget / 16));
    return max_u64(1, round / peers / WORD) * WORD;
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
        .outgoing = allocate(ctx, ranks - 1, slot_bytes(ctx)),
        .incoming = allocate(ctx, ranks - 1, slot_bytes(ctx)),
        .sent = allocate_zeroed(ctx, ranks, sizeof(Parcel)),
        .received = allocate(ctx, ranks, sizeof(Parcel)),
        .send_counts = allocate(ctx, ranks, sizeof(int)),
        .receive_counts = allocate(ctx, ranks, sizeof(int)),
        .offsets = allocate(ctx, ranks, sizeof(int)),
        .pieces = allocate_zeroed(ctx, ranks, sizeof(Buffer)),
    };
    if (failed(ctx)) {
        exchange_free(exchange);
        return NULL;
    }
    for (size_t rank = 0; rank < ranks; rank++)
        exchange->offsets[rank] = (int)((rank - (rank > ctx->rank)) * exchange->slot_bytes);
    return exchange;
}

void exchange_free(Exchange *exchange) {
    if (!exchange)
        return;
    for (uint32_t rank = 0; exchange->pieces && rank < exchange->ctx->ranks; rank++)
        buffer_free(&exchange->pieces[rank]);
    free(exchange->outgoing);
    free(exchange->incoming);
    free(exchange->sent);
    free(exchange->received);
    free(exchange->send_counts);
    free(exchange->receive_counts);
    free(exchange->offsets);
    free(exchange->pieces);
    free(exchange);
}

static bool deliver(Exchange *exchange, uint32_t source) {
    const Parcel parcel = exchange->received[source];
    const Bytes payload = {exchange->incoming + exchange->offsets[source], parcel.bytes};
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

static void transfer(Exchange *exchange) {
    const Context *ctx = exchange->ctx;
    MPI_Alltoall(exchange->sent, 2, MPI_UINT64_T, exchange->received, 2, MPI_UINT64_T, ctx->comm->mpi);
    for (uint32_t rank = 0; rank < ctx->ranks; rank++) {
        exchange->send_counts[rank] = (int)exchange->sent[rank].bytes;
        exchange->receive_counts[rank] = (int)exchange->received[rank].bytes;
        exchange->sent[rank] = (Parcel){0};
    }
    MPI_Alltoallv(exchange->outgoing, exchange->send_counts, exchange->offsets, MPI_BYTE, exchange->incoming,
                  exchange->receive_counts, exchange->offsets, MPI_BYTE, ctx->comm->mpi);
}

// `more` says whether this rank has more to send, and then whether any has.
static bool run_round(Exchange *exchange, bool *more) {
    Context *ctx = exchange->ctx;
    const Phase phase = meter_enter(ctx, PHASE_EXCHANGE);
    bool going = comm_agree_any(ctx, more);
    if (going && ctx->ranks > 1)
        transfer(exchange);
    exchange->rounds++;
    meter_enter(ctx, PHASE_PARTITION);
    for (uint32_t source = 0; going && source < ctx->ranks; source++)
        going = source == ctx->rank || deliver(exchange, source);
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
        memcpy(exchange->outgoing + exchange->offsets[rank], row + done, piece);
        exchange->sent[rank] = (Parcel){piece, whole ? 0 : size};
    }
    return whole || make_room(exchange);
}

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
            copy_row(exchange->outgoing + exchange->offsets[rank] + used, row, size);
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
VECTORISED static bool send_unchecked(Exchange *exchange, const RowBatch *batch, const uint32_t *ranks, size_t bytes) {
    const Context *ctx = exchange->ctx;
    char own[ROW_BATCH * WIDEST_UNCHECKED];
    char *cursors[MOST_UNCHECKED_RANKS];
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        if (bytes > exchange->slot_bytes - exchange->sent[rank].bytes && !make_room(exchange))
            return false;
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        cursors[rank] =
            rank == ctx->rank ? own : exchange->outgoing + exchange->offsets[rank] + exchange->sent[rank].bytes;
    WITH_ROW_WIDTH(exchange->layout, copy_to_cursors, cursors, ctx->ranks, batch, ranks);
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        if (rank != ctx->rank)
            exchange->sent[rank].bytes = (size_t)(cursors[rank] - exchange->outgoing - exchange->offsets[rank]);
    return rows_push_span(exchange->layout, (Bytes){own, (size_t)(cursors[ctx->rank] - own)}, exchange->receiver);
}

bool exchange_send(Exchange *exchange, const RowBatch *batch, const uint32_t *ranks) {
    const size_t width = row_width(exchange->layout);
    const bool unchecked = width && width <= WIDEST_UNCHECKED && exchange->ctx->ranks <= MOST_UNCHECKED_RANKS &&
                           4 * width * ROW_BATCH <= exchange->slot_bytes;
    return unchecked ? send_unchecked(exchange, batch, ranks, width * batch->count) : send_rows(exchange, batch, ranks);
}

bool exchange_finish(Exchange *exchange, uint64_t *rounds) {
    for (bool more = true; more;) {
        more = false;
        if (!run_round(exchange, &more))
            return false;
    }
    *rounds += exchange->rounds;
    return true;
}
