// relmr: relational algebra on HDF5 files, by MapReduce over MPI.
//
// UNSTABLE: anything in this header may change in the next release.
//
// The library never starts or ends MPI, never exits, and writes only to the files and streams that it is given. Every
// rank of a context makes a collective call with the same arguments, and gets the same status and message from it.
// Arguments are borrowed for the length of a call.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

// The values are the command's exit statuses.
typedef enum {
    RELMR_OK = 0,
    RELMR_FAILED = 1, // data, I/O or resources
    RELMR_USAGE = 2,  // a wrong command or query
} relmr_status;

// Owned by the caller. The message is empty after a success.
typedef struct {
    char message[4096];
} relmr_error;

typedef struct relmr_context relmr_context;

typedef enum { RELMR_WARNING, RELMR_PROGRESS } relmr_notice;
typedef void relmr_listener(void *state, relmr_notice kind, const char *text);

typedef enum {
    RELMR_SELECT,
    RELMR_PROJECT,
    RELMR_UNION,
    RELMR_INTERSECT,
    RELMR_DIFFERENCE,
    RELMR_JOIN,
    RELMR_COPY,
} relmr_verb;

typedef enum {
    RELMR_JOIN_INNER,
    RELMR_JOIN_LEFT,
    RELMR_JOIN_RIGHT,
    RELMR_JOIN_FULL,
    RELMR_JOIN_SEMI,
    RELMR_JOIN_ANTI,
} relmr_join_kind;

// What to compute. Each field is the command's option of that name, and zero is its default.
typedef struct {
    relmr_verb verb;
    const char *const *tables; // each FILE[:PATH] or @LIST
    size_t table_count;
    const char *where;
    const char *columns;
    const char *on;       // join
    relmr_join_kind kind; // join
    bool distinct;        // select and join
    bool all;             // project and the set operations
    bool by_position;     // the set operations
    bool provenance;      // union
} relmr_query;

// SQL statements with semicolons between them. Give either `text` or `file`.
typedef struct {
    const char *text;
    const char *file;          // rank 0 reads it; "-" is its standard input
    const char *const *tables; // each NAME=TABLE
    size_t table_count;
    const char *const *parameters; // each NAME=VALUE, for $NAME
    size_t parameter_count;
} relmr_job;

// How to read text files. Each field is the command's option of that name, and NULL leaves it to the guess.
typedef struct {
    const char *delimiter;
    const char *header; // the number of its rows: "1", or "0" for none
    const char *skip;
    const char *comment;
    const char *decimal;
    const char *quote;
    const char *ragged;
    const char *encoding;
    const char *const *types; // each COLUMN=TYPE
    size_t type_count;
    bool keep_empty_rows;
} relmr_text_options;

// How to read the inputs, and where the result goes. Zero is the default of each field.
typedef struct {
    const char *const *nulls; // each COLUMN=VALUE
    size_t null_count;
    relmr_text_options text;
    const char *output; // FILE.h5[:/PATH], FILE.csv, FILE.tsv, "-" for CSV on `stream`, or NULL for a preview there
    FILE *stream;       // rank 0 writes to it
    bool overwrite;
    bool escape_formulas;
    bool explain;           // write the plan to `stream`, and run nothing
    uint32_t explain_ranks; // the rank count to plan for; 0 is the context's
    const char *stats;      // a file for the statistics, as JSON
    const char *memory;     // the budget of a rank, such as "512M"; NULL derives it from the limits in force
    const char *scratch;    // the folder to spill to; NULL is TMPDIR
} relmr_options;

// Such as "1.2.3".
const char *relmr_version(void);

// Collective over `communicator`, which it duplicates. The caller owns `*context`, which is NULL after a failure.
relmr_status relmr_create(MPI_Comm communicator, relmr_context **context, relmr_error *error);

// Collective. Accepts NULL.
void relmr_destroy(relmr_context *context);

// Local. From now on rank 0 passes warnings and progress lines to `listener`, with `state`.
void relmr_listen(relmr_context *context, relmr_listener *listener, void *state);

// Collective. Applies one NAME=VALUE of the command's --set.
relmr_status relmr_set(relmr_context *context, const char *assignment, relmr_error *error);

// Collective. Runs or explains a query. The context can be used again after a failure.
relmr_status relmr_run(relmr_context *context, const relmr_query *query, const relmr_options *options,
                       relmr_error *error);

// Collective. Parses the whole job, and then runs or explains its statements in order, up to the first that fails.
// `options->output` is for the queries that stand outside any COPY.
relmr_status relmr_sql(relmr_context *context, const relmr_job *job, const relmr_options *options, relmr_error *error);

// Collective. Rank 0 writes to `options->stream` the tables under FILE[:PATH], with their rows, columns and types.
relmr_status relmr_list(relmr_context *context, const char *reference, const relmr_options *options,
                        relmr_error *error);

#ifdef __cplusplus
}
#endif
