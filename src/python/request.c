#include "python/request.h"

#include "cli/command.h"
#include "cli/descriptors.h"
#include "python/batch_writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// A result stays in memory up to this part of the budget. The query and the caller's copy of it need the rest.
enum { RESULT_SHARE = 4 };

typedef struct {
    const Request *request;
    relmr_context *context;
    int rank;
    Arguments arguments;
    BatchWriter writer;
    bool has_rows;
} Call;

// `file` is -1 for none.
static bool send_message(const Request *request, Message message, const char *text, int file) {
    struct iovec parts[] = {{&message, sizeof message}, {(char *)text, strlen(text)}};
    return send_with_descriptor(request->socket, parts, sizeof parts / sizeof *parts, file);
}

static void send_notice(void *state, relmr_notice kind, const char *text) {
    const Call *call = state;
    if (kind == RELMR_WARNING || !call->arguments.given[OPTION_QUIET])
        (void)send_message(call->request, (Message){kind == RELMR_WARNING ? MESSAGE_WARNING : MESSAGE_PROGRESS, 0},
                           text, -1);
}

static bool take_batch(void *state, const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       relmr_error *error) {
    Call *call = state;
    if (!call->has_rows)
        call->writer = batch_writer(relmr_budget(call->context) / RESULT_SHARE, call->arguments.options.scratch);
    call->has_rows = true;
    return batch_writer_add(&call->writer, schema, batch, error);
}

static relmr_status refuse(const char *action, relmr_error *error) {
    (void)snprintf(error->message, sizeof error->message, "cannot %s: %s", action, strerror(errno));
    return RELMR_FAILED;
}

static bool send_file(const Call *call, MessageKind kind, int file) {
    return file < 0 || send_message(call->request, (Message){kind, call->rank}, "", file);
}

// A rank without a stream goes on, since the others would wait for it; only a query that prints then fails.
static relmr_status run_parsed(Call *call, relmr_error *error) {
    const Request *request = call->request;
    relmr_status status = RELMR_OK;
    for (const RequestTable *table = request->tables;
         status == RELMR_OK && table < request->tables + request->table_count; table++)
        status =
            relmr_register_arrow(call->context, table->name, table->schema, table->batches, table->batch_count, error);
    FILE *stream = call->rank == 0 ? fdopen(memfd_create("relmr", MFD_CLOEXEC), "w") : NULL;
    call->arguments.options.stream = stream;
    if (status == RELMR_OK)
        status = command_run(call->context, &call->arguments, error);
    if (status == RELMR_OK && !(send_file(call, MESSAGE_BATCHES, call->writer.files[IN_MEMORY]) &&
                                send_file(call, MESSAGE_BATCHES, call->writer.files[IN_SCRATCH]) &&
                                send_file(call, MESSAGE_PRINTED, stream && ftell(stream) > 0 ? fileno(stream) : -1)))
        status = refuse("hand over the result", error);
    if (stream)
        (void)fclose(stream);
    batch_writer_close(&call->writer);
    return status;
}

relmr_status request_run(const Request *request, relmr_context *context, int rank, GiveUp *give_up,
                         relmr_error *error) {
    Call call = {.request = request, .context = context, .rank = rank, .writer = batch_writer(0, NULL)};
    const relmr_receiver receiver = {take_batch, &call};
    const char **room = (const char **)calloc(ARGUMENT_LISTS * (size_t)request->word_count, sizeof *room);
    relmr_status status = room ? RELMR_USAGE : refuse("read the options", error);
    if (room && arguments_parse(request->word_count, request->words, &receiver, room, &call.arguments, error)) {
        relmr_listen(context, send_notice, &call);
        relmr_watch(context, request->stop);
        guard_start(context, rank, give_up);
        status = run_parsed(&call, error);
        guard_stop();
        relmr_listen(context, NULL, NULL);
    }
    free((void *)room);
    return status;
}

void request_end(const Request *request, relmr_status status, const relmr_error *error) {
    (void)send_message(request, (Message){MESSAGE_END, (int32_t)status}, status == RELMR_OK ? "" : error->message, -1);
}
