// Writes batch files: one in memory, and one in the scratch folder for what does not fit there.
#pragma once

#include "python/batch_format.h"

enum { IN_MEMORY, IN_SCRATCH, BATCH_FILE_COUNT };

typedef struct {
    uint64_t room;               // the bytes that may yet go to memory
    const char *scratch;         // NULL for TMPDIR
    int files[BATCH_FILE_COUNT]; // in the order of their records; -1 for one that was not needed
} BatchWriter;

static inline BatchWriter batch_writer(uint64_t room, const char *scratch) {
    return (BatchWriter){room, scratch, {-1, -1}};
}

// Writes `batch`, or for NULL the schema. A column of a format that relmr does not read is written without buffers.
bool batch_writer_add(BatchWriter *writer, const struct ArrowSchema *schema, const struct ArrowArray *batch,
                      relmr_error *error);

void batch_writer_close(BatchWriter *writer);
