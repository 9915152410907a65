#include "api/call.h"

#include "data/store/spill_file.h"
#include "exec/memory_limit.h"
#include "formats/memory/table.h"
#include "shuffle/comm.h"

_Static_assert((int)RELMR_FAILED == (int)STATUS_FAILED && (int)RELMR_USAGE == (int)STATUS_USAGE &&
                   (int)RELMR_NEEDS_MPI == (int)STATUS_NEEDS_MPI && (int)RELMR_STOPPED == (int)STATUS_STOPPED,
               "statuses differ");

bool call_begin(relmr_context *context, ApiCall *call, relmr_error *error) {
    if (!context || context->is_busy) {
        if (error)
            (void)snprintf(error->message, sizeof error->message, "%s",
                           context ? "a callback may not call the context that runs it" : "the context is NULL");
        return false;
    }
    const double now = clock_seconds();
    context->is_busy = true;
    context->ctx.meter = (Meter){.phase_start = now, .last_report = now};
    *call = (ApiCall){.context = context, .arena.ctx = &context->ctx, .stats.start = now, .handler = hdf5_take_over()};
    // Numbers in queries, options and statistics have a decimal point, whatever the caller's language.
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    call->locale = plain ? uselocale(plain) : (locale_t)0;
    return true;
}

bool call_prepare_memory(ApiCall *call, const relmr_options *options) {
    Context *ctx = &call->context->ctx;
    Buffer *scratch = &call->context->scratch;
    uint64_t wanted = 0;
    ctx->scratch = NULL;
    ctx->scratch_checked = false;
    scratch->size = 0;
    if ((options->memory && !parse_size(ctx, "--memory", options->memory, &wanted)) ||
        (options->scratch && !buffer_printf(ctx, scratch, "%s", options->scratch)))
        return false;
    ctx->scratch = options->scratch ? scratch->data : NULL;
    // Whoever gives either option expects to spill. For the others, a poor TMPDIR matters only if they do.
    const bool expects_spill = (options->memory || options->scratch) && !options->explain;
    return settle_budget(ctx, wanted) && (!expects_spill || scratch_check(ctx));
}

relmr_status call_conclude_alone(ApiCall *call, relmr_error *error) {
    Context *ctx = &call->context->ctx;
    const relmr_status status = (relmr_status)ctx->status;
    if (error)
        (void)snprintf(error->message, sizeof error->message, "%s", failed(ctx) ? ctx->message : "");
    context_forgive(ctx);
    stats_free(&call->stats);
    arena_free(&call->arena);
    memory_tables_sweep(ctx, false);
    hdf5_hand_back(call->handler);
    if (call->locale)
        freelocale(uselocale(call->locale));
    call->context->is_busy = false;
    return status;
}

relmr_status call_conclude(ApiCall *call, relmr_error *error) {
    Context *ctx = &call->context->ctx;
    (void)comm_agree(ctx);
    const relmr_status status = call_conclude_alone(call, error);
    page_pool_trim(&ctx->pages, 0);
    return status;
}

const relmr_options *options_or_defaults(const relmr_options *options) {
    static const relmr_options defaults;
    return options ? options : &defaults;
}
