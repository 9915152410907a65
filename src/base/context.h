// What one rank knows about a run: its place, its settings, its first error and its counters.
//
// A function that can fail returns false or NULL after recording the cause with fail(). Callers unwind without
// adding to it; shuffle/comm.h carries the failure to the other ranks.
#pragma once

#include "base/bytes.h"
#include "base/meter.h"
#include "base/pages.h"
#include "base/settings.h"

#include <signal.h>
#include <stdio.h>

// The values are the command's exit statuses.
typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,    // data, I/O or resources
    STATUS_USAGE = 2,     // a wrong command or query
    STATUS_NEEDS_MPI = 3, // only of a lone rank without it
    STATUS_STOPPED = 75,
} Status;

typedef enum { NOTICE_WARNING, NOTICE_PROGRESS } NoticeKind;

enum { MESSAGE_BYTES = 4096 };

// The file that HDF5 is at work on, for a signal handler: a damaged one can crash that library, or loop it for ever.
typedef struct {
    const char *volatile file; // NULL for none
    volatile uint64_t bytes;   // that one step may have to go through
    volatile uint64_t step;
} Reading;

struct Context {
    struct Comm *comm;               // NULL for a lone rank without MPI
    const struct Exchange *exchange; // the one that has begun to send and not finished; else NULL
    uint32_t rank;
    uint32_t ranks;
    Settings settings;
    Status status;
    bool failure_heard;  // the failure is another rank's
    bool failure_shared; // all ranks hold the same status and message
    char message[MESSAGE_BYTES];
    void (*notice)(void *listener, NoticeKind kind, const char *text); // called on rank 0 only; may be NULL
    void *listener;
    uint64_t budget;     // bytes for this rank; see base/budget.h
    const char *scratch; // the folder to spill to; NULL for TMPDIR
    bool scratch_checked;
    struct MemoryTable *tables;
    void *scales; // a tree of tsearch(), whose keys are from malloc(); see types/scale.h
    struct Store *stores;
    struct SpillFile *spill_file; // NULL until something spills
    uint64_t spilled_bytes;
    FILE *spool; // on rank 0, what standard input held, once a table has needed that
    bool is_spool_whole;
    bool (*hear_alarm)(Context *ctx);       // whether another rank has failed; may be NULL
    const volatile sig_atomic_t *stop_flag; // the caller's; may be NULL
    Reading reading;
    PagePool pages;
    Meter meter;
};

// A lone rank with default settings and no memory limit; comm_attach() makes it one of many.
void context_init(Context *ctx);
void context_free(Context *ctx);

// Records an error unless one is recorded already.
void record_failure(Context *ctx, Status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

// record_failure() as an expression that is always false, in a form that static analysers can see through.
#define fail(...) (record_failure(__VA_ARGS__), always_false())

static inline bool always_false(void) {
    return false;
}

static inline bool failed(const Context *ctx) {
    return ctx->status != STATUS_OK;
}

// Forgets a failure that all ranks have agreed on.
static inline void context_forgive(Context *ctx) {
    ctx->status = STATUS_OK;
    ctx->failure_shared = false;
}

static inline void reading_step(Context *ctx) {
    ctx->reading.step++;
}

static inline void reading_begin(Context *ctx, const char *file, uint64_t bytes) {
    reading_step(ctx);
    ctx->reading.bytes = bytes;
    ctx->reading.file = file;
}

static inline void reading_end(Context *ctx) {
    ctx->reading.file = NULL;
}

// Only rank 0's warnings are shown, so warn about what all ranks know.
void warning(Context *ctx, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Rank 0 passes on a line of progress.
void progress_line(Context *ctx, const char *format, ...) __attribute__((format(printf, 2, 3)));
