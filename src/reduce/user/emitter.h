// Gathers the rows that a program's function emits into batches.
#pragma once

#include "base/arena.h"
#include "reduce/user/user_job.h"

struct Emitter {
    Context *ctx;
    const char *owner;  // the function, for errors
    Sink *next;         // gets the batches
    BatchBuffer staged; // rows that were emitted a few at a time
    BatchBuffer direct; // for columns that go straight on, where they must be mended
    size_t *sizes;      // of a value of each column; 0 for strings
    Arena texts;        // the staged strings
    size_t text_bytes;  // in `texts`
    uint32_t rows;      // in `staged`
    uint32_t capacity;  // the most rows of a batch
    bool has_nulls;     // among the staged rows
    bool has_unchecked; // bools, which a program may give as any byte, or dates, which have a range
    bool is_closed;     // by a failure, or because no more rows are wanted
};

// Free it even when this fails.
bool emitter_init(Context *ctx, Emitter *emitter, const char *owner, const Schema *schema, Sink *next);
void emitter_free(Emitter *emitter);

// These three check what they are given.
bool emit_rows(Emitter *emitter, const Vector *columns, size_t rows);
bool emit_row(Emitter *emitter, const void *const *values);
bool emit_failure(Emitter *emitter, const char *message);

bool emitter_flush(Emitter *emitter);

// Whether to go on after the function has returned `succeeded`.
static inline bool emitter_judge(Emitter *emitter, bool succeeded) {
    return !emitter->is_closed && (succeeded ? !failed(emitter->ctx) : emit_failure(emitter, "it returned false"));
}
