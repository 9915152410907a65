// The functions of relmr/relmr.h.
#include "api/call.h"
#include "base/digest.h"
#include "exec/cgroup.h"
#include "formats/fits/format.h"
#include "formats/hdf5/stream/codecs.h"
#include "formats/memory/table.h"
#include "formats/netcdf/format.h"
#include "front/input/input.h"
#include "front/job/job.h"
#include "front/run.h"
#include "front/statement.h"
#include "front/verbs/verbs.h"
#include "shuffle/comm.h"
#include "table/listing/listing.h"

#include <sched.h>

const char *relmr_version(void) {
    return RELMR_VERSION;
}

int relmr_usable_cores(void) {
    cpu_set_t masks[8]; // Linux supports 8,192 CPUs, and one holds 1,024
    const int allowed = sched_getaffinity(0, sizeof masks, masks) == 0 ? CPU_COUNT_S(sizeof masks, masks) : 1;
    return (int)min_u64((uint64_t)allowed, cgroup_cores(OWN_CGROUPS, CGROUP_MOUNT));
}

void relmr_describe_build(char *text, size_t size) {
    char mpi[256];
    comm_library_name(mpi, sizeof mpi);
    (void)snprintf(text, size, "MPI: %s\nHDF5: %s\nFilters: %s\nFormats: HDF5, text%s%s\n", mpi, hdf5_version().text,
                   codecs_built_in(), HAS_FITS ? ", FITS" : "", HAS_NETCDF ? ", classic netCDF" : "");
}

void relmr_silence_hdf5(void) {
    hdf5_silence();
}

bool relmr_has_own_hdf5(void) {
    return hdf5_is_that_of_build();
}

// Without a communicator, a lone rank.
static relmr_status create_context(MPI_Comm *communicator, relmr_context **context, relmr_error *error) {
    // On the stack at first, so that a rank with no memory for it can still tell the others.
    Context ctx;
    context_init(&ctx);
    *context = !communicator || (comm_check(&ctx, communicator) && comm_attach(&ctx, communicator))
                   ? allocate_zeroed(&ctx, 1, sizeof **context)
                   : NULL;
    const bool created = comm_agree(&ctx) && *context;
    if (error)
        (void)snprintf(error->message, sizeof error->message, "%s", ctx.message);
    if (created) {
        (*context)->ctx = ctx;
        return RELMR_OK;
    }
    free(*context);
    *context = NULL;
    comm_detach(&ctx);
    context_free(&ctx);
    return (relmr_status)ctx.status;
}

relmr_status relmr_create(MPI_Comm communicator, relmr_context **context, relmr_error *error) {
    return create_context(&communicator, context, error);
}

relmr_status relmr_create_alone(relmr_context **context, relmr_error *error) {
    return create_context(NULL, context, error);
}

void relmr_destroy(relmr_context *context) {
    if (!context)
        return;
    memory_tables_sweep(&context->ctx, true);
    comm_detach(&context->ctx);
    context_free(&context->ctx);
    buffer_free(&context->scratch);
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

void relmr_watch(relmr_context *context, const volatile sig_atomic_t *flag) {
    context->ctx.stop_flag = flag;
}

relmr_reading relmr_now_reading(const relmr_context *context) {
    const Reading *reading = &context->ctx.reading;
    return (relmr_reading){reading->file, reading->step, reading->bytes};
}

uint64_t relmr_budget(const relmr_context *context) {
    return context->ctx.budget;
}

static bool is_given(Context *ctx, const void *argument, const char *what) {
    return argument || fail(ctx, STATUS_USAGE, "%s is NULL", what);
}

relmr_status relmr_set(relmr_context *context, const char *assignment, relmr_error *error) {
    ApiCall call;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    (void)(is_given(&context->ctx, assignment, "the setting") && settings_apply(&context->ctx, assignment));
    return call_conclude(&call, error);
}

static bool run_verb(Arena *arena, const relmr_query *query, const relmr_options *options, Stats *stats) {
    Context *ctx = arena->ctx;
    Planner planner = {.arena = arena};
    OutputOptions output = output_options(options, NULL);
    if (!check_output(ctx, options, &output))
        return false;
    const Node *root = plan_limited(&planner, plan_verb(&planner, query, options, &output.inputs), options);
    output.input_count = (uint32_t)query->table_count;
    output.statement = root ? statement_text(arena, query, options) : NULL;
    if (!output.statement)
        return false;
    output.recipe = digest_add(0, bytes_of(output.statement));
    return run_plan(&planner, root, options, &output, stats);
}

relmr_status relmr_run(relmr_context *context, const relmr_query *query, const relmr_options *options,
                       relmr_error *error) {
    ApiCall call;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    options = options_or_defaults(options);
    (void)(is_given(&context->ctx, query, "the query") && call_prepare_memory(&call, options) &&
           run_verb(&call.arena, query, options, &call.stats));
    write_stats(&call.arena, options, &call.stats);
    return call_conclude(&call, error);
}

relmr_status relmr_sql(relmr_context *context, const relmr_job *job, const relmr_options *options, relmr_error *error) {
    ApiCall call;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    Context *ctx = &context->ctx;
    options = options_or_defaults(options);
    (void)(is_given(ctx, job, "the job") && call_prepare_memory(&call, options) &&
           run_job(ctx, job, options, &call.stats));
    write_stats(&call.arena, options, &call.stats);
    return call_conclude(&call, error);
}

relmr_status relmr_list(relmr_context *context, const char *reference, const relmr_options *options,
                        relmr_error *error) {
    ApiCall call;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    Context *ctx = &context->ctx;
    Buffer text = {0};
    ReadOptions read;
    Input input;
    options = options_or_defaults(options);
    if (is_given(ctx, reference, "the table") && (ctx->rank != 0 || is_given(ctx, options->stream, "the stream")) &&
        read_options(&call.arena, options, &read) && input_of_table(&call.arena, reference, &read, &input) &&
        list_tables(ctx, input.reference, input_options(&input), &text))
        (void)output_print(ctx, options->stream, buffer_bytes(&text));
    buffer_free(&text);
    return call_conclude(&call, error);
}
