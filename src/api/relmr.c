// The entry points. Each ends in conclude(), whose agreement pairs with whatever collective the other ranks are in.
#include "relmr/relmr.h"

#include "api/job.h"
#include "api/run.h"
#include "api/statement.h"
#include "api/verbs.h"
#include "io/listing.h"
#include "shuffle/comm.h"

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

static bool run_verb(Arena *arena, const relmr_query *query, const relmr_options *options, Stats *stats) {
    Context *ctx = arena->ctx;
    if (!check_stream(ctx, options, options->output))
        return false;
    Planner planner = {.arena = arena};
    OutputOptions output = output_options(options, options->output);
    const Node *root = plan_verb(&planner, query, options, &output.inputs);
    output.input_count = (uint32_t)query->table_count;
    output.statement = root ? statement_text(arena, query, options) : NULL;
    return output.statement && run_plan(&planner, root, options, &output, stats) && write_stats(ctx, options, stats);
}

static Stats start_clocks(Context *ctx) {
    const double now = clock_seconds();
    ctx->meter = (Meter){.phase_start = now, .last_report = now};
    return (Stats){.start = now};
}

relmr_status relmr_run(relmr_context *context, const relmr_query *query, const relmr_options *options,
                       relmr_error *error) {
    Context *ctx = &context->ctx;
    Arena arena = {.ctx = ctx};
    Stats stats = start_clocks(ctx);
    (void)(prepare_memory(ctx, options) && run_verb(&arena, query, options, &stats));
    stats_free(&stats);
    arena_free(&arena);
    return conclude(ctx, error);
}

relmr_status relmr_sql(relmr_context *context, const relmr_job *job, const relmr_options *options, relmr_error *error) {
    Context *ctx = &context->ctx;
    Stats stats = start_clocks(ctx);
    (void)(prepare_memory(ctx, options) && run_job(ctx, job, options, &stats) && write_stats(ctx, options, &stats));
    stats_free(&stats);
    return conclude(ctx, error);
}

relmr_status relmr_list(relmr_context *context, const char *reference, const relmr_options *options,
                        relmr_error *error) {
    Context *ctx = &context->ctx;
    Arena arena = {.ctx = ctx};
    Buffer text = {0};
    ReadOptions read;
    (void)start_clocks(ctx);
    if (check_stream(ctx, options, NULL) && read_options(&arena, options, &read) &&
        list_tables(ctx, reference, &read, &text))
        (void)write_text(ctx, options->stream, buffer_bytes(&text), "the listing");
    buffer_free(&text);
    arena_free(&arena);
    return conclude(ctx, error);
}
