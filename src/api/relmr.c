// The entry points. Each ends in conclude(), whose agreement pairs with whatever collective the other ranks are in.
#include "relmr/relmr.h"

#include "api/statement.h"
#include "api/stats_file.h"
#include "api/verbs.h"
#include "exec/execute.h"
#include "io/listing.h"
#include "plan/explain.h"
#include "shuffle/comm.h"

#include <errno.h>

struct relmr_context {
    Context ctx;
    relmr_listener *listener;
    void *listener_state;
};

_Static_assert((int)RELMR_FAILED == (int)STATUS_FAILED && (int)RELMR_USAGE == (int)STATUS_USAGE, "statuses differ");

// Hands the outcome to the caller, and leaves the context ready for the next call.
static relmr_status take_outcome(Context *ctx, relmr_error *error) {
    const relmr_status status = (relmr_status)ctx->status;
    (void)snprintf(error->message, sizeof error->message, "%s", failed(ctx) ? ctx->message : "");
    ctx->status = STATUS_OK;
    ctx->failure_shared = false;
    return status;
}

static relmr_status conclude(Context *ctx, relmr_error *error) {
    (void)comm_agree(ctx);
    return take_outcome(ctx, error);
}

const char *relmr_version(void) {
    return RELMR_VERSION;
}

relmr_status relmr_create(MPI_Comm communicator, relmr_context **context, relmr_error *error) {
    // On the stack at first, so that a rank with no memory for it can still tell the others.
    Context ctx;
    context_init(&ctx);
    *context = comm_attach(&ctx, &communicator) ? allocate_zeroed(&ctx, 1, sizeof **context) : NULL;
    const relmr_status status = conclude(&ctx, error);
    if (status == RELMR_OK && *context) {
        (*context)->ctx = ctx;
        return status;
    }
    free(*context);
    *context = NULL;
    comm_detach(&ctx);
    context_free(&ctx);
    return status;
}

void relmr_destroy(relmr_context *context) {
    if (!context)
        return;
    comm_detach(&context->ctx);
    context_free(&context->ctx);
    free(context);
}

static void relay_notice(void *listener, NoticeKind kind, const char *text) {
    const relmr_context *context = listener;
    context->listener(context->listener_state, kind == NOTICE_WARNING ? RELMR_WARNING : RELMR_PROGRESS, text);
}

void relmr_listen(relmr_context *context, relmr_listener *listener, void *state) {
    context->listener = listener;
    context->listener_state = state;
    context->ctx.notice = listener ? relay_notice : NULL;
    context->ctx.listener = context;
}

relmr_status relmr_set(relmr_context *context, const char *assignment, relmr_error *error) {
    (void)settings_apply(&context->ctx, assignment);
    return conclude(&context->ctx, error);
}

static bool write_text(Context *ctx, FILE *stream, const Buffer *text, const char *what) {
    const Bytes bytes = buffer_bytes(text);
    if (ctx->rank == 0 && (fwrite(bytes.data, 1, bytes.size, stream) != bytes.size || fflush(stream) != 0))
        return fail(ctx, STATUS_FAILED, "cannot write %s: %s", what, strerror(errno));
    return true;
}

static bool explain(Planner *planner, const Node *root, const relmr_options *options) {
    Context *ctx = planner->arena->ctx;
    Buffer text = {0};
    const bool ok = plan_explain(planner, root, options->explain_ranks ? options->explain_ranks : ctx->ranks, &text) &&
                    write_text(ctx, options->stream, &text, "the plan");
    buffer_free(&text);
    return ok;
}

static bool run(Arena *arena, const relmr_query *query, const relmr_options *options, Stats *stats) {
    Context *ctx = arena->ctx;
    const bool streams = options->explain || !options->output || strcmp(options->output, "-") == 0;
    if (streams && ctx->rank == 0 && !options->stream)
        return fail(ctx, STATUS_USAGE, "the result has no output file and no stream to go to");
    Planner planner = {.arena = arena};
    const Table *const *tables = NULL;
    const Node *root = plan_verb(&planner, query, options, &tables);
    root = root ? plan_optimize(&planner, root) : NULL;
    if (!root)
        return false;
    if (options->explain)
        return explain(&planner, root, options);
    const OutputOptions output = {
        .target = options->output,
        .stream = options->stream,
        .overwrite = options->overwrite,
        .escape_formulas = options->escape_formulas,
        .statement = statement_text(arena, query, options),
        .inputs = tables,
        .input_count = (uint32_t)query->table_count,
    };
    if (!output.statement || (options->stats && !stats_file_check(arena, options->stats, &output)))
        return false;
    return execute(&planner, root, &output, stats) && (!options->stats || stats_file_write(ctx, options->stats, stats));
}

relmr_status relmr_run(relmr_context *context, const relmr_query *query, const relmr_options *options,
                       relmr_error *error) {
    Context *ctx = &context->ctx;
    Arena arena = {.ctx = ctx};
    Stats stats = {.start = clock_seconds()};
    ctx->meter = (Meter){.phase_start = stats.start, .last_report = stats.start};
    (void)run(&arena, query, options, &stats);
    stats_free(&stats);
    arena_free(&arena);
    return conclude(ctx, error);
}

relmr_status relmr_list(relmr_context *context, const char *reference, FILE *stream, relmr_error *error) {
    Context *ctx = &context->ctx;
    Buffer text = {0};
    if (list_tables(ctx, reference, &(ReadOptions){0}, &text))
        (void)write_text(ctx, stream, &text, "the listing");
    buffer_free(&text);
    return conclude(ctx, error);
}
