// The agreement is one MPI_Allreduce that finds the lowest failing rank. Every collective here, and every round of an
// exchange, begins with it. So whichever of them each rank has reached, the calls that meet are alike, and the ranks go
// on to the rest of an operation only if none has failed. Nothing may fail between an agreement and the calls that it
// guards: an operation that must allocate does so first, or agrees again.
//
// On a failure, that rank broadcasts its status and message. Alarms that are still under way are then received, until a
// sum shows that none is left, so that none can stop a later statement.
#include "shuffle/world.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>

// MPI counts are ints, so anything larger goes in pieces.
enum { PIECE_BYTES = 1 << 30 };

typedef enum { TAG_DATA, TAG_ALARM } Tag;

static bool hear_alarm(Context *ctx) {
    Comm *comm = ctx->comm;
    // The first probe may only fetch a message.
    for (int misses = 0; misses < 2;) {
        int waiting = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_ALARM, comm->mpi, &waiting, &status);
        misses += !waiting;
        if (!waiting)
            continue;
        MPI_Recv(NULL, 0, MPI_BYTE, status.MPI_SOURCE, TAG_ALARM, comm->mpi, MPI_STATUS_IGNORE);
        comm->alarms_received++;
        comm->heard_lower_rank |= status.MPI_SOURCE < (int)ctx->rank;
    }
    return comm->alarms_received > 0;
}

// The others may be hours from their next collective. The messages are empty, so no buffer has to outlive the call.
// When all ranks fail at once, as on a signal, each soon hears from the one before it, and leaves the task to the
// lowest.
static void raise_alarm(Context *ctx) {
    Comm *comm = ctx->comm;
    for (uint32_t step = 1; step < ctx->ranks && !(hear_alarm(ctx) && comm->heard_lower_rank); step++) {
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_BYTE, (int)((ctx->rank + step) % ctx->ranks), TAG_ALARM, comm->mpi, &request);
        MPI_Request_free(&request);
        comm->alarms_sent++; // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): clear_alarms() sees it arrive
    }
}

static void clear_alarms(Context *ctx) {
    Comm *comm = ctx->comm;
    for (int64_t under_way = 1; under_way;) {
        (void)hear_alarm(ctx);
        under_way = comm->alarms_sent - comm->alarms_received;
        MPI_Allreduce(MPI_IN_PLACE, &under_way, 1, MPI_INT64_T, MPI_SUM, comm->mpi);
    }
    comm->alarms_sent = comm->alarms_received = 0;
    comm->heard_lower_rank = false;
}

void comm_library_name(char *text, size_t size) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    char *end = version;
    for (const char *c = version; *c && *c != ',' && *c != '\n'; c++)
        if ((*c != ' ' && *c != '\t') || (end > version && end[-1] != ' '))
            *end++ = (char)(*c == '\t' ? ' ' : *c);
    (void)snprintf(text, size, "%.*s", (int)(end - version), version);
}

bool comm_check(Context *ctx, const void *communicator) {
    MPI_Comm given = *(const MPI_Comm *)communicator;
    int has_started = 0;
    int has_ended = 0;
    int joins_two = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return fail(ctx, STATUS_USAGE, "MPI is not running; make a context between MPI_Init and MPI_Finalize");
    if (given != MPI_COMM_NULL)
        MPI_Comm_test_inter(given, &joins_two);
    return (given != MPI_COMM_NULL && !joins_two) ||
           fail(ctx, STATUS_USAGE, "the communicator is MPI_COMM_NULL or an intercommunicator");
}

static NodePlace find_node_place(MPI_Comm all) {
    MPI_Comm node;
    int rank = 0;
    int ranks = 1;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &ranks);
    MPI_Comm_free(&node);
    return (NodePlace){(uint32_t)rank, (uint32_t)ranks};
}

bool comm_attach(Context *ctx, const void *communicator) {
    MPI_Comm given = *(const MPI_Comm *)communicator;
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(given, &rank);
    MPI_Comm_size(given, &ranks);
    ctx->rank = (uint32_t)rank;
    ctx->ranks = (uint32_t)ranks;

    // A rank that cannot allocate still has to tell the others.
    Comm duplicate = {0};
    MPI_Comm_dup(given, &duplicate.mpi);
    MPI_Comm_set_errhandler(duplicate.mpi, MPI_ERRORS_ARE_FATAL);
    duplicate.node = find_node_place(duplicate.mpi);
    Comm *kept = allocate(ctx, 1, sizeof *kept);
    ctx->comm = &duplicate;
    const bool attached = comm_agree(ctx) && kept;
    ctx->comm = attached ? kept : NULL;
    if (attached) {
        *kept = duplicate;
        ctx->hear_alarm = ranks > 1 ? hear_alarm : NULL;
    } else {
        MPI_Comm_free(&duplicate.mpi);
        free(kept);
    }
    return attached;
}

void comm_detach(Context *ctx) {
    if (!ctx->comm)
        return;
    MPI_Comm_free(&ctx->comm->mpi);
    free(ctx->comm);
    ctx->hear_alarm = NULL;
    ctx->comm = NULL;
}

static void share_failure(Context *ctx, int failing_rank) {
    int status = (int)ctx->status;
    MPI_Bcast(&status, 1, MPI_INT, failing_rank, ctx->comm->mpi);
    MPI_Bcast(ctx->message, MESSAGE_BYTES, MPI_CHAR, failing_rank, ctx->comm->mpi);
    ctx->status = (Status)status;
    ctx->failure_shared = true;
    ctx->failure_heard = false;
}

bool comm_agree_any(Context *ctx, bool *flag) {
    if (ctx->ranks == 1 || !ctx->comm)
        ctx->failure_shared = failed(ctx);
    if (ctx->ranks == 1 || !ctx->comm || ctx->failure_shared)
        return !failed(ctx);
    const bool own_failure = failed(ctx) && !ctx->failure_heard;
    // Before the work starts, all ranks are near a collective, and mostly fail alike.
    if (own_failure && (ctx->meter.activity || ctx->status == STATUS_STOPPED))
        raise_alarm(ctx);
    int least[2] = {own_failure ? (int)ctx->rank : INT_MAX, !*flag};
    MPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_INT, MPI_MIN, ctx->comm->mpi);
    *flag = !least[1];
    if (least[0] != INT_MAX) {
        share_failure(ctx, least[0]);
        clear_alarms(ctx);
    }
    return !failed(ctx);
}

bool comm_agree(Context *ctx) {
    assert(!ctx->exchange || failed(ctx)); // it would pair with another rank's round
    bool unused = false;
    return comm_agree_any(ctx, &unused);
}

NodePlace comm_node(const Context *ctx) {
    return ctx->comm ? ctx->comm->node : (NodePlace){0, 1};
}

static bool reduce(Context *ctx, uint64_t *values, size_t count, MPI_Datatype type, MPI_Op op) {
    if (!comm_agree(ctx))
        return false;
    if (ctx->ranks > 1 && count)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, op, ctx->comm->mpi);
    return true;
}

bool comm_sum(Context *ctx, uint64_t *values, size_t count) {
    return reduce(ctx, values, count, MPI_UINT64_T, MPI_SUM);
}

bool comm_or(Context *ctx, uint64_t *values, size_t count) {
    return reduce(ctx, values, count, MPI_UINT64_T, MPI_BOR);
}

static void flip_top_bits(uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] ^= (uint64_t)1 << 63;
}

// MPICH 4.0 compares unsigned values as signed. With the top bit flipped, the signed order is the unsigned one.
bool comm_max(Context *ctx, uint64_t *values, size_t count) {
    flip_top_bits(values, count);
    const bool reduced = reduce(ctx, values, count, MPI_INT64_T, MPI_MAX);
    flip_top_bits(values, count);
    return reduced;
}

// MPI gives an operation no argument of its own.
static _Thread_local Merge *merge_in_use;

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's
static void merge_items(void *from, void *into, int *count, MPI_Datatype *type) {
    int size = 0;
    MPI_Type_size(*type, &size);
    for (size_t at = 0; at < (size_t)*count * (size_t)size; at += (size_t)size)
        merge_in_use((char *)into + at, (const char *)from + at);
}

bool comm_merge(Context *ctx, void *items, size_t count, size_t size, Merge *merge) {
    assert(size % sizeof(uint64_t) == 0);
    if (ctx->ranks == 1)
        return comm_agree(ctx);
    MPI_Datatype type;
    MPI_Op operation;
    MPI_Type_contiguous((int)(size / sizeof(uint64_t)), MPI_UINT64_T, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(merge_items, true, &operation);
    merge_in_use = merge;
    const bool merged = reduce(ctx, items, count, type, operation);
    MPI_Op_free(&operation);
    MPI_Type_free(&type);
    return merged;
}

bool comm_sum_before(Context *ctx, uint64_t *values, size_t count) {
    if (!comm_agree(ctx))
        return false;
    if (ctx->ranks > 1 && count)
        MPI_Exscan(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_SUM, ctx->comm->mpi);
    if (ctx->rank == 0 && count)
        memset(values, 0, count * sizeof *values);
    return true;
}

static int piece_at(uint64_t size, uint64_t done) {
    return (int)min_u64(size - done, PIECE_BYTES);
}

static void broadcast_bytes(const Context *ctx, char *data, uint64_t size, uint32_t root) {
    for (uint64_t done = 0; ctx->ranks > 1 && done < size; done += PIECE_BYTES)
        MPI_Bcast(data + done, piece_at(size, done), MPI_BYTE, (int)root, ctx->comm->mpi);
}

// Tells all ranks the size of the buffer of `source`, and makes that room on those that are `receiving`.
static bool announce(Context *ctx, Buffer *buffer, uint32_t source, bool receiving, uint64_t *size) {
    *size = ctx->rank == source ? buffer->size : 0;
    assert(source < ctx->ranks);
    if (!comm_max(ctx, size, 1))
        return false;
    if (receiving && buffer_reserve(ctx, buffer, *size))
        buffer->size = *size;
    return comm_agree(ctx);
}

bool comm_broadcast(Context *ctx, Buffer *buffer, uint32_t root) {
    uint64_t size = 0;
    if (!announce(ctx, buffer, root, true, &size))
        return false;
    broadcast_bytes(ctx, buffer->data, size, root);
    return true;
}

bool comm_send_to_first(Context *ctx, uint32_t source, Buffer *buffer, uint64_t *size) {
    if (!announce(ctx, buffer, source, ctx->rank == 0, size))
        return false;
    for (uint64_t done = 0; source != 0 && done < *size; done += PIECE_BYTES) {
        if (ctx->rank == source)
            MPI_Send(buffer->data + done, piece_at(*size, done), MPI_BYTE, 0, TAG_DATA, ctx->comm->mpi);
        else if (ctx->rank == 0)
            MPI_Recv(buffer->data + done, piece_at(*size, done), MPI_BYTE, (int)source, TAG_DATA, ctx->comm->mpi,
                     MPI_STATUS_IGNORE);
    }
    return true;
}

// `layout` has room for the ranks' counts and then their displacements.
static bool gather_into(Context *ctx, Bytes mine, Buffer *all, bool to_all, int *layout) {
    int *counts = layout;
    int *offsets = layout + ctx->ranks;
    const int my_count = (int)min_u64(mine.size, INT_MAX);
    MPI_Allgather(&my_count, 1, MPI_INT, counts, 1, MPI_INT, ctx->comm->mpi);
    uint64_t total = 0;
    for (uint32_t rank = 0; rank < ctx->ranks; rank++) {
        offsets[rank] = (int)min_u64(total, INT_MAX);
        total += (uint64_t)counts[rank];
    }
    if (total >= INT_MAX)
        record_failure(ctx, STATUS_FAILED, "more than 2 GiB of metadata would have to go to one rank");
    else if ((to_all || ctx->rank == 0) && buffer_reserve(ctx, all, total))
        all->size = total;
    if (!comm_agree(ctx))
        return false;
    if (to_all)
        MPI_Allgatherv(mine.data, my_count, MPI_BYTE, all->data, counts, offsets, MPI_BYTE, ctx->comm->mpi);
    else
        MPI_Gatherv(mine.data, my_count, MPI_BYTE, all->data, counts, offsets, MPI_BYTE, 0, ctx->comm->mpi);
    return true;
}

static bool gather(Context *ctx, Bytes mine, Buffer *all, bool to_all) {
    if (ctx->ranks == 1) {
        all->size = 0;
        return comm_agree(ctx) && buffer_append(ctx, all, mine.data, mine.size);
    }
    int *layout = allocate(ctx, 2 * (size_t)ctx->ranks, sizeof *layout);
    const bool gathered = comm_agree(ctx) && layout && gather_into(ctx, mine, all, to_all, layout);
    free(layout);
    return gathered;
}

bool comm_gather_all(Context *ctx, Bytes mine, Buffer *all) {
    return gather(ctx, mine, all, true);
}

bool comm_gather_to_first(Context *ctx, Bytes mine, Buffer *all) {
    return gather(ctx, mine, all, false);
}
