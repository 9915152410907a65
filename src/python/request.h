// One call of the Python package, on one rank: a command line, and tables in Arrow's form.
//
// All that comes of it goes to a socket of packets, each a Message and then text. A file goes with its packet as a
// descriptor. relmr/_messages.py reads them, wherever the rank runs.
#pragma once

#include "cli/guard.h"
#include "relmr/arrow.h"

typedef enum {
    MESSAGE_WARNING,
    MESSAGE_PROGRESS,
    MESSAGE_BATCHES, // a batch file of the result; a rank's last has the schema
    MESSAGE_PRINTED, // a file of what the command would have printed
    MESSAGE_END,     // the text is the error, if the status is one
} MessageKind;

typedef struct {
    int32_t kind;
    int32_t number; // the status of MESSAGE_END, and else the rank
} Message;

typedef struct {
    const char *name;
    const struct ArrowSchema *schema;
    const struct ArrowArray *batches; // this rank's
    size_t batch_count;
} RequestTable;

typedef struct {
    char **words; // as argv
    int word_count;
    int socket;
    const RequestTable *tables;
    size_t table_count;
    const volatile sig_atomic_t *stop;
} Request;

// Collective. Sends all but MESSAGE_END. `give_up` is as for guard_start().
relmr_status request_run(const Request *request, relmr_context *context, int rank, GiveUp *give_up, relmr_error *error);

void request_end(const Request *request, relmr_status status, const relmr_error *error);
