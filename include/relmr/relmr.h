// relmr: relational algebra on HDF5 files and tables in memory, by MapReduce over MPI.
//
// The library never starts or ends MPI, never exits, and writes only to the files and streams that it is given. Every
// rank of a context makes a collective call with the same arguments, and gets the same status and message from it. A
// context can be used again after a failure.
//
// Arguments are borrowed for the length of a call, unless a declaration says otherwise. `options` and `error` may be
// NULL. Start every struct zeroed: zero is each field's default, and later releases give the reserved ones a meaning.
#pragma once

#include "relmr/tables.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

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
    RELMR_MATCH,
} relmr_verb;

typedef enum {
    RELMR_JOIN_INNER,
    RELMR_JOIN_LEFT,
    RELMR_JOIN_RIGHT,
    RELMR_JOIN_FULL,
    RELMR_JOIN_SEMI,
    RELMR_JOIN_ANTI,
} relmr_join_kind;

// Which rows are near each other. Each field is the command's option of that name, and NULL where it is not given.
typedef struct {
    const char *sky;      // RA,DEC[=RA,DEC]
    const char *position; // COLUMNS[=COLUMNS], in place of `sky`
    const char *box;
    const char *within;  // such as "1arcsec"
    const char *nearest; // such as "3"
    void *reserved[4];
} relmr_match;

// What to compute. Each field is the command's option of that name, and zero is its default.
typedef struct {
    relmr_verb verb;
    const char *const *tables; // each a TABLE as the command takes it, or the name of one in memory
    size_t table_count;
    const char *where;
    const char *columns;
    const char *on;       // join and match
    relmr_join_kind kind; // join and match
    bool distinct;        // select, join and match
    bool all;             // project and the set operations
    bool by_position;     // the set operations
    bool provenance;      // union
    const relmr_match *match;
    void *reserved[3];
} relmr_query;

// SQL statements with semicolons between them. Give either `text` or `file`.
typedef struct {
    const char *text;
    const char *file;          // rank 0 reads it; "-" is its standard input
    const char *const *tables; // each NAME=TABLE
    size_t table_count;
    const char *const *parameters; // each NAME=VALUE or NAME:TYPE=VALUE, for $NAME
    size_t parameter_count;
    void *reserved[4];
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
    const char *const *types; // each COLUMN=TYPE; they also give the times of any input as they are stored
    size_t type_count;
    bool keep_empty_rows;
    const char *date_format; // [COLUMN=]FORMAT, as for strptime()
    const char *footer;
    void *reserved[2];
} relmr_text_options;

// How to read the inputs, and where the result goes. Zero is the default of each field.
typedef struct {
    const char *const *nulls; // each COLUMN=VALUE
    size_t null_count;
    relmr_text_options text;
    const char *output; // FILE.h5[:/PATH], FILE.csv[.gz], FILE.tsv[.gz], "-" for CSV on `stream`, or NULL for a preview
    const char *into;   // in place of `output`, the name of a table in memory
    FILE *stream;       // rank 0 writes to it
    bool overwrite;
    bool resume;            // skip an output that the same statement made from unchanged files, and replace a stale one
    bool escape_formulas;   // on `stream` too, and every string that begins with a sign
    bool explain;           // write the plan to `stream`, and run nothing
    uint32_t explain_ranks; // the rank count to plan for; 0 is the context's
    const char *stats;      // a file for the statistics, as JSON
    const char *memory;     // the budget of a rank, such as "512M"; NULL derives it from the limits in force
    const char *scratch;    // the folder to spill to; NULL is TMPDIR
    const char *const *same_units; // each SPELLING=SPELLING
    size_t same_unit_count;
    bool no_escape_formulas;               // text files get the exact bytes of strings
    bool allow_external;                   // read external storage wherever an input names it
    const char *limit;                     // the most rows of a result outside COPY, such as "10"; NULL for all
    const char *compress;                  // "gzip" or "zstd", with a level as in "gzip:1"; NULL for none
    const struct relmr_receiver *receiver; // in place of the preview; see relmr/arrow.h
    void *reserved[2];
} relmr_options;

// Local, and needs no MPI_Init. Such as "1.2.3"; the text is the library's.
const char *relmr_version(void);

// Local, and needs no MPI_Init. Lines that name the MPI and HDF5 in use and the filters and formats built in, cut to
// `size`.
void relmr_describe_build(char *text, size_t size);

// Local, and needs no MPI_Init. Whether the HDF5 that this process has loaded is the release that relmr was built with.
// Another may be there first, for another library of the program, and may abort on being used by relmr.
bool relmr_has_own_hdf5(void);

// Local, and needs no MPI_Init. The cores that this process may use, by its affinity mask and its cgroups' quotas.
int relmr_usable_cores(void);

// Local, after MPI_Init, for a program that makes no HDF5 call of its own. relmr silences HDF5 only during its calls;
// this does so for good. After a damaged file, HDF5 1.10 may otherwise print a complaint as the program ends.
void relmr_silence_hdf5(void);

// Collective over `communicator`, which it duplicates. The caller owns `*context`, which is NULL after a failure.
relmr_status relmr_create(MPI_Comm communicator, relmr_context **context, relmr_error *error);

// As relmr_create(), for one rank that needs no MPI_Init. Only a classic netCDF file gives it RELMR_NEEDS_MPI.
// By then relmr_sql() has checked that it may write all the outputs of its job, and may have written some.
relmr_status relmr_create_alone(relmr_context **context, relmr_error *error);

// Collective. Frees the context with its tables, before MPI_Finalize. Accepts NULL.
void relmr_destroy(relmr_context *context);

// Local. From now on rank 0 passes warnings and progress lines to `listener`, with `state`, which stays the
// caller's. The text lasts until the listener returns.
void relmr_listen(relmr_context *context, relmr_listener *listener, void *state);

// Local. Once `*flag` is nonzero on any rank, as a signal handler may make it, calls that read tables end within
// seconds with RELMR_STOPPED on all ranks. They keep the outputs that they finished, and write their statistics. The
// flag stays the caller's, who clears it to go on. NULL ends the watch.
void relmr_watch(relmr_context *context, const volatile sig_atomic_t *flag);

// The file that this rank has a format's library at work on. A damaged one can crash it, or keep it in one step for
// ever.
typedef struct {
    const char *file; // NULL for none
    uint64_t step;    // changes as the work goes on
    uint64_t bytes;   // that the step may have to go through
} relmr_reading;

// Local, and safe in a signal handler, which can then name the file as the command does.
relmr_reading relmr_now_reading(const relmr_context *context);

// Local, and safe in a callback. The bytes that a rank may use in the present call, or might in the last.
uint64_t relmr_budget(const relmr_context *context);

// Collective. Applies one NAME=VALUE of the command's --set.
relmr_status relmr_set(relmr_context *context, const char *assignment, relmr_error *error);

// Collective. Runs or explains a query.
relmr_status relmr_run(relmr_context *context, const relmr_query *query, const relmr_options *options,
                       relmr_error *error);

// Collective. Parses the whole job, and then runs or explains its statements in order, up to the first that fails.
// `options->output` or `into` is for the queries that stand outside any COPY.
relmr_status relmr_sql(relmr_context *context, const relmr_job *job, const relmr_options *options, relmr_error *error);

// Collective. Rank 0 writes to `options->stream` the tables under FILE[:PATH], with their rows, columns and types.
relmr_status relmr_list(relmr_context *context, const char *reference, const relmr_options *options,
                        relmr_error *error);

#ifdef __cplusplus
}
#endif
