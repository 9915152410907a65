// A batch file, read in place. It lasts while anything holds it, as each schema and array that it gives does, and those
// may be released on any thread.
#pragma once

#include "python/batch_format.h"

typedef struct BatchFile BatchFile;

// The descriptor may then be closed. NULL with errno set.
BatchFile *batch_file_open(int descriptor);
BatchFile *batch_file_hold(BatchFile *file);
void batch_file_release(BatchFile *file);

size_t batch_file_count(const BatchFile *file);
uint64_t batch_file_rows(const BatchFile *file, size_t batch);
bool batch_file_has_schema(const BatchFile *file);

// These are false, with nothing to release, when memory has run out.
bool batch_file_schema(BatchFile *file, struct ArrowSchema *schema);
bool batch_file_batch(BatchFile *file, size_t index, struct ArrowArray *batch);
